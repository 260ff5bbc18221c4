"""Fitted shapes as the columns of a table: values, their 1σ errors, and the flags of limits."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.numerics.compiled import Records
from flarebook.stellar.search.cells import Cells
from flarebook.stellar.search.shapes import (
    LOG_AMPLITUDE,
    LOG_DECAY,
    LOG_RISE,
    LONGEST_DECAY,
    LONGEST_RISE,
    SHORTEST,
    T_PEAK,
)

TENTH = math.log(10)
"""The e-folding times from a peak to a tenth of its height."""

# A time scale is only a limit if it is below half its cell, and not known to within a factor e.
_UNRESOLVED_CELLS, _UNRESOLVED_ERROR = 0.5, 1.0
# The limit is this share of its cell, or the time in which the peak gives this many sigmas.
# On injected flares it then holds about nine times in ten.
_LIMIT_CELLS, _LIMIT_SIGMA = 0.7, 2.0
_AT_BOUND = 1.01  # a factor
_SINGLE_BIN_SHARE = 0.9  # of the evidence
# A flare is drawn in bins that show its peak at this many sigmas, if its length allows.
_PLOTTED_SIGMA = 3.0


@dataclass(frozen=True)
class FittedShapes:
    """Arrays with one value a shape, in the times and rates of `Cells`."""

    cells: Cells
    records: Records
    curve: Ints
    """The curve of each."""

    @cached_property
    def t_peak(self) -> Floats:
        return self.records["parameters"][:, T_PEAK]

    @cached_property
    def amplitude(self) -> Floats:
        return np.exp(self.records["parameters"][:, LOG_AMPLITUDE])

    @cached_property
    def rise(self) -> Floats:
        return np.exp(self.records["parameters"][:, LOG_RISE])

    @cached_property
    def decay(self) -> Floats:
        return np.exp(self.records["parameters"][:, LOG_DECAY])

    @cached_property
    def index(self) -> Ints:
        """The cell in which each peaks."""
        return self.cells.at(self.curve, self.t_peak)

    @cached_property
    def cell(self) -> Records:
        return self.cells.rows[self.index]

    @cached_property
    def width(self) -> Floats:
        return self.cell["stop"] - self.cell["start"]

    def error(self, *gradient: Floats | float) -> Floats:
        """The error of a quantity with this gradient by the parameters, the level's included."""
        vector = np.column_stack(np.broadcast_arrays(*gradient, self.t_peak)[:4])
        variance = np.einsum("ni,nij,nj->n", vector, self.records["covariance"], vector)
        return np.sqrt(np.abs(variance) + (vector * self.records["level_shift"]).sum(axis=1) ** 2)

    def columns(self) -> dict[str, Floats | Bools]:
        """The parameters, the level under the peak, and the flags. A limit has no error."""
        cells, rise, decay = self.cells, self.rise, self.decay
        is_first = self.index == cells.each.offsets[self.curve]
        is_last = self.index == cells.each.offsets[self.curve + 1] - 1
        span = (cells.end - cells.begin)[self.curve]
        needed = np.minimum(_LIMIT_SIGMA**2 * self._seconds_a_sigma, rise + decay)
        limit = np.maximum(_LIMIT_CELLS * self.width, needed)
        table: dict[str, Floats | Bools] = {}
        for name, scale, longest, gradient, is_unseen in (
            ("rise", rise, LONGEST_RISE, (0, 0, 1, 0), is_first),
            ("decay", decay, LONGEST_DECAY, (0, 0, 0, 1), is_last),
        ):
            error = self.error(*gradient)
            is_short = (scale < _UNRESOLVED_CELLS * self.width) & (error > _UNRESOLVED_ERROR)
            is_short = (is_short | (scale < _AT_BOUND * SHORTEST * self.width)) & ~is_unseen
            is_long = (scale * _AT_BOUND > longest * span) & ~is_unseen
            table[name] = np.where(is_unseen, np.nan, np.where(is_short, limit, scale))
            table[f"{name}_err"] = np.where(is_short | is_long | is_unseen, np.nan, scale * error)
            table |= {f"{name}_upper_limit": is_short, f"{name}_lower_limit": is_long}
        # What an unresolved flare lacks in length it may have in height: this is the least height.
        stretch = (rise + decay) / (np.fmax(table["rise"], 0) + table["decay"])
        is_unresolved = table["decay_upper_limit"].astype(bool)
        is_limit = is_first | is_last | is_unresolved
        evidence = self.records["delta_cstat"]
        bin_seconds = np.clip(
            _PLOTTED_SIGMA**2 * self._seconds_a_sigma, (rise + decay) / 8, rise + decay
        )
        return table | {
            "t_peak": self.t_peak,
            "t_peak_err": np.where(is_first | is_last, np.nan, self.error(0, 1, 0, 0)),
            "amplitude": self.amplitude * np.where(is_unresolved, stretch, 1.0),
            "amplitude_err": np.where(is_limit, np.nan, self.amplitude * self.error(1, 0, 0, 0)),
            "amplitude_lower_limit": is_limit,
            "baseline": self.cell["level"],
            "baseline_err": np.sqrt(self.cell["level_variance"]),
            "plot_bin": np.maximum(bin_seconds, cells.bin_seconds[self.curve]),
            "single_bin": self.records["best_cell_delta_cstat"] > _SINGLE_BIN_SHARE * evidence,
            "fit_unconverged": ~self.records["is_converged"],
        }

    def bounds(
        self, folds: Floats | float, start: Floats, end: Floats
    ) -> dict[str, Floats | Bools]:
        """`start` and `end` with the errors of the shape's points `folds` e-folding times from its
        peak, and whether the observation missed any part from a tenth of its height upward."""
        cells, rise, decay = self.cells, self.rise, self.decay
        begun, over = self.t_peak - TENTH * rise, self.t_peak + TENTH * decay
        first, last = cells.each.offsets[self.curve], cells.each.offsets[self.curve + 1] - 1
        cut_start = (begun < cells.begin[self.curve]) | (self.index == first)
        cut_end = (over > cells.end[self.curve]) | (self.index == last)
        # A time in a gap belongs to the cell after the gap.
        at_start, at_end = cells.at(self.curve, begun), cells.at(self.curve, over)
        starts_in_gap = cells.follows_gap[at_start] & (begun < cells.rows["start"][at_start])
        gaps = np.cumsum(cells.follows_gap)
        return {
            "t_start": np.maximum(start, cells.begin[self.curve]),
            "t_start_err": np.where(cut_start, np.nan, self.error(0, 1, -folds * rise, 0)),
            "t_end": np.minimum(end, cells.end[self.curve]),
            "t_end_err": np.where(cut_end, np.nan, self.error(0, 1, 0, folds * decay)),
            "cut_start": cut_start,
            "cut_end": cut_end,
            "cut_by_gap": starts_in_gap | (gaps[at_end] > gaps[at_start]),
        }

    @cached_property
    def _seconds_a_sigma(self) -> Floats:
        """How long the peak's rate must be counted to stand out by one sigma."""
        exposure = self.cell["exposure"]
        counts = exposure * (self.amplitude + self.cell["level"]) + self.cell["pedestal"]
        return self.width * np.abs(counts) / (exposure * self.amplitude) ** 2
