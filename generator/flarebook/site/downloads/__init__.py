"""The tables of `downloads/`. Each module here lists one study's in `downloads(report)`."""

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module

import pandas as pd

from flarebook.io.export.rounding import rounded
from flarebook.io.export.table import Describe, Export, prepare
from flarebook.site.glossary import for_shap
from flarebook.site.report import Report

CATALOG = (".fits", ".vot", ".csv", ".parquet")
WIDE = (".fits", ".parquet")
SUMMARY = (".csv", ".ecsv")


@dataclass(frozen=True)
class Download:
    name: str
    description: str
    rows: pd.DataFrame | None
    """None where the archive cannot support the table, which is then left out."""
    describe: Describe
    suffixes: tuple[str, ...] = CATALOG
    facts: Mapping[str, str] = field(default_factory=dict)
    """What a reader of this file alone must know, such as its `band`, `window` or `flux_scale`."""

    @property
    def is_bulk(self) -> bool:
        """Whether it grows with the archive, and so may be hosted elsewhere."""
        return not set(self.suffixes) <= set(SUMMARY)


def downloads_of(report: Report) -> Iterator[tuple[Download, Export]]:
    for module in pkgutil.iter_modules(__path__):
        for download in import_module(f"{__name__}.{module.name}").downloads(report):
            if download.rows is not None:
                yield download, _export(download, download.rows, report)


def _export(download: Download, rows: pd.DataFrame, report: Report) -> Export:
    description = download.description
    if report.simulated:
        description += " All values come from simulated data."
        rows = marked_simulated(rows) if ".csv" in download.suffixes else rows
    describe = for_shap(rows, download.describe)
    origin = report.provenance()
    return rounded(prepare(download.name, description, rows, describe, origin, download.facts))


def marked_simulated(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the column `data_origin`, because a CSV file has no header that could say "simulated".

    The other formats of the same table get the column too, so that all have the same columns.
    """
    return rows.assign(data_origin="simulated")
