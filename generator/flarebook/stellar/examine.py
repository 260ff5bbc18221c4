"""All that is measured of a batch of curves before any model judges it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.features.declarations import FEATURES, VARIABLE_SIGMA
from flarebook.stellar.features.measure import measure
from flarebook.stellar.model.classifier import MODEL_FEATURES
from flarebook.stellar.numerics.counts import poisson_counts
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.resolution import finest
from flarebook.stellar.numerics.scaled import Scaled, scale
from flarebook.stellar.numerics.variability import constant_sigmas, window_sigmas
from flarebook.stellar.search.background import (
    background_rises,
    field_places,
    field_sums,
    merged_fields,
)
from flarebook.stellar.stored_models.version_1.declarations import FURTHER_FEATURES
from flarebook.stellar.stored_models.version_1.measure import measure_further
from flarebook.stellar.stored_models.version_2.declarations import EVIDENCE
from flarebook.stellar.stored_models.version_2.tables import search

STEADY_SIGMA = 3.0
"""Most constant curves have no window that differs from the rest by this much."""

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


def examine(
    curves: Curves, names: Collection[str] = tuple(MODEL_FEATURES), *, skips_steady: bool = False
) -> Examined:
    """Search the curves, and measure those other groups of features that `names` need.

    A curve's rows do not depend on the others in the batch. With `skips_steady`, a curve under
    `STEADY_SIGMA` gets no evidence and no peak, and none is tested for being `variable`.
    """
    unmeasured, sigma, evidence, peaks = _searched(curves, STEADY_SIGMA if skips_steady else -1.0)
    parts = [curves.info[["curve_id"]].assign(unmeasured=pd.Series(unmeasured, dtype="str"))]
    needs_further = not FURTHER_FEATURES.keys().isdisjoint(names)
    if any(name in FEATURES and name not in _WITHOUT_FITS for name in names):
        is_version_1 = needs_further and EVIDENCE.keys().isdisjoint(names)
        parts.append(measure(curves, breaks_ties=not is_version_1).drop(columns="curve_id"))
    elif not skips_steady or "variability_sigma" in names:
        parts.append(_variability(curves))
    if needs_further:
        parts.append(measure_further(curves))
    features = pd.concat([*parts, evidence], axis=1)
    if "variable" in features:
        is_finer = curves.has_events | (curves.native.n_bins > curves.n_bins)
        features["variable"] |= is_finer & (sigma >= VARIABLE_SIGMA)
    places = field_places(curves.info)
    return Examined(features, _placed(curves, peaks, places), field_sums(curves, places))


def _searched(
    curves: Curves, least_sigma: float
) -> tuple[NDArray[np.str_], Floats, pd.DataFrame, pd.DataFrame]:
    """For each curve, why it has no search, the scan's sigma and the evidence; and the peaks."""
    sizes = curves.native.n_bins
    if curves.events is not None:
        sizes = sizes + _BINS_A_PHOTON * curves.events.source.lengths
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _BINS_AT_ONCE)) + 1
    reasons, sigma, found = [], np.zeros(len(curves)), []
    for rows in np.split(np.arange(len(curves)), cuts):
        fine = finest(curves if len(rows) == len(curves) else curves.take(rows)).bins_only()
        reasons.append(why_unmeasured(fine))
        usable = np.flatnonzero(reasons[-1] == "")
        if not len(usable):
            continue
        bins = scale(fine.take(usable))
        oddest, sigma[rows[usable]] = window_sigmas(bins, poisson_counts(bins))
        kept = usable[oddest > least_sigma]
        if len(kept):
            found.append(
                _search(bins if len(kept) == len(usable) else scale(fine.take(kept)), rows[kept])
            )
    if not found:  # the tables keep their columns
        evidence, peaks = _search(scale(_stand_in()), np.zeros(1, int))
        found.append((evidence[:0], peaks[:0]))
    evidence, peaks = (pd.concat(tables) for tables in zip(*found, strict=True))
    evidence = evidence.reindex(range(len(curves)))
    return np.concatenate(reasons), sigma, evidence, peaks.reset_index(drop=True)


def _search(bins: Scaled, rows: Ints) -> tuple[pd.DataFrame, pd.DataFrame]:
    evidence, peaks = search(bins, poisson_counts(bins))
    return evidence.set_axis(rows), peaks.assign(curve=rows[peaks["curve"]])


def _stand_in() -> Curves:
    ones, info = np.ones(5), pd.DataFrame({"bin_seconds": [1.0]})
    return Curves.from_counts(info, np.array([0, 5]), ones.cumsum(), ones, ones)


def _variability(curves: Curves) -> pd.DataFrame:
    usable, sigma = np.flatnonzero(why_unmeasured(curves) == ""), np.full(len(curves), np.nan)
    if len(usable):
        sigma[usable] = constant_sigmas(scale(curves.bins_only().take(usable)))[1]
    return pd.DataFrame({"variable": sigma >= VARIABLE_SIGMA, "variability_sigma": sigma})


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
