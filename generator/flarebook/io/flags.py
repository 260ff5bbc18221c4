"""A row's flags, as names joined by commas."""

import pandas as pd
from numpy.typing import ArrayLike


def has_flag(rows: pd.DataFrame, name: str) -> pd.Series:
    """Whether each row carries the flag."""
    return rows["flags"].str.contains(rf"(?:^|,){name}(?:,|$)")


def with_flag(flags: pd.Series, name: str | ArrayLike, where: ArrayLike | None = None) -> pd.Series:
    """Add a flag where a condition holds, or add each row's own, which may be empty."""
    joined = (flags + "," + pd.Series(name, flags.index, dtype="str")).str.strip(",")
    return joined if where is None else flags.mask(where, joined)
