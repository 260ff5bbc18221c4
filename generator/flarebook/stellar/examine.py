"""All that is measured of a batch of curves before any model judges it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Ints
from flarebook.stellar.classifier import MODEL_FEATURES
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.features.declarations import FEATURES, VARIABLE_SIGMA
from flarebook.stellar.features.measure import measure, why_unmeasured
from flarebook.stellar.features.scaled import Scaled, scale
from flarebook.stellar.features.variability import constant_sigmas, window_sigma
from flarebook.stellar.search.background import (
    background_rises,
    field_places,
    field_sums,
    merged_fields,
)
from flarebook.stellar.search.counts import poisson_counts
from flarebook.stellar.search.resolution import finest
from flarebook.stellar.search.tables import search
from flarebook.stellar.features.further.declarations import FURTHER_FEATURES
from flarebook.stellar.features.further.measure import measure_further

_WITHOUT_FITS = ("variable", "variability_sigma")
# Finely binned curves are searched this many bins at a time, which bounds the memory.
_BINS_AT_ONCE = 500_000
_BINS_A_PHOTON = 16
# Only peaks above this are worth comparing with the background: any other is hardly ever listed.
_NOTABLE_SIGMA = 3.0


@dataclass(frozen=True)
class Examined:
    features: pd.DataFrame
    """One row a curve: `curve_id`, `unmeasured` (a flag, or ""), `variable`, and the features."""
    peaks: pd.DataFrame
    """Every fitted peak, flare or not, with its `curve_id`. Each searched curve has one."""
    field: pd.DataFrame
    """The summed sources of each observation."""

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        features = pd.concat([part.features for part in parts], ignore_index=True)
        peaks = pd.concat([part.peaks for part in parts], ignore_index=True)
        return cls(features, peaks, merged_fields([part.field for part in parts]))


def examine(curves: Curves, names: Collection[str] = tuple(MODEL_FEATURES)) -> Examined:
    """Search the curves, and measure those other groups of features that `names` need.

    A curve's rows do not depend on the others in the batch.
    """
    needs_fits = any(name in FEATURES and name not in _WITHOUT_FITS for name in names)
    unmeasured, evidence, peaks = _searched(curves)
    parts = [measure(curves) if needs_fits else _variability(curves)]
    if not FURTHER_FEATURES.keys().isdisjoint(names):
        parts.append(measure_further(curves))
    is_variable = evidence.pop("fine_sigma") >= VARIABLE_SIGMA
    features = pd.concat([*parts, evidence], axis=1)
    features["variable"] |= is_variable
    features.insert(1, "unmeasured", pd.Series(unmeasured, dtype="str"))
    places = field_places(curves.info)
    return Examined(features, _placed(curves, peaks, places), field_sums(curves, places))


def _searched(curves: Curves) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
    sizes = curves.native.n_bins
    if curves.events is not None:
        sizes = sizes + _BINS_A_PHOTON * curves.events.source.lengths
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _BINS_AT_ONCE)) + 1
    reasons, found = [], []
    for rows in np.split(np.arange(len(curves)), cuts):
        part = curves if len(rows) == len(curves) else curves.take(rows)
        fine = finest(part)
        reasons.append(why_unmeasured(fine))
        usable = np.flatnonzero(reasons[-1] == "")
        if len(usable):
            is_finer = (fine.n_bins > part.n_bins)[usable]
            found.append(_search(scale(fine.bins_only().take(usable)), rows[usable], is_finer))
    if not found:  # the tables keep their columns
        evidence, peaks = _search(scale(_stand_in()), np.zeros(1, int), np.zeros(1, bool))
        found.append((evidence[:0], peaks[:0]))
    evidence, peaks = (pd.concat(tables) for tables in zip(*found, strict=True))
    return (
        np.concatenate(reasons),
        evidence.reindex(range(len(curves))),
        peaks.reset_index(drop=True),
    )


def _search(bins: Scaled, rows: Ints, is_finer: Bools) -> tuple[pd.DataFrame, pd.DataFrame]:
    counts = poisson_counts(bins)
    evidence, peaks = search(bins, counts)
    evidence["fine_sigma"] = np.where(is_finer, window_sigma(bins, counts) if is_finer.any() else 0.0, 0.0)
    return evidence.set_axis(rows), peaks.assign(curve=rows[peaks["curve"]])


def _stand_in() -> Curves:
    ones, info = np.ones(5), pd.DataFrame({"bin_seconds": [1.0]})
    return Curves.from_counts(info, np.array([0, 5]), ones.cumsum(), ones, ones)


def _variability(curves: Curves) -> pd.DataFrame:
    usable, sigma = np.flatnonzero(why_unmeasured(curves) == ""), np.full(len(curves), np.nan)
    if len(usable):
        sigma[usable] = constant_sigmas(scale(curves.bins_only().take(usable)))[1]
    columns = {"variable": sigma >= VARIABLE_SIGMA, "variability_sigma": sigma}
    return curves.info[["curve_id"]].assign(**columns)


def _placed(curves: Curves, peaks: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """Give each peak its curve's name, flags, date and place in the field."""
    owners = peaks.pop("curve").to_numpy()
    info = curves.info.reindex(columns=["curve_id", "flags", "mjd_zero"]).iloc[owners]
    info = info.reset_index(drop=True)
    notable = np.flatnonzero(peaks["significance"] > _NOTABLE_SIGMA)
    rises = np.zeros(len(peaks), dtype=bool)
    rises[notable] = background_rises(curves, owners[notable], peaks.iloc[notable])
    own = {
        "curve_id": info["curve_id"],
        "flags": info["flags"].astype("str").fillna(""),
        "mjd_peak": info["mjd_zero"].astype(float) + peaks["t_peak"] / DAY,
        "background_rise": rises,
    }
    return pd.concat([peaks, pd.DataFrame(own), places.iloc[owners].reset_index(drop=True)], axis=1)
