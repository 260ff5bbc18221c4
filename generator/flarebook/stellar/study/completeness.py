"""The share of flares that would be found, from injecting them into the archive's own curves."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from flarebook.learn.splits import stream
from flarebook.run.cache import cached_map
from flarebook.stellar.classifier import CANDIDATE_PROBABILITY, FlareModel
from flarebook.stellar.curves import Curves
from flarebook.stellar.score import all_features
from flarebook.stellar.simulate.inject import inject
from flarebook.stellar.study.archive import Archive

FEWEST_HOSTS = 5
_AMPLITUDES = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
_DECAYS = (500.0, 1500.0, 5000.0, 15000.0)
_HOSTS = {
    "0.1 to 1 count a bin": (0.1, 1),
    "1 to 10 counts a bin": (1, 10),
    "Over 10 counts a bin": (10, np.inf),
}
_LONGEST_HOST = 2000


def completeness(
    archive: Archive, catalog: pd.DataFrame, model: FlareModel, per_cell: int, seed: int
) -> pd.DataFrame | None:
    """None without curves, or without enough of them in any class of brightness."""
    if archive.curves is None:
        return None
    curves = replace(archive.curves, info=archive.info[["curve_id", "bin_seconds"]])
    is_host = (catalog["probability"] <= CANDIDATE_PROBABILITY) & (catalog["mean_rate"] > 0)
    is_host &= catalog["n_bins"] <= _LONGEST_HOST
    # Ordered by a hash, so that adding curves to the archive changes few of the hosts.
    order = pd.util.hash_pandas_object(catalog["curve_id"] + f" {seed}", index=False)
    cells: list[tuple[str, float, float]] = []
    tasks = []
    for brightness, (low, high) in _HOSTS.items():
        rows = order[is_host & archive.brightness.between(low, high, "left")].sort_values().index
        if len(rows) >= FEWEST_HOSTS:
            hosts = curves.take(np.resize(rows, per_cell))
            for amplitude in _AMPLITUDES:
                luck = int(stream(seed, "injection", brightness, str(amplitude)).integers(2**31))
                tasks.append((hosts, amplitude, luck))
            cells += product([brightness], _AMPLITUDES, _DECAYS)
    if not tasks:
        return None
    found = cached_map(partial(_recovered, model), tasks, "Injecting flares", threads=True)
    recovered = np.concatenate(list(found))
    table = pd.DataFrame(cells, columns=["brightness", "amplitude", "duration"])
    return table.assign(injected=per_cell, recovered=recovered, completeness=recovered / per_cell)


def _recovered(model: FlareModel, task: tuple[Curves, float, int]) -> np.ndarray:
    """For each decay time, the hosts that an injected flare makes candidates."""
    hosts, amplitude, seed = task
    copies = hosts.take(np.tile(np.arange(len(hosts)), len(_DECAYS)))
    flaring = inject(copies, amplitude=amplitude, decay=np.repeat(_DECAYS, len(hosts)), seed=seed)
    is_found = model.probability(all_features(flaring)) > CANDIDATE_PROBABILITY
    return is_found.reshape(len(_DECAYS), -1).sum(axis=1)
