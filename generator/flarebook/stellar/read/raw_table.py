"""A file's table under Flarebook's names, whatever its format, with times in seconds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.tables import plain_name
from flarebook.run.arrays import Floats, Ints
from flarebook.run.errors import InputError
from flarebook.stellar.curves import DAY, Events

MAP_COLUMNS = "with `columns` in the configuration or with --column-map"
ID_COLUMNS = ("curve_id", "obs_id", "src_num", "camera")

ALIASES = {
    "curve_id": (),
    "obs_id": ("obsid", "observation_id"),
    "src_num": ("srcnum",),
    "camera": ("instrument",),
    "time": ("t", "times", "met", "mjd", "date"),
    "timedel": ("bin_width", "bin_seconds", "dt"),
    "rate": ("net_rate", "count_rate", "countrate", "rate1", "flux"),
    "error": (
        *("err_rate", "count_rate_err", "rate_err", "rate_error", "error1", "flux_err"),
        *("flux_error", "e_rate", "e_flux", "err", "errors", "sigma", "uncertainty"),
    ),
    "counts": ("count", "cts"),
    "exposure": ("livetime", "exptime"),
    "fracexp": (),
    "background": ("backv", "bgrate", "bkg_rate", "background_rate", "bkg"),
    "background_error": ("backe", "bgerr"),
    "ecf": (),
    "energy": ("ener",),
}

_SECONDS = {"ms": 1e-3, "ks": 1e3, "min": 60.0, "mjd": DAY}
_SECONDS |= dict.fromkeys(("", "s", "sec", "second", "seconds"), 1.0)
_SECONDS |= dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0)
_SECONDS |= dict.fromkeys(("d", "day", "days"), DAY)
_UNIT_IN_NAME = re.compile(r"(.+?)(?:_?[(\[]_?(.*?)_?[)\]]|_(s|sec|ks|days?|mjd|k?ev))")
_UNIX_EPOCH_MJD = 40587.0
_DAY_COUNTS = {"MJD": (40_000, 80_000), "JD": (2_440_000, 2_480_000)}


@dataclass
class Sheet:
    path: Path
    table: pd.DataFrame
    units: dict[str, str] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    """What the file says of all its curves, as columns of `Curves.info`."""
    good_times: dict[int, Floats] = field(default_factory=dict)
    """For each chip, rows of start and stop."""
    events: Events | None = None

    def __contains__(self, name: str) -> bool:
        return name in self.table

    def numbers(self, name: str) -> Floats:
        """A column as floats; all NaN if it is absent."""
        if name not in self.table:
            return np.full(len(self.table), np.nan)
        return values.numbers(self.table[name], self.path).to_numpy(float, na_value=np.nan)

    def seconds_per_unit(self, name: str, default: str = "") -> float:
        unit = self.units.get(name) or default
        if unit not in _SECONDS:
            cause = f"the unit {unit!r} of `{name}` is not a known unit of time"
            raise InputError(self.path, cause, "Give it in s, ks or d")
        return _SECONDS[unit]

    def split(self, names: list[str]) -> tuple[Ints, pd.DataFrame]:
        """The group of each row (−1 without a `curve_id`), and the groups' names in order."""
        groups = pd.DataFrame(index=[0])
        owner: Ints = np.zeros(len(self.table), dtype=np.int64)
        for name in (name for name in names if name in self):
            codes, labels = _ordered_codes(self.table[name], keep_missing=name != "curve_id")
            if len(groups.columns):
                pairs = np.where(owner < 0, np.nan, owner * len(labels) + codes)
                owner, used = pd.factorize(pairs, sort=True)
                earlier, picks = np.divmod(used.astype(np.int64), len(labels))
                groups = groups.iloc[earlier].assign(**{name: labels.array[picks]})
            else:
                owner, groups = codes, pd.DataFrame({name: labels})
        return owner, groups.reset_index(drop=True)


def plain_ids(column: pd.Series) -> pd.Series:
    """Ids as text, without the differences that no eye sees, such as a non-breaking space."""
    text = values.clean_text(column).str.replace("[\u00a0\u2007\u202f]", " ", regex=True)
    return values.clean_text(text.str.replace("[\u200b\u2060\ufeff]", "", regex=True))


def _ordered_codes(column: pd.Series, *, keep_missing: bool) -> tuple[Ints, pd.Series]:
    # Only the distinct values become text, which is what makes millions of rows quick.
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    text = plain_ids(pd.Series(distinct))
    text = text.fillna("") if keep_missing else text
    labels = text.dropna().drop_duplicates().sort_values()
    if labels.str.isdigit().all():
        labels = labels.sort_values(key=lambda ids: ids.str.len(), kind="stable")
    return pd.Index(labels).get_indexer(text)[codes], labels.reset_index(drop=True)


def map_columns(table: pd.DataFrame, columns: Mapping[str, str] | None) -> pd.DataFrame:
    """Plain names, with the user's own map applied, for a table that `read_table` did not read."""
    table = table.rename(columns=plain_name)
    ours = {plain_name(name): plain_name(our) for our, name in (columns or {}).items()}
    displaced = [our for name, our in ours.items() if name in table and our not in ours]
    table = table.drop(columns=displaced, errors="ignore").rename(columns=ours)
    return table.loc[:, ~table.columns.duplicated()]


def name_columns(path: Path, table: pd.DataFrame, units: Mapping[str, str] | None = None) -> Sheet:
    """Recognise the columns: `Time (ks)` is `time`, in ks, and `COUNT_RATE` is `rate`."""
    spelled: dict[str, tuple[str, str]] = {}
    for name in sorted(table.columns, key=len):
        parts = _UNIT_IN_NAME.fullmatch(name)
        stem, unit = (parts[1], parts[2] or parts[3] or "") if parts else (name, "")
        unit = "mjd" if stem == "mjd" else (units or {}).get(name) or unit
        spelled.setdefault(stem, (name, unit.strip().lower()))
    found = {
        ours: next(spelled[stem] for stem in (ours, *others) if stem in spelled)
        for ours, others in ALIASES.items()
        if spelled.keys() & {ours, *others}
    }
    if "flux" in spelled and "flux" in found.get("error", ("", ""))[0]:
        found["rate"] = spelled["flux"]  # a flux's errors are not those of a rate beside it
    renamed = {name: ours for ours, (name, _) in found.items()}
    table = table.drop(columns=found.keys() - renamed.keys(), errors="ignore")
    table = table.rename(columns=renamed)
    if "curve_id" not in table and "src_num" in table:
        ids = table.filter(["obs_id", "src_num"])
        if len(ids.drop_duplicates()) > 1:
            table = table.assign(curve_id=detection_ids(ids))
    sheet = Sheet(path, table, {ours: unit for ours, (_, unit) in found.items()})
    if "erg" in sheet.units.get("rate", "") and not re.search(r"\d\d", sheet.units["rate"]):
        sheet.facts["flux_factor"] = 1.0
    return sheet


def detection_ids(table: pd.DataFrame) -> pd.Series:
    """Names such as `0722360301/5`, from `src_num` and, if there is one, `obs_id`."""
    number = values.clean_text(table["src_num"])
    return values.clean_text(table["obs_id"]) + "/" + number if "obs_id" in table else number


def convert_times(sheet: Sheet, default_unit: str = "") -> None:
    """Put `time`, `timedel` and `exposure` in seconds."""
    table, unit = sheet.table, sheet.units.get("time") or default_unit
    if "time" in sheet and _holds_dates(table["time"]):
        elapsed = values.times(table["time"], sheet.path) - pd.Timestamp("1970-01-01")
        table["time"] = elapsed.dt.total_seconds()
        sheet.facts["mjd_zero"] = _UNIX_EPOCH_MJD
    elif "time" in sheet:
        table["time"] = sheet.numbers("time") * sheet.seconds_per_unit("time", unit)
        if unit == "mjd":
            sheet.facts["mjd_zero"] = 0.0
        elif not unit:
            _refuse_unmarked_days(sheet)
    for name, default in (("timedel", unit), ("exposure", "s")):
        if name in sheet:
            table[name] = sheet.numbers(name) * sheet.seconds_per_unit(name, default)


def _holds_dates(column: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return False
    cells = column.dropna().head(20).astype("str")
    return len(cells) > 0 and bool(cells.str.contains(r"\d:\d\d|\d-\d+-\d").all())


def _refuse_unmarked_days(sheet: Sheet) -> None:
    time = sheet.table["time"]
    first, last = time.min(), time.max()
    for days, (low, high) in _DAY_COUNTS.items():
        could_be_days = low < first < last < high and "energy" not in sheet
        if could_be_days and np.median(np.diff(np.unique(time.dropna()))) <= 1:
            cause = f"`time` runs from {first:.10g} to {last:.10g}, "
            cause += f"which could be {days} or seconds"
            cure = f"Name it `mjd`, `time_days` or `time_s`, or map it {MAP_COLUMNS}"
            raise InputError(sheet.path, cause, cure)
