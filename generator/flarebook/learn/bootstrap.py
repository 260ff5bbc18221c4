"""Intervals from resampling whole units: groups of rows, or runs of days."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from flarebook.learn.scores import brier_skill, categorical_scores, contingency
from flarebook.run.arrays import Bools, Floats, Ints

DRAWS = 1000
FEWEST_EVENT_UNITS = 5
"""With fewer regions, stars or days that hold an event, no method can be ranked: one that is
better in all of four is so by chance one time in 16, and resampling them cannot show it."""
_BOUNDS = (0.025, 0.975)
_MOST_UNITS = 5000  # the weights then take 40 MB


@dataclass(frozen=True)
class Resamples:
    """The same resamples serve every method and replication, so differences are paired."""

    units: Ints
    """The unit of each row."""
    weights: Floats
    """How often each unit (a row) comes up in each draw (a column)."""

    @cached_property
    def _largest_weight(self) -> float:
        return float(self.weights.max())

    def totals(self, rows: Ints, values: Floats | Bools) -> Floats:
        """Each line of `values`, which belong to these rows, summed in every draw."""
        ones = (np.ones(len(rows)), (np.arange(len(rows)), self.units[rows]))
        membership = sparse.csr_array(ones, shape=(len(rows), len(self.weights)))
        sums = np.asarray(values, float) @ membership
        # BLAS adds in an order that depends on its threads and on the other lines. On a grid of
        # powers of two every addition is exact, so that the order cannot show.
        largest = np.abs(sums).sum(axis=1, keepdims=True) * self._largest_weight
        step = np.spacing(2 * largest + 1)
        return (np.round(sums / step) * step) @ self.weights

    def brier_skill(self, rows: Ints, probabilities: Floats, outcomes: Bools) -> Floats:
        """The BSS of each line of `probabilities`, in every draw."""
        lines = np.vstack([np.ones(len(rows)), outcomes, (probabilities - outcomes) ** 2])
        totals = self.totals(rows, lines)
        return brier_skill(totals[2:], totals[1], totals[0])

    def categorical_scores(self, rows: Ints, yes: Bools, outcomes: Bools) -> dict[str, Floats]:
        """The ACC, TSS and HSS of one yes-or-no forecast, in every draw."""
        return categorical_scores(*self.totals(rows, contingency(yes, outcomes)))


def resample_groups(groups: Ints, rng: np.random.Generator) -> Resamples:
    """Draw whole groups with replacement. Very many are first bundled at random, for memory."""
    names, codes = np.unique(groups, return_inverse=True)
    count = min(len(names), _MOST_UNITS)
    weights = rng.multinomial(count, np.full(count, 1 / count), DRAWS).T
    return Resamples((rng.permutation(len(names)) % count)[codes], weights.astype(float))


def resample_blocks(rows: int, length: int, rng: np.random.Generator) -> Resamples:
    """The circular block bootstrap (Politis and Romano 1992) of rows in order of time."""
    bundle = -(-rows // _MOST_UNITS)
    count, length = -(-rows // bundle), -(-length // bundle)
    starts = rng.integers(count, size=(DRAWS, -(-count // length), 1))
    drawn = (starts + np.arange(length)).reshape(DRAWS, -1)[:, :count] % count
    weights = np.column_stack([np.bincount(draw, minlength=count) for draw in drawn])
    return Resamples(np.arange(rows) // bundle, weights.astype(float))


def interval(draws: pd.DataFrame, name: str) -> pd.DataFrame:
    """`<name>_low` and `<name>_high`, which hold 95% of each column's draws."""
    return draws.quantile(list(_BOUNDS)).set_axis([f"{name}_low", f"{name}_high"]).T


def paired(values: pd.Series, draws: pd.DataFrame, reference: str, name: str) -> pd.DataFrame:
    """The reference's score less each method's, its interval, and whether that holds 0."""
    bounds = interval(draws.rsub(draws[reference], axis="index"), name)
    tied = ~((bounds[f"{name}_low"] > 0) | (bounds[f"{name}_high"] < 0))
    difference = (values[reference] - values).rename(name)
    return pd.concat([difference, bounds, tied.rename("tied")], axis="columns")


def are_too_few(event_units: float) -> bool:
    return bool(event_units < FEWEST_EVENT_UNITS)


def ranked(
    scores: pd.DataFrame, draws: pd.DataFrame, event_units: float | None = None, by: str = "bss"
) -> pd.DataFrame:
    """Scores indexed by method, the highest `by` first, with intervals and the gap to the first.

    If the events lie in too few units, there is no rank and no interval, and all are `tied`.
    """
    too_few = event_units is not None and are_too_few(event_units)
    draws = draws * np.nan if too_few else draws
    scores = scores.sort_values(by, ascending=False, kind="stable")
    behind = paired(scores[by], draws, scores.index[0], "behind")
    places = pd.Series(pd.NA if too_few else np.arange(len(scores)) + 1, scores.index, "Int64")
    scores = scores.join(interval(draws, by)).assign(rank=places).join(behind)
    return scores.assign(too_few_events=too_few).rename_axis("method").reset_index()
