"""Explanations of a model's probabilities, on curves of the sample that it was not trained on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap
from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.explain import ice_curves, permutation_importance
from flarebook.learn.precision import yes_no_scores
from flarebook.learn.prepare import decorrelate
from flarebook.learn.scores import ratio
from flarebook.learn.splits import stream
from flarebook.run.arrays import Bools, Ints
from flarebook.stellar.model import paper
from flarebook.stellar.model.classifier import FEATURE_COLUMNS
from flarebook.stellar.study.sample import Sample
from flarebook.stellar.study.variants import Fitted, fit_papers_model

_ICE_CURVES = 100
_MOST_PERMUTED = 3000
_MISTAKES = 4
_REASONS = 3


@dataclass(frozen=True)
class Explained:
    """A model to explain. Rows are those of the sample."""

    trees: BoostedTrees
    unseen: Ints
    """The rows that `trees` was not trained on."""
    probability: pd.Series
    shap: pd.DataFrame
    """`probability` and `shap` come from a model that was not trained on the row's object."""
    threshold: float
    to_sample: float = 0.0
    """The constant that adapts its log-odds to the sample's share of flares."""


def feature_effects(sample: Sample, model: Explained, seed: int) -> dict[str, pd.DataFrame]:
    """The permutation `importance` of each feature, and the individual conditional expectation
    (`ice`) curves of the most important ones."""
    rng = stream(seed, "explanation")
    rows = rng.permutation(model.unseen)[:_MOST_PERMUTED]
    features = sample.features.iloc[rows]
    # Adapt the model to the sample's share of flares. If it predicted too many, permuting its best
    # feature could raise its accuracy.
    adapted = model.trees.rescaled(1.0, model.to_sample)
    importance = permutation_importance(adapted, features, sample.flare[rows], rng)
    importance["important"] = importance["importance"] > importance["importance_std"]
    leading = importance["feature"].head(paper.LEADING).tolist()
    ice = ice_curves(model.trees, features.head(_ICE_CURVES), leading, features)
    shown = rows[ice.pop("row")]
    return {
        "importance": importance.drop(columns="loss").assign(curves=len(rows)),
        "ice": ice.assign(curve_id=sample.ids.array[shown], flare=sample.flare[shown]),
    }


def mistakes(sample: Sample, model: Explained) -> pd.DataFrame:
    """The most confident mistakes of each kind, indexed by the sample's row."""
    probability, flare = model.probability, sample.flare[model.probability.index]
    yes = probability > model.threshold
    wrong = pd.concat(
        [
            probability[yes & ~flare].nlargest(_MISTAKES),
            probability[~yes & flare].nsmallest(_MISTAKES),
        ]
    )
    rows = wrong.index.to_numpy()
    shap = model.shap.loc[rows].drop(columns="base_value")
    misleading = shap.mul(np.where(sample.flare[rows], -1, 1), axis="index")
    columns = {
        "curve_id": sample.ids.array[rows],
        "outcome": np.where(sample.flare[rows], "false_negative", "false_positive"),
        "probability": wrong,
        "kind": sample.curves.info["kind"].array[rows] if sample.curves else None,
        "reasons": [_leading_labels(contributions) for _, contributions in misleading.iterrows()],
    }
    return pd.DataFrame(columns, rows).astype({"kind": "str", "reasons": "str"})


def cut_false_alarms(sample: Sample, model: Explained) -> pd.DataFrame | None:
    """For each kind of curve: the simple cut's false alarms, how many of them the model rejects,
    and the features that make it do so."""
    passes = _passes_cut(sample)
    rows = np.flatnonzero(passes & ~sample.flare)
    if not len(rows):
        return None
    shap = model.shap.drop(columns="base_value")
    # Subtract from the mean SHAP values of the true flares that pass the cut. What remains tells
    # the false alarms from those flares.
    contributions = shap[passes & sample.flare].mean().fillna(0) - shap.loc[rows]
    is_rejected = model.probability[rows] <= model.threshold
    kinds = (
        sample.curves.info["kind"].to_numpy()[rows] if sample.curves else ["no flare"] * len(rows)
    )
    table = [
        (kind, len(own), is_rejected[own.index].sum(), _leading_labels(own.mean()))
        for kind, own in contributions.groupby(np.asarray(kinds))
    ]
    counts = pd.DataFrame(table, columns=["kind", "false_alarms", "rejected", "reasons"])
    return counts.sort_values("false_alarms", ascending=False, kind="stable", ignore_index=True)


def added_false_alarms(sample: Sample, model: Explained) -> int:
    """How many curves without a flare the model calls flares, and the simple cut does not."""
    is_raised = model.probability.to_numpy() > model.threshold
    return int(np.sum(is_raised & ~_passes_cut(sample) & ~sample.flare))


def _passes_cut(sample: Sample) -> Bools:
    return sample.features[paper.CUT_FEATURE].to_numpy(float) > paper.CUT_SIGMA


def brightness(
    sample: Sample, catalog: Explained, fit: Fitted, seed: int
) -> dict[str, pd.DataFrame]:
    """`brightness` and `brightness_test`, or nothing if the curves are equally bright.

    They show whether bright sources are selected more often. They also show the precision and
    recall after the features' correlation with brightness is removed.
    """
    train, test = fit.split.train, fit.split.test
    is_bright = sample.brightness > pd.Series(sample.brightness[train]).median()
    if is_bright[test].all() or not is_bright[test].any():
        return {}
    leading = sample.features[fit.features["leading"]].replace([np.inf, -np.inf], np.nan)
    is_training = np.isin(np.arange(len(leading)), train)
    cleaned = pd.DataFrame(
        decorrelate(leading.to_numpy(float), is_bright, is_training), columns=leading.columns
    )
    model = fit_papers_model(cleaned.iloc[train], sample.flare[train], fit.split.seed)
    verdicts = {
        ("catalog", False): catalog.probability > catalog.threshold,
        ("leading", False): fit.scores["leading"] > paper.THRESHOLD,
        ("leading", True): pd.Series(model.probability(cleaned.iloc[test]) > paper.THRESHOLD, test),
    }
    rows = []
    for names, verdict in verdicts.items():
        for bright, yes in verdict.groupby(is_bright[verdict.index]):
            flare = sample.flare[yes.index]
            scores = yes_no_scores(yes.to_numpy(), flare)
            rates = (flare.mean(), yes.mean(), scores["precision"], scores["recall"])
            rows.append((*names, bright, len(yes), *rates))
    keys = ["variant", "decorrelated", "bright", "curves"]
    yes = verdicts["catalog", False].to_numpy()
    return {
        "brightness": pd.DataFrame(
            rows, columns=[*keys, "flare_rate", "selection_rate", "precision", "recall"]
        ),
        "brightness_test": _recall_by_brightness(sample, yes, is_bright, seed),
    }


def _recall_by_brightness(sample: Sample, yes: Bools, is_bright: Bools, seed: int) -> pd.DataFrame:
    flares = np.array([sample.flare & is_bright, sample.flare & ~is_bright])
    resamples = bootstrap.resample_groups(sample.stars, stream(seed, "brightness"))
    rows = np.arange(len(yes))
    bright, faint = ratio(resamples.totals(rows, flares & yes), resamples.totals(rows, flares))
    recall = ratio((flares & yes).sum(axis=1), flares.sum(axis=1))
    fewest = min(len(np.unique(sample.stars[half])) for half in flares)
    return bootstrap.interval(pd.DataFrame({0: bright - faint}), "difference").assign(
        difference=recall[0] - recall[1], too_few_events=fewest < bootstrap.FEWEST_EVENT_UNITS
    )


def _leading_labels(contributions: pd.Series) -> str:
    return "; ".join(FEATURE_COLUMNS[name].label for name in contributions.nlargest(_REASONS).index)
