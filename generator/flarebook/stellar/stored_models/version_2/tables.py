"""The search of a batch of curves, as two tables: their evidence, and their peaks."""

import numpy as np
import pandas as pd

from flarebook.stellar.numerics.counts import PoissonCounts
from flarebook.stellar.numerics.scaled import Scaled
from flarebook.stellar.stored_models.version_2.declarations import EVIDENCE
from flarebook.stellar.stored_models.version_2.evidence import curve_evidence, peak_context
from flarebook.stellar.stored_models.version_2.find import decompose
from flarebook.stellar.stored_models.version_2.peaks import Peaks

_MOMENTS = ("t_start", "t_peak", "t_end")
_IN_FLUX = ("amplitude", "amplitude_err", "fluence", "fluence_err", "baseline", "baseline_err")


def search(bins: Scaled, counts: PoissonCounts) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row a curve, with `EVIDENCE`; and one row a peak, in order of curve and time.

    A peak has the row of its `curve`, its measurements in the input's own time and unit, its
    evidence, and a yes or no for each flag of its shape.
    """
    peaks = Peaks(decompose(bins, counts))
    of_peaks, spread = peaks.evidence(), peaks.of_curve.spread
    of_curves = curve_evidence(peaks, of_peaks)
    values, flags = peaks.measured()
    values |= {name: values[name] + spread(bins.t_first) for name in _MOMENTS}
    values |= {name: values[name] * spread(bins.flux_unit) for name in _IN_FLUX}
    columns = {"curve": spread(np.arange(len(bins.span)))} | values | of_peaks | flags
    evidence = pd.DataFrame({name: of_curves[name] for name in EVIDENCE})
    return evidence, pd.DataFrame(columns | peak_context(peaks, of_peaks, of_curves))
