"""From classified excesses to the published rows of flares, peaks and curves."""
