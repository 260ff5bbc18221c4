"""How work runs: errors, the cache, parallel work, progress and provenance."""
