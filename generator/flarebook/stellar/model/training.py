"""Training a `FlareModel` on the excesses of real and simulated curves."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.learn.boosting import BoostedTrees
from flarebook.run.arrays import Floats
from flarebook.run.cache import cached_map
from flarebook.run.errors import InputError
from flarebook.stellar.model.classifier import Familiar, FlareModel, usual_values
from flarebook.stellar.model.examples import REAL_SETS, real_examples, simulated_examples
from flarebook.stellar.search.declarations import (
    QUANTITIES,
    SEARCH_VERSION,
    SIGNIFICANT_FALSE_ALARM_PROBABILITY,
)
from flarebook.stellar.simulate.real_shapes import read_shapes

SHIPPED_CURVES = 60_000
_BATCH = 1000
_SHAPES_FILE = "xray/sun-goes/flare_cutouts.parquet"

# How much an excess of each origin counts; any other counts 1. These weights are the model's prior:
# steady sources far outnumber all others in an archive, and red noise is the commonest variability.
_SIMULATED_WEIGHTS = {
    "steady": 65.0,
    "red_noise": 12.0,
    "active": 3.0,
    "disturbed": 6.0,
    "irregular": 4.0,
    "solar": 6.0,
    "giant": 15.0,
    "periodic": 4.0,
    "recurring": 4.0,
    "rotating": 4.0,
}
# Real excesses are few, so each counts for more. These weights hold beside `SHIPPED_CURVES`.
_REAL_WEIGHTS = {
    "tess": 20.0,
    "tess_injected": 2.5,
    "tess_upside_down": 5.0,
    "minbar": 20.0,
    "minbar_injected": 2.5,
    "sun": 80.0,
    "sgr_a_star": 100.0,
    "chandra": 7.0,
    "chandra_injected": 2.5,
    "xmm": 7.0,
    "xmm_injected": 2.5,
}
# A few TESS stars hold most verdicts. No star's flares, or rejections, count for more than so many.
_MOST_VERDICTS_A_STAR = 6
# One in this many of the steady curves' insignificant excesses is kept, and counts for them all.
_NOISE_THINNING = 10

# Physics says which way these point. Holding the trees to it keeps them sane on curves unlike any
# in training, and keeps their explanations readable.
_MONOTONE = {
    "log_false_alarms": -1,
    "red_noise_significance": 1,
    "local_snr": 1,
    "asymmetry": 1,
    "shape_preference": 1,
    "raggedness": -1,
    "edge_height": -1,
    "background_growth": -1,
    "periodicity": -1,
    "other_flares": 1,
}
_TREES: dict[str, Any] = {
    "trees": 450,
    "depth": 5,
    "learning_rate": 0.13,
    # With weights this unequal, an unbounded Newton step overshoots in the nearly pure leaves.
    "max_delta_step": 1.0,
    "max_bin": 127,
    "feature_fraction": 0.6,
    "min_data_in_leaf": 60,
    "lambda_l2": 30.0,
    "monotone": _MONOTONE,
    "monotone_constraints_method": "advanced",
}


@checks_types
def train(
    data: Path | str | None = None, *, curves: int = SHIPPED_CURVES, seed: int = 0
) -> FlareModel:
    """Train a flare model as the shipped one was trained.

    Args:
        data: The folder of public data sets that the manual's page on the model describes. Without
            it, the model learns from simulated curves alone.
        curves: How many curves of the general population to simulate. Four times as many of the
            other kinds are added.
        seed: The seed of the simulation and of the injected flares.

    Returns:
        The model. Save it with `.save(path)`.

    >>> import flarebook
    >>> flarebook.train(curves=1000).trained_on
    'simulations'
    """
    shapes = None if data is None else Path(data) / _SHAPES_FILE
    return fit_model(training_examples(data, curves, seed, shapes), seed)


@checks_types
def train_on_simulations(
    curves: int = SHIPPED_CURVES, *, seed: int = 0, shapes: Path | str | None = None
) -> FlareModel:
    """Train a flare model on simulated curves alone.

    Args:
        curves: As for `train`.
        seed: As for `train`.
        shapes: A Parquet table of real solar flares (`flare`, `time`, `xrsb`), whose profiles
            some of the simulated flares then take.

    Returns:
        The model. Save it with `.save(path)`.

    >>> import flarebook
    >>> flarebook.train_on_simulations(1000).trained_on
    'simulations'
    """
    return fit_model(training_examples(None, curves, seed, shapes), seed)


def training_examples(
    data: Path | str | None, curves: int, seed: int, shapes: Path | str | None
) -> pd.DataFrame:
    """One row an excess: `origin`, `object`, `flare`, `weight` and the quantities."""
    if curves < _BATCH:
        raise InputError("curves", f"{curves} are too few", f"Give {_BATCH} or more")
    profiles = () if shapes is None else read_shapes(shapes)
    tasks = list(enumerate(np.diff([*range(0, curves, _BATCH), curves]).tolist()))
    simulate = partial(simulated_examples, seed, profiles)
    tables = list(cached_map(simulate, tasks, "Simulating"))
    if data is not None:
        tables += [real_examples(Path(data), seed, profiles, name) for name in REAL_SETS]
    examples = pd.concat(tables, ignore_index=True)
    weight = _weights(examples, curves / SHIPPED_CURVES)
    return examples.assign(weight=weight)[weight > 0].reset_index(drop=True)


def fit_model(examples: pd.DataFrame, seed: int) -> FlareModel:
    """The trees minimise the weighted log-loss, which calibrates them for that mix of excesses."""
    inputs, flare = examples[list(QUANTITIES)], examples["flare"].to_numpy(bool)
    weight = examples["weight"].to_numpy()
    trees = BoostedTrees.fit(inputs, flare, seed=seed, weights=weight, **_TREES)
    is_significant = examples["false_alarm_probability"] < SIGNIFICANT_FALSE_ALARM_PROBABILITY
    return FlareModel(
        trees,
        "surveys" if examples["origin"].isin(_REAL_WEIGHTS).any() else "simulations",
        round(float(np.average(flare, weights=weight * is_significant)), 3),
        Familiar.of(inputs),
        search_version=SEARCH_VERSION,
        usual=usual_values(inputs[flare]),
    )


def _weights(examples: pd.DataFrame, real_scale: float) -> Floats:
    origin = examples["origin"]
    real = {name: real_scale * weight for name, weight in _REAL_WEIGHTS.items()}
    weight = origin.map(_SIMULATED_WEIGHTS | real).fillna(1.0)
    verdicts = examples[origin == "tess"].groupby(["object", "flare"])["flare"].transform("size")
    weight[verdicts.index] *= np.minimum(_MOST_VERDICTS_A_STAR / verdicts, 1.0)
    is_insignificant = examples["false_alarm_probability"] >= SIGNIFICANT_FALSE_ALARM_PROBABILITY
    is_kept = examples.index % _NOISE_THINNING == 0
    thinned = weight.mask(
        is_insignificant & (origin == "steady"), weight * _NOISE_THINNING * is_kept
    )
    return thinned.to_numpy(float)
