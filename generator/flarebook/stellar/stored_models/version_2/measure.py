"""The evidence of a batch of curves, from the search of version 2."""

import numpy as np
import pandas as pd

from flarebook.stellar.curves import Curves
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.resolution import finest
from flarebook.stellar.numerics.scaled import scale
from flarebook.stellar.stored_models.counts import poisson_counts
from flarebook.stellar.stored_models.version_2.declarations import EVIDENCE
from flarebook.stellar.stored_models.version_2.decompose import decompose
from flarebook.stellar.stored_models.version_2.evidence import curve_evidence
from flarebook.stellar.stored_models.version_2.peaks import Peaks

# Finely binned curves are searched this many bins and photons at a time, which bounds the memory.
_LOAD_AT_ONCE = 50_000


def measure_evidence(curves: Curves) -> pd.DataFrame:
    """The columns of `EVIDENCE`, one row a curve; NaN where a curve cannot be searched."""
    values = np.full((len(EVIDENCE), len(curves)), np.nan)
    cuts = np.flatnonzero(np.diff(np.cumsum(curves.loads) // _LOAD_AT_ONCE)) + 1
    for rows in np.split(np.arange(len(curves)), cuts):
        fine = finest(curves.take(rows)).bins_only()
        usable = np.flatnonzero(why_unmeasured(fine) == "")
        if len(usable):
            bins = scale(fine.take(usable))
            found = curve_evidence(Peaks(decompose(bins, poisson_counts(bins))))
            values[:, rows[usable]] = [found[name] for name in EVIDENCE]
    return pd.DataFrame(values.T, columns=list(EVIDENCE))
