"""Three ways to learn from labels, each tried on stars that were held out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.splits import stream
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached_map
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.model.paper import trees_for

WHOLE = -1
"""In place of a fold's number: the model that learned from every label."""

# One wrong label among thousands of constant curves must not outweigh a whole review.
_HEAVIEST_LABEL = 5.0
# The shares of wrong labels that are considered. Past a quarter, a review says too little.
_WRONG_SHARES = np.array([0.001, 0.01, 0.02, 0.04, 0.07, 0.1, 0.14, 0.19, 0.25])
_WRONG_IN_FITS = (0.01, 0.14)  # a careful review and a hasty one
_SHIFTS = np.linspace(-4, 4, 81)  # of the log-odds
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
    """With the quantities of the excess that decides each under the shipped model."""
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
class Trial:
    trees: dict[int, BoostedTrees]
    """By the fold that each left out, and `WHOLE`."""
    held_out: Floats
    """The log-odds of each label, from the model that never saw its star."""


def shifted(start: BoostedTrees, labelled: Labelled, folds: Ints) -> Trial:
    """All odds times one factor, as for another share of flares. The curves keep their order."""
    before = start.log_odds(labelled.features)
    losses = np.array([label_losses(before + shift, labelled) for shift in _SHIFTS])
    best = {
        fold: float(_SHIFTS[losses[:, folds != fold].sum(axis=1).argmin()].round(1))
        for fold in [WHOLE, *np.unique(folds).tolist()]
    }
    trees = {fold: start.rescaled(1.0, shift) for fold, shift in best.items()}
    return Trial(trees, before + [best[fold] for fold in folds])


def corrected(
    start: BoostedTrees, labelled: Labelled, unlabelled: pd.DataFrame, folds: Ints, seed: int
) -> Trial:
    """Further trees on what the model gets wrong, scaled as held-out stars ask."""
    anchors = _anchors(start, unlabelled, labelled.weights.sum(), seed)
    trials = (_corrected(start, labelled, anchors, wrong, folds, seed) for wrong in _WRONG_IN_FITS)
    return min(trials, key=lambda trial: label_losses(trial.held_out, labelled).sum())


def _corrected(
    start: BoostedTrees,
    labelled: Labelled,
    anchors: pd.DataFrame,
    wrong: float,
    folds: Ints,
    seed: int,
) -> Trial:
    fit = partial(_fit_correction, start, anchors, wrong, seed)
    trees, after = _cross_fit(fit, labelled, folds)
    before = start.log_odds(labelled.features)
    losses = [
        label_losses(before + scale * (after - before), labelled) for scale in _CORRECTION_SCALES
    ]
    best = int(np.argmin(np.sum(losses, axis=1)))

    def scaled(both: BoostedTrees) -> BoostedTrees:
        added = _CORRECTION_SCALES[best] * both.value[len(start.value) :]
        return replace(both, value=np.vstack([start.value, added.round(7)]))

    held_out = before + _CORRECTION_SCALES[best] * (after - before)
    return Trial({fold: scaled(both) for fold, both in trees.items()}, held_out)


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


def started_anew(labelled: Labelled, folds: Ints, seed: int) -> Trial:
    """The paper's model on the labels alone, with Platt's calibration on held-out stars."""
    trees, log_odds = _cross_fit(partial(_fit_anew, seed), labelled, folds)
    # With no other model to compare them with, wrong labels cannot be told from hard curves.
    wrong_shares = _WRONG_SHARES[:1]

    def losses(line: Floats) -> Floats:
        return label_losses(line[0] * log_odds + line[1], labelled, wrong_shares)

    def penalised(line: Floats) -> float:
        return losses(line).sum() + _CALIBRATION_PRIOR * ((line[0] - 1) ** 2 + line[1] ** 2 / 4) / 2

    line = minimize(penalised, [1.0, 0.0], bounds=[(0.05, 10), (-10, 10)]).x.round(3)
    calibrated = {fold: each.rescaled(*line) for fold, each in trees.items()}
    return Trial(calibrated, line[0] * log_odds + line[1])


def _fit_anew(seed: int, labelled: Labelled, kept: Bools) -> BoostedTrees:
    features, flare = labelled.features.filter(PAPER_FEATURES)[kept], labelled.flare[kept]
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


def label_losses(
    log_odds: Floats, labelled: Labelled, wrong_shares: Floats = _WRONG_SHARES
) -> Floats:
    """Each label's weighted log-loss, at the share of wrong labels that fits them best."""
    agreeing = expit(np.where(labelled.flare, log_odds, -log_odds))
    wrong = wrong_shares[:, None]
    losses = -np.log(wrong + (1 - 2 * wrong) * agreeing) * labelled.weights * ~labelled.chosen
    return losses[losses.sum(axis=1).argmin()]
