"""The subtraction of a known background from a curve whose counts still hold it.

The background is measured with noise of its own. So it is first divided into Bayesian blocks, and
each block's mean is subtracted. A steady background then adds no noise to the source.
"""

import numpy as np

from flarebook.run.arrays import Bools, Floats
from flarebook.stellar.numerics.compiled import Records
from flarebook.stellar.search.blocks import bayesian_blocks
from flarebook.stellar.search.cells import CELL, MEDIAN_CHI2, Cells

# A change of the background must reach about 4σ, so that a steady one seldom has two blocks.
_NCP_PRIOR = 4.0
# A background without noise is a model. It is treated as if a region this much larger gave it.
_LARGEST_AREA_RATIO = 1000.0
# The background may exceed all counts of the source's region by no more than this many sigmas.
_MOST_SIGMA_ABOVE = 3.0


def subtract_background(cells: Cells, holds_background: Bools) -> None:
    """Move the background of the marked curves into their cells' `pedestal`."""
    has_background = cells.each.sum(cells.rows["background"] > 0) > 0
    for curve in np.flatnonzero(holds_background & has_background).tolist():
        rows = cells.rows[cells.each.bins(curve)]
        is_known = np.isfinite(rows["background"])
        known = rows[is_known]
        rate, weight = _in_blocks(known)
        rate = np.interp(rows["start"], known["start"], rate)
        # A raised background lasts a short time, so its error is not negligible. Adding counts
        # to both sides gives the cell that variance.
        noise = min(weight, 1.0) * (rate - rate.min()) * rows["exposure"]
        rows["counts"] += noise
        rows["pedestal"] += rate * rows["exposure"] + noise
        rows["subtracted"] = rate


def _in_blocks(cells: Records) -> tuple[Floats, float]:
    """The mean background rate of each cell's block, and the `_photon_weight`."""
    rate, exposure = cells["background"].clip(0), cells["exposure"]
    weight = _photon_weight(rate, exposure)
    photons = np.zeros(len(cells), CELL)
    photons["counts"], photons["exposure"] = rate * exposure / weight, exposure / weight
    photons["level"] = np.average(rate, weights=exposure)
    blocks = bayesian_blocks(photons, _NCP_PRIOR)
    background, gross, exposed = (
        np.add.reduceat(values, blocks["first"])
        for values in (rate * exposure, cells["counts"], exposure)
    )
    # A background that exceeds the counts it is part of was not scaled to the source's region.
    most = gross + _MOST_SIGMA_ABOVE * np.sqrt(gross + weight * background + 1)
    scale = 1 / max(np.max(background / most), 1.0)
    return np.repeat(scale * background / exposed, blocks["last"] - blocks["first"]), weight


def _photon_weight(rate: Floats, exposure: Floats) -> float:
    """The counts in the source's region that one photon of the background's region stands for.

    That is the ratio w of their areas. It follows from the scatter, for neighbouring cells have
    var(r₁ − r₂) = w r (1 / e₁ + 1 / e₂) at the rate r and the exposures e.
    """
    counts = rate * exposure
    variance = (counts[1:] + counts[:-1]) / (exposure[1:] * exposure[:-1])
    chi2 = np.diff(rate)[variance > 0] ** 2 / variance[variance > 0]
    if not len(chi2):
        return 1.0
    # The median ignores real changes, but is too high where cells hold single photons.
    return max(min(chi2.mean(), float(np.median(chi2)) / MEDIAN_CHI2), 1 / _LARGEST_AREA_RATIO)
