"""The fitted peaks of a batch, and the statistics that tell a flare from noise."""

import math
from functools import cached_property

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import offsets_of
from flarebook.stellar.features.least_squares import error_of
from flarebook.stellar.numerics.scaled import Segments
from flarebook.stellar.stored_models.version_2 import layout
from flarebook.stellar.stored_models.version_2.cells import BACKGROUND, EXPOSURE, START, STOP
from flarebook.stellar.stored_models.version_2.decompose import Decomposed
from flarebook.stellar.stored_models.version_2.layout import LOG_DECAY, LOG_HEIGHT, LOG_RISE, PEAK

EDGE = math.log(10)
"""The e-folding times from a flare's peak to its start or its end."""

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
        self.amplitude = self.height * self.rows[:, layout.LEVEL]
        self.index = self.rows[:, layout.CELL].astype(np.int64)
        """Of the cell in which it peaks."""
        self.cell = cells.table[self.index]
        self.width = self.cell[:, STOP] - self.cell[:, START]
        self.first, self.last = spread(cells.each.offsets[:-1]), spread(cells.each.offsets[1:]) - 1
        self.begin, self.end = cells.table[self.first, START], cells.table[self.last, STOP]
        self.span = self.end - self.begin
        self.baseline = self.rows[:, layout.LEVEL] - spread(cells.offset_rate)

    @cached_property
    def covariance(self) -> Floats:
        curvature = self.rows[:, layout.CURVATURE : layout.CURVATURE + 16].reshape(-1, 4, 4)
        scale = np.abs(np.diagonal(curvature, axis1=1, axis2=2)) ** -0.5
        scales = scale[:, :, None] * scale[:, None, :]
        return np.linalg.inv(curvature * scales + 1e-9 * np.eye(4)) * scales

    def error(self, *slopes: Floats | float) -> Floats:
        """The error of a quantity that has these derivatives by the four parameters."""
        return error_of(
            np.column_stack(np.broadcast_arrays(*slopes, self.time)[:4]), self.covariance
        )

    @cached_property
    def asymmetry(self) -> tuple[Floats, Floats]:
        """The logarithm of decay over rise, and its weight."""
        weight = 1 / (self.error(0, 0, -1, 1) ** 2 + ASYMMETRY_SPREAD)
        return np.log(self.decay / self.rise), weight

    def evidence(self) -> dict[str, Floats]:
        """The evidence of each peak, which does not depend on the unit of flux."""
        cells, spread = self.found.cells, self.of_curve.spread
        raw, duration = self.sigma(layout.DELTA_CSTAT_FIXED_LEVEL), self.rise + self.decay
        despiked = np.sqrt(np.maximum(raw**2 - self.rows[:, layout.DELTA_CSTAT_BEST_CELL], 0.0))
        asymmetry, weight = self.asymmetry
        table = cells.table
        live = table[:, EXPOSURE] / (table[:, STOP] - table[:, START])
        pedestal = table[:, BACKGROUND] / table[:, EXPOSURE]
        # The height that the bins show, which unlike the fitted one is known for a short flare.
        shown = self.amplitude * duration / (duration + self.width / 2)
        least = self.rows[:, layout.LEVEL] / 30
        return {
            "sigma_over_noise": self.sigma(layout.DELTA_CSTAT_FREE_NOISE),
            "sigma_over_all": self.sigma(layout.DELTA_CSTAT_TOTAL_NOISE),
            "sigma_over_wander": self.sigma(layout.DELTA_CSTAT),
            "sigma_over_level": raw,
            "sigma_despiked": despiked,
            "share_despiked": (despiked + 1) / (raw + 1),
            "prominence": self.rows[:, layout.PROMINENCE],
            "contrast": shown / np.maximum(self.baseline, least),
            "height_in_wanders": np.log1p(shown / self.rows[:, layout.LEVEL])
            / self._baseline_rms(),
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

    def sigma(self, field: int) -> Floats:
        """√ΔC of one of the fields in `layout`."""
        return np.sqrt(np.maximum(self.rows[:, field], 0.0))

    def _baseline_rms(self) -> Floats:
        """The rms of the baseline's logarithm over the duration of each peak."""
        diffusion, scatter = (
            self.of_curve.spread(self.found.summaries[:, layout.QUIET_NOISE + a]) for a in range(2)
        )
        return np.sqrt(diffusion * (self.rise + self.decay + self.width) + scatter)
