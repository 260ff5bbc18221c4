"""Joining the records of tables and magnetograms into one row for each HARP and time."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.io.tables import require
from flarebook.run import provenance
from flarebook.run.errors import InputError
from flarebook.solar.flags import add_flags, joined_flags
from flarebook.solar.keywords import PREDICTORS, SHARP_KEYWORDS
from flarebook.solar.labels import region_groups, region_pairs
from flarebook.solar.magnetogram.declarations import MAGNETOGRAM_PREDICTORS
from flarebook.solar.read.regions import read_region_map
from flarebook.solar.read.sharp import KEY

_MONTH = np.timedelta64(30, "D")
_REGIONS_IN_A_FEW_MONTHS = 100
_ENOUGH_FLARES = 10
_OWN_NUMBERS = "Export the records with their NOAA_ARS keyword"


def combine(
    tables: pd.DataFrame | None,
    measured: pd.DataFrame | None,
    wanted: Sequence[str],
    source: Path | str,
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The rows and the names of their predictors.

    Unless some are `wanted`, the predictors are the known ones that at least half as many rows have
    as have the commonest. So a few magnetograms beside an archive of keywords do not change it.
    """
    if tables is not None and measured is not None:
        require(tables, KEY, source)
    if measured is not None:
        measured = measured.drop(columns=[*SHARP_KEYWORDS.keys() - {*wanted}], errors="ignore")
    parts = [_once_each(part, source) for part in (tables, measured) if part is not None]
    predictors = _choose(pd.concat(parts), wanted, source)
    is_studied = [len(part.columns.intersection(predictors)) > 0 for part in parts]
    unused = sum(len(part) for part, studied in zip(parts, is_studied, strict=True) if not studied)
    aside = "magnetograms" if is_studied[0] else source
    provenance.dropped(
        aside, "not studied, having none of the predictors of the other rows", unused
    )
    parts = list(compress(parts, is_studied))
    rows = _merged(pd.concat(parts, ignore_index=True)) if len(parts) > 1 else parts[0]
    rows.loc[has_flag(rows, "bad_quality"), list(predictors)] = np.nan
    return add_flags(rows, incomplete=rows[list(predictors)].isna().any(axis=1)), predictors


def with_regions(rows: pd.DataFrame, maps: Sequence[Path], *, for_flares: bool) -> pd.DataFrame:
    """The rows with `noaa_ars` and `group`. A record's own NOAA numbers win over the map's.

    Lacking a number is flagged only where it matters, when there are flares to assign.
    """
    if "harpnum" not in rows:
        return rows
    stated = rows.reindex(columns=["noaa_ars"])["noaa_ars"].astype("str")
    is_unknown = stated.isna() | ((stated == "") & has_flag(rows, "no_keywords"))
    if maps:
        region_map = read_region_map(maps)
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


def check_numbering(rows: pd.DataFrame, flares: pd.DataFrame, source: Path | str) -> None:
    """Refuse HARPs whose regions are of other years, as near-real-time ones seem on JSOC's map.

    NOAA numbers its regions in order, so those of a month's flares tell which are plausible.
    """
    numbered = flares.dropna(subset="noaa_ar")
    starts, numbers = numbered["start"].to_numpy(), numbered["noaa_ar"].to_numpy(np.int64)
    pairs = region_pairs(rows)
    seen = pairs["harpnum"].map(rows.groupby("harpnum")["time"].min()).to_numpy(starts.dtype)
    firsts, lasts = np.searchsorted(starts, seen - _MONTH), np.searchsorted(starts, seen + _MONTH)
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
    return rows[[*identity, *predictors, *rows.filter(regex="^observed_"), "flags"]]


def _choose(rows: pd.DataFrame, wanted: Sequence[str], source: Path | str) -> tuple[str, ...]:
    if wanted:
        require(rows, wanted, source)
        return tuple(wanted)
    counts = rows[[name for name in PREDICTORS if name in rows]].count()
    if not counts.any():
        examples = f"{next(iter(SHARP_KEYWORDS)).upper()} or {next(iter(MAGNETOGRAM_PREDICTORS))}"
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
    merged = _merged(rows)
    provenance.dropped(source, "repeats a HARP and time", len(rows) - len(merged))
    return merged


def _merged(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each HARP and time, in order. Repeats fill each other's gaps."""
    is_repeated = rows.duplicated(KEY, keep=False)
    if is_repeated.any():
        # Sorted by their values, so that the order of the input decides nothing.
        repeats = rows[is_repeated].sort_values(list(rows.columns)).groupby(KEY)
        merged = repeats.first().assign(flags=repeats["flags"].agg(joined_flags)).reset_index()
        rows = pd.concat([rows[~is_repeated], merged])
    return rows.sort_values(KEY, ignore_index=True)
