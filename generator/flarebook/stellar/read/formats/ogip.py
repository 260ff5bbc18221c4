"""Light curves and event lists in FITS files that follow the OGIP conventions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from flarebook.io.tables import Table, fits
from flarebook.io.units import factor
from flarebook.run.arrays import Floats
from flarebook.run.errors import InputError
from flarebook.stellar.read.formats import Format, Given
from flarebook.stellar.read.keywords import band_text
from flarebook.stellar.read.raw import Band, Options, RawCurves
from flarebook.stellar.read.times import JD_OF_MJD_ZERO, split_number

Keywords = dict[str, Any]

_DATA_TABLES = ("RATE", "LIGHTCURVE", "EVENTS")
_BANDED = ("counts", "rate", "rate_err", "error", "fracexp", "back_counts")
# eROSITA lists bins in which a source was at the very edge of the field. Their rates mean nothing.
_GRAZING = 1e-3
_MJD_OF_TJD_ZERO, _EARLIEST_TJD = 40_000.0, 11_000


def read(given: Given, options: Options) -> Iterator[RawCurves]:
    path = given.source
    with fits.fits_tables(given.content, path) as (primary, others):
        found = []
        for hdu in _data_tables(others, options):
            table = fits.table_of(hdu, path)
            table.keywords = fits.keywords_of(primary) | fits.keywords_of(hdu)
            _join_time_pairs(table)
            _convert_xronos_date(table.keywords)
            raw = RawCurves(table)
            _choose_band(raw, options.band_kev)
            raw.table = table = raw.table.named(options.wanted)
            # A stated exposure has the good times in it already.
            if "fracexp" not in table and "exposure" not in table:
                _add_good_times(raw, others)
            if "minus_3sig" in table and "plus_3sig" in table:
                raw.flags.append("model_curve")
            if "SRC_RA" not in table.keywords:
                _note_region(table.keywords, others)
            _scale_background(table)
            found.append(raw)
    if not found:
        raise InputError(path, "it holds no table of rates or events", "Give a light curve")
    yield from found


def _data_tables(hdus: list[fits.HDU], options: Options) -> list[fits.HDU]:
    """The tables that hold curves or events: by their names, or else by their columns."""
    if named := [hdu for hdu in hdus if hdu.name in _DATA_TABLES]:
        events = [hdu for hdu in named if hdu.name == "EVENTS"]
        return events or named
    others = [hdu for hdu in hdus if "GTI" not in hdu.name]
    if len(others) < 2:
        return others
    # Further tables are further curves if they have the same columns and are not backgrounds.
    best = max(others, key=lambda hdu: options.wanted.count_in(fits.column_names(hdu)))
    columns = fits.column_names(best)
    return [
        hdu
        for hdu in others
        if hdu is best
        or (fits.column_names(hdu) == columns and not re.search("BKG|BACK", hdu.name))
    ]


def _join_time_pairs(table: Table) -> None:
    """astropy writes a time as two numbers whose sum is its Julian date."""
    for name, cells in table.columns.items() if table.keywords.get("JDREF") == 0 else ():
        if name.startswith("time") and cells.shape[1:] == (2,):
            table.columns[name] = (cells[:, 0] - JD_OF_MJD_ZERO) + cells[:, 1]
            number = [*table.columns].index(name) + 1
            table.units[name] = f"MJD {table.keywords.get(f'TCTYP{number}', '')}"


def _convert_xronos_date(keywords: Keywords) -> None:
    """Make the TIMEZERO of a curve from `lcurve` count from MJDREF, as in any other file.

    XRONOS writes it as a truncated Julian day, TJD = MJD − 40000, whatever MJDREF it copies.
    """
    zero = split_number(keywords, "TIMEZERO", "TIMEZER")
    if zero is None or (keywords.get("CONTENT"), keywords.get("TIMEUNIT")) != (
        "XRONOS OUTPUT",
        "d",
    ):
        return
    reference = split_number(keywords, "MJDREF", "MJDREF")
    if reference is None:
        # If its input had no date, XRONOS counts the days of the mission, which are fewer.
        if zero > _EARLIEST_TJD:
            keywords["MJDREF"] = _MJD_OF_TJD_ZERO
    elif zero + _MJD_OF_TJD_ZERO >= reference:
        keywords["TIMEZERI"], keywords["TIMEZERF"] = 0, zero + _MJD_OF_TJD_ZERO - reference


def _choose_band(raw: RawCurves, band_kev: Band | None) -> None:
    """Reduce eROSITA's columns of several bands to one: the band asked for, or else the widest."""
    table, keywords = raw.table, raw.table.keywords
    bands: list[Band] = []
    while f"E_MIN{len(bands) + 1}" in keywords:
        bands.append((keywords[f"E_MIN{len(bands) + 1}"], keywords[f"E_MAX{len(bands) + 1}"]))
    chosen = _bands_to_add(bands, band_kev, table) if bands else [0]
    if bands:
        raw.facts["band"] = band_text(round(bands[chosen[0]][0], 3), round(bands[chosen[-1]][1], 3))
    vectors: dict[str, np.ndarray] = {
        name: np.asarray(cells) for name, cells in table.columns.items() if cells.ndim == 2
    }
    if not vectors:
        return
    columns = {name: cells for name, cells in table.columns.items() if name not in vectors}
    for name in vectors.keys() & _BANDED:
        cells = vectors[name][:, chosen].astype(float)
        if name == "fracexp":  # it depends on energy, so each band weighs by its photons
            counts = vectors["counts"][:, chosen].sum(axis=0) + 1.0 if "counts" in vectors else None
            columns[name] = np.average(cells, axis=1, weights=counts) if chosen[1:] else cells[:, 0]
        else:
            columns[name] = np.hypot.reduce(cells, axis=1) if "err" in name else cells.sum(axis=1)
    if "counts" in columns and "fracexp" in vectors:
        is_grazing = (columns["counts"] == 0) & (columns["fracexp"] < _GRAZING)
        columns["fracexp"] = np.where(is_grazing, 0.0, columns["fracexp"])
    raw.table = replace(table, columns=columns)


def _bands_to_add(bands: list[Band], band_kev: Band | None, table: Table) -> list[int]:
    """The bands whose sum is wanted: a single one, or several that adjoin."""
    runs = [[number] for number in range(len(bands))]
    for run in runs:  # The list grows during the loop.
        ends = bands[run[-1]][1]
        follows = (n for n in range(run[-1] + 1, len(bands)) if abs(bands[n][0] - ends) < 0.005)
        runs += [[*run, number] for number in follows][:1]
    spans = np.array([(bands[run[0]][0], bands[run[-1]][1]) for run in runs])
    if band_kev is None:
        return runs[int(np.argmax(np.round(spans[:, 1] - spans[:, 0], 3)))]
    if not (matches := np.isclose(spans, band_kev, atol=0.005).all(axis=1)).any():
        listed = ", ".join(f"{low:g} to {high:g}" for low, high in bands)
        raise InputError(
            table.source, f"its bands are {listed} keV", "Set `band_kev` to one of them"
        )
    return runs[int(matches.argmax())]


def _holds_good_times(hdu: fits.HDU) -> bool:
    """The name is not enough: HXMT's table `GTIDesc` only describes its tables of good times."""
    if "GTI" not in hdu.name or hdu.name.startswith("BKG"):
        return False
    return bool({"START", "STOP"} & set(map(str.upper, fits.column_names(hdu))))


def _add_good_times(raw: RawCurves, hdus: list[fits.HDU]) -> None:
    """Put the good times of each chip into `raw.good_times`, in seconds."""
    keywords, found = raw.table.keywords, raw.good_times
    hdus = list(filter(_holds_good_times, hdus))
    chips = _chips_of_filters(keywords)
    # After filtering by time, XMM-Newton's files also keep their earlier tables of good times.
    for hdu in [hdu for hdu in hdus if hdu.name in chips] or hdus:
        own, table = fits.keywords_of(hdu), fits.table_of(hdu, Path(raw.source))
        stated = table.units.get("start") or own.get("TIMEUNIT", keywords.get("TIMEUNIT", ""))
        intervals: Floats = np.column_stack([table.columns["start"], table.columns["stop"]])
        zero = split_number(own, "TIMEZERO", "TIMEZER")
        intervals = intervals[intervals[:, 1] > intervals[:, 0]].astype(float) + (zero or 0.0)
        intervals *= factor(str(stated), "s", "START", raw.source)
        raw.good_times_are_final = zero is not None
        digits = re.search(r"\d+$", hdu.name)
        chip = chips.get(hdu.name) or own.get(
            "CCD_ID", digits[0][-2:] if digits else own.get("EXTVER", 1)
        )
        found[int(chip)] = np.concatenate([found.get(int(chip), np.empty((0, 2))), intervals])


def _chips_of_filters(keywords: Keywords) -> dict[str, str]:
    """The chip of each good-time table that XMM-Newton's data subspace names."""
    kinds = {value: key[5:] for key, value in keywords.items() if key.startswith("DSTYP")}
    chips = {}
    for key, value in keywords.items() if {"TIME", "CCDNR"} <= kinds.keys() else ():
        if key.lstrip("0123456789") == f"DSREF{kinds['TIME']}":
            chip = str(keywords.get(f"{key.partition('DS')[0]}DSVAL{kinds['CCDNR']}"))
            chips[str(value).lstrip(":")] = chip if chip.isdigit() else "-1"
    return chips


def _note_region(keywords: Keywords, hdus: list[fits.HDU]) -> None:
    """Put the circle of a region table among the keywords, where its position is looked for."""
    names = {
        str(keywords.get(f"DSREF{key[5:]}")).lstrip(":")
        for key, value in keywords.items()
        if key.startswith("DSTYP") and value == "POS(X,Y)"
    }
    if "REFXCRVL" in keywords and (table := next((hdu for hdu in hdus if hdu.name in names), None)):
        for row in table.data[:1]:
            x, y = np.ravel(row["X"])[0], np.ravel(row["Y"])[0]
            keywords["SKY_REGION"] = f"{row['SHAPE'].strip()}({x:f},{y:f})"


def _scale_background(table: Table) -> None:
    """The rate of the background in the source's region, from dmextract's or eROSITA's counts."""
    if "norm_bg_counts" in table:
        counts, exposure = table.numbers("norm_bg_counts"), table.numbers("exposure")
    elif "back_counts" in table and "backratio" in table:
        counts = table.numbers("back_counts") * table.numbers("backratio")
        exposure = table.numbers("timedel") * table.numbers("fracexp")
    else:
        return
    table.columns["background"], table.units["background"] = counts / exposure, "count/s"


FORMAT = Format("FITS", lambda given: given.head.startswith(fits.SIGNATURE), read, generality=10)
