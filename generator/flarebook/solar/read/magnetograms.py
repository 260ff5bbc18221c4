"""SHARP FITS files: which belong together, and what they hold."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io.files import Paths, find_files, format_suffix, read_all
from flarebook.io.tables import FITS_SUFFIXES, reading
from flarebook.io.units import factor
from flarebook.io.values import times
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, file_skipped
from flarebook.solar.magnetogram.declarations import MM_PER_DEGREE, POINTING_KEYWORDS, Magnetogram
from flarebook.solar.predictors.sharp import SHARP_KEYWORDS
from flarebook.solar.read.sharp import POSITION_KEYWORDS, is_near_real_time

MAX_PIXELS = 8 * 10**6
"""Twice the largest SHARP. Measuring takes about 200 bytes a pixel."""
MAX_SIDE = 8192
MIN_SIDE = 4

_FIELD_OF_SEGMENT = {"magnetogram": "blos", "blos": "blos", "br": "br"}
_OTHER_SEGMENTS = r"_err|continuum|dopplergram|bitmap|disambig|inclination|azimuth|\.field\."
_JSOC_NAME = re.compile(r"(\d{1,9})[._](\d{8}_\d{6})_TAI", re.IGNORECASE | re.ASCII)
_KEYWORDS = (
    *("harpnum", "tarpnum", "t_rec", "noaa_ars", "quality", "drms_id", "simulate"),
    *("bunit", "cdelt1", "cunit1", *POINTING_KEYWORDS, *POSITION_KEYWORDS, *SHARP_KEYWORDS),
)
_MAX_HDUS = 4
# No sunspot comes near 100 kG: such a pixel is a fill value or damage.
_HIGHEST_GAUSS = 1e5
# The noise of any magnetograph exceeds this, so a map that never reaches it is not in gauss.
_LOWEST_PEAK_GAUSS = 5
_HMI_DEGREES, _MDI_DEGREES, _PIXEL_DEGREES = 0.03, 0.12, (0.02, 0.3)


@dataclass(frozen=True)
class Frame:
    """The files of one HARP at one time."""

    harpnum: int
    record_time: datetime
    near_real_time: bool
    files: dict[str, Path]
    """By field: `blos`, `br` or both."""


def find_frames(paths: Paths) -> tuple[list[Frame], LeftOut]:
    """Pair line-of-sight and radial segments by HARP and time. Other segments are passed over.

    A folder with no FITS file directly in it stands for those of its sub-folders.
    """
    given = [paths] if isinstance(paths, str | Path) else paths
    files = find_files([file for path in given for file in _below(Path(path))], FITS_SUFFIXES)
    wanted = [file for file in files if format_suffix(file) in FITS_SUFFIXES and _is_wanted(file)]
    if not wanted:
        cause = "there is no FITS file of a `magnetogram` or `Br` segment"
        raise InputError(given[0], cause, "Export those segments of hmi.sharp_cea_720s")
    found: dict[tuple[int, datetime, bool], dict[str, Path]] = {}
    identified, left_out = read_all(_identify, wanted, "Pairing magnetograms")
    for file, field, record in identified:
        if (first := found.setdefault(record, {}).setdefault(field, file)) != file:
            left_out += file_skipped(file, f"it is the same segment and record as {first.name}")
    frames = [Frame(*record, dict(sorted(found[record].items()))) for record in sorted(found)]
    return frames, left_out


def is_image(path: Path) -> bool:
    """Whether a file is a FITS image, and not a table in any format."""
    if format_suffix(path) not in FITS_SUFFIXES:
        return False
    if _JSOC_NAME.search(path.name):
        return True
    try:
        with _image(path):
            return True
    except InputError:
        return False


def read_magnetogram(path: Path) -> Magnetogram:
    with _image(path) as hdu:
        _check_size(path, *hdu.shape)
        keywords = _keywords(hdu.header)
        pixel_mm = _pixel_mm(keywords, path)
        field = np.array(hdu.data, dtype=float)
    field *= factor(str(keywords.get("bunit", "")), "G", "BUNIT", path)
    field[~(np.abs(field) < _HIGHEST_GAUSS)] = np.nan
    if np.isnan(field).all():
        raise InputError(path, "no pixel has a value", "Leave the file out")
    if (peak := np.nanmax(np.abs(field))) < _LOWEST_PEAK_GAUSS:
        cause = f"its strongest field is {peak:.2g} G, which is less than a magnetograph's noise"
        raise InputError(path, cause, "State the unit of its pixels in BUNIT, or leave it out")
    return Magnetogram(field, pixel_mm, keywords)


def _check_size(path: Path, height: int, width: int) -> None:
    if height * width > MAX_PIXELS or not all(MIN_SIDE <= n <= MAX_SIDE for n in (height, width)):
        limits = f"{MIN_SIDE} to {MAX_SIDE} a side and {MAX_PIXELS:,} in all"
        cause = f"it is {height} × {width} pixels, and the limits are {limits}"
        raise InputError(path, cause, "Give cut-outs of active regions")


def _below(path: Path) -> list[Path]:
    if not path.is_dir() or any(format_suffix(file) in FITS_SUFFIXES for file in path.iterdir()):
        return [path]
    nested = [file for file in sorted(path.rglob("[!.]*")) if format_suffix(file) in FITS_SUFFIXES]
    return nested or [path]


def _field(path: Path) -> str | None:
    words = re.findall(r"[a-z]+", path.name.lower())
    return next(
        (_FIELD_OF_SEGMENT[word] for word in words[::-1] if word in _FIELD_OF_SEGMENT), None
    )


def _is_wanted(path: Path) -> bool:
    return not re.search(rf"{_OTHER_SEGMENTS}|(?<![a-z])b[pt](?![a-z])", path.name.lower())


def _identify(path: Path) -> tuple[Path, str, tuple[int, datetime, bool]]:
    """A file's field and record. JSOC's names tell both, which saves opening every file twice."""
    if (field := _field(path)) is None:
        cure = "End the name in .magnetogram.fits or .Br.fits, as JSOC does"
        raise InputError(path, "the name does not tell which field it holds", cure)
    if named := _JSOC_NAME.search(path.name):
        with reading(path, "a SHARP file"):
            when = datetime.fromisoformat(named[2].replace("_", "T"))
        return path, field, (int(named[1]), when, is_near_real_time(path.name))
    with _image(path) as hdu:
        keywords = _keywords(hdu.header)
    harpnum = str(keywords.get("harpnum", keywords.get("tarpnum")))
    series = f"{path.name} {keywords.get('drms_id')}"
    when = times(pd.Series([str(keywords.get("t_rec", ""))], name="T_REC"), path)[0]
    if pd.isna(when) or not re.fullmatch(r"[0-9]{1,9}", harpnum):
        cause = "neither its name nor its header tells HARPNUM and T_REC"
        raise InputError(path, cause, "Keep JSOC's file name, or export it with its keywords")
    return path, field, (int(harpnum), when.to_pydatetime(), is_near_real_time(series))


@contextmanager
def _image(path: Path) -> Iterator[Any]:
    """The file's first image, whose pixels are not read until they are asked for."""
    from astropy.io import fits  # slow to import, and keyword tables do without it

    try:
        # SHARP headers break the standard with bare `nan` values, about which astropy warns.
        with warnings.catch_warnings(action="ignore"), fits.open(path, memmap=False) as hdus:
            images = (hdu for _, hdu in zip(range(_MAX_HDUS), hdus, strict=False) if hdu.is_image)
            image = next((hdu for hdu in images if len(hdu.shape) == 2), None)
            if image is None:
                raise InputError(path, "it holds no image", "Download the file again")
            yield image
    except InputError:
        raise
    except Exception as error:  # astropy and its decompressor share no narrower class
        cause = f"it is cut short or damaged ({' '.join(str(error).split())[:100]})"
        raise InputError(path, cause.replace(str(path), path.name), "Download it again") from error


def _keywords(header: Any) -> dict[str, Any]:
    from astropy.io.fits import VerifyError

    found = {}
    for name in sorted({key.lower() for key in header}.intersection(_KEYWORDS)):
        try:
            value = header[name]
        except VerifyError:
            continue
        if isinstance(value, str | int | float):
            found[name] = value
    return found


def _pixel_mm(keywords: dict[str, Any], path: Path) -> float:
    """The side of a pixel. Exports without keywords are HMI's, unless they are named as MDI's."""
    usual = _MDI_DEGREES if "smarp" in path.name.lower() else _HMI_DEGREES
    degrees = abs(float(keywords.get("cdelt1", usual)))
    # Patches that were not remapped keep the camera's pixels, which are in arcseconds.
    unit = str(keywords.get("cunit1", "deg")) if "cdelt1" in keywords else "deg"
    is_ccd = "cdelt1" not in keywords and re.search(r"s[hm]arp_\d", path.name.lower())
    degrees *= factor(unit, "deg", "CUNIT1", path)
    if is_ccd or not _PIXEL_DEGREES[0] <= degrees <= _PIXEL_DEGREES[1]:
        cause = "it is not an equal-area (CEA) patch with pixels of 0.02° to 0.3°"
        raise InputError(path, cause, "Export the series hmi.sharp_cea_720s")
    return degrees * MM_PER_DEGREE
