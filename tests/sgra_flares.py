"""The flare finder against the published flares of Sgr A* (Sumners et al. 2026)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from flarebook.stellar.curves import DAY
from flarebook.stellar.read.load import load_curves
from flarebook.stellar.verdict import find_flares

BRIGHT_COUNTS = 50
SHORT_SECONDS = 1000


@dataclass(frozen=True)
class Comparison:
    published: pd.DataFrame
    """The published flares of the observations that were searched: `obs_id`, `start_mjd`,
    `end_mjd`, `duration_s`, `fluence_ct`, `bright`, `short` and `found`."""
    reported: pd.DataFrame
    """The finder's flares, with `obs_id` and `published`."""

    @property
    def completeness(self) -> float:
        """The share of the bright published flares that were found."""
        return float(self.published["found"][self.published["bright"]].mean())

    @property
    def purity(self) -> float:
        """The share of the reported flares that lie in a published interval."""
        return float(self.reported["published"].mean())


def check_sgra(folder: Path, files: Sequence[str] = ("events",)) -> Comparison:
    """Search the `files` with the default settings, and match to `flare_properties_*.csv`.

    A report is published if it peaks inside a published interval, give or take 500 s. An interval
    may hold several peaks, but one peak finds only one interval.
    """
    curves, _ = load_curves([folder / name for name in files])
    info = curves.info.set_index("curve_id")
    observations = pd.to_numeric(info["obs_id"])
    reported = find_flares(curves)
    reported["obs_id"] = reported["curve_id"].map(observations)

    names = ["obs_id", "start_mjd", "end_mjd", "duration_s", "fluence_ct"]
    published = pd.read_csv(max(folder.glob("flare_properties_*.csv")))[names]
    published = published[published["obs_id"].isin(observations)].reset_index(drop=True)
    published["bright"] = published["fluence_ct"] >= BRIGHT_COUNTS
    published["short"] = published["duration_s"] < SHORT_SECONDS

    peak = reported["mjd_peak"].to_numpy()[:, None]
    slack = reported["curve_id"].map(info["bin_seconds"]).to_numpy()[:, None] / DAY
    start, end = published["start_mjd"].to_numpy(), published["end_mjd"].to_numpy()
    is_inside = (peak >= start - slack) & (peak <= end + slack)
    ours, theirs = linear_sum_assignment(is_inside, maximize=True)
    matched = is_inside[ours, theirs]
    reported["published"] = is_inside.any(axis=1)
    published["found"] = np.isin(published.index, theirs[matched])
    return Comparison(published, reported)
