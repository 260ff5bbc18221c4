"""Training the model of the forecast for any moment."""

from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.learn.graded import GradedLogit
from flarebook.solar import goes
from flarebook.solar.archive.grades import level_of, levels_reached
from flarebook.solar.archive.observations import Observations
from flarebook.solar.flags import LIMB_DEGREES
from flarebook.solar.forecast.disk_flares import with_region_positions
from flarebook.solar.forecast.disk_inputs import DiskData
from flarebook.solar.forecast.forecaster import Forecaster
from flarebook.solar.forecast.history import HOUR, is_counted
from flarebook.solar.forecast.now_model import (
    DAYS_AHEAD,
    DISK_MODELS,
    LIMB_INPUTS,
    TARGETS,
    WINDOWS,
    NowModel,
    timing_inputs,
)
from flarebook.solar.forecast.outlook_model import FEWEST_DAYS
from flarebook.solar.forecast.regions_on_disk import numbered_flares
from flarebook.solar.forecast.spots import DAY
from flarebook.solar.forecast.training_rows import region_training

# Closer rows would be nearly the same. This step reaches every hour of the day in turn.
_STEP = 5 * HOUR
# The ridge penalty of the disk's models. From 10 to 50 they score alike on 1997 to 2019.
_PENALTY = 24
_SMALL_PENALTY = 1
_FEWEST_EVENTS = 100  # rows that a flare followed, to learn when or where it comes
# Before 2003 NOAA's lists name no region for up to half of the M flares, wherever they were.
_LATEST_FLARES, _LEAST_SHARE_NUMBERED = 100, 0.85


def train_now_model(
    observations: Observations, last_day: pd.Timestamp, *, simulated: bool
) -> NowModel:
    """Train each part for which there are enough data up to `last_day`, without SHARP records."""
    observations = replace(observations, archive=None)
    training = region_training(observations, ("c1", "m1"), (goes.OPERATIONAL,))
    regions = training.fit(last_day + DAY, simulated=simulated)
    regions = replace(regions, scope=replace(regions.scope, flux_scale=goes.OPERATIONAL))
    coverage = observations.listed.coverage
    first, last = coverage["start"].min().normalize(), min(coverage["end"].max(), last_day)
    # The last row's window ends with `last_day`.
    issues = pd.Series(pd.date_range(first, last, freq=_STEP, inclusive="left", unit="us"))
    if len(issues) * _STEP < FEWEST_DAYS * DAY:
        return NowModel(regions, {}, None, {}, f"{last:%Y-%m-%d}")
    data = DiskData(observations, issues)
    disk = _fit_disk(data, regions)
    limb = _fit_limb(data, regions) if "summary,flares" in disk else None
    return NowModel(regions, disk, limb, _fit_timing(data, regions), f"{last:%Y-%m-%d}")


def is_from_limb(flares: pd.DataFrame) -> pd.Series:
    """Whether each flare of `with_region_positions` is at the limb, or in no listed region."""
    return ~(flares["lon"].abs() <= LIMB_DEGREES)


def _fit_disk(data: DiskData, regions: Forecaster) -> dict[str, dict[int, GradedLogit]]:
    rows, flares = data.issues.to_frame("time").assign(harpnum=0), data.listed.flares
    labels = {
        window: levels_reached(
            rows, flares.assign(harpnum=0), data.listed.coverage, window * HOUR, TARGETS
        )
        for window in WINDOWS
    }
    is_labelled = labels[max(WINDOWS)].notna().any(axis="columns")
    models = {}
    for name, columns in DISK_MODELS.items():
        if "summary" in name and "summary" not in regions.models:
            continue
        inputs = data.inputs_ahead(name, regions, [DAYS_AHEAD])[0][columns]
        inputs = inputs[data.can_use(name) & is_labelled].dropna()
        if len(inputs) * _STEP >= FEWEST_DAYS * DAY:
            models[name] = {
                window: _fit(inputs, labels[window].loc[inputs.index], _PENALTY)
                for window in WINDOWS
            }
    return models


def _fit_limb(data: DiskData, regions: Forecaster) -> GradedLogit | None:
    flares = data.listed.flares
    flares = flares[is_counted(flares["true_flux"].to_numpy(float), goes.class_flux("m1"))]
    flares = flares.sort_values("peak", ignore_index=True)
    numbered = flares["noaa_ar"].notna().rolling(_LATEST_FLARES, min_periods=1).mean()
    flares = flares[["start"]].assign(
        limb=is_from_limb(with_region_positions(flares, data.observations.summaries)).where(
            numbered >= _LEAST_SHARE_NUMBERED
        )
    )
    following = pd.merge_asof(
        data.issues.to_frame("start"),
        flares.sort_values("start"),
        direction="forward",
        tolerance=DAY,
    )
    inputs = data.inputs_ahead("summary,flares", regions, [DAYS_AHEAD])[0]
    inputs = inputs.join(data.flares.at_limb(DAYS_AHEAD))[LIMB_INPUTS]
    return _fit_one_event(inputs[data.can_use("summary,flares")], following["limb"])


def _fit_timing(data: DiskData, regions: Forecaster) -> dict[int, GradedLogit]:
    """The classes are learned together, since the high ones have few flares."""
    if not (data.observations.summaries and data.groups and "summary,flares" in regions.models):
        return {}
    rows, inputs = data.groups
    ties, coverage = numbered_flares(data.observations.listed, data.observations.summaries)
    classes, scales = ("c1", "m1", "x1"), (goes.OPERATIONAL,)
    labels = {
        window: levels_reached(rows, ties, coverage, window * HOUR, classes, scales)
        for window in WINDOWS
    }
    chances = {level_of(name, *scales): regions.probability(inputs, name) for name in classes}
    model = NowModel(regions, {}, None, {}, "")
    for window in reversed(WINDOWS[:-1]):
        levels = {level: np.full(len(rows), level) for level in chances}
        tables = {each: timing_inputs(chances[each], inputs, levels[each]) for each in chances}
        is_early = labels[window].where(labels[2 * window] == 1)
        if fitted := _fit_one_event(pd.concat(tables), pd.concat(dict(is_early.items()))):
            model.timing[window] = fitted
        chances = {
            level: model.in_half_the_time(window, chances[level], inputs, levels[level])
            for level in chances
        }
    return model.timing


def _fit_one_event(inputs: pd.DataFrame, outcomes: pd.Series) -> GradedLogit | None:
    rows = inputs.assign(outcome=outcomes.astype(float)).dropna()
    events = rows.pop("outcome").to_frame(0.0)
    return _fit(rows, events, _SMALL_PENALTY) if len(rows) >= _FEWEST_EVENTS else None


def _fit(inputs: pd.DataFrame, labels: pd.DataFrame, penalty: float) -> GradedLogit:
    return GradedLogit.fit(inputs, labels, *np.full((2, inputs.shape[1]), float(penalty)))
