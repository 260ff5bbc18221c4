"""Other people's forecasts, read from one table or from a file for each method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import read_each
from flarebook.io.tables import plain_name, read_table, require
from flarebook.io.values import numbers, times, truths
from flarebook.run import provenance
from flarebook.run.errors import InputError

DATE_ALIASES = {"date": ("valid_date", "time", "datetime", "timestamp", "valid_time")}
_PERCENT = 100


@dataclass(frozen=True)
class Submissions:
    """Both have the same index: dates, or row numbers where there are none."""

    probabilities: pd.DataFrame
    """A column for each method, missing where it issued nothing."""
    outcomes: pd.Series


def from_table(
    table: pd.DataFrame, observed: str, columns: Sequence[str], percent: bool, source: Path | str
) -> Submissions:
    """Methods are the `columns`, or else every column that could hold probabilities."""
    require(table, [observed, *columns], source)
    if "date" in table:
        table = table.set_index(times(table["date"], source)).drop(columns="date")
    others = [name for name in table if name != observed and not name.startswith("observed")]
    methods = columns or [name for name in others if _could_be_forecast(table[name])]
    if not methods:
        cure = "Give a column of probabilities from 0 to 1 for each method"
        raise InputError(source, f"it has no forecasts beside `{observed}`", cure)
    forecasts = {name: _probabilities(table[name], percent, source) for name in methods}
    return Submissions(pd.DataFrame(forecasts), truths(table[observed], source))


def from_files(
    files: Sequence[Path], column: str, events: Path, observed: str | None, percent: bool
) -> Submissions:
    """Each file is a method, named after it. Outcomes without a time of day join by the day."""
    outcomes = _read_outcomes(events, observed)
    by_day = bool((outcomes.index == outcomes.index.normalize()).all())
    files = [file for file in files if file.resolve() != events.resolve()]
    if not files:
        raise InputError(events, "it is the only file", "Give the methods' files too")
    read = partial(_read_method, column=column, percent=percent, by_day=by_day)
    found = dict(read_each(read, files, "Reading forecasts"))
    stems = [Path(file.name.removesuffix(".gz")).stem for file in found]
    names = stems if len(set(stems)) == len(stems) else list(map(str, found))
    probabilities = pd.concat(found.values(), axis="columns", keys=names, sort=True)
    return Submissions(probabilities, outcomes.reindex(probabilities.index))


def _read_outcomes(path: Path, observed: str | None) -> pd.Series:
    table = read_table(path, aliases=DATE_ALIASES)
    if list(table) == ["col1", "col2"]:
        table.columns = ["date", observed or "event"]
    others = table.columns.drop("date", errors="ignore")
    if observed is None and len(others) != 1:
        raise InputError(path, "nothing tells which column is the outcome", "Give --observed")
    name = observed or others[0]
    require(table, ["date", name], path)
    return _by_date(truths(table[name], path), times(table["date"], path), path)


def _read_method(path: Path, *, column: str, percent: bool, by_day: bool) -> tuple[Path, pd.Series]:
    table = read_table(path, required=["date", plain_name(column)], aliases=DATE_ALIASES)
    dates = times(table["date"], path)
    values = _probabilities(table[plain_name(column)], percent, path)
    return path, _by_date(values, dates.dt.normalize() if by_day else dates, path)


def _by_date(values: pd.Series, dates: pd.Series, source: Path) -> pd.Series:
    provenance.dropped(source, "the date is missing", dates.isna().sum())
    table = pd.DataFrame({"date": dates, "value": values}).dropna().drop_duplicates()
    if (twice := table["date"].duplicated()).any():
        cause = f"it has two different values for {table['date'][twice].iloc[0]}"
        raise InputError(source, cause, "Keep one row for each date")
    return table.set_index("date")["value"]


def _could_be_forecast(cells: pd.Series) -> bool:
    """Not text, a row number or an identifier. A mistyped cell does not rule a column out."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        return False
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    counts_rows = len(values) > 2 and (np.diff(values) == 1).all()
    return values.count() > cells.count() / 2 and values.median() <= _PERCENT and not counts_rows


def _probabilities(cells: pd.Series, percent: bool, source: Path | str) -> pd.Series:
    """From 0 to 1. A negative value means that no forecast was issued."""
    values = numbers(cells, source)
    if values.max() > (_PERCENT if percent else 1):
        cause = f"column `{cells.name}` reaches {values.max():g}, which is no probability"
        cure = "Give --percent for percentages, or name the forecasts' columns with --column"
        raise InputError(source, cause, cure)
    return values.where(values >= 0) / (_PERCENT if percent else 1)


def method_name(file: Path) -> str:
    return Path(file.name.removesuffix(".gz")).stem
