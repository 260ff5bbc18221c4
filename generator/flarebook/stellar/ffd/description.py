"""The sentences that state the result of a flare frequency distribution."""

import re
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io.export.number_text import in_powers
from flarebook.io.export.units import filled_in, unit_text
from flarebook.stellar.ffd.power_law import FEWEST_FITTED
from flarebook.stellar.ffd.response import ASSUMED_INDEX
from flarebook.stellar.search.declarations import FLARE_COLUMNS

Row = dict[Any, Any]

_NOTABLY_LOWER = 0.9


def in_words(table: pd.DataFrame) -> str:
    """The result of one sample's `distribution`."""
    first = table.head(1).to_dict("records")[0]
    count, days = first["flares_above"], first["days_watched"]
    if not days:
        return "Every curve was left out."
    found = {0: "No flare was", 1: "1 flare was"}.get(count, f"{count:,} flares were")
    objects = f"{first['objects']:,} object{'s' * (first['objects'] != 1)}"
    sentences = [f"{found} found in {_days(days)} of exposure on {objects}."]
    if first["repeated_days"]:
        sentences.append(
            f"Another {_days(first['repeated_days'])} and any flares in that time are not counted, "
            "because a better curve of the same object covers it."
        )
    if not count:
        return " ".join([*sentences, _limit(first)])
    if first["weighted_flares"] < _NOTABLY_LOWER * count:
        weighted = _rounded(first["weighted_flares"], 3)
        sentences.append(f"Each flare counts by its probability, which makes {weighted}.")
    return " ".join([*sentences, _index(first), *_rate(table)])


def _limit(row: Row) -> str:
    if np.isnan(row["rate_limit"]):
        return "No limit can be given, because simulated flares were not found either."
    return (
        f"Flares above {_size(row)} come less than {_rounded(row['rate_limit'])} times a day "
        f"(95%). Of simulated flares of that size, {row['completeness']:.0%} are found."
    )


def _index(row: Row) -> str:
    if not row["flares_fitted"]:
        return (
            f"No index was fitted: that takes {FEWEST_FITTED} flares of a size that is often "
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
    fitted = f"fitted to the {row['flares_fitted']:,} of a size that is often found"
    assumed = f" Corrected rates assume {ASSUMED_INDEX:g}." if np.isnan(low + high) else ""
    return f"A power law in {size}, {fitted}, has {index}.{assumed}"


def _rate(table: pd.DataFrame) -> list[str]:
    """Sentences on the smallest size whose rate could be corrected."""
    known = table.dropna(subset="corrected_rate")
    if known.empty:
        return ["No rate could be corrected: flares of these sizes are mostly missed or blended."]
    row = known.head(1).to_dict("records")[0]
    rate, low, high = (_rounded(row[f"corrected_rate{end}"]) for end in ("", "_low", "_high"))
    sentences = [
        f"Above {_size(row)}, the corrected rate is {rate} a day (95% interval {low} to {high}), "
        f"and the observed one {_rounded(row['observed_rate'])}."
    ]
    if row["completeness"] < _NOTABLY_LOWER:
        sentences.append(f"Of simulated flares of that size, {row['completeness']:.0%} are found.")
    if row["corrected_rate"] < _NOTABLY_LOWER * row["observed_rate"]:
        sentences.append(
            "The corrected rate is lower because it allows for sizes that noise and blending have "
            "raised, and for flares that peaked just outside the exposure."
        )
    if row["rates_differ"]:
        sentences.append(
            "The more and the less sensitive curves flare at different rates, so the mean begins "
            "at a size that all of them show."
        )
    return sentences


def _size(row: Row) -> str:
    if "energy" in row:
        return f"{_rounded(row['energy'])} erg"
    unit = filled_in(FLARE_COLUMNS["fluence"].row_unit, row["unit"])
    spelled = re.sub(r"^(count|electron)$", r"\1s", unit_text(unit)) if unit else ""
    return f"a fluence of {_rounded(row['fluence'])} {spelled}".strip()


def _days(days: float) -> str:
    time = _rounded(days, 3)
    return f"{time} day{'s' * (time != '1')}"


def _rounded(value: float, digits: int = 2) -> str:
    return in_powers(f"{float(f'{value:.{digits}g}'):,g}")
