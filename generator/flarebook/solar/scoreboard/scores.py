"""Scores of whole-disk forecasts, in which no method's scores depend on who else takes part."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap, ranking
from flarebook.learn.scores import ratio
from flarebook.learn.splits import stream
from flarebook.learn.trial import Trial
from flarebook.solar.archive.grades import CLASSES
from flarebook.solar.scoreboard.baselines import CLIMATOLOGY

FLAREBOOK = "flarebook"
LEAST_SHARE_ISSUED = 0.5
"""A method is scored in a period if it forecast at least this share of the days."""
BLOCK_DAYS = 27
"""The block bootstrap uses one solar rotation, since neighbouring days are correlated."""
LAST_DESIGN_YEAR = 2019
"""The forecaster's inputs and penalties were chosen on data up to this year."""
_COLUMNS = [
    *("method", "auc", "bs", "bss", "days", "event_days", "days_issued", "mean_forecast"),
    *("own_bs", "flarebook_bs", "gain", "bss_low", "bss_high", "gain_low", "gain_high"),
    *("rank", "too_few_events", "tied"),
]

Years = tuple[int, int]


@dataclass(frozen=True)
class DailyForecasts:
    """The forecasts of one class at one lead, on the days that can be scored."""

    issued: pd.DataFrame
    """By date, a column for each method, with gaps where it gave no forecast."""
    outcomes: pd.Series

    def during(self, years: Years) -> "DailyForecasts":
        """Those years alone, with the methods that forecast enough of their days."""
        issued = self.issued[self.issued.index.year.to_series().between(*years).to_numpy()]
        takes_part = (issued.notna().mean() >= LEAST_SHARE_ISSUED) | (issued.columns == FLAREBOOK)
        return DailyForecasts(issued.loc[:, takes_part], self.outcomes.loc[issued.index])

    @property
    def filled(self) -> pd.DataFrame:
        """Gaps are filled by recent climatology, on which their users would fall back."""
        return self.issued.where(self.issued.notna(), self.issued[CLIMATOLOGY], axis="index")


ByClassAndLead = Mapping[tuple[str, int], DailyForecasts]


def by_class_and_lead(ours: pd.DataFrame, others: pd.DataFrame) -> ByClassAndLead:
    """From our forecasts with their outcomes, and the rows of every other `method`."""
    every = pd.concat([ours.assign(method=FLAREBOOK), others])
    forecasts = {}
    for lead, rows in every.groupby("lead_days"):
        known = ours[ours["lead_days"] == lead].set_index("date")
        for target in CLASSES:
            issued = rows.pivot(index="date", columns="method", values=f"p_{target}")
            issued = issued.reindex(known[f"observed_{target}"].dropna().index)
            if len(issued := issued.dropna(subset=CLIMATOLOGY)):
                outcomes = known.loc[issued.index, f"observed_{target}"].astype(bool)
                forecasts[target, int(lead)] = DailyForecasts(issued.astype(float), outcomes)
    return forecasts


def period_name(years: Years) -> str:
    return str(years[0]) if years[0] == years[1] else f"{years[0]}-{years[1]}"


def spans_of(forecasts: ByClassAndLead) -> dict[str, Years]:
    """For each method, the first and last year in which it forecast enough days to be scored."""
    years: dict[str, set[int]] = {}
    for daily in forecasts.values():
        shares = daily.issued.notna().groupby(daily.issued.index.year).mean()
        for method, share in shares.items():
            years.setdefault(str(method), set()).update(share.index[share >= LEAST_SHARE_ISSUED])
    return {method: (min(own), max(own)) for method, own in years.items() if own}


def score_table(forecasts: ByClassAndLead, periods: list[Years], seed: int) -> pd.DataFrame:
    """The `scores` of `OutlookResults`."""
    return pd.concat(_score_tables(forecasts, periods, seed), ignore_index=True)


def _score_tables(
    forecasts: ByClassAndLead, periods: list[Years], seed: int
) -> Iterator[pd.DataFrame]:
    for years in periods:
        period = period_name(years)
        calendar = pd.date_range(f"{years[0]}-01-01", f"{years[1]}-12-31")
        runs = bootstrap.resample_blocks(len(calendar), BLOCK_DAYS, stream(seed, period))
        for (target, lead), whole in forecasts.items():
            if len((daily := whole.during(years)).outcomes):
                scores = _scores(daily, runs, calendar.get_indexer(daily.outcomes.index))
                keys = pd.DataFrame({"period": period, "target": target, "lead_days": lead}, [0])
                yield keys.merge(scores, how="cross")


def _scores(daily: DailyForecasts, runs: bootstrap.Resamples, days: np.ndarray) -> pd.DataFrame:
    filled, outcomes = daily.filled, daily.outcomes.to_numpy()
    trial = Trial(days, outcomes, dict(zip(filled.columns, filled.to_numpy().T, strict=True)))
    evaluation = ranking.evaluate([trial], runs, resampled=["bss"])
    gains, draws = _gains(daily, runs, days)
    draws = evaluation.with_score("gain", gains["gain"], draws).draws["gain"]
    # The draws are widened where events are few, but no gain can exceed 1.
    gains = gains.join(bootstrap.interval(draws, "gain").clip(upper=1))
    gains.loc[FLAREBOOK, ["gain", "gain_low", "gain_high"]] = np.nan
    counts = gains.assign(
        days=len(outcomes),
        event_days=outcomes.sum(),
        days_issued=daily.issued.count(),
        mean_forecast=filled.mean(),
    )
    # The Brier score gives the same order as BSS, and is also defined in a period without flares.
    table = evaluation.ranking().sort_values("bs", kind="stable", ignore_index=True)
    return table.join(counts, on="method")[_COLUMNS]


def _gains(
    daily: DailyForecasts, runs: bootstrap.Resamples, days: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Flarebook's gain over each method, as measured and in each bootstrap draw.

    The gain is 1 − BS(Flarebook) / BS(method), on the days that both forecast.
    """
    errors = daily.issued.sub(daily.outcomes.astype(float), axis="index") ** 2
    theirs = errors.where(errors[FLAREBOOK].notna(), axis="index")
    ours = (theirs * 0).add(errors[FLAREBOOK], axis="index")
    gains = pd.DataFrame({"own_bs": theirs.mean(), "flarebook_bs": ours.mean()})
    gains["gain"] = 1 - ratio(gains["flarebook_bs"], gains["own_bs"])
    totals = np.split(runs.totals(days, np.hstack([ours.fillna(0), theirs.fillna(0)]).T), 2)
    return gains, pd.DataFrame(1 - ratio(*totals).T, columns=errors.columns)
