"""The downloads of the solar study."""

import pandas as pd

from flarebook.run import disk
from flarebook.site.downloads import CATALOG, SUMMARY, Download
from flarebook.site.glossary import describe_solar
from flarebook.site.report import Report
from flarebook.solar.goes import CLASS_MEANING
from flarebook.solar.study.archive_forecasts import shap_table
from flarebook.solar.study.results import SolarResults

_BAND = "GOES 1-8 Angstrom"
_PARQUET = (".parquet",)
_SUMMARIES = {
    "scores": "AUC and Brier scores of each method.",
    "pairs": "The paired differences of BSS, TSS and AUC between every two methods.",
    "candidates": "What each candidate predictor adds to each method, on the same rows.",
    "skill": "ACC, TSS and HSS at each threshold.",
    "ranking": "Methods and thresholds by composite index.",
    "tests": "The best method against the second, by the t-test and by paired resampling.",
    "midnight": "Scores of each method when it is tested at 00:00 alone.",
    "midnight_skill": "ACC, TSS and HSS at each threshold, tested at 00:00 alone.",
    "decisions": "Hits, misses and false alarms at each threshold.",
    "recommended": "Hits, misses and false alarms at the threshold that the training side sets.",
    "value": "The economic value of each method, for each ratio of cost to loss.",
    "class_weights": "Scores of the SVM as errors on flares are made dearer.",
}


def downloads(report: Report) -> list[Download]:
    if not (solar := report.solar):
        return []
    held_out = "region" if "harpnum" in solar.forecasts else "label"
    flares = solar.archive.flares
    tables = [
        (
            "forecasts",
            f"Every archive row, forecast by a model that never saw its {held_out}.",
            solar.forecasts,
            CATALOG,
        ),
        ("full-disk", "A daily forecast for all regions together.", solar.full_disk, CATALOG),
        ("regions", "Every active region patch of the archive.", solar.regions, CATALOG),
        ("flares", "Every listed flare of each patch.", flares if len(flares) else None, CATALOG),
        ("inputs", "The forecaster's inputs for every archive row.", _inputs(solar), _PARQUET),
        (
            "shap",
            "Each input's share of the log-odds of every forecast.",
            shap_table(solar),
            _PARQUET,
        ),
        (
            "splits",
            "Which rows are on the training and the test side of every split. To rank your own "
            "method, forecast the test rows and give that table as solar.forecasts.",
            solar.splits,
            _PARQUET,
        ),
        *(
            (
                f"baselines-{protocol}",
                f"The baselines' forecasts for the test rows of each split, under the protocol "
                f"{protocol}. Give it to flarebook verify beside your own, for paired differences.",
                rows.reset_index(drop=True),
                _PARQUET,
            )
            for protocol, rows in solar.baselines.groupby("protocol", sort=False)
        ),
        *(
            (name.replace("_", "-"), description, getattr(solar, name), SUMMARY)
            for name, description in _SUMMARIES.items()
        ),
    ]
    return [_download(solar, *table) for table in tables]


def _inputs(solar: SolarResults) -> pd.DataFrame:
    """The inputs of the forecasts, in single precision, which halves the size of the file."""
    keys = solar.forecasts.filter(["harpnum", "time", "row"]).reset_index(drop=True)
    return pd.concat([keys, disk.stacked([solar.inputs], "float32")], axis=1)


def _download(
    solar: SolarResults,
    name: str,
    description: str,
    rows: pd.DataFrame | None,
    suffixes: tuple[str, ...],
) -> Download:
    hours = solar.settings.window_hours
    facts = {"window": f"flares that start within {hours:g} h after the time of a forecast"}
    columns: dict[str, object] = {"window_hours": float(hours)}
    if name == "flares":
        facts, columns = {}, {}
    if len(solar.archive.coverage):
        facts |= {"band": _BAND, "flux_scale": CLASS_MEANING}
        columns["flux_scale"] = "as reported"
    else:
        facts["flux_scale"] = "that of the input's own labels"
    if rows is not None and ".csv" in suffixes:  # CSV has no header to hold the facts.
        if any(dtype.kind == "M" for dtype in rows.dtypes):
            columns["time_scale"] = "UTC"
        rows = rows.assign(**columns)
    return Download(f"solar-{name}", description, rows, describe_solar, suffixes, facts)
