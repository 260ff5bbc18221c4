"""The Monte Carlo comparison: every method on the same splits, and the tables that sum it up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap, scores
from flarebook.learn.fitting import Competitor
from flarebook.learn.splits import Split
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached_map


@dataclass(frozen=True)
class Trial:
    """One replication's forecasts."""

    rows: Ints
    outcomes: Bools
    probabilities: dict[str, Floats]
    """By method."""

    def among(self, chosen: Bools) -> "Trial":
        """The same, for the test rows that are `chosen` among all rows."""
        kept = chosen[self.rows]
        forecasts = {method: values[kept] for method, values in self.probabilities.items()}
        return Trial(self.rows[kept], self.outcomes[kept], forecasts)


def run_trials(
    competitors: Mapping[str, Competitor], labels: Bools, splits: Sequence[Split], description: str
) -> list[Trial]:
    """Fit every competitor on every split, in parallel, with one cache entry for each split."""
    return list(cached_map(partial(run_trial, competitors, labels), splits, description))


def run_trial(competitors: Mapping[str, Competitor], labels: Bools, split: Split) -> Trial:
    forecasts = {name: fit(split).astype(np.float32) for name, fit in competitors.items()}
    return Trial(split.test, labels[split.test], forecasts)


def score_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`method`, and the mean `auc`, `bs` and `bss`, each with `_std`."""
    return _summary(trials, scores.probability_scores)


def skill_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`method`, `threshold`, and the mean `acc`, `tss` and `hss`, each with `_std`."""
    return _summary(trials, scores.skill_profile, threshold=scores.THRESHOLDS)


def roc_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`method`, `pofd`, and the mean `pod` with `pod_std`."""

    def sampled(probabilities: Floats, outcomes: Bools) -> dict[str, Floats]:
        curve = scores.roc_curve(probabilities, outcomes)
        return {"pod": np.interp(scores.FALSE_ALARM_GRID, *curve)}

    return _summary(trials, sampled, pofd=scores.FALSE_ALARM_GRID)


def reliability_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`method`, `bin`, `forecast`, `observed`, `observed_std` and `count`, for bins in use."""
    table = _summary(trials, scores.reliability, bin=scores.BIN_CENTRES)
    table = table[table["count"] > 0].drop(columns=["forecast_std", "count_std"])
    return table.reset_index(drop=True)


def peak_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """`score_table`, with `tss` and `hss` at the threshold where the mean of each is highest."""
    table, skill = score_table(trials), skill_table(trials)
    for metric in ("tss", "hss"):
        peaks = skill.sort_values(metric, ascending=False).drop_duplicates("method")
        table = table.merge(peaks[["method", metric, f"{metric}_std"]], on="method")
    return table


def bss_draws(trials: Sequence[Trial], resamples: bootstrap.Resamples) -> pd.DataFrame:
    """Each method's (a column's) mean BSS over the trials, in each resample (a row)."""
    draws = [
        resamples.brier_skill(trial.rows, np.array([*trial.probabilities.values()]), trial.outcomes)
        for trial in trials
    ]
    return pd.DataFrame(mean_of_known(draws).T, columns=[*trials[0].probabilities])


def mean_of_known(arrays: Sequence[Floats]) -> Floats:
    """The mean over trials, less those in which a score is undefined."""
    return scores.ratio(np.nansum(arrays, axis=0), np.isfinite(arrays).sum(axis=0))


def _summary(
    trials: Sequence[Trial],
    score: Callable[[Floats, Bools], Mapping[str, Floats | float]],
    **axis: Floats,
) -> pd.DataFrame:
    tables = []
    for method in trials[0].probabilities:
        results = [score(trial.probabilities[method], trial.outcomes) for trial in trials]
        columns = {"method": method, **axis}
        for name in results[0]:
            values = pd.DataFrame(np.vstack([result[name] for result in results]))
            columns |= {name: values.mean(), f"{name}_std": values.std()}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)
