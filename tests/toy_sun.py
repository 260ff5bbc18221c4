"""Simulated years of sunspot groups and their flares, whose true fluxes follow a power law."""

import numpy as np
import pandas as pd

from flarebook.solar import goes

HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
MINUTE = HOUR / 60


def toy_sun(first_year=2012, years=3, seed=0):
    """Tables of flares, with classes as NOAA would have reported them, summaries and records."""
    rng = np.random.default_rng(seed)
    first = pd.Timestamp(year=first_year, month=1, day=1)
    rising = np.sort(rng.integers(-13, 365 * years, 130 * years))
    groups = pd.DataFrame({"region": np.arange(len(rising)).repeat(13), "day": rising.repeat(13)})
    age = groups.groupby("region").cumcount()
    strength = rng.normal(size=len(rising)).repeat(13) + rng.normal(0, 0.2, len(groups))
    groups = groups.assign(
        date=first + (groups["day"] + age) * DAY,
        noaa_ar=11400 + 150 * (first_year - 2012) + groups["region"],
        lat=15,
        lon=-80 + 13 * age,
        area=np.round(10 ** (1.9 + 0.4 * strength), -1),
        spots=np.ceil(10 ** (0.8 + 0.3 * strength + rng.normal(0, 0.1, len(groups)))),
        mcintosh=np.where(strength > 0.8, "Dki", "Cso"),
        hale=np.where(strength > 1.3, "Beta-Gamma-Delta", "Beta"),
        strength=strength + rng.normal(0, 0.5, len(rising)).repeat(13),
    )
    groups = groups[groups["date"].dt.year.between(first_year, first_year + years - 1)]
    sources = groups.loc[groups.index.repeat(rng.poisson(0.9 * np.exp(groups["strength"])))]
    starts = sources["date"] + rng.integers(0, 1440, len(sources)) * MINUTE
    true_flux = 5e-7 * rng.uniform(size=len(sources)) ** (-1 / 1.1)
    classes = map(goes.class_on_scale, true_flux.clip(max=2e-3), goes.scale_at(starts))
    flares = sources[["noaa_ar"]].assign(
        start=starts, peak=starts + 9 * MINUTE, end=starts + 20 * MINUTE, goes_class=list(classes)
    )
    flares = flares[~flares["start"].dt.floor("30min").duplicated()]
    records = pd.DataFrame(
        {
            "HARPNUM": groups["region"] + 1,
            "T_REC": groups["date"] + 18 * HOUR,
            "NOAA_ARS": groups["noaa_ar"],
            "USFLUX": 10 ** (22 + 0.3 * groups["strength"]),
            "R_VALUE": 3.3 + 0.4 * groups["strength"] + rng.normal(0, 0.1, len(groups)),
        }
    )
    summaries = groups.drop(columns=["region", "day", "strength"])
    return tuple(
        table.sort_values(by, ignore_index=True)
        for table, by in ((flares, "start"), (summaries, "date"), (records, "T_REC"))
    )
