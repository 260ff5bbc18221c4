"""The inputs of the whole disk's models that are computed from past flares."""

import numpy as np
import pandas as pd
from scipy.special import expit

from flarebook.io.columns import Column, by_name
from flarebook.run.arrays import Bools, Floats
from flarebook.solar import goes
from flarebook.solar.archive.coverage import is_current, watched_hours
from flarebook.solar.archive.flare_list import FlareList
from flarebook.solar.flags import LIMB_DEGREES
from flarebook.solar.forecast.history import (
    COUNTED_FLUX,
    HOUR,
    SMALLEST_FLARE,
    FadingSum,
    is_counted,
    pairs_within,
)
from flarebook.solar.forecast.spots import DAY, spot_groups
from flarebook.solar.position import degrees_a_day
from flarebook.solar.read.summaries import Summaries

_SUMS = {
    "disk_flaring_6h": FadingSum(6, 0.5),
    "disk_flaring_24h": FadingSum(24, 0.5),
    "disk_flaring_96h": FadingSum(96, 0.5),
    "disk_index_24h": FadingSum(24, 1),
    "disk_count_24h": FadingSum(24, 0),
    "disk_count_96h": FadingSum(96, 0),
}
_RATE_DAYS = {"m_rate_27d": 27, "m_rate_120d": 120}
RECENT_INPUTS = by_name(
    *(
        Column(name, fading.label, f"The log of 1 plus the disk's flares, {fading}.")
        for name, fading in _SUMS.items()
    ),
    Column("disk_busy", "A busy Sun", "How far `disk_count_96h` lies above that of 6 flares."),
    Column("flare_size", "Size of recent flares", "The mean log flux of the last day's flares."),
)
RATE_INPUTS = by_name(
    *(
        Column(name, f"M flares in {days} days", f"The log of their daily rate over {days} days.")
        for name, days in _RATE_DAYS.items()
    )
)
RETURNING = Column(
    "returning", "Returning flare sites", "The log of 1 plus the flaring of sites now rising again."
)
_LIMB_SUMS = {f"limb_flaring_{hours}h": f"disk_flaring_{hours}h" for hours in (24, 96)}
LIMB_FLARING = tuple(_LIMB_SUMS)
"""The log of the flaring at the limb or in no known region, over that of the rest of the disk."""

_MEMORY = 32 * DAY  # in which a site seen at the east limb has come round to it again
_BUSY_COUNT = 6  # beyond this many, further small flares raise the chance less
_USUAL_SIZE = 0.8  # the mean log flux of counted flares, which a day without any is given
_LEAST_RATE = 0.02  # M flares a day, added so that a quiet Sun has a logarithm
_FEWEST_DAYS_WATCHED = 10  # for a rate to be worth having
_LEAST_SHARE_WATCHED = 0.75  # of twice its fading time, for a sum to be known
# Flares from just behind the limb are still seen, since their loops are tall. In degrees:
_HIDDEN_BEYOND, _HIDING_WIDTH = 95, 6
_RISING = (260, 300)  # longitudes, counted on round the far side, of the east limb
_RETURN_SCALE = 60  # degrees before the west limb, over which a flare's part in `returning` fades
_OLDEST_POSITION = 6 * DAY  # in which a region's last listed position still places its flares


def visible_share(lon: Floats, lat: Floats, days: float) -> Floats:
    """The share of a site's flares that GOES can see, `days` after it was at `lon` and `lat`.

    It is 1 / (1 + exp((longitude − 95°) / 6°)), with the longitude at that later time.
    """
    return expit((_HIDDEN_BEYOND - _turned(lon, lat, days)) / _HIDING_WIDTH)


class RecentFlares:
    """Each counted flare, paired with each time of issue that follows within `_MEMORY`."""

    def __init__(self, listed: FlareList, issues: pd.Series, summaries: Summaries | None) -> None:
        flares = listed.flares[is_counted(listed.flares["true_flux"].to_numpy(float))]
        flares = flares[flares["peak"].between(issues.min() - _MEMORY, issues.max())]
        flares = with_region_positions(flares.sort_values("peak", kind="stable"), summaries)
        flare, self._issue = pairs_within(flares["peak"], flares["peak"] + _MEMORY, issues)
        self._coverage, self._issues = listed.coverage, issues
        self._flux, self._lat = (
            flares[name].to_numpy(float)[flare] for name in ("true_flux", "lat")
        )
        hours, faded = (
            (clock(issues).to_numpy()[self._issue] - clock(flares["peak"]).to_numpy()[flare]) / HOUR
            for clock in (pd.Series, listed.fading_clock)
        )
        self._first_lon = flares["lon"].to_numpy(float)[flare]
        self._lon = self._first_lon + hours / 24 * degrees_a_day(self._lat)
        self._parts = {
            name: fading.weights(self._flux) * np.exp(-faded / fading.hours)
            for name, fading in _SUMS.items()
        }

    def inputs(self, days: float | None = None) -> pd.DataFrame:
        """`RECENT_INPUTS`. Flares count for less if their region sets within these days."""
        visible = 1 if days is None else self._visible(days)
        sums = {
            name: np.where(self._is_known(_SUMS[name].hours), self._total(parts * visible), np.nan)
            for name, parts in self._parts.items()
        }
        inputs = pd.DataFrame(sums, self._issues.index)
        sizes = self._parts["disk_count_24h"] * visible * np.log(self._flux / COUNTED_FLUX)
        size = (self._total(sizes) + _USUAL_SIZE) / (inputs["disk_count_24h"] + 1)
        inputs = np.log1p(inputs)
        busy = np.maximum(inputs["disk_count_96h"] - np.log1p(_BUSY_COUNT), 0)
        return inputs.assign(disk_busy=busy, flare_size=size)

    def returning(self, days: float) -> pd.Series:
        """The flaring, one solar rotation ago, of the sites that will be at the east limb."""
        lon = _turned(self._lon, self._lat, days)
        lately = np.exp((self._first_lon - 90) / _RETURN_SCALE)
        parts = np.sqrt(self._flux / COUNTED_FLUX) * lately
        total = self._total(np.where((lon > _RISING[0]) & (lon < _RISING[1]), parts, 0))
        is_known = self._is_known(_MEMORY / HOUR / 4)
        return pd.Series(np.log1p(total), self._issues.index, name=RETURNING.name).where(is_known)

    def at_limb(self, days: float) -> pd.DataFrame:
        """`LIMB_FLARING`, for the sites' positions that many days after each time of issue."""
        is_inside = np.abs(_turned(self._lon, self._lat, days)) <= LIMB_DEGREES
        visible, odds = self._visible(days), {}
        for name, source in _LIMB_SUMS.items():
            parts = self._parts[source] * visible
            ratio = (self._total(parts * ~is_inside) + 1) / (self._total(parts * is_inside) + 1)
            odds[name] = np.where(self._is_known(_SUMS[source].hours), np.log(ratio), np.nan)
        return pd.DataFrame(odds, self._issues.index)

    def _visible(self, days: float) -> Floats:
        return np.nan_to_num(visible_share(self._lon, self._lat, days), nan=1)

    def _total(self, parts: Floats) -> Floats:
        return np.bincount(self._issue, parts, len(self._issues)).astype(float)

    def _is_known(self, fading_hours: float) -> Bools:
        issues, flux = self._issues, goes.class_flux(SMALLEST_FLARE)
        watched = watched_hours(self._coverage, issues - 2 * fading_hours * HOUR, issues, flux)
        is_watched = watched >= _LEAST_SHARE_WATCHED * 2 * fading_hours
        return is_watched & is_current(self._coverage, issues, flux)


def rate_inputs(listed: FlareList, issues: pd.Series) -> pd.DataFrame:
    """`RATE_INPUTS`, of flares with a true flux of M1, for each day that the list covers."""
    flux, flares = goes.class_flux("m1"), listed.flares
    peaks = np.sort(flares.loc[is_counted(flares["true_flux"].to_numpy(float), flux), "peak"])
    rates = pd.DataFrame(index=issues.index)
    for name, days in _RATE_DAYS.items():
        starts = issues - days * DAY
        count = np.searchsorted(peaks, issues, "right") - np.searchsorted(peaks, starts, "right")
        watched = pd.Series(watched_hours(listed.coverage, starts, issues, flux) / 24, issues.index)
        rates[name] = np.log(count / watched.where(watched >= _FEWEST_DAYS_WATCHED) + _LEAST_RATE)
    return rates


def _turned(lon: Floats, lat: Floats, days: float) -> Floats:
    return lon + days * degrees_a_day(lat)


def with_region_positions(flares: pd.DataFrame, summaries: Summaries | None) -> pd.DataFrame:
    """Each flare at its region's position, by the last summary before it that listed the region.

    The lists' own positions are not used: most lists lack them, so no model was trained on them.
    """
    if summaries is None:
        return flares.assign(lat=np.nan, lon=np.nan)
    groups = spot_groups(summaries)[["noaa_ar", "issued", "time", "lat", "lon"]]
    found = pd.merge_asof(
        flares[["peak", "true_flux"]].assign(noaa_ar=flares["noaa_ar"].fillna(0).astype(np.int64)),
        groups.astype({"noaa_ar": np.int64}),
        left_on="peak",
        right_on="issued",
        by="noaa_ar",
        tolerance=_OLDEST_POSITION,
    )
    turned = (found["peak"] - found["time"]) / DAY * degrees_a_day(found["lat"].to_numpy())
    return found.assign(lon=found["lon"] + turned)
