"""Flares of known size, added to any curves."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import Curves

RISE_PER_DECAY = 0.25


def inject(curves: Curves, *, amplitude: ArrayLike, decay: ArrayLike, seed: int) -> Curves:
    """Add one flare to each curve, with its photon noise; `info` gains `injected_peak`.

    `amplitude` (the peak over the curve's mean rate) and `decay` (the e-folding time in seconds)
    are one number, or one for each curve. The flare rises four times faster than it decays, and
    peaks at a random moment of a measured bin. Curves without bins or flux stay as they are.
    """
    rng = np.random.default_rng(seed)
    owner, n = curves.owner, len(curves)

    def total(values: Floats) -> Floats:
        return np.bincount(owner, values, n).astype(float)

    fluence = total(curves.rate * curves.exposure)
    has_flux = fluence > 0
    fluence = np.where(has_flux, fluence, 1.0)
    mean = has_flux * fluence / np.maximum(total(curves.exposure), 1e-300)
    # Counts for each unit of rate × exposure. Where they are not known, the errors tell.
    gain = total(curves.counts) / fluence
    from_errors = fluence / np.maximum(total((curves.error * curves.exposure) ** 2), 1e-300)
    gain = np.where(gain > 0, gain, from_errors)[owner] * curves.exposure

    width = curves.info["bin_seconds"].to_numpy(float)
    peak_bin = curves.offsets[:-1] + (rng.random(n) * curves.n_bins).astype(int)
    peak = np.append(curves.time, np.nan)[peak_bin] + rng.uniform(-0.5, 0.5, n) * width
    peak[~has_flux] = np.nan
    since, half = np.nan_to_num(curves.time - peak[owner]), width[owner] / 2
    decays = np.broadcast_to(np.asarray(decay, dtype=float), n)[owner]
    shape = (_fluence(since + half, decays) - _fluence(since - half, decays)) / (2 * half)

    added = rng.poisson((np.asarray(amplitude) * mean)[owner] * np.maximum(shape, 0) * gain)
    # An empty bin's error is already that of one count.
    further = np.where(curves.counts == 0, np.maximum(added - 1, 0), added)
    return replace(
        curves,
        info=curves.info.assign(injected_peak=peak),
        rate=curves.rate + added / gain,
        error=np.hypot(curves.error, np.sqrt(further) / gain),
        counts=curves.counts + added,
    )


def _fluence(since_peak: Floats, decay: Floats) -> Floats:
    """The integral of a flare of height 1, from its peak."""
    scale = np.where(since_peak < 0, -RISE_PER_DECAY * decay, decay)
    return -scale * np.expm1(-since_peak / scale)
