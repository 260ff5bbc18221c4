"""The model of the forecast for any moment: the disk, the limb's share in it, and short windows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from flarebook.learn import modelfile
from flarebook.learn.graded import GradedLogit
from flarebook.run.arrays import Floats
from flarebook.solar.archive.grades import LOG_ODDS_A_DECADE
from flarebook.solar.forecast.disk_flares import LIMB_FLARING
from flarebook.solar.forecast.disk_inputs import DISK_INPUTS, LIMB_REGIONS, MODELS
from flarebook.solar.forecast.forecaster import SHIPPED, Forecaster, check_inputs
from flarebook.solar.forecast.region_inputs import on_model_scale

KIND = "now"
WINDOWS = (6, 12, 24)
"""In hours from the time of issue."""
TARGETS = ("c1", "m1", "m5", "x1")
DAYS_AHEAD = 0.5
"""Regions are placed where they will be in the middle of the longest window."""
DISK_MODELS = {name: inputs for name, inputs in MODELS.items() if "sharp" not in name}
LIMB_INPUTS = [*LIMB_FLARING, LIMB_REGIONS, "returning", "regions_flares", "m_rate_27d"]
_OF_REGION = ["flaring_6h", "flaring_96h", "west_limb"]
_TIMING_INPUTS = ["expected_flares", "level", *_OF_REGION]


@dataclass(frozen=True)
class NowModel:
    regions: Forecaster
    """Gives the flares to expect of each region, as an input of the disk's models."""
    disk: dict[str, dict[int, GradedLogit]]
    """By the sources that each needs, and by window."""
    limb: GradedLogit | None
    """The chance that the next day's first M flare, if there is one, comes from the limb."""
    timing: dict[int, GradedLogit]
    """By window, the chance that a region flares within it, if it flares within twice as long."""
    last_day: str
    """The last day whose flares it learned from."""

    def to_dict(self) -> dict[str, Any]:
        def stored(models: dict[int, GradedLogit]) -> dict[str, Any]:
            return {str(window): model.to_dict() for window, model in models.items()}

        return {
            "regions": self.regions.to_dict(),
            "disk": {name: stored(models) for name, models in self.disk.items()},
            "limb": self.limb and self.limb.to_dict(),
            "timing": stored(self.timing),
            "last_day": self.last_day,
        }

    def save(self, path: Path | str) -> None:
        modelfile.write_model(path, KIND, self.to_dict())

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """From a model file or a folder that holds one; by default, the one that ships."""
        path = SHIPPED if path is None else path
        stored = modelfile.read_model(path, KIND)
        with modelfile.decoding(path):
            disk = {
                name: {window: GradedLogit.from_dict(models[str(window)]) for window in WINDOWS}
                for name, models in dict(stored["disk"]).items()
            }
            timing = {int(w): GradedLogit.from_dict(m) for w, m in dict(stored["timing"]).items()}
            limb = stored["limb"] and GradedLogit.from_dict(stored["limb"])
            every = [model for models in disk.values() for model in models.values()]
            check_inputs(every, list(DISK_INPUTS), path)
            check_inputs(timing.values(), _TIMING_INPUTS, path)
            check_inputs([limb] if limb else [], LIMB_INPUTS, path)
            regions = Forecaster.from_dict(stored["regions"], path)
            return cls(regions, disk, limb, timing, stored["last_day"])

    def in_half_the_time(
        self, window: int, chances: pd.Series, inputs: pd.DataFrame, levels: Floats
    ) -> pd.Series:
        """Regions' chances in a window T, from their `chances` in one that is twice as long.

        P(flare within T) = P(flare within 2T) × P(flare within T | flare within 2T).
        """
        if window not in self.timing:
            return with_window_scaled(chances, 1 / 2)
        return chances * chance_of(self.timing[window], timing_inputs(chances, inputs, levels))


def timing_inputs(chances: pd.Series, inputs: pd.DataFrame, levels: Floats) -> pd.DataFrame:
    """A region's first flare comes early if many are expected, or if it has just flared."""
    own = on_model_scale(inputs.reindex(columns=_OF_REGION))
    expected = np.log1p(-np.log1p(-chances.clip(upper=1 - 1e-9)))
    return own.assign(expected_flares=expected, level=levels)


def with_window_scaled(chances: pd.Series, factor: float | pd.Series) -> pd.Series:
    """The chance of a flare, if `factor` times as many are expected: 1 − (1 − p)^factor.

    This follows from p = 1 − exp(−expected flares) for a Poisson process (Gallagher et al. 2002,
    Solar Physics 209, 171).
    """
    return 1 - (1 - chances) ** factor


def chance_of(model: GradedLogit, inputs: pd.DataFrame, levels: Floats | None = None) -> Floats:
    """Without `levels`, the chance of the model's one event."""
    levels = np.full(len(inputs), model.levels[0]) if levels is None else levels
    return expit(model.shap(inputs, levels, LOG_ODDS_A_DECADE).to_numpy().sum(axis=1))
