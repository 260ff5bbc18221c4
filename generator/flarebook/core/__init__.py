"""What both studies stand on: errors, tables, the cache and parallel work."""
