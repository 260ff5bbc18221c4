"""Labelled rows of active regions, from which a forecaster can be trained up to any day."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.solar import goes
from flarebook.solar.archive.grades import CLASSES, SCALES, levels_reached
from flarebook.solar.archive.observations import Observations
from flarebook.solar.forecast.forecaster import MODELS, PENALTY_CADENCE_HOURS, Forecaster, Scope
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.forecast.region_inputs import inputs_of
from flarebook.solar.forecast.regions_on_disk import numbered_flares, summary_regions
from flarebook.solar.forecast.spots import DAY

# A summary is used at every hour of its day, so training rows take these ages of it in turn.
_HOURS_AFTER_ISSUE = np.array([0, 10.5, 21.5])
# The whole Sun's activity changes so slowly that a fit to fewer years would follow noise.
_HALF_A_CYCLE = 5 * 365 * DAY


@dataclass(frozen=True)
class TrainingRows:
    times: pd.Series
    inputs: pd.DataFrame
    labels: pd.DataFrame
    cadence_hours: float | None
    models: Collection[str]
    """Those of the forecaster's models that these rows are for."""


@dataclass(frozen=True)
class RegionTraining:
    predictors: tuple[str, ...]
    parts: list[TrainingRows]

    def fit(self, before: pd.Timestamp, *, simulated: bool) -> Forecaster:
        """Learn from the rows whose outcome was known before this time."""
        scale = goes.scale_at(pd.Series([before]))[0]
        scope = Scope(("m1", "c1", "x1"), self.predictors, DAY / HOUR, scale, simulated)
        forecaster = Forecaster(scope, {})
        for part in self.parts:
            rows = part.times + DAY < before
            inputs, labels = part.inputs[rows], part.labels[rows]
            is_long = part.times[rows].max() - part.times.min() >= _HALF_A_CYCLE
            learned = Forecaster.fit(
                scope, inputs, labels, part.cadence_hours, part.models, with_activity=is_long
            )
            forecaster = forecaster.joined(learned)
        return forecaster


def region_training(
    observations: Observations, classes: Iterable[str] = CLASSES, scales: Iterable[str] = SCALES
) -> RegionTraining:
    """SHARP records train the models that use them. The longer run of summaries trains the rest."""
    parts = []
    if archive := observations.archive:
        rows = archive.rows[is_spaced(archive.rows) & ~has_flag(archive.rows, "unmapped")]
        labels = levels_reached(rows, archive.flares, archive.coverage, DAY, classes, scales)
        models = [name for name in MODELS if "sharp" in name or not observations.summaries]
        inputs = inputs_of(archive).loc[rows.index]
        parts.append(TrainingRows(rows["time"], inputs, labels, cadence_of(rows), models))
    if observations.summaries:
        issued = observations.summaries.issued
        turn = issued.dt.day_of_year % len(_HOURS_AFTER_ISSUE)
        times = issued + pd.to_timedelta(_HOURS_AFTER_ISSUE[turn], "h").as_unit("us")
        rows, inputs = summary_regions(times, observations.summaries, observations.listed)
        ties, coverage = numbered_flares(observations.listed, observations.summaries)
        labels = levels_reached(rows, ties, coverage, DAY, classes, scales)
        models = [name for name in MODELS if "sharp" not in name]
        parts.append(TrainingRows(rows["time"], inputs, labels, DAY / HOUR, models))
    return RegionTraining(observations.archive.predictors if observations.archive else (), parts)


def is_spaced(rows: pd.DataFrame) -> pd.Series:
    """Marks a HARP's first complete record in each three hours; the others add little but cost."""
    if "harpnum" not in rows or "record_time" not in rows:
        return pd.Series(True, rows.index)
    steps = rows[["harpnum"]].assign(
        step=rows["record_time"].dt.floor(f"{PENALTY_CADENCE_HOURS}h"),
        is_incomplete=has_flag(rows, "incomplete"),
    )
    return ~steps.duplicated()


def cadence_of(rows: pd.DataFrame) -> float | None:
    """The usual hours from one of a HARP's rows to the next."""
    if "harpnum" not in rows or "record_time" not in rows:
        return None
    step = rows.groupby("harpnum")["record_time"].diff().median()
    return None if pd.isna(step) else step / HOUR
