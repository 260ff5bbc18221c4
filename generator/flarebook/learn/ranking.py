"""The one ranking of probability forecasts: scores, their intervals, and paired differences.

`verify`, both studies and the scoreboard all call `evaluate`. Every method is scored in the same
resamples of the test rows, so the difference between two methods is paired.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap, scores
from flarebook.learn.bootstrap import Resamples
from flarebook.learn.comparison import mean_of_known, score_table
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Floats

PAIRED_SCORES = ("bss", "tss", "auc")
DIFFERENCE_COLUMNS = [
    f"{score}_difference{end}" for score in PAIRED_SCORES for end in ("", "_low", "_high")
]


@dataclass(frozen=True)
class Evaluation:
    """Each method's mean scores over the trials, as measured and in every resample."""

    scores: pd.DataFrame
    """By method: `auc`, `bs`, `bss`, `acc`, `tss` and `hss`, each with `_std`."""
    draws: dict[str, pd.DataFrame]
    """For each resampled score: a row for each resample, and a column for each method."""
    event_units: int
    """How many regions, stars or days of a typical trial have the rarer outcome."""
    widening: float
    """The factor by which `bootstrap.widening` spreads the draws."""

    @property
    def too_few_events(self) -> bool:
        return self.event_units < bootstrap.FEWEST_EVENT_UNITS

    def with_score(self, name: str, values: pd.Series, draws: pd.DataFrame) -> "Evaluation":
        """Add a score and its draws, which are moved away from the score by the `widening`."""
        spread = (draws - values) * (np.nan if self.too_few_events else self.widening)
        return replace(
            self,
            scores=self.scores.assign(**{name: values}),
            draws=self.draws | {name: (spread + values)[draws.columns]},
        )

    def ranking(self, by: str = "bss", unranked: Collection[str] = ()) -> pd.DataFrame:
        """A row for each `method`, the best first, with its `rank` and its gap to the first.

        The `unranked` methods come last, without either. With too few events, no method has a
        rank or an interval, and all are `tied`.
        """
        ordered = self.scores.sort_values(by, ascending=False, kind="stable")
        is_unranked = ordered.index.isin(unranked)
        values, draws = ordered.loc[~is_unranked, by], self.draws[by]
        table = pd.concat([ordered[~is_unranked], ordered[is_unranked]])
        table = table.join(bootstrap.interval(draws, by).clip(upper=1))  # widening may pass 1
        places = values.rank(method="min", ascending=False) * (np.nan if self.too_few_events else 1)
        table["rank"] = places.reindex(table.index).astype("Int64")
        leader = values.index[0] if len(values) else table.index[0]
        gaps = bootstrap.paired(table[by], draws, leader, "behind")
        gaps.loc[table.index.isin(unranked)] = [np.nan, np.nan, np.nan, False]
        table = table.join(gaps).assign(too_few_events=self.too_few_events)
        return table.rename_axis("method").reset_index()

    def differences(self, against: str) -> pd.DataFrame:
        """By method: its BSS, TSS and AUC minus those of `against`, with 95% intervals."""
        methods = list(self.scores.index)
        return self.paired_differences(methods, [against] * len(methods)).set_axis(
            self.scores.index
        )

    def all_differences(self) -> pd.DataFrame:
        """`against`, `method` and the `differences`, for every two methods in both orders."""
        pairs = pd.DataFrame(permutations(self.scores.index, 2), columns=["against", "method"])
        return pairs.join(self.paired_differences(list(pairs["method"]), list(pairs["against"])))

    def paired_differences(self, methods: list[str], rivals: list[str]) -> pd.DataFrame:
        """The `DIFFERENCE_COLUMNS`. Row i is the scores of `methods[i]` minus `rivals[i]`."""
        parts = []
        for score in PAIRED_SCORES:
            values, draws, name = self.scores[score], self.draws[score], f"{score}_difference"
            parts.append(pd.Series(values[methods].array - values[rivals].array, name=name))
            gaps = pd.DataFrame(draws[methods].to_numpy() - draws[rivals].to_numpy())
            parts.append(bootstrap.interval(gaps, name))
        return pd.concat(parts, axis="columns")


def evaluate(
    trials: Sequence[Trial],
    resamples: Resamples,
    thresholds: float | Sequence[float] = 0.5,
    resampled: Collection[str] = PAIRED_SCORES,
) -> Evaluation:
    """Score the trials' methods. `thresholds`, one or one for each trial, are for ACC, TSS and HSS.

    Only the `resampled` scores, of BSS, AUC, ACC, TSS and HSS, get intervals.
    """
    at = np.broadcast_to(thresholds, len(trials))
    counts = np.array([resamples.count_units(trial.rows, trial.outcomes) for trial in trials])
    units, *effective_units = np.median(counts, axis=0)
    table = score_table(trials, at).set_index("method")
    evaluation = Evaluation(table, {}, int(units), bootstrap.widening(*effective_units))
    for score in resampled:
        draws = [_draws(score, *each, resamples) for each in zip(trials, at, strict=True)]
        by_method = pd.DataFrame(mean_of_known(draws).T, columns=table.index)
        evaluation = evaluation.with_score(score, table[score], by_method)
    return evaluation


def side_by_side(evaluations: Sequence[Evaluation]) -> Evaluation:
    """Join the evaluations of methods that were scored on different rows."""
    draws = {
        score: pd.concat([each.draws[score] for each in evaluations], axis="columns")
        for score in evaluations[0].draws
    }
    largest = max(evaluations, key=lambda each: each.event_units)
    return replace(largest, scores=pd.concat([each.scores for each in evaluations]), draws=draws)


def _draws(score: str, trial: Trial, threshold: float, resamples: Resamples) -> Floats:
    """The score on one trial, as [method, draw]."""
    probabilities = np.array([*trial.probabilities.values()])
    if score == "bss":
        return resamples.brier_skill(trial.rows, probabilities, trial.outcomes)
    if score == "auc":
        return resamples.area_under_roc(trial.rows, probabilities, trial.outcomes)
    yes = scores.says_yes(probabilities, threshold)
    return resamples.categorical_scores(trial.rows, yes, trial.outcomes)[score]
