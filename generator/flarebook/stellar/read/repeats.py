"""Photons that are in an event list more than once, as when overlapping files were joined."""

import numpy as np
import pandas as pd

from flarebook.io.tables import Table
from flarebook.run.arrays import Bools

_OF_A_PHOTON = (
    *("curve_id", "camera", "time", "energy", "pi", "pha"),
    *("x", "y", "ra", "dec", "ccd_id", "ccdnr", "det_id", "pcuid"),
)
_MOST_COPIES = 5
# The probability that photons are wrongly removed from a list that has no copies.
_FALSE_COPY_CHANCE = 1e-3


def repeated_photons(table: Table) -> Bools:
    """The rows that are copies of others.

    Real photons of one frame share a time, and may share everything else that the list records. But
    the number of such equal rows is even in less than half of the cases. So a run of k photons that
    all occur an even number of times has a chance below 2^−k, and a long run was pasted twice. The
    same test is made for more copies.
    """
    is_copy = np.zeros(len(table), dtype=bool)
    time = table.numbers("time")
    least_run = np.log2(max(len(table), 1) / _FALSE_COPY_CHANCE)
    if np.count_nonzero(np.diff(np.sort(time)) == 0) < least_run:
        return is_copy
    photons = pd.DataFrame({name: table.columns[name] for name in _OF_A_PHOTON if name in table})
    key = pd.util.hash_pandas_object(photons, index=False).to_numpy()
    if np.count_nonzero(np.diff(np.sort(key)) == 0) < least_run:
        return is_copy
    owners = [pd.factorize(photons[name])[0] for name in ("camera", "curve_id") if name in table]
    order = np.lexsort((key, time, *owners))
    firsts = np.flatnonzero(np.append(True, np.diff(key[order]) != 0))
    listed = np.diff(firsts, append=len(order))
    real = listed.copy()
    for copies in range(_MOST_COPIES, 1, -1):
        is_multiple = real % copies == 0
        run = np.cumsum(~is_multiple)
        real[is_multiple & (np.bincount(run, is_multiple)[run] >= least_run)] //= copies
    is_copy[order] = np.arange(len(order)) >= np.repeat(firsts + real, listed)
    return is_copy
