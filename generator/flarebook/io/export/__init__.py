"""One table, with its declarations and provenance, as FITS, VOTable, CSV or Parquet."""
