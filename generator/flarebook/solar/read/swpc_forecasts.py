"""NOAA's flare probabilities in SWPC's newer products: its JSON file, and its 3-Day Forecast."""

import re
from pathlib import Path

import pandas as pd

from flarebook.io.tables import reading
from flarebook.solar.read.json_products import is_json, json_chances
from flarebook.solar.read.products import month_number, split_products, time_of_issue

# The radio blackouts R1 and R2 are those of M flares, and R3 and above those of X flares.
_BLACKOUTS = re.compile(
    r"^Radio Blackout Forecast for (\w{3}) +(\d+).*?"
    r"^R1-R2 +(\d+)% +(\d+)% +(\d+)%\s+^R3 or greater +(\d+)% +(\d+)% +(\d+)%",
    re.MULTILINE | re.DOTALL,
)


def swpc_forecasts(text: str, path: Path) -> pd.DataFrame | None:
    """`date`, `lead_days`, `issued` and the chances; None if the text is of neither product."""
    if is_json(text):
        return json_chances(text, path)
    days: list[tuple[object, ...]] = []
    with reading(path, "NOAA's 3-Day Forecast"):
        for product in split_products(text):
            if found := _BLACKOUTS.search(product):
                issued, month = time_of_issue(product), month_number(found[1])
                year = issued.year + (issued.month == 12 and month == 1)
                dates = pd.date_range(pd.Timestamp(year, month, int(found[2])), periods=3)
                chances = [int(percent) / 100 for percent in found.groups()[2:]]
                days += zip(dates, (1, 2, 3), [issued] * 3, chances[:3], chances[3:], strict=True)
    table = pd.DataFrame(days, columns=["date", "lead_days", "issued", "p_m1", "p_x1"])
    return table.astype({"date": "datetime64[us]"}) if days else None
