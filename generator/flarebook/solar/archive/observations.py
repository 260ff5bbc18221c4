"""Whatever a forecast can rest on, read together: flare lists, summaries and SHARP records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from flarebook.io.files import Tables
from flarebook.run.provenance import LeftOut
from flarebook.solar.archive.assemble import Archive, load_rows
from flarebook.solar.archive.coverage import activity_of_summaries
from flarebook.solar.archive.flare_list import FlareList, no_flares, read_flares
from flarebook.solar.read.summaries import Summaries, read_summaries


@dataclass(frozen=True)
class Observations:
    listed: FlareList
    summaries: Summaries | None = None
    archive: Archive | None = None

    @property
    def left_out(self) -> LeftOut:
        if self.archive:
            return self.archive.left_out
        return self.listed.left_out + (self.summaries.left_out if self.summaries else [])

    @cached_property
    def of_disk(self) -> FlareList:
        """The flare list, without the silences that are too long for the sunspots on the disk."""
        if self.summaries is None:
            return self.listed
        return self.listed.judged(activity_of_summaries(self.summaries.regions))

    def bridged(self) -> "Observations":
        """The same, with the flare list read across its gaps. See `FlareList.bridged`."""
        listed = self.listed.bridged()
        archive = self.archive and replace(self.archive, listed=listed, coverage=listed.coverage)
        return Observations(listed, self.summaries, archive)


def read_observations(
    flares: Tables | None,
    summaries: Tables | None = None,
    sharp: Tables | None = None,
    regions: Tables | None = None,
    *,
    predictors: Sequence[str] = (),
    columns: dict[str, str] | None = None,
) -> Observations:
    """Without `predictors`, SHARP records keep every known one that they have."""
    flares, summaries, sharp = map(_given, (flares, summaries, sharp))
    if sharp is not None:
        archive = load_rows(
            sharp, predictors, flares, _given(regions), summaries=summaries, columns=columns
        )
        return Observations(archive.listed, archive.summaries, archive)
    return Observations(
        no_flares() if flares is None else read_flares(flares, columns),
        None if summaries is None else read_summaries(summaries),
    )


def _given(tables: Tables | None) -> Tables | None:
    return None if isinstance(tables, list | tuple) and not tables else tables
