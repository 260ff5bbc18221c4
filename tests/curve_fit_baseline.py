"""The usual way to fit the models: a loop over scipy's `curve_fit`, within the same limits."""

import warnings

import numpy as np
from scipy.optimize import OptimizeWarning, curve_fit

from flarebook.stellar.features import boxes, fits
from flarebook.stellar.features import starts as first_guesses
from flarebook.stellar.features.models import MODELS

LINEAR_MODELS = ("constant", "linear", "quadratic")


def _problem(name, t, y, rng):
    """A function of times in bins, and a guess and two limits for each of its parameters.

    The first guess is what a careful user would make; with `rng` its times are drawn at random.
    """
    span, level, extent, function = t[-1], np.median(y), np.ptp(y), MODELS[name].function
    if name in LINEAR_MODELS:
        return function, [(0.0, -np.inf, np.inf)] * len(MODELS[name].parameters)
    when = t[y.argmax() if name == "flare" else y.argmin()]
    width, period = span / 20, span / 3
    if rng is not None:
        when, width, period = span * rng.uniform([0, 0.01, 0.05], [1, 0.2, 0.6])
    free, height = (level, -np.inf, np.inf), fits.MAX_FLARE_HEIGHT * extent
    scale = (width, first_guesses.MIN_FLARE_SCALE, fits.MAX_TIME_SCALE * span)
    if name == "flare":
        return function, [free, (y.max() - level, 0, height), (when, 0, span), scale, scale]
    if name == "exponential":
        return function, [free, (y[0] - level, -height, height), scale]

    def by_depth(t, time, width, depth, high, *period):
        second = width if "dip" in name else time + width
        return function(t, time, second, high - depth, high, *period)

    depth = (level - y.min(), 0, fits.MAX_DIP_DEPTH * extent)
    parameters = [(when, 0, span), (width, first_guesses.MIN_DIP_WIDTH, span / 2), depth, free]
    periods = [(period, boxes.MIN_PERIOD, 2 * span)] if "periodic" in name else []
    return by_depth, parameters + periods


def baseline_chi2(curves, index, name, starts):
    """The least χ² that `curve_fit` reaches from a number of starts."""
    bins, rng = curves.bins(index), np.random.default_rng(index)
    t = (curves.time[bins] - curves.time[bins][0]) / curves.info["bin_seconds"][index]
    y, error = curves.rate[bins], curves.error[bins]
    best = np.inf
    for start in range(1 if name in LINEAR_MODELS else starts):
        function, parameters = _problem(name, t, y, rng if start else None)
        guess, low, high = np.transpose(parameters)
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore", OptimizeWarning)
            try:
                found, _ = curve_fit(
                    function, t, y, guess.clip(low, high), error, bounds=(low, high)
                )
            except RuntimeError:  # no convergence
                continue
        best = min(best, np.sum(((y - function(t, *found)) / error) ** 2))
    return best


def published_chi2(curves, table, index, name):
    """The χ² of a fit as a reader would redraw it from the table of features."""
    bins, row, model = curves.bins(index), table.iloc[index], MODELS[name]
    drawn = model.function(curves.time[bins] - row["t_first"], *row[list(model.parameters)])
    return np.sum(((curves.rate[bins] - row["flux_unit"] * drawn) / curves.error[bins]) ** 2)
