"""Whole-disk forecasts that others issued: NOAA's text products, and tables."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import pandas as pd

from flarebook.io.files import Tables, TableSource, find_tables, origin, read_all
from flarebook.io.tables import reading, require
from flarebook.learn.forecast_table import day_forecast, method_name, once_each, open_forecasts
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.read.products import (
    PRODUCT_SUFFIXES,
    month_number,
    split_products,
    text_of,
    time_of_issue,
)
from flarebook.solar.read.swpc_forecasts import swpc_forecasts

NOAA = "NOAA"
CHANCES = ["p_c1", "p_m1", "p_x1"]
_KEY = ["method", "date", "lead_days"]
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
    if (newer := swpc_forecasts(text, Path(name))) is not None:
        return newer.assign(method=NOAA), []
    if re.search(r"^:Issued:", text, re.MULTILINE):
        return _read_products(text, Path(name))
    table = open_forecasts(source, CHANCES, columns)
    if "time" not in table.keys:
        require(table.others, ["date"], name)
    chances = {ours: table.probabilities(own) for ours in CHANCES if (own := table.find(ours))}
    if not chances:
        cure = "Name the chances of a flare of each class or above p_c1, p_m1 and p_x1"
        raise InputError(name, "it has no column of forecasts", cure)
    keys = table.keys.reindex(columns=["lead_days", "issued"]).fillna({"lead_days": 1})
    if (keys["lead_days"] % 1 > 0).any():
        cause = "it has a lead that is not a whole number of days"
        raise InputError(name, cause, "Keep the forecasts for 1, 2 and 3 days ahead")
    found = keys.astype({"issued": "datetime64[us]"}).assign(
        method=table.methods(_method_of(name)), date=day_forecast(table.keys["time"]), **chances
    )
    cure = "Keep one for each date and lead, or name their `method`"
    once_each(found, [*_KEY, "issued"], name, cure)
    return found, table.left_out


def _method_of(source: Path | str) -> str:
    """The file's name. Leka et al. (2019) call theirs `MOSWOC_release.csv`, and so on."""
    stem = method_name(source)
    return f"{NOAA} (Leka et al.)" if stem == "NOAA_release" else stem.removesuffix("_release")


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
