"""The tables that compare the methods for one target under one protocol."""

from collections.abc import Sequence

import pandas as pd

from flarebook.learn import bootstrap, comparison, ranking
from flarebook.learn.splits import stream
from flarebook.learn.trials import Trial, unconverged_fits
from flarebook.run.arrays import Bools
from flarebook.solar.clock import is_at_cadence
from flarebook.solar.study import paper
from flarebook.solar.study.entrants import Contest, as_text
from flarebook.solar.study.sample import Sample

Tables = dict[str, pd.DataFrame]
"""Parts of the results' tables, under the names of their fields."""


def midnights(sample: Sample) -> Bools | None:
    if "record_time" not in sample.rows:
        return None
    return is_at_cadence(sample.rows, 24).to_numpy()


def compare(contest: Contest, is_midnight: Bools | None) -> Tables:
    trials, task = contest.trials, contest.task
    resamples = bootstrap.resample_groups(task.groups, stream(contest.splits[0].seed, "bootstrap"))
    skill = comparison.skill_table(trials)
    tables = _ranking(trials, resamples, comparison.event_units(trials, task.groups))
    # A reliable forecast has its best TSS when it warns at the rate of events.
    training_rates = [task.labels[split.train].mean() for split in contest.splits]
    tables |= {
        "skill": skill,
        "roc": comparison.roc_table(trials),
        "reliability": comparison.reliability_table(trials),
        "decisions": comparison.decision_table(trials),
        "recommended": comparison.decisions_at(trials, training_rates),
        "value": comparison.value_table(trials),
    }
    # The paper's index depends on who competes, so it is given for its own six or not at all.
    if set(paper.RANKED) <= set(skill["method"]) and not tables["scores"]["too_few_events"].any():
        tables |= _as_in_the_paper(skill, trials, resamples)
    return tables | _at_midnight(trials, is_midnight) | _record(contest)


def _ranking(trials: Sequence[Trial], resamples: bootstrap.Resamples, event_units: int) -> Tables:
    scores = comparison.score_table(trials).set_index("method")
    draws = comparison.bss_draws(trials, resamples)
    if too_few := bootstrap.are_too_few(event_units):
        draws[:] = float("nan")
    differences = bootstrap.paired(scores["bss"], draws, "flarebook", "difference")
    differences = differences.drop("flarebook").assign(too_few_events=too_few)
    further = ranking.family_margins(scores["bss"], draws).assign(
        repeats=len(trials),
        event_units=event_units,
        unconverged=unconverged_fits(trials, scores.index),
    )
    return {
        "scores": bootstrap.ranked(scores, draws, event_units).join(further, on="method"),
        "differences": differences.rename_axis("method").reset_index(),
    }


def _as_in_the_paper(
    skill: pd.DataFrame, trials: Sequence[Trial], resamples: bootstrap.Resamples
) -> Tables:
    skill = skill[skill["method"].isin(paper.RANKED)]
    composite = ranking.composite_ranking(skill)
    return {
        "ranking": composite,
        "shares": ranking.top_shares(composite),
        "method_shares": ranking.top_shares(composite, by="method"),
        "tests": ranking.best_against_second(skill, trials, resamples),
    }


def _at_midnight(trials: Sequence[Trial], is_midnight: Bools | None) -> Tables:
    daily = [] if is_midnight is None else [trial.among(is_midnight) for trial in trials]
    daily = [trial for trial in daily if trial.outcomes.any() and not trial.outcomes.all()]
    if not daily:
        return {}
    return {
        "midnight": comparison.peak_table(daily),
        "midnight_skill": comparison.skill_table(daily),
    }


def _record(contest: Contest) -> Tables:
    """How the methods were set, and which failed."""
    taken = pd.DataFrame(
        [(name, as_text(own)) for trial in contest.trials for name, own in trial.chosen.items()],
        columns=["method", "candidate"],
    )
    optional = {
        "choices": taken.groupby(["method", "candidate"]).size().reset_index(name="repeats"),
        "unranked": pd.DataFrame(list(contest.failures.items()), columns=["method", "reason"]),
        "tuning": contest.tuning,
    }
    parameters = paper.settings_table(contest.settings, tuned=contest.tuning is not None)
    return {"parameters": parameters} | {
        name: table for name, table in optional.items() if table is not None and len(table)
    }
