"""The share of flares that would be found, from injecting them into the archive's own curves."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from flarebook.learn.splits import stream
from flarebook.run.arrays import Ints
from flarebook.run.cache import cached_map
from flarebook.stellar.curves import Curves
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.pipeline import classified_batch
from flarebook.stellar.simulate.inject import inject
from flarebook.stellar.study.archive import Archive, for_search
from flarebook.stellar.study.review import random_keys

FEWEST_HOSTS = 5
_AMPLITUDES = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
_DECAYS = (500.0, 1500.0, 5000.0, 15000.0)
_HOSTS = {
    "0.1 to 1 count a bin": (0.1, 1),
    "1 to 10 counts a bin": (1, 10),
    "Over 10 counts a bin": (10, np.inf),
}
_LONGEST_HOST = 2000  # bins: each host is searched once for every cell


def completeness(
    archive: Archive,
    catalog: pd.DataFrame,
    model: FlareModel,
    threshold: float,
    per_cell: int,
    seed: int,
) -> pd.DataFrame | None:
    """The share of injected flares that is found, for each brightness, amplitude and decay time.

    None if the archive has no curves, or too few in every class of brightness.
    """
    if archive.curves is None:
        return None
    is_host = (catalog["probability"] <= threshold) & (catalog["mean_rate"] > 0)
    is_host &= ~catalog["candidate"] & (catalog["n_bins"] <= _LONGEST_HOST)
    order = random_keys(catalog["curve_id"], seed, "host")
    cells: list[tuple[str, float, float]] = []
    tasks = []
    for brightness, (low, high) in _HOSTS.items():
        rows = order[is_host & archive.brightness.between(low, high, "left")].sort_values().index
        if len(rows) >= FEWEST_HOSTS:
            hosts = for_search(archive.curves.take(np.resize(rows, per_cell)))
            for amplitude in _AMPLITUDES:
                draw = int(stream(seed, "injection", brightness, str(amplitude)).integers(2**31))
                tasks.append((hosts, amplitude, draw))
            cells += product([brightness], _AMPLITUDES, _DECAYS)
    if not tasks:
        return None
    recover = partial(_recovered, model, threshold)
    found = cached_map(recover, tasks, "Injecting flares", threads=True)
    recovered = np.concatenate(list(found))
    table = pd.DataFrame(cells, columns=["brightness", "amplitude", "duration"])
    return table.assign(injected=per_cell, recovered=recovered, completeness=recovered / per_cell)


def _recovered(model: FlareModel, threshold: float, task: tuple[Curves, float, int]) -> Ints:
    """For each decay time, the number of curves that an injected flare makes candidates."""
    hosts, amplitude, seed = task
    copies = hosts.take(np.tile(np.arange(len(hosts)), len(_DECAYS)))
    flaring = inject(copies, amplitude=amplitude, decay=np.repeat(_DECAYS, len(hosts)), seed=seed)
    deciding = classified_batch(flaring, model).classified.deciding
    is_found = deciding["probability"].reindex(flaring.info.index) > threshold
    return is_found.to_numpy().reshape(len(_DECAYS), -1).sum(axis=1)
