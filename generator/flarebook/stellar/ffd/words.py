"""A flare frequency distribution in words."""

import numpy as np
import pandas as pd

from flarebook.stellar.ffd.power_law import ASSUMED_INDEX, FEWEST_FITTED


def in_words(table: pd.DataFrame) -> str:
    """The result of one sample's `distribution`."""
    if table.empty:
        return "No flare was found."
    first = table.iloc[0]
    size = "energy" if "energy" in table else "fluence"
    flares = (
        "1 flare was" if first["flares_above"] == 1 else f"{first['flares_above']:,} flares were"
    )
    found = f"{flares} found in {first['days_watched']:,.1f} days of watching."
    if not first["flares_fitted"]:
        return (
            f"{found} An index needs {FEWEST_FITTED} of a size that is mostly found; corrected "
            f"rates assume an index of {ASSUMED_INDEX:g}."
        )
    low, high = first["index_low"], first["index_high"]
    interval = f"95% interval {low:.2f} to {high:.2f}"
    if np.isnan(low + high):
        interval = "the flares do not bound it on both sides"
    return (
        f"{found} A power law in {size}, fitted to the {first['flares_fitted']:,} of a size that "
        f"is mostly found, has an index of {first['index']:.2f} ({interval})."
    )
