"""One table, with its declarations and provenance, in each format that astronomers exchange."""
