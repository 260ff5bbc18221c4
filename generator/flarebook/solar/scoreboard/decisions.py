"""Reliability, thresholds and economic value of the forecasts for the next day."""

from collections import defaultdict

import pandas as pd

from flarebook.learn.decisions import decision_table, recommended_threshold, value_curve
from flarebook.learn.scores import reliability
from flarebook.solar.scoreboard.baselines import PERSISTENCE
from flarebook.solar.scoreboard.scores import FLAREBOOK, ByClassAndLead, Years, period_name

NEXT = "next"
"""The period of the threshold that is recommended for the days to come."""


def decision_tables(forecasts: ByClassAndLead, years: Years) -> dict[str, pd.DataFrame]:
    """`reliability`, `decisions` and `value` over these years; `thresholds` year by year; and
    `threshold_choice`, from which the next threshold is taken."""
    parts = defaultdict(list)
    for (target, lead), whole in forecasts.items():
        if lead > 1:
            continue
        daily = whole.during(years)
        for method, chances in daily.filled.drop(columns=PERSISTENCE, errors="ignore").items():
            pair = chances.to_numpy(), daily.outcomes.to_numpy()
            tables = {
                "reliability": pd.DataFrame(reliability(*pair)).dropna(),
                "decisions": decision_table(*pair),
                "value": value_curve(*pair),
            }
            for name, table in tables.items():
                parts[name].append(_keyed(table, target=target, method=method))
        thresholds = _thresholds(whole.filled[FLAREBOOK], whole.outcomes)
        parts["thresholds"].append(_keyed(thresholds, target=target))
        choice = decision_table(whole.filled[FLAREBOOK], whole.outcomes)
        period = _years_of(whole.outcomes)
        parts["threshold_choice"].append(_keyed(choice, target=target, period=period))
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def _thresholds(chances: pd.Series, outcomes: pd.Series) -> pd.DataFrame:
    """The threshold that the years before each year recommend, and what it led to in that year."""
    years, tables = chances.index.year, []
    for year in years.unique():
        threshold = recommended_threshold(chances[years < year], outcomes[years < year])
        if pd.notna(threshold):
            table = decision_table(chances[years == year], outcomes[years == year], threshold)
            tables.append(
                _keyed(table, period=str(year), chosen_on=_years_of(chances[years < year]))
            )
    coming = {
        "period": [NEXT],
        "chosen_on": _years_of(chances),
        "threshold": recommended_threshold(chances, outcomes),
    }
    counts = dict.fromkeys(("hits", "misses", "false_alarms", "correct_nulls"), "Int64")
    table = pd.concat([*tables, pd.DataFrame(coming)], ignore_index=True)
    return table.reindex(columns=[*dict.fromkeys([*table, *counts])]).astype(counts)


def _years_of(days: pd.Series) -> str:
    return period_name((days.index.year.min(), days.index.year.max()))


def _keyed(table: pd.DataFrame, **keys: object) -> pd.DataFrame:
    return table.assign(**keys)[[*keys, *table]]
