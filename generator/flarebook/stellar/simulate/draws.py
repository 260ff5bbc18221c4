"""Random numbers and random noise that the whole simulator draws on."""

import math
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from flarebook.run.arrays import Floats

T = TypeVar("T")


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def log_normal(rng: Generator, median: float, sigma: float, low: float, high: float) -> float:
    """A log-normal draw, folded back at its limits so that it does not pile up there."""
    span = math.log(high / low)
    offset = math.log(median / low) + sigma * rng.standard_normal()
    return low * math.exp(span - abs(offset % (2 * span) - span))


def pick(rng: Generator, weights: Mapping[T, float]) -> T:
    """One key, with a chance in proportion to its value."""
    edges = np.cumsum(list(weights.values()))
    return list(weights)[np.searchsorted(edges, rng.random() * edges[-1], side="right")]


def red_noise(rng: Generator, t: Floats, slope: float, bend: float = math.inf) -> Floats:
    """Gaussian noise of mean 0 and deviation 1 on an even grid (Timmer & König 1995).

    Power falls as frequency to the `-slope`, and as 1/f on time scales longer than `bend`.
    """
    return _noise(rng, t, lambda f: 1 / (f * (1 + (f * min(bend, 1e9)) ** (slope - 1))))


def oscillation(rng: Generator, t: Floats, frequency: float, quality: float) -> Floats:
    """The same with a Lorentzian spectrum: a quasi-periodic oscillation."""
    return _noise(rng, t, lambda f: 1 / (1 + (2 * quality * (f / frequency - 1)) ** 2))


def _noise(rng: Generator, t: Floats, power: Callable[[Floats], Floats]) -> Floats:
    # Cut from a longer series, so that the two ends need not meet.
    size = 1 << (2 * len(t)).bit_length()
    spectrum = np.sqrt(power(np.fft.rfftfreq(size, t[1] - t[0])[1:]))
    spectrum = spectrum * rng.standard_normal(size).view(complex)
    noise = np.fft.irfft(np.append(0, spectrum))[: len(t)]
    return (noise - noise.mean()) / noise.std()
