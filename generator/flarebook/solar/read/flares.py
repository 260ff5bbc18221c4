"""One GOES event list, of any kind, as a table with the same columns whatever its format."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from flarebook.io.files import TableSource, origin
from flarebook.io.tables import read_table, require
from flarebook.io.values import clean_text, numbers, times
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar import goes
from flarebook.solar.read import event_reports, notation
from flarebook.solar.read.products import refuse_product, text_of

_ALIASES = {
    "start": ("start_time", "event_starttime", "starttime", "begin_time", "begin", "t_start"),
    "peak": ("peak_time", "event_peaktime", "peaktime", "max_time", "max", "t_peak", "time"),
    "end": ("end_time", "event_endtime", "endtime", "stop", "t_end"),
    "day": ("date", "event_date"),
    "goes_class": ("fl_goescls", "flare_class", "max_class", "goescls", "label", "class"),
    "noaa_ar": ("noaa_active_region", "ar_noaanum", "active_region", "noaa", "region", "ar"),
    "location": ("goes_location", "position_hgs", "hgs_coord", "position"),
    "lat": ("hgs_lat", "hgs_y", "latitude", "flare_loc_swpc_hgs_lat"),
    "lon": ("hgs_lon", "hgs_x", "longitude", "flare_loc_swpc_hgs_lon"),
    # NCEI's second position, from the X-ray sensor itself, where no telescope saw the flare.
    "xrs_lat": ("flare_loc_xrs_hgs_lat",),
    "xrs_lon": ("flare_loc_xrs_hgs_lon",),
    "satellite": ("obs", "obs_observatory", "observatory", "sat", "goes_sat"),
}
_TIMES = ("start", "peak", "end")
_TEXT = (*_TIMES, "day", "goes_class", "noaa_ar", "location", "satellite", "scale")
_ANGLES = dict.fromkeys(("lat", "lon", "xrs_lat", "xrs_lon"), "deg")
_TIME_OF_DAY = r"[ABUabu]?(?:\d{1,4}|\d\d?:\d\d(?::\d\d)?)|[-/:]+"
_LARGEST_FLUX = 1e-2  # X100, twice the largest ever measured
_DAY = pd.Timedelta(days=1)


class FlareReports(NamedTuple):
    flares: pd.DataFrame
    """`start`, `peak`, `end`; `goes_class` and its `flux` (W/m²) as NOAA reported them at that
    date; `true_flux`; `noaa_ar`; `lat`, `lon`."""
    stated: pd.DataFrame | None
    """The `start` and `end` of each period that the file says it covers; None if it does not."""
    left_out: LeftOut


def no_reports() -> pd.DataFrame:
    """The columns of `FlareReports.flares`, with no rows."""
    return _with_true_flux(_standard(pd.DataFrame(), "")[0])


def read_reports(source: TableSource, columns: Mapping[str, str] | None) -> FlareReports:
    text, name, days = text_of(source), origin(source), None
    if event_reports.is_daily_events(text):
        table, days = event_reports.daily_events(text, Path(name))
    elif event_reports.is_yearly_report(text):
        table = event_reports.yearly_report(text)
    elif event_reports.is_plain_list(text):
        table = event_reports.plain_list(text, Path(name))
    else:
        refuse_product(text, name, "a flare list")
        table = _read_table(source, columns)
    flares, left_out = _standard(table, name)
    if days is not None:
        return FlareReports(_with_true_flux(flares), days, left_out)
    if flares.empty:
        raise InputError(name, "it lists no flares", "Give a list that covers the rows' dates")
    return FlareReports(_as_reported(flares), None, left_out)


def _read_table(source: TableSource, columns: Mapping[str, str] | None) -> pd.DataFrame:
    path = origin(source)
    table = read_table(
        source,
        required=["goes_class"],
        aliases=_ALIASES,
        columns=columns,
        text=_TEXT,
        units=_ANGLES,
    )
    if "start" not in table and "peak" in table:
        table["start"] = table["peak"]
    require(table, ["start"], path)
    for name in [name for name in _TIMES if name in table]:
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


def _standard(table: pd.DataFrame, path: Path | str) -> tuple[pd.DataFrame, LeftOut]:
    """One list's flares, with the same columns whatever its format, on the list's own scales."""
    table = table.reindex(columns=[*_TEXT, *_ANGLES])
    table["goes_class"] = _classes(table["goes_class"], path)
    fluxes = {name: goes.class_flux(name) for name in table["goes_class"].dropna().unique()}
    table["flux"] = table["goes_class"].map(fluxes).astype(float)
    notation.refuse(
        table["goes_class"], table["flux"] > _LARGEST_FLUX, path, "a class of the Sun's"
    )
    is_usable = table["start"].notna() & (table["flux"] > 0)
    left_out = rows_left_out(path, "a flare has no start time or no class", (~is_usable).sum())
    table = table[is_usable].reset_index(drop=True)
    flares = _in_order(table[list(_TIMES)].astype("datetime64[us]"))
    flares = flares.join(table[["goes_class", "flux"]])
    flares["scale"] = _scales(table, flares["start"], path)
    flares["noaa_ar"] = notation.noaa_numbers(table["noaa_ar"], flares["start"], path)
    return flares.join(_positions(table, path)), left_out


def _positions(table: pd.DataFrame, path: Path | str) -> pd.DataFrame:
    """The first of a flare's positions that is whole, on the Sun, and not (0, 0) for unknown."""
    angles = pd.DataFrame({name: numbers(table[name], path) for name in _ANGLES})
    found = pd.DataFrame(index=table.index, columns=["lat", "lon"], dtype=float)
    for where in (
        notation.positions(table["location"].dropna()),
        angles[["lat", "lon"]],
        angles[["xrs_lat", "xrs_lon"]].set_axis(["lat", "lon"], axis="columns"),
    ):
        is_known = (where != 0).any(axis=1) & (where.abs() <= [90, 180]).all(axis=1)
        found = found.fillna(where[is_known])
    return found


def _with_true_flux(flares: pd.DataFrame) -> pd.DataFrame:
    is_true = flares["scale"] == goes.TRUE
    true_flux = flares["flux"].where(is_true, flares["flux"] / goes.OPERATIONAL_FACTOR)
    return flares.drop(columns="scale").assign(true_flux=true_flux)


def _as_reported(flares: pd.DataFrame) -> pd.DataFrame:
    """Add `true_flux`, and give a reprocessed flare the class that NOAA's scale then gave it."""
    is_reprocessed = (flares["scale"] == goes.TRUE) & (goes.scale_at(flares["start"]) != goes.TRUE)
    flares = _with_true_flux(flares)
    if is_reprocessed.any():
        # Rounded, so that 0.7 times a true C10 is C7.0 and not a hair less.
        flux = (flares["true_flux"][is_reprocessed] * goes.OPERATIONAL_FACTOR).round(14)
        flares.loc[is_reprocessed, "goes_class"] = flux.map(goes.flux_class)
        flares.loc[is_reprocessed, "flux"] = flares["goes_class"].map(goes.class_flux)
    return flares


def _classes(cells: pd.Series, path: Path | str) -> pd.Series:
    text = clean_text(cells).str.upper().str.replace(" ", "").str.replace(",", ".")
    text = text.str.strip("+>")  # X28+ saturated the sensor, and is taken at its lower limit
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


def _scales(table: pd.DataFrame, start: pd.Series, path: Path | str) -> pd.Series:
    stated = clean_text(table["scale"]).str.lower()
    is_unknown = stated.notna() & ~stated.isin([goes.OPERATIONAL, goes.TRUE])
    notation.refuse(table["scale"], is_unknown, path, "`operational` or `true`")
    satellite = clean_text(table["satellite"]).str.extract("([0-9]{1,2})")[0].astype(float)
    return stated.fillna(goes.scale_of(satellite, start))
