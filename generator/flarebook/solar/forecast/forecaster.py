"""The `flarebook` forecaster of active regions: a graded logistic model for each kind of data."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from flarebook.learn import modelfile
from flarebook.learn.graded import GradedLogit
from flarebook.run.errors import ModelError
from flarebook.solar import goes
from flarebook.solar.archive.grades import LOG_ODDS_A_DECADE, level_of, levels_at
from flarebook.solar.forecast.history import HISTORY, HISTORY_INPUTS, VERSION_1_HISTORY, FadingSum
from flarebook.solar.forecast.region_inputs import ACTIVITY, on_model_scale, trend_names
from flarebook.solar.forecast.spots import SPOT_INPUTS, is_at_limb

KIND = "solar"
SHIPPED = Path(__file__).parents[2]
"""The folder of the models that come with Flarebook."""
SOURCES = ("sharp", "summary", "flares")
EARLIER_ACTIVITY = "earlier_activity"
"""What a forecast rests on in place of `flares`, if it reads the list across a gap."""
MODELS = ("sharp,flares", "sharp", "summary,flares", "summary", "flares")
"""Each model is named by the sources that it needs."""
PENALTY_CADENCE_HOURS = 3
"""The penalties suit rows this far apart. Closer ones repeat each other, so count for less."""
# Ridge penalties by kind of input: on the weights for C1, and on their change over a decade of
# flux. Those beside SHARP records were chosen on regions with no record from 2012-10-01 to
# 2016-01-13, and the others on the years up to 2019.
_PENALTIES = {"sharp": (2, 1000), "flares": (100, 1000), "trend": (2000, 3000)}
_PENALTIES_WITHOUT_SHARP = (80, 80)
# With both sources, logit p = (1 − s) × logit p_SHARP + s × logit p_summary, and this is s. Up to
# 2016 any s up to a third scores alike. After HMI's processing changed then, a third is best.
_SUMMARY_SHARE = 1 / 3
# Near the limb the field is measured too poorly for archives to keep it, so the parts are swapped.
_SUMMARY_SHARE_AT_LIMB = 2 / 3
_LEAST_SHARE_OF_ROWS = 0.5  # that must have a source, for a model of it to be learned


@dataclass(frozen=True)
class Scope:
    """What a forecaster is for, and what it learned from."""

    targets: tuple[str, ...]
    predictors: tuple[str, ...]
    window_hours: float
    flux_scale: str | None
    """The scale of its last training row, on which it forecasts rows that have no time. None if
    its own had none: then its classes are those of its labels, whatever the date."""
    simulated: bool


@dataclass(frozen=True)
class Forecaster:
    scope: Scope
    models: dict[str, GradedLogit]

    @classmethod
    def fit(
        cls,
        scope: Scope,
        inputs: pd.DataFrame,
        labels: pd.DataFrame,
        cadence_hours: float | None,
        models: Collection[str] = MODELS,
        *,
        with_activity: bool = False,
    ) -> Self:
        """Learn those of `models` that the inputs allow. `labels` has a column for each level.

        `with_activity` adds the inputs of the whole Sun to the model of summaries and flares.
        """
        scaled = on_model_scale(inputs)
        repetition = PENALTY_CADENCE_HOURS / (cadence_hours or PENALTY_CADENCE_HOURS)
        is_labelled = labels.notna().any(axis="columns")
        fitted = {}
        for name in models:
            penalties = pd.DataFrame(dict(_penalties(name, scope, inputs)))
            if with_activity and name == "summary,flares":
                penalties = penalties.assign(**dict.fromkeys(ACTIVITY, _PENALTIES_WITHOUT_SHARP))
            features = scaled.reindex(columns=penalties.columns)
            rows = features.notna().all(axis="columns") & is_labelled
            has_source = len(penalties.columns) and (scope.predictors or "sharp" not in name)
            if has_source and rows.sum() >= max(1, _LEAST_SHARE_OF_ROWS * is_labelled.sum()):
                ridge = repetition * penalties.to_numpy(float)
                fitted[name] = GradedLogit.fit(features[rows], labels[rows], *ridge)
        return cls(scope, fitted)

    def joined(self, other: Self) -> Self:
        """This forecaster, with another's models in place of its own of the same sources."""
        return replace(self, models=self.models | other.models)

    @property
    def history(self) -> dict[str, FadingSum]:
        """The sums of past flares that its inputs must hold."""
        features = {name for model in self.models.values() for name in model.features}
        older = features & VERSION_1_HISTORY.keys() - {*self.scope.predictors}
        return {name: VERSION_1_HISTORY[name] for name in sorted(older)} or HISTORY

    def has_learned(self, goes_class: str) -> bool:
        """Whether it has learned from flares of this class or above, on either scale."""
        level = level_of(goes_class, goes.TRUE)
        return any(model.levels[-1] >= level for model in self.models.values())

    def rests_on(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """Whether each row's forecast uses each of the `SOURCES`."""
        is_used = self._shares(inputs) > 0
        return pd.DataFrame(
            {source: is_used.filter(like=source).any(axis="columns") for source in SOURCES}
        )

    def shap(
        self, inputs: pd.DataFrame, target: str, times: pd.Series | None = None
    ) -> pd.DataFrame:
        """Each input's exact share of the log-odds, and `base_value`; NaN with no forecast.

        The class is the one that NOAA reported at each of the `times`.
        """
        if times is None or self.scope.flux_scale is None:
            levels = np.full(len(inputs), level_of(target, self.scope.flux_scale or goes.TRUE))
        else:
            levels = levels_at(target, times)
        scaled, shares = on_model_scale(inputs), self._shares(inputs)
        columns = pd.Index([*inputs, "base_value"])
        values = np.zeros((len(inputs), len(columns)))
        for name, share in shares.items():
            if len(rows := np.flatnonzero(share)):
                part = self.models[str(name)].shap(
                    scaled.iloc[rows], levels[rows], LOG_ODDS_A_DECADE
                )
                part = part.reindex(columns=columns, fill_value=0.0)
                values[rows] += part.to_numpy() * share.to_numpy()[rows, None]
        values[~shares.any(axis="columns")] = np.nan
        return pd.DataFrame(values, inputs.index, columns)

    def probability(
        self, inputs: pd.DataFrame, target: str, times: pd.Series | None = None
    ) -> pd.Series:
        return pd.Series(expit(self.shap(inputs, target, times).to_numpy().sum(1)), inputs.index)

    def _shares(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """Each model's part in each row's log-odds."""
        has = {
            "sharp": inputs.filter(self.scope.predictors).notna().any(axis="columns"),
            "summary": inputs.filter(SPOT_INPUTS).notna().any(axis="columns"),
            "flares": inputs.filter(self.history).notna().any(axis="columns"),
        }
        can = {
            name: np.all([has[source] for source in name.split(",")], axis=0)
            & (name in self.models and set(self.models[name].features) <= set(inputs))
            for name in MODELS
        }
        sharp, summary = (can[name] | can[f"{name},flares"] for name in ("sharp", "summary"))
        beside_sharp = np.where(is_at_limb(inputs), _SUMMARY_SHARE_AT_LIMB, _SUMMARY_SHARE)
        of_summary = summary * np.where(sharp, beside_sharp, 1)
        shares = {"flares": can["flares"] & ~sharp & ~summary}
        for name, share in (("sharp", sharp * (1 - of_summary)), ("summary", of_summary)):
            shares[f"{name},flares"] = share * can[f"{name},flares"]
            shares[name] = share * ~can[f"{name},flares"]
        return pd.DataFrame(shares, inputs.index, dtype=float)

    def to_dict(self) -> dict[str, Any]:
        models = {name: model.to_dict() for name, model in self.models.items()}
        return vars(self.scope) | {"models": models}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], source: Path | str) -> Self:
        """Undo `to_dict`. Call it inside `modelfile.decoding`, which reports what is unsound."""
        targets, predictors = tuple(stored["targets"]), tuple(stored["predictors"])
        window, scale = float(stored["window_hours"]), stored["flux_scale"]
        for target in targets:
            level_of(target, scale or goes.TRUE)  # fails on an unknown class or scale
        models = {
            name: GradedLogit.from_dict(each) for name, each in dict(stored["models"]).items()
        }
        known = [*predictors, *trend_names(predictors), *SPOT_INPUTS, *ACTIVITY]
        check_inputs(models.values(), [*known, *HISTORY_INPUTS, *VERSION_1_HISTORY], source)
        return cls(Scope(targets, predictors, window, scale, bool(stored["simulated"])), models)

    def save(self, path: Path | str) -> None:
        modelfile.write_model(path, KIND, self.to_dict())

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """From a model file or the folder of a built site; by default, the one that ships."""
        path = SHIPPED if path is None else path
        stored = modelfile.read_model(path, KIND)
        with modelfile.decoding(path):
            is_first_format = stored["format_version"] == 1
            return cls.from_dict(_migrated(stored) if is_first_format else stored, path)


def check_inputs(models: Collection[GradedLogit], known: Sequence[str], source: Path | str) -> None:
    if unknown := {name for model in models for name in model.features} - set(known):
        cause = f"it needs an input that this version cannot compute, `{min(unknown)}`"
        raise ModelError(source, cause, "Upgrade Flarebook, or build the model again")


def source_names(rests_on: pd.DataFrame) -> pd.Series:
    """For each row, the names of its true columns, separated by commas."""
    names = pd.Series("", rests_on.index, dtype="str")
    for source, is_used in rests_on.items():
        names = names.mask(is_used, names + f",{source}")
    return names.str.lstrip(",")


def _penalties(
    model: str, scope: Scope, inputs: pd.DataFrame
) -> Iterator[tuple[str, tuple[int, int]]]:
    """The inputs of a model, each with its two penalties."""
    trends = [name for name in trend_names(scope.predictors) if name in inputs]
    names = {
        "sharp": scope.predictors,
        "trend": trends,
        "summary": SPOT_INPUTS,
        "flares": HISTORY_INPUTS,
    }
    for kind in model.replace("sharp", "sharp,trend").split(","):
        penalties = _PENALTIES[kind] if "sharp" in model else _PENALTIES_WITHOUT_SHARP
        yield from ((name, penalties) for name in names[kind])


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """A model of format version 1, whose classes and past flares are on one list's scale."""
    scale = stored["flux_scale"] or goes.TRUE
    levels = [level_of(goes_class, scale) for goes_class in stored["classes"]]
    renamed = {name: f"true_{name}" for name in VERSION_1_HISTORY if scale == goes.TRUE}
    models = {"sharp": stored["without_history"] | {"levels": levels}}
    if model := stored["with_history"]:
        features = [renamed.get(name, name) for name in model["features"]]
        models["sharp,flares"] = model | {"levels": levels, "features": features}
    return stored | {"models": models}
