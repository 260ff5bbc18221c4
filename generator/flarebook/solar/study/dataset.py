"""The comparison sample as files for a model that is trained elsewhere.

Each row has a window of its past: its HARP's records at even steps, up to the row's own time.
"""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.learn.choice import Choice
from flarebook.run.arrays import Ints
from flarebook.run.errors import ConfigError
from flarebook.solar.columns import describe
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.forecast.region_inputs import on_model_scale, trend_names
from flarebook.solar.study.methods import BASELINES, baseline_table, fit_methods
from flarebook.solar.study.outside import OutsideForecasts
from flarebook.solar.study.plan import Plan
from flarebook.solar.study.protocols import (
    labelled_keys,
    shared_regions,
    splits_table,
    validation_rows,
)

MANIFEST = "dataset.json"
FILES = ("rows.parquet", "splits.parquet", "baselines.parquet", "windows.npy", "mask.npy", MANIFEST)
_VALUES_AT_ONCE = 4_000_000
_BYTES_A_VALUE = 5  # four in the windows, and one in the mask
_SECOND = pd.Timedelta(seconds=1)
_MINUTE = 60


@dataclass(frozen=True)
class Dataset:
    """What `flarebook.dataset` wrote. The arrays are read from their files as they are needed.

    Attributes:
        rows: Each row's keys, `region`, labels, `flags`, and its inputs in their own units.
        windows: An array by row, step and input. The last step is the row's own time. Missing
            values are NaN.
        mask: True where `windows` has no value.
        splits: `protocol`, `repeat`, `side`, `sample` (the place in `rows`), keys, `region` and
            labels.
        baselines: If they were asked for, the baselines' forecasts for each split's test rows.
        inputs: The names along the last axis of `windows`.
        hours: The time of each step, counted from the row's own time.
    """

    rows: pd.DataFrame
    windows: np.ndarray
    mask: np.ndarray
    splits: pd.DataFrame
    baselines: pd.DataFrame | None
    inputs: tuple[str, ...]
    hours: tuple[float, ...]


@dataclass(frozen=True)
class Window:
    history: pd.Timedelta
    step: pd.Timedelta | None
    """None for the archive's own cadence."""
    scaled: bool


class RecordFinder:
    """Finds records in an archive whose rows go by HARP and then by time."""

    def __init__(self, rows: pd.DataFrame, step: pd.Timedelta, steps: int) -> None:
        self.step = int(step / _SECOND)
        self.offsets = self.step * np.arange(1 - steps, 1)
        """In seconds: from the oldest step to the row's own time, which is 0."""
        seconds = ((rows["record_time"] - rows["record_time"].min()) / _SECOND).to_numpy(np.int64)
        # Each HARP's times get their own offset, larger than any window. One sorted array then
        # serves all HARPs, and no window can reach another HARP's records.
        spacing = seconds.max() + self.step * (steps + 1)
        self.clock = pd.factorize(rows["harpnum"])[0] * spacing + seconds

    def windows(self, rows: Ints) -> Ints:
        """For each of these rows and each step, the archive's row that fills it, or −1.

        That is the HARP's last record up to the step's time, if it is under half a step old. A
        past step also takes a record that is stamped within the next minute, as clocks differ.
        """
        wanted = self.clock[rows, None] + self.offsets
        slack = np.where(self.offsets < 0, min(_MINUTE, self.step // 2), 0)
        found = np.searchsorted(self.clock, wanted + slack, side="right") - 1
        return np.where((found >= 0) & (wanted - self.clock[found] < self.step / 2), found, -1)


def write_dataset(
    plan: Plan,
    folder: Path,
    window: Window,
    protocols: Sequence[str],
    *,
    baselines: bool,
    facts: dict[str, Any],
) -> dict[str, pd.DataFrame]:
    """Write the `FILES` into an empty folder, and return the tables. `facts` join the manifest."""
    sample, chosen = plan.sample, {name: plan.splits[name] for name in protocols}
    # A trend is the difference of two steps, and may rest on a record from before the window.
    inputs = plan.inputs.drop(columns=trend_names(plan.archive.predictors), errors="ignore")
    inputs = inputs.assign(**plan.candidates)
    hours = _write_windows(plan, inputs, window, folder)

    labelled = labelled_keys(plan.keys.loc[sample.rows.index], sample)
    numbered = labelled.assign(sample=np.arange(len(labelled)))[["sample", *labelled]]
    rows = numbered.join([sample.rows.filter(["noaa_ars", "flags"]), inputs.loc[sample.rows.index]])
    validation = {name: _validation(plan, name) for name in chosen}
    # The table of splits repeats each row many times, and these types halve its memory.
    compact = {"t_rec": "category", "sample": np.int32, "region": np.int32}
    numbered = numbered.astype({name: kind for name, kind in compact.items() if name in numbered})
    tables = {
        "rows": rows.reset_index(drop=True),
        "splits": splits_table(numbered, chosen, validation),
    }
    if baselines:
        tables["baselines"] = _baselines(plan, labelled, protocols)
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)

    manifest = facts | {
        "simulated": sample.scope.simulated,
        "rows": len(rows),
        "targets": sample.scope.targets,
        "window_hours": sample.scope.window_hours,
        "hours": hours,
        "scaled": window.scaled,
        "mask": "true where a value is missing",
        "inputs": [_described(str(name)) for name in inputs],
        "protocols": {
            name: {
                "repeats": len(splits),
                "shared_regions": max(shared_regions(sample, split) for split in splits),
            }
            for name, splits in chosen.items()
        },
        "left_out": [str(omission) for omission in plan.left_out],
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
    return tables


def open_dataset(folder: Path, tables: dict[str, pd.DataFrame]) -> Dataset:
    """The `tables` that `write_dataset` returned, with the arrays in the folder."""
    manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    return Dataset(
        rows=tables["rows"],
        windows=np.load(folder / "windows.npy", mmap_mode="c"),
        mask=np.load(folder / "mask.npy", mmap_mode="c"),
        splits=tables["splits"],
        baselines=tables.get("baselines"),
        inputs=tuple(each["name"] for each in manifest["inputs"]),
        hours=tuple(manifest["hours"]),
    )


def _write_windows(plan: Plan, inputs: pd.DataFrame, window: Window, folder: Path) -> list[float]:
    """Write both arrays some rows at a time, and return the hours of their steps."""
    rows, finder = plan.sample.rows.index.to_numpy(), _finder(plan.archive.rows, window)
    offsets = finder.offsets if finder else np.zeros(1)
    shape = (len(rows), len(offsets), inputs.shape[1])
    if (size := np.prod(shape, dtype=float) * _BYTES_A_VALUE) > shutil.disk_usage(folder).free:
        cause = f"the windows would take {size / 1e9:,.0f} GB, which is more than the disk has free"
        raise ConfigError("--history", cause, "Give a shorter --history, or a longer --step")
    values = (on_model_scale(inputs) if window.scaled else inputs).to_numpy(np.float32)
    values = np.vstack([values, np.full(shape[2], np.nan, np.float32)])  # for the index −1
    batches = np.array_split(rows, max(1, int(np.prod(shape, dtype=float) // _VALUES_AT_ONCE)))
    with (folder / "windows.npy").open("wb") as windows, (folder / "mask.npy").open("wb") as mask:
        for file, kind in ((windows, "<f4"), (mask, "|b1")):
            header = {"descr": kind, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
        for batch in batches:
            found = values[finder.windows(batch) if finder else batch[:, None]]
            windows.write(found.astype("<f4").tobytes())
            mask.write(np.isnan(found).tobytes())
    return (offsets / 3600).tolist()


def _finder(rows: pd.DataFrame, window: Window) -> RecordFinder | None:
    """None if a window is the row alone."""
    if not window.history:
        return None
    if not {"harpnum", "record_time"} <= set(rows):
        cause = "a row has no past in a table without both HARPs and times"
        raise ConfigError("--history", cause, "Give --history 0h")
    step = window.step or _usual_step(rows) or window.history
    if step > window.history:
        cause = f"it is shorter than one step, of {step / HOUR:g} h"
        raise ConfigError("--history", cause, "Give a longer history, or 0h for none")
    return RecordFinder(rows, step, window.history // step + 1)


def _usual_step(rows: pd.DataFrame) -> pd.Timedelta | None:
    """The commonest time between a HARP's records, to the minute."""
    steps = rows.groupby("harpnum")["record_time"].diff().dt.round("min")
    steps = steps[steps > pd.Timedelta(0)]
    return steps.mode().iloc[0] if len(steps) else None


def _validation(plan: Plan, protocol: str) -> list[Ints]:
    if protocol == "fixed" and plan.fixed and len(plan.fixed.validation):
        return [plan.fixed.validation]
    return [validation_rows(plan.sample, protocol, split) for split in plan.splits[protocol]]


def _baselines(plan: Plan, labelled: pd.DataFrame, protocols: Sequence[str]) -> pd.DataFrame:
    only_baselines = {"methods": tuple(map(Choice, BASELINES)), "tune": False}
    settings, tables = plan.settings.model_copy(update=only_baselines), []
    for name in protocols:
        fitted = fit_methods(plan.sample, settings, OutsideForecasts(), name, plan.splits[name])
        table = baseline_table(labelled, fitted)
        table.insert(0, "protocol", pd.Categorical([name], protocols).repeat(len(table)))
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _described(name: str) -> dict[str, str]:
    declared = describe(name)
    if declared is None:
        return {"name": name, "unit": "", "meaning": "Copied from the input table."}
    return {"name": name, "unit": declared.unit, "meaning": declared.meaning}
