"""The user's own split of the comparison sample: `solar.split`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import find_files
from flarebook.io.tables import TABLE_SUFFIXES, read_table
from flarebook.io.values import clean_text, numbers, times
from flarebook.learn.forecast_table import SIDE_HEADERS, SIDE_SPELLINGS, once_each
from flarebook.learn.splits import Split, split_by, stream
from flarebook.run.arrays import Ints
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.read.regions import HARP_ALIASES
from flarebook.solar.split_settings import Period, SplitSettings
from flarebook.solar.study.input_tables import places_in_sample
from flarebook.solar.study.protocols import is_usable, shared_regions
from flarebook.solar.study.sample import Sample

_SOURCE = "solar.split"
_ALIASES = HARP_ALIASES | {
    "side": SIDE_HEADERS,
    "time": ("t_rec", "true_time", "timestamp", "datetime"),
}


@dataclass(frozen=True)
class FixedSplit:
    split: Split
    """Its training side includes the validation rows: the methods here tune inside that side."""
    validation: Ints
    shared_regions: int
    """How many regions have rows on both the training and the test side."""
    crossing_rows: int
    """How many rows have a label or a history that reaches into another side."""
    is_interleaved: bool
    """Whether the sides alternate within regions. There is then no cut, and those rows are kept."""

    @property
    def caution(self) -> str:
        """A sentence on what the split lets a method see of its test rows; empty if nothing."""
        if not (self.shared_regions or self.is_interleaved):
            return ""
        regions = f"{self.shared_regions:,} region{'s' * (self.shared_regions != 1)}"
        sentence = (
            f"Your split puts {regions} on both the training and the test side, so a method can "
            "score by recognising a region."
        )
        interleaved = (
            f" The sides alternate as random rows do: {self.crossing_rows:,} rows have a label or "
            "a history that reaches into another side. That is most of them, so they are kept."
        )
        return sentence + interleaved * self.is_interleaved


def fix_split(
    sample: Sample, keys: pd.DataFrame, given: SplitSettings, history_hours: float, seed: int
) -> tuple[FixedSplit, LeftOut]:
    """Rows whose label or history reaches into another side are left out, and counted."""
    reach = history_hours * HOUR, sample.scope.window_hours * HOUR
    if given.table:
        sides, left_out = _sides_from_tables(sample, keys, given.table)
        crosses = _crosses_within_region(sample.rows, sides, *reach)
    elif "record_time" in sample.rows:
        left_out = []
        sides, crosses = _sides_by_dates(sample.rows["record_time"], given.periods, *reach)
    else:
        raise ConfigError(_SOURCE, "the archive has no times", "Give the split as a table")
    is_interleaved = bool(given.table and crosses.sum() > sides.count() / 2)
    left_out += rows_left_out(_SOURCE, "it is on no side of the split", sides.isna().sum())
    if not is_interleaved:
        left_out += rows_left_out(
            _SOURCE, "its label or its history crosses the cut", crosses.sum()
        )
        sides = sides.mask(crosses)
    is_training = sides.isin(["train", "validation"]).to_numpy()
    split = split_by(is_training, (sides == "test").to_numpy(), stream(seed, "fixed"))
    if not is_usable(split, sample.labels.to_numpy(bool)):
        cause = (
            f"of the comparison sample, {len(split.train):,} rows are left for training and "
            f"{len(split.test):,} for testing. Each side needs two with a flare and two without"
        )
        raise ConfigError(_SOURCE, cause, "Move the split, or widen `start` and `end`")
    validation, shared = np.flatnonzero(sides == "validation"), shared_regions(sample, split)
    return FixedSplit(split, validation, shared, int(crosses.sum()), is_interleaved), left_out


def _sides_by_dates(
    moments: pd.Series, periods: dict[str, Period], history: pd.Timedelta, window: pd.Timedelta
) -> tuple[pd.Series, pd.Series]:
    """Each row's side, and whether the row reaches into the period of another."""
    sides, crosses = pd.Series(None, moments.index, "str"), pd.Series(False, moments.index)
    for side, (first, last) in periods.items():
        start, end = np.datetime64(first, "us"), np.datetime64(last, "us") + np.timedelta64(1, "D")
        is_inside = (moments >= start) & (moments < end)
        sides[is_inside] = side
        crosses |= ~is_inside & (moments + window > start) & (moments - history < end)
    return sides, crosses & sides.notna()


def _crosses_within_region(
    rows: pd.DataFrame, sides: pd.Series, history: pd.Timedelta, window: pd.Timedelta
) -> pd.Series:
    """Whether each row's history or label window holds a row of its region on another side."""
    crosses = pd.Series(False, rows.index)
    if not {"group", "record_time"} <= set(rows):
        return crosses
    placed = rows[["group", "record_time"]].assign(side=sides).dropna().sort_values("record_time")
    for side, own in placed.groupby("side"):
        others = placed[placed["side"] != side]
        for direction, reach in (("backward", history), ("forward", window - HOUR / 3600)):
            near = pd.merge_asof(
                own, others, on="record_time", by="group", direction=direction, tolerance=reach
            )
            crosses[own.index[near["side_y"].notna()]] = True
    return crosses


def _sides_from_tables(
    sample: Sample, keys: pd.DataFrame, paths: tuple[str, ...]
) -> tuple[pd.Series, LeftOut]:
    parts, left_out = [], []
    files = find_files(paths, TABLE_SUFFIXES)
    for file in files:
        table = read_table(file, required=["side"], aliases=_ALIASES, text=["side", "noaa_ars"])
        sides, places = _spelled(table["side"], file), _rows_named(table, sample, keys, file)
        if places.empty:
            cure = "Check its HARPs and times, and `start` and `end`"
            raise InputError(file, "none of its rows is in the comparison sample", cure)
        unmatched = len(table) - places.index.nunique()
        left_out += rows_left_out(file, "not a row of the comparison sample", unmatched)
        parts.append(places.to_frame("place").join(sides).dropna())
    cure = "Give each row, or each HARP, one side. NOAA regions that share a HARP need the same"
    named = once_each(pd.concat(parts), ["place"], files[0], cure, "sides")
    sides = named.set_index("place")["side"].reindex(range(len(keys)))
    return sides.set_axis(sample.rows.index), left_out


def _spelled(cells: pd.Series, file: Path) -> pd.Series:
    words = clean_text(cells).str.lower()
    if unknown := set(words.dropna()) - set(SIDE_SPELLINGS):
        cause = f"{min(unknown)!r} in column `side` is no side of a split"
        raise InputError(file, cause, "Write train, validation or test")
    return words.map(SIDE_SPELLINGS).astype("str").rename("side")


def _rows_named(table: pd.DataFrame, sample: Sample, keys: pd.DataFrame, file: Path) -> pd.Series:
    """The places in the sample that each line names: one row, or all those of a region."""
    ours = keys.reset_index(drop=True).reset_index(names="place")
    theirs = pd.DataFrame(
        {name: numbers(table[name], file) for name in ("row", "harpnum") if name in table}
    )
    if "row" in theirs and "row" in keys:
        places = pd.Series(places_in_sample(theirs, keys))
    elif "harpnum" in theirs and "time" in table and "row" not in keys:
        places = pd.Series(places_in_sample(theirs.assign(time=times(table["time"], file)), keys))
    elif "harpnum" in theirs and "harpnum" in keys:
        by_harp = ours.astype({"harpnum": float}).set_index("harpnum")["place"]
        places = theirs.join(by_harp, on="harpnum", how="inner")["place"]
    elif "noaa_ars" in table and "noaa_ars" in sample.rows and "time" not in table:
        held = sample.rows["noaa_ars"].reset_index(drop=True).str.split(",").explode()
        by_number = pd.Series(held.index, held, name="place")
        places = table[["noaa_ars"]].join(by_number, on="noaa_ars", how="inner")["place"]
    else:
        cure = (
            "Give `harpnum` or `noaa_ar`; `harpnum` and `time`; or `row` for a table without them"
        )
        raise InputError(file, "nothing tells which rows of the archive it names", cure)
    return places[places >= 0]
