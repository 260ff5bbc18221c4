"""Whole-disk forecasts that others issued: NOAA's text products, and tables."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import pandas as pd

from flarebook.io.files import Tables, TableSource, find_tables, origin, read_all
from flarebook.io.tables import Table, open_table, reading
from flarebook.io.values import times
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.read import notation
from flarebook.solar.read.products import (
    PRODUCT_SUFFIXES,
    month_number,
    split_products,
    text_of,
    time_of_issue,
)

NOAA = "NOAA"
CHANCES = ["p_c1", "p_m1", "p_x1"]
_KEY = ["method", "date", "lead_days"]
_ALIASES = {
    "date": ("valid_date", "day", "time"),
    "lead_days": ("lead", "lead_day"),
    "method": ("model", "forecaster"),
    "issued": ("issue_time",),
} | {f"p_{c}1": (f"{c}1+(0_24hr)", f"{c}1+", f"{c}1", f"p_{c}") for c in "cmx"}
# The Report of Solar-Geophysical Activity (RSGA), and the 3-day predictions (daypre).
_FIRST_DAY = re.compile(
    r"^III\. +Event probabilities +(\d\d?) +([a-z]{3})"
    r"|^:Prediction_dates: +\d{4} +([a-z]{3}) +(\d+)",
    re.MULTILINE | re.IGNORECASE,
)
_THREE_DAYS = r"^Class[ _]{} +(\d+)[/ ]+(\d+)[/ ]+(\d+)\s"
_CLASS_LINES = [re.compile(_THREE_DAYS.format(c), re.MULTILINE | re.IGNORECASE) for c in "MX"]


def read_issued(
    given: Tables, columns: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, LeftOut]:
    """`method`, `date` (the UT day forecast), `lead_days`, `issued`, `p_c1`, `p_m1` and `p_x1`.

    A chance is missing where none was issued. A forecast that was issued again counts as it first
    stood, since the second may know part of the day.
    """
    sources = find_tables(given, PRODUCT_SUFFIXES)
    parts, left_out = read_all(partial(_read, columns=columns), sources, "Reading forecasts")
    left_out += [omission for _, omissions in parts for omission in omissions]
    table = pd.concat([part for part, _ in parts]).reindex(columns=[*_KEY, "issued", *CHANCES])
    table = table.astype({"issued": "datetime64[us]", "lead_days": int})
    once = table.sort_values([*_KEY, "issued"]).drop_duplicates(_KEY, ignore_index=True)
    left_out += rows_left_out("issued forecasts", "repeats a forecast", len(table) - len(once))
    return once, left_out


def _read(source: TableSource, columns: Mapping[str, str] | None) -> tuple[pd.DataFrame, LeftOut]:
    text, name = text_of(source), origin(source)
    if re.search(r"^:Issued:", text, re.MULTILINE):
        return _read_products(text, Path(name))
    opened = open_table(
        source, required=["date"], aliases=_ALIASES, columns=columns, text=["method"]
    )
    table = opened.frame
    if table.columns.intersection(CHANCES).empty:
        cure = "Name the chances of a flare of each class or above p_c1, p_m1 and p_x1"
        raise InputError(name, "it has no column of forecasts", cure)
    if table.empty:
        raise InputError(name, "it has no rows", "Check that the file is whole")
    table = table.reindex(columns=list(_ALIASES))
    found = pd.DataFrame({chance: _chances(opened, chance) for chance in CHANCES})
    found["method"] = table["method"].astype("str").fillna(_method_of(name))
    # A forecast that starts late in the evening is for the day that it mostly covers.
    found["date"] = (
        _dates(table["date"], name) + pd.Timedelta(hours=11, minutes=59)
    ).dt.normalize()
    found["lead_days"] = notation.whole_numbers(table["lead_days"], name).fillna(1)
    found["issued"] = times(table["issued"], name)
    distinct = found.dropna(subset="date").drop_duplicates()
    if (twice := distinct.duplicated([*_KEY, "issued"])).any():
        cause = f"it has two different forecasts for {distinct['date'][twice].iloc[0]:%Y-%m-%d}"
        raise InputError(name, cause, "Keep one for each date and lead, or name their `method`")
    is_dated = found["date"].notna()
    left_out = rows_left_out(name, "the date is missing", (~is_dated).sum())
    return found[is_dated], left_out


def _dates(cells: pd.Series, source: Path | str) -> pd.Series:
    """The published ASSA file of Leka et al. has lost its days, but has a row for each in order."""
    if cells.astype("str").str.fullmatch(r"\d{4}--\d-\d-").all():
        months = pd.to_datetime(cells.str.replace("-", ""), format="%Y%m", errors="coerce")
        by_month = months.groupby(months)
        if (by_month.transform("size") == months.dt.days_in_month).all():
            return months + pd.to_timedelta(by_month.cumcount(), unit="D")
    return times(cells, source)


def _method_of(source: Path | str) -> str:
    """The file's name. Leka et al. (2019) call theirs `MOSWOC_release.csv`, and so on."""
    stem = Path(str(source).removesuffix(".gz")).stem
    return f"{NOAA} (Leka et al.)" if stem == "NOAA_release" else stem.removesuffix("_release")


def _chances(table: Table, name: str) -> pd.Series:
    """From 0 to 1. A negative value means that no forecast was issued."""
    # Leka et al. put the window, and not a unit, in brackets after the class.
    unit = None if table.units.get(name) == "0-24hr" else ""
    values = pd.Series(table.numbers(name, unit))
    if values.max() > 1:
        cause = f"column `{name}` reaches {values.max():g}, which is no probability"
        raise InputError(table.source, cause, f"For percentages, head the column `{name} (%)`")
    return values.where(values >= 0)


def _read_products(text: str, path: Path) -> tuple[pd.DataFrame, LeftOut]:
    with reading(path, "a forecast of NOAA's"):
        reports = [_three_days(product) for product in split_products(text)]
    if not any(reports):
        cure = "Give NOAA's RSGA reports or its 3-day predictions"
        raise InputError(path, "it has no flare probabilities", cure)
    days = [day for report in reports for day in report]
    table = pd.DataFrame(days, columns=["date", "lead_days", "issued", "p_m1", "p_x1"])
    left_out = rows_left_out(path, "a report has no flare probabilities", reports.count([]))
    return table.astype({"date": "datetime64[us]"}).assign(method=NOAA), left_out


def _three_days(product: str) -> list[tuple[datetime, int, datetime, float, float]]:
    if not (heading := _FIRST_DAY.search(product)):
        return []
    m_line, x_line = (line.search(product, heading.end()) for line in _CLASS_LINES)
    if not (m_line and x_line):
        return []
    issued = time_of_issue(product)
    month, day = month_number(heading[2] or heading[3]), int(heading[1] or heading[4])
    first = datetime(issued.year + (issued.month == 12 and month == 1), month, day)
    return [
        (
            first + timedelta(lead - 1),
            lead,
            issued,
            int(m_line[lead]) / 100,
            int(x_line[lead]) / 100,
        )
        for lead in (1, 2, 3)
    ]
