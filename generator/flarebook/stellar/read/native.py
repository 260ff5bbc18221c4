"""From a sheet's rows to measured bins, still at the file's own resolution.

The result has one curve for each camera, and differs from finished `Curves` in one way: an empty
bin may have no error. `info.one_count`, the rate times exposure of one count, later supplies it.
"""

import re

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.run import provenance
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.errors import InputError
from flarebook.stellar.curves import BIN_FIELDS, Curves, offsets_of
from flarebook.stellar.read import good_times, limits
from flarebook.stellar.read.raw_table import MAP_COLUMNS, Sheet
from flarebook.stellar.read.sources import with_degrees

Rows = dict[str, Floats]

_MEASUREMENTS = ("rate", "error", "counts", "exposure", "fracexp", "timedel", "background")
_COUNT_RATE = re.compile(r"(c|cts?|cnts?|counts?)[/_ ]*(s|sec)([_^*]*-?1)?")


def native_curves(sheet: Sheet) -> Curves:
    _require_columns(sheet)
    owner, info = sheet.split(["curve_id", "camera"])
    owner, order, rows = _ordered_rows(sheet, owner, info)
    info = _describe(sheet, info, owner, order)
    width = _widths(rows, owner, len(info))
    info["bin_seconds"] = width
    rows["timedel"] = np.where(rows["timedel"] > 0, rows["timedel"], width[owner])
    _fill_exposure(sheet, rows, owner)
    if "rate" in sheet and "error" not in sheet and "counts" not in sheet:
        gross = rows["rate"] + np.nan_to_num(rows["background"])
        rows["error"] = np.sqrt(np.maximum(gross * rows["exposure"], 1)) / rows["exposure"]
        info["flags"] = "errors_estimated"
    elif "rate" in sheet:
        _correct_for_exposure(rows, owner)
    if "counts" in sheet:
        _rates_from_counts(sheet, rows, owner)
    if "ecf" in sheet:
        info["flux_factor"] = np.where(_convert_to_flux(rows, owner, info), 1.0, np.nan)
    kept = _measured(sheet, rows)
    owner, rows = (
        owner[kept],
        {name: rows[name][kept] for name in (*BIN_FIELDS, "background_error")},
    )
    if np.isnan(rows["counts"]).any():
        is_known = _throughout(np.isfinite(rows["counts"]), owner)
        rows["counts"] = np.where(is_known, rows["counts"], _recover_counts(rows, owner))
    info["one_count"] = _one_count(rows, owner, len(info))
    offsets = offsets_of(np.bincount(owner, minlength=len(info)))
    return Curves(info, offsets, *(rows[name] for name in BIN_FIELDS))


def _require_columns(sheet: Sheet) -> None:
    if "time" not in sheet:
        missing = "`time`"
    elif "counts" not in sheet and "rate" not in sheet:
        missing = "`counts` and `exposure`, or `rate` and `error`"
    elif "counts" in sheet or "error" in sheet or _COUNT_RATE.fullmatch(sheet.units["rate"]):
        if len(sheet.table):
            return
        raise InputError(sheet.path, "the table has no rows", "Check how it was written")
    else:
        missing = "`error`"
    cause = f"no column for {missing} (it has: {', '.join(sheet.table.columns[:25])})"
    raise InputError(sheet.path, cause, f"Rename your columns, or map them {MAP_COLUMNS}")


def _ordered_rows(sheet: Sheet, owner: Ints, info: pd.DataFrame) -> tuple[Ints, Ints, Rows]:
    """The rows by curve and time, each once: their curves, their numbers and their values."""
    names = ("time", *_MEASUREMENTS, "background_error", "ecf")
    rows = {name: sheet.numbers(name) for name in names if name in sheet}
    time = rows["time"]
    order = np.flatnonzero(np.isfinite(time) & (owner >= 0))
    provenance.dropped(sheet.path, "no time or no curve_id", len(time) - len(order))
    if not len(order):
        raise InputError(sheet.path, "no row has a time and a curve", "Check how it was written")
    onward, later = np.diff(owner), np.diff(time) > 0
    if len(order) < len(time) or not np.all((onward > 0) | ((onward == 0) & later)):
        order = order[np.lexsort((time[order], owner[order]))]
        repeats = 1 + np.flatnonzero((np.diff(owner[order]) == 0) & (np.diff(time[order]) == 0))
        for column in rows.values():
            this, last = column[order[repeats]], column[order[repeats - 1]]
            if (differs := (this != last) & ~(np.isnan(this) & np.isnan(last))).any():
                row = order[repeats[differs.argmax()]]
                name = "".join(f" of {part}" for part in info.iloc[owner[row]])
                cause = f"two different rows{name} have the time {time[row]:.10g}"
                raise InputError(sheet.path, cause, "Tell them apart by `curve_id` or `camera`")
        provenance.dropped(sheet.path, "repeats an earlier row", len(repeats))
        order = np.delete(order, repeats)
        owner, rows = owner[order], {name: column[order] for name, column in rows.items()}
    absent = np.broadcast_to(np.nan, len(owner))
    return owner, order, dict.fromkeys(names, absent) | rows


def _describe(sheet: Sheet, info: pd.DataFrame, owner: Ints, row: Ints) -> pd.DataFrame:
    """Add what the header and each curve's first row say of it, and check its span."""
    info = info.assign(**{name: fact for name, fact in sheet.facts.items() if name not in info})
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    first = sheet.table.iloc[row[starts]].set_axis(owner[starts])
    last = sheet.table["time"].to_numpy()[row[np.append(starts[1:], len(row)) - 1]]
    span = last - first["time"]
    name = info["curve_id"][span.idxmax()] if "curve_id" in info else sheet.path.name
    limits.check_span(span.max(), name, sheet.path)
    first = with_degrees(first, sheet.path)
    for name in ("obs_id", "src_num", "ra", "dec", "t0", "distance"):
        if name in first:
            is_id = name in ("obs_id", "src_num")
            column = first[name]
            info[name] = values.clean_text(column) if is_id else values.numbers(column, sheet.path)
    return info


def _widths(rows: Rows, owner: Ints, n_curves: int) -> Floats:
    """The usual width of each curve's bins: as stated, else the median step between them."""
    if np.any(rows["timedel"] > 0):
        widths = np.where(rows["timedel"] > 0, rows["timedel"], np.nan)
    else:
        steps = np.diff(rows["time"], append=np.nan)
        widths = np.where(np.diff(owner, append=-1) == 0, steps, np.nan)
    median = pd.Series(widths).groupby(owner).median().reindex(range(n_curves))
    # A curve of one row has no step; it borrows that of the others.
    return median.fillna(median.median() if median.notna().any() else 1.0).to_numpy()


def _fill_exposure(sheet: Sheet, rows: Rows, owner: Ints) -> None:
    width, time = rows["timedel"], rows["time"]
    if "exposure" in sheet:
        is_unknown = _throughout(np.isnan(rows["exposure"]), owner)
        rows["exposure"] = np.where(is_unknown, width, rows["exposure"])
    elif "fracexp" in sheet:
        rows["exposure"] = width * np.minimum(rows["fracexp"], 1)
    elif sheet.good_times:
        intervals = good_times.union(sheet.good_times.values())
        exposure = good_times.overlap(intervals, time - width / 2, time + width / 2)
        # Intervals that miss every bin are on another clock, and say nothing.
        rows["exposure"] = exposure if exposure.any() else width
    else:
        rows["exposure"] = width


def _throughout(condition: Bools, owner: Ints) -> Bools:
    """For each row, whether the condition holds in every row of its curve."""
    return (np.bincount(owner, ~condition) == 0)[owner]


def _correct_for_exposure(rows: Rows, owner: Ints) -> None:
    """Mend rates that are counts over the bin's width, however little of it was exposed.

    Tools differ in this, and a Poisson error tells: rate ÷ error² is the time divided by.
    """
    is_lit = (rows["rate"] > 0) & (rows["exposure"] > 0)
    per_width = np.isclose(rows["rate"] / rows["error"] ** 2, rows["timedel"], rtol=2e-3)
    is_raw = _throughout(per_width | ~is_lit, owner) & ~_throughout(~is_lit, owner)
    for name in ("rate", "error", "background"):
        rows[name] = rows[name] * np.where(is_raw, rows["timedel"] / rows["exposure"], 1.0)


def _rates_from_counts(sheet: Sheet, rows: Rows, owner: Ints) -> None:
    """Counts decide, with their Poisson errors, unless the curve's own rates say more."""
    counts, exposure = rows["counts"], rows["exposure"]
    are_photons = _throughout(~(np.abs(counts - np.rint(counts)) > 0), owner)
    if "error" not in sheet and np.any(~are_photons & (counts < 0)):
        cause = "its counts have had a background subtracted, but have no errors"
        raise InputError(sheet.path, cause, "Add an `error` column")
    rate, error = counts / exposure, np.sqrt(counts) / exposure
    if "rate" not in sheet:
        rows["background"] = rows["background"] / exposure
        if "error" in sheet:
            is_gross = are_photons & _throughout(~(counts < 0), owner)
            error, are_photons = np.where(is_gross, error, rows["error"] / exposure), is_gross
    elif "error" in sheet:
        agrees = np.isnan(rows["rate"]) | ~(exposure > 0) | np.isclose(rows["rate"], rate, 1e-3, 0)
        is_plain = _throughout(agrees, owner)
        rate = np.where(is_plain, rate, rows["rate"])
        error = np.where(is_plain, error, rows["error"])
    rows |= {"rate": rate, "error": error, "counts": np.where(are_photons, counts, np.nan)}


def _convert_to_flux(rows: Rows, owner: Ints, info: pd.DataFrame) -> Bools:
    """Which cameras are now in flux. A curve stays in rate if any of its cameras has no `ecf`."""
    ecf = np.where(rows["ecf"] > 0, rows["ecf"], np.nan)
    usual = pd.Series(ecf).groupby(owner).median().reindex(info.index)
    curve = info["curve_id"] if "curve_id" in info else np.zeros(len(info))
    in_flux = usual.notna().groupby(curve).transform("all").to_numpy(bool)
    ecf = np.where(np.isnan(ecf), usual.to_numpy()[owner], ecf)
    for name in ("rate", "error", "background", "background_error"):
        rows[name] = rows[name] * np.where(in_flux[owner], ecf, 1.0)
    return in_flux


def _measured(sheet: Sheet, rows: Rows) -> Bools:
    rate, error, exposure = rows["rate"], rows["error"], rows["exposure"]
    kept = np.ones(len(rate), dtype=bool)
    for reason, is_fine in (
        ("no exposure", (exposure > 0) & (exposure < np.inf)),
        ("no rate or counts", np.isfinite(rate)),
        ("negative counts", ~(rows["counts"] < 0)),
        # No counts give no error; a rate without one is an upper limit or a fault.
        ("no error", (error < np.inf) & ((error > 0) | ((error == 0) & (rate <= 0)))),
    ):
        provenance.dropped(sheet.path, reason, (kept & ~is_fine).sum())
        kept &= is_fine
    return kept


def _recover_counts(rows: Rows, owner: Ints) -> Floats:
    """The counts behind each curve whose rates and errors are those of whole photons."""
    recovered = np.full(len(owner), np.nan)
    background = np.nan_to_num(rows["background"])
    for gross, variance in (
        (rows["rate"], rows["error"] ** 2),
        (rows["rate"] + background, rows["error"] ** 2 - rows["background_error"] ** 2),
    ):
        is_lit = gross > 1e-3 * np.maximum(rows["error"], background)
        counts = np.where(is_lit, gross**2 / variance, 0.0)
        whole = np.rint(counts)
        fluence = gross * rows["exposure"]
        size = (np.bincount(owner, fluence) / np.bincount(owner, whole))[owner]
        is_whole = np.abs(counts - whole) <= 0.02 + 1e-6 * whole
        is_even = np.abs(fluence - whole * size) <= 0.02 * np.maximum(whole, 1) * size
        is_poisson = _throughout(is_whole & is_even, owner)
        recovered = np.where(is_poisson, whole, recovered)
    return recovered


def _one_count(rows: Rows, owner: Ints, n_curves: int) -> Floats:
    """Known from the counts; else at most the least error of a bin that saw something."""
    spread = rows["error"] * rows["exposure"]
    has_counts = rows["counts"] > 0
    is_lit = has_counts | ((rows["rate"] > 0) & np.isnan(rows["counts"]))
    size = np.full(n_curves, np.inf)
    counts = np.where(has_counts, rows["counts"], 1.0)[is_lit]
    np.minimum.at(size, owner[is_lit], spread[is_lit] / np.sqrt(counts))
    if (is_dark := np.isinf(size)[owner] & (spread > 0)).any():
        np.minimum.at(size, owner[is_dark], spread[is_dark])
    return np.where(np.isinf(size), 1.0, size)
