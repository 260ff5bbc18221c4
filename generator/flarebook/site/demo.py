"""The demo's simulated archives."""

from collections.abc import Callable
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.config import Config
from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.embedding import umap
from flarebook.learn.forest import forest
from flarebook.learn.svm import svm
from flarebook.run.parallel import parallel_map
from flarebook.run.progress import stage
from flarebook.solar.simulate import write_demo as simulate_regions
from flarebook.stellar.features.measure import measure
from flarebook.stellar.flares.find import find_flares
from flarebook.stellar.shape.measure import measure_shape
from flarebook.stellar.simulate.demo import write_demo as simulate_curves
from flarebook.stellar.simulate.population import simulate


@stage("Simulating the demo's archives")
def simulate_archives(folder: Path) -> Config:
    """Write both archives into `folder`, and return their configuration.

    The demo is a new user's first run, and a process compiles on one core only. So the workers
    share out the compiling here, and the build then reads the machine code from disk.
    """
    tasks: list[Callable[[], Any]] = [
        _compile_fits,
        partial(simulate_regions, folder / "solar", 0),
        partial(simulate_curves, folder / "stellar", 0),
        _compile_the_rest,
    ]
    _, solar, stellar, _ = parallel_map(call, tasks, "Simulating and compiling")
    return Config(title="Flarebook demo (simulated)", solar=solar, stellar=stellar)


def _compile_fits() -> None:
    measure(simulate(8, seed=0))


def _compile_the_rest() -> None:
    curves, rng = simulate(8, seed=0), np.random.default_rng(0)
    rows = rng.normal(size=(50, 3))
    labels, table = rows[:, 0] > 0, pd.DataFrame(rows).add_prefix("feature")
    forest(rows, labels, rows, rng, trees=1)
    svm(rows, labels, rows, rng)
    umap(rows, neighbours=5, min_dist=0.1, rng=rng)
    model = BoostedTrees.fit(table, labels, seed=0, trees=1)
    model.probability(table)
    model.shap(table)
    measure_shape(curves)
    find_flares(curves)
