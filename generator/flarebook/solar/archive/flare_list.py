"""GOES event lists merged into one, in which each flare appears once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import pandas as pd

from flarebook.io.files import Tables, find_tables, origin, read_all
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.archive import coverage
from flarebook.solar.read.flares import FlareReports, no_reports, read_reports
from flarebook.solar.read.products import PRODUCT_SUFFIXES
from flarebook.solar.read.repeats import once_each


@dataclass(frozen=True)
class FlareList:
    flares: pd.DataFrame
    """The columns of `FlareReports.flares`, in order of `start`."""
    coverage: pd.DataFrame
    """When the lists were watching. Ask it through the functions of `archive.coverage`."""
    left_out: LeftOut = field(default_factory=list)

    def judged(self, activity: pd.Series, among: pd.Series | None = None) -> Self:
        """The list, without the silences that the Sun's `activity` belies.

        For the history of regions, `among` marks the flares that can be tied to one. Only those
        break a silence, and a long run of others is a silence too.
        """
        spans, flares = self.coverage, self.flares
        if among is not None:
            spans, flares = coverage.without_untied(spans, flares, among), flares[among]
        return replace(self, coverage=coverage.without_silences(spans, flares, activity))


def no_flares() -> FlareList:
    """The list of an archive that has none: the usual columns, and no rows."""
    return FlareList(no_reports(), coverage.no_coverage())


def read_flares(given: Tables, columns: Mapping[str, str] | None = None) -> FlareList:
    """Read and merge event lists. Where they disagree about a flare, the earlier one wins."""
    sources = find_tables(given, PRODUCT_SUFFIXES)
    lists, left_out = read_all(
        partial(read_reports, columns=columns), sources, "Reading flare lists"
    )
    left_out += [omission for each in lists for omission in each.left_out]
    ranked = [each.flares.assign(rank=rank) for rank, each in enumerate(lists)]
    reports = pd.concat(ranked, ignore_index=True)
    flares = once_each(reports)
    name = origin(sources[0]) if len(sources) == 1 else "flare lists"
    repeats = len(reports) - len(flares)
    left_out += rows_left_out(name, "repeats a flare that is already listed", repeats)
    return FlareList(flares, coverage.stitched([_coverage_of(each) for each in lists]), left_out)


def _coverage_of(reports: FlareReports) -> pd.DataFrame:
    if reports.stated is None:
        return coverage.inferred_coverage(reports.flares)
    return coverage.stated_coverage(reports.stated)
