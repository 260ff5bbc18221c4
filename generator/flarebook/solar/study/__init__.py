"""The solar study: from an archive to the tables of `study.results`."""
