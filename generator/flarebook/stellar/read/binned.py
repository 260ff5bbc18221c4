"""From the rows of a binned light curve to measured bins, at the file's own resolution."""

from typing import Any

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.tables import MAP_COLUMNS, Table
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.errors import InputError
from flarebook.stellar.curves import (
    BIN_FIELDS,
    COUNT_RATE,
    ELECTRON_RATE,
    FLUX,
    LUMINOSITY,
    UNKNOWN_UNIT,
    offsets_of,
)
from flarebook.stellar.read import good_times, screening
from flarebook.stellar.read.bin_widths import bin_widths
from flarebook.stellar.read.parts import Part
from flarebook.stellar.read.raw import RawCurves, split
from flarebook.stellar.read.sources import FACT_UNITS, with_plain_facts

Rows = dict[str, Floats]
Info = dict[str, Any]

_UNITS = (COUNT_RATE, ELECTRON_RATE, FLUX, LUMINOSITY)
_MEASUREMENTS = ("rate", "error", "counts", "exposure", "fracexp", "timedel", "background")
# Files keep rates and errors to a few digits, so counts worked back from them are this inexact.
_ROUNDING_OF_COUNTS = 0.02
_MOST_COUNTS_TO_TELL = 1e5


def binned_curves(raw: RawCurves) -> Part:
    """The curves of a table, each with a rate, an error and an exposure in every bin.

    Rows that are no measurements are left out and counted.
    """
    table = raw.table
    _require_columns(table)
    owner, names = split(table, ["curve_id", "camera"])
    n_curves = len(next(iter(names.values()), [None]))
    owner, order, rows = _ordered_rows(raw, owner, names)
    info = (
        {"unit": UNKNOWN_UNIT} | raw.facts | names | first_row_facts(table, owner, order, n_curves)
    )
    unit, is_named_rate = raw.facts.get("unit"), "rate" in table.spelled.get("rate", "").lower()
    is_count_rate = unit == COUNT_RATE or (is_named_rate and not unit)
    widths = bin_widths(rows, owner, n_curves, is_count_rate=is_count_rate)
    info["bin_seconds"], rows["timedel"] = widths.usual, widths.of_rows
    _fill_exposure(raw, rows, owner)
    is_fill = screening.fill_values(rows["rate"], owner)
    if is_fill.any():
        rows["rate"] = np.where(is_fill, np.nan, rows["rate"])
    _fill_rates_and_errors(raw, rows, owner)
    is_gap = _zero_filled(raw, rows, owner, n_curves)
    if "ecf" in table and info["unit"] not in (FLUX, LUMINOSITY):
        in_flux = _convert_to_flux(rows, owner, names.get("curve_id", np.zeros(n_curves)))
        info["unit"] = np.where(in_flux, FLUX, info["unit"]).astype(object)
    not_measured = {"a fill value, such as -99": is_fill, "a gap written as zeros": is_gap}
    if "upper_limit" in table:
        not_measured["an upper limit"] = screening.upper_limits(table)[order]
    flags = np.full(n_curves, ",".join(raw.flags), dtype=object)
    for curve in np.unique(owner[is_gap]):
        flags[curve] = ",".join([*raw.flags, "gaps_inferred"])
    kept = _measured(raw, rows, owner, not_measured)
    is_in_electrons = raw.facts.get("unit") == ELECTRON_RATE
    owner = owner[kept]
    rows = {name: rows[name][kept] for name in (*BIN_FIELDS, "background_error")}
    if np.isnan(rows["counts"]).any() and not raw.is_optical and not is_in_electrons:
        is_known = _throughout(np.isfinite(rows["counts"]), owner)
        rows["counts"] = np.where(is_known, rows["counts"], _recover_counts(rows, owner))
    info["one_count"] = _one_count(rows, owner, n_curves)
    info["unit"] = _units(info, rows, owner, n_curves)
    is_x_ray = np.any([info["unit"] == unit for unit in (COUNT_RATE, FLUX, LUMINOSITY)], axis=0)
    for flag, curves in (
        ("mean_subtracted", screening.centred_on_zero(rows, owner, is_x_ray | is_named_rate)),
        ("width_assumed", np.flatnonzero(widths.is_assumed)),
    ):
        for curve in curves:
            flags[curve] = f"{flags[curve]},{flag}".lstrip(",")
    info["flags"] = flags
    offsets = offsets_of(np.bincount(owner, minlength=n_curves))
    return Part(raw.source, info, offsets, {name: rows[name] for name in BIN_FIELDS})


def _require_columns(table: Table) -> None:
    if "time" not in table:
        missing = "`time`"
    elif "counts" not in table and "rate" not in table:
        missing = "`counts` and `exposure`, or `rate` and `error`"
    elif "counts" in table or "error" in table or table.units.get("rate") == COUNT_RATE:
        if len(table):
            return
        raise InputError(table.source, "the table has no rows", "Check how it was written")
    else:
        missing = "`error`"
    cause = f"no column for {missing} (it has: {', '.join(list(table.columns)[:25])})"
    raise InputError(table.source, cause, f"Rename your columns, or map them {MAP_COLUMNS}")


def _ordered_rows(raw: RawCurves, owner: Ints, groups: Info) -> tuple[Ints, Ints, Rows]:
    """Sort the rows by curve and time, and drop exact repeats.

    Returns each row's curve, its position in the table, and the columns.
    """
    names = ("time", *_MEASUREMENTS, "background_error", "ecf")
    rows = {name: raw.table.numbers(name) for name in names if name in raw.table}
    time = rows["time"]
    order = np.flatnonzero(np.isfinite(time) & (owner >= 0))
    raw.leave_out("no time or no curve_id", len(time) - len(order))
    if not len(order):
        raise InputError(raw.source, "no row has a time and a curve", "Check how it was written")
    same_curve = owner[1:] == owner[:-1]
    is_ordered = np.all((owner[1:] > owner[:-1]) | (same_curve & (time[1:] >= time[:-1])))
    if len(order) < len(time) or not is_ordered:
        order = order[np.lexsort((time[order], owner[order]))]
        owner, rows = owner[order], {name: column[order] for name, column in rows.items()}
        time, same_curve = rows["time"], owner[1:] == owner[:-1]
    if (repeats := same_curve & (time[1:] == time[:-1])).any():
        for column in rows.values():
            this, last = column[1:], column[:-1]
            if (differs := repeats & (this != last) & ~(np.isnan(this) & np.isnan(last))).any():
                row = differs.argmax()
                name = "".join(f" of {labels[owner[row]]}" for labels in groups.values())
                cause = f"two different rows{name} have the time {time[row]:.10g}"
                raise InputError(raw.source, cause, "Tell them apart by `curve_id` or `camera`")
        raw.leave_out("repeats an earlier row", repeats.sum())
        kept = np.append(True, ~repeats)
        owner, order = owner[kept], order[kept]
        rows = {name: column[kept] for name, column in rows.items()}
    absent = np.broadcast_to(np.nan, len(owner))
    return owner, order, dict.fromkeys(names, absent) | rows


def first_row_facts(table: Table, owner: Ints, row: Ints, n_curves: int) -> Info:
    """The facts in the first row of each curve, such as its position.

    `row` holds the positions in the table of the rows, sorted by curve.
    """
    ids = [name for name in ("obs_id", "src_num", "unit") if name in table]
    numbers = [name for name in ("ra", "dec", *FACT_UNITS) if name in table]
    if not ids and not numbers:
        return {}
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    first = with_plain_facts(table.rows(row[starts]))
    facts = {name: values.clean_text(first.series(name)) for name in ids}
    facts |= {name: first.series(name) for name in numbers}
    if "unit" in facts and (table.units.get("rate") or not facts["unit"].isin(_UNITS).any()):
        del facts["unit"]
    return {
        name: column.set_axis(owner[starts]).reindex(range(n_curves)).to_numpy()
        for name, column in facts.items()
    }


def _fill_exposure(raw: RawCurves, rows: Rows, owner: Ints) -> None:
    """From the first that is known: `exposure`, `fracexp`, the good times, or the width."""
    width, time = rows["timedel"], rows["time"]
    if "exposure" in raw.table:
        is_unknown = _throughout(np.isnan(rows["exposure"]), owner)
        rows["exposure"] = np.where(is_unknown, width, rows["exposure"])
    elif "fracexp" in raw.table:
        rows["exposure"] = width * np.minimum(rows["fracexp"], 1)
    elif raw.good_times:
        intervals = good_times.union(raw.good_times.values())
        exposure = good_times.overlap(intervals, time - width / 2, time + width / 2)
        # Intervals that miss every bin are on another clock, and say nothing.
        rows["exposure"] = exposure if exposure.any() else width
    else:
        rows["exposure"] = width


def _fill_rates_and_errors(raw: RawCurves, rows: Rows, owner: Ints) -> None:
    table = raw.table
    if "rate" in table and "error" not in table and "counts" not in table:
        gross = rows["rate"] + np.nan_to_num(rows["background"])
        rows["error"] = np.sqrt(np.maximum(gross * rows["exposure"], 1)) / rows["exposure"]
        raw.flags.append("errors_estimated")
    elif "rate" in table:
        _correct_for_exposure(rows, owner)
    if "counts" in table:
        _rates_from_counts(table, rows, owner)


def _throughout(condition: Bools, owner: Ints) -> Bools:
    """For each row, whether the condition holds in every row of its curve."""
    if len(owner) and owner[0] == owner[-1]:
        return np.full(len(owner), condition.all())
    return (np.bincount(owner, ~condition) == 0)[owner]


def _correct_for_exposure(rows: Rows, owner: Ints) -> None:
    """Correct rates that were divided by the bin's width instead of its exposure.

    Tools differ in this. For N counts divided by a time T, rate / error² = (N/T) / (N/T²) = T, so
    the Poisson errors show which time was used.
    """
    has_signal = (rows["rate"] > 0) & (rows["exposure"] > 0)
    per_width = np.abs(rows["rate"] / rows["error"] ** 2 / rows["timedel"] - 1) <= 2e-3
    is_raw = _throughout(per_width | ~has_signal, owner) & ~_throughout(~has_signal, owner)
    for name in ("rate", "error", "background") if is_raw.any() else ():
        rows[name] = rows[name] * np.where(is_raw, rows["timedel"] / rows["exposure"], 1.0)


def _rates_from_counts(table: Table, rows: Rows, owner: Ints) -> None:
    """Compute rates and Poisson errors from the counts.

    A table's own rates and errors are kept if they differ from those, as net rates and fluxes do.
    """
    counts, exposure = rows["counts"], rows["exposure"]
    are_photons = _throughout(~(np.abs(counts - np.rint(counts)) > 0), owner)
    if "error" not in table and np.any(~are_photons & (counts < 0)):
        cause = "its counts have had a background subtracted, but have no errors"
        raise InputError(table.source, cause, "Add an `error` column")
    rate, error = counts / exposure, np.sqrt(counts) / exposure

    def per_second(name: str) -> Floats:
        return rows[name] if table.units.get(name) == COUNT_RATE else rows[name] / exposure

    if "rate" not in table:
        rows["background"] = per_second("background")
        if "error" in table:
            is_gross = are_photons & _throughout(~(counts < 0), owner)
            error, are_photons = np.where(is_gross, error, per_second("error")), is_gross
    elif "error" in table:
        agrees = np.isnan(rows["rate"]) | ~(exposure > 0) | np.isclose(rows["rate"], rate, 1e-3, 0)
        is_plain = _throughout(agrees, owner)
        # eROSITA leaves out the errors of faint bins, which their counts can supply.
        can_fill = are_photons & (table.units.get("rate") == COUNT_RATE)
        rate = np.where(is_plain | (can_fill & ~np.isfinite(rows["rate"])), rate, rows["rate"])
        error = np.where(is_plain | (can_fill & np.isnan(rows["error"])), error, rows["error"])
    elif table.units.get("rate") in (FLUX, LUMINOSITY):
        # Without errors of its own, a flux has those of its counts.
        size = np.bincount(owner, np.nan_to_num(rows["rate"])) / np.bincount(
            owner, np.nan_to_num(rate, posinf=0)
        )
        rate, error = rate * size[owner], error * size[owner]
    rows |= {"rate": rate, "error": error, "counts": np.where(are_photons, counts, np.nan)}


def _zero_filled(raw: RawCurves, rows: Rows, owner: Ints, n_curves: int) -> Bools:
    """The rows that are gaps written as zeros. A file that states its exposures has none."""
    is_zero = (rows["rate"] == 0) & ((rows["error"] == 0) | ("errors_estimated" in raw.flags))
    if "exposure" in raw.table or "fracexp" in raw.table or raw.good_times or not is_zero.any():
        return np.zeros(len(owner), dtype=bool)
    counts = np.where(rows["rate"] > 0, (rows["rate"] / rows["error"]) ** 2, 0.0)
    counts[~np.isfinite(counts)] = 0.0
    return screening.zero_filled(is_zero, counts, offsets_of(np.bincount(owner, None, n_curves)))


def _convert_to_flux(rows: Rows, owner: Ints, curve_ids: np.ndarray) -> Bools:
    """Multiply rates by the energy conversion factor `ecf`, and return which cameras had one.

    A curve stays a count rate if any of its cameras has no factor.
    """
    ecf = np.where(rows["ecf"] > 0, rows["ecf"], np.nan)
    usual = pd.Series(ecf).groupby(owner).median().reindex(range(len(curve_ids)))
    in_flux = usual.notna().groupby(curve_ids).transform("all").to_numpy(bool)
    ecf = np.where(np.isnan(ecf), usual.to_numpy()[owner], ecf)
    for name in ("rate", "error", "background", "background_error"):
        rows[name] = rows[name] * np.where(in_flux[owner], ecf, 1.0)
    return in_flux


def _measured(raw: RawCurves, rows: Rows, owner: Ints, not_measured: dict[str, Bools]) -> Bools:
    """Which rows are measurements. The others are counted, each under its first reason."""
    rate, error, exposure = rows["rate"], rows["error"], rows["exposure"]
    kept = np.ones(len(rate), dtype=bool)
    # A bin without counts has an error of zero, and its net rate may be negative. A positive rate
    # with an error of zero is a limit or a fault. In a curve that has those, a negative rate with
    # an error of zero is taken for a fault too.
    is_empty = (error == 0) & (rate <= 0)
    if (is_negative := is_empty & (rate < 0)).any():
        is_empty &= ~is_negative | _throughout(~((error == 0) & (rate > 0)), owner)
    for reason, is_fine in (
        ("no exposure", (exposure > 0) & (exposure < np.inf)),
        *((reason, ~is_bad) for reason, is_bad in not_measured.items()),
        ("no rate or counts", np.isfinite(rate)),
        ("negative counts", ~(rows["counts"] < 0)),
        ("no error", (error < np.inf) & ((error > 0) | is_empty)),
    ):
        raw.leave_out(reason, np.count_nonzero(kept & ~is_fine))
        kept &= is_fine
    return kept


def _recover_counts(rows: Rows, owner: Ints) -> Floats:
    """The counts of each curve whose rates and errors come from whole photons, and else NaN.

    With Poisson errors, N = (rate / error)². It must be a whole number in every bin, and be
    proportional to rate × exposure. This is tried without the background, and with it added back.
    """
    recovered = np.full(len(owner), np.nan)
    background = np.where(np.isfinite(rows["background"]), rows["background"], 0.0)
    for gross, variance in (
        (rows["rate"], rows["error"] ** 2),
        (rows["rate"] + background, rows["error"] ** 2 - rows["background_error"] ** 2),
    ):
        has_signal = gross > 1e-3 * np.maximum(rows["error"], background)
        counts = np.where(has_signal, gross**2 / variance, 0.0)
        whole = np.rint(counts)
        is_poisson = _throughout(
            np.abs(counts - whole) <= _ROUNDING_OF_COUNTS + 1e-6 * whole, owner
        )
        if is_poisson.any():
            fluence = gross * rows["exposure"]
            size = (np.bincount(owner, fluence) / np.bincount(owner, whole))[owner]
            slack = _ROUNDING_OF_COUNTS * np.maximum(whole, 1) * size
            is_poisson &= _throughout(np.abs(fluence - whole * size) <= slack, owner)
            # Any precise flux passes these tests, because its large N is whole within the
            # tolerance. So a large N is accepted only if the rate is really N per second.
            mean = (np.bincount(owner, whole) / np.bincount(owner))[owner]
            is_poisson &= (mean < _MOST_COUNTS_TO_TELL) | (np.abs(size - 1) < _ROUNDING_OF_COUNTS)
            recovered = np.where(is_poisson, whole, recovered)
    return recovered


def _one_count(rows: Rows, owner: Ints, n_curves: int) -> Floats:
    """For each curve, the rate × exposure that one count stands for.

    It is error × exposure / √N. If the counts are not known, the smallest error of a bin with a
    positive rate gives an upper limit.
    """
    spread = rows["error"] * rows["exposure"]
    has_counts = rows["counts"] > 0
    has_signal = has_counts | ((rows["rate"] > 0) & np.isnan(rows["counts"]))
    size = np.full(n_curves, np.inf)
    counts = np.where(has_counts, rows["counts"], 1.0)[has_signal]
    np.minimum.at(size, owner[has_signal], spread[has_signal] / np.sqrt(counts))
    if (is_dark := np.isinf(size)[owner] & (spread > 0)).any():
        np.minimum.at(size, owner[is_dark], spread[is_dark])
    return np.where(np.isinf(size), 1.0, size)


def _units(info: Info, rows: Rows, owner: Ints, n_curves: int) -> np.ndarray:
    """The unit of each curve. If none is stated, the counts may show that it is count/s."""
    unit = np.broadcast_to(np.asarray(info["unit"], dtype=object), n_curves).copy()
    is_unstated = np.all([unit != known for known in _UNITS], axis=0)
    if is_unstated.any():
        has_counts = np.bincount(owner, np.isfinite(rows["counts"]), n_curves) > 0
        is_counted = has_counts & (np.abs(info["one_count"] - 1) < _ROUNDING_OF_COUNTS)
        unit[is_unstated] = np.where(is_counted, COUNT_RATE, UNKNOWN_UNIT)[is_unstated]
    return unit
