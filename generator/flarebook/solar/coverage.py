"""When a flare list was watching. Outside those times, no flare in the list means nothing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools

# A list this long with no small flare in it was cut at a class.
_LONG_LIST = 30
_SMALLEST_CUT = 1e-6
# The Sun does not fall silent for weeks between two busy spells: there, records are missing.
_SILENCE = np.timedelta64(20, "D")
_BUSY_SPELL = 60


def coverage_of(flares: pd.DataFrame) -> pd.DataFrame:
    """`start`, `end` and `min_flux` for a list that does not state them itself."""
    flares = flares.sort_values("start")
    start = flares["start"].to_numpy()
    index = np.arange(len(start))
    before = index - np.searchsorted(start, start - _SILENCE)
    after = np.searchsorted(start, start + _SILENCE) - index
    is_hole = (np.diff(start) > _SILENCE) & (np.minimum(before[:-1], after[1:]) >= _BUSY_SPELL)
    stretches = flares.groupby(np.cumsum([0, *is_hole]))
    lowest = flares["flux"].min()
    is_cut = len(flares) >= _LONG_LIST and lowest >= _SMALLEST_CUT
    return pd.DataFrame(
        {
            "start": stretches["start"].min().dt.normalize(),
            "end": stretches["peak"].max(),
            "min_flux": float(f"1e{np.floor(np.log10(lowest) + 1e-9):.0f}") if is_cut else 0.0,
        }
    )


def stitched(coverages: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The stretches of several lists, which say whether their end `is_stated` or a last flare.

    A list was watching until the midnight after its last flare if another carries on from there.
    """
    spans = pd.concat(coverages, ignore_index=True)
    spans = spans.astype({"start": "datetime64[us]", "end": "datetime64[us]"})
    midnight = spans["end"].dt.ceil("D")
    is_continued = ~spans.pop("is_stated") & midnight.isin(spans["start"])
    return spans.assign(end=spans["end"].mask(is_continued, midnight))


def is_covered(coverage: pd.DataFrame, starts: pd.Series, ends: pd.Series, flux: float) -> Bools:
    """Whether every flare of this flux or more, from each start to its end, would be listed."""
    spans = coverage[coverage["min_flux"] <= flux].sort_values("start")
    if spans.empty:
        return np.zeros(len(starts), dtype=bool)
    opens, closes = spans["start"].to_numpy(), np.maximum.accumulate(spans["end"].to_numpy())
    is_first = np.r_[True, opens[1:] > closes[:-1]]
    opens, closes = opens[is_first], closes[np.r_[is_first[1:], True]]
    span = np.searchsorted(opens, starts.to_numpy(), side="right") - 1
    return (span >= 0) & (ends.to_numpy() <= closes[span])
