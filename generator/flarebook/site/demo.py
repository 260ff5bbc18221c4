"""The demo's simulated archives."""

from collections.abc import Callable
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

from flarebook.config import Config
from flarebook.run.parallel import parallel_map
from flarebook.run.progress import stage
from flarebook.solar.scoreboard.settings import OutlookSettings
from flarebook.solar.simulate import outlook_inputs
from flarebook.solar.simulate import write_demo as simulate_regions
from flarebook.stellar.features.measure import measure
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
    ]
    _, solar, stellar = parallel_map(call, tasks, "Simulating and compiling")
    outlook = OutlookSettings(**outlook_inputs(folder / "solar"))
    return Config(title="Flarebook demo (simulated)", solar=solar, outlook=outlook, stellar=stellar)


def _compile_fits() -> None:
    measure(simulate(8, seed=0))
