"""The forecasts of several methods for the test rows of one split."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from flarebook.learn.method import Settings
from flarebook.run.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Trial:
    """The forecasts for one split. `rows` are its test rows, and each mapping is by method."""

    rows: Ints
    outcomes: Bools
    probabilities: dict[str, Floats]
    unconverged: tuple[str, ...] = ()
    failures: dict[str, str] = field(default_factory=dict)
    chosen: dict[str, Settings] = field(default_factory=dict)

    def among(self, chosen: Bools) -> "Trial":
        """Keep the test rows that are `chosen`, which is a mask over the whole sample."""
        return self._where(chosen[self.rows])

    def complete(self) -> "Trial":
        """Keep the test rows that every method forecast."""
        is_missing = np.isnan([*self.probabilities.values()]).sum(axis=0) > 0
        return self._where(~is_missing) if is_missing.any() else self

    def _where(self, kept: Bools) -> "Trial":
        forecasts = {method: values[kept] for method, values in self.probabilities.items()}
        return Trial(self.rows[kept], self.outcomes[kept], forecasts)

    def only(self, methods: Iterable[str]) -> "Trial":
        """Keep the forecasts of these methods, in this order."""
        kept = {name: self.probabilities[name] for name in methods if name in self.probabilities}
        return replace(self, probabilities=kept)

    def __or__(self, other: "Trial") -> "Trial":
        """Combine the methods of two trials on the same split."""
        return replace(
            self,
            probabilities=self.probabilities | other.probabilities,
            unconverged=self.unconverged + other.unconverged,
            failures=self.failures | other.failures,
            chosen=self.chosen | other.chosen,
        )
