"""The downloads of the solar study."""

from functools import partial

from flarebook.site.downloads import SUMMARY, Download
from flarebook.site.glossary import describe_solar
from flarebook.site.report import Report


def downloads(report: Report) -> list[Download]:
    if not (solar := report.solar):
        return []
    table = partial(Download, describe=describe_solar)
    summary = partial(table, suffixes=SUMMARY)
    held_out = "region" if "harpnum" in solar.forecasts else "label"
    return [
        table(
            "solar-forecasts",
            f"Every archive row, forecast by a model that never saw its {held_out}.",
            solar.forecasts,
        ),
        table("solar-full-disk", "A daily forecast for all regions together.", solar.full_disk),
        summary("solar-scores", "AUC and Brier scores of each method.", solar.scores),
        summary("solar-skill", "ACC, TSS and HSS at each threshold.", solar.skill),
        summary("solar-ranking", "Methods and thresholds by composite index.", solar.ranking),
    ]
