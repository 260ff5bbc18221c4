"""What every benchmark shares: a row of results, and a stopwatch."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    target: str
    met: bool
    baseline: float | None = None
    unit: str = "s"
    agreement: str = ""
    """How far the two answers agree, in measured figures."""

    def markdown(self) -> str:
        baseline = ratio = ""
        if self.baseline is not None:
            baseline, ratio = (
                f"{_digits(self.baseline)} {self.unit}",
                f"{self.baseline / self.ours:.1f}×",
            )
        verdict = f"{self.target}: {'met' if self.met else 'missed'}"
        cells = (
            self.work,
            f"{_digits(self.ours)} {self.unit}",
            baseline,
            ratio,
            verdict,
            self.agreement,
        )
        return f"| {' | '.join(cells)} |"


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result of `work`, and the CPU seconds that this process spent on it."""
    started = time.process_time()
    result = work()
    return result, time.process_time() - started


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
