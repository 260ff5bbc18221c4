"""The sample: labelled curves on which methods are compared, and the ways to split them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn.splits import Split, split_by, stratified_folds, stream
from flarebook.run import disk
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached_map
from flarebook.stellar.curves import COUNT_RATE, Curves
from flarebook.stellar.examine import examine
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.model.classifier import MODEL_FEATURES
from flarebook.stellar.model.training import FLARE_SHARE
from flarebook.stellar.simulate.population import simulate
from flarebook.stellar.study import paper
from flarebook.stellar.study.archive import Archive
from flarebook.stellar.study.label_training import FEWEST_OF_A_CLASS
from flarebook.stellar.summary import mean_counts

_BATCH = 500


@dataclass(frozen=True)
class Sample:
    ids: pd.Series
    features: pd.DataFrame
    """Those of `MODEL_FEATURES` that are known."""
    flare: Bools
    stars: Ints
    brightness: Floats
    rows: Ints | None = None
    """Each curve's row of the catalog. None for simulated curves."""
    curves: Curves | None = None
    """The simulated curves."""

    @property
    def simulated(self) -> bool:
        return self.rows is None

    @property
    def paper_features(self) -> pd.DataFrame:
        return self.features.filter(PAPER_FEATURES)


def labelled_sample(archive: Archive, stars: Ints) -> Sample | None:
    """None if too few stars are labelled for every fold to hold both classes."""
    labels = archive.verdicts["flare"]
    rows, flare = labels.index.to_numpy(int), labels.to_numpy(bool)
    flaring = np.unique(stars[rows[flare]])
    if min(len(flaring), len(np.setdiff1d(stars[rows], flaring))) < FEWEST_OF_A_CLASS:
        return None
    features = disk.rows_at(archive.features, rows).reset_index(drop=True)
    return Sample(
        features["curve_id"],
        features.filter(MODEL_FEATURES),
        flare,
        stars[rows],
        archive.brightness.to_numpy(float)[rows],
        rows=rows,
    )


def simulated_variables(size: int, seed: int) -> tuple[Curves, pd.DataFrame]:
    """The variable ones among `size` simulated curves, and their features."""
    draw = partial(_variable_curves, seed)
    parts = list(cached_map(draw, range(size // _BATCH), "Simulating a sample", threads=True))
    features = pd.concat([features for _, features in parts], ignore_index=True)
    return Curves.concat([curves for curves, _ in parts]), features


def like_training(size: int, seed: int) -> pd.DataFrame:
    """The features of simulated variable curves, with the shipped model's share of flares."""
    curves, features = simulated_variables(size, seed)
    flare = curves.info["flare"].to_numpy(bool)
    others = round(flare.sum() * (1 / FLARE_SHARE - 1))
    return features[flare | (np.cumsum(~flare) <= others)]


def simulated_sample(size: int, seed: int) -> Sample:
    """About half of `size` simulated curves, mixed like the paper's sample.

    The simulator draws many flares too faint for anyone to label. So curves are left out at random
    until the share of flares, and the precision and recall of the simple cut, are the paper's.
    """
    curves, features = simulated_variables(size, seed)
    flare = curves.info["flare"].to_numpy(bool)
    passes = features[paper.CUT_FEATURE].to_numpy() > paper.CUT_SIGMA
    hits = paper.FLARE_SHARE * paper.CUT_RECALL
    false_alarms = hits / paper.CUT_PRECISION - hits
    cells = [
        (np.flatnonzero(flare & passes), hits),
        (np.flatnonzero(flare & ~passes), paper.FLARE_SHARE - hits),
        (np.flatnonzero(~flare & passes), false_alarms),
        (np.flatnonzero(~flare & ~passes), 1 - paper.FLARE_SHARE - false_alarms),
    ]
    total = min(len(rows) / share for rows, share in cells)
    # The curves were drawn independently, so the first of a cell are a random choice from it.
    kept = np.sort(np.concatenate([rows[: round(total * share)] for rows, share in cells]))
    curves = curves.take(kept)
    return Sample(
        curves.info["curve_id"],
        features.iloc[kept].reset_index(drop=True),
        flare[kept],
        np.arange(len(kept)),
        mean_counts(curves),
        curves=curves,
    )


def folds(sample: Sample, seed: int) -> list[Split]:
    """Each keeps the curves of an object together. The first is the paper's 80/20 split."""
    rng = stream(seed, "sample splits")
    fold = stratified_folds(sample.flare, paper.FOLDS, rng, sample.stars)
    return [split_by(fold != number, fold == number, rng) for number in range(paper.FOLDS)]


def _variable_curves(seed: int, batch: int) -> tuple[Curves, pd.DataFrame]:
    curves = simulate(_BATCH, seed=int(stream(seed, "sample", batch).integers(2**31)))
    curves.info["curve_id"] = [f"simulated-{batch * _BATCH + row + 1}" for row in range(_BATCH)]
    curves.info[["unit", "flags"]] = COUNT_RATE, ""
    features = examine(curves).features
    rows = np.flatnonzero(features["variable"] & features[paper.CUT_FEATURE].notna())
    return curves.take(rows), features.iloc[rows][MODEL_FEATURES]
