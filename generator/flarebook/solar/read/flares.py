"""GOES event lists of any kind, merged into one in which each flare appears once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from flarebook.io.files import format_suffix, read_each
from flarebook.io.tables import TABLE_SUFFIXES, TEXT_SUFFIXES, read_table, require
from flarebook.io.values import clean_text, numbers, times
from flarebook.run import provenance
from flarebook.run.errors import InputError
from flarebook.solar import goes
from flarebook.solar.coverage import coverage_of, stitched
from flarebook.solar.read import bulletins, notation
from flarebook.solar.read.repeats import once_each

FLARE_SUFFIXES = (*TABLE_SUFFIXES, *bulletins.BULLETIN_SUFFIXES)
_ALIASES = {
    "start": ("start_time", "event_starttime", "starttime", "begin_time", "begin", "t_start"),
    "peak": ("peak_time", "event_peaktime", "peaktime", "max_time", "max", "t_peak", "time"),
    "end": ("end_time", "event_endtime", "endtime", "stop", "t_end"),
    "day": ("date", "event_date"),
    "goes_class": ("fl_goescls", "flare_class", "max_class", "goescls", "label", "class"),
    "noaa_ar": ("noaa_active_region", "ar_noaanum", "active_region", "noaa", "region", "ar"),
    "location": ("goes_location", "position_hgs", "hgs_coord", "position"),
    "lat": ("hgs_lat", "hgs_y", "latitude"),
    "lon": ("hgs_lon", "hgs_x", "longitude"),
    "satellite": ("obs", "obs_observatory", "observatory", "sat"),
}
_TEXT = ("start", "peak", "end", "day", "goes_class", "noaa_ar", "location", "satellite", "scale")
_TIME_OF_DAY = r"[ABUabu]?(?:\d{1,4}|\d\d?:\d\d(?::\d\d)?)|[-/:]+"
_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class FlareList:
    flares: pd.DataFrame
    """`start`, `peak`, `end`, `goes_class`, `flux`, `scale`, `noaa_ar`, `lat`, `lon`, by start."""
    coverage: pd.DataFrame
    """`start`, `end` and `min_flux` of each stretch of time that a list watched."""
    scale: str | None = None
    """The scale of every flare, once they have been put on one."""


def no_flares() -> FlareList:
    """The list of an archive that has none: the usual columns, and no rows."""
    flares = _standard(pd.DataFrame(), Path())
    return FlareList(flares, flares[["start", "end"]].assign(min_flux=0.0))


def read_flares(files: Sequence[Path], columns: Mapping[str, str] | None = None) -> FlareList:
    """Read and merge event lists. Where they disagree about a flare, the earlier file wins."""
    lists = list(read_each(partial(_read_list, columns=columns), files, "Reading flare lists"))
    ranked = [each.flares.assign(rank=rank) for rank, each in enumerate(lists)]
    reports = pd.concat(ranked, ignore_index=True)
    flares = once_each(reports)
    source = files[0] if len(files) == 1 else "flare lists"
    provenance.dropped(source, "repeats a flare that is already listed", len(reports) - len(flares))
    return FlareList(flares, stitched([each.coverage for each in lists]))


def _read_list(path: Path, columns: Mapping[str, str] | None) -> FlareList:
    is_text = format_suffix(path) in (*TEXT_SUFFIXES, *bulletins.BULLETIN_SUFFIXES, "")
    text = bulletins.read_bulletins(path) if is_text else ""
    if bulletins.is_daily_events(text):
        table, days = bulletins.daily_events(text, path)
        return FlareList(_standard(table, path), days.assign(min_flux=0.0, is_stated=True))
    if bulletins.is_yearly_report(text):
        table = bulletins.yearly_report(text)
    elif bulletins.is_plain_list(text):
        table = bulletins.plain_list(text, path)
    else:
        table = _read_table(path, columns)
    flares = _standard(table, path)
    if flares.empty:
        raise InputError(path, "it lists no flares", "Give a list that covers the rows' dates")
    return FlareList(flares, coverage_of(flares).assign(is_stated=False))


def _read_table(path: Path, columns: Mapping[str, str] | None) -> pd.DataFrame:
    required = ("start", "goes_class")
    table = read_table(path, required=required, aliases=_ALIASES, columns=columns, text=_TEXT)
    if table.columns.intersection(["location", "lat"]).empty:
        require(table, ["noaa_ar"], path)  # or every region would pass for quiet
    for name in [name for name in ("start", "peak", "end") if name in table]:
        cells = table[name].dropna()
        if cells.empty or not cells.str.fullmatch(_TIME_OF_DAY).all():
            table[name] = times(table[name], path)
        elif name == "start":
            require(table, ["day"], path)
            table[name] = notation.at_time_of_day(times(table["day"], path), table[name])
        else:
            table[name] = notation.at_time_of_day(table["start"], table[name])
    if "xrsb_irrad" in table and "scale" not in table:  # NCEI's reprocessed flare reports
        table["scale"] = goes.TRUE
    return table


def _standard(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """One list's flares, with the same columns whatever its format."""
    table = table.reindex(columns=[*_TEXT, "lat", "lon"])
    table["goes_class"] = _classes(table["goes_class"], path)
    table["flux"] = table["goes_class"].map(goes.class_flux, na_action="ignore").astype(float)
    is_usable = table["start"].notna() & (table["flux"] > 0)
    provenance.dropped(path, "a flare has no start time or no class", (~is_usable).sum())
    table = table[is_usable].reset_index(drop=True)
    flares = _in_order(table[["start", "peak", "end"]].astype("datetime64[us]"))
    flares = flares.join(table[["goes_class", "flux"]])
    flares["scale"] = _scales(table, flares["start"], path)
    flares["noaa_ar"] = notation.noaa_numbers(table["noaa_ar"], flares["start"], path)
    where = notation.positions(table["location"])
    where = where.fillna({name: numbers(table[name], path) for name in ("lat", "lon")})
    is_unknown = (where == 0).all(axis=1) | where.isna().any(axis=1)
    return flares.join(where[~is_unknown])


def _classes(cells: pd.Series, path: Path) -> pd.Series:
    text = clean_text(cells).str.upper().str.replace(" ", "").str.replace(",", ".")
    text = text.mask(text.str.fullmatch(r"NAN?|N/A|NONE|NULL|[-/]+"))
    is_class = text.str.fullmatch(r"[ABCMX](?:[0-9]{1,3}(?:\.[0-9]*)?)?")
    notation.refuse(cells, text.notna() & ~is_class, path, "a GOES class, such as M1.3")
    return text


def _in_order(stamps: pd.DataFrame) -> pd.DataFrame:
    """Mend times that crossed midnight without changing their date."""
    start, peak, end = (stamps[name] for name in ("start", "peak", "end"))
    peak = peak.mask(start - peak > _DAY / 2, peak + _DAY)
    end = end.mask(start - end > _DAY / 2, end + _DAY)
    # A class is history from the peak on; without a peak, the end is when it was surely known.
    peak = peak.fillna(end).fillna(start).clip(lower=start)
    return pd.DataFrame({"start": start, "peak": peak, "end": end.mask(end < peak, peak)})


def _scales(table: pd.DataFrame, start: pd.Series, path: Path) -> pd.Series:
    stated = clean_text(table["scale"]).str.lower()
    is_unknown = stated.notna() & ~stated.isin([goes.OPERATIONAL, goes.TRUE])
    notation.refuse(table["scale"], is_unknown, path, "`operational` or `true`")
    satellite = clean_text(table["satellite"]).str.extract("([0-9]{1,2})")[0].astype(float)
    return stated.fillna(goes.scale_of(satellite, start))
