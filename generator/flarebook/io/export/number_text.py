"""Numbers as they are printed for people."""

import math
import re

MISSING = "…"

_MOST_ZEROS = 4
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def in_powers(number: str) -> str:
    """`4×10³²` for `4e+32`."""
    return re.sub(r"e\+?(-?)0*(\d+)", lambda e: "×10" + (e[1] + e[2]).translate(_RAISED), number)


def with_error(value: float, error: float) -> str:
    """Both end at the error's second digit, and share a power of ten if they need one."""
    (value_text, error_text), power = _to_place([value, error], _place(error))
    pair = f"{value_text} ± {error_text}"
    return f"({pair}){power}" if power else pair


def with_interval(value: float, low: float, high: float) -> str:
    """All end at the second digit of the interval's shorter side. An open end is an ellipsis."""
    sides = [side for side in (value - low, high - value) if side > 0 and math.isfinite(side)]
    if not sides:
        return plain(float(f"{value:.4g}"))
    texts, power = _to_place([value, low, high], _place(min(sides)))
    return "{} ({} to {})".format(*texts) + (f" {power}" if power else "")


def plain(value: float) -> str:
    return in_powers(f"{value:.12g}").replace("-", "−").replace("inf", "∞")


def _place(error: float) -> int:
    """The power of ten of an error's second digit, after rounding."""
    return int(f"{error:.1e}".partition("e")[2]) - 1


def _to_place(values: list[float], place: int) -> tuple[list[str], str]:
    largest = max(abs(value) for value in values if math.isfinite(value))
    size = math.floor(math.log10(largest))
    power = size if place >= _MOST_ZEROS or size < -_MOST_ZEROS else 0
    texts = [
        f"{round(value, -place) / 10.0**power:z.{max(power - place, 0)}f}".replace("-", "−")
        if math.isfinite(value)
        else MISSING
        for value in values
    ]
    return texts, in_powers(f"e{power}") if power else ""
