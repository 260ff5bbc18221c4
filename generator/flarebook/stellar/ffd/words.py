"""A flare frequency distribution in words."""

import numpy as np
import pandas as pd

from flarebook.stellar.ffd.power_law import ASSUMED_INDEX, FEWEST_FITTED


def in_words(table: pd.DataFrame) -> str:
    """The result of one sample's `distribution`."""
    if table.empty:
        return "No flare was found."
    first = table.head(1).to_dict("records")[0]
    size = "energy" if "energy" in table else "fluence"
    flares = (
        "1 flare was" if first["flares_above"] == 1 else f"{first['flares_above']:,} flares were"
    )
    days = format(first["days_watched"], ",.0f" if first["days_watched"] >= 100 else ".3g")
    found = f"{flares} found in {days} days of watching."
    if not first["flares_fitted"]:
        return (
            f"{found} No index was fitted: that takes {FEWEST_FITTED} flares of a size that is "
            f"mostly found, and a spread of sizes. Corrected rates assume {ASSUMED_INDEX:g}."
        )
    low, high = first["index_low"], first["index_high"]
    interval = f"95% interval {low:.2f} to {high:.2f}"
    if np.isnan(low + high):
        interval = "the flares do not bound it on both sides"
    return (
        f"{found} A power law in {size}, fitted to the {first['flares_fitted']:,} of a size that "
        f"is mostly found, has an index of {first['index']:.2f} ({interval})."
    )
