"""The sample: labelled curves on which methods are compared, and the ways to split them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from flarebook.learn.splits import Split, split_by, stratified_folds, stream
from flarebook.run import disk
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.cache import cached_map
from flarebook.stellar import pipeline
from flarebook.stellar.curves import COUNT_RATE, Curves
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.listing.curve_facts import mean_counts
from flarebook.stellar.listing.declarations import DECIDING_COLUMNS
from flarebook.stellar.model import paper
from flarebook.stellar.model.classifier import MODEL_FEATURES, FlareModel
from flarebook.stellar.model.classify import excess_model
from flarebook.stellar.model.label_training import FEWEST_OF_A_CLASS
from flarebook.stellar.simulate.population import simulate_with_truth
from flarebook.stellar.study.archive import Archive

_BATCH = 500
_FLARE_SHARE = 0.07
# A simulated flare lasts while its true rate is above this share of its curve's highest.
_EDGE_SHARE = 0.1


@dataclass(frozen=True)
class Sample:
    ids: pd.Series
    features: pd.DataFrame
    """Those of `MODEL_FEATURES` that are known."""
    flare: Bools
    stars: Ints
    brightness: Floats
    deciding: pd.DataFrame
    """Those of `DECIDING_COLUMNS` that are known."""
    rows: Ints | None = None
    """Each curve's row of the catalog. None for simulated curves."""
    curves: Curves | None = None
    """The simulated curves."""
    true_flares: pd.DataFrame | None = None
    """The flares that were simulated: `curve_id`, `t_start`, `t_peak` and `t_end`."""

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
        features.filter(list(DECIDING_COLUMNS)),
        rows=rows,
    )


def simulated_variables(
    size: int, model: FlareModel, seed: int
) -> tuple[Curves, pd.DataFrame, pd.DataFrame]:
    """The variable ones among `size` simulated curves, their features, and the true flares."""
    draw = partial(_variable_curves, excess_model(model), seed)
    parts = cached_map(draw, range(size // _BATCH), "Simulating a sample", threads=True)
    curves, *tables = zip(*parts, strict=True)
    features, truth = (pd.concat(each, ignore_index=True) for each in tables)
    return Curves.concat(curves), features, truth


def simulated_sample(size: int, model: FlareModel, seed: int) -> Sample:
    """About half of `size` simulated curves, mixed like the paper's sample.

    The simulator draws many flares too faint for anyone to label. So curves are left out at random
    until the share of flares, and the precision and recall of the simple cut, are the paper's.
    The deciding excesses are those of `model`.
    """
    curves, features, truth = simulated_variables(size, model, seed)
    flare = curves.info["flare"].to_numpy(bool)
    passes = features[paper.CUT_FEATURE].to_numpy() > paper.CUT_SIGMA
    hits = paper.FLARE_SHARE * paper.CUT_RECALL
    false_alarms = hits / paper.CUT_PRECISION - hits
    strata = [
        (np.flatnonzero(flare & passes), hits),
        (np.flatnonzero(flare & ~passes), paper.FLARE_SHARE - hits),
        (np.flatnonzero(~flare & passes), false_alarms),
        (np.flatnonzero(~flare & ~passes), 1 - paper.FLARE_SHARE - false_alarms),
    ]
    total = min(len(rows) / share for rows, share in strata)
    # The curves were drawn independently, so the first of a stratum are a random choice from it.
    kept = np.sort(np.concatenate([rows[: round(total * share)] for rows, share in strata]))
    curves, features = curves.take(kept), features.iloc[kept].reset_index(drop=True)
    return Sample(
        curves.info["curve_id"],
        features[MODEL_FEATURES],
        flare[kept],
        np.arange(len(kept)),
        mean_counts(curves),
        features[list(DECIDING_COLUMNS)],
        curves=curves,
        true_flares=truth,
    )


def folds(sample: Sample, seed: int) -> list[Split]:
    """Each keeps the curves of an object together. The first is the paper's 80/20 split."""
    rng = stream(seed, "sample splits")
    fold = stratified_folds(sample.flare, paper.FOLDS, rng, sample.stars)
    return [split_by(fold != number, fold == number, rng) for number in range(paper.FOLDS)]


def _variable_curves(
    model: FlareModel, seed: int, batch: int
) -> tuple[Curves, pd.DataFrame, pd.DataFrame]:
    own_seed = int(stream(seed, "sample", batch).integers(2**31))
    curves, true_rate = simulate_with_truth(_BATCH, own_seed, _FLARE_SHARE, 0.0)
    curves.info["curve_id"] = [f"simulated-{batch * _BATCH + row + 1}" for row in range(_BATCH)]
    curves.info[["unit", "flags"]] = COUNT_RATE, ""
    features = pipeline.feature_table(pipeline.classified_batch(curves, model))
    rows = np.flatnonzero(features["variable"] & features[paper.CUT_FEATURE].notna())
    return curves.take(rows), features.iloc[rows], true_intervals(curves, true_rate)


def true_intervals(curves: Curves, true_rate: Floats) -> pd.DataFrame:
    """`Sample.true_flares`, from the true rate of the flares in each bin."""
    owner = curves.owner
    bins = pd.DataFrame({"owner": owner, "time": curves.time, "rate": true_rate})
    is_flaring = bins["rate"] > _EDGE_SHARE * bins.groupby("owner")["rate"].transform("max")
    runs = bins[is_flaring].groupby([owner[is_flaring], np.cumsum(~is_flaring)[is_flaring]])
    top = runs["rate"].idxmax().to_numpy(int)
    half = curves.info["bin_seconds"].to_numpy(float)[owner[top]] / 2
    intervals = {
        "curve_id": curves.info["curve_id"].array[owner[top]],
        "t_start": runs["time"].min().to_numpy() - half,
        "t_peak": curves.time[top],
        "t_end": runs["time"].max().to_numpy() + half,
    }
    return pd.DataFrame(intervals)
