"""A flare frequency distribution in words."""

from typing import Any

import numpy as np
import pandas as pd

from flarebook.io.export.units import filled_in
from flarebook.stellar.ffd.power_law import FEWEST_FITTED
from flarebook.stellar.ffd.response import ASSUMED_INDEX
from flarebook.stellar.search.declarations import FLARE_COLUMNS

Row = dict[Any, Any]

_MOST_IF_NONE = -np.log(0.05)  # the Poisson mean that gives no flare once in twenty times
_NOTABLY_LOWER = 0.9


def in_words(table: pd.DataFrame) -> str:
    """The result of one sample's `distribution`."""
    first = table.head(1).to_dict("records")[0]
    count, days = first["flares_above"], first["days_watched"]
    if not days:
        return "Every curve was left out."
    time = _rounded(days, 3)
    watched = f"found in {time} {'day' if time == '1' else 'days'} of watching."
    if not count:
        return (
            f"No flare was {watched} Those large enough to be found come less than "
            f"{_rounded(_MOST_IF_NONE / days)} times a day (95%)."
        )
    found = f"1 flare was {watched}" if count == 1 else f"{count:,} flares were {watched}"
    return " ".join([found, _index(first), *_rate(table)])


def _index(row: Row) -> str:
    if not row["flares_fitted"]:
        return (
            f"No index was fitted: that takes {FEWEST_FITTED} flares of a size that is mostly "
            f"found, and a spread of sizes. Corrected rates assume {ASSUMED_INDEX:g}."
        )
    size, low, high = (
        "energy" if "energy" in row else "fluence",
        row["index_low"],
        row["index_high"],
    )
    if np.isnan(low) and np.isnan(high):
        index = "an index that they do not bound"
    elif np.isnan(low + high):
        limit = f"below {high:.2f}" if np.isnan(low) else f"above {low:.2f}"
        index = f"an index {limit}; they are too few to bound its other side"
    else:
        index = f"an index of {row['index']:.2f} (95% interval {low:.2f} to {high:.2f})"
    fitted = f"fitted to the {row['flares_fitted']:,} of a size that is mostly found"
    return f"A power law in {size}, {fitted}, has {index}."


def _rate(table: pd.DataFrame) -> list[str]:
    """Sentences on the smallest size whose rate could be corrected."""
    known = table.dropna(subset="corrected_rate")
    if known.empty:
        return ["No rate could be corrected: flares of these sizes are mostly missed."]
    row = known.head(1).to_dict("records")[0]
    rate, low, high = (_rounded(row[f"corrected_rate{end}"]) for end in ("", "_low", "_high"))
    sentences = [
        f"Above {_size(row)}, the corrected rate is {rate} a day (95% interval {low} to {high}), "
        f"and the observed one {_rounded(row['observed_rate'])}."
    ]
    if row["corrected_rate"] < _NOTABLY_LOWER * row["observed_rate"]:
        sentences.append(
            "The corrected rate is lower because it counts only the curves that show such flares, "
            "and allows for sizes that noise and blending have raised."
        )
    if row["rates_differ"]:
        sentences.append(
            "The more and the less sensitive curves flare at different rates, so the mean begins "
            "at a size that all of them show."
        )
    return sentences


def _size(row: Row) -> str:
    if "energy" in row:
        return f"{row['energy']:.2g} erg"
    unit = filled_in(FLARE_COLUMNS["fluence"].row_unit, row["unit"]) or ""
    return f"a fluence of {_rounded(row['fluence'])} {unit}".strip()


def _rounded(value: float, digits: int = 2) -> str:
    return f"{float(f'{value:.{digits}g}'):,g}"
