"""The Sun as a star: GOES fluxes as photon counts, against NOAA's list of flares.

The series is cut into half days. Each is scaled so that its lower quartile is 0.1 and 1 count/s,
and counted in 60 s bins.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.model.real_sets import SUN_BIN_SECONDS, solar_flux, sun_as_a_star

HOUR, NEAR = 3600.0, 600.0
RATES = (0.1, 1.0)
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


def observe_sun(data, seed, is_held_out=None):
    """All 15 days, or only the held-out ones, or only the others."""
    series = solar_flux(data)
    flux, listed = series["flux"], pd.read_csv(data / "xray/sun-goes/swpc_flares_2025.csv")
    since = pd.to_datetime(listed["peak_time"]) - series.attrs["origin"]
    peaks = [
        t
        for t in since.dt.total_seconds() + SUN_BIN_SECONDS / 2
        if flux.get(t, 0.0)
        >= LISTED_CONTRAST * flux.loc[max(t - HOUR, t - t % (DAY / 2)) : t].min()
    ]
    rng = np.random.default_rng(seed)
    used = flux if is_held_out is None else flux[series["is_held_out"] == is_held_out]
    curves = Curves.concat([sun_as_a_star(used, rate, rng)[0] for rate in RATES])
    halves = curves.time[curves.offsets[:-1]] // (DAY / 2)
    rows = [
        (name, t)
        for name, half in zip(curves.info["curve_id"], halves, strict=True)
        for t in peaks
        if t // (DAY / 2) == half
    ]
    return Sun(curves, flux, pd.DataFrame(rows, columns=["curve_id", "t_peak"]))
