"""The flare finder against the published flares of Sgr A* (Sumners et al. 2026)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from flarebook.io import values
from flarebook.io.tables import read_table
from flarebook.stellar.curves import DAY
from flarebook.stellar.flares.find import find_flares
from flarebook.stellar.read.load import read_curves

BRIGHT_COUNTS = 50


@dataclass(frozen=True)
class Comparison:
    published: pd.DataFrame
    """The published flares of the observations that were searched: `obs_id`, `start_mjd`,
    `end_mjd`, `fluence_ct`, `bright` and `found`."""
    reported: pd.DataFrame
    """The finder's flares, with `obs_id` and `published`."""

    @property
    def completeness(self) -> float:
        """The share of the bright published flares that were found."""
        return float(self.published["found"][self.published["bright"]].mean())

    @property
    def purity(self) -> float:
        """The share of the reported flares that are published ones."""
        return float(self.reported["published"].mean())


def check_sgra(folder: Path) -> Comparison:
    """Search `events/` with the default settings, and match to `flare_properties_*.csv`.

    A match is one to one, with the peak inside the published interval, give or take a bin.
    """
    curves = read_curves(folder / "events")
    info = curves.info.set_index("curve_id")
    observations = values.numbers(info["obs_id"], folder)
    reported = find_flares(curves)
    reported["obs_id"] = reported["curve_id"].map(observations)

    path = max(folder.glob("flare_properties_*.csv"))
    table = read_table(path)
    names = ("obs_id", "start_mjd", "end_mjd", "fluence_ct")
    published = pd.DataFrame({name: values.numbers(table[name], path) for name in names})
    published = published[published["obs_id"].isin(observations)].reset_index(drop=True)
    published["bright"] = published["fluence_ct"] >= BRIGHT_COUNTS

    peak = reported["mjd_peak"].to_numpy()[:, None]
    slack = reported["curve_id"].map(info["bin_seconds"]).to_numpy()[:, None] / DAY
    start, end = published["start_mjd"].to_numpy(), published["end_mjd"].to_numpy()
    is_inside = (peak >= start - slack) & (peak <= end + slack)
    ours, theirs = linear_sum_assignment(is_inside, maximize=True)
    matched = is_inside[ours, theirs]
    reported["published"] = np.isin(reported.index, ours[matched])
    published["found"] = np.isin(published.index, theirs[matched])
    return Comparison(published, reported)
