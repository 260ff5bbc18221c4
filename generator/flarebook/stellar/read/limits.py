"""The sizes past which a curve is refused. Each is far above real use."""

from pathlib import Path

import numpy as np

from flarebook.run.errors import InputError
from flarebook.stellar.curves import DAY
from flarebook.stellar.read.parts import Part

MAX_BINS = 200_000
MAX_SPAN_YEARS = 100
_YEAR = 365.25 * DAY
# Products of a few such numbers, and their squares, still fit in a float.
_LARGEST = {"rate": 1e60, "error": 1e60, "exposure": 1e20, "time": 1e20, "bin_seconds": 1e20}


def check_bins(count: float, curve_id: str, source: Path | str) -> None:
    if count > MAX_BINS:
        cause = f"curve {curve_id} would have {count:,.0f} bins, past the limit of {MAX_BINS:,}"
        cure = "Look for a wrong time stamp, split the curve, or raise `bin_seconds`"
        raise InputError(source, cause, cure)


def check(part: Part, bin_seconds: float) -> None:
    """Refuse curves that are too long, or whose numbers cannot be computed with."""
    time, lengths, ids = part.bins["time"], np.diff(part.offsets), part.column("curve_id")
    if not len(time):
        return
    filled = np.flatnonzero(lengths)
    years = (time[part.offsets[filled + 1] - 1] - time[part.offsets[filled]]) / _YEAR
    if not years.max() <= MAX_SPAN_YEARS:
        cause = f"curve {ids[filled[years.argmax()]]} spans {years.max():.3g} years, "
        cause += f"past the limit of {MAX_SPAN_YEARS}"
        raise InputError(
            part.source, cause, "Look for a wrong time stamp, and state the time's unit"
        )
    for curve in np.flatnonzero(lengths > MAX_BINS):
        cells = np.floor(time[part.offsets[curve] : part.offsets[curve + 1]] / bin_seconds)
        check_bins(1 + int(np.count_nonzero(np.diff(cells))), ids[curve], part.source)
    for name, largest in _LARGEST.items():
        size = np.abs(part.bins[name] if name in part.bins else part.column(name))
        is_tiny = name not in ("rate", "time") and ((size > 0) & (size < 1 / largest)).any()
        if is_tiny or not size.max() < largest:
            cause = "some of its numbers are too large or too small to compute with"
            raise InputError(part.source, cause, "Look for a damaged row")
