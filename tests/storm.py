"""A simulated month in which one region turns violent, in files like NOAA's."""

import numpy as np
import pandas as pd

from fake_services import event_lists

HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
ONSET = pd.Timestamp("2023-03-20 04:00")
DAYS = pd.date_range("2023-03-01", "2023-03-26")

_calm = pd.date_range(DAYS[0], DAYS[-1] + DAY, freq="190min", inclusive="left")
_violent = pd.date_range(ONSET, ONSET + 2 * DAY, freq="230min")
FLARES = pd.concat(
    [
        pd.DataFrame({"time": _calm, "goes_class": np.resize(["B8.0", "C1.6"], len(_calm))}),
        pd.DataFrame({"time": _violent + HOUR / 4, "goes_class": "M4.0"}),
    ]
).sort_values("time", ignore_index=True)
FLARES["noaa_ar"] = np.where(FLARES["goes_class"] == "M4.0", 13250, 13251)


def _passage(number, first_day, area, hale="Beta"):
    days = pd.date_range(first_day, periods=13)
    spots = {"area": area, "spots": 12, "mcintosh": "Dao", "hale": hale}
    return pd.DataFrame(
        {"date": days, "noaa_ar": number, "lat": 10, "lon": -80 + 13 * np.arange(13), **spots}
    )


SUMMARIES = pd.concat(
    [
        _passage(13240, "2023-02-25", 150),  # it is due back on 24 March
        _passage(13245, "2023-03-07", 120),  # it sets on 20 March
        _passage(13250, "2023-03-14", 250, "Beta-Gamma"),
        _passage(13251, "2023-03-16", 90),
    ]
).sort_values("date", ignore_index=True)


def daily_files(folder, written=DAYS[-1] + DAY, without=()):
    """The folder of event lists as they stood at the time `written`, less those of some days."""
    folder.mkdir(exist_ok=True)
    for day, content in event_lists(FLARES, DAYS[written > DAYS], written).items():
        if day not in without:
            (folder / f"{day:%Y%m%d}events.txt").write_bytes(content)
    return folder
