"""The one function that issues a forecast for any moment, from what was public by then."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from flarebook.learn.modelfile import model_name
from flarebook.run.arrays import Floats
from flarebook.run.errors import ModelError
from flarebook.run.progress import log
from flarebook.solar.archive.observations import Observations
from flarebook.solar.flags import add_flags
from flarebook.solar.forecast import forecaster, now_model
from flarebook.solar.forecast.forecaster import Forecaster
from flarebook.solar.forecast.limb import hidden_regions
from flarebook.solar.forecast.now_disk import disk_now
from flarebook.solar.forecast.now_model import NowModel
from flarebook.solar.forecast.now_regions import CHANCES, regions_now

DISK = "disk"
KEY = ["issued", "scope", "window_hours"]
_COLUMNS = [*KEY, *CHANCES, "rests_on", "flags", "limb_share", "just_set", "due_to_return"]
_COLUMNS += ["lat", "lon", "harpnum", "data_time"]


@dataclass(frozen=True)
class Models:
    regions: Forecaster
    disk: NowModel

    @cached_property
    def checksum(self) -> str:
        """Of the two models' values, whatever files they came from."""
        stored = json.dumps([self.regions.to_dict(), self.disk.to_dict()], sort_keys=True)
        return hashlib.sha256(stored.encode()).hexdigest()[:16]

    @classmethod
    def load(cls, path: Path | str | None = None) -> Self:
        """From a folder, a site or one file. A model that it lacks is the shipped one."""
        if path is None:
            return cls(Forecaster.load(), NowModel.load())
        path = Path(path)
        names = [model_name(kind) for kind in (forecaster.KIND, now_model.KIND)]
        has_regions, has_disk = (
            any(file.is_file() for file in (path / name, path / "downloads" / name))
            for name in names
        )
        if path.is_file():
            has_disk = path.name == names[1]
            has_regions = not has_disk
        if not (has_regions or has_disk):
            cure = "Give the folder that `train-forecaster` wrote, or a site with a solar study"
            raise ModelError(path, f"neither {names[0]} nor {names[1]} is there", cure)
        if not (has_regions and has_disk):
            log.info("%s has no %s, so the one that ships is used.", path, names[has_regions])
        regions = Forecaster.load(path if has_regions else None)
        return cls(regions, NowModel.load(path if has_disk else None))


def issue_forecasts(
    models: Models, observations: Observations, times: pd.Series, delay: pd.Timedelta
) -> pd.DataFrame:
    """A row for each of these rising times, each scope and each window. The disk comes first.

    A SHARP record counts as public from `delay` after its time.
    """
    times = times.astype("datetime64[us]").reset_index(drop=True)
    regions = regions_now(models.regions, models.disk, observations, times, delay)
    disk = disk_now(models.disk, observations, times).assign(scope=DISK, flags="")
    disk = disk.merge(hidden_regions(times, observations.summaries).assign(time=times))
    if len(regions):
        disk = _not_below(disk, regions)
    lacks = {name: ~disk["rests_on"].str.contains(name) for name in ("flares", "summary")}
    disk = add_flags(
        disk,
        no_flare_history=lacks["flares"],
        no_summary=lacks["summary"] & (observations.summaries is not None),
        no_forecast=disk["p_m1"].isna(),
    )
    table = pd.concat([disk, regions] if len(regions) else [disk], ignore_index=True)
    table = table.rename(columns={"time": "issued"}).assign(is_region=table["scope"] != DISK)
    table = table.sort_values(["issued", "is_region", "scope", "window_hours"], ignore_index=True)
    table[CHANCES] = _in_order(table[CHANCES].to_numpy(float))
    table = table.reindex(columns=_COLUMNS).fillna({"just_set": "", "due_to_return": ""})
    table = table.astype({"harpnum": "Int64", "data_time": "datetime64[us]", "scope": "str"})
    simulated = models.regions.scope.simulated or models.disk.regions.scope.simulated
    return add_flags(table, simulated=simulated)


def _not_below(disk: pd.DataFrame, regions: pd.DataFrame) -> pd.DataFrame:
    """The disk, raised to its likeliest region. Lacking a forecast, it is the regions together."""
    key = ["time", "window_hours"]
    rows, by_window = pd.MultiIndex.from_frame(disk[key]), [regions[name] for name in key]
    highest = regions[CHANCES].groupby(by_window).max().reindex(rows).to_numpy()
    together = 1 - (1 - regions[CHANCES]).groupby(by_window).prod(min_count=1).reindex(rows)
    together = together.set_axis(disk.index)
    has_records = disk["time"].isin(regions.loc[regions["rests_on"].str.contains("sharp"), "time"])
    sources = disk["rests_on"].mask(has_records, ("sharp," + disk["rests_on"]).str.strip(","))
    disk = disk.assign(rests_on=sources)
    disk[CHANCES] = np.fmax(disk[CHANCES].fillna(together).to_numpy(), highest)
    return disk


def _in_order(chances: Floats) -> Floats:
    """No class above a lower one, and no window below a shorter. Rows go by scope and window.

    Both steps keep the disk at or above each region.
    """
    by_scope = chances.reshape(-1, len(now_model.WINDOWS), len(CHANCES))
    by_scope = np.minimum.accumulate(by_scope, axis=2)
    return np.maximum.accumulate(by_scope, axis=1).reshape(chances.shape)
