"""Measuring flares in given intervals: those that an edit adds, or listed flares in another
band."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import ADD, Curves
from flarebook.stellar.numerics.compiled import Records
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.resolution import finest
from flarebook.stellar.numerics.scaled import Scaled, scale
from flarebook.stellar.search.blocks import NCP_PRIOR, bayesian_blocks
from flarebook.stellar.search.cells import Cells
from flarebook.stellar.search.counts import search_counts
from flarebook.stellar.search.excesses import refit_level
from flarebook.stellar.search.find import as_columns, net_cells
from flarebook.stellar.search.fitting import first_fit, fit_excesses
from flarebook.stellar.search.intervals import INTERVAL
from flarebook.stellar.search.measure import EXCESS, measure_excesses
from flarebook.stellar.search.outstanding import strongest_window
from flarebook.stellar.search.quiescence import fit_noise
from flarebook.stellar.search.shapes import SHAPE
from flarebook.stellar.search.surroundings import SURROUNDINGS
from flarebook.stellar.search.windows import running_sums

# A flare gets at least this many cells for its shape, if it has as many bins.
_FEWEST_CELLS = 16
# With fewer cells outside the flares, the level stays as the search fitted it.
_FEWEST_QUIET_CELLS = 3
_SET_BY_SEARCH = (
    *("level", "level_variance", "flaring"),
    *("is_excess", "is_outlier", "is_bad", "is_step"),
)


def measure_given(
    curve: Curves, spans: Floats, is_flare: Bools
) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """The `excesses` and `peaks` of `Found` for one curve, or None if it cannot be searched.

    `spans` has rows of start and stop, which are in order and do not overlap. Each excess is
    indexed by its row. The level is fitted outside the spans that `is_flare` marks. The other spans
    are neighbours, which only limit the fits of the shapes. A span holds the bins whose centres lie
    in it. A flare that is shorter than a bin takes the nearest bin.
    """
    fine = finest(curve).bins_only()
    if why_unmeasured(fine)[0]:
        return None
    numbers, of_bins = _runs(fine.time, spans, is_flare)
    bins = scale(fine)
    first, last = of_bins[is_flare[numbers]].T
    breaks = np.union1d(np.linspace(first, last, _FEWEST_CELLS + 1, dtype=np.int64), of_bins)
    cells = net_cells(fine, bins, search_counts(bins), breaks[breaks < len(fine.time)])
    rows, sums = cells.rows, running_sums(cells.rows)
    centres = np.append(fine.time - bins.t_first[0], np.inf)
    extents = _as_intervals(rows["stop"].searchsorted(centres[of_bins]))
    _fit_level(rows, extents[is_flare[numbers]])

    blocks = np.concatenate([_blocks_of(rows, extent) for extent in extents])
    shapes, excesses, around = (np.zeros(len(extents), it) for it in (SHAPE, EXCESS, SURROUNDINGS))
    peaks = np.zeros(len(rows), SHAPE)
    for k, extent in enumerate(extents):
        strongest_window(rows, extent)
        first_fit(rows, extents, k, blocks, shapes)
    n_peaks = measure_excesses(rows, sums, extents, shapes, blocks, excesses, around, peaks)
    columns = as_columns(bins, cells, excesses, shapes, around, peaks[:n_peaks])
    table, of_peaks = map(pd.DataFrame, columns)

    start, stop = np.clip(spans[numbers], cells.begin + bins.t_first, cells.end + bins.t_first).T
    owner = of_peaks["excess"].to_numpy()
    bounds = {"t_start": start, "t_end": stop, "duration": stop - start}
    table = table.assign(**bounds, t_start_err=np.nan, t_end_err=np.nan)
    return (
        table.assign(t_peak=table["t_peak"].clip(start, stop)).set_axis(numbers),
        of_peaks.assign(
            t_peak=of_peaks["t_peak"].clip(start[owner], stop[owner]), excess=numbers[owner]
        ),
    )


def leave_out_added(curves: Curves, searched: Ints, bins: Scaled, cells: Cells) -> None:
    """Replace the level of the edited curves by the one on which their added flares are
    measured. `searched` has the place in `curves` of each curve in `cells`."""
    if curves.edits is None:
        return
    for place in np.flatnonzero(np.isin(searched, curves.edits.curves_with(ADD))).tolist():
        rows = cells.rows[cells.each.bins(place)]
        spans = curves.edits.spans(searched[place], ADD) - bins.t_first[place]
        runs = _runs((rows["start"] + rows["stop"]) / 2, spans, np.ones(len(spans), bool))[1]
        _fit_level(rows, _as_intervals(runs))


def _runs(centres: Floats, spans: Floats, is_flare: Bools) -> tuple[Ints, Ints]:
    """The numbers of the spans that hold any bin, and for each its bins as first:last."""
    holder, ends = np.full(len(centres), -1), centres.searchsorted(spans)
    for number, (first, last) in enumerate(ends.tolist()):
        holder[first:last] = number
    for number in np.flatnonzero((ends[:, 0] == ends[:, 1]) & is_flare).tolist():
        holder[np.abs(centres - spans[number].mean()).argmin()] = number
    held = np.flatnonzero(holder >= 0)
    numbers, places, lengths = np.unique(holder[held], return_index=True, return_counts=True)
    return numbers, np.column_stack([held[places], held[places] + lengths])


def _as_intervals(runs: Ints) -> Records:
    intervals = np.zeros(len(runs), INTERVAL)
    intervals["first"], intervals["last"] = runs.T
    return intervals


def _fit_level(cells: Records, flares: Records) -> None:
    """Give the cells a quiescent level that leaves out the given `flares`.

    The level of the search stays if each flare lies within one excess that the search found. So an
    excess that a user adds again keeps its fluence. Otherwise that level may have followed a flare,
    smoothly or in steps, and it is fitted again without the flares.
    """
    for name in _SET_BY_SEARCH:
        cells[name] = 0
    found = fit_excesses(cells, running_sums(cells))[0]
    # The search always returns an interval, even one so weak that its level does not leave it out.
    found = found[[cells["is_excess"][it["first"] : it["last"]].any() for it in found]]
    is_within = (found["first"] <= flares["first"][:, None]) & (
        flares["last"][:, None] <= found["last"]
    )
    is_left_out = cells["is_excess"].copy()
    for first, last in flares[["first", "last"]].tolist():
        is_left_out[first:last] = True
    if is_within.any(axis=1).all() or (~is_left_out).sum() < _FEWEST_QUIET_CELLS:
        return
    for first, last in flares[["first", "last"]].tolist():
        steps = cells["is_step"][first : last + 1]
        has_step, steps[:] = steps.any(), False
        # Keep one step if there was any. It goes on the lower side, where it adds nothing to the
        # flare.
        if has_step and first > 0 and last < len(cells):
            steps[-1 if cells["level"][first - 1] > cells["level"][last] else 0] = True
    runs = np.flatnonzero(np.diff(is_left_out, prepend=False, append=False)).reshape(-1, 2)
    cells["is_excess"] = is_left_out
    refit_level(cells, _as_intervals(runs), fit_noise(cells, 0.0))


def _blocks_of(cells: Records, extent: Records) -> Records:
    blocks = bayesian_blocks(cells[extent["first"] : extent["last"]], NCP_PRIOR)
    blocks["first"] += extent["first"]
    blocks["last"] += extent["first"]
    return blocks
