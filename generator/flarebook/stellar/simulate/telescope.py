"""What a telescope makes of a source: bins, gaps, background and photon noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import Curves, offsets_of
from flarebook.stellar.simulate.draws import log_normal, log_uniform, pick, red_noise

STEPS_PER_BIN = 4
_BIN_SECONDS = {(500, 500): 0.55, (400, 2000): 0.35, (50, 400): 0.07, (2000, 5000): 0.03}
_FINE_BIN_SECONDS = {(100, 100): 0.5, (20, 100): 0.3, (2, 20): 0.2}
_MOST_FINE_BINS = 1600
_LOW_ORBIT_SECONDS = 5760.0


@dataclass(frozen=True)
class Window:
    """The bins of one observation."""

    bin_seconds: float
    exposure: Floats
    """Zero in a gap."""

    @property
    def time(self) -> Floats:
        return (np.arange(len(self.exposure)) + 0.5) * self.bin_seconds

    @property
    def fine_time(self) -> Floats:
        """The grid on which sources are drawn."""
        steps = np.arange(len(self.exposure) * STEPS_PER_BIN) + 0.5
        return steps * (self.bin_seconds / STEPS_PER_BIN)

    def binned(self, fine: Floats) -> Floats:
        return fine.reshape(-1, STEPS_PER_BIN).sum(axis=1) / STEPS_PER_BIN


class Bins(NamedTuple):
    """One curve, in the fields of `Curves`."""

    time: Floats
    rate: Floats
    error: Floats
    exposure: Floats
    counts: Floats
    background: Floats


def draw_window(rng: Generator, bin_seconds: float | None = None, *, fine: bool = False) -> Window:
    """With `fine`, the bins are those of event lists and short snapshots."""
    widths = _FINE_BIN_SECONDS if fine else _BIN_SECONDS
    bin_seconds = bin_seconds or log_uniform(rng, *pick(rng, widths))
    shortest, longest = max(3e3, 7 * bin_seconds), min(2e5, 400 * bin_seconds)
    if fine:
        shortest, longest = 30 * bin_seconds, _MOST_FINE_BINS * bin_seconds
    duration = log_normal(rng, 38e3, 0.75, shortest, longest)
    is_deep_field = rng.random() < 0.01
    n = round(log_uniform(rng, 300, 2000) if is_deep_field else duration / bin_seconds)
    live = np.full(n, rng.uniform(0.7, 1.0))
    for edge in (0, -1):
        if rng.random() < 0.5:
            live[edge] *= rng.uniform(0.005, 1.0)
    if n >= 20 and rng.random() < 0.25:  # telemetry drops, and times cut for high background
        for _ in range(rng.integers(1, 4)):
            start, length = rng.integers(1, n - 1), int(log_uniform(rng, 1, n / 6))
            live[start - 1 : start + length + 1] *= rng.uniform(0.2, 1.0)
            live[start : start + length] = 0
    elif (
        duration > 2 * _LOW_ORBIT_SECONDS and n >= 30 and bin_seconds < 1500 and rng.random() < 0.08
    ):
        # The Earth hides the source.
        phase = (np.arange(n) * bin_seconds / _LOW_ORBIT_SECONDS + rng.random()) % 1
        live *= np.clip((rng.uniform(0.4, 0.7) - phase) * _LOW_ORBIT_SECONDS / bin_seconds, 0, 1)
    return Window(bin_seconds, live * bin_seconds)


def proton_flares(rng: Generator, window: Window) -> Floats:
    """The background of each bin while soft protons hit the detector, over its quiet level."""
    noise = red_noise(rng, window.fine_time, rng.uniform(1.5, 2.5), log_uniform(rng, 3e3, 1e5))
    excess = np.maximum(noise - np.quantile(noise, rng.uniform(0.5, 0.92)), 0)
    return 1 + window.binned(log_uniform(rng, 3, 60) * (excess / excess.max()) ** 1.5)


def count(rng: Generator, window: Window, rate: Floats) -> Bins:
    """Plain photon counts, with the errors that `Curves.from_counts` gives."""
    seen = window.exposure > 0
    exposure = window.exposure[seen]
    counts = rng.poisson(rate[seen] * exposure).astype(float)
    error = np.sqrt(np.maximum(counts, 1)) / exposure
    unknown = np.full(len(counts), np.nan)
    return Bins(window.time[seen], counts / exposure, error, exposure, counts, unknown)


def count_net(rng: Generator, window: Window, rate: Floats, background: Floats) -> Bins:
    """Rates less a background that was measured in a larger region."""
    area = log_uniform(rng, 2, 20)
    gross, sky = count(rng, window, rate + background), count(rng, window, area * background)
    return gross._replace(
        rate=gross.rate - sky.rate / area,
        error=np.hypot(gross.error, sky.error / area),
        background=sky.rate / area,
    )


def as_curves(info: pd.DataFrame, curves: Sequence[Bins]) -> Curves:
    offsets = offsets_of([len(bins.time) for bins in curves])
    return Curves(info, offsets, *map(np.concatenate, zip(*curves, strict=True)))
