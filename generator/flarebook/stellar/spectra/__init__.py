"""Preparing spectra: good-time files of the listed flares, and those flares in energy bands."""
