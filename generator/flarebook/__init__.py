"""Flarebook: a static site generator for flare science."""
