"""The classifier of flares, its training, and learning from labels."""
