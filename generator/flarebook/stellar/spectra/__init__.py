"""From listed flares toward their spectra: good-time files, and the flares in energy bands."""
