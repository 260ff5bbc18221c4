"""Light curves and event lists in FITS files that follow the OGIP conventions."""

import re
import warnings
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from astropy.io import fits

from flarebook.io.tables import plain_name, read_bytes, reading
from flarebook.run.arrays import Floats
from flarebook.run.errors import InputError
from flarebook.stellar.read.events import Band
from flarebook.stellar.read.raw_table import Sheet, convert_times, map_columns, name_columns

Keywords = dict[str, Any]

_DATA_TABLES = ("RATE", "LIGHTCURVE", "EVENTS")
_BANDED = ("counts", "rate", "rate_err", "error", "fracexp", "back_counts")
_KEYWORD = re.compile(r"TIME|MJDREF|TELESCOP|INSTRUME|OBS_ID|SRC|DTCOR|DEADC|CHANM|E_M|CCD_ID")
_SOURCE_CIRCLE = re.compile(r"(?i)(?:icrs|fk5);\s*circle[ (]+(\d+\.?\d*)[ ,]+([-+]?\d+\.?\d*)")
# What astropy raises on a damaged header or table, beyond the errors of any reader.
_DAMAGE = (fits.VerifyError, AssertionError, AttributeError, LookupError, TypeError, OverflowError)


def fits_sheet(path: Path, columns: Mapping[str, str] | None, band_kev: Band | None) -> Sheet:
    content = read_bytes(path)
    with reading(path, "FITS"), warnings.catch_warnings(action="ignore"):
        try:
            hdus = fits.HDUList.fromstring(content)
            hdu = _data_table(hdus, path)
            keywords = _keywords(hdus[0]) | _keywords(hdu)
            table, units = _columns(hdu, _band_index(keywords, band_kev, path))
            units = dict(map_columns(pd.DataFrame([units]), columns).iloc[0])
            sheet = name_columns(path, map_columns(table, columns), units)
            offset = _place_times(sheet, keywords)
            if "fracexp" not in sheet and "exposure" not in sheet:  # else they are allowed for
                sheet.good_times = _good_times(hdus, sheet, keywords, offset)
            sheet.facts |= _facts(keywords)
        except _DAMAGE as error:
            raise ValueError(error) from error
    _scale_background(sheet)
    return sheet


def _tables(hdus: fits.HDUList) -> Iterator[Any]:
    return (hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU | fits.TableHDU))


def _data_table(hdus: fits.HDUList, path: Path) -> Any:
    named = (hdu for hdu in _tables(hdus) if hdu.name in _DATA_TABLES)
    others = (hdu for hdu in _tables(hdus) if "GTI" not in hdu.name)
    if (hdu := next(chain(named, others), None)) is None:
        raise InputError(path, "it holds no table of rates or events", "Give a light curve")
    return hdu


def _keywords(hdu: Any) -> Keywords:
    found = {key: hdu.header[key] for key in hdu.header if _KEYWORD.match(key)}
    return {key: value for key, value in found.items() if isinstance(value, str | int | float)}


def _band_index(keywords: Keywords, band_kev: Band | None, path: Path) -> int:
    """Which of a curve's several bands to read, as eROSITA lists them: by default the widest."""
    bands: list[Band] = []
    while f"E_MIN{len(bands) + 1}" in keywords:
        bands.append((keywords[f"E_MIN{len(bands) + 1}"], keywords[f"E_MAX{len(bands) + 1}"]))
    if not bands:
        return 0
    if band_kev is None:
        return int(np.argmax([high - low for low, high in bands]))
    if not (matches := np.isclose(bands, band_kev, atol=0.005).all(axis=1)).any():
        listed = ", ".join(f"{low:g} to {high:g}" for low, high in bands)
        raise InputError(path, f"its bands are {listed} keV", "Set `band_kev` to one of them")
    return int(matches.argmax())


def _columns(hdu: Any, band: int) -> tuple[pd.DataFrame, dict[str, str]]:
    data, arrays, units = hdu.data, {}, {}
    # Some programs write each column as one long array in a single row.
    is_one_row = len(data) == 1 and data.field(0).ndim == 2
    for column in hdu.columns:
        name = plain_name(column.name)
        if str(column.format).endswith("X"):  # status bits, slow to unpack
            continue
        array = np.asarray(data[column.name][0] if is_one_row else data[column.name])
        if array.ndim == 2 and name in _BANDED:
            array = array[:, band]
        if array.ndim == 1 and array.dtype != object:
            array = array.astype(str if array.dtype.kind == "S" else array.dtype.newbyteorder("="))
            is_null = array.dtype.kind == "i" and column.null is not None
            arrays[name] = np.where(array == column.null, np.nan, array) if is_null else array
            units[name] = str(column.unit or "")
    return pd.DataFrame(arrays), units


def _split_number(keywords: Keywords, whole: str, parts: str) -> float | None:
    """A keyword that may come as an integer and a fraction: MJDREF, or MJDREFI and MJDREFF."""
    if f"{parts}I" in keywords:
        return float(keywords[f"{parts}I"]) + float(keywords.get(f"{parts}F", 0))
    return float(keywords[whole]) if whole in keywords else None


def _place_times(sheet: Sheet, keywords: Keywords) -> float:
    """Move `time` to the centre of each bin, in mission seconds, and return TIMEZERO."""
    unit = str(keywords.get("TIMEUNIT", sheet.units.get("time", ""))).strip().lower()
    convert_times(sheet, unit)
    table, scale = sheet.table, sheet.seconds_per_unit("TIMEUNIT", unit)
    offset = (_split_number(keywords, "TIMEZERO", "TIMEZER") or 0.0) * scale
    if "timedel" not in sheet and "TIMEDEL" in keywords:
        table["timedel"] = float(keywords["TIMEDEL"]) * scale
    if "time" not in sheet and "timedel" in sheet and ("rate" in sheet or "counts" in sheet):
        table["time"] = np.arange(len(table)) * table["timedel"]  # evenly spaced rows need none
    if "time" in sheet:
        to_centre = (0.5 - float(keywords.get("TIMEPIXR", 0.5))) * sheet.numbers("timedel")
        table["time"] += offset + np.nan_to_num(to_centre)
    return offset


def _good_times(
    hdus: fits.HDUList, sheet: Sheet, keywords: Keywords, offset: float
) -> dict[int, Floats]:
    found: dict[int, Floats] = {}
    for hdu in _tables(hdus):
        if "GTI" not in hdu.name or hdu.name.startswith("BKG"):
            continue
        own = _keywords(hdu)
        unit = hdu.columns["START"].unit or own.get("TIMEUNIT", keywords.get("TIMEUNIT", ""))
        scale = sheet.seconds_per_unit("START", str(unit).strip().lower())
        intervals = np.column_stack([hdu.data["START"], hdu.data["STOP"]]).astype(float) * scale
        intervals = intervals[intervals[:, 1] > intervals[:, 0]]
        if (own_offset := _split_number(own, "TIMEZERO", "TIMEZER")) is not None:
            intervals += own_offset * scale
        elif offset and len(intervals) and "time" in sheet:
            # Tools differ on whether the data's TIMEZERO holds here: see which way they overlap.
            gap = sheet.table["time"].mean() - intervals.mean()
            intervals += offset if abs(gap - offset) < abs(gap) else 0
        digits = re.search(r"\d+$", hdu.name)
        chip = int(own.get("CCD_ID", int(digits[0]) % 100 if digits else hdu.ver))
        found[chip] = np.concatenate([found.get(chip, np.empty((0, 2))), intervals])
    return found


def _facts(keywords: Keywords) -> dict[str, Any]:
    """OBJECT, RA_OBJ and RA_PNT are not read: they name the pointing, not the source."""
    names = {"OBS_ID": "obs_id", "SRCNUM": "src_num", "TELESCOP": "mission", "INSTRUME": "camera"}
    facts: dict[str, Any] = {
        ours: str(keywords[key]).strip() for key, ours in names.items() if key in keywords
    }
    if (mjd_zero := _split_number(keywords, "MJDREF", "MJDREF")) is not None:
        facts["mjd_zero"] = mjd_zero
    if "SRC_RA" in keywords and "SRC_DEC" in keywords:
        facts |= {"ra": float(keywords["SRC_RA"]), "dec": float(keywords["SRC_DEC"])}
    elif circle := _SOURCE_CIRCLE.match(str(keywords.get("SRC_REG", ""))):
        facts |= {"ra": float(circle[1]), "dec": float(circle[2])}
    facts["channels"] = f"{keywords.get('CHANMIN')}:{keywords.get('CHANMAX')}"
    facts["live_fraction"] = float(keywords.get("DTCOR") or keywords.get("DEADC") or 1.0)
    return facts


def _scale_background(sheet: Sheet) -> None:
    """The rate of the background in the source's region, from dmextract's or eROSITA's counts."""
    if "norm_bg_counts" in sheet:
        counts, exposure = sheet.numbers("norm_bg_counts"), sheet.numbers("exposure")
    elif "back_counts" in sheet and "backratio" in sheet:
        counts = sheet.numbers("back_counts") * sheet.numbers("backratio")
        exposure = sheet.numbers("timedel") * sheet.numbers("fracexp")
    else:
        return
    sheet.table["background"] = counts / exposure
