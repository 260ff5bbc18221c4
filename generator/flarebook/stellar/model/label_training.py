"""Learning from labels, as far as they help on stars that were held out.

A label is of a curve, so it is taken as a verdict on the curve's deciding excess. What is learned
from those then applies to every excess.

Three things make a review a poor training set, and each has its remedy here:

- It holds mostly candidates. A label drawn by lot weighs more, and unlabelled curves keep the
  shipped model's answer, so that a correction stays where the labels are.
- Some labels are wrong. Models are judged by a likelihood that allows for a share of such labels.
- It may be small. A change must beat the shipped model by more than chance would.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from flarebook.learn.precision import average_precision
from flarebook.learn.splits import stratified_folds, stream
from flarebook.run.arrays import Floats, Ints
from flarebook.run.errors import InputError
from flarebook.stellar.model.classifier import Familiar, FlareModel, usual_values
from flarebook.stellar.model.label_fits import (
    WHOLE,
    Labelled,
    Trial,
    corrected,
    label_losses,
    shifted,
    started_anew,
)
from flarebook.stellar.model.paper import FOLDS

__all__ = ["FEWEST_OF_A_CLASS", "WHOLE", "Labelled", "Training", "train"]

FEWEST_OF_A_CLASS = 10
"""Two for each fold. With fewer, nothing can be judged on held-out stars."""

# Standard errors by which held-out stars must favour a change: chance does so once in 40 times.
_CONVINCING = 2.0
# A review of fewer of the candidates may be of one corner of the archive, and must not move the
# odds of the rest.
_THOROUGH_REVIEW = 0.9


@dataclass(frozen=True)
class Training:
    models: dict[int, FlareModel]
    """`WHOLE`, and one for each fold if the labels changed the model."""
    folds: Ints
    """For each label, the model that never saw its star."""
    outcome: str
    """What became of the labels, as a sentence."""


def train(shipped: FlareModel, labelled: Labelled, unlabelled: pd.DataFrame, seed: int) -> Training:
    """The shipped model or that model corrected, whichever held-out stars favour.

    A ready table that lacks the shipped model's quantities trains the paper's model instead.
    """
    if not all(name in labelled.features for name in shipped.names):
        return _papers_model(labelled, seed)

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
    shift = shifted(shipped.trees, labelled, folds)
    trial = corrected(shipped.trees, labelled, unlabelled, folds, seed)
    # Trees add noise, so they must know something that one factor on the odds does not.
    is_better = all(_beats(trial.held_out, rival, labelled) for rival in (before, shift.held_out))
    if is_better and _ordering(trial.held_out, labelled) >= _ordering(before, labelled):
        outcome = "The labels corrected the model, which then did better on held-out objects."
        return Training(_adapted_models(shipped, trial, labelled), folds, outcome)
    if not _beats(shift.held_out, before, labelled):
        return unchanged("on held-out objects, learning from them did no better than chance allows")
    reviewed, waiting = np.sum(before > 0), np.sum(shipped.log_odds(unlabelled) > 0)
    if reviewed < _THOROUGH_REVIEW * (reviewed + waiting):
        return unchanged(
            "they ask only for another share of flares, and that takes a review of "
            f"{_THOROUGH_REVIEW:.0%} of the candidates"
        )
    outcome = "The labels changed only the share of flares that the model assumes."
    return Training(_adapted_models(shipped, shift, labelled), folds, outcome)


def _beats(log_odds: Floats, rival: Floats, labelled: Labelled) -> bool:
    gains = label_losses(rival, labelled) - label_losses(log_odds, labelled)
    by_star = np.bincount(labelled.stars, gains)[np.unique(labelled.stars[~labelled.chosen])]
    return bool(by_star.sum() > _CONVINCING * by_star.std(ddof=1) * np.sqrt(len(by_star)))


def _ordering(log_odds: Floats, labelled: Labelled) -> float:
    weights = labelled.weights * ~labelled.chosen
    return float(average_precision(log_odds, labelled.flare, weights[:, None])[0])


def _adapted_models(shipped: FlareModel, trial: Trial, labelled: Labelled) -> dict[int, FlareModel]:
    """They keep its `search_version`, and its `usual` values, which rest on many more flares."""
    familiar = shipped.familiar.joined(Familiar.of(labelled.features[list(shipped.names)]))
    shift = trial.trees[WHOLE].bias - shipped.trees.bias
    share = round(float(expit(logit(shipped.flare_share) + shift)), 3)
    return {
        fold: replace(shipped, trees=trees, trained_on="both", flare_share=share, familiar=familiar)
        for fold, trees in trial.trees.items()
    }


def _papers_model(labelled: Labelled, seed: int) -> Training:
    flares, others = labelled.flare.sum(), np.sum(~labelled.flare)
    if min(flares, others) < FEWEST_OF_A_CLASS:
        cause = (
            "it lacks the quantities by which this version judges flares, and a model for its own "
            f"features needs {FEWEST_OF_A_CLASS} labelled flares and as many other curves, but "
            f"there are {flares} and {others}"
        )
        cure = (
            "Add a STAR_FLARE column or `stellar.labels`, or measure the curves again with this "
            "version's `flarebook features`"
        )
        raise InputError("stellar.features", cause, cure)
    labelled = replace(labelled, chosen=np.zeros_like(labelled.chosen))
    folds = _folds(labelled, seed)
    trial = started_anew(labelled, folds, seed)
    share = float(np.average(labelled.flare, weights=labelled.weights))
    inputs = labelled.features[list(trial.trees[WHOLE].names)]
    familiar, usual = Familiar.of(inputs), usual_values(inputs[labelled.flare])
    models = {
        fold: FlareModel(trees, "labels", share, familiar, usual=usual)
        for fold, trees in trial.trees.items()
    }
    outcome = "The labels trained a new model, since the shipped one needs other features."
    return Training(models, folds, outcome)


def _folds(labelled: Labelled, seed: int) -> Ints:
    return stratified_folds(labelled.flare, FOLDS, stream(seed, "catalog folds"), labelled.stars)
