"""The tables that compare the methods for one target under one protocol."""

from collections.abc import Sequence

import pandas as pd

from flarebook.learn import bootstrap, composite, ranking
from flarebook.learn import comparison as summaries
from flarebook.learn.fitting import training_rates, unconverged_fits
from flarebook.learn.methods import describe_method
from flarebook.learn.split_forecasts import is_split_unknown
from flarebook.learn.splits import stream
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Bools
from flarebook.solar.clock import is_at_cadence
from flarebook.solar.study import paper
from flarebook.solar.study.methods import Comparison, as_text
from flarebook.solar.study.sample import Sample

_RIVAL_FAMILIES = {"ml": ["statistics"], "statistics": ["ml"], "contributed": ["ml", "statistics"]}

Tables = dict[str, pd.DataFrame]
"""Parts of the results' tables, under the names of their fields."""


def midnights(sample: Sample) -> Bools | None:
    if "record_time" not in sample.rows:
        return None
    return is_at_cadence(sample.rows, 24).to_numpy()


def compare(comparison: Comparison, is_midnight: Bools | None) -> Tables:
    trials, task = comparison.trials, comparison.task
    resamples = bootstrap.resample_groups(
        task.groups, stream(comparison.splits[0].seed, "bootstrap")
    )
    skill = summaries.skill_table(trials)
    thresholds = training_rates(task, comparison.splits)
    tables = _ranking(ranking.evaluate(trials, resamples, thresholds), trials)
    tables |= {
        "skill": skill,
        "roc": summaries.roc_table(trials),
        "reliability": summaries.reliability_table(trials),
        "decisions": summaries.decision_table(trials),
        "recommended": summaries.decisions_at(trials, thresholds),
        "value": summaries.value_table(trials),
    }
    # The paper's index depends on which methods are ranked, so it needs exactly the paper's six.
    if set(paper.RANKED) <= set(skill["method"]) and not tables["scores"]["too_few_events"].any():
        tables |= _as_in_the_paper(skill, trials, resamples)
    return tables | _at_midnight(trials, is_midnight) | _record(comparison)


def family_margins(bss: pd.Series, draws: pd.DataFrame) -> pd.DataFrame:
    """Each method's `rival` and its paired `margin` over it, with an interval.

    The rival of machine learning is the best of statistics, and the reverse. That of a user's
    method is the best of both.
    """
    family = bss.index.map(lambda name: describe_method(name).family)
    parts = []
    for own, others in _RIVAL_FAMILIES.items():
        if own in family and family.isin(others).any():
            rival, names = bss[family.isin(others)].idxmax(), bss.index[family == own]
            margin = bootstrap.interval(draws[names].sub(draws[rival], axis="index"), "margin")
            parts.append(margin.assign(rival=rival, margin=bss[names] - bss[rival]))
    columns = ["rival", "margin", "margin_low", "margin_high"]
    return (pd.concat(parts) if parts else pd.DataFrame()).reindex(index=bss.index, columns=columns)


def _ranking(evaluation: ranking.Evaluation, trials: Sequence[Trial]) -> Tables:
    bss, draws = evaluation.scores["bss"], evaluation.draws["bss"]
    apart = list(filter(is_split_unknown, bss.index))
    too_few = {"too_few_events": evaluation.too_few_events}
    further = family_margins(bss.drop(apart), draws).reindex(bss.index)
    further = further.assign(
        repeats=len(trials),
        event_units=evaluation.event_units,
        unconverged=unconverged_fits(trials, bss.index),
        split_unknown=bss.index.isin(apart),
    )
    # The scores at a threshold are in `recommended`.
    scores = evaluation.ranking(unranked=apart).filter(regex="^(?!acc|tss|hss)")
    differences = bootstrap.paired(bss, draws, "flarebook", "difference").drop("flarebook")
    return {
        "scores": scores.join(further, on="method"),
        "differences": differences.assign(**too_few).reset_index(),
        "pairs": evaluation.all_differences().assign(**too_few),
    }


def _as_in_the_paper(
    skill: pd.DataFrame, trials: Sequence[Trial], resamples: bootstrap.Resamples
) -> Tables:
    skill = skill[skill["method"].isin(paper.RANKED)]
    ranked = composite.composite_ranking(skill)
    return {
        "ranking": ranked,
        "shares": composite.top_shares(ranked),
        "method_shares": composite.top_shares(ranked, by="method"),
        "tests": composite.best_against_second(skill, trials, resamples),
    }


def _at_midnight(trials: Sequence[Trial], is_midnight: Bools | None) -> Tables:
    daily = [] if is_midnight is None else [trial.among(is_midnight) for trial in trials]
    daily = [trial for trial in daily if trial.outcomes.any() and not trial.outcomes.all()]
    if not daily:
        return {}
    return {
        "midnight": summaries.peak_table(daily),
        "midnight_skill": summaries.skill_table(daily),
    }


def _record(comparison: Comparison) -> Tables:
    """How the methods were set, and which failed."""
    taken = pd.DataFrame(
        [(name, as_text(own)) for trial in comparison.trials for name, own in trial.chosen.items()],
        columns=["method", "candidate"],
    )
    optional = {
        "choices": taken.groupby(["method", "candidate"]).size().reset_index(name="repeats"),
        "unranked": pd.DataFrame(list(comparison.failures.items()), columns=["method", "reason"]),
        "tuning": comparison.tuning,
    }
    parameters = paper.settings_table(comparison.settings, tuned=comparison.tuning is not None)
    return {"parameters": parameters} | {
        name: table for name, table in optional.items() if table is not None and len(table)
    }
