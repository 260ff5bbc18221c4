"""How a family of predictors is declared."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from flarebook.io.columns import Column
from flarebook.solar.magnetogram.declarations import Magnetogram


@dataclass(frozen=True, kw_only=True)
class Predictor(Column):
    negligible: float | None = None
    """For a quantity that spans decades, a size below which it is as good as zero. Models see its
    logarithm, which turns linear there, so that an empty patch is not an outlier."""
    possible: tuple[float, float] = (-math.inf, math.inf)
    """The physical range, with a wide margin. Other values are fill values or in other units."""
    is_total: bool = False
    """Whether it is a sum over the patch, and so is also 0 for an empty one."""


@dataclass(frozen=True)
class Family:
    """Predictors are read from any table that has them. The functions give further sources."""

    predictors: tuple[Predictor, ...]
    measure: Callable[[Magnetogram, str], Mapping[str, float]] | None = None
    """From a magnetogram and its field, `blos` or `br`, to the values of some of the predictors."""
    derive: Callable[[pd.DataFrame], Mapping[str, pd.Series]] | None = None
    """From rows of other predictors to some of these. Each row must be worked out on its own."""
    order: int = 100
    """The family's place among the columns of a table."""
