"""The features that need no model: moments, fractions of time, and percentiles of the flux."""

import math

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.features.declarations import MULTIPLES, PERCENTILES
from flarebook.stellar.numerics.compiled import fade, kernel
from flarebook.stellar.numerics.scaled import Scaled

_SHARES = np.array([1, *PERCENTILES.values(), 99]) / 100
_SLIVER = 0.2  # of the mean exposure
# Whole counts often lie exactly on a limit. With this margin, rounding cannot move them over it.
_TIE = 1e-7


def statistics(curves: Scaled) -> dict[str, Floats]:
    """The features by name. `declarations` defines each. Means are weighted by exposure.

    The percentiles are those of a smoothed distribution: a Gaussian for each bin, twice as wide as
    its error.
    """
    each, y, exposure = curves.each, curves.y, curves.exposure
    offset = y - each.spread(each.mean(y, exposure))
    variance = each.mean(offset**2, exposure)
    standard = offset / each.spread(np.maximum(np.sqrt(variance), _TIE))
    median = each.median(y)
    from_median = y - each.spread(median)
    deviation = each.median(np.abs(from_median))
    # One count in a very short exposure is a huge rate, so such bins cannot set the amplitude.
    is_sliver = exposure < _SLIVER * each.spread(each.sum(exposure) / each.sizes)
    without_slivers = np.where(is_sliver, 0.0, from_median)
    median_unit = np.maximum(np.abs(median), each.median(curves.error))
    near_median = np.abs(from_median) <= 0.1 * np.abs(each.spread(median)) + _TIE
    features = {
        "N_BINS": each.sizes.astype(float),
        "STDEV": np.sqrt(variance),
        "SKEW": each.mean(standard**2 * standard, exposure),
        "KURT": np.where(variance > _TIE**2, each.mean((standard**2) ** 2, exposure) - 3, 0.0),
        "AMPLIT": (each.max(without_slivers) + each.max(-without_slivers)) / 2,
        "MEDABSDEV": deviation,
        "MEDMAXOFF": each.max(np.abs(without_slivers)) / median_unit,
        "TFRAC_MID20": each.mean(near_median, exposure),
    }
    for code, distance, step in (
        ("S", offset, curves.error),
        ("MAD", from_median, each.spread(deviation)),
    ):
        for multiple in MULTIPLES:
            limit = multiple * step + _TIE
            features[f"TFRAC_BEL{multiple}{code}"] = each.mean(distance < -limit, exposure)
            features[f"TFRAC_ABO{multiple}{code}"] = each.mean(distance > limit, exposure)

    share = exposure / each.spread(each.sum(exposure))
    width = 2 * curves.error
    fluxes = np.array([_quantiles(y[bins], width[bins], share[bins], _SHARES) for bins in each]).T
    low, extent = fluxes[0], fluxes[-1] - fluxes[0]
    features["RESCALED_MEDIAN"] = (median - low) / extent
    return features | dict(zip(PERCENTILES, (fluxes[1:-1] - low) / extent, strict=True))


@kernel
def _quantiles(centres: Floats, widths: Floats, weights: Floats, shares: Floats) -> Floats:
    """The quantiles of a mixture of Gaussians, at the cumulative probabilities `shares`.

    Each is found by Newton's method, with bisection whenever a step leaves the bracket.
    """
    floor, ceiling, x = np.inf, -np.inf, 0.0
    for i in range(len(centres)):
        floor = min(floor, centres[i] - 3 * widths[i])
        ceiling = max(ceiling, centres[i] + 3 * widths[i])
        x += weights[i] * (centres[i] - 2 * widths[i])
    quantiles = np.empty(len(shares))
    for k in range(len(shares)):
        low, high = floor, ceiling
        for _ in range(100):
            below, density = 0.0, 0.0
            for i in range(len(centres)):
                z = (x - centres[i]) / widths[i]
                height = fade(0.5 * z * z) / math.sqrt(2 * math.pi)
                # The normal tail to 1e-7: Abramowitz & Stegun, formula 26.2.17.
                u = 1 / (1 + 0.2316419 * abs(z))
                series = 1.781477937 + u * (-1.821255978 + u * 1.330274429)
                tail = height * u * (0.319381530 + u * (-0.356563782 + u * series))
                below += weights[i] * (1 - tail if z > 0 else tail)
                density += weights[i] * height / widths[i]
            miss = shares[k] - below
            if abs(miss) < 1e-7:
                break
            low, high = (x, high) if miss > 0 else (low, x)
            x += miss / density
            if not low < x < high:
                x = (low + high) / 2
        quantiles[k] = floor = x
    return quantiles
