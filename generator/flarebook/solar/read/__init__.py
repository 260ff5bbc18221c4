"""Readers of SHARP tables, flare lists and region lists, as their services publish them."""
