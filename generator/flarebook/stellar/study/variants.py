"""The paper's comparison: boosted trees on several sets of features, against the simple cut."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn import bootstrap, precision
from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.explain import permutation_importance
from flarebook.learn.prepare import smote
from flarebook.learn.scores import ratio
from flarebook.learn.splits import Split, stratified_folds, stream
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached, cached_map
from flarebook.stellar.columns import VARIANTS
from flarebook.stellar.features.declarations import MODEL_INDEPENDENT
from flarebook.stellar.model import paper
from flarebook.stellar.study.sample import Sample

_MOST_POINTS = 200
_DRAWS_AT_ONCE = 50
_COMPARED_WITH_CATALOG = ("cut", "all")


@dataclass(frozen=True)
class Fitted:
    """Every variant of the paper's model, fitted on one split."""

    split: Split
    scores: pd.DataFrame
    """One column a variant, indexed by the test rows."""
    features: dict[str, list[str]]
    model: BoostedTrees
    """The model of the variant `all`."""


def fit_variants(sample: Sample, splits: list[Split]) -> list[Fitted]:
    papers = [*sample.paper_features]
    sets = {
        "flarebook": [*sample.features] if len(sample.features.columns) > len(papers) else [],
        "all": papers,
        "model_independent": [*sample.features.filter(MODEL_INDEPENDENT)],
        "leading": papers,
        "smote": papers,
    }
    sets = {variant: names for variant, names in sets.items() if names}
    tasks = [(split, *variant) for split in splits for variant in sets.items()]
    fit = partial(_fit_variant, sample.features, sample.flare, sample.stars)
    models = iter(list(cached_map(fit, tasks, "Comparing feature sets", threads=True)))
    return [
        cached(_tested, sample.features, split, {variant: next(models) for variant in sets})
        for split in splits
    ]


def pooled(fits: list[Fitted]) -> pd.DataFrame:
    """Each tested row's scores, from the split that held it out."""
    return pd.concat([fit.scores for fit in fits]).sort_index()


def comparison_tables(
    scores: pd.DataFrame, sizes: dict[str, int], flare: Bools, threshold: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each variant's figures, and its precision against its recall.

    `scores` has a column for each variant, and `sizes` its number of features. `threshold` is the
    catalog's.
    """
    thresholds = {"catalog": threshold, "cut": paper.CUT_SIGMA}
    cut = precision.yes_no_scores(scores["cut"].to_numpy() > paper.CUT_SIGMA, flare)
    rows, curves = [], []
    for variant in scores.filter(list(VARIANTS)):
        values = scores[variant].to_numpy()
        curve = precision.precision_recall(values, flare)
        at_cut = precision.precision_at(curve, cut["recall"])
        at_cut = cut["precision"] if variant == "cut" else at_cut
        rows.append(
            {
                "variant": variant,
                "n_features": sizes[str(variant)],
                **precision.yes_no_scores(values > thresholds.get(variant, paper.THRESHOLD), flare),
                "average_precision": float(precision.average_precision(values, flare)),
                "precision_at_cut": at_cut,
                "inspection_saved": float(1 - ratio(cut["precision"], at_cut)),
                "tested": len(flare),
                "flares": flare.sum(),
            }
        )
        shown = np.unique(np.linspace(0, len(curve) - 1, _MOST_POINTS).astype(int))
        curves.append(pd.DataFrame({"variant": variant} | dict(curve.iloc[shown])))
    return pd.DataFrame(rows), pd.concat(curves, ignore_index=True)


def differences(scores: pd.DataFrame, flare: Bools, stars: Ints, seed: int) -> pd.DataFrame:
    """The catalog's average precision less the cut's and the paper's model's, with intervals."""
    resamples = bootstrap.resample_groups(stars, stream(seed, "differences"))
    chunks = np.array_split(resamples.weights, bootstrap.DRAWS // _DRAWS_AT_ONCE, axis=1)
    values, draws = {}, {}
    for variant in ("catalog", *_COMPARED_WITH_CATALOG):
        average = partial(precision.average_precision, scores[variant].to_numpy(), flare)
        values[variant] = float(average())
        draws[variant] = np.concatenate([average(part[resamples.units]) for part in chunks])
    table = bootstrap.paired(pd.Series(values), pd.DataFrame(draws), "catalog", "difference")
    table["too_few_events"] = len(np.unique(stars[flare])) < bootstrap.FEWEST_EVENT_UNITS
    return table.drop("catalog").rename_axis("variant").reset_index()


def fit_papers_model(features: pd.DataFrame, labels: Bools, seed: int) -> BoostedTrees:
    return BoostedTrees.fit(features, labels, seed=seed, trees=paper.trees_for(len(labels)))


def _fit_variant(
    features: pd.DataFrame, flare: Bools, stars: Ints, task: tuple[Split, str, list[str]]
) -> BoostedTrees:
    split, variant, names = task
    train, labels = features.iloc[split.train][names], flare[split.train]
    if variant == "smote":
        rows = train.to_numpy(float)
        added = smote(rows, labels, paper.SMOTE_SHARE, stream(split.seed, "smote"))
        train = pd.DataFrame(np.vstack([rows, added]), columns=names)
        labels = np.append(labels, np.ones(len(added), bool))
    if variant == "leading":
        train = train[_leading(train, labels, stars[split.train], split.seed)]
    return fit_papers_model(train, labels, split.seed)


def _tested(features: pd.DataFrame, split: Split, models: dict[str, BoostedTrees]) -> Fitted:
    test = features.iloc[split.test]
    scores: dict[str, Floats] = {name: model.probability(test) for name, model in models.items()}
    scores["cut"] = np.nan_to_num(test[paper.CUT_FEATURE].to_numpy(float))
    used = {name: [*model.names] for name, model in models.items()} | {"cut": [paper.CUT_FEATURE]}
    return Fitted(split, pd.DataFrame(scores, split.test), used, models["all"])


def _leading(features: pd.DataFrame, labels: Bools, stars: Ints, seed: int) -> list[str]:
    """The most important features. They are chosen within the training set, on one of its folds."""
    rng = stream(seed, "leading")
    held = stratified_folds(labels, paper.FOLDS - 1, rng, stars) == 0
    model = fit_papers_model(features[~held], labels[~held], seed)
    importance = permutation_importance(model, features[held], labels[held], rng)
    return importance.nlargest(paper.LEADING, "loss")["feature"].tolist()
