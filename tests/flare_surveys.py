"""Simulated surveys whose flares follow a known power law. They share no code with Flarebook."""

import numpy as np
import pandas as pd

REFERENCE_COUNTS = 200.0
RATE_PER_DAY = 1.5
"""Of each source, above the reference fluence."""
SLOW_COUNTS = 2000.0

_QUIET = np.geomspace(0.01, 10, 15)
_FAINTEST = 10.0
_BIN = 100.0
_LEAD_IN = 30_000.0


def survey(index: float, rng: np.random.Generator, curves: int = 20) -> pd.DataFrame:
    """Counts of sources that differ in quiet rate and in exposure. A third have a gap.

    Flares are too faint to see at the low end, last longer as they grow, and begin before the
    observation does.
    """
    tables = []
    for number in range(curves):
        edges = np.arange(0, rng.uniform(40_000, 100_000), _BIN)
        days = (edges[-1] + _LEAD_IN) / 86400
        count = rng.poisson(days * RATE_PER_DAY * (_FAINTEST / REFERENCE_COUNTS) ** (1 - index))
        fluence = np.minimum(_FAINTEST * (1 + rng.pareto(index - 1, count)), 1e7)
        decay = 600 * (fluence / REFERENCE_COUNTS) ** 0.2 * rng.lognormal(0, 0.4, count)
        flaring = _counts(edges, fluence, decay, rng)
        counts = rng.poisson(flaring + _BIN * 10 ** rng.uniform(-2, -1))
        table = pd.DataFrame({"curve_id": f"s{number}", "time": edges[1:], "counts": counts})
        in_gap = table["time"].between(20_000, 26_000) & (number % 3 == 0)
        tables.append(table[~in_gap])
    return pd.concat(tables, ignore_index=True)


def star_survey(index: float, rng: np.random.Generator, *, spread: float = 0.0) -> pd.DataFrame:
    """Fifteen short curves with slow flares, whose quiet rates span a factor of a thousand.

    A source's rate of flares is `flaring_rates(spread)`, above `SLOW_COUNTS`.
    """
    tables = []
    for number, (quiet, rate) in enumerate(zip(_QUIET, flaring_rates(spread), strict=True)):
        edges = np.arange(0, 45_000, 400.0)
        days = (edges[-1] + _LEAD_IN) / 86400
        count = rng.poisson(days * rate * (3 * _FAINTEST / SLOW_COUNTS) ** (1 - index))
        fluence = np.minimum(3 * _FAINTEST * (1 + rng.pareto(index - 1, count)), 1e7)
        flaring = _counts(edges, fluence, 3500 * rng.lognormal(0, 0.5, count), rng)
        counts = rng.poisson(flaring + 400 * quiet)
        tables.append(pd.DataFrame({"curve_id": f"s{number}", "time": edges[1:], "counts": counts}))
    return pd.concat(tables, ignore_index=True)


def flaring_rates(spread: float) -> np.ndarray:
    """Flares a day of each source of `star_survey`: its quiet rate to the power `spread`."""
    return RATE_PER_DAY * _QUIET**spread / np.mean(_QUIET**spread)


def _counts(
    edges: np.ndarray, fluence: np.ndarray, decay: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    rise = decay * rng.uniform(0.1, 0.5, len(decay))
    since = edges[:, None] - rng.uniform(-_LEAD_IN, edges[-1], len(decay))
    arrived = rise * np.exp(np.minimum(since, 0) / rise)
    arrived -= decay * np.expm1(-np.maximum(since, 0) / decay)
    return np.maximum(np.diff(arrived @ (fluence / (rise + decay))), 0)
