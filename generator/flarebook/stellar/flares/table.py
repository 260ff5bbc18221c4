"""Moved."""

from flarebook.stellar.score import flares

__all__ = ["flares"]
