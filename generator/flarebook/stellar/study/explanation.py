"""Why the paper's model answers as it does, on the test side of the paper's split."""

from typing import Any

import numpy as np
import pandas as pd

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.explain import ice_curves, permutation_importance
from flarebook.learn.precision import yes_no_scores
from flarebook.learn.prepare import decorrelate
from flarebook.learn.splits import stream
from flarebook.stellar.classifier import CANDIDATE_PROBABILITY, FEATURE_COLUMNS
from flarebook.stellar.study.sample import Sample
from flarebook.stellar.study.variants import Fitted

_ICE_CURVES = 100
_MISTAKES = 6
_REASONS = 3


def explain(sample: Sample, fit: Fitted) -> dict[str, Any]:
    """`importance`, `ice`, `brightness`, `mistakes` and `mistake_curves`."""
    test, rng = fit.split.test, stream(fit.split.seed, "explanation")
    features = sample.features.iloc[test]
    importance = permutation_importance(fit.model, features, sample.flare[test], rng)
    importance["important"] = importance["importance"] > importance["importance_std"]

    shown = rng.permutation(test)[:_ICE_CURVES]
    ice = ice_curves(fit.model, sample.features.iloc[shown], fit.features["leading"], features)
    rows = shown[ice.pop("row")]
    ice = ice.assign(curve_id=sample.ids.array[rows], flare=sample.flare[rows])

    mistakes = _mistakes(sample, fit)
    return {
        "importance": importance.drop(columns="loss"),
        "ice": ice,
        "brightness": _brightness(sample, fit),
        "mistakes": mistakes.reset_index(drop=True),
        "mistake_curves": sample.curves.take(mistakes.index.to_numpy()) if sample.curves else None,
    }


def _brightness(sample: Sample, fit: Fitted) -> pd.DataFrame | None:
    """Whether bright sources are selected more often, and what it costs to prevent that."""
    train, test = fit.split.train, fit.split.test
    is_bright = sample.brightness > pd.Series(sample.brightness[train]).median()
    if is_bright[test].all() or not is_bright[test].any():
        return None
    leading = sample.features[fit.features["leading"]].replace([np.inf, -np.inf], np.nan)
    is_training = np.isin(np.arange(len(leading)), train)
    cleaned = pd.DataFrame(
        decorrelate(leading.to_numpy(float), is_bright, is_training), columns=leading.columns
    )
    model = BoostedTrees.fit(cleaned.iloc[train], sample.flare[train], seed=fit.split.seed)
    forecasts = {
        False: fit.scores["leading"].to_numpy(),
        True: model.probability(cleaned.iloc[test]),
    }
    rows = []
    for decorrelated, probability in forecasts.items():
        for bright in (False, True):
            among = is_bright[test] == bright
            yes, flare = probability[among] > CANDIDATE_PROBABILITY, sample.flare[test][among]
            scores = yes_no_scores(yes, flare)
            rates = (flare.mean(), yes.mean(), scores["precision"], scores["recall"])
            rows.append((decorrelated, bright, len(yes), *rates))
    names = ["decorrelated", "bright", "curves", "flare_rate", "selection_rate"]
    return pd.DataFrame(rows, columns=[*names, "precision", "recall"])


def _mistakes(sample: Sample, fit: Fitted) -> pd.DataFrame:
    probability, flare = fit.scores["all"], sample.flare[fit.split.test]
    yes = probability > CANDIDATE_PROBABILITY
    wrong = pd.concat(
        [
            probability[yes & ~flare].nlargest(_MISTAKES),
            probability[~yes & flare].nsmallest(_MISTAKES),
        ]
    )
    rows = wrong.index.to_numpy()
    shap = fit.model.shap(sample.features.iloc[rows]).drop(columns="base_value")
    misleading = shap.mul(np.where(sample.flare[rows], -1, 1), axis="index")
    reasons = [
        "; ".join(FEATURE_COLUMNS[name].label for name in pushes.nlargest(_REASONS).index)
        for _, pushes in misleading.iterrows()
    ]
    kinds = sample.curves.info["kind"].array[rows] if sample.simulated and sample.curves else None
    columns = {
        "curve_id": sample.ids.array[rows],
        "outcome": np.where(sample.flare[rows], "false_negative", "false_positive"),
        "probability": wrong,
        "kind": kinds,
        "reasons": reasons,
    }
    return pd.DataFrame(columns, rows).astype({"kind": "str", "reasons": "str"})
