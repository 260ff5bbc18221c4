"""Downloads from the archives' own services, into files that a build reads."""
