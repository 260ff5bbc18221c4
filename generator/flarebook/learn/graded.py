"""Logistic models of nested events, such as flares of at least C1, M1 and X1.

An event is that some quantity reaches a level, and each level that has a model is a *grade*. Rare
events give too few examples to fit many weights, so each grade is fitted from its neighbour:

    logit p(grade) = a + b · logit p(neighbour) + δ · features

a and b are free, and δ has a ridge penalty. Every model is linear in the features, so its exact
SHAP values are its weights times the standardised features.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from flarebook.learn.regression import fit_binary, with_intercept
from flarebook.run.arrays import Floats, Ints

_TAIL = 0.001  # features are clipped to this quantile of the training rows, at each end
_RIDGE = 1e-3  # keeps the regression of missing features on nearly collinear ones stable
_FEWEST_EVENTS = 10  # a level with fewer events is interpolated from its neighbours
_STORED_DIGITS = 9  # later digits depend on the machine's linear algebra


@dataclass(frozen=True, eq=False)
class GradedLogit:
    """Arrays have an entry for each feature, each grade (the commonest event first), or both."""

    features: tuple[str, ...]
    levels: Floats
    low: Floats
    high: Floats
    mean: Floats
    scale: Floats
    correlation: Floats
    weights: Floats
    biases: Floats

    @classmethod
    def fit(
        cls,
        features: pd.DataFrame,
        events: pd.DataFrame,
        penalties: Floats,
        change_penalties: Floats,
    ) -> Self:
        """Fit complete rows. `events` has a column named by each level, with gaps where unknown.

        The first grade fitted is the commonest event whose outcome is known for nearly every row.
        `penalties` are the ridge penalties on its weights, and `change_penalties` those on δ for a
        step of one level.
        """
        low, high = np.quantile(features.to_numpy(float), [_TAIL, 1 - _TAIL], axis=0)
        design = with_intercept(features.to_numpy(float))
        scaled = np.clip(design[:, 1:], low, high, out=design[:, 1:])
        mean, scale = scaled.mean(axis=0), np.where(high > low, scaled.std(axis=0), 1)
        scaled -= mean
        scaled /= scale
        events = _learnable(events.astype(float).sort_index(axis="columns"))
        levels, outcomes = events.columns.to_numpy(float), events.to_numpy().T > 0
        known = events.notna().to_numpy().T
        first = int(np.argmax(known.sum(axis=1) >= 0.9 * known.sum(axis=1).max()))
        fitted = np.zeros((len(levels), design.shape[1]))
        rows = known[first]
        fitted[first] = fit_binary(design[rows], outcomes[first, rows], np.r_[0, penalties])
        for grade in (*range(first + 1, len(levels)), *reversed(range(first))):
            neighbour, rows = grade - 1 if grade > first else grade + 1, known[grade]
            widened = np.column_stack([design[rows] @ fitted[neighbour], design[rows]])
            stiffness = change_penalties / abs(levels[grade] - levels[neighbour])
            found = fit_binary(widened, outcomes[grade, rows], np.r_[0, 0, stiffness])
            fitted[grade] = found[0] * fitted[neighbour] + found[1:]
        correlation = scaled.T @ scaled / len(scaled)
        arrays = levels, low, high, mean, scale, correlation, fitted[:, 1:], fitted[:, 0]
        return cls(tuple(features), *arrays)

    def shap(self, features: pd.DataFrame, levels: Floats, slope: float) -> pd.DataFrame:
        """Each feature's share of the log-odds of reaching each row's level, and `base_value`.

        Between two grades the log-odds are interpolated. Beyond them they fall by `slope` a level.
        """
        scaled = self._scaled(features)
        deciding, rows = self._deciding(scaled), np.arange(len(scaled))
        place = np.interp(levels, self.levels, np.arange(len(self.levels)))
        below, above = (deciding[rows, side(place).astype(int)] for side in (np.floor, np.ceil))
        terms = np.column_stack([self.weights, self.biases])
        values = terms[below] + (place % 1)[:, None] * (terms[above] - terms[below])
        values[:, :-1] *= scaled
        values[:, -1] -= slope * (levels - np.clip(levels, self.levels[0], self.levels[-1]))
        return pd.DataFrame(values, index=features.index, columns=[*self.features, "base_value"])

    def _deciding(self, scaled: Floats) -> Ints:
        """For each row and grade, the grade whose model is used.

        A larger flare cannot be likelier than a smaller one. Where a grade's own model says that it
        is, the commoner grade's log-odds and SHAP values are used.
        """
        log_odds = scaled @ self.weights.T + self.biases
        is_lowest = log_odds <= np.minimum.accumulate(log_odds, axis=1)
        return np.maximum.accumulate(is_lowest * np.arange(len(self.levels)), axis=1)

    def _scaled(self, features: pd.DataFrame) -> Floats:
        """Standardised values. A missing one is imputed by linear regression on the others."""
        values = features.reindex(columns=list(self.features)).to_numpy(float)
        scaled = (np.clip(values, self.low, self.high) - self.mean) / self.scale
        rows = np.flatnonzero(np.isnan(scaled).any(axis=1))
        patterns, pattern_of = np.unique(np.isnan(scaled[rows]), axis=0, return_inverse=True)
        for number, missing in enumerate(patterns):
            alike, known = rows[pattern_of == number], ~missing
            among_known = self.correlation[np.ix_(known, known)] + _RIDGE * np.eye(known.sum())
            slopes = np.linalg.solve(among_known, self.correlation[np.ix_(known, missing)])
            scaled[np.ix_(alike, missing)] = scaled[np.ix_(alike, known)] @ slopes
        return scaled

    def to_dict(self) -> dict[str, Any]:
        rounded = np.vectorize(lambda value: float(f"{value:.{_STORED_DIGITS}g}"))
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        stored = {name: rounded(array).tolist() for name, array in arrays.items()}
        return stored | {"features": list(self.features)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Undo `to_dict`. Call it inside `modelfile.decoding`, which reports what is unsound."""
        names, grades = tuple(map(str, stored["features"])), len(stored["levels"])
        shapes = {
            "levels": grades,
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
        if not grades or (np.diff(arrays["levels"]) <= 0).any():
            raise ValueError("its levels do not rise")
        return cls(names, **arrays)


def _learnable(events: pd.DataFrame) -> pd.DataFrame:
    """The levels with enough rows of both outcomes, or else the one that has the most."""
    rarer = np.minimum(events.sum(), (1 - events).sum())
    return events.loc[:, (rarer >= min(_FEWEST_EVENTS, rarer.max())) & events.notna().any()]
