"""Finding the region that a flare lay in, from where regions were last seen."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats

# Half the height and width in degrees of a region of which only the centre is known.
_HALF_HEIGHT, _HALF_WIDTH = 6.0, 8.0
# Flares occur up to this many degrees past the ends of a sunspot group.
_BEYOND_SPOTS = 4
_AT_EQUATOR, _POLEWARD_LAG, _EARTH_ORBIT = 14.522, 2.84, 0.9856  # degrees a day
_COLUMNS = ["owner", "time", "lat", "lon", "half_height", "half_width"]


def degrees_a_day(lat: Floats) -> Floats:
    """How fast sunspots turn as seen from the Earth (Howard, Gilman and Gilman 1984)."""
    return _AT_EQUATOR - _POLEWARD_LAG * np.sin(np.radians(lat)) ** 2 - _EARTH_ORBIT


def patches_of_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Each row's patch: its bounding box or, lacking one, a box around its centre of flux."""
    known = rows.reindex(columns=["lat_fwt", "lon_fwt", "lat_min", "lat_max", "lon_min", "lon_max"])
    patches = pd.DataFrame({"owner": rows["harpnum"], "time": rows["time"]})
    for axis, size, usual in (("lat", "height", _HALF_HEIGHT), ("lon", "width", _HALF_WIDTH)):
        low, high = known[f"{axis}_min"], known[f"{axis}_max"]
        patches[axis] = ((low + high) / 2).fillna(known[f"{axis}_fwt"])
        # Flares' positions are given in whole degrees.
        patches[f"half_{size}"] = ((high - low) / 2 + 0.5).fillna(usual)
    return patches[_COLUMNS].dropna()


def patches_of_summaries(summaries: pd.DataFrame) -> pd.DataFrame:
    """A box around each region of the Solar Region Summaries, wider for a long sunspot group."""
    summaries = summaries.dropna(subset="lon")
    half_width = np.maximum(_HALF_WIDTH, summaries["extent"].fillna(0) / 2 + _BEYOND_SPOTS)
    patches = summaries.assign(half_height=_HALF_HEIGHT, half_width=half_width)
    return patches.rename(columns={"noaa_ar": "owner"})[_COLUMNS]


def locate(flares: pd.DataFrame, patches: pd.DataFrame, max_age: pd.Timedelta) -> pd.Series:
    """The owner of the patch that holds each flare, once rotated to the flare's start.

    Flares in no patch are left out, and one in several goes to the nearest centre. Only earlier
    sightings count, so that a region's history never depends on what was seen later.
    """
    patches = patches.sort_values(["time", "owner"], ascending=[True, False])
    owner, time, lat, lon, half_height, half_width = (patches[name].to_numpy() for name in _COLUMNS)
    firsts = np.searchsorted(time, (flares["start"] - max_age).to_numpy())
    lasts = np.searchsorted(time, flares["start"].to_numpy(), side="right")
    found = {}
    for flare, first, last in zip(flares.itertuples(), firsts, lasts, strict=True):
        latest = last - 1 - np.unique(owner[first:last][::-1], return_index=True)[1]
        days = (flare.start.to_datetime64() - time[latest]) / np.timedelta64(1, "D")
        west = np.abs(flare.lon - lon[latest] - days * degrees_a_day(lat[latest]))
        north = np.abs(flare.lat - lat[latest])
        holds = (west <= half_width[latest]) & (north <= half_height[latest])
        if holds.any():
            found[flare.Index] = owner[latest[holds]][np.argmin(np.hypot(west, north)[holds])]
    return pd.Series(list(found.values()), index=pd.Index(found, dtype=np.int64), dtype=np.int64)
