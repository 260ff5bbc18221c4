"""The evidence about a whole curve that models of format version 2 learned from."""
