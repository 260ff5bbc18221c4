"""The one reader of other people's forecasts: for `verify`, `solar.forecasts` and `outlook.rivals`.

It finds the columns that say whose forecast a row is and what it is for, and reads probabilities.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flarebook.io.files import TableSource
from flarebook.io.tables import Table, open_table
from flarebook.io.values import clean_text, numbers, plain_ids, times
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out

SIDE_HEADERS = ("side", "split", "set", "subset", "partition")
"""The headers of a column that says on which side of a split each row is."""
SIDE_SPELLINGS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}

# Beside a `valid_date`, a column `date` is the day of issue.
_DAYS = ("valid_date", "date", "day")
_MOMENTS = ("valid_time", "time", "t_rec", "true_time", "datetime", "timestamp")
_HEADERS = {
    "method": ("method", "model", "forecaster"),
    "protocol": ("protocol",),
    "repeat": ("repeat", "replication", "fold"),
    "lead_days": ("lead_days", "lead", "lead_day"),
    "issued": ("issued", "issue_time"),
    "harpnum": ("harpnum", "harp", "harp_num", "harp_number"),
    "row": ("row",),
}
"""For each key but `time`, the headers that it may have. The first that is present is taken."""
_KEYS_ONLY_IF_TEXT = ("model", "forecaster", "day")  # numbers there may be forecasts or a count
_HOURS = ("h", "hr", "hrs", "hour", "hours")
_PERCENT = 100
_PERCENT_IN_HEADER = re.compile(r"(?i)%|\b(?:percent|pct)\b")
_OF_A_CLASS = re.compile(r"p_([a-z]\d)|([a-z]\d)\+\(0_24hr\)")
# A round minute of TAI, on which solar records are stamped, is 34 to 37 s earlier in UTC.
_SECONDS_OF_A_TAI_MINUTE = (23, 26)


@dataclass(frozen=True)
class ForecastTable:
    keys: pd.DataFrame
    """Whichever of these the table has: `time`, `method`, `protocol`, `repeat`, `lead_days`,
    `issued`, `harpnum` and `row`."""
    key_columns: dict[str, str]
    """The key that each of those columns gave, by the column's own name."""
    others: Table
    """The remaining columns of the same rows."""
    left_out: LeftOut

    @property
    def source(self) -> Path | str:
        return self.others.source

    def find(self, name: str) -> str | None:
        """The column of this name, or of another name for the same forecast."""
        found = next((each for each in spellings(name) if each in self.others), None)
        # `M1+(0-48hr)` is found as `m1+`, with its window for a unit, but is another forecast.
        is_other_window = str(found).endswith("+") and "hr" in self.others.units.get(str(found), "")
        return None if is_other_window else found

    def methods(self, default: str) -> pd.Series:
        """Each row's method, which is `default` where the table names none."""
        return self.keys.reindex(columns=["method"])["method"].astype("str").fillna(default)

    def says_percent(self, name: str) -> bool:
        """Whether the column's header, its unit or its cells have a percent sign."""
        header = self.others.units.get(name, self.others.spelled.get(name, ""))
        cells = self.others.series(name)
        has_signs = not _is_numeric(cells) and clean_text(cells).str.endswith("%").any()
        return bool(_PERCENT_IN_HEADER.search(header) or has_signs)

    def stated_numbers(self, name: str) -> pd.Series:
        """A column of forecasts as written. A code such as −1 or −999 means no forecast."""
        cells = self.others.series(name)
        if _is_numeric(cells):
            values = cells.astype(float)
        else:
            text = clean_text(cells)
            values, has_sign = numbers(text.str.rstrip("% "), self.source), text.str.endswith("%")
            header = self.others.units.get(name, self.others.spelled.get(name, ""))
            is_mixed = has_sign.any() and (values[~has_sign] > 0).any()
            if is_mixed and not _PERCENT_IN_HEADER.search(header):
                cause = f"in column `{name}`, some values have a percent sign and some have none"
                raise InputError(self.source, cause, "Write them all one way")
        # A code is one value, even if it is −0.01. Several small negative values are forecasts, as
        # of a linear model, and leaving them out would leave out the quietest days.
        if len(small := values[values.between(-1, 0, inclusive="neither")].unique()) > 1:
            cause = f"column `{name}` has {small[0]:g} and {small[1]:g}, which are no probabilities"
            cure = "Clip forecasts to the range 0 to 1, and write a missing one as -1 or not at all"
            raise InputError(self.source, cause, cure)
        return values.where(values >= 0)

    def probabilities(self, name: str, *, percent: bool = False, cure: str = "") -> pd.Series:
        """A column of forecasts from 0 to 1. `percent` applies if the column has no `%`."""
        values = self.stated_numbers(name)
        scale = _PERCENT if percent or self.says_percent(name) else 1
        if values.max() > scale:
            cause = f"column `{name}` reaches {values.max():g}, which is no probability"
            cure = cure or f"For percentages, head the column `{name} (%)`"
            raise InputError(self.source, cause, cure)
        return values / scale


def open_forecasts(
    source: TableSource,
    names: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    *,
    every_side: bool = False,
) -> ForecastTable:
    """Read a table's keys. `names` are other columns to look for, and `columns` the user's map.

    Rows that the table marks as training or validation rows are left out, unless `every_side`.
    """
    headers = [*_DAYS, *_MOMENTS, *(each for own in _HEADERS.values() for each in own)]
    known = dict.fromkeys([*headers, *(each for name in names for each in spellings(name))], ())
    table = open_table(source, aliases=known, columns=columns)
    if list(table.columns) == ["col1", "col2"]:
        table = table.renamed({"col1": "date", "col2": names[0] if names else "event"})
    if not len(table):
        raise InputError(table.source, "it has no rows", "Check that the file is whole")
    left_out: LeftOut = []
    if not every_side:
        table, left_out = _test_rows(table)
    found = _key_columns(table, names)
    keys = pd.DataFrame(
        {key: _read_key(key, name, table) for key, name in found.items()},
        index=pd.RangeIndex(len(table)),
    )
    if "time" in keys and not (is_dated := keys["time"].notna().to_numpy()).all():
        left_out += rows_left_out(table.source, "the date is missing", (~is_dated).sum())
        keys, table = keys[is_dated].reset_index(drop=True), table.rows(is_dated)
    others = table.rows(slice(None))
    for name in (*found.values(), "side"):
        others.columns.pop(name, None)
    return ForecastTable(keys, {name: key for key, name in found.items()}, others, left_out)


def spellings(name: str) -> list[str]:
    """A column's name, and its others: `p_m1` is `M1+(0-24hr)` in Leka et al. (2019)."""
    if not (found := _OF_A_CLASS.fullmatch(name)):
        return [name]
    level = found[1] or found[2]
    others = [f"p_{level}", f"{level}+(0_24hr)", level] + [f"p_{level[0]}"] * (level[1] == "1")
    return list(dict.fromkeys([name, *others, f"{level}+"]))


def method_name(file: Path | str) -> str:
    """The name of the method of a table that names none."""
    return Path(Path(file).name.removesuffix(".gz")).stem


def day_forecast(starts: pd.Series) -> pd.Series:
    """The UT day that a window of 24 hours mostly covers: a start after noon is for the next."""
    return (starts + pd.Timedelta(hours=11, minutes=59)).dt.normalize()


def once_each(
    rows: pd.DataFrame, keys: Sequence[str], source: Path | str, cure: str, what: str = "forecasts"
) -> pd.DataFrame:
    """The rows without exact repeats. Two different rows with the same keys are refused."""
    if not rows.duplicated(keys).any():
        return rows
    distinct = rows.drop_duplicates()
    if (is_twice := distinct.duplicated(keys)).any():
        first = distinct[is_twice].iloc[0]
        when = first.get("date", first.get("time"))
        which = "one row" if when is None else str(when).removesuffix(" 00:00:00")
        raise InputError(source, f"it has two different {what} for {which}", cure)
    return distinct


def _test_rows(table: Table) -> tuple[Table, LeftOut]:
    """The table without the rows that a model was trained or tuned on."""
    left_out = []
    for name in (name for name in SIDE_HEADERS if name in table):
        sides = clean_text(table.series(name)).str.lower().map(SIDE_SPELLINGS)
        is_seen = sides.isin(["train", "validation"]).to_numpy()
        if is_seen.all():
            cause = f"by its column `{name}`, none of its rows is on the test side"
            raise InputError(table.source, cause, "Forecast the test rows, or remove that column")
        if is_seen.any():
            reason = f"`{name}` marks it as a training or validation row"
            left_out += rows_left_out(table.source, reason, is_seen.sum())
            table = table.rows(~is_seen)
    return table, left_out


def _key_columns(table: Table, names: Sequence[str]) -> dict[str, str]:
    """The column of each key. One that the caller names as a forecast or an outcome is no key."""

    def first_of(headers: Sequence[str]) -> str | None:
        present = (name for name in headers if name in table and name not in names)
        return next(
            (n for n in present if not (n in _KEYS_ONLY_IF_TEXT and _is_numeric(table.series(n)))),
            None,
        )

    found = {key: first_of(headers) for key, headers in _HEADERS.items()}
    # A region's forecast is for a moment, and the whole disk's is usually for a day.
    found["time"] = first_of(_MOMENTS + _DAYS if found["harpnum"] else _DAYS + _MOMENTS)
    return {key: name for key, name in found.items() if name}


def _read_key(key: str, name: str, table: Table) -> pd.Series:
    cells, source = table.series(name), table.source
    if key == "time":
        return _times(cells, source)
    if key == "issued":
        return times(cells, source)
    if key in ("method", "protocol"):
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        names = plain_ids(pd.Series(distinct))
        names = _spelled_one_way(names, source) if key == "method" else names.str.lower()
        return names.take(codes).set_axis(cells.index)
    values = numbers(cells, source)
    if key == "lead_days":
        return values / 24 if table.units.get(name, "").lower() in _HOURS else values
    if (is_fraction := values % 1 > 0).any():
        cause = f"{values[is_fraction].iloc[0]:g} in column `{cells.name}` is not a whole number"
        raise InputError(source, cause, "Correct the cell, or rename the column")
    return values


def _spelled_one_way(methods: pd.Series, source: Path | str) -> pd.Series:
    """Refuse `MINE` beside `Mine`, since one method's forecasts would be scored as two methods."""
    distinct = methods.dropna().drop_duplicates()
    for _, alike in distinct.groupby(distinct.str.normalize("NFKC").str.lower().str.rstrip(".")):
        if len(alike) > 1:
            cause = f"nothing tells whether `{alike.iloc[0]}` and `{alike.iloc[1]}` are one method"
            raise InputError(source, cause, "Spell them the same, or give them different names")
    return methods


def _times(cells: pd.Series, source: Path | str) -> pd.Series:
    """Times that are equal whether a table gives a record's `T_REC`, or that time in UTC."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    # The published ASSA file of Leka et al. has lost its days, but has a row for each in order.
    if distinct.astype("str").str.fullmatch(r"\d{4}--\d-\d-").all():
        months = pd.to_datetime(cells.str.replace("-", ""), format="%Y%m", errors="coerce")
        by_month = months.groupby(months)
        if (by_month.transform("size") == months.dt.days_in_month).all():
            return (months + pd.to_timedelta(by_month.cumcount(), unit="D")).dt.as_unit("us")
    try:
        found = times(pd.Series(distinct, name=cells.name), source)
    except InputError:
        return times(cells, source)  # raises the same error, with the row's true number
    found = found.mask(found.dt.second.between(*_SECONDS_OF_A_TAI_MINUTE), found.dt.ceil("min"))
    return found.take(codes).set_axis(cells.index)


def _is_numeric(cells: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(cells)
