"""GOES event lists merged into one, in which each flare appears once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import pandas as pd

from flarebook.io.files import Tables, find_tables, origin
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.archive import coverage
from flarebook.solar.goes import class_flux
from flarebook.solar.read.event_reports import day_of_events
from flarebook.solar.read.flares import FlareReports, no_reports, read_reports
from flarebook.solar.read.products import PRODUCT_SUFFIXES, read_products
from flarebook.solar.read.repeats import once_each

LONGEST_GAP = pd.Timedelta(hours=96)
"""A gap in a list matters to forecasts for this long: the slowest fading time of past flares."""
_PACE_IN_A_GAP = 0.25  # during a gap, past flares fade at this share of the usual rate


@dataclass(frozen=True)
class FlareList:
    flares: pd.DataFrame
    """The columns of `FlareReports.flares`, in order of `start`."""
    coverage: pd.DataFrame
    """The periods for which the lists are complete. Query it with `archive.coverage`."""
    as_read: pd.DataFrame
    """The coverage that the files themselves show, before any silence was `judged`."""
    left_out: LeftOut = field(default_factory=list)
    is_bridged: bool = False

    def judged(self, activity: pd.Series, among: pd.Series | None = None) -> Self:
        """The list, without the silences that are too long to be chance at this `activity`.

        For the history of regions, `among` marks the flares that can be tied to one. Only those
        break a silence, and a long run of others is a silence too.
        """
        if self.is_bridged:
            return self
        spans, flares = self.coverage, self.flares
        if among is not None:
            spans, flares = coverage.without_untied(spans, flares, among), flares[among]
        return replace(self, coverage=coverage.without_silences(spans, flares, activity))

    def bridged(self) -> Self:
        """The list as it is read across a gap: the flaring before the gap is taken to go on.

        It counts as current for `LONGEST_GAP`, and its flares fade more slowly during a gap.
        """
        spans = self.as_read[self.as_read["min_flux"] <= class_flux("m1")]
        later = {name: spans[name] + LONGEST_GAP for name in ("end", "current_until")}
        return replace(self, coverage=spans.assign(min_flux=0.0, **later), is_bridged=True)

    def fading_clock(self, times: pd.Series) -> pd.Series:
        """The times from which the ages of flares are taken. Across a gap, they advance slowly."""
        if not self.is_bridged:
            return times
        first = pd.Series(self.as_read["current_from"].min(), times.index)
        watched = coverage.watched_hours(self.as_read, first, times, class_flux("m1"))
        unwatched = times - first - pd.to_timedelta(watched, "h")
        return (times - (1 - _PACE_IN_A_GAP) * unwatched).dt.round("s").dt.as_unit("us")


def no_flares() -> FlareList:
    """The list of an archive that has none: the usual columns, and no rows."""
    return FlareList(no_reports(), coverage.no_coverage(), coverage.no_coverage())


def read_flares(given: Tables, columns: Mapping[str, str] | None = None) -> FlareList:
    """Read and merge event lists. Where they disagree about a flare, the earlier one wins."""
    sources = find_tables(given, PRODUCT_SUFFIXES)
    lists, left_out = read_products(
        partial(read_reports, columns=columns), sources, day_of_events, "Reading flare lists"
    )
    left_out += [omission for each in lists for omission in each.left_out]
    ranked = [each.flares.assign(rank=rank) for rank, each in enumerate(lists)]
    reports = pd.concat(ranked, ignore_index=True)
    flares = once_each(reports)
    name = origin(sources[0]) if len(sources) == 1 else "flare lists"
    repeats = len(reports) - len(flares)
    left_out += rows_left_out(name, "repeats a flare that is already listed", repeats)
    spans = coverage.stitched([_coverage_of(each) for each in lists])
    return FlareList(flares, spans, spans, left_out)


def _coverage_of(reports: FlareReports) -> pd.DataFrame:
    if reports.stated is None:
        return coverage.inferred_coverage(reports.flares)
    return coverage.stated_coverage(reports.stated)
