"""The inputs of a forecast in service, where one that is broken must not stop the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flarebook.io.files import Tables
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, file_skipped
from flarebook.solar.archive.observations import Observations, read_observations
from flarebook.solar.forecast.disk_inputs import SHARP_DELAY


@dataclass(frozen=True)
class Inputs:
    observations: Observations
    broken: dict[str, str]
    """For each of `flares`, `summaries` and `sharp` that cannot be read, the reason."""

    @property
    def left_out(self) -> LeftOut:
        skipped = (file_skipped(name, reason) for name, reason in self.broken.items())
        return self.observations.left_out + [omission for each in skipped for omission in each]

    @property
    def newest_time(self) -> pd.Timestamp:
        """The time of the newest data."""
        listed, summaries, archive = (
            self.observations.listed,
            self.observations.summaries,
            self.observations.archive,
        )
        times = [*listed.as_read["end"], *([summaries.last_stated] if summaries else [])]
        if archive:
            # Records count only from when they are public, unless a flare list sets the time.
            delay = SHARP_DELAY * int(listed.as_read.empty)
            times.append(archive.rows["time"].max() + delay)
        return max(times).ceil("min")


def read_inputs(
    flares: Tables | None,
    summaries: Tables | None,
    sharp: Tables | None,
    regions: Tables | None = None,
    *,
    predictors: Sequence[str],
    columns: dict[str, str] | None = None,
) -> Inputs:
    """Raises only if no input at all can be read."""
    given = {"flares": flares, "summaries": summaries, "sharp": sharp}
    given = {
        name: tables
        for name, tables in given.items()
        if tables is not None and not (isinstance(tables, list | tuple) and not tables)
    }

    def read(names: Sequence[str]) -> Observations:
        flares, summaries, sharp = (
            given[name] if name in names else None for name in ("flares", "summaries", "sharp")
        )
        observations = read_observations(
            flares, summaries, sharp, regions, predictors=predictors, columns=columns
        )
        if observations.archive and not {"harpnum", "time"} <= {*observations.archive.rows}:
            cure = "Export the records with HARPNUM and T_REC"
            raise InputError("SHARP records", "they lack HARP numbers or times", cure)
        return observations

    if not given:
        raise InputError("now", "no input was given", "Give flare lists, summaries or both")
    try:
        return Inputs(read([*given]), {})
    except InputError:
        sound: list[str] = []
        broken = {}
        for name in given:
            try:
                observations = read([*sound, name])
                sound.append(name)
            except InputError as error:
                # The reason is published, so it names no folder of this machine.
                broken[name] = f"{Path(error.source).name}: {error.cause}."
        if not sound:
            raise
        return Inputs(observations, broken)
