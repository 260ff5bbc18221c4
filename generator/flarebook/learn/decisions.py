"""Hits, misses and false alarms at each threshold, and the economic value of a forecast."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from flarebook.learn.scores import categorical_scores, ratio, warnings_at
from flarebook.run.arrays import Bools, Floats

# Steps shrink towards 0, since the useful threshold for a rare event is about as low as its rate.
FINE_THRESHOLDS = np.r_[np.arange(1, 20) / 2000, np.arange(5, 50) / 500, np.arange(10, 101) / 100]
COST_LOSS_RATIOS = np.r_[np.arange(1, 10) / 1000, np.arange(1, 10) / 100, np.arange(2, 20) / 20]
"""The cost of protecting, as a share of the loss that it prevents."""


def decision_scores(
    probabilities: Floats, outcomes: Bools, thresholds: Floats = FINE_THRESHOLDS
) -> dict[str, Floats]:
    """The columns of `decision_table`, but for `threshold`."""
    hits, false_alarms = warnings_at(probabilities, outcomes, thresholds)
    events, others = outcomes.sum(), (~outcomes).sum()
    skill = categorical_scores(hits, false_alarms, events, others)
    return {
        "hits": hits,
        "misses": events - hits,
        "false_alarms": false_alarms,
        "correct_nulls": others - false_alarms,
        "pod": ratio(hits, events),
        "pofd": ratio(false_alarms, others),
        "far": ratio(false_alarms, hits + false_alarms),
        "tss": skill["tss"],
        "hss": skill["hss"],
    }


def decision_table(
    probabilities: ArrayLike, outcomes: ArrayLike, thresholds: ArrayLike = FINE_THRESHOLDS
) -> pd.DataFrame:
    """What warning at or above each `threshold` leads to. Rows without a forecast are ignored.

    >>> decision_table([0.9, 0.4, 0.3, 0.1], [1, 0, 1, 0], 0.35).iloc[:, :5]
       threshold  hits  misses  false_alarms  correct_nulls
    0       0.35     1       1             1              1
    """
    thresholds = np.atleast_1d(thresholds).astype(float)
    columns = decision_scores(*_issued(probabilities, outcomes), thresholds)
    return pd.DataFrame({"threshold": thresholds, **columns})


def relative_value(probabilities: Floats, outcomes: Bools, ratios: Floats) -> Floats:
    """The relative economic value (Richardson 2000) of protecting whenever p ≥ cost / loss.

    V = (E_reference − E_forecast) / (E_reference − E_perfect), where E is the total expense. With
    a = cost / loss, in units of the loss:

        E_forecast = a · (hits + false alarms) + misses
        E_reference = min(a · rows, events), the cheaper of always and never protecting
        E_perfect = a · events

    The threshold is the ratio itself. It is not optimised on the outcomes.
    """
    hits, false_alarms = warnings_at(probabilities, outcomes, ratios)
    events = outcomes.sum()
    expense = ratios * (hits + false_alarms) + events - hits
    without_forecast = np.minimum(ratios * len(outcomes), events)
    return ratio(without_forecast - expense, without_forecast - ratios * events)


def value_curve(
    probabilities: ArrayLike, outcomes: ArrayLike, ratios: ArrayLike = COST_LOSS_RATIOS
) -> pd.DataFrame:
    """`relative_value` as a table of `cost_loss` and `relative_value`."""
    ratios = np.atleast_1d(ratios).astype(float)
    value = relative_value(*_issued(probabilities, outcomes), ratios)
    return pd.DataFrame({"cost_loss": ratios, "relative_value": value})


def recommended_threshold(
    probabilities: ArrayLike, outcomes: ArrayLike, cost_loss: float | None = None
) -> float:
    """The threshold that costs least at this cost/loss ratio, or without one has the best TSS.

    Give training rows alone, each forecast by a model that did not learn from it. Of thresholds
    that do equally well, the middle one is taken. It is NaN unless both outcomes occur.
    """
    chances, happened = _issued(probabilities, outcomes)
    if happened.all() or not happened.any():
        return np.nan
    # TSS is the value of a forecast to someone whose ratio equals the rate of events.
    cost = happened.mean() if cost_loss is None else cost_loss
    hits, false_alarms = warnings_at(chances, happened, FINE_THRESHOLDS)
    saving = hits - cost * (hits + false_alarms)
    best = FINE_THRESHOLDS[np.isclose(saving, saving.max(), rtol=1e-12)]
    return float(best[len(best) // 2])


def _issued(probabilities: ArrayLike, outcomes: ArrayLike) -> tuple[Floats, Bools]:
    chances, happened = np.asarray(probabilities, float), np.asarray(outcomes, float)
    is_known = ~np.isnan(chances + happened)
    return chances[is_known], happened[is_known] > 0
