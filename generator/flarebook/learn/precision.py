"""Precision and recall, the scores of a search for something rare."""

import numpy as np
import pandas as pd

from flarebook.learn.scores import ratio
from flarebook.run.arrays import Bools, Floats


def yes_no_scores(yes: Bools, outcomes: Bools) -> dict[str, float]:
    """`accuracy`, `precision`, `recall` and `f1`."""
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    names = ("precision", "recall", "f1")
    if not len(yes):
        return dict.fromkeys(("accuracy", *names), np.nan)
    found = precision_recall_fscore_support(outcomes, yes, average="binary", zero_division=np.nan)
    return {"accuracy": accuracy_score(outcomes, yes)} | dict(zip(names, found[:3], strict=True))


def precision_recall(scores: Floats, outcomes: Bools) -> pd.DataFrame:
    """`recall`, `precision` and `threshold`, at each threshold that takes in another event."""
    from sklearn.metrics import precision_recall_curve

    if not outcomes.any():
        return pd.DataFrame(columns=["recall", "precision", "threshold"], dtype=float)
    precision, recall, thresholds = precision_recall_curve(outcomes, np.nan_to_num(scores))
    curve = pd.DataFrame(
        {"recall": recall[:-1], "precision": precision[:-1], "threshold": thresholds}
    )
    return curve[np.diff(recall) < 0][::-1].reset_index(drop=True)


def precision_at(curve: pd.DataFrame, recall: float) -> float:
    """The precision at the highest threshold that reaches this recall."""
    reached = curve["precision"][curve["recall"] >= recall - 1e-12]
    return float(reached.iloc[0]) if len(reached) else np.nan


def average_precision(scores: Floats, outcomes: Bools, weights: Floats | None = None) -> Floats:
    """AP = Σ (Rₙ − Rₙ₋₁) Pₙ, for the recall R and the precision P at each threshold n.

    With `weights` [row, draw], it is worked out for every draw at once, which scikit-learn
    cannot do.
    """
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.append(scores[order][1:] != scores[order][:-1], True))
    taken = np.ones(len(scores)) if weights is None else weights[order]
    hits = np.cumsum((taken.T * outcomes[order]).T, axis=0)[ends]
    precision = hits / np.maximum(np.cumsum(taken, axis=0)[ends], 1e-300)
    return ratio(np.sum(precision * np.diff(hits, axis=0, prepend=0), axis=0), hits[-1])
