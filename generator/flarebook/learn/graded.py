"""Logistic models of nested events, in which each rarer event borrows from the one before.

Rare events give too few examples to weigh many features. So each model starts from the log-odds
of the last, which it may shift and stretch freely, and pays a penalty for any other change. Every
model is still linear in the features, which makes its SHAP values exact and all but free.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from flarebook.learn.regression import fit_binary, with_intercept
from flarebook.run.arrays import Bools, Floats

_TAIL = 0.001  # of the training rows at each end; beyond it the models do not extrapolate
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class GradedLogit:
    """Arrays have an entry for each feature, each grade (the commonest event first), or both."""

    features: tuple[str, ...]
    low: Floats
    high: Floats
    mean: Floats
    scale: Floats
    correlation: Floats
    weights: Floats
    biases: Floats

    @classmethod
    def fit(
        cls, features: pd.DataFrame, events: Bools, penalties: Floats, change_penalties: Floats
    ) -> Self:
        """Fit complete rows. `events` has a column for each grade.

        `penalties` restrain the first grade's weights, `change_penalties` those of later grades.
        """
        low, high = np.quantile(features.to_numpy(), [_TAIL, 1 - _TAIL], axis=0)
        design = with_intercept(features.to_numpy())
        scaled = np.clip(design[:, 1:], low, high, out=design[:, 1:])
        mean, scale = scaled.mean(axis=0), np.where(high > low, scaled.std(axis=0), 1)
        scaled -= mean
        scaled /= scale
        fits = [fit_binary(design, events[:, 0], np.r_[0, penalties])]
        for outcomes in events.T[1:]:
            widened = np.column_stack([design @ fits[-1], design])
            found = fit_binary(widened, outcomes, np.r_[0, 0, change_penalties])
            fits.append(found[0] * fits[-1] + found[1:])
        correlation, fitted = scaled.T @ scaled / len(scaled), np.array(fits)
        return cls(
            tuple(features), low, high, mean, scale, correlation, fitted[:, 1:], fitted[:, 0]
        )

    def shap(self, features: pd.DataFrame, grade: int) -> pd.DataFrame:
        """Each feature's share of the log-odds, and `base_value`.

        An event is never likelier than one that it implies: where its own model says otherwise,
        the commoner event's log-odds stand in, with their explanation.
        """
        scaled = self._scaled(features)
        deciding = (scaled @ self.weights.T + self.biases)[:, : grade + 1].argmin(axis=1)
        values = np.column_stack([scaled * self.weights[deciding], self.biases[deciding]])
        return pd.DataFrame(values, index=features.index, columns=[*self.features, "base_value"])

    def _scaled(self, features: pd.DataFrame) -> Floats:
        """Standardised values; a missing one is what the row's other values lead one to expect."""
        values = np.clip(features[list(self.features)].to_numpy(float), self.low, self.high)
        scaled = (values - self.mean) / self.scale
        rows = np.flatnonzero(np.isnan(scaled).any(axis=1))
        patterns, pattern_of = np.unique(np.isnan(scaled[rows]), axis=0, return_inverse=True)
        for number, missing in enumerate(patterns):
            alike, known = rows[pattern_of == number], ~missing
            among_known = self.correlation[np.ix_(known, known)] + _RIDGE * np.eye(known.sum())
            slopes = np.linalg.solve(among_known, self.correlation[np.ix_(known, missing)])
            scaled[np.ix_(alike, missing)] = scaled[np.ix_(alike, known)] @ slopes
        return scaled

    def to_dict(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], grades: int) -> Self:
        """Undo `to_dict`. Call it inside `modelfile.decoding`, which reports what is unsound."""
        names = tuple(map(str, stored["features"]))
        shapes = {
            "correlation": (len(names),) * 2,
            "weights": (grades, len(names)),
            "biases": grades,
        }
        arrays = {
            field.name: np.array(stored[field.name], float).reshape(
                shapes.get(field.name, len(names))
            )
            for field in fields(cls)[1:]
        }
        return cls(names, **arrays)
