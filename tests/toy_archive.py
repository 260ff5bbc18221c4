"""A small simulated archive of keywords, in which strong regions flare and some are prone to."""

import numpy as np
import pandas as pd

from flarebook.solar.settings import SolarSettings

START = pd.Timestamp("2013-01-01")
HOUR = pd.Timedelta(hours=1)


def toy_tables(regions=60, seed=0):
    """Records every 6 h for six days of each region, and a flare list."""
    rng = np.random.default_rng(seed)
    records = []
    # Small flares of no region keep the list watching from before the first row to past the last.
    days = pd.date_range(START - 72 * HOUR, periods=2 * regions + 20) + 5 * HOUR
    flares = [pd.DataFrame({"start": days, "goes_class": "B2.0", "noaa_ar": 0})]
    for harpnum in range(1, regions + 1):
        times = START + (48 * harpnum + 6 * np.arange(24)) * HOUR
        strength = rng.normal() + np.cumsum(rng.normal(0, 0.1, 24))
        columns = {
            "HARPNUM": harpnum,
            "T_REC": times,
            "NOAA_ARS": 11600 + harpnum,
            "USFLUX": 10 ** (22 + 0.4 * strength + rng.normal(0, 0.1, 24)),
            "R_VALUE": 3.5 + 0.5 * strength + rng.normal(0, 0.2, 24),
            "MEANGAM": rng.normal(40, 5, 24),
        }
        records.append(pd.DataFrame(columns))
        counts = rng.poisson(np.minimum(0.12 * np.exp(1.3 * strength + rng.normal(0, 0.7)), 2))
        starts = times.repeat(counts) + pd.to_timedelta(rng.integers(5, 355, counts.sum()), "min")
        classes = rng.choice(["C2.0", "M1.5", "X1.1"], len(starts), p=[0.75, 0.2, 0.05])
        flares.append(
            pd.DataFrame({"start": starts, "goes_class": classes, "noaa_ar": 11600 + harpnum})
        )
    events = pd.concat(flares, ignore_index=True)
    events = events.assign(peak=events["start"] + HOUR / 6, end=events["start"] + HOUR / 3)
    return pd.concat(records, ignore_index=True), events


def write_toy(folder, records, flares, **settings):
    folder.mkdir(exist_ok=True)
    records.to_csv(folder / "sharp.csv", index=False)
    flares.to_csv(folder / "flares.csv", index=False)
    quick = {"cadence_hours": 6, "repeats": 2, "elimination_runs": 0}
    return SolarSettings(
        sharp=folder / "sharp.csv", flares=folder / "flares.csv", **quick | settings
    )
