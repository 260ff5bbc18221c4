"""The model that gives each excess its probability of being a flare, and its file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.modelfile import decoding, model_name, read_model, write_model
from flarebook.run.arrays import Bools, Floats
from flarebook.run.errors import ModelError
from flarebook.stellar.model.inputs import CANDIDATE_PROBABILITY, FEATURE_COLUMNS, MODEL_FEATURES
from flarebook.stellar.search.declarations import SEARCH_VERSION

__all__ = [
    "CANDIDATE_PROBABILITY",
    "FEATURE_COLUMNS",
    "MODEL_FEATURES",
    "Familiar",
    "FlareModel",
    "load_model",
]

KIND = "stellar"
DEFAULT_MODEL = Path(__file__).with_name(model_name(KIND))
USUAL_SHARES = {"low": 0.1, "median": 0.5, "high": 0.9}

_FLARES_LEARNED_FROM = {
    "simulations": "simulated curves",
    "surveys": "flares of public surveys, flares injected into real curves, and simulated curves",
    "labels": "labelled curves",
    "both": "public surveys and simulated curves, and was then corrected with labelled curves",
}

# A feature's familiar range leaves out this share of the training curves at each end, ...
_RAREST = 0.0005
# ... and a curve may have as many features outside it as this share of them have, or one.
_FAMILIAR_SHARE, _ALWAYS_TOLERATED = 0.998, 1


@dataclass(frozen=True, eq=False)
class Familiar:
    """What training looked like: the range of each feature, less its rarest values."""

    low: Floats
    high: Floats
    tolerated: int
    """How many features may be out of range."""

    @classmethod
    def of(cls, features: pd.DataFrame) -> Self:
        finite = features.astype(float).replace([np.inf, -np.inf], np.nan)
        low, high = finite.quantile([_RAREST, 1 - _RAREST]).fillna(0.0).to_numpy()
        usual = int(np.quantile(_strays(finite, low, high), _FAMILIAR_SHARE))
        return cls(low, high, max(_ALWAYS_TOLERATED, usual))

    def joined(self, other: Self) -> Self:
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return type(self)(low, high, self.tolerated)


def _strays(features: pd.DataFrame, low: Floats, high: Floats) -> Floats:
    values = features.to_numpy(dtype=float, na_value=np.nan)
    return ((values < low) | (values > high)).sum(axis=1)


@dataclass(frozen=True, eq=False)
class FlareModel:
    """A flare classifier, as `train` returns it: calibrated boosted trees.

    Give it as `model` to `score`, `flares` or `read`, or write its file with `save(path)`.
    `description` says what it learned from. Its methods `probability`, `log_odds` and `shap` take
    a table with the columns `names`.

    A model that `judges_flares` takes one row an excess. Any other takes one row a curve: a model
    of format version 1 or 2, or one that learned from a ready feature table.
    """

    trees: BoostedTrees
    trained_on: Literal["simulations", "surveys", "labels", "both"]
    flare_share: float
    """The share of flares that the probabilities assume: among the significant excesses that it
    learned from, or for a model of whole curves, among the variable or labelled curves."""
    familiar: Familiar
    peak_trees: BoostedTrees | None = None
    """The second trees of a version 2 model, which are kept so that its file opens whole."""
    search_version: int | None = None
    """The version of the search whose excesses it learned from."""
    usual: pd.DataFrame | None = None
    """For each of `names`, the `low`, `median` and `high` of the flares that it learned from:
    their 10th, 50th and 90th percentiles."""

    @property
    def judges_flares(self) -> bool:
        return self.search_version is not None

    @property
    def names(self) -> tuple[str, ...]:
        return self.trees.names

    @property
    def description(self) -> str:
        if self.judges_flares:
            return f"The model learned from {_FLARES_LEARNED_FROM[self.trained_on]}."
        kinds = {"simulations": "simulated", "labels": "labelled", "both": "simulated and labelled"}
        return f"The model learned from {kinds[self.trained_on]} curves."

    def log_odds(self, features: pd.DataFrame) -> Floats:
        return self.trees.log_odds(features)

    def probability(self, features: pd.DataFrame) -> Floats:
        return self.trees.probability(features)

    def shap(self, features: pd.DataFrame) -> pd.DataFrame:
        """One column a feature, and `base_value`. Each row sums to its log-odds."""
        return self.trees.shap(features)

    def unfamiliar(self, features: pd.DataFrame) -> Bools:
        """Whether each row is unlike anything in training."""
        known = self.familiar
        return _strays(features[list(self.names)], known.low, known.high) > known.tolerated

    def save(self, path: Path | str) -> None:
        known = self.familiar
        ranges = {"low": known.low.tolist(), "high": known.high.tolist()}
        payload: dict[str, Any] = {
            "description": self.description,
            "trained_on": self.trained_on,
            "flare_share": self.flare_share,
            "familiar": ranges | {"tolerated": known.tolerated},
            "trees": self.trees.to_dict(),
        }
        if self.peak_trees:
            payload["peak_trees"] = self.peak_trees.to_dict()
        if self.judges_flares:
            payload["search_version"] = self.search_version
        if self.usual is not None:
            payload["usual"] = (
                self.usual.astype(object).where(self.usual.notna(), None).to_dict("list")
            )
        write_model(path, KIND, payload)


def usual_values(flares: pd.DataFrame) -> pd.DataFrame:
    """`FlareModel.usual`, from the inputs of the flares that a model learns from."""
    finite = flares.astype(float).replace([np.inf, -np.inf], np.nan)
    return finite.quantile(list(USUAL_SHARES.values())).set_axis(list(USUAL_SHARES)).T


def load_model(path: Path | str | None = None) -> FlareModel:
    """The model in a built site or a model file, or else the one that ships with Flarebook."""
    if path is None:
        return _default_model()
    payload = read_model(path, KIND)
    with decoding(path):
        model = _decode(payload)
    if unknown := [name for name in model.names if name not in FEATURE_COLUMNS]:
        cause = f"the model needs `{unknown[0]}`, a feature that this version does not measure"
        raise ModelError(path, cause, "Upgrade Flarebook, or build the model again")
    if model.judges_flares and model.search_version != SEARCH_VERSION:
        cause = (
            f"the model learned from version {model.search_version} of the flare search, and this "
            f"is version {SEARCH_VERSION}"
        )
        raise ModelError(path, cause, "Upgrade Flarebook, or build the model again")
    return model


@cache
def _default_model() -> FlareModel:
    return load_model(DEFAULT_MODEL)


def _decode(payload: dict[str, Any]) -> FlareModel:
    trees, known = BoostedTrees.from_dict(payload["trees"]), payload["familiar"]
    low, high = (np.array(known[end], float).reshape(len(trees.names)) for end in ("low", "high"))
    familiar = Familiar(low, high, int(known["tolerated"]))
    of_peaks = BoostedTrees.from_dict(payload["peak_trees"]) if "peak_trees" in payload else None
    version = int(payload["search_version"]) if "search_version" in payload else None
    usual = None
    if "usual" in payload:
        usual = pd.DataFrame(payload["usual"], list(trees.names), dtype=float)[list(USUAL_SHARES)]
    share = float(payload["flare_share"])
    return FlareModel(trees, payload["trained_on"], share, familiar, of_peaks, version, usual)
