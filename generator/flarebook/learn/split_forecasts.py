"""Match a method's forecasts to the splits, and mark a method that does not state its splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats, Ints
from flarebook.run.errors import InputError

ANY_PROTOCOL, ANY_REPEAT = "", -1
SPLIT_UNKNOWN = " (split unknown)"
"""Is appended to the name of a method that may have been trained on its test rows. Being part of
the name, the mark appears in every table and figure."""
_FEWEST_SHARED_ROWS = 10
_NEVER_FITTED = "persistence"


@dataclass(frozen=True)
class SplitForecasts:
    """One method's probabilities by protocol and repeat, each indexed by the row that it is for."""

    method: str
    parts: dict[tuple[str, int], pd.Series]

    @classmethod
    def of(cls, method: str, rows: pd.DataFrame) -> "SplitForecasts":
        """From the columns `protocol`, `repeat`, `case` (the row forecast) and `probability`."""
        by_split = rows.set_index("case").groupby(["protocol", "repeat"], observed=True)
        return cls(method, {(p, int(r)): part for (p, r), part in by_split["probability"]})

    def takes_part(self, protocol: str) -> bool:
        return any(own in (protocol, ANY_PROTOCOL) for own, _ in self.parts)

    def on(self, protocol: str, tests: Mapping[int, Ints]) -> tuple[str, list[Floats]]:
        """The name to show, and the forecasts for each repeat's test rows; NaN where there is none.

        The name is marked unless each split has forecasts of its own.
        """
        found, is_stated = [], True
        for repeat, rows in tests.items():
            own = [(protocol, repeat)] + [(protocol, ANY_REPEAT)] * (len(tests) == 1)
            shared = [(protocol, ANY_REPEAT), (ANY_PROTOCOL, ANY_REPEAT)]
            key = next((key for key in own + shared if key in self.parts), None)
            is_stated &= key is None or key in own
            found.append((self.parts[key] if key else pd.Series(dtype=float)).reindex(rows))
        is_stated &= self.method == _NEVER_FITTED or not _is_copied(found)
        name = self.method + ("" if is_stated else SPLIT_UNKNOWN)
        return name, [values.to_numpy(float) for values in found]


def is_split_unknown(method: str) -> bool:
    return method.endswith(SPLIT_UNKNOWN)


def stated_splits(keys: pd.DataFrame) -> pd.DataFrame:
    """Each row's `protocol` and `repeat`, with `ANY_PROTOCOL` and `ANY_REPEAT` for none."""
    stated = keys.reindex(columns=["protocol", "repeat"])
    protocol = stated["protocol"].astype("str").fillna(ANY_PROTOCOL)
    return stated.assign(protocol=protocol, repeat=stated["repeat"].fillna(ANY_REPEAT).astype(int))


def require_protocol(splits: pd.DataFrame, source: Path | str) -> None:
    """Where there are several protocols, the number of a repeat does not name a split."""
    if (splits["protocol"].eq(ANY_PROTOCOL) & splits["repeat"].ne(ANY_REPEAT)).any():
        cure = "Add the column `protocol`, as in the table of splits"
        raise InputError(source, "nothing tells which protocol its repeats are of", cure)


def _is_copied(splits: list[pd.Series]) -> bool:
    """Whether one set of forecasts was copied onto every split: refitted models would differ."""
    pairs = [pd.concat(pair, axis="columns", join="inner").dropna() for pair in pairwise(splits)]
    shared = np.vstack([np.empty((0, 2)), *pairs])
    is_enough = len(shared) >= _FEWEST_SHARED_ROWS and np.ptp(shared) > 0
    return bool(is_enough and (shared[:, 0] == shared[:, 1]).all())
