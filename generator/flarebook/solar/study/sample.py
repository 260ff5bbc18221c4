"""The rows that the forecaster can learn from, and those of them that methods are compared on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.learn.splits import Split
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar import goes
from flarebook.solar.archive.assemble import Archive
from flarebook.solar.archive.grades import CLASSES, level_of, levels_reached, levels_reported
from flarebook.solar.clock import is_at_cadence
from flarebook.solar.forecast.forecaster import Forecaster, Scope
from flarebook.solar.forecast.history import HOUR, flared_lately
from flarebook.solar.forecast.region_inputs import on_model_scale, trend_names
from flarebook.solar.forecast.training_rows import cadence_of
from flarebook.solar.predictors.registry import PREDICTORS, to_model_scale
from flarebook.solar.settings import SolarSettings

FEWEST_OF_A_CLASS = 10
_SOURCE = "comparison sample"
_FINEST_CADENCE_HOURS = 0.2


@dataclass(frozen=True)
class Sample:
    scope: Scope
    rows: pd.DataFrame
    """`flags`, and any of `harpnum`, `noaa_ars`, `group`, `time` and `record_time` that it has."""
    inputs: pd.DataFrame
    labels: pd.DataFrame
    """A column for each target."""
    levels: pd.DataFrame
    """What the forecaster learns from: whether each level of true flux was reached."""
    persistence: pd.DataFrame
    """A column for each target, if there is a flare list."""
    cadence_hours: float | None

    @property
    def features(self) -> Floats:
        """What the paper's methods see."""
        return to_model_scale(self.inputs, self.scope.predictors).to_numpy()

    @property
    def every_input(self) -> Floats:
        """What the forecaster sees."""
        return on_model_scale(self.inputs).to_numpy()

    @property
    def groups(self) -> Ints:
        return groups_of(self.rows)

    @property
    def own_predictors(self) -> list[str]:
        """The user's own predictors, which the baselines do not get.

        It is empty if all predictors are the user's, since the baselines would have no inputs.
        """
        own = [name for name in self.scope.predictors if name not in PREDICTORS]
        return own if len(own) < len(self.scope.predictors) else []

    @property
    def baseline(self) -> "Sample":
        """The sample as `flarebook` and `logit_history` see it."""
        return self.without(self.own_predictors)

    def without(self, names: Sequence[str]) -> "Sample":
        """The same rows, without these predictors and their trends."""
        kept = tuple(name for name in self.scope.predictors if name not in names)
        inputs = self.inputs.drop(columns=[*names, *trend_names(names)], errors="ignore")
        return replace(self, scope=replace(self.scope, predictors=kept), inputs=inputs)

    def outcomes(self, target: str) -> Bools:
        return self.labels[target].to_numpy(bool)


def groups_of(rows: pd.DataFrame) -> Ints:
    """Each row's region. Where regions are unknown, each row stands alone."""
    return rows["group"].to_numpy() if "group" in rows else np.arange(len(rows))


def scope_of(archive: Archive, settings: SolarSettings, *, simulated: bool) -> Scope:
    times = archive.rows.get("time")
    scale = None if times is None else goes.scale_at(times.nlargest(1)).iloc[0]
    targets, window = tuple(dict.fromkeys(settings.targets)), settings.window_hours
    return Scope(targets, archive.predictors, window, scale, simulated or archive.simulated)


def level_labels(archive: Archive, settings: SolarSettings) -> pd.DataFrame:
    """Whether each row was followed by a flare at the level of each target, and of C1 to X1.

    A table's own labels cover only its own classes, on the flux scale in use at each row's date.
    """
    rows = archive.rows
    if settings.labels:
        labels = pd.DataFrame({target: rows[f"observed_{target}"] for target in settings.targets})
        return levels_reported(labels, rows.get("time"))
    window, scales = settings.window_hours * HOUR, goes.scale_at(rows["time"]).unique()
    classes = {*settings.targets, *CLASSES}
    return levels_reached(rows, archive.flares, archive.coverage, window, sorted(classes), scales)


def levels_for(targets: Sequence[str], levels: pd.DataFrame) -> pd.DataFrame:
    """A level's model builds on those below it, so the ones above the targets need no fitting."""
    highest = max(level_of(target, goes.OPERATIONAL) for target in targets)
    return levels.loc[:, levels.columns <= highest]


def held_out_forecasts(sample: Sample, split: Split) -> dict[str, Floats]:
    """For each target, the forecaster's chances for the test rows, from the training rows alone."""
    train, test, scope = (
        sample.inputs.iloc[split.train],
        sample.inputs.iloc[split.test],
        sample.scope,
    )
    levels = sample.levels.iloc[split.train]
    model = Forecaster.fit(scope, train, levels, sample.cadence_hours, ["sharp,flares"])
    needed = ["sharp"] * (not model.rests_on(test)["sharp"].all())
    needed += ["summary,flares", "summary"] * ("spot_area" in train)
    if needed:
        model = model.joined(Forecaster.fit(scope, train, levels, sample.cadence_hours, needed))
    times = sample.rows["time"].iloc[split.test] if "time" in sample.rows else None
    return {target: model.probability(test, target, times).to_numpy() for target in scope.targets}


def comparison_sample(
    archive: Archive,
    scope: Scope,
    inputs: pd.DataFrame,
    levels: pd.DataFrame,
    settings: SolarSettings,
    source: Path,
) -> tuple[Sample, LeftOut]:
    """The complete, labelled rows in the period and at the cadence of the settings."""
    labels = pd.DataFrame({target: archive.rows[f"observed_{target}"] for target in scope.targets})
    kept, left_out = pd.Series(True, archive.rows.index), []
    for reason, cure, is_wanted in _conditions(archive, labels, settings):
        left_out += rows_left_out(_SOURCE, reason, (kept & ~is_wanted).sum())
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
        rows.filter(["harpnum", "noaa_ars", "group", "time", "record_time", "flags"]),
        inputs[kept],
        labels[kept].astype(bool),
        levels_for(scope.targets, levels[kept]),
        pd.DataFrame(lately),
        cadence_of(rows),
    )
    _check_classes(sample, source)
    return sample, left_out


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
    """Each condition on a row: the reason for leaving a row out, the advice, and the mask."""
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
            on_time = is_at_cadence(rows, settings.cadence_hours)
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
