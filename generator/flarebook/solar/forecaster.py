"""The `flarebook` forecaster: graded logistic models of a region's state, trends and flares."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from flarebook.learn import modelfile
from flarebook.learn.graded import GradedLogit
from flarebook.run.errors import ModelError
from flarebook.solar.goes import class_flux
from flarebook.solar.inputs import HISTORY, input_names, on_model_scale

KIND = "solar"
# Ridge penalties by kind of input: on the lowest class's weights, and on a higher class's departure
# from them. They were chosen on regions with no record from 2012-10-01 to 2016-01-13.
_PENALTIES = {"predictor": (2, 1000), "history": (100, 1000), "trend": (2000, 3000)}
# They suit rows this far apart. Closer rows repeat each other, so each should count for less.
_PENALTY_CADENCE_HOURS = 3
_FEWEST_ROWS_WITH_HISTORY = 0.5


@dataclass(frozen=True)
class Scope:
    """What a forecaster is for, and what it learnt from."""

    targets: tuple[str, ...]
    predictors: tuple[str, ...]
    window_hours: float
    flux_scale: str | None
    simulated: bool


@dataclass(frozen=True)
class Forecaster:
    scope: Scope
    classes: tuple[str, ...]
    """The flare classes of the models' grades, lowest first: the targets, and perhaps C1."""
    without_history: GradedLogit
    with_history: GradedLogit | None

    @classmethod
    def fit(
        cls, scope: Scope, inputs: pd.DataFrame, labels: pd.DataFrame, cadence_hours: float | None
    ) -> Self:
        """Learn from rows that have every predictor and label; `labels` has a column a class."""
        classes = tuple(sorted(labels, key=class_flux))
        scaled, events = on_model_scale(inputs), labels[list(classes)].to_numpy(bool)
        repetition = _PENALTY_CADENCE_HOURS / (cadence_hours or _PENALTY_CADENCE_HOURS)

        def graded(features: pd.DataFrame, outcomes: np.ndarray) -> GradedLogit:
            penalties = np.array([_PENALTIES[_kind(name, scope)] for name in features])
            return GradedLogit.fit(features, outcomes, *(repetition * penalties.T))

        plain = graded(scaled.drop(columns=list(HISTORY), errors="ignore"), events)
        known = has_history(inputs).to_numpy()
        enough = known.mean() >= _FEWEST_ROWS_WITH_HISTORY
        return cls(scope, classes, plain, graded(scaled[known], events[known]) if enough else None)

    def uses_history(self, inputs: pd.DataFrame) -> pd.Series:
        """Whether each row is forecast with its region's past flares, or without."""
        return has_history(inputs) & (self.with_history is not None)

    def shap(self, inputs: pd.DataFrame, target: str) -> pd.DataFrame:
        """Each input's exact share of the log-odds, and `base_value`; NaN with no predictor."""
        scaled, grade = on_model_scale(inputs), self.classes.index(target)
        uses_history = self.uses_history(inputs)
        parts = [self.without_history.shap(scaled[~uses_history], grade)]
        if self.with_history is not None and uses_history.any():
            parts.append(self.with_history.shap(scaled[uses_history], grade))
        values = pd.concat(parts).reindex(index=inputs.index, columns=[*inputs, "base_value"])
        is_observed = inputs[list(self.scope.predictors)].notna().any(axis="columns")
        return values.fillna(0).where(is_observed, axis="index")

    def probability(self, inputs: pd.DataFrame, target: str) -> pd.Series:
        return expit(self.shap(inputs, target).sum(axis="columns", skipna=False))

    def probabilities(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """`p_<target>` for each target."""
        return pd.DataFrame({f"p_{t}": self.probability(inputs, t) for t in self.scope.targets})

    def save(self, path: Path | str) -> None:
        models = {
            "without_history": self.without_history.to_dict(),
            "with_history": self.with_history and self.with_history.to_dict(),
        }
        modelfile.write_model(path, KIND, vars(self.scope) | {"classes": self.classes} | models)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """From a model file, or from the folder of a built site."""
        stored = modelfile.read_model(path, KIND)
        with modelfile.decoding(path):
            targets, predictors, classes = (
                tuple(stored[key]) for key in ("targets", "predictors", "classes")
            )
            window, scale = float(stored["window_hours"]), stored["flux_scale"]
            scope = Scope(targets, predictors, window, scale, bool(stored["simulated"]))
            plain = GradedLogit.from_dict(stored["without_history"], len(classes))
            full = stored["with_history"] and GradedLogit.from_dict(
                stored["with_history"], len(classes)
            )
            if not set(targets) <= set(classes):
                raise ValueError("a target has no model")
        if unknown := set((full or plain).features) - set(input_names(predictors)):
            cause = f"it needs an input that this version cannot compute, `{min(unknown)}`"
            raise ModelError(path, cause, "Upgrade Flarebook, or build the model again")
        return cls(scope, classes, plain, full)


def has_history(inputs: pd.DataFrame) -> pd.Series:
    return inputs.reindex(columns=list(HISTORY)).notna().all(axis="columns")


def _kind(name: str, scope: Scope) -> str:
    return "predictor" if name in scope.predictors else "history" if name in HISTORY else "trend"
