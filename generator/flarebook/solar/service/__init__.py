"""The forecast in daily use: today's page and its settings."""
