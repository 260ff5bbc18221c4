"""The downloads of the whole-disk study."""

from functools import partial

import pandas as pd

from flarebook.site.downloads import SUMMARY, Download
from flarebook.site.glossary import describe_solar
from flarebook.site.report import Report
from flarebook.solar.archive.grades import CLASSES
from flarebook.solar.forecast.outlook import FACTS
from flarebook.solar.scoreboard.run import OutlookResults

# CSV has no header to hold the facts.
_FOR_CSV = {"window_hours": 24.0, "flux_scale": "as reported", "time_scale": "UTC"}


def downloads(report: Report) -> list[Download]:
    if not (outlook := report.outlook):
        return []
    table = partial(Download, describe=describe_solar, facts=FACTS)
    summary = partial(table, suffixes=SUMMARY)
    return [
        table(
            "solar-outlook",
            "The whole disk one to three days ahead, each year forecast from earlier years alone.",
            _beside_noaa(outlook).assign(**_FOR_CSV),
        ),
        table(
            "solar-outlook-rivals",
            "The forecasts of the rivals and baselines, for the same days.",
            outlook.others.assign(**_FOR_CSV),
            suffixes=(".csv", ".parquet"),
        ),
        summary("solar-outlook-scores", "Each method's scores in each period.", outlook.scores),
        summary(
            "solar-outlook-decisions",
            f"The next day's hits, misses and false alarms in {outlook.rivals_period}.",
            outlook.decisions,
        ),
        summary(
            "solar-outlook-thresholds",
            "The threshold that earlier years advise for each year, and for the days to come.",
            outlook.thresholds,
        ),
        summary(
            "solar-outlook-threshold-choice",
            "Flarebook's counts and TSS at each threshold over every year, which give that advice.",
            outlook.threshold_choice,
        ),
    ]


def _beside_noaa(outlook: OutlookResults) -> pd.DataFrame:
    noaa = outlook.others[outlook.others["method"] == "NOAA"].set_index(["date", "lead_days"])
    noaa = noaa[[f"p_{name}" for name in CLASSES]].dropna(axis="columns", how="all")
    noaa = noaa.rename(columns=lambda name: name.replace("p_", "noaa_"))
    return (
        outlook.forecasts.join(noaa, on=["date", "lead_days"]) if len(noaa) else outlook.forecasts
    )
