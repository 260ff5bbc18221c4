"""The Sun as a star: GOES fluxes as photon counts, against NOAA's list of flares.

The series is cut into half days. Each is scaled so that its lower quartile is 0.1 and 1 count/s,
and counted in 60 s bins.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.stellar.curves import DAY, Curves, offsets_of

BIN, HOUR, NEAR = 60.0, 3600.0, 600.0
RATES = (0.1, 1.0)
LEAST_FLUX = 1e-7
LISTED_CONTRAST, TRUE_CONTRAST = 2.0, 1.15


@dataclass(frozen=True)
class Sun:
    curves: Curves
    flux: pd.Series
    """The true flux, by the second of each bin's centre."""
    listed: pd.DataFrame
    """`curve_id` and `t_peak` of NOAA's flares that double the lowest flux of the hour before."""

    def found(self, reports):
        """For each listed flare, whether a report peaks within ten minutes of it."""
        times = reports.groupby("curve_id")["t_peak"].agg(list)
        pairs = self.listed[["curve_id", "t_peak"]].to_numpy()
        return np.array(
            [any(abs(t - peak) <= NEAR for t in times.get(name, [])) for name, peak in pairs]
        )

    def false(self, reports):
        """For each report, whether the true flux there hardly exceeds the hour's lowest."""
        flux = self.flux.loc
        return np.array(
            [
                flux[t - NEAR : t + NEAR].max() < TRUE_CONTRAST * flux[t - HOUR : t + HOUR].min()
                for t in reports["t_peak"]
            ]
        )


def observe_sun(folder, seed):
    series = pd.read_csv(folder / "goes_1min_2025.csv.gz", parse_dates=["timestamp"])
    series = series[series["long_flux"] >= LEAST_FLUX]
    origin, second = series["timestamp"].min().normalize(), pd.Timedelta(seconds=1)
    flux = series["long_flux"].set_axis((series["timestamp"] - origin) / second + BIN / 2)
    peaks = (
        pd.to_datetime(pd.read_csv(folder / "swpc_flares_2025.csv")["peak_time"]) - origin
    ) / second + BIN / 2
    peaks = [
        t
        for t in peaks
        if flux.get(t, 0.0)
        >= LISTED_CONTRAST * flux.loc[max(t - HOUR, t - t % (DAY / 2)) : t].min()
    ]

    rng, names, parts, listed = np.random.default_rng(seed), [], [], []
    for rate in RATES:
        for number, half in flux.groupby(flux.index // (DAY / 2)):
            names.append(f"sun-{number:.0f}-{rate}")
            parts.append(
                pd.Series(rng.poisson(half / half.quantile(0.25) * rate * BIN), half.index)
            )
            listed += [(names[-1], t) for t in peaks if t // (DAY / 2) == number]
    counts, info = pd.concat(parts), pd.DataFrame({"curve_id": names, "bin_seconds": BIN})
    offsets = offsets_of([len(part) for part in parts])
    curves = Curves.from_counts(info, offsets, counts.index, counts, np.full(len(counts), BIN))
    return Sun(curves, flux, pd.DataFrame(listed, columns=["curve_id", "t_peak"]))
