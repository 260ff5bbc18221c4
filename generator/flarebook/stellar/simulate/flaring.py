"""Flaring stars. Times are seconds from the start, and fluxes are in units of the quiet star."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from flarebook.run.arrays import Floats
from flarebook.stellar.simulate.draws import log_normal, log_uniform, pick, red_noise
from flarebook.stellar.simulate.real_shapes import Shape
from flarebook.stellar.simulate.telescope import STEPS_PER_BIN
from flarebook.stellar.simulate.variability import eclipses

_RISES = {"gaussian": 0.45, "linear": 0.3, "exponential": 0.25}
_DECAYS = {"exponential": 0.45, "rounded": 0.3, "two_phase": 0.25}
_REAL_SHAPE_SHARE = 0.3
_IRREGULAR_SHARE = 0.16
# Wide bins blur crowded flares and short ones, so that fewer of those are seen in them.
_BUSY_SHARE, _ANY_LENGTH_SHARE = (0.07, 0.27), (0.12, 0.35)
_WIDE_BIN_SECONDS = 300.0
_FLICKERING_SHARE = 0.25
# A flare that is shorter than this share of a bin is no more than one high bin.
_SHORTEST_DECAY = 0.4
# The decay times before and after its peak within which a flare is drawn.
_REACH = np.array([-15.0, 60.0])


@dataclass(frozen=True)
class Star:
    quiet: Floats
    flares: Floats
    flicker: Floats
    """The factor by which the flares flicker about their smooth course."""
    n_strong: float
    """About how many flares share the star's significance."""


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


def flare_star(rng: Generator, t: Floats, shapes: Sequence[Shape] = ()) -> Star:
    """An active star. Some of its flares take their form from `shapes`."""
    if rng.random() < _BUSY_SHARE[_is_fine(t)] and len(t) >= 40 * STEPS_PER_BIN:
        return _busy_star(rng, t, shapes)
    span = t[-1]
    # Small flares are the commonest, but on a faint star only large ones show.
    is_bright = rng.random() < 0.65
    amplitude = 0.2 * np.exp(rng.gamma(1.8, 0.75) if is_bright else 2 + rng.gamma(1.5, 1.2))
    decay = _decay(rng, t)
    # The observation may miss the rise, or end at the peak.
    has_begun = amplitude > 2 and rng.random() < 0.08
    peak = -decay * rng.uniform(0, 0.7) if has_begun else rng.uniform(0.0, span + 0.1 * decay)
    flares = amplitude * one_flare(rng, t - peak, decay, shapes)

    activity = log_uniform(rng, 0.1, 1.5) * (3 if is_bright else 1) * span / 40e3
    for _ in range(rng.poisson(min(activity, 6.0))):
        flares += (
            amplitude * log_uniform(rng, 0.15, 1.0) * _any_flare(rng, t, _decay(rng, t), shapes)
        )
    for _ in range(rng.poisson(0.35)):  # one flare sets off others
        echo = one_flare(rng, t - peak - decay * rng.uniform(0.5, 3), _decay(rng, t), shapes)
        flares += amplitude * rng.uniform(0.15, 1.0) * echo
    return Star(_quiet_star(rng, t, amplitude), flares, _flicker(rng, t, decay), 1.0)


def _busy_star(rng: Generator, t: Floats, shapes: Sequence[Shape]) -> Star:
    """Many flares with a power law of heights, as on the Sun or a dwarf watched for long."""
    count = round(log_uniform(rng, 4, min(len(t) / STEPS_PER_BIN / 6, 60)))
    index = 1 + log_uniform(rng, 0.6, 4.0)
    heights = log_uniform(rng, 0.1, 1.0 if index < 2.5 else 30) * (1 + rng.pareto(index - 1, count))
    shortest = _shortest_decay(t)
    usual = max(t[-1] / count * log_uniform(rng, 0.02, 0.25), 1.5 * shortest)
    flares = np.zeros(len(t))
    for height in np.minimum(heights, 300):
        decay = log_normal(rng, usual, 0.7, shortest, t[-1] / 3)
        flares += height * _any_flare(rng, t, decay, shapes)
    quiet = _quiet_star(rng, t, 2 * np.median(heights))
    return Star(quiet, flares, np.ones(len(t)), heights.sum() / heights.max())


def solar_star(rng: Generator, t: Floats, shapes: Sequence[Shape] = ()) -> Star:
    """A corona like the active Sun's: a flare every hour or two, most of them small, with the
    power law of heights that GOES measures (Aschwanden & Freeland 2012)."""
    flares, usual = np.zeros(len(t)), log_uniform(rng, 400, 1500)
    for _ in range(1 + rng.poisson(t[-1] / log_uniform(rng, 2000, 7000))):
        height = min(0.2 * (1 + rng.pareto(1.0)), 300)
        decay = log_normal(rng, usual, 0.7, _shortest_decay(t), t[-1] / 3)
        flares += height * _any_flare(rng, t, decay, shapes)
    quiet = np.exp(log_uniform(rng, 0.03, 0.2) * red_noise(rng, t, rng.uniform(2.5, 3.5)))
    return Star(quiet, flares, np.ones(len(t)), 1.0)


def active_star(rng: Generator, t: Floats) -> Star:
    """A corona like those of the flare catalogs, such as that of Pye et al. (2015): a few slow,
    modest flares of like size, on a baseline that drifts nearly as much."""
    amplitude, flares = log_normal(rng, 0.5, 1.0, 0.12, 8.0), np.zeros(len(t))
    for _ in range(1 + rng.poisson(0.8)):
        decay = log_normal(
            rng, 3000.0, 0.7, _shortest_decay(t), max(t[-1] / 2, 2 * _shortest_decay(t))
        )
        rise = decay * log_normal(rng, 0.5, 0.6, 0.1, 2.0)
        peak = rng.uniform(0.0, t[-1] + 0.5 * rise)
        flares += amplitude * log_uniform(rng, 0.6, 1.5) * profile(rng, t - peak, rise, decay)
    drift = min(log_normal(rng, 0.1, 0.5, 0.02, 0.3), amplitude)
    quiet = np.exp(drift * red_noise(rng, t, rng.uniform(2.3, 3.5)))
    if rng.random() < 0.2:  # many of these stars are eclipsing binaries
        quiet *= eclipses(rng, t) ** 0.3
    return Star(quiet, flares, np.ones(len(t)), 1.0)


def scattered_flares(
    rng: Generator,
    time: Floats,
    width: float,
    error: Floats,
    count: int,
    shapes: Sequence[Shape],
    least_sigma: float,
    longest_decay: float = 10_000.0,
) -> Floats:
    """The mean rate in each bin of `count` flares, each of `least_sigma` or more against `error`.

    The bins have the centres `time` and may have gaps. A fifth of the flares have a second peak.
    """
    fine = (
        time[:, None] + width * ((np.arange(STEPS_PER_BIN) + 0.5) / STEPS_PER_BIN - 0.5)
    ).ravel()
    rate, shortest = np.zeros(len(time)), 0.7 * width
    longest = max(min(longest_decay, width * len(time) / 15), 1.5 * shortest)
    for _ in range(count):
        decay = log_uniform(rng, shortest, longest)
        since_peak = fine - rng.choice(fine)
        near = slice(*(STEPS_PER_BIN * time.searchsorted(fine[0] - since_peak[0] + decay * _REACH)))
        flare = one_flare(rng, since_peak[near], decay, shapes)
        if rng.random() < 0.2:
            delay, length = decay * rng.uniform(-1.5, 4), decay * log_uniform(rng, 0.5, 4)
            flare += log_uniform(rng, 0.1, 1) * one_flare(
                rng, since_peak[near] - delay, length, shapes
            )
        own = slice(near.start // STEPS_PER_BIN, near.stop // STEPS_PER_BIN)
        binned = flare.reshape(-1, STEPS_PER_BIN).mean(axis=1)
        sigma = least_sigma * np.exp(rng.exponential(1.1))
        rate[own] += binned * min(sigma, 3000) / (np.linalg.norm(binned / error[own]) + 1e-30)
    return rate


def _flicker(rng: Generator, t: Floats, decay: float) -> Floats:
    """Many flares are a run of episodes, as one loop after another lights up."""
    if rng.random() > _FLICKERING_SHARE:
        return np.ones(len(t))
    return np.exp(rng.uniform(0.1, 0.5) * red_noise(rng, t, rng.uniform(2.5, 4), 2 * decay))


def _is_fine(t: Floats) -> bool:
    return bool(STEPS_PER_BIN * (t[1] - t[0]) < _WIDE_BIN_SECONDS)


def _shortest_decay(t: Floats) -> float:
    return float(_SHORTEST_DECAY * STEPS_PER_BIN * (t[1] - t[0]))


def _decay(rng: Generator, t: Floats) -> float:
    """Most known flares decay in about an hour, but any length that the bins show occurs."""
    shortest, span = min(_shortest_decay(t), t[-1] / 20), t[-1]
    if rng.random() < _ANY_LENGTH_SHARE[_is_fine(t)]:
        return log_uniform(rng, shortest, span / 4)
    return log_normal(rng, 3500.0, 0.9, max(shortest, min(200.0, span / 20)), min(30e3, span / 2))


def one_flare(rng: Generator, since_peak: Floats, decay: float, shapes: Sequence[Shape]) -> Floats:
    if shapes and rng.random() < _REAL_SHAPE_SHARE:
        return shapes[int(rng.integers(len(shapes)))].at(since_peak, decay)
    if rng.random() < _IRREGULAR_SHARE:  # heated for long: a flat top, or a slow rise
        folds = since_peak / (decay * np.where(since_peak < 0, log_uniform(rng, 0.5, 3), 1)) * 1.5
        return np.exp(-(np.abs(folds) ** rng.uniform(1, 4)))
    return profile(rng, since_peak, decay * log_normal(rng, 0.3, 0.7, 0.03, 1.5), decay)


def _any_flare(rng: Generator, t: Floats, decay: float, shapes: Sequence[Shape] = ()) -> Floats:
    return one_flare(rng, t - rng.uniform(-decay, t[-1] + 0.3 * decay), decay, shapes)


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
            quiet += flicker * rng.uniform(0.5, 3.0) * _any_flare(rng, t, _decay(rng, t))
    if rng.random() < 0.07:  # many active stars are close binaries
        quiet *= eclipses(rng, t) ** 0.3
    return quiet
