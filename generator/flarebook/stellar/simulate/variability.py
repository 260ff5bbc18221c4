"""Sources that vary without flaring. Each function gives a relative flux on an even grid."""

import numpy as np
from numpy.random import Generator

from flarebook.run.arrays import Floats
from flarebook.stellar.simulate.draws import log_normal, log_uniform, oscillation, red_noise

_OSCILLATING_SHARE = 0.12
_USUAL_SPAN = 40e3


def _growth(rng: Generator, t: Floats) -> float:
    """The longer a source is watched, the further it strays; a fast one has strayed at once."""
    return float((t[-1] / _USUAL_SPAN) ** rng.uniform(0.0, 0.6))


def accretion_noise(rng: Generator, t: Floats) -> Floats:
    """Active galaxies and X-ray binaries: red noise, mostly log-normal, and some oscillate."""
    noise = red_noise(rng, t, rng.triangular(0.9, 2.1, 3.4), t[-1] * log_uniform(rng, 0.01, 3000))
    if rng.random() < _OSCILLATING_SHARE:
        frequency = 1 / log_uniform(rng, 12 * (t[1] - t[0]), t[-1] / 4)
        noise += rng.uniform(0.3, 1.5) * oscillation(rng, t, frequency, rng.uniform(1, 10))
        noise /= noise.std()
    rms = log_normal(rng, 0.22 * _growth(rng, t), 0.8, 0.02, 0.9)
    return np.exp(rms * noise) if rng.random() < 0.8 else np.maximum(1 + rms * noise, 0.02)


def eclipses(rng: Generator, t: Floats) -> Floats:
    """One eclipse or a train of them, from sharp to gradual, perhaps cut by an edge."""
    span = t[-1]
    period = span * log_uniform(rng, 0.15, 4.0)
    half_width = min(period, 1.5 * span) * log_uniform(rng, 0.02, 0.25)
    distance = np.abs((t - rng.uniform(0, span) + period / 2) % period - period / 2)
    covered = np.clip((1 - distance / half_width) / log_uniform(rng, 0.02, 1.0), 0, 1)
    return 1 - min(rng.uniform(0.2, 1.2), 0.99) * covered


def dips(rng: Generator, t: Floats) -> Floats:
    """Clumps of gas that cross the line of sight at random."""
    depth = np.zeros(len(t))
    for _ in range(1 + rng.poisson(1.5)):
        width = t[-1] * log_uniform(rng, 0.005, 0.12)
        offset = (t - rng.uniform(0, t[-1])) / width
        depth += log_uniform(rng, 0.15, 2.5) * np.exp(-0.5 * offset**2)
    return np.exp(-depth)


def step(rng: Generator, t: Floats) -> Floats:
    """A change of state that lasts."""
    offset = (t / t[-1] - rng.uniform(0.08, 0.92)) / log_uniform(rng, 0.002, 0.1)
    contrast = log_normal(rng, 2.0, 1.0, 1.1, 30.0)
    return 1 + (contrast - 1) * (1 + np.tanh(rng.choice([-1, 1]) * offset)) / 2


def trend(rng: Generator, t: Floats) -> Floats:
    """A slow drift, straight or curved."""
    x = 2 * t / t[-1] - 1
    drift = rng.standard_normal() * x + rng.standard_normal() * rng.random() * x**2
    change = log_normal(rng, 0.15 * _growth(rng, t), 0.9, 0.02, 0.7)
    change *= (drift - drift.mean()) / drift.std()
    return np.exp(change) if rng.random() < 0.5 else np.maximum(1 + change, 0.02)


def pulsation(rng: Generator, t: Floats) -> Floats:
    """A spin or an orbit: a sine, perhaps with a harmonic."""
    angle = 2 * np.pi * (t / (t[-1] * log_uniform(rng, 0.02, 1.0)) + rng.random())
    harmonic = max(rng.uniform(-0.6, 0.6), 0) * np.sin(2 * angle + rng.uniform(0, 2 * np.pi))
    return np.maximum(1 + log_uniform(rng, 0.05, 0.9) * (np.sin(angle) + harmonic), 0.02)


def scatter(rng: Generator, t: Floats) -> Floats:
    """Variability faster than the bins, or errors that are too small."""
    return np.exp(log_uniform(rng, 0.1, 1.0) * rng.standard_normal(len(t)))


def dither(rng: Generator, t: Floats) -> Floats:
    """A source that the spacecraft's dither sweeps over a chip's edge, aliased by the bins."""
    # Chandra's two periods, in seconds.
    sway = [np.sin(2 * np.pi * (t / period + rng.random())) for period in (707.1, 1000.0)]
    tilt, drift = rng.uniform(0, np.pi), rng.normal(0, 0.3) * t / t[-1]
    position = np.cos(tilt) * sway[0] + np.sin(tilt) * sway[1] + drift - rng.uniform(-0.6, 0.8)
    return 1 - rng.uniform(0.1, 1.0) * (1 + np.tanh(position / rng.uniform(0.1, 0.8))) / 2
