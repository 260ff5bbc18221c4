"""The splits of the comparison sample under each protocol. Every target shares them."""

import numpy as np
import pandas as pd

from flarebook.learn import splits
from flarebook.learn.splits import PROTOCOLS, Split
from flarebook.solar.forecast.region_inputs import hours_of
from flarebook.solar.study.sample import Sample

_ATTEMPTS = 200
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
    for protocol in PROTOCOLS:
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
        split = next((split for split in attempts if _is_usable(split, labels)), None)
        if split is None:
            break
        found.append(split)
    return found


def row_names(rows: pd.DataFrame) -> pd.DataFrame:
    """What tells an archive's rows apart in the downloads: `harpnum` and `time`, or else `row`."""
    names = rows.filter(["harpnum", "time"])
    return names if names.shape[1] == 2 else names.assign(row=rows.index + 1)


def splits_table(
    names: pd.DataFrame, sample: Sample, drawn: dict[str, list[Split]]
) -> pd.DataFrame:
    """A line for each row on either side of each split. `names` are the sample's `row_names`."""
    sides = [
        (protocol, repeat, side, rows)
        for protocol, each in drawn.items()
        for repeat, split in enumerate(each)
        for side, rows in (("train", split.train), ("test", split.test))
    ]
    keys = pd.DataFrame([side[:3] for side in sides], columns=["protocol", "repeat", "side"])
    keys = keys.astype({"protocol": "category", "repeat": np.int32, "side": "category"})
    keys = keys.iloc[keys.index.repeat([len(side[3]) for side in sides])]
    labels = sample.labels[list(sample.scope.targets)].add_prefix("observed_")
    rows = names.join(labels).iloc[np.concatenate([side[3] for side in sides])]
    return pd.concat([keys.reset_index(drop=True), rows.reset_index(drop=True)], axis="columns")


def _across_time(sample: Sample, rng: np.random.Generator) -> Split:
    gap = sample.scope.window_hours + (0 if "group" in sample.rows else _DISK_PASSAGE_HOURS)
    hours = hours_of(sample.rows["record_time"]).to_numpy()
    return splits.past_and_future(sample.groups, hours, gap, rng)


def _is_usable(split: Split, labels: np.ndarray) -> bool:
    sides = labels[split.train], ~labels[split.train], labels[split.test], ~labels[split.test]
    return all(side.sum(axis=0).min() >= _FEWEST_ON_A_SIDE for side in sides)
