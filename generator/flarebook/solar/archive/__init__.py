"""Records of regions joined with flares: labels, and when a flare list was watching."""
