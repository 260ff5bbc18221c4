"""Three ways to a `FlareModel`: from simulations, from labels, and from both."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.regression import fit_binary, with_intercept
from flarebook.learn.splits import stratified_folds, stream
from flarebook.run.arrays import Bools, Floats
from flarebook.run.cache import cached_map
from flarebook.run.errors import InputError
from flarebook.stellar.classifier import MODEL_FEATURES, Familiar, FlareModel
from flarebook.stellar.curves import Curves
from flarebook.stellar.score import BATCH_CURVES, all_features
from flarebook.stellar.simulate.population import simulate

FLARE_SHARE = 0.3
"""The share of variable curves with a flare that a model trained on simulations assumes."""

_STEADY_SHARE = 0.18
# Physics says which way these point. Holding the trees to it keeps them sane on curves beyond
# the simulator's range, and keeps their explanations readable.
_DIRECTIONS = {"peak_error_growth": -1} | dict.fromkeys(
    (
        *("F_NSIGMA_FLCON", "flare_sigma", "flare_sigma_log", "all_flares_sigma"),
        *("all_flares_sigma_log", "lead_over_mirror", "lead_over_dip", "lead_over_spike"),
        *("lead_over_step", "peak_over_wander", "step_skew_1", "step_skew_2", "step_skew_4"),
        *("rise_over_fall", "burst_sigma", "burst_sigma_despiked", "variability_sigma"),
        *("lead_over_backward", "lead_over_inverted"),
    ),
    1,
)
_ON_SIMULATIONS: dict[str, Any] = {
    "trees": 800,
    "depth": 4,
    "learning_rate": 0.06,
    "feature_fraction": 0.3,
    "min_data_in_leaf": 40,
    "lambda_l2": 10.0,
    "monotone": _DIRECTIONS,
}
_ON_FEW_LABELS: dict[str, Any] = {
    "trees": 120,
    "learning_rate": 0.08,
    "feature_fraction": 0.3,
    "min_data_in_leaf": 10,
    "lambda_l2": 10.0,
}
_FEWEST_FOR_TREES = 50
_FOLDS = 5
# Calibration starts as if this many curves had already shown the log-odds to be right.
_PRIOR_LOG_ODDS = np.linspace(-6, 6, 40)


def training_curves(n: int, *, seed: int) -> Curves:
    """A sample of the population that `train_on_simulations` learns from."""
    return simulate(n, seed=seed, flare_share=FLARE_SHARE, steady_share=_STEADY_SHARE)


def train_on_simulations(curves: int = 80_000, *, seed: int = 0) -> FlareModel:
    """Simulate light curves, measure them, and train a calibrated model on them alone.

    The defaults are those of the model that ships with Flarebook. Save it with `.save(path)`.
    """
    if curves < BATCH_CURVES:
        raise InputError("curves", f"{curves} are too few", f"Give {BATCH_CURVES} or more")
    tasks = list(enumerate(np.diff([*range(0, curves, BATCH_CURVES), curves]).tolist()))
    batches = cached_map(partial(_simulated_features, seed), tasks, "Simulating", threads=True)
    table = pd.concat(batches, ignore_index=True).dropna(subset="N_BINS")
    features, labels = table[MODEL_FEATURES], table["flare"].to_numpy(bool)
    is_variable = table["variable"].to_numpy(bool)
    weights = np.where(labels, 1.0, _crowding(table["variability_sigma"].to_numpy()))
    trees = _fit_calibrated(features, labels, weights, is_variable, seed, _ON_SIMULATIONS)
    to_stated_share = logit(FLARE_SHARE) - logit(labels[is_variable].mean())
    trees = trees.rescaled(1.0, to_stated_share)
    return FlareModel(trees, "simulations", FLARE_SHARE, Familiar.of(features))


def train_on_labels(features: pd.DataFrame, labels: ArrayLike, *, seed: int) -> FlareModel:
    """Train as the paper does, with 1,000 trees of depth 3, and calibrate.

    The model uses whichever of `MODEL_FEATURES` the table has, so a ready table will do.
    """
    known = features[[name for name in MODEL_FEATURES if name in features]]
    truth = np.asarray(labels, dtype=bool)
    if min(truth.sum(), (~truth).sum()) < 2:
        cause = f"{truth.sum()} of {len(truth)} labelled curves are flares"
        raise InputError("labels", cause, "Label curves of both kinds")
    alike = np.ones(len(truth))
    trees = _fit_calibrated(known, truth, alike, alike > 0, seed, {})
    return FlareModel(trees, "labels", float(truth.mean()), Familiar.of(known))


def refine(
    model: FlareModel, features: pd.DataFrame, labels: ArrayLike, *, seed: int
) -> FlareModel:
    """Correct a model with labels that are too few to train one.

    The labels recalibrate it, then grow a few trees on what it still gets wrong. Those trees count
    only as far as they help on labels that they did not see.
    """
    known, truth = features[list(model.names)], np.asarray(labels, dtype=bool)
    trees = model.trees.rescaled(*_calibration(model.log_odds(known), truth))
    if len(truth) >= _FEWEST_FOR_TREES:
        trees = _corrected(trees, known, truth, seed)
    return FlareModel(trees, "both", float(truth.mean()), model.familiar.joined(Familiar.of(known)))


def _corrected(
    start: BoostedTrees, features: pd.DataFrame, labels: Bools, seed: int
) -> BoostedTrees:
    def fit(rows: Bools | slice) -> BoostedTrees:
        options: dict[str, Any] = _ON_FEW_LABELS | {"start": start, "depth": start.depth}
        return BoostedTrees.fit(features[rows], labels[rows], seed=seed, **options)

    folds = stratified_folds(labels, _FOLDS, stream(seed, "correction"))
    before, after = start.log_odds(features), np.zeros(len(labels))
    for is_held in folds == np.arange(_FOLDS)[:, None]:
        after[is_held] = fit(~is_held).log_odds(features[is_held])
    shares = np.linspace(0, 1, 11)
    blends = before + shares[:, None] * (after - before)
    share = shares[np.logaddexp(0, np.where(labels, -blends, blends)).sum(axis=1).argmin()]
    both = fit(slice(None))
    return replace(both, value=np.vstack([start.value, share * both.value[len(start.value) :]]))


def _crowding(variability_sigma: Floats) -> Floats:
    """How many curves of an archive a simulated one without a flare stands for.

    Constant sources far outnumber all others, and chance carries them to a given significance
    about as often as a Gaussian does.
    """
    return 1 + np.minimum(1500 * np.exp(-(np.minimum(variability_sigma, 10) ** 2) / 2), 30)


def _simulated_features(seed: int, task: tuple[int, int]) -> pd.DataFrame:
    number, size = task
    curves = training_curves(size, seed=int(stream(seed, "training", number).integers(2**62)))
    return all_features(curves).assign(flare=curves.info["flare"])


def _fit_calibrated(
    features: pd.DataFrame,
    labels: Bools,
    weights: Floats,
    is_typical: Bools,
    seed: int,
    options: dict[str, Any],
) -> BoostedTrees:
    """Learn the calibration on the typical rows of a held-out fifth, then fit on all rows."""

    def fit(rows: Bools | slice) -> BoostedTrees:
        return BoostedTrees.fit(
            features[rows], labels[rows], seed=seed, weights=weights[rows], **options
        )

    is_held = stratified_folds(labels, _FOLDS, stream(seed, "calibration")) == 0
    trial = fit(~is_held)
    is_held &= is_typical
    calibration = _calibration(trial.log_odds(features[is_held]), labels[is_held])
    return fit(slice(None)).rescaled(*calibration)


def _calibration(log_odds: Floats, labels: Bools) -> tuple[float, float]:
    """Platt's slope and shift."""
    design = with_intercept(np.append(log_odds, _PRIOR_LOG_ODDS))
    shift, slope = fit_binary(design, np.append(labels, expit(_PRIOR_LOG_ODDS)))
    return float(slope), float(shift)
