"""Tables of SHARP keywords or of predictors: JSOC exports, `drms` results and ready tables."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import TableSource, format_suffix, origin, read_all
from flarebook.io.flags import has_flag
from flarebook.io.tables import (
    TABLE_SUFFIXES,
    Table,
    open_table,
    plain_name,
    read_text,
    reading,
    require,
)
from flarebook.io.tables.content import read_head
from flarebook.io.units import factor
from flarebook.io.values import clean_text, numbers, times, truths
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, file_skipped, rows_left_out
from flarebook.solar.clock import tai_to_utc, utc_to_tai
from flarebook.solar.flags import FLAGS, LIMB_DEGREES, add_flags
from flarebook.solar.predictors.registry import PREDICTORS
from flarebook.solar.read import notation
from flarebook.solar.read.products import refuse_product
from flarebook.solar.read.regions import HARP_ALIASES
from flarebook.solar.read.screening import without_impossible

SHARP_SUFFIXES = (*TABLE_SUFFIXES, ".json")
POSITION_KEYWORDS = ("lat_fwt", "lon_fwt", "lat_min", "lat_max", "lon_min", "lon_max")
KEY = ["harpnum", "time"]
RECORD_ALIASES = HARP_ALIASES | {
    "t_rec": ("true_time",),
    "time": ("timestamp", "datetime", "date_time", "date"),
    "record": ("query", "recordquery"),
}
_TEXT = ("noaa_ars", "quality", "flags", "record")
_CENTRE_KEYWORDS = ("crval1", "crval2", "crln_obs")
_UNITS = {name: predictor.unit for name, predictor in PREDICTORS.items() if predictor.unit}
_UNITS |= dict.fromkeys([*POSITION_KEYWORDS, *_CENTRE_KEYWORDS], "deg") | {"shrgt45": "%"}
_HALF_TURN = 180  # a position beyond this is a fill value
_RECORD_NAME = r"^\w+\.\w+\[(\d+)\]\[([^]]+)\]"
_TT = pd.Timedelta(seconds=32.184)
_AHEAD_OF_TAI = {"TAI": pd.Timedelta(0), "TT": _TT, "TDB": _TT}
_JSOC_MISSING = r"(?i)invalid ?key.*"


def read_sharp(
    sources: Sequence[TableSource],
    columns: Mapping[str, str] | None = None,
    predictors: Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
) -> tuple[pd.DataFrame, LeftOut]:
    """The rows of all the tables: what identifies each, its position, `flags` and its predictors.

    `predictors` names further columns to keep; `labels` turns columns into `observed_<target>`.
    """
    read = partial(_read_rows, columns=columns, predictors=predictors, labels=labels or {})
    parts, left_out = read_all(read, sources, "Reading SHARP tables")
    any_records = any(_holds_records(rows, predictors) for _, rows, _ in parts)
    tables = []
    for path, rows, omissions in parts:
        if any_records and not _holds_records(rows, predictors):
            left_out += file_skipped(path, "It has no predictors, and no records of HARPs")
        else:
            tables.append(rows)
            left_out += omissions
    if len({tuple(table.columns.intersection(KEY)) for table in tables}) > 1:
        cause = "some of the tables have HARP numbers and times, and some have not"
        raise InputError(origin(sources[0]), cause, "Give tables of one kind")
    return pd.concat(tables, ignore_index=True), left_out


def standard_rows(
    table: pd.DataFrame, source: Path | str, keep: Sequence[str] = (), scale: str | None = None
) -> pd.DataFrame:
    """Records under JSOC's names, from a table or from FITS headers, in the archive's terms.

    `scale` is the time scale that the table states for its times, if it does.
    """
    rows = _clocks(table, source, scale)
    if "noaa_ars" in table:
        rows["noaa_ars"] = notation.region_lists(table["noaa_ars"], rows.get("time"), source)
    if "harpnum" in table:
        rows["harpnum"] = notation.whole_numbers(table["harpnum"], source)
    elif "noaa_ars" in table:
        rows["harpnum"] = notation.whole_numbers(rows["noaa_ars"].str.split(",").str[0], source)
    for name in dict.fromkeys([*PREDICTORS, *POSITION_KEYWORDS, *_CENTRE_KEYWORDS, *keep]):
        if name in table:
            rows[name] = numbers(_without_jsoc_blanks(table[name]), source)
            rows[name] = rows[name].where(np.isfinite(rows[name]))
    angles = rows[rows.columns.intersection(POSITION_KEYWORDS)]
    rows = rows.assign(**angles.where(angles.abs() <= _HALF_TURN))
    rows = rows.assign(**_centres(rows))
    # Flags are carried over only from Flarebook's own tables; another's mean something else.
    own = rf"(?:(?:{'|'.join(FLAGS)})(?:,|$))+"
    stated = clean_text(table.reindex(columns=["flags"])["flags"])
    rows["flags"] = stated.where(stated.str.fullmatch(own), "")
    return add_flags(
        rows,
        bad_quality="quality" in table
        and notation.is_bad_quality(_without_jsoc_blanks(table["quality"]), source),
        limb=(rows.filter(regex="^lon(_min|_max)?$").abs() > LIMB_DEGREES).any(axis=1),
        noaa_as_harpnum="harpnum" in rows and "harpnum" not in table,
    )


def is_near_real_time(name: str) -> bool:
    """Whether the name of a file, a series or a record is that of the near-real-time series."""
    return bool(re.search(r"(?i)(?<![a-z])nrt(?![a-z])", name))


def _holds_records(rows: pd.DataFrame, predictors: Sequence[str]) -> bool:
    """Whether a table can add anything. A flare list in the same folder cannot."""
    has_values = any(
        name in PREDICTORS or name in predictors or name.startswith("observed_") for name in rows
    )
    return has_values or (set(KEY) <= set(rows) and not has_flag(rows, "noaa_as_harpnum").any())


def _read_rows(
    source: TableSource,
    columns: Mapping[str, str] | None,
    predictors: Sequence[str],
    labels: Mapping[str, str],
) -> tuple[Path | str, pd.DataFrame, LeftOut]:
    path, scales = origin(source), {}
    if isinstance(source, Path) and format_suffix(source) == ".json":
        table = _read_jsoc_reply(source)
        require(table, labels.values(), path)
    else:
        if isinstance(source, Path):
            refuse_product(read_head(source).decode("latin-1"), source, "a table of SHARP records")
        known = dict.fromkeys([*PREDICTORS, *predictors, *_UNITS], ()) | RECORD_ALIASES
        found = open_table(
            source, required=labels.values(), aliases=known, columns=columns, text=_TEXT
        )
        table, scales = _in_our_units(found), found.time_scales
    if "time" in (columns or {}) and "time" in table:
        table = table.drop(columns="t_rec", errors="ignore")
    names = _record_names(table)
    if names is not None:
        parts = names.str.extract(_RECORD_NAME)
        table = table.assign(harpnum=parts[0], t_rec=parts[1])
    rows = standard_rows(table, path, predictors, scales.get("t_rec", scales.get("time")))
    for target, name in labels.items():
        rows[f"observed_{target}"] = truths(table[name], path)
    by_name = is_near_real_time(Path(path).name if names is None else names.iloc[0])
    rows = add_flags(rows, near_real_time=by_name)
    is_identified = rows[rows.columns.intersection(KEY)].notna().all(axis=1)
    left_out = rows_left_out(path, "the HARP number or the time is missing", (~is_identified).sum())
    if not is_identified.any():
        raise InputError(path, "it has no rows with a HARP and a time", "Check the export")
    return path, without_impossible(rows[is_identified], path), left_out


def _in_our_units(found: Table) -> pd.DataFrame:
    factors = {
        name: factor(stated, _UNITS[name], name, found.source)
        for name, stated in found.units.items()
        if name in _UNITS
    }
    if "area_acr" in found.units:
        factors["area_acr"] = notation.to_millionths(found, "area_acr")
    converted = {
        name: numbers(_without_jsoc_blanks(found.frame[name]), found.source) * scale
        for name, scale in factors.items()
    }
    return found.frame.assign(**converted)


def _centres(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """`lat` and `lon` of each patch's centre of flux or, lacking that, of its map's centre."""
    known = rows.reindex(columns=["lat_fwt", "lon_fwt", *_CENTRE_KEYWORDS])
    # Only the equal-area series has a Carrington longitude in CRVAL1; the other has 0.
    mapped = known.where(known["crval1"] != 0, axis="index")
    lon = (mapped["crval1"] - mapped["crln_obs"] + 180) % 360 - 180
    return {"lat": known["lat_fwt"].fillna(mapped["crval2"]), "lon": known["lon_fwt"].fillna(lon)}


def _read_jsoc_reply(path: Path) -> pd.DataFrame:
    """What JSOC's `jsoc_info?op=rs_list` answers."""
    with reading(path, "JSON"):
        reply = json.loads(read_text(path))
    try:
        cells = {plain_name(each["name"]): each["values"] for each in reply["keywords"]}
        table = pd.DataFrame(cells, dtype="str")
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(path, "it is not a JSOC record list", "Export it as CSV") from error
    return table if "noaa_ars" in table else table.rename(columns={"noaa_ar": "noaa_ars"})


def _record_names(table: pd.DataFrame) -> pd.Series | None:
    """The column of names such as `hmi.sharp_720s[377][2011.02.15_02:00:00_TAI]`, if any."""
    for name in table.columns if len(table) else ():
        if re.match(_RECORD_NAME, str(table[name].iloc[0])):
            return clean_text(table[name])
    return None


def _clocks(table: pd.DataFrame, source: Path | str, scale: str | None) -> pd.DataFrame:
    """`time` and `record_time`. T_REC is TAI, and `time` UTC, unless they say otherwise."""
    name = next((name for name in ("t_rec", "time") if name in table), None)
    if name is None:
        return pd.DataFrame(index=table.index)
    stamps = times(table[name], source)
    text = clean_text(table[name]).str.upper()
    is_tai = text.str.endswith("TAI") | ((name == "t_rec") & ~text.str.endswith(("UTC", "UT")))
    if scale in _AHEAD_OF_TAI:
        stamps, is_tai = stamps - _AHEAD_OF_TAI[scale], stamps.notna()
    elif scale == "UTC":
        is_tai = text.str.endswith("TAI")
    utc = stamps.mask(is_tai, tai_to_utc(stamps))
    # Times such as 23:59:26 were converted from a record's round TAI minute.
    tai = utc_to_tai(utc)
    was_tai = is_tai | (tai.dt.second == 0)
    return pd.DataFrame({"time": utc, "record_time": utc.mask(was_tai, tai)})


def _without_jsoc_blanks(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    return cells.mask(clean_text(cells).str.fullmatch(_JSOC_MISSING))
