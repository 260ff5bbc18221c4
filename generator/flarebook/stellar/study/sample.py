"""The sample: labelled curves on which methods are compared, and the ways to split them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarebook.core.arrays import Bools, Floats, Ints
from flarebook.core.cache import cached_map
from flarebook.learn.splits import Split, split_by, stratified_folds, stream
from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.model import MODEL_FEATURES
from flarebook.stellar.score import all_features
from flarebook.stellar.simulate.population import simulate
from flarebook.stellar.study.archive import Archive, mean_counts
from flarebook.stellar.study.scoring import FEWEST_OF_A_CLASS, FOLDS

_BATCH = 500


@dataclass(frozen=True)
class Sample:
    ids: pd.Series
    features: pd.DataFrame
    """Those of `MODEL_FEATURES` that are known."""
    flare: Bools
    stars: Ints
    brightness: Floats
    curves: Curves | None
    simulated: bool

    @property
    def paper_features(self) -> pd.DataFrame:
        return self.features.filter(PAPER_FEATURES)


def labelled_sample(archive: Archive, labels: pd.Series, stars: Ints) -> Sample | None:
    """None if too few stars are labelled for every fold to hold both classes."""
    rows, flare = labels.index.to_numpy(int), labels.to_numpy(bool)
    flaring = np.unique(stars[rows[flare]])
    if min(len(flaring), len(np.setdiff1d(stars[rows], flaring))) < FEWEST_OF_A_CLASS:
        return None
    features = archive.features.loc[rows].reset_index(drop=True)
    return Sample(
        features["curve_id"],
        features.filter(MODEL_FEATURES),
        flare,
        stars[rows],
        archive.brightness.to_numpy(float)[rows],
        archive.curves.take(rows) if archive.curves else None,
        simulated=False,
    )


def simulated_sample(size: int, seed: int) -> Sample:
    """The variable ones among `size` simulated curves, as the paper kept only those."""
    draw = partial(_variable_curves, seed)
    parts = list(cached_map(draw, range(size // _BATCH), "Simulating a sample", threads=True))
    curves = Curves.concat([curves for curves, _ in parts])
    return Sample(
        curves.info["curve_id"],
        pd.concat([features for _, features in parts], ignore_index=True),
        curves.info["flare"].to_numpy(bool),
        np.arange(len(curves)),
        mean_counts(curves),
        curves,
        simulated=True,
    )


def protocols(sample: Sample, seed: int) -> dict[str, list[Split]]:
    """Where no star has two curves, the paper's split is simply the first of the folds."""
    rng = stream(seed, "sample splits")
    folds = stratified_folds(sample.flare, FOLDS, rng, sample.stars)
    by_star = [split_by(folds != number, folds == number, rng) for number in range(FOLDS)]
    if len(np.unique(sample.stars)) == len(sample.stars):
        return {"stars": by_star, "split": by_star[:1]}
    is_test = stratified_folds(sample.flare, FOLDS, rng) == 0
    return {"stars": by_star, "split": [split_by(~is_test, is_test, rng)]}


def _variable_curves(seed: int, batch: int) -> tuple[Curves, pd.DataFrame]:
    curves = simulate(_BATCH, seed=int(stream(seed, "sample", batch).integers(2**31)))
    curves.info["curve_id"] = [f"simulated-{batch * _BATCH + row + 1}" for row in range(_BATCH)]
    features = all_features(curves)
    rows = np.flatnonzero(features["variable"])
    return curves.take(rows), features.iloc[rows][MODEL_FEATURES]
