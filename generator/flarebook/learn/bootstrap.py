"""Confidence intervals from the cluster bootstrap and the block bootstrap.

Rows of one region, or of neighbouring days, are correlated, so they are resampled together. A
*unit* is what is resampled: a region, a star or a day. A *draw* is one bootstrap resample. It is
stored as the number of times that each unit occurs in it, so a score that is built from sums is
computed for all draws with one matrix product.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri, stdtrit

from flarebook.learn.scores import brier_skill, categorical_scores, placements, ratio
from flarebook.run.arrays import Bools, Floats, Ints

DRAWS = 1000
FEWEST_EVENT_UNITS = 5
"""Methods are not ranked if fewer units hold an event. With four units, a method is better in all
of them by chance one time in 16, and the bootstrap would call that difference certain."""
_BOUNDS = (0.025, 0.975)
_FEWEST_EFFECTIVE = 3  # the factor of `widening` grows without bound towards one unit
_MOST_UNITS = 5000  # the weights then take 40 MB


@dataclass(frozen=True)
class Resamples:
    """The same resamples serve every method and replication, so differences are paired."""

    units: Ints
    """The unit of each row."""
    weights: Floats
    """How often each unit (a row) comes up in each draw (a column)."""
    block: int = 1
    """How many consecutive units are drawn together."""

    @cached_property
    def _largest_weight(self) -> float:
        return float(self.weights.max())

    def totals(self, rows: Ints, values: Floats | Bools) -> Floats:
        """The sum of `values` [series, row] over these rows in each draw, as [series, draw]."""
        ones = (np.ones(len(rows)), (np.arange(len(rows)), self.units[rows]))
        membership = sparse.csr_array(ones, shape=(len(rows), len(self.weights)))
        sums = np.asarray(values, float) @ membership
        # BLAS adds in an order that depends on its threads, which would change the last digits.
        # After rounding to multiples of a power of two, every addition is exact in any order.
        largest = np.abs(sums).sum(axis=1, keepdims=True) * self._largest_weight
        step = np.spacing(2 * largest + 1)
        return (np.round(sums / step) * step) @ self.weights

    def brier_skill(self, rows: Ints, probabilities: Floats, outcomes: Bools) -> Floats:
        """The BSS of `probabilities` [method, row], as [method, draw]."""
        lines = np.vstack([np.ones(len(rows)), outcomes, (probabilities - outcomes) ** 2])
        totals = self.totals(rows, lines)
        return brier_skill(totals[2:], totals[1], totals[0])

    def categorical_scores(self, rows: Ints, yes: Bools, outcomes: Bools) -> dict[str, Floats]:
        """The ACC, TSS and HSS of yes-or-no forecasts [method, row], as [method, draw]."""
        return categorical_scores(*self._totals_by_outcome(rows, yes, outcomes))

    def area_under_roc(self, rows: Ints, probabilities: Floats, outcomes: Bools) -> Floats:
        """The AUC of `probabilities` [method, row], as [method, draw].

        The AUC is the mean placement of the events, and also that of the non-events. A draw moves
        it by the sum of the changes in those two means (DeLong et al. 1988; for clustered rows,
        Obuchowski 1997). That is exact to first order, and saves sorting each draw.
        """
        placed = np.array([placements(line, outcomes) for line in probabilities])
        of_events, of_others, events, others = self._totals_by_outcome(rows, placed, outcomes)
        measured = ratio(placed[:, outcomes].sum(axis=1, keepdims=True), outcomes.sum())
        return ratio(of_events, events) + ratio(of_others, others) - measured

    def count_units(self, rows: Ints, outcomes: Bools) -> tuple[int, float, float]:
        """The number of units that hold the rarer outcome, and two effective sample sizes.

        Let f be the number of such rows in each region or block. The effective size for a mean is
        (Σ f)² / Σ f² (Kish 1965). For its variance it is (Σ f²)² / Σ f⁴ (Satterthwaite 1946), which
        is smaller if a few regions have most events. Blocks of days use the first size for both,
        because their rows are less correlated than the rows of a region.
        """
        sides = [self.units[rows[outcomes]], self.units[rows[~outcomes]]]
        in_blocks = [np.bincount(units // self.block).astype(float) for units in sides]
        for_mean, for_variance = (
            min((f**power).sum() ** 2 / max((f ** (2 * power)).sum(), 1) for f in in_blocks)
            for power in (1, 2 if self.block == 1 else 1)
        )
        return min(len(np.unique(units)) for units in sides), for_mean, for_variance

    def _totals_by_outcome(
        self, rows: Ints, values: Floats | Bools, outcomes: Bools
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """The `totals` over the events and over the non-events, and then the number of each."""
        of_events, of_others = (
            self.totals(
                rows[side], np.vstack([values[..., side], np.ones(side.sum())], dtype=float)
            )
            for side in (outcomes, ~outcomes)
        )
        return of_events[:-1], of_others[:-1], of_events[-1], of_others[-1]


def resample_groups(groups: Ints, rng: np.random.Generator) -> Resamples:
    """Draw whole groups with replacement. Over 5,000 groups are merged at random to save memory."""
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
    return Resamples(np.arange(rows) // bundle, weights.astype(float), length)


def widening(for_mean: float, for_variance: float) -> float:
    """By what factor the bootstrap understates a 95% interval from few independent units.

    It divides the variance by n and not by n − 1, and takes no account of Student's t. The factor
    is √(n / (n − 1)) · t / z (Hesterberg 2015): 1.22 for 10 equal units, and 1.02 for 100. The
    arguments are the effective numbers of `count_units`.
    """
    count, freedom = max(for_mean, _FEWEST_EFFECTIVE), max(for_variance - 1, _FEWEST_EFFECTIVE)
    return float(np.sqrt(count / (count - 1)) * stdtrit(freedom, _BOUNDS[1]) / ndtri(_BOUNDS[1]))


def interval(draws: pd.DataFrame, name: str) -> pd.DataFrame:
    """`<name>_low` and `<name>_high`, which hold 95% of each column's draws."""
    return draws.quantile(list(_BOUNDS)).set_axis([f"{name}_low", f"{name}_high"]).T


def paired(values: pd.Series, draws: pd.DataFrame, reference: str, name: str) -> pd.DataFrame:
    """The reference's score less each method's, its interval, and whether that holds 0."""
    bounds = interval(draws.rsub(draws[reference], axis="index"), name)
    tied = ~((bounds[f"{name}_low"] > 0) | (bounds[f"{name}_high"] < 0))
    difference = (values[reference] - values).rename(name)
    return pd.concat([difference, bounds, tied.rename("tied")], axis="columns")
