"""Other people's forecasts, read from one table or from a table for each method."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import TableSource, origin, read_all
from flarebook.io.tables import Table, open_table, plain_name
from flarebook.io.values import clean_text, numbers, times, truths
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, file_skipped, rows_left_out

_DATES = {"date": ("valid_date", "time", "datetime", "timestamp", "valid_time")}
_PERCENT = 100
_PERCENT_IN_HEADER = re.compile(r"(?i)%|\b(?:percent|pct)\b")
_OUTCOME_NAMES = ("observed", "covered")
_FEWEST_NESTED = 20  # with fewer events, a forecast of yes or no may be that lucky
# One forecast under two names: Flarebook's, and that of the files of Leka et al. (2019).
_NEXT_DAY = re.compile(r"p_(\w\d)|(\w\d)\+\(0_24hr\)")


@dataclass(frozen=True)
class Submissions:
    """Both have the same index: dates, or row numbers where there are none."""

    probabilities: pd.DataFrame
    """A column for each method, missing where it issued nothing."""
    outcomes: pd.Series
    source: Path | str
    """What to blame for a fault of the whole."""
    left_out: LeftOut


@dataclass(frozen=True)
class _Issued:
    """One method's numbers, before they are known to be fractions or percentages."""

    values: pd.Series
    says_percent: bool
    source: Path | str


def method_name(file: Path) -> str:
    return Path(file.name.removesuffix(".gz")).stem


def from_table(
    sources: Sequence[TableSource], observed: str, columns: Sequence[str], percent: bool
) -> Submissions:
    """Methods are the `columns`, or else every column that could hold probabilities.

    Several sources are parts of one table.
    """
    parts = [_open(source, [observed, *columns]) for source in sources]
    for part in parts:
        _require(part, [observed, *columns], "Check the names given as --observed and --column")
    first, source = parts[0], parts[0].source
    table = pd.concat([_dated(part) for part in parts], keys=range(len(parts)))
    if table.empty:
        raise InputError(source, "it has no rows", "Check the file")
    others = [name for name in table if name not in (observed, "date")]
    others = [name for name in others if not _counts_rows(table[name])]
    table = table.assign(**{observed: truths(table[observed], source)})
    methods, left_out = list(columns), LeftOut()
    if not columns:
        methods, left_out = _forecast_columns(table[others], table[observed], source)
    if not methods:
        cure = "Give a column of probabilities from 0 to 1 for each method"
        raise InputError(source, f"it has no forecasts beside `{observed}`", cure)
    if "date" in table:
        labels = [name for name in others if name not in methods]
        distinct = _without_repeats(table, [observed, *methods], labels, source)
        left_out += rows_left_out(source, "it repeats another row", len(table) - len(distinct))
        table = distinct.set_index("date")
    else:
        table = table.reset_index(drop=True)
    issued = {first.spelled.get(name, name): _issued(first, table[name]) for name in methods}
    return Submissions(pd.DataFrame(_fractions(issued, percent)), table[observed], source, left_out)


def from_each(
    sources: Mapping[str, TableSource],
    columns: Sequence[str],
    events: TableSource,
    observed: str | None,
    percent: bool,
) -> Submissions:
    """Each source is a method, with its forecasts in whichever of the `columns` it has.

    Outcomes without a time of day join by the day.
    """
    outcomes, left_out = _read_outcomes(events, observed)
    by_day = bool((outcomes.index == outcomes.index.normalize()).all())
    read = partial(_read_method, columns=columns, by_day=by_day)
    found, skipped = read_all(read, list(sources.items()), "Reading forecasts")
    issued = {name: each for methods, _ in found for name, each in methods.items()}
    left_out += skipped + [omission for _, omissions in found for omission in omissions]
    probabilities = pd.concat(_fractions(issued, percent), axis="columns", sort=True)
    return Submissions(
        probabilities, outcomes.reindex(probabilities.index), origin(events), left_out
    )


def _open(source: TableSource, names: Sequence[str]) -> Table:
    return open_table(source, aliases=dict.fromkeys(names, ()) | _DATES)


def _require(table: Table, names: Sequence[str], cure: str) -> None:
    if missing := [name for name in names if name not in table]:
        present = ", ".join(list(table.spelled.values())[:25])
        cause = f"no column named {' or '.join(f'`{n}`' for n in missing)} (it has: {present})"
        raise InputError(table.source, cause, cure)


def _dated(table: Table) -> pd.DataFrame:
    if "date" not in table:
        return table.frame
    return table.frame.assign(date=times(table.series("date"), table.source))


def _read_outcomes(source: TableSource, observed: str | None) -> tuple[pd.Series, LeftOut]:
    table = _open(source, [observed] if observed else [])
    if list(table.columns) == ["col1", "col2"]:
        table = table.renamed({"col1": "date", "col2": observed or "event"})
    others = [name for name in table.columns if name != "date"]
    if observed is None and len(others) != 1:
        raise InputError(
            table.source, "nothing tells which column is the outcome", "Give --observed"
        )
    name = observed or others[0]
    _require(table, ["date", name], "Give a column `date`, and name the outcomes' with --observed")
    return _by_date(truths(table.series(name), table.source), _dated(table)["date"], table.source)


def _read_method(
    named: tuple[str, TableSource], *, columns: Sequence[str], by_day: bool
) -> tuple[dict[str, _Issued], LeftOut]:
    method, source = named
    table = _open(source, [*columns, *_other_names(columns)])
    _require(table, ["date"], "Name the column of the days that are forecast `date`")
    present = [name for name in columns if name in table]
    present = present or [name for name in _other_names(columns) if name in table]
    if not present:
        _require(table, columns, "Give --column once more, with this file's name for the forecasts")
    left_out: LeftOut = []
    if "lead_days" in table and len(table):
        is_first = (lead := table.numbers("lead_days")) == np.nanmin(lead)
        left_out += rows_left_out(table.source, "it looks further ahead", (~is_first).sum())
        table = table.rows(is_first)
    dates = _dated(table)["date"]
    methods = {}
    for name in present:
        issued = _issued(table, table.series(name))
        values, undated = _by_date(
            issued.values, dates.dt.normalize() if by_day else dates, table.source
        )
        label = method if len(present) == 1 else f"{method}: {table.spelled[name]}"
        methods[label] = _Issued(values, issued.says_percent, table.source)
    return methods, left_out + undated


def _other_names(columns: Sequence[str]) -> list[str]:
    levels = [found[1] or found[2] for name in columns if (found := _NEXT_DAY.fullmatch(name))]
    return [name for level in levels for name in (f"p_{level}", plain_name(f"{level}+(0-24hr)"))]


def _by_date(values: pd.Series, dates: pd.Series, source: Path | str) -> tuple[pd.Series, LeftOut]:
    table = pd.DataFrame({"date": dates, "value": values}).dropna().drop_duplicates()
    if (twice := table["date"].duplicated()).any():
        cause = f"it has two different values for {table['date'][twice].iloc[0]}"
        raise InputError(source, cause, "Keep one row for each date")
    left_out = rows_left_out(source, "the date is missing", dates.isna().sum())
    return table.set_index("date")["value"].rename(values.name), left_out


def _without_repeats(
    table: pd.DataFrame, scored: list[str], labels: list[str], source: Path | str
) -> pd.DataFrame:
    """Each forecast once. A date may have several, as of several regions, if it is clear so."""
    distinct = table.drop_duplicates(["date", *scored, *labels])
    dated = distinct.dropna(subset="date")
    if not (twice := dated.duplicated(["date", *labels])).any():
        return distinct
    in_parts = dated.reset_index(level=0, names="_part").groupby("date")["_part"].nunique()
    if (in_parts > 1).any():
        cure = "For a file a method, give --column and --events"
        raise InputError(source, "the files have dates in common", cure)
    if dated["date"][twice].nunique() > dated["date"].nunique() / 2:
        return table  # many forecasts a day, of which two may well be equal
    cause = f"it has two different rows for {dated['date'][twice].iloc[0]}"
    raise InputError(source, cause, "Keep one, or add a column that tells them apart")


def _forecast_columns(
    table: pd.DataFrame, outcomes: pd.Series, source: Path | str
) -> tuple[list[str], LeftOut]:
    """The columns that are no text, identifier or outcome, and a record of any doubtful ones."""
    methods, left_out = [], []
    for name, cells in table.items():
        values = _any_numbers(cells)
        if not cells.count():
            left_out += file_skipped(f"column `{name}`", "It is empty")
        if not values.count() or values.median() > _PERCENT:
            continue
        if values.dropna().isin([0, 1]).all() and (
            str(name).startswith(_OUTCOME_NAMES) or _is_nested(values, outcomes)
        ):
            left_out += file_skipped(f"column `{name}`", "Taken for outcomes; --column ranks it")
        elif values.count() > cells.count() / 2 or _is_readable(cells, source):
            methods.append(str(name))  # a mistyped cell is then named, and hides no method
        else:
            left_out += file_skipped(f"column `{name}`", "It is mostly text")
    return methods, left_out


def _is_nested(says: pd.Series, outcomes: pd.Series) -> bool:
    """Whether just one implies the other, as an M1+ flare implies a C1+, and no forecast would."""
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


def _is_readable(cells: pd.Series, source: Path | str) -> bool:
    """Whether all that is no number says that it is missing."""
    try:
        numbers(clean_text(cells).str.rstrip("% "), source)
    except InputError:
        return False
    return True


def _counts_rows(cells: pd.Series) -> bool:
    is_whole = pd.api.types.is_integer_dtype(cells)
    return is_whole and len(cells) > 2 and bool((np.diff(cells) == 1).all())


def _issued(table: Table, cells: pd.Series) -> _Issued:
    """A negative value means that no forecast was issued."""
    name, source = str(cells.name), table.source
    says_percent = bool(
        _PERCENT_IN_HEADER.search(table.units.get(name, table.spelled.get(name, "")))
    )
    if pd.api.types.is_numeric_dtype(cells):
        values = cells.astype(float)
    else:
        text = clean_text(cells)
        values, has_sign = numbers(text.str.rstrip("% "), source), text.str.endswith("%")
        if has_sign.any() and (values[~has_sign] > 0).any() and not says_percent:
            cause = f"in column `{name}`, some values have a percent sign and some have none"
            raise InputError(source, cause, "Write them all one way")
        says_percent |= bool(has_sign.any())
    return _Issued(values.where(values >= 0), says_percent, source)


def _fractions(issued: Mapping[str, _Issued], percent: bool) -> dict[str, pd.Series]:
    """Every method's probabilities from 0 to 1. `percent` speaks for those that do not say."""
    fractions = {}
    any_above_one = any(each.values.max() > 1 for each in issued.values())
    for method, each in issued.items():
        scale, largest = _PERCENT if percent or each.says_percent else 1, each.values.max()
        if largest > scale:
            cause = f"column `{each.values.name}` reaches {largest:g}, which is no probability"
            cure = "Give --percent for percentages, or name the forecasts' columns with --column"
            raise InputError(each.source, cause, cure)
        if percent and not each.says_percent and 0 < largest <= 1 and any_above_one:
            cause = f"`{method}` never exceeds 1, unlike the others, so it may not be in percent"
            cure = "Leave out --percent, and add `(%)` to the header of each column that is"
            raise InputError(each.source, cause, cure)
        fractions[method] = each.values / scale
    return fractions
