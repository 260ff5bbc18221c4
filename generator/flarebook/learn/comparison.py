"""Tables of each method's scores, as the mean and standard deviation over the splits."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn import decisions, scores
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Bools, Floats

_Score = Callable[[Floats, Bools], Mapping[str, Floats | float]]


def score_table(trials: Sequence[Trial], thresholds: Floats | None = None) -> pd.DataFrame:
    """`method`, and the mean `auc`, `bs` and `bss`, each with `_std`.

    With a threshold for each trial, it also has `acc`, `tss` and `hss` there.
    """
    if thresholds is None:
        return _summary(trials, scores.probability_scores)
    return _summary(trials, [partial(_scores_at, threshold) for threshold in thresholds])


def skill_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`method`, `threshold`, and the mean `acc`, `tss` and `hss`, each with `_std`."""
    return _summary(trials, scores.skill_profile, threshold=scores.THRESHOLDS)


def roc_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`method`, `pofd`, and the mean `pod` and `threshold`, each with `_std`."""
    return _summary(trials, scores.roc_curve, pofd=scores.FALSE_ALARM_GRID)


def reliability_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`method`, `bin`, `forecast`, `observed`, `observed_std` and `count`, for bins in use."""
    table = _summary(trials, scores.reliability, bin=scores.BIN_CENTRES)
    table = table[table["count"] > 0].drop(columns=["forecast_std", "count_std"])
    return table.reset_index(drop=True)


def peak_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`score_table`, with `tss` and `hss` at the threshold where the mean of each is highest."""
    table, skill = score_table(trials), skill_table(trials)
    for metric in ("tss", "hss"):
        by_threshold = skill[metric].fillna(-1).to_numpy().reshape(len(table), -1)
        peaks = np.arange(len(table)) * by_threshold.shape[1] + by_threshold.argmax(axis=1)
        for name in (metric, f"{metric}_std"):
            table[name] = skill[name].to_numpy()[peaks]
    return table


def decision_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`method`, and the mean of `decisions.decision_table`."""
    table = _summary(trials, decisions.decision_scores, threshold=decisions.FINE_THRESHOLDS)
    return _means(table)


def decisions_at(trials: Sequence[Trial], thresholds: Sequence[float]) -> pd.DataFrame:
    """The columns of `decision_table`, at one given threshold for each trial."""

    def at(threshold: float, probabilities: Floats, outcomes: Bools) -> dict[str, Floats]:
        own = np.array([threshold])
        return {"threshold": own} | decisions.decision_scores(probabilities, outcomes, own)

    return _means(_summary(trials, [partial(at, threshold) for threshold in thresholds]))


def value_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`method`, `cost_loss`, and the mean `relative_value` with its `_std`."""
    ratios = decisions.COST_LOSS_RATIOS

    def value(probabilities: Floats, outcomes: Bools) -> dict[str, Floats]:
        return {"relative_value": decisions.relative_value(probabilities, outcomes, ratios)}

    return _summary(trials, value, cost_loss=ratios)


def mean_of_known(arrays: Sequence[Floats] | Floats) -> Floats:
    """The mean over trials, less those in which a score is undefined."""
    return scores.ratio(np.nansum(arrays, axis=0), np.isfinite(arrays).sum(axis=0))


def _scores_at(threshold: float, probabilities: Floats, outcomes: Bools) -> dict[str, float]:
    counts = scores.contingency(scores.says_yes(probabilities, threshold), outcomes).sum(axis=1)
    categorical = {name: float(x) for name, x in scores.categorical_scores(*counts).items()}
    return scores.probability_scores(probabilities, outcomes) | categorical


def _summary(trials: Sequence[Trial], score: _Score | list[_Score], **axis: Floats) -> pd.DataFrame:
    """The mean and deviation of a score over the trials. A list gives one for each trial."""
    methods = list(trials[0].probabilities)
    of_trials = score if isinstance(score, list) else [score] * len(trials)
    results = [
        [own(trial.probabilities[method], trial.outcomes) for method in methods]
        for trial, own in zip(trials, of_trials, strict=True)
    ]
    steps = max(map(len, axis.values()), default=1)
    columns = {"method": np.repeat(methods, steps)}
    columns |= {name: np.tile(values, len(methods)) for name, values in axis.items()}
    for name in results[0][0]:
        values = np.array([np.hstack([each[name] for each in row]) for row in results], float)
        mean, known = mean_of_known(values), np.isfinite(values).sum(axis=0)
        variance = scores.ratio(np.nansum((values - mean) ** 2, axis=0), np.maximum(known - 1, 0))
        columns |= {name: mean, f"{name}_std": np.sqrt(variance)}
    return pd.DataFrame(columns)


def _means(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=table.filter(like="_std").columns)
