"""The function behind `flarebook flares`."""

from collections.abc import Mapping

import pandas as pd

from flarebook.io.files import Paths
from flarebook.run import provenance
from flarebook.run.parallel import parallel_map
from flarebook.stellar.features.measure import why_unmeasured
from flarebook.stellar.flares.background import flag_coincidences
from flarebook.stellar.flares.find import find_flares
from flarebook.stellar.read.events import Band
from flarebook.stellar.read.load import read_curves

_BATCH = 2000


def flares(
    paths: Paths | pd.DataFrame,
    *,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Paths = (),
) -> pd.DataFrame:
    """Find the single flares in light curves, one row a flare.

    Each has its start, peak, end, amplitude, rise, decay and fluence, with errors. `flags` marks
    those that are cut, or coincide with a rise in the background or in the observation's other
    sources. `sources` are tables joined on `curve_id`; a `distance` there (pc) gives the energy of
    flares in curves of flux.
    """
    curves = read_curves(
        paths, bin_seconds=bin_seconds, band_kev=band_kev, columns=columns, sources=sources
    )
    unsearched = (why_unmeasured(curves) != "").sum()
    provenance.dropped("curves", "the curve is too short or too empty to search", unsearched)
    found = parallel_map(find_flares, list(curves.batches(_BATCH)), "Finding flares", threads=True)
    return flag_coincidences(curves, pd.concat(found, ignore_index=True))
