"""The search of a batch of curves, as tables of their excesses and of the peaks of those."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import Curves
from flarebook.stellar.numerics.compiled import Records
from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.resolution import finest
from flarebook.stellar.numerics.scaled import Scaled, scale
from flarebook.stellar.numerics.variability import window_sigmas
from flarebook.stellar.search.cells import Cells, as_cells
from flarebook.stellar.search.counts import search_counts
from flarebook.stellar.search.extents import folds_to_quiescence
from flarebook.stellar.search.measure import EXCESS, measure_curves
from flarebook.stellar.search.quantities import quantities
from flarebook.stellar.search.shape_columns import TENTH, FittedShapes
from flarebook.stellar.search.shapes import SHAPE
from flarebook.stellar.search.statistics import false_alarm_probability
from flarebook.stellar.search.subtraction import subtract_background
from flarebook.stellar.search.surroundings import SURROUNDINGS

POOR_FIT_FACTOR = 1.5
"""A shape fits badly if it misses some block of the flare significantly, and by this factor."""

# Finely binned curves are searched this many bins at a time, which bounds the memory.
_BINS_AT_ONCE = 200_000
_BINS_A_PHOTON = 16
_MOMENTS = ("t_start", "t_peak", "t_end")
_IN_FLUX = ("amplitude", "amplitude_err", "fluence", "fluence_err", "baseline", "baseline_err")

Columns = dict[str, Floats | Bools | Ints]


@dataclass(frozen=True)
class Found:
    """What the search finds in a batch. Times and rates are in each input's own terms."""

    curves: pd.DataFrame
    """One row a curve: `unmeasured`, which is the flag that says why it was not searched, or "";
    and `window_sigma`, the significance of its oddest window after the trials."""
    excesses: pd.DataFrame
    """One row an excess, in order of curve and time: `curve` (its row in the batch), the measured
    columns, the quantities, and a yes or no for each flag of its shape. Every searched curve has
    an excess, which in a steady curve is only its highest noise."""
    peaks: pd.DataFrame
    """One row a fitted peak: `curve`, `excess` (its row), the measured columns and the flags."""


def search(curves: Curves) -> Found:
    """Search each curve at its finest resolution. No curve's rows depend on the other curves."""
    sizes = curves.native.n_bins
    if curves.events is not None:
        sizes = sizes + _BINS_A_PHOTON * curves.events.source.lengths
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _BINS_AT_ONCE)) + 1
    excesses: list[Columns] = []
    peaks: list[Columns] = []
    reasons, sigma, n_excesses = [], np.zeros(len(curves)), 0
    for rows in np.split(np.arange(len(curves)), cuts):
        fine = finest(curves if len(rows) == len(curves) else curves.take(rows)).bins_only()
        reasons.append(why_unmeasured(fine))
        usable = np.flatnonzero(reasons[-1] == "")
        if len(usable):
            some = fine if len(usable) == len(fine) else fine.take(usable)
            sigma[rows[usable]], own, own_peaks = _search(some)
            own_peaks["excess"] = own_peaks["excess"] + n_excesses
            n_excesses += len(own["curve"])
            for parts, table in ((excesses, own), (peaks, own_peaks)):
                parts.append(table | {"curve": rows[usable][table["curve"].astype(np.int64)]})
    if not excesses:  # the tables keep their columns
        for parts, table in zip((excesses, peaks), _search(_stand_in())[1:], strict=True):
            parts.append({name: column[:0] for name, column in table.items()})
    unmeasured = pd.Series(np.concatenate(reasons), dtype="str")
    return Found(
        pd.DataFrame({"unmeasured": unmeasured, "window_sigma": sigma}),
        _joined(excesses),
        _joined(peaks),
    )


def searched_cells(curves: Curves) -> tuple[Scaled, Cells]:
    """The cells of searchable curves in their finest bins, with the quiescent level filled in."""
    bins = scale(curves)
    cells = net_cells(curves, bins, search_counts(bins))
    _measured(cells)
    return bins, cells


def net_cells(
    curves: Curves, bins: Scaled, counts: PoissonCounts, breaks: Ints | None = None
) -> Cells:
    """The cells to search, with any known background subtracted. The bins `breaks` begin a cell."""
    cells = as_cells(bins, counts, curves.background / bins.each.spread(bins.flux_unit), breaks)
    subtract_background(cells, bins.is_plain)
    return cells


def _measured(cells: Cells) -> tuple[Records, Records, Records, Records]:
    """The excesses, their shapes, their surroundings, and the shapes of their peaks."""
    size = len(cells.rows)
    tables = [np.empty(size, kind) for kind in (EXCESS, SHAPE, SURROUNDINGS, SHAPE)]
    n, n_peaks = measure_curves(cells.each.offsets.astype(np.int64), cells.rows, *tables)
    return tables[0][:n], tables[1][:n], tables[2][:n], tables[3][:n_peaks]


def _search(curves: Curves) -> tuple[Floats, Columns, Columns]:
    bins = scale(curves)
    counts = search_counts(bins)
    cells = net_cells(curves, bins, counts)
    return window_sigmas(bins, counts)[1], *as_columns(bins, cells, *_measured(cells))


def _joined(parts: list[Columns]) -> pd.DataFrame:
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def as_columns(
    bins: Scaled,
    cells: Cells,
    excesses: Records,
    shapes: Records,
    surroundings: Records,
    peaks: Records,
) -> tuple[Columns, Columns]:
    """The records of `measure_curves`, as the columns of the `excesses` and `peaks` of `Found`."""
    wholes = FittedShapes(cells, shapes, excesses["curve"])
    judged = quantities(wholes, excesses, surroundings)
    chance = {"false_alarm_probability": false_alarm_probability(judged["log_false_alarms"])}
    table = _excess_columns(bins, wholes, excesses, surroundings) | judged | chance
    owner = np.repeat(np.arange(len(excesses)), excesses["n_peaks"])
    of_peaks = _peak_columns(FittedShapes(cells, peaks, excesses["curve"][owner]))
    # A peak's fit takes the level for certain, so it cannot count for more than its whole excess.
    of_peaks["significance"] = np.minimum(of_peaks["significance"], table["significance"][owner])
    return _in_own_terms(table, bins), _in_own_terms(of_peaks | {"excess": owner}, bins)


def _excess_columns(
    bins: Scaled, shapes: FittedShapes, excesses: Records, surroundings: Records
) -> Columns:
    cells, curve = shapes.cells, shapes.curve
    folds = np.array([folds_to_quiescence(gain) for gain in shapes.records["delta_cstat"].tolist()])
    start, end = cells.rows["start"][excesses["first"]], cells.rows["stop"][excesses["last"] - 1]
    net_counts = excesses["net_counts"] * cells.dispersion[curve]
    return {
        "curve": curve,
        **shapes.columns(),
        **shapes.bounds(folds, start, end),
        "t_peak": np.clip(shapes.t_peak, start, end),
        "fluence": excesses["fluence"],
        "fluence_err": np.sqrt(excesses["fluence_variance"] + excesses["fluence_level_error"] ** 2),
        "net_counts": np.where(bins.is_poisson[curve], net_counts, np.nan),
        "duration": end - start,
        "has_background": np.isfinite(surroundings["background_rise"]),
        "significance": excesses["significance"],
        "n_peaks": excesses["n_peaks"],
        "poor_fit": excesses["worst_miss"] > POOR_FIT_FACTOR,
    }


def _peak_columns(shapes: FittedShapes) -> Columns:
    start, end = shapes.t_peak - TENTH * shapes.rise, shapes.t_peak + TENTH * shapes.decay
    return {
        "curve": shapes.curve,
        **shapes.columns(),
        **shapes.bounds(TENTH, start, end),
        "fluence": shapes.records["fluence"],
        "fluence_err": shapes.error(*shapes.records["fluence_gradient"].T),
        "significance": np.sqrt(np.maximum(shapes.records["delta_cstat"], 0.0)),
    }


def _in_own_terms(table: Columns, bins: Scaled) -> Columns:
    """With times on the input's clock, and rates in its unit."""
    curve = table["curve"].astype(np.int64)
    t_first, flux_unit = bins.t_first[curve], bins.flux_unit[curve]
    moved = {name: table[name] + t_first for name in _MOMENTS}
    return table | moved | {name: table[name] * flux_unit for name in _IN_FLUX}


def _stand_in() -> Curves:
    ones, info = np.ones(5), pd.DataFrame({"bin_seconds": [1.0]})
    return Curves.from_counts(info, np.array([0, 5]), ones.cumsum(), ones, ones)
