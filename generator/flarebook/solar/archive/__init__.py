"""Records of regions joined with flares: labels, and the gaps in flare lists."""
