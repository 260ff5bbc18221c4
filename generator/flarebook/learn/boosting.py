"""Gradient-boosted trees: grown by LightGBM, then held as plain arrays.

Applying and explaining a model therefore needs no LightGBM, which is slow to import.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from flarebook.learn.trees import shap_table, sum_shap, sum_trees
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.errors import ModelError
from flarebook.run.openmp import import_lightgbm

MAX_DEPTH = 6
"""The table of SHAP values grows as 4 to the power of the depth."""
REPEATABLE: dict[str, Any] = {"deterministic": True, "force_col_wise": True, "verbosity": -1}
"""The options with which LightGBM gives the same trees on every run, and prints nothing."""

_NEVER = 1e300  # a threshold that sends every row left, below a leaf that came early
_ARRAYS = {
    "feature": np.int64,
    "threshold": np.float64,
    "missing_right": np.bool_,
    "value": np.float64,
    "cover": np.float64,
}


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """Log-odds as `bias` plus a sum of complete trees, in the layout of `learn.trees`.

    Inputs are tables with the columns `names`, or arrays with the columns in that order. A value
    that is not finite counts as missing.
    """

    names: tuple[str, ...]
    bias: float
    feature: Ints
    threshold: Floats
    """A row goes right if its value is greater."""
    missing_right: Bools
    value: Floats
    cover: Floats
    """Training rows in each leaf."""

    @classmethod
    def fit(
        cls,
        features: pd.DataFrame,
        labels: ArrayLike,
        *,
        seed: int,
        trees: int = 1000,
        depth: int = 3,
        learning_rate: float = 0.1,
        weights: ArrayLike | None = None,
        monotone: Mapping[str, int] | None = None,
        start: Self | None = None,
        **options: Any,
    ) -> Self:
        """Fit yes-or-no `labels` on one thread.

        `monotone` names the features that may only raise (1) or lower (−1) the odds. With
        `start`, the trees correct that model, which needs the same depth, and the result holds
        both. `options` are further LightGBM parameters.
        """
        lightgbm = import_lightgbm()
        names = start.names if start else tuple(features.columns)
        rows = _matrix(features, names)
        parameters = {
            "objective": "binary",
            "max_depth": depth,
            "num_leaves": 2**depth,
            "learning_rate": learning_rate,
            "max_bin": 63,
            "feature_fraction": 0.5,
            "lambda_l2": 1.0,
            "min_data_in_leaf": min(20, max(1, len(rows) // 10)),  # or few rows never split
            "monotone_constraints": [monotone.get(name, 0) for name in names] if monotone else None,
            "seed": seed % 2**31,
            "num_threads": 1,
            "feature_pre_filter": False,
            **REPEATABLE,
            **options,
        }
        data = lightgbm.Dataset(
            rows,
            np.asarray(labels, dtype=float),
            weight=None if weights is None else np.asarray(weights, dtype=float),
            init_score=start.log_odds(rows) if start else None,
        )
        booster = lightgbm.train(parameters, data, trees, keep_training_booster=True)
        grown = cls.from_lightgbm(booster, names, depth)
        if start is None:
            return grown
        joined = (np.vstack([getattr(start, key), getattr(grown, key)]) for key in _ARRAYS)
        return cls(names, start.bias, *joined)

    @classmethod
    def from_lightgbm(cls, booster: Any, names: Sequence[str], depth: int) -> Self:
        roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
        splits, leaves = (len(roots), 2**depth - 1), (len(roots), 2**depth)
        model = cls(
            tuple(names),
            bias=0.0,
            feature=np.zeros(splits, np.int64),
            threshold=np.full(splits, _NEVER),
            missing_right=np.zeros(splits, bool),
            value=np.zeros(leaves),
            cover=np.zeros(leaves),
        )
        for tree, root in enumerate(roots):
            model._copy_node(root, tree, 0)
        return model

    def _copy_node(self, node: dict[str, Any], tree: int, at: int) -> None:
        splits = self.feature.shape[1]
        if at >= splits:
            # More digits would only enlarge the model file.
            self.value[tree, at - splits] = round(node["leaf_value"], 7)
            self.cover[tree, at - splits] = max(node.get("leaf_count", 1), 1)
        elif "leaf_value" in node:
            self.feature[tree, at] = self.feature[tree, max(at - 1, 0) // 2]
            self._copy_node(node, tree, 2 * at + 1)
        else:
            self.feature[tree, at] = node["split_feature"]
            self.threshold[tree, at] = min(node["threshold"], _NEVER)
            # Where training saw nothing missing, LightGBM reads a missing value as zero.
            saw_missing = node["missing_type"] == "NaN"
            self.missing_right[tree, at] = (
                not node["default_left"] if saw_missing else node["threshold"] < 0
            )
            self._copy_node(node["left_child"], tree, 2 * at + 1)
            self._copy_node(node["right_child"], tree, 2 * at + 2)

    @property
    def depth(self) -> int:
        return self.feature.shape[1].bit_length()

    @property
    def base_value(self) -> float:
        """The mean log-odds of the training rows: where every explanation starts."""
        means = (self.value * self.cover).sum(axis=1) / self.cover.sum(axis=1)
        return self.bias + float(means.sum())

    def log_odds(self, features: pd.DataFrame | Floats) -> Floats:
        rows = _matrix(features, self.names)
        return self.bias + sum_trees(rows, *self._splits, self.value, self.depth)

    def probability(self, features: pd.DataFrame | Floats) -> Floats:
        return np.exp(-np.logaddexp(0.0, -self.log_odds(features)))

    def shap(self, features: pd.DataFrame) -> pd.DataFrame:
        """Exact SHAP values, and `base_value`. Each row sums to its log-odds."""
        rows = _matrix(features, self.names)
        values = sum_shap(rows, *self._splits, self.cover, *self._shap_table)
        with_base = np.column_stack([values, np.full(len(rows), self.base_value)])
        return pd.DataFrame(with_base, index=features.index, columns=[*self.names, "base_value"])

    def rescaled(self, slope: float, shift: float) -> Self:
        """The model whose log-odds are `slope` times these plus `shift`, as calibration needs."""
        return replace(self, bias=slope * self.bias + shift, value=(slope * self.value).round(7))

    def to_dict(self) -> dict[str, Any]:
        arrays = {key: getattr(self, key) for key in _ARRAYS}
        arrays |= {key: arrays[key].astype(int) for key in ("missing_right", "cover")}
        head = {"features": list(self.names), "bias": float(self.bias)}
        return head | {key: array.tolist() for key, array in arrays.items()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Undo `to_dict`. Call it inside `modelfile.decoding`, which reports what is unsound."""
        arrays: dict[str, Any] = {key: np.array(stored[key], kind) for key, kind in _ARRAYS.items()}
        model = cls(tuple(map(str, stored["features"])), float(stored["bias"]), **arrays)
        # The compiled code checks no index, so everything that it relies on is checked here.
        trees, splits = model.feature.shape
        is_sound = (
            1 <= model.depth <= MAX_DEPTH
            and model.threshold.shape == model.missing_right.shape == (trees, splits)
            and model.value.shape == model.cover.shape == (trees, splits + 1)
            and splits + 1 == 2**model.depth
            and 0 <= model.feature.min() <= model.feature.max() < len(model.names)
            and (model.cover >= 0).all()
            and model.cover.any(axis=1).all()
            and np.isfinite(model.base_value)
        )
        if not is_sound:
            raise ValueError("its trees are inconsistent")
        return model

    @property
    def _splits(self) -> tuple[Ints, Floats, Bools]:
        return self.feature, self.threshold, self.missing_right

    @cached_property
    def _shap_table(self) -> tuple[Ints, Floats]:
        return shap_table(self.feature, self.value, self.cover, self.depth)


def _matrix(features: pd.DataFrame | Floats, names: Sequence[str]) -> Floats:
    if isinstance(features, pd.DataFrame):
        if absent := [name for name in names if name not in features]:
            cause = f"it needs {len(absent)} feature(s) that the data lacks, such as `{absent[0]}`"
            raise ModelError("model", cause, "Use a model that was trained on data of this kind")
        features = features[list(names)].to_numpy(dtype=float, na_value=np.nan)
    if features.shape[1:] != (len(names),):
        raise ValueError(f"an array of shape {features.shape} for {len(names)} features")
    return np.ascontiguousarray(np.where(np.isfinite(features), features, np.nan), dtype=float)
