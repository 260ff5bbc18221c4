"""The outlook's model: for each kind of data and each lead, a graded logit of the disk's inputs."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from flarebook.learn import modelfile
from flarebook.learn.graded import GradedLogit
from flarebook.solar import goes
from flarebook.solar.archive.observations import Observations
from flarebook.solar.forecast.days import LEADS, dates_forecast, issue_times, levels_of_days
from flarebook.solar.forecast.disk_inputs import DISK_INPUTS, MODELS, DiskData
from flarebook.solar.forecast.forecaster import SHIPPED, Forecaster, check_inputs
from flarebook.solar.forecast.spots import DAY
from flarebook.solar.forecast.training_rows import region_training

KIND = "outlook"
FEWEST_DAYS = 300
"""A model is learned from no fewer: most of a year, allowing for the month that inputs need."""
# Ridge penalties on the weights for C1, and on their change over a decade of flux. From 1 to 30
# they score alike on 2001 to 2019.
_PENALTY, _CHANGE_PENALTY = 10, 10


@dataclass(frozen=True)
class OutlookModel:
    regions: Forecaster
    """Gives the flares to expect of each region, above one true flux whatever the date."""
    models: dict[str, dict[int, GradedLogit]]
    """By name and by lead."""
    last_day: str
    """The last day whose flares it learned from."""

    @property
    def simulated(self) -> bool:
        return self.regions.scope.simulated

    def save(self, path: Path | str) -> None:
        models = {
            name: [leads[lead].to_dict() for lead in LEADS] for name, leads in self.models.items()
        }
        stored = {"regions": self.regions.to_dict(), "models": models, "last_day": self.last_day}
        modelfile.write_model(path, KIND, stored)

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """From a model file or the folder of a built site; by default, the one that ships."""
        path = SHIPPED if path is None else path
        stored = modelfile.read_model(path, KIND)
        with modelfile.decoding(path):
            models = {
                name: dict(zip(LEADS, map(GradedLogit.from_dict, leads), strict=True))
                for name, leads in dict(stored["models"]).items()
            }
            every = [model for leads in models.values() for model in leads.values()]
            check_inputs(every, list(DISK_INPUTS), path)
            return cls(Forecaster.from_dict(stored["regions"], path), models, stored["last_day"])


class OutlookTraining:
    """Every day of some observations, from which a model can be trained up to any of them."""

    def __init__(self, observations: Observations, *, simulated: bool) -> None:
        coverage = observations.listed.coverage
        first, last = coverage["start"].min().normalize(), coverage["end"].max().normalize()
        self.data = DiskData(observations, issue_times(first, last))
        self.labels = levels_of_days(self.data.listed, pd.date_range(first, last, unit="us"))
        self._regions = region_training(observations, ("c1", "m1"), (goes.OPERATIONAL,))
        self._simulated = simulated

    def fit(self, last_day: pd.Timestamp, models: Collection[str] = MODELS) -> OutlookModel:
        """Train those of the `models` for which there are enough data up to `last_day`."""
        regions = self._regions.fit(last_day + DAY, simulated=self._simulated)
        regions = replace(regions, scope=replace(regions.scope, flux_scale=goes.OPERATIONAL))
        labels = self.labels.loc[:last_day].dropna(how="all")
        fitted = {}
        for name in models:
            needed = {"sharp", "summary"}.intersection(name.split(","))
            days = self.data.issues[self.data.can_use(name)]
            is_scarce = "sharp" in needed and (days < last_day).sum() < FEWEST_DAYS
            if is_scarce or needed - regions.models.keys():
                continue
            leads = {
                lead: self._fit(inputs[self.data.can_train(name)], labels, lead)
                for lead, inputs in self.data.inputs(name, regions).items()
            }
            if len(learned := {lead: each for lead, each in leads.items() if each}) == len(LEADS):
                fitted[name] = learned
        return OutlookModel(regions, fitted, f"{min(last_day, labels.index.max()):%Y-%m-%d}")

    def _fit(self, inputs: pd.DataFrame, labels: pd.DataFrame, lead: int) -> GradedLogit | None:
        dates = dates_forecast(self.data.issues.loc[inputs.index], lead)
        inputs = inputs.set_axis(pd.DatetimeIndex(dates)).dropna()
        days = inputs.index.intersection(labels.index)
        if len(days) < FEWEST_DAYS:
            return None
        penalties = (np.full(inputs.shape[1], each, float) for each in (_PENALTY, _CHANGE_PENALTY))
        return GradedLogit.fit(inputs.loc[days], labels.loc[days], *penalties)
