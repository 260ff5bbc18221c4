"""Builders of small X-ray files for tests."""

import numpy as np
import pandas as pd
from astropy.io import fits
from astropy.table import Table

from flarebook.stellar.read.load import load_curves


def fits_table(name, columns, units=None, **keywords):
    hdu = fits.table_to_hdu(Table(columns, units=units))
    hdu.name = name
    hdu.header.update(keywords)
    return hdu


def good_time_table(intervals, name="GTI", **keywords):
    start, stop = np.array(intervals, dtype=float).T
    return fits_table(name, {"START": start, "STOP": stop}, **keywords)


def write_fits(path, *tables):
    fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(path, overwrite=True)
    return path


def rate_columns(counts, width, start=0.0, fraction=1.0):
    """A pipeline's columns: corrected for exposure, and with no error where there are no counts."""
    exposure = width * np.broadcast_to(fraction, len(counts))
    return {
        "TIME": start + width * (np.arange(len(counts)) + 0.5),
        "RATE": counts / exposure,
        "ERROR": np.sqrt(counts) / exposure,
        "FRACEXP": exposure / width,
    }


def counts_table(counts, width=500.0, **columns):
    time = width * (np.arange(len(counts)) + 0.5)
    return pd.DataFrame({"time": time, "counts": counts, "exposure": width} | columns)


def read_curves(*args, **options):
    return load_curves(*args, **options)[0]


def read_counted(*args, **options):
    """The curves, and the number of rows left out for each reason."""
    curves, left_out = load_curves(*args, **options)
    return curves, {omission.reason: omission.rows for omission in left_out}


def write(folder, text, name="curve.csv"):
    (folder / name).write_text(text)
    return folder / name
