"""A curve's bins in a shard. `curves.js` unpacks them."""

import numpy as np

from flarebook.site.catalog.shards import single
from flarebook.stellar.curves import BIN_FIELDS, Curves


def bin_headers(unit: str) -> dict[str, str]:
    """The header of a curve that the viewer saves, with its units as `flarebook` reads them."""
    units = {"time": "s", "exposure": "s", "counts": ""}
    stated = {name: units.get(name, unit) for name in BIN_FIELDS}
    return {name: f"{name} [{own}]" if own else name for name, own in stated.items()}


def packed_bins(curves: Curves) -> dict[str, np.ndarray]:
    """The arrays of the bins, in a form that compresses well.

    `step` is the time in milliseconds since the previous bin, or since 0 for a curve's first bin.
    `rate` and `error` are NaN where the viewer can compute them from the counts and the exposure.
    """
    milliseconds = np.round(curves.time * 1000)
    steps = np.diff(milliseconds, prepend=0)
    firsts = curves.offsets[:-1][curves.n_bins > 0]
    steps[firsts] = milliseconds[firsts]
    plain = Curves.from_counts(
        curves.info, curves.offsets, curves.time, curves.counts, curves.exposure
    )
    rate, error = single(curves.rate), single(curves.error)
    is_plain = (rate == single(plain.rate)) & (error == single(plain.error))
    return {
        "offsets": curves.offsets.astype(np.uint32),
        "step": steps,
        "rate": np.where(is_plain, np.nan, rate),
        "error": np.where(is_plain, np.nan, error),
        "exposure": single(curves.exposure),
        "counts": single(curves.counts),
        "background": single(curves.background),
    }
