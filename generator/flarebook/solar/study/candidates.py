"""Whether a new predictor helps: each method fitted with and without it, on the same rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.learn import ablation
from flarebook.learn.fitting import Learner
from flarebook.learn.splits import Split
from flarebook.run.arrays import Floats
from flarebook.run.errors import ConfigError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.archive.assemble import Archive, load_archive
from flarebook.solar.predictors.registry import PREDICTORS, to_model_scale
from flarebook.solar.read.sharp import KEY
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.methods import Comparison
from flarebook.solar.study.protocols import is_usable
from flarebook.solar.study.sample import Sample

_SOURCE = "solar.candidates"


def load_candidates(settings: SolarSettings, archive: Archive) -> pd.DataFrame:
    """A column for each candidate, for the archive's rows.

    They are read apart from the archive, so that naming one changes no other result.
    """
    if not settings.candidates:
        return pd.DataFrame(index=archive.rows.index)
    again = load_archive(settings.model_copy(update={"predictors": settings.candidates}))
    names = list(dict.fromkeys(again.predictors))
    if not set(KEY) <= set(archive.rows):
        return again.rows[names]
    return archive.rows[KEY].merge(again.rows[[*KEY, *names]], how="left")[names]


def check_candidates(sample: Sample, candidates: pd.DataFrame) -> LeftOut:
    """Refuse one that cannot be tried, and count the rows of the sample that lack each."""
    left_out = []
    for name, values in candidates.items():
        if values.nunique() < 2:
            cause = f"`{name}` has {'one' if values.count() else 'no'} value in the sample"
            raise ConfigError(_SOURCE, cause, "Check its HARPs and times, and `start` and `end`")
        if sample.scope.predictors == (name,):
            cause = f"without `{name}` no predictor is left"
            raise ConfigError(_SOURCE, cause, "Name the others in `predictors`")
        left_out += rows_left_out(f"test of `{name}`", "it has no value", values.isna().sum())
    return left_out


def try_candidates(
    sample: Sample, candidates: pd.DataFrame, comparison: Comparison
) -> Iterator[pd.DataFrame]:
    """For each candidate that has enough rows, the table of `ablation.summary`."""
    for name in map(str, candidates):
        values = to_model_scale(candidates, [name])[name].to_numpy()
        if splits := _where_known(comparison.splits, values, comparison.task.labels):
            table = _try(sample, name, values, comparison, splits)
            if len(table):
                yield table.assign(candidate=name)[["candidate", *table]]


def _where_known(splits: Sequence[Split], values: Floats, labels: np.ndarray) -> list[Split]:
    is_known = np.isfinite(values)
    narrowed = (
        replace(each, train=each.train[is_known[each.train]], test=each.test[is_known[each.test]])
        for each in splits
    )
    return [split for split in narrowed if is_usable(split, labels)]


def _try(
    sample: Sample, name: str, values: Floats, comparison: Comparison, splits: list[Split]
) -> pd.DataFrame:
    ranked, others = comparison.trials[0].probabilities, sample.without([name])
    learners = {
        method: learner
        for method, learner in comparison.learners.items()
        if method in ranked and method != "climatology"
    }
    by_inputs = [(learners, others.features)]
    if "logit_history" in ranked:  # does it add anything to the trends and the past flares?
        by_inputs.append(({"logit_history": Learner.of("logit")}, others.baseline.every_input))
    is_unchanged = name not in sample.scope.predictors and np.isfinite(values).all()
    # A column that Flarebook does not know may span decades, so only its ranks are used.
    tried = ablation.Candidate(name, values, by_rank=name not in PREDICTORS)
    trials = [
        ablation.fit_arms(
            own,
            replace(comparison.task, features=features),
            tried,
            splits,
            without=comparison.trials if is_unchanged else None,
        )
        for own, features in by_inputs
        if own
    ]
    return ablation.summary(trials, comparison.task, splits) if trials else pd.DataFrame()
