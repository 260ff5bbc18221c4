"""A few regions as the predictors see them, for a page: a magnetogram, and their course in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.run.arrays import Floats
from flarebook.run.cache import cached
from flarebook.solar.magnetogram.declarations import FIELDS
from flarebook.solar.predictors.florios import MAGNETOGRAM_PREDICTORS
from flarebook.solar.read.magnetograms import Frame, read_magnetogram

_REGIONS = 3
_MAX_SIDE = 300


@dataclass(frozen=True)
class Picture:
    """Everything is in Mm from the patch's lower left corner: x to the west, y to the north."""

    image: np.ndarray
    """Whole gauss as [y, x], reduced to at most 300 a side; NaN off the disk."""
    pixel_mm: float
    """The side of one of `image`'s pixels. The first is centred on half of it."""
    lines: pd.DataFrame
    """`x`, `y`: points along the strong inversion lines, close enough to draw as dots."""
    outlines: pd.DataFrame
    """`x`, `y`: the partitions' borders, as one polyline with NaN where the pen lifts."""
    partitions: pd.DataFrame
    """`x`, `y` and signed `flux` (Mx) of each partition's centre."""


@dataclass(frozen=True)
class ShownRegion:
    harpnum: int
    noaa_ars: str
    time: pd.Timestamp
    """Of the picture, in UTC: the central record with the longest inversion lines."""
    field: str
    """Of the picture: `blos` or `br`."""
    picture: Picture
    course: pd.DataFrame
    """`time`, `flags` and the 14 predictors of each record of good quality."""
    flares: pd.DataFrame
    """`start`, `peak`, `end`, `goes_class`, `flux`: from a day before the course to a day after."""


@dataclass(frozen=True)
class Examples:
    regions: tuple[ShownRegion, ...]
    """The most flare-active regions, the one with the longest course first."""
    n_records: int
    n_regions: int
    """How many records and HARPs were measured in all."""


def choose_examples(
    frames: Sequence[Frame], measured: pd.DataFrame, flares: pd.DataFrame
) -> Examples | None:
    """Choose the regions that flared most while their magnetograms were taken."""
    sound = measured[~has_flag(measured, "bad_quality")]
    if sound.empty:
        return None
    periods = sound.groupby("harpnum")["time"].agg(["min", "max"])
    near, day = flares.join(periods, on="harpnum"), pd.Timedelta(days=1)
    flares = flares[near["start"].between(near["min"] - day, near["max"] + day)]
    # By the root of the flux, steady activity outweighs one large flare. Records break ties.
    merit = pd.DataFrame({"records": sound.groupby("harpnum").size()})
    merit["activity"] = np.sqrt(flares["flux"]).groupby(flares["harpnum"]).sum()
    chosen = merit.sort_values(["activity", "records"], ascending=False).index[:_REGIONS]
    regions = [
        _shown(frames, sound[sound["harpnum"] == harp], flares[flares["harpnum"] == harp])
        for harp in chosen
    ]
    regions.sort(key=lambda region: -len(region.course))
    return Examples(tuple(regions), len(measured), measured["harpnum"].nunique())


def _shown(frames: Sequence[Frame], rows: pd.DataFrame, flares: pd.DataFrame) -> ShownRegion:
    # Towards the limb, projection makes inversion lines that are not there.
    has_no_lines = ~(rows.filter(like="tlmpil_") > 0).any(axis="columns")
    demerit = 4 * has_flag(rows, "limb") + 2 * has_no_lines + has_flag(rows, "far_from_meridian")
    candidates = rows[demerit == demerit.min()]
    kind = max(FIELDS, key=lambda kind: candidates[f"tlmpil_{kind}"].count())
    best = candidates[f"tlmpil_{kind}"].idxmax()
    return ShownRegion(
        harpnum=int(rows.at[best, "harpnum"]),
        noaa_ars=rows.at[best, "noaa_ars"],
        time=rows.at[best, "time"],
        field=kind,
        picture=cached(picture_of, frames[best].files[kind], kind),
        course=rows[["time", "flags", *MAGNETOGRAM_PREDICTORS]].reset_index(drop=True),
        flares=flares.drop(columns="harpnum").reset_index(drop=True),
    )


def picture_of(path: Path, kind: str) -> Picture:
    from flarebook.solar.magnetogram.measure import binned, measure_magnetogram

    magnetogram = read_magnetogram(path)
    pixel_mm = magnetogram.pixel_mm
    found = measure_magnetogram(magnetogram, kind)
    step = min(-(-max(magnetogram.field.shape) // _MAX_SIDE), *magnetogram.field.shape)
    image = np.round(binned(magnetogram.field, step))
    owners = found.partitions.image[step // 2 :: step, step // 2 :: step]
    centres = _points((found.partitions.centres + 0.5) * pixel_mm)
    return Picture(
        image=image,
        pixel_mm=step * pixel_mm,
        lines=_points(found.lines.points + pixel_mm / 2),
        outlines=_points(_borders(owners[: len(image), : image.shape[1]]) * step * pixel_mm),
        partitions=centres.assign(flux=found.partitions.flux),
    )


def _points(yx: Floats) -> pd.DataFrame:
    return pd.DataFrame({"x": yx[:, 1], "y": yx[:, 0]}).round(1)


def _borders(owners: np.ndarray) -> Floats:
    """The sides between pixels of different owners, each straight run as one stroke."""
    return np.vstack([_level_borders(owners), _level_borders(owners.T)[:, ::-1]])


def _level_borders(owners: np.ndarray) -> Floats:
    rimmed = np.pad(owners, 1)
    ends = np.argwhere(np.diff(rimmed[1:] != rimmed[:-1], axis=1)).reshape(-1, 2, 2)
    return np.concatenate([ends, np.full((len(ends), 1, 2), np.nan)], axis=1).reshape(-1, 2)
