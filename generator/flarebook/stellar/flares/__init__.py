"""The catalog of single flares."""
