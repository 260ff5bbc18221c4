"""Learning from labels, as far as they help on stars that were held out.

Three things make a review a poor training set, and each has its remedy here:

- It holds mostly candidates. A label drawn by lot weighs more, and unlabelled curves keep the
  shipped model's answer, so that a correction stays where the labels are.
- Some labels are wrong. Models are judged by a likelihood that allows for a share of such labels.
- It may be small. A change must beat the shipped model by more than chance would.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.splits import stratified_folds, stream
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached_map
from flarebook.run.errors import InputError
from flarebook.stellar.classifier import MODEL_FEATURES, Familiar, FlareModel
from flarebook.stellar.study.paper import FOLDS, trees_for

FEWEST_OF_A_CLASS = 10
"""Two for each fold. With fewer, nothing can be judged on held-out stars."""
WHOLE = -1
"""In place of a fold's number: the model that learned from every label."""

# With fewer flares than this, labels alone teach less than the simulations that they can correct.
_ENOUGH_TO_STAND_ALONE = 300
# One wrong label among thousands of constant curves must not outweigh a whole review.
_HEAVIEST_LABEL = 5.0
# The shares of wrong labels that are considered. Past a quarter, a review says too little.
_WRONG_SHARES = np.array([0.001, 0.01, 0.02, 0.04, 0.07, 0.1, 0.14, 0.19, 0.25])
_WRONG_IN_FITS = (0.01, 0.14)  # a careful review and a hasty one
# Standard errors by which held-out stars must favour a change: chance does so once in 40 times.
_CONVINCING = 2.0
# Enlarging a correction would fit the labels better, and overrule the unlabelled curves.
_CORRECTION_SCALES = np.linspace(0, 1, 11)
# The unlabelled curves on each side of even odds: how many, and their weight against all labels.
_MOST_ANCHORS = 500
_ANCHOR_WEIGHT = 0.5
# Calibration starts as if this many curves had shown the log-odds to be right.
_CALIBRATION_PRIOR = 5.0
_CORRECTION: dict[str, Any] = {
    "trees": 60,
    "learning_rate": 0.15,
    "feature_fraction": 0.7,
    "min_data_in_leaf": 10,
    "lambda_l2": 0.3,
    "min_gain_to_split": 1.0,
    "max_delta_step": 2.0,  # Newton's step is huge where the shipped model is sure and wrong
}


@dataclass(frozen=True)
class Labelled:
    """The labelled curves that could be measured."""

    features: pd.DataFrame
    flare: Bools
    stars: Ints
    offer_chance: Floats
    """NaN where it is not known."""
    chosen: Bools
    """Picked by a reviewer, perhaps for being a mistake: these teach, but do not judge."""

    @property
    def weights(self) -> Floats:
        """How many curves each stands for, within a limit."""
        return np.minimum(1 / np.nan_to_num(self.offer_chance, nan=1.0), _HEAVIEST_LABEL)


@dataclass(frozen=True)
class Training:
    models: dict[int, FlareModel]
    """`WHOLE`, and one for each fold if the labels changed the model."""
    folds: Ints
    """For each label, the model that never saw its star."""
    outcome: str
    """What became of the labels, as a sentence."""


@dataclass(frozen=True)
class _Trial:
    trees: dict[int, BoostedTrees]
    losses: Floats
    """Of each label, from the model that never saw its star."""


def train(shipped: FlareModel, labelled: Labelled, unlabelled: pd.DataFrame, seed: int) -> Training:
    """The shipped model, that model corrected, or a new one: whichever held-out stars favour."""
    if not all(name in labelled.features for name in shipped.names):
        return _without_shipped(labelled, seed)

    def unchanged(why: str) -> Training:
        outcome = f"The labels left the model as it was: {why}."
        return Training({WHOLE: shipped}, np.full(len(labelled.flare), WHOLE), outcome)

    flare, judges = labelled.flare, ~labelled.chosen
    if min(len(np.unique(labelled.stars[judges & side])) for side in (flare, ~flare)) < (
        FEWEST_OF_A_CLASS
    ):
        return unchanged(f"a test needs {FEWEST_OF_A_CLASS} offered objects of each kind")
    before = shipped.log_odds(labelled.features)
    if max(np.mean(before[judges & flare] > 0), np.mean(before[judges & ~flare] < 0)) < 0.5:
        return unchanged(
            "they mark mostly its mistakes, which says nothing of how common those are"
        )

    folds = _folds(labelled, seed)
    anchors = _anchors(shipped.trees, unlabelled, labelled.weights.sum(), seed)
    corrections = (
        _correct(shipped.trees, labelled, anchors, wrong, folds, seed) for wrong in _WRONG_IN_FITS
    )
    trials = {"both": min(corrections, key=lambda trial: trial.losses.sum())}
    if min(flare.sum(), np.sum(~flare & (before < 0))) >= _ENOUGH_TO_STAND_ALONE:
        trials["labels"] = _start_anew(labelled, folds, seed, _WRONG_SHARES)
    kind = min(trials, key=lambda name: trials[name].losses.sum())
    gains = np.bincount(labelled.stars, _losses(before, labelled) - trials[kind].losses)
    gains = gains[np.unique(labelled.stars[judges])]
    if gains.sum() <= _CONVINCING * gains.std(ddof=1) * np.sqrt(len(gains)):
        return unchanged("on held-out objects, learning from them did no better than chance allows")
    if kind == "labels":
        outcome = "The labels trained a new model, which did better on held-out objects."
        return Training(_new_models(trials[kind], labelled), folds, outcome)
    familiar = shipped.familiar.joined(Familiar.of(labelled.features[list(shipped.names)]))
    models = {
        fold: replace(shipped, trees=trees, trained_on="both", familiar=familiar)
        for fold, trees in trials[kind].trees.items()
    }
    outcome = "The labels corrected the model, which then did better on held-out objects."
    return Training(models, folds, outcome)


def _without_shipped(labelled: Labelled, seed: int) -> Training:
    flares, others = labelled.flare.sum(), np.sum(~labelled.flare)
    if min(flares, others) < FEWEST_OF_A_CLASS:
        cause = (
            f"a model for these features needs {FEWEST_OF_A_CLASS} labelled flares and as many "
            f"other curves, and there are {flares} and {others}"
        )
        cure = "Add a STAR_FLARE column or `stellar.labels`, or run `flarebook features` again"
        raise InputError("stellar.features", cause, cure)
    labelled = replace(labelled, chosen=np.zeros_like(labelled.chosen))
    folds = _folds(labelled, seed)
    # With no other model to compare them with, wrong labels cannot be told from hard curves.
    trial = _start_anew(labelled, folds, seed, _WRONG_SHARES[:1])
    outcome = "The labels trained a new model, since the shipped one needs other features."
    return Training(_new_models(trial, labelled), folds, outcome)


def _folds(labelled: Labelled, seed: int) -> Ints:
    return stratified_folds(labelled.flare, FOLDS, stream(seed, "catalog folds"), labelled.stars)


def _new_models(trial: _Trial, labelled: Labelled) -> dict[int, FlareModel]:
    share = float(np.average(labelled.flare, weights=labelled.weights))
    familiar = Familiar.of(labelled.features[list(trial.trees[WHOLE].names)])
    return {
        fold: FlareModel(trees, "labels", share, familiar) for fold, trees in trial.trees.items()
    }


def _correct(
    start: BoostedTrees,
    labelled: Labelled,
    anchors: pd.DataFrame,
    wrong: float,
    folds: Ints,
    seed: int,
) -> _Trial:
    """Further trees on what the shipped model gets wrong, scaled as held-out stars ask."""
    fit = partial(_fit_correction, start, anchors, wrong, seed)
    trees, after = _cross_fit(fit, labelled, folds)
    before = start.log_odds(labelled.features)
    losses = [_losses(before + scale * (after - before), labelled) for scale in _CORRECTION_SCALES]
    best = int(np.argmin(np.sum(losses, axis=1)))

    def scaled(both: BoostedTrees) -> BoostedTrees:
        added = _CORRECTION_SCALES[best] * both.value[len(start.value) :]
        return replace(both, value=np.vstack([start.value, added.round(7)]))

    return _Trial({fold: scaled(both) for fold, both in trees.items()}, losses[best])


def _anchors(
    start: BoostedTrees, unlabelled: pd.DataFrame, labels_weight: float, seed: int
) -> pd.DataFrame:
    """Unlabelled curves, whose `target` is the shipped model's probability."""
    rows = unlabelled[list(start.names)].iloc[stream(seed, "anchors").permutation(len(unlabelled))]
    rows = rows.groupby(start.log_odds(rows) > 0).head(_MOST_ANCHORS)
    probability = start.probability(rows)
    side = (probability > 0.5).astype(int)
    weight = np.minimum(_ANCHOR_WEIGHT * labels_weight / np.bincount(side)[side], 1.0)
    return rows.assign(target=probability, weight=weight)


def _fit_correction(
    start: BoostedTrees,
    anchors: pd.DataFrame,
    wrong: float,
    seed: int,
    labelled: Labelled,
    kept: Bools,
) -> BoostedTrees:
    flare = labelled.flare[kept]
    weights = np.append(labelled.weights[kept], anchors["weight"])
    evidence = np.where(flare, 1, -1) * np.log((1 - wrong) / wrong)
    targets = anchors["target"].to_numpy()

    def objective(log_odds: Floats, _: object) -> tuple[Floats, Floats]:
        """Gradient and curvature of the log-loss, where a label is only evidence of the truth."""
        probability = expit(log_odds)
        truth = np.append(expit(log_odds[: len(flare)] + evidence), targets)
        return weights * (probability - truth), weights * probability * (1 - probability)

    rows = pd.concat([labelled.features[kept], anchors], join="inner")
    options: dict[str, Any] = {"start": start, "depth": start.depth, "objective": objective}
    return BoostedTrees.fit(rows, np.append(flare, targets), seed=seed, **options, **_CORRECTION)


def _start_anew(labelled: Labelled, folds: Ints, seed: int, wrong_shares: Floats) -> _Trial:
    """The paper's model on the labels alone, with Platt's calibration on held-out stars."""
    trees, log_odds = _cross_fit(partial(_fit_anew, seed), labelled, folds)

    def losses(line: Floats) -> Floats:
        return _losses(line[0] * log_odds + line[1], labelled, wrong_shares)

    def penalised(line: Floats) -> float:
        return losses(line).sum() + _CALIBRATION_PRIOR * ((line[0] - 1) ** 2 + line[1] ** 2 / 4) / 2

    line = minimize(penalised, [1.0, 0.0], bounds=[(0.05, 10), (-10, 10)]).x.round(3)
    return _Trial({fold: each.rescaled(*line) for fold, each in trees.items()}, losses(line))


def _fit_anew(seed: int, labelled: Labelled, kept: Bools) -> BoostedTrees:
    features, flare = labelled.features.filter(MODEL_FEATURES)[kept], labelled.flare[kept]
    trees, weights = trees_for(len(flare)), labelled.weights[kept]
    return BoostedTrees.fit(features, flare, seed=seed, trees=trees, weights=weights)


def _cross_fit(
    fit: Callable[[Labelled, Bools], BoostedTrees], labelled: Labelled, folds: Ints
) -> tuple[dict[int, BoostedTrees], Floats]:
    """A model without each fold and one on all labels; and each label's held-out log-odds."""
    numbers = [WHOLE, *np.unique(folds).tolist()]
    kept = [folds != number for number in numbers]
    fitted = cached_map(partial(fit, labelled), kept, "Learning from labels", threads=True)
    trees, log_odds = dict(zip(numbers, fitted, strict=True)), np.zeros(len(folds))
    for number in numbers[1:]:
        log_odds[folds == number] = trees[number].log_odds(labelled.features[folds == number])
    return trees, log_odds


def _losses(log_odds: Floats, labelled: Labelled, wrong_shares: Floats = _WRONG_SHARES) -> Floats:
    """Each label's weighted log-loss, at the share of wrong labels that fits them best."""
    agreeing = expit(np.where(labelled.flare, log_odds, -log_odds))
    wrong = wrong_shares[:, None]
    losses = -np.log(wrong + (1 - 2 * wrong) * agreeing) * labelled.weights * ~labelled.chosen
    return losses[losses.sum(axis=1).argmin()]
