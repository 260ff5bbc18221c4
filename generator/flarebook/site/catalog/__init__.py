"""The data behind the catalog viewer, in shards that a browser loads as it needs them."""
