"""Downloads from the XMM-Newton archive, Gaia and SIMBAD, into files that a build reads."""
