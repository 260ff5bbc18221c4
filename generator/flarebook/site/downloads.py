"""The files of `downloads/`: which tables are published, and in which formats."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flarebook.io.export.formats import SUFFIXES, encode
from flarebook.io.export.table import Export, prepare
from flarebook.run.cache import cached
from flarebook.site.glossary import describe_solar, describe_stellar
from flarebook.site.report import Report
from flarebook.solar.results import SolarResults
from flarebook.stellar.results import StellarResults

_WIDE = (".fits", ".parquet")
_SUMMARY = (".csv",)
_Table = tuple[str, str, pd.DataFrame | None, tuple[str, ...]]


@dataclass(frozen=True)
class Download:
    export: Export
    suffixes: tuple[str, ...]

    @property
    def is_bulk(self) -> bool:
        """Whether it grows with the archive, and so may be hosted elsewhere."""
        return self.suffixes != _SUMMARY

    def write(self, folder: Path) -> dict[str, int]:
        """Write every format, and return each file's size."""
        return {
            self.export.name + suffix: (folder / (self.export.name + suffix)).write_bytes(
                cached(encode, self.export, suffix)
            )
            for suffix in self.suffixes
        }


def downloads_of(report: Report) -> Iterator[Download]:
    studies = []
    if report.stellar:
        studies.append((_stellar_tables(report.stellar), describe_stellar))
    if report.solar:
        studies.append((_solar_tables(report.solar), describe_solar))
    for tables, describe in studies:
        for name, description, rows, suffixes in tables:
            if rows is None:
                continue
            if report.simulated:
                description += " All values come from simulated data."
                rows = marked_simulated(rows) if ".csv" in suffixes else rows
            yield Download(
                prepare(name, description, rows, describe, report.provenance()), suffixes
            )


def marked_simulated(rows: pd.DataFrame) -> pd.DataFrame:
    """CSV has no header in which to say so, and its twins keep the same columns."""
    return rows.assign(data_origin="simulated")


def _stellar_tables(stellar: StellarResults) -> list[_Table]:
    source = stellar.model.description
    return [
        (
            "stellar-catalog",
            f"Every X-ray light curve read, with its probability of holding a flare. {source}",
            stellar.catalog,
            SUFFIXES,
        ),
        ("stellar-flares", "Every single flare found in the curves.", stellar.flares, SUFFIXES),
        ("stellar-features", "The features of every scored curve.", stellar.features, _WIDE),
        (
            "stellar-shap",
            f"Each feature's share of every scored curve's log-odds. {source}",
            stellar.shap,
            _WIDE,
        ),
    ]


def _solar_tables(solar: SolarResults) -> list[_Table]:
    held_out = "region" if "harpnum" in solar.forecasts else "label"
    return [
        (
            "solar-forecasts",
            f"Every archive row, forecast by a model that never saw its {held_out}.",
            solar.forecasts,
            SUFFIXES,
        ),
        (
            "solar-full-disk",
            "A daily forecast for all regions together.",
            solar.full_disk,
            SUFFIXES,
        ),
        ("solar-scores", "AUC and Brier scores of each method.", solar.scores, _SUMMARY),
        ("solar-skill", "ACC, TSS and HSS at each threshold.", solar.skill, _SUMMARY),
        ("solar-ranking", "Methods and thresholds by composite index.", solar.ranking, _SUMMARY),
    ]
