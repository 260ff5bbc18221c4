"""Joining the records of tables and magnetograms into one row for each HARP and time."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.io.tables import require
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.archive.labels import region_groups, region_pairs
from flarebook.solar.flags import add_flags, joined_flags
from flarebook.solar.goes import class_flux
from flarebook.solar.predictors.registry import MEASURED, PREDICTORS, with_derived
from flarebook.solar.predictors.sharp import SHARP_KEYWORDS
from flarebook.solar.read.screening import is_jump
from flarebook.solar.read.sharp import KEY

_MONTH = np.timedelta64(30, "D")
_REGIONS_IN_A_FEW_MONTHS = 100
_ENOUGH_FLARES = 10
# Two exports of one record may round it differently, to three digits at worst.
_SAME_VALUE = 0.01
_OWN_NUMBERS = "Export the records with their NOAA_ARS keyword"


def combine(
    tables: pd.DataFrame | None,
    measured: pd.DataFrame | None,
    wanted: Sequence[str],
    source: Path | str,
    *,
    may_lack: bool = False,
) -> tuple[pd.DataFrame, tuple[str, ...], LeftOut]:
    """The rows and the names of their predictors.

    Unless some are `wanted`, the predictors are the known ones that at least half as many rows have
    as have the commonest. So a few magnetograms beside an archive of keywords do not change it.
    With `may_lack`, a wanted predictor that no table has is left empty.
    """
    if tables is not None and measured is not None:
        require(tables, KEY, source)
    if measured is not None:
        measured = measured.drop(columns=[*SHARP_KEYWORDS.keys() - {*wanted}], errors="ignore")
    given = [part for part in (tables, measured) if part is not None]
    parts = [with_derived(_once_each(part, source)) for part in given]
    repeats = sum(map(len, given)) - sum(map(len, parts))
    left_out = rows_left_out(source, "repeats a HARP and time", repeats)
    predictors = _choose(pd.concat(parts), wanted, source, may_lack)
    is_studied = [len(part.columns.intersection(predictors)) > 0 for part in parts]
    unused = sum(len(part) for part, studied in zip(parts, is_studied, strict=True) if not studied)
    aside = "magnetograms" if is_studied[0] else source
    left_out += rows_left_out(
        aside, "not studied, having none of the predictors of the other rows", unused
    )
    parts = list(compress(parts, is_studied))
    rows = _merged(pd.concat(parts, ignore_index=True)) if len(parts) > 1 else parts[0]
    rows = rows.reindex(columns=[*dict.fromkeys([*rows, *predictors])])
    values = [name for name in rows if name in PREDICTORS or name in predictors]
    rows.loc[has_flag(rows, "bad_quality"), values] = np.nan
    if set(KEY) <= set(rows):
        rows = add_flags(rows, sudden_jump=is_jump(rows))
        rows.loc[has_flag(rows, "sudden_jump"), values] = np.nan
    rows = add_flags(rows, incomplete=rows[list(predictors)].isna().any(axis=1))
    return rows, predictors, left_out


def with_regions(
    rows: pd.DataFrame, region_map: pd.Series | None, *, for_flares: bool
) -> pd.DataFrame:
    """The rows with `noaa_ars` and `group`. A record's own NOAA numbers win over the map's.

    Lacking a number is flagged only where it matters, when there are flares to assign.
    """
    if "harpnum" not in rows:
        return rows
    stated = rows.reindex(columns=["noaa_ars"])["noaa_ars"].astype("str")
    is_unknown = stated.isna() | ((stated == "") & has_flag(rows, "no_keywords"))
    if region_map is not None:
        is_definitive = ~has_flag(rows, "near_real_time")
        mapped = rows["harpnum"].map(region_map).where(is_definitive).astype("str")
        # NOAA_AR names a HARP's main region only. A map that agrees with it adds the others.
        agrees = np.strings.find(mapped.to_numpy(str), stated.replace("", "?").to_numpy(str)) >= 0
        stated = stated.mask(is_unknown | agrees, mapped)
        is_unknown &= ~is_definitive | (rows["harpnum"] > region_map.index.max())
    rows = rows.assign(noaa_ars=stated.fillna(""))
    if for_flares:
        has_none = ~is_unknown & (rows["noaa_ars"] == "")
        rows = add_flags(rows, unmapped=is_unknown, no_region=has_none)
    return rows.assign(group=region_groups(rows))


def check_can_take_flares(rows: pd.DataFrame, source: Path | str) -> None:
    """Refuse rows to which no flare could be tied, which would all pass for quiet."""
    require(rows, KEY, source)
    if not has_flag(rows, "unmapped").all():
        return
    if has_flag(rows, "near_real_time").all():
        cause = "near-real-time HARPs are numbered differently from those of JSOC's map"
        raise InputError(source, cause, _OWN_NUMBERS)
    cure = f"{_OWN_NUMBERS}, or give JSOC's latest all_harps_with_noaa_ars.txt as `regions`"
    raise InputError(source, "nothing tells which NOAA regions its HARPs hold", cure)


def check_names_regions(flares: pd.DataFrame, is_tied: pd.Series, source: Path | str) -> None:
    """Refuse to label from a list with C flares but no regions: every row would be quiet."""
    if not is_tied.any() and (flares["flux"] >= class_flux("C1")).any():
        cure = "Give a list with NOAA numbers, or one with positions and `summaries` beside it"
        raise InputError(source, "no flare can be tied to a region", cure)


def check_numbering(rows: pd.DataFrame, flares: pd.DataFrame, source: Path | str) -> None:
    """Refuse HARPs whose regions are of other years, as near-real-time ones seem on JSOC's map.

    NOAA numbers its regions in order, so those of a month's flares tell which are plausible.
    """
    numbered = flares.dropna(subset="noaa_ar")
    starts, numbers = numbered["start"].to_numpy(), numbered["noaa_ar"].to_numpy(np.int64)
    pairs = region_pairs(rows)
    first_times = pairs["harpnum"].map(rows.groupby("harpnum")["time"].min()).to_numpy(starts.dtype)
    firsts, lasts = (
        np.searchsorted(starts, first_times - _MONTH),
        np.searchsorted(starts, first_times + _MONTH),
    )
    is_plausible = [
        np.abs(numbers[first:last] - number).min() < _REGIONS_IN_A_FEW_MONTHS
        for number, first, last in zip(pairs["noaa_ar"], firsts, lasts, strict=True)
        if last - first >= _ENOUGH_FLARES
    ]
    if is_plausible and np.mean(is_plausible) < 0.5:
        cause = "its HARPs map to NOAA regions of other years, as near-real-time numbers do"
        raise InputError(source, cause, _OWN_NUMBERS)


def in_archive_order(rows: pd.DataFrame, predictors: Sequence[str]) -> pd.DataFrame:
    """Only the archive's columns."""
    identity = [name for name in (*KEY, "record_time", "noaa_ars", "group") if name in rows]
    return rows[[*identity, "lat", "lon", *predictors, *rows.filter(regex="^observed_"), "flags"]]


def _choose(
    rows: pd.DataFrame, wanted: Sequence[str], source: Path | str, may_lack: bool
) -> tuple[str, ...]:
    if wanted:
        if not may_lack or rows.columns.intersection(list(wanted)).empty:
            require(rows, wanted, source)
        return tuple(wanted)
    counts = rows[[name for name in PREDICTORS if name in rows]].count()
    if not counts.any():
        examples = f"{next(iter(SHARP_KEYWORDS)).upper()} or {MEASURED[0]}"
        cause = f"it has no column of a predictor that Flarebook knows, such as {examples}"
        raise InputError(
            source, cause, "Name its predictors with `predictors` in the configuration"
        )
    return tuple(counts.index[counts >= counts.max() / 2])


def _once_each(rows: pd.DataFrame, source: Path | str) -> pd.DataFrame:
    if "harpnum" in rows:
        rows = rows.astype({"harpnum": np.int64})
        if (has_flag(rows, "near_real_time").groupby(rows["harpnum"]).nunique() > 1).any():
            cause = (
                "near-real-time and definitive records use one HARP number for different regions"
            )
            raise InputError(source, cause, "Give one of the two series")
    key = [name for name in KEY if name in rows]
    if key != KEY:
        return rows.sort_values(key, kind="stable", ignore_index=True)
    is_repeated, is_bad = rows.duplicated(KEY, keep=False), has_flag(rows, "bad_quality")
    if is_repeated.any():
        # A record that was processed again, and is now sound, replaces the bad one.
        rows = rows[~is_bad | is_bad.groupby([rows[name] for name in KEY]).transform("all")]
        _refuse_conflicts(rows[(is_repeated & ~is_bad)[rows.index]], source)
    return _merged(rows)


def _refuse_conflicts(repeats: pd.DataFrame, source: Path | str) -> None:
    """Nothing tells which of two different rows for one HARP and time is right."""
    values = repeats.select_dtypes(["float", "boolean"]).astype(float)
    by_record = values.groupby([repeats[name] for name in KEY])
    low, high = by_record.min(), by_record.max()
    differs = (high - low > _SAME_VALUE * np.maximum(low.abs(), high.abs())).stack()
    if differs.any():
        harpnum, time, name = place = differs.idxmax()
        cause = (
            f"it has two different rows for HARP {harpnum} at {time:%Y-%m-%d %H:%M:%S} UTC: "
            f"`{name}` is {low.stack()[place]:g} in one and {high.stack()[place]:g} in the other"
        )
        raise InputError(source, cause, "Keep one row for each HARP and time")


def _merged(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each HARP and time, in order. Repeats fill each other's gaps."""
    is_repeated = rows.duplicated(KEY, keep=False)
    if is_repeated.any():
        # Sorted by their values, so that the order of the input decides nothing.
        repeats = rows[is_repeated].sort_values(list(rows.columns)).groupby(KEY)
        merged = repeats.first().assign(flags=repeats["flags"].agg(joined_flags))
        if "noaa_ars" in rows:  # some tables repeat a record for each of its regions
            merged["noaa_ars"] = repeats["noaa_ars"].agg(_all_regions)
        rows = pd.concat([rows[~is_repeated], merged.reset_index()])
    return rows.sort_values(KEY, ignore_index=True)


def _all_regions(cells: pd.Series) -> str | None:
    stated = [cell for cell in cells if isinstance(cell, str)]
    numbers = {int(number) for cell in stated for number in cell.split(",") if number}
    return ",".join(map(str, sorted(numbers))) if stated else None
