"""Archives that build in seconds, with a known cause of flares."""

import numpy as np
import pandas as pd


def write_solar(folder, *, flaring=True):
    """Regions that flare more often the more flux they hold."""
    rng = np.random.default_rng(1)
    rows, flares = [], [(pd.Timestamp("2011-12-01"), "B1.0", 0)]
    for harp in range(1, 61):
        size, born = rng.normal(), pd.Timestamp("2012-01-01") + pd.Timedelta(days=3 * harp)
        for time in pd.date_range(born, periods=16, freq="6h"):
            flux, shear = 10 ** (22 + 0.4 * size + rng.normal(0, 0.1)), rng.uniform(20, 50)
            rows.append((harp, f"{time:%Y.%m.%d_%H:%M:%S}_TAI", 11000 + harp, flux, shear))
            if flaring and rng.random() < 0.12 * np.exp(size):
                goes_class = rng.choice(["C2.0", "M1.5"])
                flares.append((time + pd.Timedelta(hours=1), goes_class, 11000 + harp))
    flares += [(day, "B1.0", 0) for day in pd.date_range("2011-12-02", "2012-12-01")]
    columns = ["HARPNUM", "T_REC", "NOAA_ARS", "USFLUX", "MEANSHR"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "sharp.csv", index=False)
    events = pd.DataFrame(flares, columns=["start_time", "goes_class", "noaa_ar"])
    events["peak_time"] = events["start_time"] + pd.Timedelta(minutes=10)
    events.to_csv(folder / "flares.csv", index=False)
    effort = 'repeats = 2\nelimination_runs = 1\nmethods = ["logit"]\n'
    return f'[solar]\nsharp = "sharp.csv"\nflares = "flares.csv"\n{effort}'


def write_curves(path, names):
    """A curve of counts for each name; the first has a flare."""
    rng, time = np.random.default_rng(2), 500.0 * np.arange(80)
    flare = np.where(time >= 10_000, 150 * np.exp(-(time - 10_000) / 3000), 0)
    curves = (
        pd.DataFrame({"curve_id": name, "time": time, "exposure": 500}).assign(
            counts=rng.poisson(20 + flare * (number == 0))
        )
        for number, name in enumerate(names)
    )
    pd.concat(curves).to_csv(path, index=False)
