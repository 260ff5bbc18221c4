"""Flaring stars. Times are seconds from the start, and fluxes are in units of the quiet star."""

import numpy as np
from numpy.random import Generator

from flarebook.run.arrays import Floats
from flarebook.stellar.simulate.draws import log_normal, log_uniform, pick, red_noise
from flarebook.stellar.simulate.variability import eclipses

_RISES = {"gaussian": 0.45, "linear": 0.3, "exponential": 0.25}
_DECAYS = {"exponential": 0.45, "rounded": 0.3, "two_phase": 0.25}


def profile(rng: Generator, since_peak: Floats, rise: float, decay: float) -> Floats:
    """A flare of height 1, in one of the forms that stars show; both times are e-folding times."""
    before, after = np.maximum(-since_peak, 0) / rise, np.maximum(since_peak, 0) / decay
    match pick(rng, _RISES):
        case "gaussian":
            rising = np.exp(-(before**2))
        case "linear":
            rising = np.maximum(1 - 0.63 * before, 0)
        case _:
            rising = np.exp(-before)
    match pick(rng, _DECAYS):
        case "rounded":  # heating goes on past the peak
            top = rng.uniform(0.2, 1.0)
            falling = np.exp((top - np.hypot(after, top)) / (np.hypot(1, top) - top))
        case "two_phase":  # an arcade of loops cools more slowly than the first one
            tail = rng.uniform(0.15, 0.45)
            falling = (1 - tail) * np.exp(-1.5 * after) + tail * np.exp(-after / rng.uniform(2, 6))
        case _:
            falling = np.exp(-after)
    return rising * falling


def flare_star(rng: Generator, t: Floats) -> tuple[Floats, Floats]:
    """The quiet emission of an active star, and the flares on top of it."""
    span = t[-1]
    # Small flares are the commonest, but on a faint star only large ones show.
    is_bright = rng.random() < 0.65
    amplitude = 0.2 * np.exp(rng.gamma(1.8, 0.75) if is_bright else 2 + rng.gamma(1.5, 1.2))
    decay = _decay(rng, span)
    rise = decay * log_normal(rng, 0.3, 0.7, 0.03, 1.2)
    # The observation may miss the rise, or end at the peak.
    peak = rng.uniform(0.0, span + 0.3 * rise)
    flares = amplitude * profile(rng, t - peak, rise, decay)

    activity = log_uniform(rng, 0.1, 1.5) * (3 if is_bright else 1) * span / 40e3
    for _ in range(rng.poisson(min(activity, 6.0))):
        flares += amplitude * log_uniform(rng, 0.15, 1.0) * _any_flare(rng, t)
    if rng.random() < 0.2:  # one flare sets off another
        echo = profile(rng, t - peak - decay * rng.uniform(0.5, 3), rise, _decay(rng, span))
        flares += amplitude * rng.uniform(0.15, 0.8) * echo
    return _quiet_star(rng, t, amplitude), flares


def _decay(rng: Generator, span: float) -> float:
    return log_normal(rng, 3000.0, 0.9, min(200.0, span / 20), min(30e3, span / 2))


def _any_flare(rng: Generator, t: Floats) -> Floats:
    decay = _decay(rng, t[-1])
    rise = decay * log_normal(rng, 0.3, 0.7, 0.03, 1.2)
    return profile(rng, t - rng.uniform(-decay, t[-1] + rise), rise, decay)


def _quiet_star(rng: Generator, t: Floats, amplitude: float) -> Floats:
    """Active regions grow and rotate slowly, and flares too small to tell apart add a flicker."""
    if rng.random() < 0.15:
        return np.ones(len(t))
    drift = min(log_normal(rng, 0.08, 0.7, 0.01, 0.35), amplitude / 1.5)
    flicker = min(log_normal(rng, 0.04, 0.7, 0.005, 0.2), amplitude / 6)
    slow = red_noise(rng, t, rng.uniform(2.5, 4.0))
    fast = red_noise(rng, t, rng.uniform(1.5, 2.5), log_uniform(rng, 1e4, 1e5))
    quiet = np.exp(drift * slow + flicker * fast)
    if rng.random() < 0.6:
        for _ in range(rng.poisson(min(t[-1] / 8e3, 8.0))):
            quiet += flicker * rng.uniform(0.5, 3.0) * _any_flare(rng, t)
    if rng.random() < 0.07:  # many active stars are close binaries
        quiet *= eclipses(rng, t) ** 0.3
    return quiet
