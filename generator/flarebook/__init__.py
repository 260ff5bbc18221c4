"""Flarebook: a static site generator for flare science."""

__version__ = "0.1.0"
