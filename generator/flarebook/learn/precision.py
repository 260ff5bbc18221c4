"""Precision and recall, the scores of a search for something rare."""

import numpy as np
import pandas as pd

from flarebook.learn.scores import ratio
from flarebook.run.arrays import Bools, Floats, Ints


def yes_no_scores(yes: Bools, outcomes: Bools) -> dict[str, float]:
    """`accuracy`, `precision`, `recall` and `f1`."""
    hits = np.sum(yes & outcomes)
    return {
        "accuracy": float(ratio(np.sum(yes == outcomes), len(yes))),
        "precision": float(ratio(hits, yes.sum())),
        "recall": float(ratio(hits, outcomes.sum())),
        "f1": float(ratio(2 * hits, yes.sum() + outcomes.sum())),
    }


def precision_recall(scores: Floats, outcomes: Bools) -> pd.DataFrame:
    """`recall`, `precision` and `threshold`, at each threshold that takes in another event."""
    order, ends = _thresholds(scores)
    hits = np.cumsum(outcomes[order])[ends]
    curve = {
        "recall": ratio(hits, hits[-1]),
        "precision": hits / (ends + 1),
        "threshold": scores[order][ends],
    }
    return pd.DataFrame(curve)[np.diff(hits, prepend=0) > 0].reset_index(drop=True)


def precision_at(curve: pd.DataFrame, recall: float) -> float:
    """The precision at the highest threshold that reaches this recall."""
    reached = curve["precision"][curve["recall"] >= recall - 1e-12]
    return float(reached.iloc[0]) if len(reached) else np.nan


def average_precision(scores: Floats, outcomes: Bools, weights: Floats | None = None) -> Floats:
    """The mean over events of the precision at which each is found.

    With `weights` [row, draw], it is worked out for every draw.
    """
    order, ends = _thresholds(scores)
    taken = np.ones(len(scores)) if weights is None else weights[order]
    hits = np.cumsum((taken.T * outcomes[order]).T, axis=0)[ends]
    precision = hits / np.maximum(np.cumsum(taken, axis=0)[ends], 1e-300)
    return ratio(np.sum(precision * np.diff(hits, axis=0, prepend=0), axis=0), hits[-1])


def _thresholds(scores: Floats) -> tuple[Ints, Ints]:
    """The rows by falling score, and the last place in that order of each distinct score."""
    order = np.argsort(-scores, kind="stable")
    return order, np.flatnonzero(np.append(scores[order][1:] != scores[order][:-1], True))
