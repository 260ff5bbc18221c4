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
from flarebook.stellar.simulate.demo import write_demo as simulate_curves


@stage("Simulating the demo's archives")
def simulate_archives(folder: Path) -> Config:
    """Write a solar and a stellar archive into `folder`, and return their configuration."""
    tasks: list[Callable[[], Any]] = [
        partial(simulate_regions, folder / "solar", 0),
        partial(simulate_curves, folder / "stellar", 0),
    ]
    solar, stellar = parallel_map(call, tasks, "Simulating")
    outlook = OutlookSettings(**outlook_inputs(folder / "solar"))
    return Config(title="Flarebook demo (simulated)", solar=solar, outlook=outlook, stellar=stellar)
