"""The paper's comparison: boosted trees on several sets of features, against the simple cut."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn import precision
from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.explain import permutation_importance
from flarebook.learn.prepare import smote
from flarebook.learn.scores import ratio
from flarebook.learn.splits import Split, stratified_folds, stream
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached_map
from flarebook.stellar.classifier import CANDIDATE_PROBABILITY
from flarebook.stellar.features.declarations import MODEL_INDEPENDENT
from flarebook.stellar.study.paper import CUT_FEATURE, CUT_SIGMA
from flarebook.stellar.study.sample import Sample

_LEADING = 6
_SMOTE_SHARE = 0.2
_MOST_POINTS = 200


@dataclass(frozen=True)
class Fitted:
    """Every variant, fitted on one split."""

    split: Split
    scores: pd.DataFrame
    """One column a variant, indexed by the test rows."""
    features: dict[str, list[str]]
    model: BoostedTrees
    """That of the `all` variant."""


def fit_variants(sample: Sample, protocols: dict[str, list[Split]]) -> dict[str, list[Fitted]]:
    distinct = {split.seed: split for splits in protocols.values() for split in splits}
    paper = [*sample.paper_features]
    sets = {
        "flarebook": [*sample.features] if len(sample.features.columns) > len(paper) else [],
        "all": paper,
        "model_independent": [*sample.features.filter(MODEL_INDEPENDENT)],
        "leading": paper,
        "smote": paper,
    }
    sets = {variant: names for variant, names in sets.items() if names}
    tasks = [(split, *variant) for split in distinct.values() for variant in sets.items()]
    fit = partial(_fit_variant, sample.features, sample.flare, sample.stars)
    models: dict[int, dict[str, BoostedTrees]] = {seed: {} for seed in distinct}
    results = cached_map(fit, tasks, "Comparing feature sets", threads=True)
    for (split, variant, _), model in zip(tasks, results, strict=True):
        models[split.seed][variant] = model
    fitted = {seed: _tested(sample.features, distinct[seed], models[seed]) for seed in distinct}
    return {name: [fitted[split.seed] for split in splits] for name, splits in protocols.items()}


def pooled(fits: list[Fitted]) -> pd.DataFrame:
    """Each tested row's scores, from the split that held it out."""
    return pd.concat([fit.scores for fit in fits]).sort_index()


def comparison_tables(fits: dict[str, list[Fitted]], flare: Bools) -> dict[str, pd.DataFrame]:
    """`comparison` and `precision_recall`."""
    rows, curves = [], []
    for protocol, own in fits.items():
        scores = pooled(own)
        outcomes = flare[scores.index]
        cut = precision.yes_no_scores(scores["cut"].to_numpy() > CUT_SIGMA, outcomes)
        for variant in scores:
            values, names = scores[variant].to_numpy(), {"protocol": protocol, "variant": variant}
            curve = precision.precision_recall(values, outcomes)
            threshold = CUT_SIGMA if variant == "cut" else CANDIDATE_PROBABILITY
            at_cut = precision.precision_at(curve, cut["recall"])
            at_cut = cut["precision"] if variant == "cut" else at_cut
            figures = {
                "n_features": len(own[0].features[variant]),
                **precision.yes_no_scores(values > threshold, outcomes),
                "average_precision": float(precision.average_precision(values, outcomes)),
                "precision_at_cut": at_cut,
                "inspection_saved": float(1 - ratio(cut["precision"], at_cut)),
                "tested": len(outcomes),
                "flares": outcomes.sum(),
            }
            rows.append(names | figures)
            shown = np.unique(np.linspace(0, len(curve) - 1, _MOST_POINTS).astype(int))
            curves.append(pd.DataFrame(names | dict(curve.iloc[shown])))
    return {
        "comparison": pd.DataFrame(rows),
        "precision_recall": pd.concat(curves, ignore_index=True),
    }


def _fit_variant(
    features: pd.DataFrame, flare: Bools, stars: Ints, task: tuple[Split, str, list[str]]
) -> BoostedTrees:
    split, variant, names = task
    train, labels = features.iloc[split.train][names], flare[split.train]
    if variant == "smote":
        return _fit_with_smote(train, labels, split.seed)
    if variant == "leading":
        train = train[_leading(train, labels, stars[split.train], split.seed)]
    return BoostedTrees.fit(train, labels, seed=split.seed)


def _tested(features: pd.DataFrame, split: Split, models: dict[str, BoostedTrees]) -> Fitted:
    test = features.iloc[split.test]
    scores: dict[str, Floats] = {name: model.probability(test) for name, model in models.items()}
    scores["cut"] = np.nan_to_num(test[CUT_FEATURE].to_numpy(float))
    used = {name: [*model.names] for name, model in models.items()} | {"cut": [CUT_FEATURE]}
    return Fitted(split, pd.DataFrame(scores, split.test), used, models["all"])


def _leading(features: pd.DataFrame, labels: Bools, stars: Ints, seed: int) -> list[str]:
    """Chosen on a quarter of the training stars, so that the test side has no say."""
    rng = stream(seed, "leading")
    held = stratified_folds(labels, 4, rng, stars) == 0
    model = BoostedTrees.fit(features[~held], labels[~held], seed=seed)
    importance = permutation_importance(model, features[held], labels[held], rng)
    return importance.nlargest(_LEADING, "loss")["feature"].tolist()


def _fit_with_smote(features: pd.DataFrame, labels: Bools, seed: int) -> BoostedTrees:
    rows = features.to_numpy(float)
    added = smote(rows, labels, _SMOTE_SHARE, stream(seed, "smote"))
    enlarged = pd.DataFrame(np.vstack([rows, added]), columns=features.columns)
    return BoostedTrees.fit(enlarged, np.append(labels, np.ones(len(added), bool)), seed=seed)
