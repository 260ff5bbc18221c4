"""Forecasts that were made elsewhere for the archive's rows: the tables of `solar.forecasts`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import find_files
from flarebook.io.tables import TABLE_SUFFIXES, require
from flarebook.learn.forecast_table import method_name, once_each, open_forecasts
from flarebook.learn.methods import METHODS
from flarebook.learn.split_forecasts import (
    ANY_PROTOCOL,
    SplitForecasts,
    require_protocol,
    stated_splits,
)
from flarebook.learn.splits import PROTOCOLS
from flarebook.learn.trial import Trial
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.input_tables import places_in_sample

_KEY = ["method", "protocol", "repeat", "case"]


@dataclass(frozen=True)
class OutsideForecasts:
    by_target: dict[str, list[SplitForecasts]] = field(default_factory=dict)

    def added_to(self, trials: Sequence[Trial], target: str, protocol: str) -> list[Trial]:
        """The trials of one protocol, with these forecasts too.

        A method that lacks any test row is recorded as failed, because scores on different rows
        cannot be compared.
        """
        tests, joined = dict(enumerate(trial.rows for trial in trials)), list(trials)
        for forecasts in self.by_target.get(target, []):
            if not forecasts.takes_part(protocol):
                continue
            name, found = forecasts.on(protocol, tests)
            for repeat, values in enumerate(found):
                own = replace(trials[repeat], probabilities={}, unconverged=())
                if missing := np.isnan(values).sum():
                    reason = (
                        f"its table has no p_{target} for {missing:,} of the {len(values):,} test "
                        f"rows of `{protocol}`, repeat {repeat}; solar-splits.parquet lists them"
                    )
                    joined[repeat] |= replace(own, failures={name: reason})
                else:
                    joined[repeat] |= replace(own, probabilities={name: values.astype(np.float32)})
        return joined


def read_forecasts(settings: SolarSettings, keys: pd.DataFrame) -> tuple[OutsideForecasts, LeftOut]:
    """`keys` are the `row_keys` of the comparison sample."""
    files = find_files(settings.forecasts, TABLE_SUFFIXES)
    parts = [_read(file, keys, settings) for file in files]
    by_target = {}
    for target in settings.targets:
        own = [rows.filter([*_KEY, f"p_{target}"]) for rows, _ in parts if f"p_{target}" in rows]
        if not own:
            continue
        rows = pd.concat(own).rename(columns={f"p_{target}": "probability"}).dropna()
        cure = "Keep one, or tell them apart with the columns `method`, `protocol` and `repeat`"
        rows = once_each(rows, _KEY, files[0] if len(files) == 1 else "solar.forecasts", cure)
        by_target[target] = [SplitForecasts.of(str(m), each) for m, each in rows.groupby("method")]
    return OutsideForecasts(by_target), [omission for _, own in parts for omission in own]


def _read(file: Path, keys: pd.DataFrame, settings: SolarSettings) -> tuple[pd.DataFrame, LeftOut]:
    """The rows that are in the sample, each with its place there as its `case`."""
    columns = [f"p_{target}" for target in settings.targets]
    table = open_forecasts(file, columns)
    needed = ["row"] if "row" in keys else ["harpnum", "time"]
    require(table.keys, needed, file)
    chances = {ours: table.probabilities(own) for ours in columns if (own := table.find(ours))}
    if not chances:
        cure = f"Name the probabilities {' and '.join(f'`{name}`' for name in columns)}"
        raise InputError(file, "it has no forecast of any target", cure)
    rows = stated_splits(table.keys).assign(
        method=table.methods(method_name(file)), case=places_in_sample(table.keys, keys), **chances
    )
    _check_names(rows, file, settings)
    is_matched = rows["case"] >= 0
    if not is_matched.any():
        cure = f"Take {' and '.join(f'`{key}`' for key in needed)} from solar-splits.parquet"
        raise InputError(file, "none of its rows is in the comparison sample", cure)
    unmatched = rows_left_out(file, "not a row of the comparison sample", (~is_matched).sum())
    return rows[is_matched], table.left_out + unmatched


def _check_names(rows: pd.DataFrame, file: Path, settings: SolarSettings) -> None:
    if unknown := set(rows["protocol"].unique()) - {*PROTOCOLS, ANY_PROTOCOL}:
        cause = f"there is no protocol `{min(unknown)}`"
        raise InputError(file, cause, f"Use {', '.join(PROTOCOLS)}")
    require_protocol(rows, file)
    built_in = {*METHODS, *(choice.name for choice in settings.methods)}
    if taken := set(rows["method"].unique()) & built_in:
        cure = "Rename the file, or give another name in a column `method`"
        raise InputError(file, f"`{min(taken)}` already names a method", cure)
