"""Which columns of a table given to `verify` hold forecasts, when the user names none."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from flarebook.io.values import clean_text, numbers
from flarebook.learn.forecast_table import ForecastTable
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, file_skipped

_LARGEST_PERCENT = 100
_OUTCOME_NAMES = ("observed", "covered")
_FEWEST_NESTED = 20  # with fewer events, a forecast of yes or no may be that lucky
_CLASS_SUFFIX = re.compile(r"(?:p|noaa|observed|covered)_([bcmx]\d)")
_NAME_THEM = "Name the forecasts with --column"


def forecast_columns(
    table: ForecastTable, reserved: Collection[str], observed: str, outcomes: pd.Series | None
) -> tuple[list[str], LeftOut]:
    """The columns that are no text, identifier or outcome, and a record of any doubtful ones.

    `observed` is the name of the outcomes. If it tells a flare class, as `observed_m1` does, the
    columns of other classes are passed over.
    """
    wanted = class_of(observed)
    found, left_out = [], []
    for name in table.others.columns:
        cells = table.others.series(name)
        is_other_class = wanted and class_of(name) not in (None, wanted)
        if name in reserved or is_other_class or counts_rows(cells):
            continue
        if not cells.count():
            left_out += file_skipped(f"column `{name}`", "It is empty")
        values = _any_numbers(cells)
        if not values.count() or values.median() > _LARGEST_PERCENT:
            continue
        is_yes_or_no = values.dropna().isin([0, 1]).all()
        if is_yes_or_no and name.startswith(_OUTCOME_NAMES):
            left_out += file_skipped(f"column `{name}`", "Taken for outcomes; --column ranks it")
        elif is_yes_or_no and outcomes is not None and _is_nested(values, outcomes):
            cause = f"column `{name}` may be a forecast of yes or no, or another outcome"
            raise InputError(table.source, cause, _NAME_THEM)
        elif values.count() > cells.count() / 2 or _is_readable(cells, table):
            found.append(name)  # reading it reports any mistyped cell, so no method is lost
        else:
            left_out += file_skipped(f"column `{name}`", "It is mostly text")
    _check_choice(table, found)
    return found, left_out


def class_of(name: str) -> str | None:
    """The flare class that a column such as `p_m1` or `observed_m1` is about."""
    return found[1] if (found := _CLASS_SUFFIX.fullmatch(name)) else None


def counts_rows(cells: pd.Series) -> bool:
    """Whether a column numbers the rows, as the index of a saved data frame does."""
    is_whole = pd.api.types.is_integer_dtype(cells)
    return is_whole and len(cells) > 2 and bool((np.diff(cells) == 1).all())


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _check_choice(table: ForecastTable, found: list[str]) -> None:
    if not found:
        cure = "Give a column of probabilities from 0 to 1 for each method"
        raise InputError(table.source, "it has no column of forecasts", cure)
    has_several_classes = len({class_of(name) for name in found} - {None}) > 1
    if has_several_classes or ("method" in table.keys and len(found) > 1):
        cause = f"nothing tells which of {quoted(found)} forecasts these outcomes"
        raise InputError(table.source, cause, _NAME_THEM)


def _is_nested(says: pd.Series, outcomes: pd.Series) -> bool:
    """Whether one column's events are a subset of the other's, as M1+ flares are of C1+ flares.

    Such a column is more likely another outcome than a forecast.
    """
    pairs = pd.DataFrame({"says": says, "seen": outcomes.astype(float)}).dropna()
    both, neither = ((pairs == value).all(axis="columns").sum() for value in (1, 0))
    is_within = both == pairs.sum().min() < pairs.sum().max()
    return bool(is_within and min(both, neither) >= _FEWEST_NESTED)


def _any_numbers(cells: pd.Series) -> pd.Series:
    """The cells that look like numbers, with or without a percent sign."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    text = clean_text(cells).str.rstrip("% ").str.replace(",", ".")
    return pd.to_numeric(text, errors="coerce").astype(float)


def _is_readable(cells: pd.Series, table: ForecastTable) -> bool:
    """Whether every cell that is no number says that it is missing."""
    try:
        numbers(clean_text(cells).str.rstrip("% "), table.source)
    except InputError:
        return False
    return True
