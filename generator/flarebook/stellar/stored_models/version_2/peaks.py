"""The fitted peaks of a batch: what is published of each, and what tells a flare from noise."""

import math
from functools import cached_property

import numpy as np

from flarebook.run.arrays import Bools, Floats
from flarebook.stellar.curves import offsets_of
from flarebook.stellar.features.least_squares import error_of
from flarebook.stellar.numerics.scaled import Segments
from flarebook.stellar.stored_models.version_2 import places
from flarebook.stellar.stored_models.version_2.cells import PEDESTAL, RESPONSE, START, STOP
from flarebook.stellar.stored_models.version_2.find import Decomposed
from flarebook.stellar.stored_models.version_2.places import LOG_DECAY, LOG_HEIGHT, LOG_RISE, PEAK
from flarebook.stellar.stored_models.version_2.profile import LONGEST_DECAY, LONGEST_RISE, SHORTEST

EDGE = math.log(10)
"""The e-folding times from a flare's peak to its start or its end."""

# A time scale is only a limit if it is below half its cell, and not known to within a factor e.
_UNRESOLVED_CELLS, _UNRESOLVED_ERROR = 0.5, 1.0
# The limit is this share of its cell, or the time in which the peak gives this many sigmas.
# On injected flares it then holds about nine times in ten.
_LIMIT_CELLS, _LIMIT_SIGMA = 0.7, 2.0
_AT_BOUND = 1.01  # a factor
_UNCONVERGED_GAIN = 4.0  # in χ²: the last round still moved the fit by two sigmas
_SINGLE_BIN_SHARE = 0.9  # of the evidence
# A flare is drawn in bins that show its peak at this many sigmas, if its length allows.
_PLOTTED_SIGMA = 3.0
# How much the logarithm of decay over rise differs among the flares of one star, as a variance.
ASYMMETRY_SPREAD = 0.3


class Peaks:
    """Arrays with one value a peak. Times and rates are those of `Cells`."""

    def __init__(self, found: Decomposed) -> None:
        self.found, self.rows = found, found.peaks
        self.of_curve = Segments(offsets_of(found.peak_counts))
        cells, spread = found.cells, self.of_curve.spread
        self.time = self.rows[:, PEAK]
        self.height, self.rise, self.decay = np.exp(
            self.rows[:, [LOG_HEIGHT, LOG_RISE, LOG_DECAY]]
        ).T
        self.amplitude = self.height * self.rows[:, places.LEVEL]
        self.index = self.rows[:, places.CELL].astype(np.int64)
        """Of the cell in which it peaks."""
        self.cell = cells.table[self.index]
        self.width = self.cell[:, STOP] - self.cell[:, START]
        self.first, self.last = spread(cells.each.offsets[:-1]), spread(cells.each.offsets[1:]) - 1
        self.begin, self.end = cells.table[self.first, START], cells.table[self.last, STOP]
        self.span = self.end - self.begin
        self.baseline = self.rows[:, places.LEVEL] - spread(cells.lift)

    @cached_property
    def covariance(self) -> Floats:
        curvature = self.rows[:, places.CURVATURE : places.CURVATURE + 16].reshape(-1, 4, 4)
        scale = np.abs(np.diagonal(curvature, axis1=1, axis2=2)) ** -0.5
        scales = scale[:, :, None] * scale[:, None, :]
        return np.linalg.inv(curvature * scales + 1e-9 * np.eye(4)) * scales

    def error(self, *slopes: Floats | float) -> Floats:
        """Of a quantity with these derivatives by the four parameters."""
        return error_of(
            np.column_stack(np.broadcast_arrays(*slopes, self.time)[:4]), self.covariance
        )

    @cached_property
    def asymmetry(self) -> tuple[Floats, Floats]:
        """The logarithm of decay over rise, and its weight."""
        weight = 1 / (self.error(0, 0, -1, 1) ** 2 + ASYMMETRY_SPREAD)
        return np.log(self.decay / self.rise), weight

    @cached_property
    def seconds_a_sigma(self) -> Floats:
        """How long the peak's rate must be counted to stand out by one sigma."""
        response = self.cell[:, RESPONSE]
        counts = response * (self.amplitude + self.rows[:, places.LEVEL]) + self.cell[:, PEDESTAL]
        return self.width * counts / (response * self.amplitude) ** 2

    def measured(self) -> tuple[dict[str, Floats], dict[str, Bools]]:
        """The published values with their errors, and the flags. A limit has no error."""
        flags = self._cuts()
        values = {"t_peak": self.time, "t_peak_err": self.error(0, 1, 0, 0)}
        for name, value, place in (
            ("amplitude", self.amplitude, places.AMPLITUDE_SLOPES),
            ("fluence", self.rows[:, places.FLUENCE], places.FLUENCE_SLOPES),
        ):
            share = self.error(*self.rows[:, place : place + 4].T)
            values[name] = value
            values[f"{name}_err"] = value * np.hypot(
                share, self.rows[:, places.LEVEL_VARIANCE] ** 0.5
            )
        for name, scale, longest, slopes, is_unseen in (
            ("rise", self.rise, LONGEST_RISE, (0, 0, 1, 0), self.index == self.first),
            ("decay", self.decay, LONGEST_DECAY, (0, 0, 0, 1), self.index == self.last),
        ):
            error = self.error(*slopes)
            is_short = (scale < _UNRESOLVED_CELLS * self.width) & (error > _UNRESOLVED_ERROR)
            is_short = (is_short | (scale < _AT_BOUND * SHORTEST * self.width)) & ~is_unseen
            is_long = (scale * _AT_BOUND > longest * self.span) & ~is_unseen
            needed = np.minimum(_LIMIT_SIGMA**2 * self.seconds_a_sigma, self.rise + self.decay)
            limit = np.maximum(_LIMIT_CELLS * self.width, needed)
            values[name] = np.where(is_unseen, np.nan, np.where(is_short, limit, scale))
            values[f"{name}_err"] = np.where(is_short | is_long | is_unseen, np.nan, scale * error)
            flags |= {f"{name}_upper_limit": is_short, f"{name}_lower_limit": is_long}
        # What a short flare lacks in length it may have in height: this is the least.
        stretch = (self.rise + self.decay) / (np.fmax(values["rise"], 0) + values["decay"])
        values["amplitude"] = self.amplitude * np.where(flags["decay_upper_limit"], stretch, 1.0)
        is_at_edge = (self.index == self.first) | (self.index == self.last)
        flags["amplitude_lower_limit"] = is_at_edge | flags["decay_upper_limit"]
        values["amplitude_err"][flags["amplitude_lower_limit"]] = np.nan
        values["t_peak_err"][is_at_edge] = np.nan
        rising, falling = EDGE * self.rise, EDGE * self.decay
        return values | {
            "t_start": np.maximum(self.time - rising, self.begin),
            "t_start_err": np.where(flags["cut_start"], np.nan, self.error(0, 1, -rising, 0)),
            "t_end": np.minimum(self.time + falling, self.end),
            "t_end_err": np.where(flags["cut_end"], np.nan, self.error(0, 1, 0, falling)),
            "baseline": self.baseline,
            "baseline_err": self._level_error(),
            "significance": self.sigma(places.GAIN),
            "plot_bin": self._plot_bin(),
        }, flags

    def evidence(self) -> dict[str, Floats]:
        """The columns of `PEAK_EVIDENCE`. None depends on the unit of flux."""
        cells, spread = self.found.cells, self.of_curve.spread
        raw, duration = self.sigma(places.RAW_GAIN), self.rise + self.decay
        despiked = np.sqrt(np.maximum(raw**2 - self.rows[:, places.TOP_GAIN], 0.0))
        asymmetry, weight = self.asymmetry
        table = cells.table
        live = table[:, RESPONSE] / (table[:, STOP] - table[:, START])
        pedestal = table[:, PEDESTAL] / table[:, RESPONSE]
        # The height that the bins show, which unlike the fitted one is known for a short flare.
        shown = self.amplitude * duration / (duration + self.width / 2)
        least = self.rows[:, places.LEVEL] / 30
        return {
            "sigma_over_noise": self.sigma(places.NOISE_GAIN),
            "sigma_over_all": self.sigma(places.PLAIN_GAIN),
            "sigma_over_wander": self.sigma(places.GAIN),
            "sigma_over_level": raw,
            "sigma_despiked": despiked,
            "share_despiked": (despiked + 1) / (raw + 1),
            "prominence": self.rows[:, places.PROMINENCE],
            "contrast": shown / np.maximum(self.baseline, least),
            "height_in_wanders": np.log1p(shown / self.rows[:, places.LEVEL]) / self._wander(),
            "length_in_cells": duration / self.width,
            "duration": duration,
            "length_share": duration / self.span,
            "rise_share": self.rise / self.span,
            "asymmetry": asymmetry * weight / (weight + 1),
            "asymmetry_sigma": asymmetry * np.sqrt(weight),
            "seen_before": (self.time - self.begin) / (self.rise + self.width),
            "seen_after": (self.end - self.time) / (self.decay + self.width),
            "place": (self.time - self.begin) / self.span,
            "exposure_share": np.minimum(live[self.index] / spread(cells.each.median(live)), 1.0),
            # A background that rose by less than the peak's height cannot have made it.
            "background_growth": np.maximum(
                (pedestal[self.index] - spread(cells.each.median(pedestal))) / shown, 1.0
            ),
        }

    def sigma(self, place: int) -> Floats:
        return np.sqrt(np.maximum(self.rows[:, place], 0.0))

    def _level_error(self) -> Floats:
        slopes = self.rows[:, places.AMPLITUDE_SLOPES : places.AMPLITUDE_SLOPES + 4] - [1, 0, 0, 0]
        variance = self.error(*slopes.T) ** 2 + self.rows[:, places.LEVEL_VARIANCE]
        return self.rows[:, places.LEVEL] * np.sqrt(variance)

    def _wander(self) -> Floats:
        """The deviation of the baseline's logarithm over the length of each peak."""
        diffusion, scatter = (
            self.of_curve.spread(self.found.summaries[:, places.QUIET_NOISE + a]) for a in range(2)
        )
        return np.sqrt(diffusion * (self.rise + self.decay + self.width) + scatter)

    def _plot_bin(self) -> Floats:
        duration = self.rise + self.decay
        width = np.clip(_PLOTTED_SIGMA**2 * self.seconds_a_sigma, duration / 8, duration)
        return np.maximum(width, self.of_curve.spread(self.found.cells.bin_seconds))

    def _cuts(self) -> dict[str, Bools]:
        table = self.found.cells.table
        start, end = self.time - EDGE * self.rise, self.time + EDGE * self.decay
        # Gaps are counted along one axis on which the curves follow each other.
        each = self.found.cells.each
        extent = table[each.offsets[1:] - 1, STOP] - table[each.offsets[:-1], START]
        shift = np.cumsum(2 * extent) - 2 * extent - table[each.offsets[:-1], START]
        stops, starts = (table[:, edge] + each.spread(shift) for edge in (STOP, START))
        widths = table[:, STOP] - table[:, START]
        gaps = np.flatnonzero(starts[1:] - stops[:-1] > np.maximum(widths[1:], widths[:-1]) / 2)
        own = self.of_curve.spread(shift)
        begun = np.searchsorted(stops[gaps], np.minimum(end, self.end - self.width / 4) + own)
        over = np.searchsorted(
            starts[gaps + 1], np.maximum(start, self.begin + self.width / 4) + own
        )
        raw, top = self.rows[:, places.RAW_GAIN], self.rows[:, places.TOP_GAIN]
        return {
            "cut_start": (start < self.begin) | (self.index == self.first),
            "cut_end": (end > self.end) | (self.index == self.last),
            "cut_by_gap": begun > over,
            "single_bin": top > _SINGLE_BIN_SHARE * raw,
            "fit_unconverged": self.rows[:, places.LAST_GAIN] > _UNCONVERGED_GAIN,
        }
