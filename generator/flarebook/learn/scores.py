"""Scores of probability forecasts of a yes-or-no event (Wilks 2011, chapter 8).

A score that the outcomes leave undefined, such as skill when nothing happened, is NaN.
"""

import numpy as np
from numpy.typing import ArrayLike

from flarebook.run.arrays import Bools, Floats, Ints

THRESHOLDS = np.arange(21) / 20
FALSE_ALARM_GRID = np.round(np.linspace(0, 1, 101) ** 2, 4)
"""Where ROC curves are sampled: closely at low rates, where they bend."""
BIN_CENTRES = (THRESHOLDS[:-1] + THRESHOLDS[1:]) / 2
_ROUNDING = 1e-7  # 0.35 reaches the threshold 0.35, also in single precision


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """A quotient that is NaN, without a warning, where the divisor is 0."""
    return np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom))


def says_yes(probabilities: Floats, threshold: float) -> Bools:
    """A forecast is of an event when its probability is at or above the threshold."""
    return probabilities.astype(float) >= threshold - _ROUNDING


def contingency(yes: Bools, outcomes: Bools) -> Bools:
    """Whether each row is a hit, a false alarm, an event and a non-event: a line for each."""
    return np.array([yes & outcomes, yes & ~outcomes, outcomes, ~outcomes])


def categorical_scores(
    hits: Floats, false_alarms: Floats, events: Floats, others: Floats
) -> dict[str, Floats]:
    """Accuracy, true skill statistic and Heidke skill score from the counts of a 2 × 2 table."""
    misses, rejections = events - hits, others - false_alarms
    by_chance = events * (misses + rejections) + others * (hits + false_alarms)
    return {
        "acc": ratio(hits + rejections, events + others),
        "tss": ratio(hits, events) - ratio(false_alarms, others),
        "hss": ratio(2 * (hits * rejections - false_alarms * misses), by_chance),
    }


def skill_profile(probabilities: Floats, outcomes: Bools) -> dict[str, Floats]:
    """`categorical_scores` at each of the `THRESHOLDS`."""
    levels = _highest_threshold(probabilities)
    hits, false_alarms = (
        np.cumsum(np.bincount(levels, side, len(THRESHOLDS))[::-1], dtype=float)[::-1]
        for side in (outcomes, ~outcomes)
    )
    return categorical_scores(hits, false_alarms, hits[0], false_alarms[0])


def brier_skill(squared_error: Floats, events: Floats, rows: Floats) -> Floats:
    """1 − BS / BS of always forecasting the sample's own rate, from sums over the sample."""
    return 1 - ratio(squared_error * rows, events * (rows - events))


def probability_scores(probabilities: Floats, outcomes: Bools) -> dict[str, float]:
    """The area under the ROC curve, the Brier score and the Brier skill score."""
    squared_error = np.sum((probabilities.astype(float) - outcomes) ** 2)
    pofd, pod = roc_curve(probabilities, outcomes)
    return {
        "auc": float(np.trapezoid(pod, pofd)),
        "bs": float(ratio(squared_error, len(outcomes))),
        "bss": float(brier_skill(squared_error, outcomes.sum(), np.array(len(outcomes)))),
    }


def roc_curve(probabilities: Floats, outcomes: Bools) -> tuple[Floats, Floats]:
    """The rates of false detection and of detection, as the threshold falls from above 1."""
    values = np.unique(probabilities)[::-1]
    pofd, pod = (
        np.append(0, ratio(len(side) - np.searchsorted(side, values), len(side)))
        for side in (np.sort(probabilities[~outcomes]), np.sort(probabilities[outcomes]))
    )
    return pofd, pod


def reliability(probabilities: Floats, outcomes: Bools) -> dict[str, Floats]:
    """In each of 20 bins: the mean `forecast`, the `observed` frequency and the `count`."""
    bins = np.minimum(_highest_threshold(probabilities), len(BIN_CENTRES) - 1)
    count, forecast, observed = (
        np.bincount(bins, values, len(BIN_CENTRES)).astype(float)
        for values in (None, probabilities, outcomes)
    )
    return {"forecast": ratio(forecast, count), "observed": ratio(observed, count), "count": count}


def _highest_threshold(probabilities: Floats) -> Ints:
    return ((probabilities.astype(float) + _ROUNDING) * (len(THRESHOLDS) - 1)).astype(np.intp)
