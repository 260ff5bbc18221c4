"""Training a `FlareModel` on simulated curves."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.regression import fit_binary, with_intercept
from flarebook.learn.splits import stratified_folds, stream
from flarebook.run.arrays import Bools, Floats
from flarebook.run.cache import cached_map
from flarebook.run.errors import InputError
from flarebook.stellar.curves import Curves
from flarebook.stellar.examine import examine
from flarebook.stellar.model.classifier import Familiar, FlareModel
from flarebook.stellar.simulate.population import STEADY_KINDS, active_stars, simulate_with_truth
from flarebook.stellar.simulate.real_shapes import Shape, read_shapes
from flarebook.stellar.stored_models.version_2.declarations import (
    EVIDENCE,
    PEAK_CONTEXT,
    PEAK_EVIDENCE,
)
from flarebook.stellar.stored_models.version_2.peaks import EDGE

FLARE_SHARE = 0.3
"""The share of variable curves with a flare that a model trained on simulations assumes."""

_BATCH = 1000
_STEADY_SHARE = 0.18
_FINE_SHARE = 0.45
_ACTIVE_SHARE = 0.12  # on top of the others
# Physics says which way these point. Holding the trees to it keeps them sane on curves beyond
# the simulator's range, and keeps their explanations readable.
_OF_A_PEAK = {"background_growth": -1, "rise_share": -1} | dict.fromkeys(
    (
        *("sigma_over_noise", "sigma_over_all", "sigma_over_wander", "sigma_despiked", "contrast"),
        *("height_in_wanders", "asymmetry_sigma", "exposure_share"),
    ),
    1,
)
_OF_A_CURVE = {f"top_{name}": way for name, way in _OF_A_PEAK.items()} | dict.fromkeys(
    (
        *("peaks_sigma", "sigma_a_peak", "peaks_asymmetry", "peaks_asymmetry_sigma"),
        *("sigma_over_constant", "sigma_over_blocks", "sigma_over_trials", "sharpest_sigma"),
        *("largest_contrast", "change_skew", "rise_beats_fall", "high_over_low"),
        *("quick_skew", "slow_skew", "quick_rise", "slow_rise"),
    ),
    1,
)
_CURVE_TREES: dict[str, Any] = {
    "trees": 700,
    "depth": 4,
    "learning_rate": 0.05,
    "feature_fraction": 0.3,
    "min_data_in_leaf": 60,
    "lambda_l2": 20.0,
    "monotone": _OF_A_CURVE,
}
_PEAK_TREES = _CURVE_TREES | {"trees": 250, "monotone": _OF_A_PEAK | {"prominence": 1}}
# A peak is true if a flare peaks within this share of its length, with this share of its fluence.
_MATCHING_LENGTH, _MATCHING_FLUENCE = 0.75, 0.15
# An archive holds about this many constants for each simulated curve near the limit of detection.
_CONSTANTS_A_CURVE, _GREATEST_WEIGHT = 100, 30
_FOLDS = 5
# Calibration starts as if this many curves had already shown the log-odds to be right.
_PRIOR_LOG_ODDS = np.linspace(-6, 6, 40)


def train_on_simulations(
    curves: int = 100_000, *, seed: int = 0, shapes: Path | str | None = None
) -> FlareModel:
    """Simulate light curves, search them, and train a calibrated model on them alone.

    Args:
        curves: How many to simulate, besides an eighth as many active stars.
        seed: The seed of the simulation.
        shapes: A Parquet table of real solar flares (`flare`, `time`, `xrsb`), whose profiles
            some of the simulated flares then take. The shipped model had such a table, and
            otherwise the defaults.

    Returns:
        The model. Save it with `.save(path)`.

    >>> import flarebook
    >>> flarebook.train_on_simulations(1000).trained_on
    'simulations'
    """
    if curves < _BATCH:
        raise InputError("curves", f"{curves} are too few", f"Give {_BATCH} or more")
    tasks = list(enumerate(np.diff([*range(0, curves, _BATCH), curves]).tolist()))
    simulate = partial(labelled_batch, seed, () if shapes is None else read_shapes(shapes))
    batches = cached_map(simulate, tasks, "Simulating", threads=True)
    features, peaks = (
        pd.concat(tables, ignore_index=True) for tables in zip(*batches, strict=True)
    )
    return fit_model(features, peaks, seed)


def labelled_batch(
    seed: int, shapes: Sequence[Shape], task: tuple[int, int]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The evidence of simulated curves, and of the flaring ones' peaks, each with `flare`."""
    number, size = task
    own_seed = int(stream(seed, "training", number).integers(2**62))
    population = FLARE_SHARE, _STEADY_SHARE, _FINE_SHARE, shapes
    general = _labelled(*simulate_with_truth(size, own_seed, *population))
    active = _labelled(*active_stars(max(round(_ACTIVE_SHARE * size), 1), own_seed + 1))
    features, peaks = (
        pd.concat(pair, ignore_index=True) for pair in zip(general, active, strict=True)
    )
    return features, peaks


def _labelled(curves: Curves, truth: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
    examined = examine(curves, list(EVIDENCE))
    features = examined.features.assign(flare=curves.info["flare"], kind=curves.info["kind"])
    owners = pd.Index(curves.info["curve_id"]).get_indexer(examined.peaks["curve_id"])
    peaks = examined.peaks.assign(owner=owners)[curves.info["flare"].to_numpy()[owners]]
    labelled = peaks[[*PEAK_EVIDENCE, *PEAK_CONTEXT]].assign(flare=_are_true(curves, truth, peaks))
    return features[features["unmeasured"] == ""], labelled


def fit_model(features: pd.DataFrame, peaks: pd.DataFrame, seed: int) -> FlareModel:
    evidence, labels = features[list(EVIDENCE)], features["flare"].to_numpy(bool)
    is_variable = features["variable"].to_numpy(bool)
    is_steady = features["kind"].isin(STEADY_KINDS)
    weights = np.where(is_steady, _crowding(features["variability_sigma"].to_numpy()), 1.0)
    trees = _fit_calibrated(evidence, labels, weights, is_variable, seed, _CURVE_TREES)
    trees = trees.rescaled(1.0, logit(FLARE_SHARE) - logit(labels[is_variable].mean()))
    alike, is_true = np.ones(len(peaks)), peaks["flare"].to_numpy(bool)
    of_peaks = _fit_calibrated(
        peaks.drop(columns="flare"), is_true, alike, alike > 0, seed, _PEAK_TREES
    )
    return FlareModel(trees, "simulations", FLARE_SHARE, Familiar.of(evidence), of_peaks)


def _are_true(curves: Curves, truth: Floats, peaks: pd.DataFrame) -> Bools:
    """Whether each peak is a maximum of the true flares that no stronger peak has claimed."""
    from scipy.signal import find_peaks

    is_true = np.zeros(len(peaks), dtype=bool)
    time, fluence = peaks["t_peak"].to_numpy(), peaks["fluence"].to_numpy()
    length = (peaks["t_end"] - peaks["t_start"]).to_numpy() / EDGE
    strength = peaks["sigma_over_level"].to_numpy()
    for owner, rows in peaks.groupby("owner").indices.items():
        bins, width = curves.bins(owner), curves.info["bin_seconds"].iat[owner]
        tops, found = find_peaks(
            np.pad(truth[bins], 1), prominence=1e-6 * truth[bins].max(), width=0
        )
        sizes = found["prominences"] * found["widths"] * width
        for row in rows[np.argsort(-strength[rows])]:
            is_near = (
                np.abs(curves.time[bins][tops - 1] - time[row])
                < _MATCHING_LENGTH * length[row] + 1.5 * width
            )
            if (sizes * is_near).max(initial=0.0) > _MATCHING_FLUENCE * fluence[row]:
                is_true[row], sizes[(sizes * is_near).argmax()] = True, 0.0
    return is_true


def _crowding(variability_sigma: Floats) -> Floats:
    """How many curves of an archive a simulated steady one stands for.

    Constant sources far outnumber all others, and chance carries them to a given significance
    about as often as a Gaussian does.
    """
    by_chance = np.exp(-(np.minimum(variability_sigma, 10) ** 2) / 2)
    return np.minimum(_CONSTANTS_A_CURVE * by_chance, _GREATEST_WEIGHT)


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
