"""The sizes past which a curve is refused. Each is far above real use."""

from pathlib import Path

from flarebook.run.errors import InputError
from flarebook.stellar.curves import DAY

MAX_BINS = 200_000
MAX_SPAN_YEARS = 100
_YEAR = 365.25 * DAY


def check_bins(count: float, curve_id: str, source: Path) -> None:
    if count > MAX_BINS:
        cause = f"curve {curve_id} would have {count:,.0f} bins, past the limit of {MAX_BINS:,}"
        cure = "Look for a wrong time stamp, split the curve, or raise `bin_seconds`"
        raise InputError(source, cause, cure)


def check_span(seconds: float, curve_id: str, source: Path) -> None:
    if not seconds <= MAX_SPAN_YEARS * _YEAR:
        cause = (
            f"curve {curve_id} spans {seconds / _YEAR:.3g} years, "
            f"past the limit of {MAX_SPAN_YEARS}"
        )
        raise InputError(source, cause, "Look for a wrong time stamp, and give times in seconds")
