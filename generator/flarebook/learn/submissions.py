"""The tables given to `verify`, joined into one list of forecasts and the cases that they are for.

A case is one thing that is forecast: a day, or a region at one time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from flarebook.io.files import TableSource, origin, read_all
from flarebook.io.tables.table import concatenated
from flarebook.io.values import clean_text, truths
from flarebook.learn.forecast_columns import class_of, counts_rows, forecast_columns, quoted
from flarebook.learn.forecast_table import ForecastTable, day_forecast, once_each, open_forecasts
from flarebook.learn.split_forecasts import ANY_PROTOCOL, require_protocol, stated_splits
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out

SCOPES = ("target", "window_hours", "lead_days")
"""Forecasts that differ in one of these answer different questions, and are scored apart."""
_REGIONS = ("region", "noaa_ar")
_IDENTITY = ("time", "harpnum", "row", "group")
_MOST_VARIANTS = 12  # a column with more values names cases, and not methods or classes
_WHOSE = ["method", "protocol", "repeat"]
_CHECK_NAMES = "Check the names given as --observed, --column and --group"
_TELL_APART = "Keep one, or add a column that tells them apart, such as `method` or `region`"


@dataclass(frozen=True)
class Request:
    """The user's options, with every column under its plain name."""

    observed: str | None
    columns: Sequence[str]
    group: str | None
    percent: bool

    @property
    def names(self) -> list[str]:
        return [name for name in (self.observed, *self.columns) if name]


@dataclass(frozen=True)
class Submissions:
    forecasts: pd.DataFrame
    """`method`, `protocol`, `repeat`, `case` (a row of `cases`) and `probability`."""
    cases: pd.DataFrame
    """`observed`, and whichever of `time`, `harpnum`, `group` and the `SCOPES` the tables have."""
    source: Path | str
    """The file that an error about all the tables names."""
    left_out: LeftOut


def read_submissions(
    sources: Mapping[str, TableSource], events: TableSource | None, request: Request
) -> Submissions:
    """`sources` are by the name of their method, which a table's own column `method` overrides."""
    outcomes, left_out = None, LeftOut()
    if events is None:
        tables = {name: open_forecasts(each, request.names) for name, each in sources.items()}
        _require_in_any(list(tables.values()), str(request.observed))
        tables = _joined_if_parts(tables)
        is_named = len(tables) > 1
        found = [_forecasts(name * is_named, table, request) for name, table in tables.items()]
    else:
        outcomes, request, left_out = _read_outcomes(events, request)
        read = partial(_forecasts_for, outcomes=outcomes, request=request)
        found, skipped = read_all(read, list(sources.items()), "Reading forecasts")
        left_out += skipped
    parts = [part for own in found for part in own.parts]
    left_out += [omission for own in found for omission in own.left_out]
    _check_percent(found)
    source = origin(next(iter(sources.values())) if events is None else events)
    forecasts, cases = _by_case(parts, outcomes, source)
    if request.group and "group" not in cases:
        raise InputError(source, f"no table has a column named `{request.group}`", _CHECK_NAMES)
    return Submissions(forecasts, cases, source, left_out)


@dataclass(frozen=True)
class _TableForecasts:
    """The forecasts that were read from one table."""

    parts: list[pd.DataFrame]
    """For each column of forecasts: the keys, `method`, `probability`, and perhaps `observed`."""
    left_out: LeftOut
    source: Path | str
    has_percentages: bool
    """Whether any forecast is written as a number above 1."""
    like_fractions: list[str]
    """The columns that only --percent calls percentages, and that never exceed 1."""


def _require_in_any(tables: Sequence[ForecastTable], name: str) -> None:
    if not any(name in table.others for table in tables):
        raise _no_column(tables[0], [name], _CHECK_NAMES)


def _no_column(table: ForecastTable, names: Sequence[str], cure: str) -> InputError:
    present = ", ".join(list(table.others.spelled.values())[:25])
    cause = f"no column named {' or '.join(f'`{name}`' for name in names)} (it has: {present})"
    return InputError(table.source, cause, cure)


def _joined_if_parts(tables: dict[str, ForecastTable]) -> dict[str, ForecastTable]:
    """Files that name neither methods nor splits are parts of one table, such as its years."""
    each = list(tables.values())
    if len(each) == 1 or any({"method", "protocol"} & set(table.keys) for table in each):
        return tables
    keys = pd.concat([table.keys for table in each], ignore_index=True)
    left_out = [omission for table in each for omission in table.left_out]
    others = concatenated([table.others for table in each])
    return {"": replace(each[0], keys=keys, others=others, left_out=left_out)}


def _read_outcomes(source: TableSource, request: Request) -> tuple[pd.DataFrame, Request, LeftOut]:
    """The keys and `observed` of each case, and the request with the outcomes' name filled in."""
    names = [request.observed] if request.observed else []
    table = open_forecasts(source, names, every_side=True)
    keys, used = _keys(table, request)
    others = [name for name in table.others.columns if name not in used]
    if not request.observed and len(others) != 1:
        cause = f"nothing tells which of {quoted(others)} is the outcome"
        raise InputError(table.source, cause, "Give --observed")
    name = request.observed or others[0]
    _require_in_any([table], name)
    if not {"time", "row"} & set(keys):
        raise _no_column(table, ["date"], "Name the column of the days `date`")
    keys = keys.filter([*_IDENTITY, "target", "window_hours"])
    rows = keys.assign(observed=truths(table.others.series(name), table.source))
    rows = rows.dropna(subset="observed")
    rows = once_each(rows, list(keys), table.source, "Keep one row for each date", "outcomes")
    return rows, replace(request, observed=name), table.left_out


def _forecasts_for(
    named: tuple[str, TableSource], *, outcomes: pd.DataFrame, request: Request
) -> _TableForecasts:
    """One method's table, whose outcomes are in another. Days without a time join by the day."""
    table = open_forecasts(named[1], request.columns)
    if not {"time", "row"} & set(table.keys) & set(outcomes):
        raise _no_column(table, ["date"], "Name the column of the days that are forecast `date`")
    times = outcomes.get("time")
    if times is not None and "harpnum" not in outcomes and times.dt.normalize().equals(times):
        table = replace(table, keys=table.keys.assign(time=day_forecast(table.keys["time"])))
    return _forecasts(named[0], table, request, has_events=True)


def _forecasts(
    name: str, table: ForecastTable, request: Request, *, has_events: bool = False
) -> _TableForecasts:
    """`name` is the table's own. If it is empty, the table's columns name its methods."""
    keys, used = _keys(table, request)
    observed, outcomes = str(request.observed), None
    if observed in table.others and not has_events:
        outcomes = truths(table.others.series(observed), table.source)
    columns, left_out = _columns(table, request, [*used, observed], outcomes, each=not name)
    cure = "Give --percent for percentages, or name the forecasts' columns with --column"
    values = pd.DataFrame(
        {c: table.probabilities(c, percent=request.percent, cure=cure) for c in columns}
    )
    largest = {c: table.stated_numbers(c).max() for c in columns if request.percent}
    like_fractions = [c for c, top in largest.items() if 0 < top <= 1 and not table.says_percent(c)]
    scored = values.set_axis(range(len(columns)), axis="columns")
    if outcomes is not None:
        scored["observed"] = outcomes
    unused = [c for c in table.others.columns if c not in (*used, *columns, observed)]
    labels = table.others.frame[[] if has_events else unused]
    rows = _identified(keys, scored, labels, table.source)
    left_out += rows_left_out(table.source, "it repeats another row", len(keys) - len(rows))
    parts = []
    for place, column in enumerate(columns):
        header = table.others.spelled[column]
        if "method" in keys:
            method = table.methods(name or header)[rows.index] + f": {header}" * (len(columns) > 1)
        else:
            method = name + f": {header}" * (len(columns) > 1) if name else header
        own = rows.drop(columns=list(range(len(columns))))
        parts.append(own.assign(method=method, probability=rows[place]))
    has_percentages = any(top > 1 for top in largest.values())
    return _TableForecasts(
        parts, table.left_out + left_out, table.source, has_percentages, like_fractions
    )


def _keys(table: ForecastTable, request: Request) -> tuple[pd.DataFrame, list[str]]:
    """The table's keys with its `group` and scopes, and the other columns that those came from."""
    keys, free = table.keys.drop(columns="issued", errors="ignore"), table.others.columns
    used = [name for name in SCOPES if name in free and name not in request.names]
    keys = keys.assign(**{name: clean_text(table.others.series(name)) for name in used})
    regions = (name for name in _REGIONS if name in free and name not in request.names)
    if (group := request.group or next(regions, "")) in free:
        keys, used = keys.assign(group=clean_text(table.others.series(group))), [*used, group]
    elif group in table.key_columns:
        keys = keys.assign(group=clean_text(table.keys[table.key_columns[group]]))
    return keys, used


def _columns(
    table: ForecastTable,
    request: Request,
    reserved: list[str],
    outcomes: pd.Series | None,
    *,
    each: bool,
) -> tuple[list[str], LeftOut]:
    """The columns of forecasts. With `each`, the table must have every one that the user named."""
    if not request.columns:
        return forecast_columns(table, reserved, str(request.observed), outcomes)
    missing = [name for name in request.columns if not table.find(name)]
    if missing and each:
        raise _no_column(table, missing, _CHECK_NAMES)
    if len(missing) == len(request.columns):
        raise _no_column(table, missing, "Give --column once more, with this file's name for them")
    found = (table.find(name) for name in request.columns)
    return list(dict.fromkeys(filter(None, found))), []


def _identified(
    keys: pd.DataFrame, scored: pd.DataFrame, others: pd.DataFrame, source: Path | str
) -> pd.DataFrame:
    """The table's rows without repeats, each with keys that identify its case.

    If the usual keys are not unique, two are added: `label`, a hash of the other columns, and
    `place`, which counts the rows that are still alike. Ambiguous tables are refused.
    """
    rows, names = keys.join(scored), list(keys)
    has_identity, has_methods = bool({"time", "row"} & set(keys)), "method" in keys
    if has_identity and not rows.duplicated(names).any():
        return rows
    others = others[[n for n, c in others.items() if _can_label(str(n), c, has_methods)]]
    label = pd.util.hash_pandas_object(others, index=False) if len(others.columns) else 0
    rows, labelled = rows.assign(label=label).astype({"label": "int64"}), [*names, "label"]
    if not has_identity:
        if not has_methods and (column := _repeats_the_outcomes(rows, others)):
            raise _pooled([column], source)
        return rows.assign(place=rows.groupby(labelled, dropna=False).cumcount())
    distinct = rows.drop_duplicates()
    if not (is_shared := distinct.duplicated(names, keep=False)).any():
        return distinct.drop(columns="label")
    is_usual = is_shared.mean() > 1 / 2
    if is_usual and (column := _repeats_the_keys(distinct[names], others)):
        raise _pooled([column], source)
    if is_usual and "observed" in rows:
        if distinct.groupby(names, dropna=False)["observed"].nunique().max() <= 1:
            raise _pooled(list(others), source)  # different regions would differ in outcome
        if not has_methods and distinct.duplicated(labelled, keep=False).mean() > 1 / 2:
            # Many forecasts a day, such as one for each region. Two of them may well be equal.
            return rows.assign(place=rows.groupby(labelled, dropna=False).cumcount())
    return once_each(distinct, labelled, source, _TELL_APART)


def _can_label(name: str, cells: pd.Series, has_methods: bool) -> bool:
    """Whether a column can identify a case. Floats cannot, if they may differ between methods."""
    is_measured = has_methods and pd.api.types.is_float_dtype(cells)
    return not (counts_rows(cells) or is_measured or class_of(name))


def _repeats_the_keys(keys: pd.DataFrame, others: pd.DataFrame) -> str | None:
    """A column with a few values, each of which comes once for nearly every date.

    Regions appear and vanish, so such a column holds methods, classes or leads.
    """
    dates = len(keys.drop_duplicates())
    for name, cells in others.loc[keys.index].items():
        counts = cells.value_counts()
        is_on_every_date = 2 <= len(counts) <= _MOST_VARIANTS and counts.min() > 0.9 * dates
        if is_on_every_date and not keys.assign(variant=cells).duplicated().any():
            return str(name)
    return None


def _repeats_the_outcomes(rows: pd.DataFrame, others: pd.DataFrame) -> str | None:
    """In a table without dates, a column whose every value has the same list of outcomes."""
    if "observed" not in rows:
        return None
    for name, cells in others.items():
        if 2 <= cells.nunique() <= _MOST_VARIANTS:
            lists = {tuple(own.dropna()) for _, own in rows["observed"].groupby(cells)}
            if len(lists) == 1 and len(lists.pop()) > _MOST_VARIANTS:
                return str(name)
    return None


def _pooled(columns: Sequence[str], source: Path | str) -> InputError:
    """The error for rows of different methods, classes or leads, which must not be pooled."""
    which = f"one of {quoted(columns)}" if len(columns) > 1 else quoted(columns)
    which = f"If {which} tells them apart, rename it" if which else "Tell them apart by a column"
    cure = (
        f"{which} `method`, `target`, `lead_days` or `repeat`; give a column of regions as "
        "--group. For a file for each method, give the outcomes as --events"
    )
    cause = "it has several forecasts of each case, and nothing tells whose they are"
    return InputError(source, cause, cure)


def _check_percent(found: Sequence[_TableForecasts]) -> None:
    """Refuse --percent if some of the columns that it applies to look like fractions."""
    suspect = next((own for own in found if own.like_fractions), None)
    if suspect and any(own.has_percentages for own in found):
        name = suspect.like_fractions[0]
        cause = f"`{name}` never exceeds 1, unlike the others, so it may not be in percent"
        cure = "Leave out --percent, and add `(%)` to the header of each column that is"
        raise InputError(suspect.source, cause, cure)


def _by_case(
    parts: list[pd.DataFrame], outcomes: pd.DataFrame | None, source: Path | str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `forecasts` and the `cases` of `Submissions`."""
    rows = pd.concat(parts, ignore_index=True)
    rows[["protocol", "repeat"]] = stated_splits(rows)
    if rows["protocol"].ne(ANY_PROTOCOL).any():
        require_protocol(rows, source)
    rows = rows.astype({"method": "category", "protocol": "category"})
    rows = rows.fillna({"lead_days": 1, "label": 0, "place": 0})
    keys = [key for key in (*_IDENTITY, "label", "place") if all(key in part for part in parts)]
    if not {"time", "row", "place"} & set(keys):
        cure = "Give each the same keys: `date`, or `harpnum` and `time`"
        raise InputError(source, "nothing tells which rows of the tables belong together", cure)
    scopes = [name for name in SCOPES if name in rows and rows[name].nunique() > 1]
    if unstated := [name for name in scopes if rows[name].isna().any()]:
        cause = f"the forecasts differ in `{unstated[0]}`, and some do not state it"
        raise InputError(source, cause, "Add that column to every table")
    # Rows that are known only by their order cannot be matched between splits.
    by_order = not {"time", "row"} & set(keys)
    keys += ["protocol", "repeat"] * by_order
    rows["case"] = rows.groupby([*scopes, *keys], sort=not by_order, dropna=False).ngroup()
    facts = rows.filter(["case", "observed", *_IDENTITY, *scopes])
    cases = facts.groupby("case").first().reset_index(drop=True)
    if outcomes is not None:
        cases = _with_outcomes(cases, outcomes, source)
    else:
        stated = facts.filter(["case", "time", "observed"]).dropna(subset="observed")
        cure = "Check that the methods' rows are of the same cases and the same event"
        once_each(stated.drop_duplicates(["case", "observed"]), ["case"], source, cure, "outcomes")
    forecasts = rows.filter([*_WHOSE, "case", "probability", "time"])
    forecasts = once_each(forecasts, [*_WHOSE, "case"], source, _TELL_APART)
    return forecasts.drop(columns="time", errors="ignore"), cases


def _with_outcomes(cases: pd.DataFrame, outcomes: pd.DataFrame, source: Path | str) -> pd.DataFrame:
    keys = [name for name in outcomes if name in cases]
    cure = f"Give the forecasts all of its keys: {quoted(outcomes.columns.drop('observed'))}"
    return cases.merge(once_each(outcomes, keys, source, cure, "outcomes"), on=keys, how="left")
