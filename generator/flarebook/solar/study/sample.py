"""The rows that the forecaster can learn from, and those of them that methods are compared on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.run import provenance
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.errors import ConfigError, InputError
from flarebook.solar.archive import Archive
from flarebook.solar.forecaster import Scope
from flarebook.solar.goes import class_flux
from flarebook.solar.inputs import HOUR, SMALLEST_FLARE, flared_lately, hours_of
from flarebook.solar.keywords import to_model_scale
from flarebook.solar.labels import observed
from flarebook.solar.settings import SolarSettings

FEWEST_OF_A_CLASS = 10
_SOURCE = "comparison sample"
_FINEST_CADENCE_HOURS = 0.2


@dataclass(frozen=True)
class Sample:
    scope: Scope
    rows: pd.DataFrame
    """Whichever of `group` and `record_time` the archive has."""
    inputs: pd.DataFrame
    labels: pd.DataFrame
    """A column for each of the forecaster's classes."""
    persistence: pd.DataFrame
    """A column for each target, if there is a flare list."""
    cadence_hours: float | None

    @property
    def features(self) -> Floats:
        """What the paper's methods see."""
        return to_model_scale(self.inputs, self.scope.predictors).to_numpy()

    @property
    def groups(self) -> Ints:
        return groups_of(self.rows)

    def outcomes(self, target: str) -> Bools:
        return self.labels[target].to_numpy(bool)


def groups_of(rows: pd.DataFrame) -> Ints:
    """Each row's region. Where regions are unknown, each row stands alone."""
    return rows["group"].to_numpy() if "group" in rows else np.arange(len(rows))


def class_labels(archive: Archive, scope: Scope) -> pd.DataFrame:
    """A column for each target, and for C1 if all are rarer: the forecaster builds on it."""
    labels = pd.DataFrame({target: archive.rows[f"observed_{target}"] for target in scope.targets})
    if len(archive.coverage) and min(map(class_flux, labels)) > class_flux(SMALLEST_FLARE):
        window = scope.window_hours * HOUR
        common = observed(archive.rows, archive.flares, archive.coverage, SMALLEST_FLARE, window)
        if common[labels.notna().all(axis="columns")].notna().all():
            labels[SMALLEST_FLARE] = common
    return labels


def cadence_of(rows: pd.DataFrame) -> float | None:
    """The usual hours from one of a HARP's rows to the next."""
    if "harpnum" not in rows or "record_time" not in rows:
        return None
    step = rows.groupby("harpnum")["record_time"].diff().median()
    return None if pd.isna(step) else step / HOUR


def is_on_the_hour(times: pd.Series, every_hours: float) -> pd.Series:
    """Whether each time is a whole number of steps after a midnight, to the nearest minute."""
    return (hours_of(times) * 60).round() % round(every_hours * 60) == 0


def comparison_sample(
    archive: Archive,
    scope: Scope,
    inputs: pd.DataFrame,
    labels: pd.DataFrame,
    settings: SolarSettings,
    source: Path,
) -> Sample:
    """The complete, labelled rows in the period and at the cadence of the settings."""
    kept = pd.Series(True, archive.rows.index)
    for reason, cure, is_wanted in _conditions(archive, labels, settings):
        provenance.dropped(_SOURCE, reason, (kept & ~is_wanted).sum())
        kept &= is_wanted
        if not kept.any():
            raise InputError(source, f"no row is left to compare methods on: {reason}", cure)
    rows = archive.rows[kept]
    lately = {
        target: flared_lately(rows, archive.flares, target, scope.window_hours)
        for target in (scope.targets if len(archive.coverage) else ())
    }
    sample = Sample(
        scope,
        rows.filter(["group", "record_time"]),
        inputs[kept],
        labels[kept].astype(bool),
        pd.DataFrame(lately),
        cadence_of(rows),
    )
    _check_classes(sample, source)
    return sample


def describe_sample(sample: Sample) -> pd.DataFrame:
    """The `sample` table of the results."""
    rows = sample.rows.reindex(columns=["group", "record_time"])
    times = pd.to_datetime(rows["record_time"])
    records = [
        {
            "target": target,
            "rows": len(rows),
            "events": sample.labels[target].sum(),
            "rate": sample.labels[target].mean(),
            "regions": rows["group"].nunique() or None,
            "flaring_regions": rows["group"][sample.labels[target]].nunique() or None,
            "start": times.min(),
            "end": times.max(),
        }
        for target in sample.scope.targets
    ]
    return pd.DataFrame(records).astype({"regions": "Int64", "flaring_regions": "Int64"})


def _conditions(
    archive: Archive, labels: pd.DataFrame, settings: SolarSettings
) -> list[tuple[str, str, pd.Series]]:
    """What a row must be, each with what to say of those that are not, and the cure."""
    rows, conditions = archive.rows, []
    if "record_time" in rows:
        days = rows["record_time"].dt.normalize()
        first, last = (
            pd.Timestamp(settings.start or days.min()),
            pd.Timestamp(settings.end or days.max()),
        )
        cure = f"Set `start` and `end` between {days.min():%Y-%m-%d} and {days.max():%Y-%m-%d}"
        conditions.append(("outside `start` to `end`", cure, days.between(first, last)))
        if settings.cadence_hours > _FINEST_CADENCE_HOURS:
            reason = f"not a multiple of {settings.cadence_hours:g} h after midnight"
            cure = f"Set `cadence_hours` to {_FINEST_CADENCE_HOURS}, which takes every row"
            on_time = is_on_the_hour(rows["record_time"], settings.cadence_hours)
            conditions.append((reason, cure, on_time))
    elif settings.start or settings.end:
        raise ConfigError("solar.start", "the table has no times", "Remove `start` and `end`")
    is_complete = rows[list(archive.predictors)].notna().all(axis="columns")
    is_labelled = labels.notna().all(axis="columns")
    return [
        *conditions,
        ("a predictor is missing", "Name those that the rows have in `predictors`", is_complete),
        (
            "whether a flare followed is unknown",
            "Give flares or labels for these rows",
            is_labelled,
        ),
    ]


def _check_classes(sample: Sample, source: Path) -> None:
    for target in sample.scope.targets:
        events = int(sample.labels[target].sum())
        for count, kind in ((events, "a flare"), (len(sample.labels) - events, "no flare")):
            if count < FEWEST_OF_A_CLASS:
                raise InputError(
                    source,
                    f"{count or 'none'} of the sample's {len(sample.labels):,} rows are followed "
                    f"by {kind} of {target.upper()} or above, and {FEWEST_OF_A_CLASS} are needed",
                    "Widen `start` and `end`, check that the flares are of these regions and "
                    "years, or change `targets`",
                )
