"""Timing whole commands, as a user waits for them."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    """The peak of the command and its workers together."""

    @property
    def memory(self) -> str:
        return f"{self.gigabytes:.2f} GB"


def flarebook_run(*arguments: object, repeats: int = 1, **environment: str | Path) -> Run:
    """The median wall time of a command, and its largest memory."""
    command = [sys.executable, "-m", "flarebook", *map(str, arguments)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    runs = [_watch(command, variables) for _ in range(repeats)]
    return Run(statistics.median(run.seconds for run in runs), max(run.gigabytes for run in runs))


def _watch(command: list[str], variables: dict[str, str]) -> Run:
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            with suppress(psutil.NoSuchProcess):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(0.25, 0.01 + (time.perf_counter() - started) / 20))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(time.perf_counter() - started, peak / 1e9)
