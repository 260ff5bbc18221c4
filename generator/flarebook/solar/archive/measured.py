"""From SHARP FITS files to a table of predictors."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.files import Paths, skipped_files
from flarebook.run.cache import cached_map
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, reported
from flarebook.solar.flags import add_flags, joined_flags
from flarebook.solar.magnetogram.declarations import FIELDS
from flarebook.solar.predictors.registry import FAMILIES, MEASURED
from flarebook.solar.read.magnetograms import Frame, Magnetogram, find_frames, read_magnetogram
from flarebook.solar.read.sharp import POSITION_KEYWORDS, standard_rows

_FRAMES_A_TASK = 16
# Further from the central meridian, the line of sight is too far from the vertical for WLsg.
_MERIDIAN_DEGREES = 30
Failures = dict[str, tuple[str, str]]
"""The cause and the cure for each field of a frame that could not be read."""


@checks_types
def predictors(paths: Paths, *, strict: bool = False) -> pd.DataFrame:
    """Compute the predictors of Florios et al. (2018) from SHARP CEA magnetograms.

    Args:
        paths: FITS files, globs or folders. The `magnetogram` and `Br` segments of a record are
            paired. Pixels are in gauss, or in the unit that `BUNIT` states.
        strict: Stop at a file that cannot be read, instead of naming and skipping it.

    Returns:
        A row for each record, with `harpnum`, `time` (UTC), `noaa_ars` if the headers have it, the
        patch's position, the seven quantities of each field (`logr_blos`, `logr_br` and so on) and
        `flags`. A segment that is missing or unreadable leaves its values empty, with a flag.

    >>> import flarebook, numpy as np
    >>> from astropy.io import fits
    >>> y, x = np.mgrid[-32:32, -48:48]
    >>> name = "hmi.sharp_cea_720s.7.20140105_120000_TAI.Br.fits"
    >>> fits.writeto(name, 200 * x * np.exp(-(x**2) / 140 - y**2 / 380))
    >>> table = flarebook.predictors(name)
    >>> table["flags"][0], bool(table["logr_br"][0] > 3)
    ('missing_blos,no_keywords', True)
    """
    frames, unpaired = find_frames(paths)
    rows, unread = measure_frames(frames)
    rows = rows.sort_values(["harpnum", "time"], ignore_index=True)
    columns = ["harpnum", "time", "noaa_ars", *POSITION_KEYWORDS, *MEASURED, "flags"]
    if rows["noaa_ars"].isna().all():
        columns.remove("noaa_ars")  # read back, empty cells would say that there are no regions
    return reported(rows.reindex(columns=columns), unpaired + unread, strict=strict)


def measure_frames(frames: Sequence[Frame]) -> tuple[pd.DataFrame, LeftOut]:
    """Predictors and header keywords of each frame with a readable file, indexed by its place."""
    tasks = [frames[i : i + _FRAMES_A_TASK] for i in range(0, len(frames), _FRAMES_A_TASK)]
    batches = cached_map(_measure_batch, tasks, "Measuring magnetograms")
    records, failures = zip(*(outcome for batch in batches for outcome in batch), strict=True)
    # Named here, since a cached task may have met the same file in another folder.
    errors = [
        InputError(frame.files[kind], *why)
        for frame, failed in zip(frames, failures, strict=True)
        for kind, why in failed.items()
    ]
    left_out = skipped_files(errors, sum(len(frame.files) for frame in frames))
    table = pd.DataFrame(records)
    table = table[[len(f) < len(frame.files) for frame, f in zip(frames, failures, strict=True)]]
    table = table.reindex(columns=table.columns.union([*MEASURED, "noaa_ars", "lon_fwt"]))
    rows = standard_rows(table, "magnetograms")
    # A file without keywords leaves its regions to the map; an empty keyword says there are none.
    rows["noaa_ars"] = rows["noaa_ars"].where(table["noaa_ars"].notna())
    return add_flags(rows, far_from_meridian=rows["lon_fwt"].abs() > _MERIDIAN_DEGREES), left_out


def _measure_batch(frames: Sequence[Frame]) -> list[tuple[dict[str, Any], Failures]]:
    return [_measure_frame(frame) for frame in frames]


def _measure_frame(frame: Frame) -> tuple[dict[str, Any], Failures]:
    record: dict[str, Any] = {}
    failures: Failures = {}
    flags = [f"missing_{kind}" for kind in FIELDS if kind not in frame.files]
    for kind, path in frame.files.items():
        try:
            magnetogram = read_magnetogram(path)
        except InputError as error:
            failures[kind] = error.cause, error.cure
            flags.append(f"unreadable_{kind}")
            continue
        record = magnetogram.keywords | record
        for family in FAMILIES:
            record |= family.measure(magnetogram, kind) if family.measure else {}
        flags += _flags(magnetogram)
    flags += ["near_real_time"] * frame.near_real_time
    identity = {"harpnum": frame.harpnum, "t_rec": frame.record_time, "flags": joined_flags(flags)}
    return record | identity, failures


def _flags(magnetogram: Magnetogram) -> list[str]:
    holds = {
        "limb": pd.isna(magnetogram.field).any(),
        "no_keywords": "t_rec" not in magnetogram.keywords,
        "simulated": magnetogram.keywords.get("simulate") is True,
    }
    return [name for name in holds if holds[name]]
