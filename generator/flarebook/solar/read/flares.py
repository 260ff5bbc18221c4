"""One GOES event list, of any kind, as a table with the same columns whatever its format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from flarebook.io.files import TableSource
from flarebook.io.tables import Table, open_table, require
from flarebook.io.values import clean_text, numbers, times
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar import goes
from flarebook.solar.read import event_reports, notation
from flarebook.solar.read.json_products import is_json, json_flares
from flarebook.solar.read.products import name_of, refuse_product, text_of
from flarebook.solar.read.time_zones import utc_times, zone_offset

_ALIASES = {
    "start": ("start_time", "event_starttime", "starttime", "begin_time", "begin", "t_start"),
    "peak": ("peak_time", "event_peaktime", "peaktime", "max_time", "max", "t_peak", "time"),
    "end": ("end_time", "event_endtime", "endtime", "stop", "t_end"),
    "day": ("date", "event_date"),
    "goes_class": ("fl_goescls", "flare_class", "max_class", "goescls", "label", "class"),
    "magnitude": ("mag", "subclass", "multiplier"),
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
_LONGEST_RISE = _DAY  # the longest in NOAA's lists of 1996 to 2019 took under seven hours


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
    text, name, days = text_of(source), name_of(source), None
    if event_reports.is_daily_events(text):
        table, days = event_reports.daily_events(text, Path(name))
    elif is_json(text):
        table, days = json_flares(text, Path(name))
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
    opened = open_table(
        _with_plain_positions(source),
        required=["goes_class"],
        aliases=_ALIASES,
        columns=columns,
        text=_TEXT,
        units=_ANGLES,
    )
    table = opened.frame.assign(**_times(opened), goes_class=_whole_classes(opened))
    if "xrsb_irrad" in table and "scale" not in table:  # NCEI's reprocessed flare reports
        table["scale"] = goes.TRUE
    return table


def _with_plain_positions(source: Any) -> TableSource:
    """sunpy's `HEKTable` gives a position as several `SkyCoord` columns. Stonyhurst's is kept."""
    if not hasattr(source, "colnames"):
        return source
    framed = [name for name in source.colnames if _holds_coordinates(source[name])]
    plain = source[[name for name in source.colnames if name not in framed]]
    if "hgs_coord" in framed:
        for angle in ("lat", "lon"):
            plain[f"hgs_{angle}"] = [
                getattr(getattr(place, angle, None), "deg", float("nan"))
                for place in source["hgs_coord"]
            ]
    return plain


def _holds_coordinates(column: Any) -> bool:
    is_objects = getattr(column, "dtype", None) == "O"
    return hasattr(column, "frame") or (is_objects and any(hasattr(c, "frame") for c in column))


def _times(table: Table) -> dict[str, pd.Series]:
    """`start`, and `peak` and `end` if the table has them, in UTC."""
    first = "peak" if "start" not in table and "peak" in table else "start"
    require(table, [first], table.source)
    found: dict[str, pd.Series] = {}
    for name in [name for name in _TIMES if name in table]:
        cells = table.series(name)
        if cells.isna().all() or not cells.dropna().str.fullmatch(_TIME_OF_DAY).all():
            found[name] = utc_times(table, name)
            continue
        ahead = zone_offset(table, name) or zone_offset(table, first) or zone_offset(table, "day")
        if name == first:
            require(table, ["day"], table.source)
        day = times(table.series("day"), table.source) if name == first else found[first] + ahead
        found[name] = notation.at_time_of_day(day, cells) - ahead
    return {"start": found[first]} | found


def _whole_classes(table: Table) -> pd.Series:
    """Classes such as `M1.3`. Some tables keep the letter and the number in two columns."""
    classes = table.series("goes_class")
    if classes.dropna().str.len().max() != 1:
        return classes
    if "magnitude" not in table:
        cause = "its classes are bare letters, which would count an M9 flare as M1"
        cure = "Write classes as M1.3, or give the number in a column `magnitude`"
        raise InputError(table.source, cause, cure)
    magnitudes = pd.Series(table.numbers("magnitude"), name="magnitude")
    is_odd = magnitudes.notna() & ~magnitudes.between(1, 100)
    notation.refuse(magnitudes, is_odd, table.source, "the number of a class, as 1.3 is of M1.3")
    return classes + clean_text(magnitudes)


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
    is_late = flares["peak"] - flares["start"] > _LONGEST_RISE
    is_late |= flares["start"] - table["peak"].astype("datetime64[us]") > _DAY + _LONGEST_RISE
    notation.refuse(table["peak"], is_late, path, "within a day of the flare's start")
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
