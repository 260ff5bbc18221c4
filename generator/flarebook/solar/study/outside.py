"""Forecasts that were made elsewhere for the archive's rows: the tables of `solar.forecasts`."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import find_files
from flarebook.io.tables import TABLE_SUFFIXES, read_table
from flarebook.io.values import clean_text, numbers, times
from flarebook.learn.methods import METHODS
from flarebook.learn.splits import PROTOCOLS
from flarebook.learn.submissions import method_name
from flarebook.learn.trials import Trial
from flarebook.run.arrays import Floats, Ints
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.settings import SolarSettings

# A record's own clock is up to 37 s ahead of UTC, and records are at least 12 minutes apart.
_SAME_RECORD = pd.Timedelta(minutes=2)
_ALIASES = {"time": ("t_rec",), "harpnum": ("harp",)}
_EVERY_PROTOCOL, _EVERY_REPEAT = "", -1

_Splits = tuple[str, int]
"""The protocol and the repeat that a forecast is for."""


@dataclass(frozen=True)
class OutsideForecasts:
    given: dict[tuple[str, str], dict[_Splits, pd.Series]] = field(default_factory=dict)
    """By method and target: probabilities, indexed by the row's place in the sample."""

    def on(self, trial: Trial, target: str, protocol: str, repeat: int) -> Trial:
        """Their forecasts for a trial's rows. One that lacks any is a failure, since a score on
        other rows than its rivals' would mean nothing."""
        forecasts, failures = {}, {}
        for (method, own_target), parts in self.given.items():
            if own_target != target or not {protocol, _EVERY_PROTOCOL} & {p for p, _ in parts}:
                continue
            values = _look_up(parts, protocol, repeat, trial.rows)
            if missing := np.isnan(values).sum():
                failures[method] = (
                    f"its table has no p_{target} for {missing:,} of the {len(values):,} test rows "
                    f"of `{protocol}`, repeat {repeat}; solar-splits.parquet lists them"
                )
            else:
                forecasts[method] = values
        return Trial(trial.rows, trial.outcomes, forecasts, failures=failures)


def read_forecasts(
    settings: SolarSettings, names: pd.DataFrame
) -> tuple[OutsideForecasts, LeftOut]:
    """`names` are the `row_names` of the comparison sample."""
    given: dict[tuple[str, str], dict[_Splits, pd.Series]] = {}
    taken, left_out = {*METHODS, *(choice.name for choice in settings.methods)}, []
    for file in find_files(settings.forecasts, TABLE_SUFFIXES):
        table, unmatched = _read(file, names, settings.targets)
        left_out += rows_left_out(file, "not a row of the comparison sample", unmatched)
        for (method, protocol, repeat), rows in table.groupby(["method", "protocol", "repeat"]):
            if method in taken:
                cure = "Rename the file, or give another name in a column `method`"
                raise InputError(file, f"`{method}` already names a method", cure)
            for target in (each for each in settings.targets if f"p_{each}" in rows):
                values = rows.set_index("place")[f"p_{target}"].dropna()
                if len(values):
                    parts = given.setdefault((method, target), {})
                    both = pd.concat([parts.get((protocol, repeat)), values])
                    parts[protocol, repeat] = _once_each(both, method, file)
    return OutsideForecasts(given), left_out


def _look_up(parts: dict[_Splits, pd.Series], protocol: str, repeat: int, rows: Ints) -> Floats:
    """A split's own forecasts come before those for every split."""
    keys = [(p, r) for p in (protocol, _EVERY_PROTOCOL) for r in (repeat, _EVERY_REPEAT)]
    values = next((parts[key] for key in keys if key in parts), pd.Series(dtype=float))
    return values.reindex(rows).to_numpy(np.float32)


def _read(file: Path, names: pd.DataFrame, targets: tuple[str, ...]) -> tuple[pd.DataFrame, int]:
    """The rows that are in the sample, with their `place` there; and how many are not."""
    keys = ["row"] if "row" in names else ["harpnum", "time"]
    table = read_table(file, required=keys, aliases=_ALIASES, text=["method"])
    if "side" in table:  # as when the published splits are handed back with one more column
        table = table[clean_text(table["side"]) != "train"]
    columns = [f"p_{target}" for target in targets]
    if not set(columns) & set(table):
        cure = f"Name the probabilities {' and '.join(f'`{name}`' for name in columns)}"
        raise InputError(file, "it has no forecast of any target", cure)
    found = pd.DataFrame(
        {name: _probabilities(table[name], file) for name in columns if name in table}
    )
    found = found.assign(place=_places(table, names, file), **_whose(table, file))
    is_matched = found["place"] >= 0
    if not is_matched.any():
        cure = f"Take {' and '.join(f'`{key}`' for key in keys)} from solar-splits.parquet"
        raise InputError(file, "none of its rows is in the comparison sample", cure)
    return found[is_matched], int((~is_matched).sum())


def _places(table: pd.DataFrame, names: pd.DataFrame, file: Path) -> Ints:
    """Where each row stands in the sample, or −1."""
    if "row" in names:
        return pd.Index(names["row"]).get_indexer(numbers(table["row"], file))
    theirs = pd.DataFrame(
        {"harpnum": numbers(table["harpnum"], file), "time": times(table["time"], file)}
    ).reset_index(drop=True)
    ours = names.astype(theirs.dtypes).assign(place=np.arange(len(names))).sort_values("time")
    known = theirs.dropna().sort_values("time")
    nearest = pd.merge_asof(
        known, ours, on="time", by="harpnum", tolerance=_SAME_RECORD, direction="nearest"
    )
    return nearest["place"].set_axis(known.index).reindex(theirs.index).fillna(-1).to_numpy(int)


def _whose(table: pd.DataFrame, file: Path) -> dict[str, pd.Series]:
    """The method, protocol and repeat of each row."""
    cells = table.reindex(columns=["method", "protocol", "repeat"])
    protocol = clean_text(cells["protocol"]).str.lower().fillna(_EVERY_PROTOCOL)
    if unknown := set(protocol.unique()) - {*PROTOCOLS, _EVERY_PROTOCOL}:
        raise InputError(
            file, f"there is no protocol `{min(unknown)}`", f"Use {', '.join(PROTOCOLS)}"
        )
    repeat = numbers(cells["repeat"], file).fillna(_EVERY_REPEAT)
    if (protocol.eq(_EVERY_PROTOCOL) & repeat.ne(_EVERY_REPEAT)).any():
        cure = "Add the column `protocol`, as in solar-splits.parquet"
        raise InputError(file, "nothing tells which protocol its repeats are of", cure)
    method = clean_text(cells["method"]).fillna(method_name(file))
    return {"method": method, "protocol": protocol, "repeat": repeat}


def _probabilities(cells: pd.Series, file: Path) -> pd.Series:
    values = numbers(cells, file)
    if (is_wrong := (values < 0) | (values > 1)).any():
        cause = f"column `{cells.name}` holds {values[is_wrong].iloc[0]:g}, which is no probability"
        raise InputError(file, cause, "Give probabilities from 0 to 1")
    return values


def _once_each(values: pd.Series, method: str, file: Path) -> pd.Series:
    if (values.groupby(level=0).nunique() > 1).any():
        cure = "Keep one, or tell them apart with the columns `method`, `protocol` and `repeat`"
        raise InputError(file, f"`{method}` has two different forecasts for one row", cure)
    return values[~values.index.duplicated()]
