"""Ways to divide rows into a training side and a test side."""

import warnings
import zlib
from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Protocol:
    name: str
    label: str
    meaning: str


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("regions", "Unseen regions", "Random halves of the regions, each kept whole."),
        Protocol("rows", "Random rows", "Random halves of the rows, as in the paper."),
        Protocol(
            "future",
            "The future",
            "Trained on the past and tested on what follows, with a gap and no region in both.",
        ),
        Protocol("fixed", "Your split", "The one split that the configuration gives."),
    )
}


@dataclass(frozen=True)
class Split:
    train: Ints
    test: Ints
    """Row numbers, in order."""
    seed: int
    """For whatever is random in the methods fitted on this split."""


def stream(seed: int, *task: str | int) -> np.random.Generator:
    """A random stream that depends on the seed and the task, and on nothing that ran before."""
    return np.random.default_rng(zlib.crc32(repr((int(seed), *task)).encode()))


def halves(groups: Ints, rng: np.random.Generator, reserved: Bools | None = None) -> Split:
    """Random halves of the groups. With a group for each row, these are halves of the rows.

    The groups of the `reserved` rows are always in the training half.
    """
    names, codes = np.unique(groups, return_inverse=True)
    places = rng.permutation(len(names))
    if reserved is not None:
        places[codes[reserved]] = -1
    is_training = (places.argsort(kind="stable").argsort() < len(names) // 2)[codes]
    return split_by(is_training, ~is_training, rng)


def past_and_future(groups: Ints, times: Floats, gap: float, rng: np.random.Generator) -> Split:
    """Cut time at random, with 35% to 65% of the rows before the cut.

    Training ends `gap` before it, and a group that was trained on is not tested.
    """
    cut = np.quantile(times, rng.uniform(0.35, 0.65))
    is_training = times <= cut - gap
    return split_by(is_training, (times > cut) & ~np.isin(groups, groups[is_training]), rng)


def split_by(is_training: Bools, is_test: Bools, rng: np.random.Generator) -> Split:
    return Split(np.flatnonzero(is_training), np.flatnonzero(is_test), int(rng.integers(2**31)))


def stratified_folds(
    labels: Bools | Ints, folds: int, rng: np.random.Generator, groups: Ints | None = None
) -> Ints:
    """Each row's fold. Groups stay whole, and are stratified by their sum of labels.

    scikit-learn's `StratifiedGroupKFold` would take seconds over the stars of a catalog.
    """
    from sklearn.model_selection import StratifiedKFold

    codes = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    events = np.bincount(codes, labels).astype(np.int64)
    # Groups are sorted by their number of events, so that the most active go to different folds.
    order = np.lexsort((rng.random(len(events)), -events))
    fold_of = np.zeros(len(events), np.int64)
    fold_of[order] = np.arange(len(events)) % folds  # kept if no stratum can fill every fold
    if np.unique_counts(events).counts.max() >= folds:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small strata
            for fold, (_, held) in enumerate(StratifiedKFold(folds).split(order, events[order])):
                fold_of[order[held]] = fold
    return fold_of[codes]
