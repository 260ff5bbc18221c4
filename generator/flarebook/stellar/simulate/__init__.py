"""Simulated X-ray light curves, for training, for tests of completeness and for the demo."""
