"""Features beyond the paper's: asymmetry in time, correlated noise, several flares, bad bins."""
