"""How the last weeks' forecasts did."""

import pandas as pd

from flarebook.learn.scores import probability_scores
from flarebook.solar.archive.flare_list import FlareList
from flarebook.solar.archive.labels import observed
from flarebook.solar.forecast.now_model import TARGETS
from flarebook.solar.forecast.spots import DAY


def with_outcomes(logged: pd.DataFrame, listed: FlareList) -> pd.DataFrame:
    """The disk's forecasts for 24 hours, with `observed_<target>` where the list covers them."""
    rows, flares = logged.assign(harpnum=0, time=logged["issued"]), listed.flares.assign(harpnum=0)
    outcomes = {
        f"observed_{target}": observed(rows, flares, listed.coverage, target, DAY)
        for target in TARGETS
    }
    return logged.assign(**outcomes)


def logged_scores(logged: pd.DataFrame) -> pd.DataFrame:
    """By `recomputed` and `target`: `issues`, `mean_forecast`, `observed_rate` and `brier`."""
    records = []
    for recomputed, rows in logged.groupby("recomputed"):
        for target in TARGETS:
            known = rows[[f"p_{target}", f"observed_{target}"]].dropna().to_numpy(float)
            if len(known):
                brier = probability_scores(known[:, 0], known[:, 1] > 0)["bs"]
                records.append((recomputed, target, len(known), *known.mean(axis=0), brier))
    columns = ["recomputed", "target", "issues", "mean_forecast", "observed_rate", "brier"]
    return pd.DataFrame(records, columns=columns)


def daily_scores(days: pd.DataFrame) -> pd.DataFrame:
    """By `target`: the `days` that both forecast, their `events`, `brier` and `noaa_brier`."""
    records = []
    for target in ("c1", "m1", "x1"):
        columns = {f"p_{target}": "brier", f"noaa_{target}": "noaa_brier"}
        scored = days[list(columns)].dropna(axis="columns", how="all")
        outcomes = days[f"observed_{target}"]
        is_known = scored.notna().all(axis="columns") & outcomes.notna()
        if is_known.any() and f"p_{target}" in scored:
            events = outcomes[is_known].to_numpy(bool)
            briers = {
                columns[name]: probability_scores(chances.to_numpy(), events)["bs"]
                for name, chances in scored[is_known].items()
            }
            records.append({"target": target, "days": len(events), "events": events.sum()} | briers)
    return pd.DataFrame(records, columns=["target", "days", "events", "brier", "noaa_brier"])
