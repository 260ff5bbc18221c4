"""Downloads from JSOC and NOAA, into files that a build reads."""
