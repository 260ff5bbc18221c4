"""Scores of probability forecasts of a yes-or-no event (Wilks 2011, chapter 8).

A score that the outcomes leave undefined, such as skill when nothing happened, is NaN. In the
equations, TP counts hits, FP false alarms, FN misses and TN correct rejections.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flarebook.run.arrays import Bools, Floats, Ints

Counts = NDArray[Any] | np.number[Any]

THRESHOLDS = np.arange(21) / 20
"""The 21 probability thresholds of Florios et al. (2018)."""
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
    hits: Counts, false_alarms: Counts, events: Counts, others: Counts
) -> dict[str, Floats]:
    """Accuracy, true skill statistic and Heidke skill score from the counts of a 2 × 2 table.

        ACC = (TP + TN) / (TP + FP + FN + TN)
        TSS = TP / (TP + FN) − FP / (FP + TN)
        HSS = 2 (TP · TN − FP · FN) / [(TP + FN)(FN + TN) + (FP + TN)(TP + FP)]

    `others` is the number of non-events. TSS and HSS are 0 without skill and 1 when perfect.
    """
    misses, rejections = events - hits, others - false_alarms
    by_chance = events * (misses + rejections) + others * (hits + false_alarms)
    return {
        "acc": ratio(hits + rejections, events + others),
        "tss": ratio(hits, events) - ratio(false_alarms, others),
        "hss": ratio(2 * (hits * rejections - false_alarms * misses), by_chance),
    }


def warnings_at(probabilities: Floats, outcomes: Bools, thresholds: Floats) -> tuple[Ints, Ints]:
    """How many hits and how many false alarms each threshold gives."""
    hits, false_alarms = (
        len(side) - np.searchsorted(np.sort(side).astype(float), thresholds - _ROUNDING)
        for side in (probabilities[outcomes], probabilities[~outcomes])
    )
    return hits, false_alarms


def skill_profile(probabilities: Floats, outcomes: Bools) -> dict[str, Floats]:
    """`categorical_scores` at each of the `THRESHOLDS`."""
    hits, false_alarms = warnings_at(probabilities, outcomes, THRESHOLDS)
    return categorical_scores(hits, false_alarms, outcomes.sum(), (~outcomes).sum())


def brier_skill(squared_error: Floats, events: Floats, rows: Floats) -> Floats:
    """The Brier skill score against always forecasting the sample's own rate of events, r.

    BSS = 1 − BS / [r (1 − r)], where BS is the mean of (probability − outcome)². The arguments are
    sums over the sample. BSS is 1 for a perfect forecast, and has no lower limit.
    """
    return 1 - ratio(squared_error * rows, events * (rows - events))


def probability_scores(probabilities: Floats, outcomes: Bools) -> dict[str, float]:
    """The area under the ROC curve, the Brier score and the Brier skill score."""
    squared_error = np.sum((probabilities.astype(float) - outcomes) ** 2)
    # The AUC is the share of pairs of an event and a non-event that are in the right order (Mann
    # and Whitney's U). Importing scikit-learn for it would double the time that `verify` takes.
    events, others = probabilities[outcomes], np.sort(probabilities[~outcomes])
    beaten = sum(others.searchsorted(events, side).sum() for side in ("left", "right")) / 2
    return {
        "auc": float(ratio(beaten, len(events) * len(others))),
        "bs": float(ratio(squared_error, len(outcomes))),
        "bss": float(brier_skill(squared_error, outcomes.sum(), np.array(len(outcomes)))),
    }


def placements(probabilities: Floats, outcomes: Bools) -> Floats:
    """The placement value of each row (DeLong et al. 1988).

    For an event, it is the share of non-events that have a lower probability. For a non-event, it
    is the share of events that have a higher one. Ties count as half. The mean over the events is
    the AUC, and so is the mean over the non-events.
    """
    levels, level_of = np.unique(probabilities, return_inverse=True)
    events = np.bincount(level_of[outcomes], minlength=len(levels))
    others = np.bincount(level_of[~outcomes], minlength=len(levels))
    others_below = ratio(others.cumsum() - others / 2, others.sum())
    events_above = 1 - ratio(events.cumsum() - events / 2, events.sum())
    return np.where(outcomes, others_below[level_of], events_above[level_of])


def roc_curve(probabilities: Floats, outcomes: Bools) -> dict[str, Floats]:
    """At each rate of the `FALSE_ALARM_GRID`, the rate of detection `pod`, and its `threshold`."""
    from sklearn import metrics

    pofd, pod, thresholds = metrics.roc_curve(outcomes, probabilities, drop_intermediate=False)
    return {
        "pod": np.interp(FALSE_ALARM_GRID, pofd, pod),
        "threshold": np.interp(FALSE_ALARM_GRID, pofd, np.minimum(thresholds, 1)),
    }


def reliability(probabilities: Floats, outcomes: Bools) -> dict[str, Floats]:
    """In each of 20 bins: the mean `forecast`, the `observed` frequency and the `count`."""
    bins = np.digitize(probabilities.astype(float) + _ROUNDING, THRESHOLDS[1:-1])
    count, forecast, observed = (
        np.bincount(bins, values, len(BIN_CENTRES)).astype(float)
        for values in (None, probabilities, outcomes)
    )
    return {"forecast": ratio(forecast, count), "observed": ratio(observed, count), "count": count}
