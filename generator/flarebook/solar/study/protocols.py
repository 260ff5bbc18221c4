"""The splits of the comparison sample under each protocol. Every target shares them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from flarebook.learn import splits
from flarebook.learn.splits import Split
from flarebook.run.arrays import Ints
from flarebook.solar.forecast.region_inputs import hours_of
from flarebook.solar.study.sample import Sample

_DRAWN = ("regions", "rows", "future")
_ATTEMPTS = 200
_VALIDATION_FOLDS = 5
_FEWEST_ON_A_SIDE = 2
# Without region numbers, only a gap of one passage across the disk keeps a region to one side.
_DISK_PASSAGE_HOURS = 14 * 24
_NEEDS = {
    "regions": ("group", "The table does not say which rows belong to one region."),
    "future": ("record_time", "The table has no times."),
}


def make_splits(
    sample: Sample, repeats: int, seed: int, *, tuning: bool
) -> tuple[dict[str, list[Split]], dict[str, str]]:
    """The splits of each protocol that the sample allows, and why it allows no others."""
    allowed, refused = {}, {}
    for protocol in _DRAWN:
        if protocol in _NEEDS and _NEEDS[protocol][0] not in sample.rows:
            refused[protocol] = _NEEDS[protocol][1]
        elif found := draw_splits(sample, protocol, repeats, seed, tuning=tuning):
            allowed[protocol] = found
        else:
            refused[protocol] = "Too few regions flared to have flares of each class on both sides."
    return allowed, refused


def draw_splits(
    sample: Sample, protocol: str, count: int, seed: int, *, tuning: bool = False
) -> list[Split]:
    """Up to `count` splits with both outcomes on both sides. Asking for more only adds to them.

    With `tuning`, a quarter of the sample is on the training side of every random split, so that
    settings chosen there once are never tested on the rows that chose them.
    """
    labels, found = sample.labels.to_numpy(bool), []
    groups = np.arange(len(labels)) if protocol == "rows" else sample.groups
    reserved = None
    if tuning:
        rng = splits.stream(seed, protocol, "tuning")
        reserved = splits.stratified_folds(labels.all(axis=1), 4, rng, groups) == 0
    for repeat in range(count):
        rng = splits.stream(seed, protocol, repeat)
        attempts = (
            _across_time(sample, rng)
            if protocol == "future"
            else splits.halves(groups, rng, reserved)
            for _ in range(_ATTEMPTS)
        )
        split = next((split for split in attempts if is_usable(split, labels)), None)
        if split is None:
            break
        found.append(split)
    return found


def labelled_keys(keys: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """The sample's `row_keys`, with its `region` and its labels."""
    regions = sample.rows.filter(["group"]).rename(columns={"group": "region"})
    return keys.join([regions, sample.labels[list(sample.scope.targets)].add_prefix("observed_")])


def splits_table(
    labelled: pd.DataFrame,
    drawn: Mapping[str, list[Split]],
    validation: Mapping[str, list[Ints]] | None = None,
) -> pd.DataFrame:
    """`protocol`, `repeat` and `side`, before each of the `labelled` rows in each split.

    `validation` gives, for each split, the rows of its training side that have that side instead.
    """
    sides = []
    for protocol, each in drawn.items():
        for repeat, split in enumerate(each):
            held = validation[protocol][repeat] if validation else split.train[:0]
            rows = {
                "train": np.setdiff1d(split.train, held),
                "validation": held,
                "test": split.test,
            }
            sides += [(protocol, repeat, side, own) for side, own in rows.items() if len(own)]
    keys = pd.DataFrame([side[:3] for side in sides], columns=["protocol", "repeat", "side"])
    keys = keys.astype({"protocol": "category", "repeat": np.int32, "side": "category"})
    keys = keys.iloc[keys.index.repeat([len(side[3]) for side in sides])]
    lines = labelled.iloc[np.concatenate([side[3] for side in sides])]
    return pd.concat([keys.reset_index(drop=True), lines.reset_index(drop=True)], axis="columns")


def validation_rows(sample: Sample, protocol: str, split: Split) -> Ints:
    """About a fifth of a training side, set apart in the way that its test side is.

    That is random rows under `rows`, and the regions that appear last where the test side follows
    in time. Otherwise it is random regions, with their share of the flares.
    """
    groups = split.train if protocol == "rows" else sample.groups[split.train]
    moments = sample.rows.get("record_time")
    if moments is not None and moments.iloc[split.train].max() < moments.iloc[split.test].min():
        starts = moments.iloc[split.train].groupby(groups).transform("min")
        return split.train[starts > starts.quantile(1 - 1 / _VALIDATION_FOLDS)]
    flares = sample.labels.to_numpy(bool)[split.train].all(axis=1)
    rng = splits.stream(split.seed, "validation")
    # The first fold gets the most active region, which training needs more.
    folds = splits.stratified_folds(flares, _VALIDATION_FOLDS, rng, groups)
    return split.train[folds == _VALIDATION_FOLDS // 2]


def shared_regions(sample: Sample, split: Split) -> int:
    """How many regions have rows on both sides."""
    return len(np.intersect1d(sample.groups[split.train], sample.groups[split.test]))


def _across_time(sample: Sample, rng: np.random.Generator) -> Split:
    gap = sample.scope.window_hours + (0 if "group" in sample.rows else _DISK_PASSAGE_HOURS)
    hours = hours_of(sample.rows["record_time"]).to_numpy()
    return splits.past_and_future(sample.groups, hours, gap, rng)


def is_usable(split: Split, labels: np.ndarray) -> bool:
    """Whether each side has two rows of each outcome, for every column of `labels`."""
    sides = labels[split.train], ~labels[split.train], labels[split.test], ~labels[split.test]
    return all(side.sum(axis=0).min() >= _FEWEST_ON_A_SIDE for side in sides)
