"""Cumulative distributions of flux, as in figure A.2 of Pasquato et al. (2026)."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import PERCENTILES
from flarebook.stellar.numerics.scaled import scale
from flarebook.stellar.results import Example

_SMOOTHING = 2.0  # errors: the paper's width for the Gaussian of each bin
_POINTS = 200
_FEWEST_IN_A_CLASS = 3


def example(curve: Curves, features: pd.Series) -> Example:
    """One curve's distribution, and the four features that the paper's figure marks on it."""
    scaled = scale(curve)
    error = scaled.error * scaled.flux_unit  # as the features have it
    weights, width = curve.exposure / curve.exposure.sum(), _SMOOTHING * error
    order = np.argsort(curve.rate)
    rates = np.linspace(np.min(curve.rate - 3 * width), np.max(curve.rate + 3 * width), _POINTS)
    rates = np.union1d(rates, np.quantile(curve.rate, np.linspace(0, 1, _POINTS)))
    lines = {
        "measured": (curve.rate[order], np.cumsum(weights[order])),
        "smoothed": (rates, ndtr((rates[:, None] - curve.rate) / width) @ weights),
    }
    tables = [
        pd.DataFrame({"line": line, "rate": rate, "share": share})
        for line, (rate, share) in lines.items()
    ]
    median, mean = np.median(curve.rate), weights @ curve.rate
    below = {
        "TFRAC_BEL3S": mean - 3 * np.median(error),
        "TFRAC_BEL1MAD": median - np.median(np.abs(curve.rate - median)),
    }
    marks = [(name, rate, features[name]) for name, rate in below.items()]
    for name in ("FLUX_P90", "FLUX_P95"):
        share = PERCENTILES[name] / 100
        marks.append((name, np.interp(share, lines["smoothed"][1], rates), share))
    distribution = pd.concat(tables, ignore_index=True)
    return Example(curve, distribution, pd.DataFrame(marks, columns=["feature", "rate", "share"]))


def of_the_classes(catalog: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame | None:
    """The quartiles of each `FLUX_P` feature, among candidates and other variable curves."""
    known = features.filter(list(PERCENTILES)).dropna()
    rows = catalog.loc[known.index]
    tables = []
    for candidate, own in known[rows["variable"] | rows["candidate"]].groupby(rows["candidate"]):
        if len(own) >= _FEWEST_IN_A_CLASS and len(own.columns) == len(PERCENTILES):
            low, median, high = own.quantile([0.25, 0.5, 0.75]).to_numpy()
            columns = {
                "candidate": candidate,
                "curves": len(own),
                "share": np.array([*PERCENTILES.values()]) / 100,
            }
            tables.append(pd.DataFrame(columns).assign(flux=median, flux_low=low, flux_high=high))
    return pd.concat(tables, ignore_index=True) if tables else None
