"""Simulated curves of known shape, for the tests and the benchmark of the fits."""

import numpy as np
import pandas as pd

from flarebook.stellar.curves import Curves, offsets_of
from flarebook.stellar.features import models

BIN = 500.0


def info_for(count):
    return pd.DataFrame({"curve_id": [f"c{k}" for k in range(count)], "bin_seconds": BIN})


def with_errors(times, rates, errors):
    """Curves whose counts are not known, from one array of each for every curve."""
    errors = [np.broadcast_to(error, len(time)) for time, error in zip(times, errors, strict=True)]
    time, rate, error = (np.concatenate(part).astype(float) for part in (times, rates, errors))
    unknown = np.full(len(time), np.nan)
    offsets = offsets_of([len(time) for time in times])
    exposure = np.full(len(time), BIN)
    return Curves(info_for(len(times)), offsets, time, rate, error, exposure, unknown, unknown)


def with_counts(counts, exposure=BIN):
    """Curves from a matrix of counts, one row a curve."""
    count, n = counts.shape
    time = np.tile(np.arange(n) * BIN, count)
    exposure = np.broadcast_to(exposure, counts.shape).ravel()
    offsets = offsets_of([n] * count)
    return Curves.from_counts(info_for(count), offsets, time, counts.ravel(), exposure)


def random_shape(t, kind, rng):
    span = t[-1]
    when, width = rng.uniform(0.05, 0.95) * span, span * 10 ** rng.uniform(-2, -0.9)
    low, period = rng.uniform(0.1, 0.8), rng.uniform(0.08, 0.45) * span
    duty = rng.uniform(0.1, 0.4)
    shapes = (
        lambda: models.flare(t, 1, 10 ** rng.uniform(-0.4, 1), when, width, width * duty * 2),
        lambda: models.dip(t, when, width, low, 1),
        lambda: models.periodic_dip(t, when, period * duty / 2.5, low, 1, period),
        lambda: models.eclipse(t, when - width, when + width, low, 1),
        lambda: models.periodic_eclipse(t, when, when + duty * period, low, 1, period),
        lambda: np.exp(np.cumsum(rng.normal(0, 0.5 / np.sqrt(len(t)), len(t)))),
        lambda: models.linear(t, 1, (low - 1) / span),
        lambda: models.constant(t, 1.0),
    )
    return shapes[kind % len(shapes)]()


def mixed(count, seed, n_bins=100, kinds=range(8)):
    """Flares, dips, eclipses, red noise, trends and constants in turn. Every third has a gap."""
    rng = np.random.default_rng(seed)
    times, rates, errors = [], [], []
    for k in range(count):
        t = np.arange(n_bins) * BIN
        if k % 3 == 0:
            t[rng.integers(1, n_bins) :] += rng.uniform(0, 0.2) * t[-1]
        shape = random_shape(t, kinds[k % len(kinds)], rng)
        error = np.sqrt(shape / 10 ** rng.uniform(1, 2.7))
        times.append(t), errors.append(error), rates.append(rng.normal(shape, error))
    return with_errors(times, rates, errors)
