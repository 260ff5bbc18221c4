"""Scores of whole-disk forecasts, in which no method's figures depend on who else takes part."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap
from flarebook.learn.scores import probability_scores, ratio
from flarebook.learn.splits import stream
from flarebook.solar.archive.grades import CLASSES
from flarebook.solar.scoreboard.baselines import CLIMATOLOGY

FLAREBOOK = "flarebook"
LEAST_SHARE_ISSUED = 0.5
"""A method is scored in a period if it forecast at least this share of the days."""
BLOCK_DAYS = 27
"""Intervals resample runs of days as long as a turn of the Sun, since neighbours are alike."""
LAST_DESIGN_YEAR = 2019
"""The forecaster's inputs and penalties were chosen with no later year in view."""

Years = tuple[int, int]


@dataclass(frozen=True)
class Contest:
    """The forecasts of one class at one lead, on the days that can be scored."""

    issued: pd.DataFrame
    """By date, a column for each method, with gaps where it gave no forecast."""
    outcomes: pd.Series

    def during(self, years: Years) -> "Contest":
        """Those years alone, with the methods that forecast enough of their days."""
        issued = self.issued[self.issued.index.year.to_series().between(*years).to_numpy()]
        takes_part = (issued.notna().mean() >= LEAST_SHARE_ISSUED) | (issued.columns == FLAREBOOK)
        return Contest(issued.loc[:, takes_part], self.outcomes.loc[issued.index])

    @property
    def filled(self) -> pd.DataFrame:
        """Gaps are filled by recent climatology, on which their users would fall back."""
        return self.issued.where(self.issued.notna(), self.issued[CLIMATOLOGY], axis="index")


Contests = Mapping[tuple[str, int], Contest]
"""By class and lead."""


def contests_of(ours: pd.DataFrame, others: pd.DataFrame) -> Contests:
    """From our forecasts with their outcomes, and the rows of every other `method`."""
    every = pd.concat([ours.assign(method=FLAREBOOK), others])
    contests = {}
    for lead, rows in every.groupby("lead_days"):
        known = ours[ours["lead_days"] == lead].set_index("date")
        for target in CLASSES:
            issued = rows.pivot(index="date", columns="method", values=f"p_{target}")
            issued = issued.reindex(known[f"observed_{target}"].dropna().index)
            if len(issued := issued.dropna(subset=CLIMATOLOGY)):
                outcomes = known.loc[issued.index, f"observed_{target}"].astype(bool)
                contests[target, int(lead)] = Contest(issued.astype(float), outcomes)
    return contests


def period_name(years: Years) -> str:
    return str(years[0]) if years[0] == years[1] else f"{years[0]}-{years[1]}"


def spans_of(contests: Contests) -> dict[str, Years]:
    """For each method, the first and last year in which it forecast enough days to be scored."""
    years: dict[str, set[int]] = {}
    for contest in contests.values():
        shares = contest.issued.notna().groupby(contest.issued.index.year).mean()
        for method, share in shares.items():
            years.setdefault(str(method), set()).update(share.index[share >= LEAST_SHARE_ISSUED])
    return {method: (min(own), max(own)) for method, own in years.items() if own}


def score_table(contests: Contests, periods: list[Years], seed: int) -> pd.DataFrame:
    """The `scores` of `OutlookResults`."""
    return pd.concat(_score_tables(contests, periods, seed), ignore_index=True)


def _score_tables(contests: Contests, periods: list[Years], seed: int) -> Iterator[pd.DataFrame]:
    for years in periods:
        period = period_name(years)
        calendar = pd.date_range(f"{years[0]}-01-01", f"{years[1]}-12-31")
        runs = bootstrap.resample_blocks(len(calendar), BLOCK_DAYS, stream(seed, period))
        for (target, lead), whole in contests.items():
            if len((contest := whole.during(years)).outcomes):
                scores = _scores(contest, runs, calendar.get_indexer(contest.outcomes.index))
                keys = pd.DataFrame({"period": period, "target": target, "lead_days": lead}, [0])
                yield keys.merge(scores, how="cross")


def _scores(contest: Contest, runs: bootstrap.Resamples, days: np.ndarray) -> pd.DataFrame:
    filled, outcomes = contest.filled, contest.outcomes.to_numpy()
    scores = pd.DataFrame(
        [probability_scores(chances, outcomes) for chances in filled.to_numpy().T], filled.columns
    )
    scores = scores.assign(
        days=len(outcomes),
        event_days=outcomes.sum(),
        days_issued=contest.issued.count(),
        mean_forecast=filled.mean(),
    )
    too_few = bootstrap.are_too_few(min(outcomes.sum(), (~outcomes).sum()))
    skill = pd.DataFrame(
        runs.brier_skill(days, filled.to_numpy().T, outcomes).T, None, scores.index
    )
    gains, gain_draws = _gains(contest, runs, days)
    intervals = bootstrap.interval(skill, "bss").join(bootstrap.interval(gain_draws, "gain"))
    intervals["rank"] = scores["bs"].rank(method="min")
    scores = scores.join(gains).join(intervals * (np.nan if too_few else 1))
    scores.loc[FLAREBOOK, ["gain", "gain_low", "gain_high"]] = np.nan
    scores = scores.assign(too_few_events=too_few).astype({"rank": "Int64"})
    return scores.sort_values("bs", kind="stable").rename_axis("method").reset_index()


def _gains(
    contest: Contest, runs: bootstrap.Resamples, days: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Flarebook against each method on the days that both forecast: as found, and in each draw."""
    errors = contest.issued.sub(contest.outcomes.astype(float), axis="index") ** 2
    theirs = errors.where(errors[FLAREBOOK].notna(), axis="index")
    ours = (theirs * 0).add(errors[FLAREBOOK], axis="index")
    gains = pd.DataFrame({"own_bs": theirs.mean(), "flarebook_bs": ours.mean()})
    gains["gain"] = 1 - ratio(gains["flarebook_bs"], gains["own_bs"])
    totals = np.split(runs.totals(days, np.hstack([ours.fillna(0), theirs.fillna(0)]).T), 2)
    return gains, pd.DataFrame(1 - ratio(*totals).T, columns=errors.columns)
