"""Simulated curves in which a flare is easy to lose or to imagine.

They hold eclipses, steps, dips, bad data, strict periods or a star's rotation, with and without
flares. Each function gives the curves, and the true rate of the flares in each bin.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.random import Generator

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import Curves
from flarebook.stellar.simulate import telescope, variability
from flarebook.stellar.simulate.draws import log_uniform, red_noise
from flarebook.stellar.simulate.flaring import one_flare, scattered_flares, solar_star
from flarebook.stellar.simulate.real_shapes import Shape
from flarebook.stellar.simulate.telescope import STEPS_PER_BIN, Bins, Window

Drawn = tuple[Window, Bins, Floats]

# The cadences of TESS, and of Kepler and K2, in seconds.
_OPTICAL_CADENCES = (20.0, 60.0, 120.0, 120.0, 120.0, 600.0, 1765.0)


def simulate_lookalikes(
    kind: str, n: int, seed: int, shapes: Sequence[Shape] = ()
) -> tuple[Curves, Floats]:
    """`n` curves of one of the `LOOKALIKES`."""
    rng = np.random.default_rng(seed)
    windows, bins, flares = zip(*(LOOKALIKES[kind](rng, shapes) for _ in range(n)), strict=True)
    info = {
        "curve_id": [f"simulated-{kind}-{seed}-{number}" for number in range(n)],
        "bin_seconds": [window.bin_seconds for window in windows],
    }
    return telescope.as_curves(pd.DataFrame(info), bins), np.concatenate(flares)


def _counted(rng: Generator, window: Window, quiet: Floats, flares: Floats) -> Drawn:
    return window, telescope.count(rng, window, quiet + flares), flares[window.exposure > 0]


def _steady(rng: Generator, _: Sequence[Shape]) -> Drawn:
    window = telescope.draw_window(rng, fine=rng.random() < 0.5)
    rate = np.full(len(window.exposure), log_uniform(rng, 0.03, 1000) / window.bin_seconds)
    if rng.random() < 0.75:
        return _counted(rng, window, rate, 0 * rate)
    bins = telescope.count_net(rng, window, rate, rate * log_uniform(rng, 0.03, 10))
    return window, bins._replace(counts=bins.counts * np.nan), 0 * bins.rate


def _bad_data(rng: Generator, t: Floats) -> Floats:
    """A stretch in which the instrument or the background makes the rate jump about."""
    start, length = rng.uniform(0, t[-1]), t[-1] * log_uniform(rng, 0.02, 0.2)
    noise = red_noise(rng, t, rng.uniform(0.0, 1.6))
    if rng.random() < 0.5:  # each bin has a value of its own
        noise = rng.standard_normal(len(t)).repeat(STEPS_PER_BIN)[: len(t)]
    is_bad = (t > start - length / 2) & (t < start + length / 2)
    return np.exp(is_bad * log_uniform(rng, 0.15, 2.0) * (noise + rng.uniform(-0.5, 1.5)))


def _states(rng: Generator, t: Floats) -> Floats:
    """Abrupt changes between lasting levels, as when a detector is switched on or off."""
    switches = np.sort(rng.uniform(0, t[-1], rng.integers(1, 6)))
    levels = np.exp(log_uniform(rng, 0.05, 0.8) * rng.standard_normal(len(switches) + 1))
    return levels[np.searchsorted(switches, t)]


_DISTURBANCES = (variability.eclipses, variability.dips, variability.step, _bad_data, _states)


def _disturbed(rng: Generator, shapes: Sequence[Shape]) -> Drawn:
    window = telescope.draw_window(rng, fine=rng.random() < 0.6)
    t, level = window.fine_time, log_uniform(rng, 1, 3000) / window.bin_seconds
    shape = np.ones(len(t))
    for _ in range(1 + rng.poisson(0.2)):
        shape *= _DISTURBANCES[rng.integers(len(_DISTURBANCES))](rng, t)
    quiet = level * window.binned(shape)
    error = np.sqrt(np.maximum(quiet, level / 3) / window.bin_seconds)
    count = rng.poisson(0.5)
    flares = scattered_flares(rng, window.time, window.bin_seconds, error, count, shapes, 8.0)
    return _counted(rng, window, quiet, flares)


def _pulses(
    rng: Generator, t: Floats, period: float, duty_cycle: float, fall_over_rise: float = 1.0
) -> Floats:
    """Equal pulses of height 1, which are rounded or flat at the top."""
    phase = ((t / period + rng.random()) % 1 - 0.5) * 2
    distance = np.where(phase < 0, -phase * fall_over_rise, phase) / duty_cycle
    return np.exp(-(np.minimum(distance, 10.0) ** log_uniform(rng, 1.8, 30)))


def _recurring(rng: Generator, _: Sequence[Shape]) -> Drawn:
    """Flares that recur: X-ray bursts, which rise fast and can be very regular, or quasi-periodic
    eruptions, which are nearly symmetric and far above the quiet level."""
    width = log_uniform(rng, 1, 1000)
    window = Window(width, np.full(round(log_uniform(rng, 150, 3000)), width))
    t, counts = window.fine_time, log_uniform(rng, 0.3, 1000)
    contrast = log_uniform(rng, 5, 200) / np.sqrt(counts)
    if rng.random() < 0.4:
        period, contrast = t[-1] / rng.uniform(3, 15), log_uniform(rng, 8, 100)
        decay = max(period * log_uniform(rng, 0.02, 0.15), 0.7 * width)
        rise, power, least_jitter = decay / rng.uniform(1, 1.6), 2, 0.015
    else:
        period = t[-1] / log_uniform(rng, 3, min(len(window.time) / 10, 60))
        decay = max(period * log_uniform(rng, 0.01, 0.1), 0.7 * width)
        rise, power = decay / log_uniform(rng, 2.5, 8), 1
        # Only a resolved shape tells strictly regular bursts from the pulses of a pulsar.
        least_jitter = 0.001 if decay > 2 * width else 0.05
    jitter, scatter = log_uniform(rng, least_jitter, 0.3), log_uniform(rng, 0.01, 0.3)
    flares = np.zeros(len(t))
    for peak in np.arange(rng.uniform(0, period), t[-1], period):
        since = t - peak - period * rng.uniform(-jitter, jitter)
        folds = np.where(since < 0, -since / rise, since / decay)
        flares += rng.lognormal(0, scatter) * np.exp(-(folds**power))
    quiet = np.full(len(window.time), counts / width)
    return _counted(rng, window, quiet, quiet * contrast * window.binned(flares))


def _periodic(rng: Generator, shapes: Sequence[Shape]) -> Drawn:
    """Pulses of a strict period, on which a flare is sometimes added."""
    window = telescope.draw_window(rng, fine=rng.random() < 0.7)
    t, level = window.fine_time, log_uniform(rng, 0.3, 1000) / window.bin_seconds
    height = log_uniform(rng, 5, 500) / np.sqrt(level * window.bin_seconds) * level
    period = log_uniform(rng, 2.5 * window.bin_seconds, max(t[-1] / 3.5, 3 * window.bin_seconds))
    pulses = _pulses(rng, t, period, rng.uniform(0.12, 0.75))
    pulsing = level + height * log_uniform(rng, 0.2, 1) * window.binned(pulses)
    error = np.sqrt(pulsing / window.bin_seconds) + pulsing.std() / 3
    count = rng.poisson(0.2)
    added = scattered_flares(rng, window.time, window.bin_seconds, error, count, shapes, 10.0)
    return _counted(rng, window, pulsing, added)


def _irregular(rng: Generator, _shapes: Sequence[Shape]) -> Drawn:
    """A faint, steady source that brightens several times over for a while, in no usual shape."""
    window = telescope.draw_window(rng, fine=rng.random() < 0.7)
    t, flares = window.fine_time, np.zeros(len(window.fine_time))
    longest = min(6000.0, t[-1] / 8)
    length = log_uniform(rng, min(max(window.bin_seconds, 120), longest / 2), longest)
    contrast = log_uniform(rng, 2, 50)
    level = min(log_uniform(rng, 18, 600) / (2 * length * contrast), 0.05)
    for _ in range(1 + rng.poisson(0.8)):
        since = (t - rng.uniform(0, t[-1])) / length
        folds = np.abs(since) * np.where(since < 0, 1.0, log_uniform(rng, 0.4, 2.5))
        flares += np.exp(-(folds ** log_uniform(rng, 1.3, 6)))
        length *= log_uniform(rng, 0.4, 1.3)
    flares *= np.exp(rng.uniform(0, 0.5) * red_noise(rng, t, rng.uniform(1.5, 3), length))
    return _counted(
        rng, window, np.full(len(window.time), level), level * contrast * window.binned(flares)
    )


def _giant(rng: Generator, shapes: Sequence[Shape]) -> Drawn:
    """One flare of many times the quiet level, on a source that may be measured very precisely."""
    window = telescope.draw_window(rng, fine=rng.random() < 0.6)
    t, level = window.fine_time, log_uniform(rng, 2, 1e5) / window.bin_seconds
    decay = log_uniform(rng, 1.5 * window.bin_seconds, max(t[-1] / 3, 2 * window.bin_seconds))
    since_peak = t - rng.uniform(0.1, 0.8) * t[-1]
    flare = log_uniform(rng, 8, 1000) * window.binned(one_flare(rng, since_peak, decay, shapes))
    quiet = np.exp(log_uniform(rng, 0.001, 0.1) * red_noise(rng, t, rng.uniform(2.5, 4.0)))
    return _counted(rng, window, level * window.binned(quiet), level * flare)


def _solar(rng: Generator, shapes: Sequence[Shape]) -> Drawn:
    """Many small flares, which together are easy to take for red noise."""
    width = log_uniform(rng, 40, 300)
    window = Window(width, np.full(round(log_uniform(rng, 25e3, 70e3) / width), width))
    star, level = solar_star(rng, window.fine_time, shapes), log_uniform(rng, 0.03, 10)
    quiet, flares = (level * window.binned(part) for part in (star.quiet, star.flares))
    return _counted(rng, window, quiet, flares)


def _rotating(rng: Generator, shapes: Sequence[Shape]) -> Drawn:
    """A spotted star as an optical telescope in space sees it, with Gaussian errors."""
    cadence, n = rng.choice(_OPTICAL_CADENCES), round(log_uniform(rng, 800, 4000))
    window, sigma = Window(cadence, np.full(n, cadence)), log_uniform(rng, 1e-4, 0.05)
    t, flux = window.time, np.ones(n)
    angle = 2 * np.pi * t / log_uniform(rng, max(12 * cadence, 7e3), 1e6)
    spots = np.sin(angle + rng.uniform(0, 7)) + rng.random() * np.sin(2 * angle + rng.uniform(0, 7))
    spots *= 1 + rng.uniform(0, 0.3) * red_noise(rng, t, 4.0)
    flux += min(sigma * log_uniform(rng, 0.1, 300), 0.15) * spots
    flux += sigma * log_uniform(rng, 0.05, 1.5) * red_noise(rng, t, rng.uniform(1, 3))
    if rng.random() < 0.2:
        flux *= variability.eclipses(rng, t) ** min(sigma * log_uniform(rng, 1, 100), 0.3)
    if rng.random() < 0.25:  # a pulsating star, whose light may rise fast and fall slowly
        period = log_uniform(rng, 15 * cadence, t[-1] / 4)
        duty_cycle = max(log_uniform(rng, 0.02, 0.75), 3 * cadence / period)
        # Narrow pulses come from an orbit, and are symmetric.
        fall_over_rise = log_uniform(rng, 1, 6) if duty_cycle > 0.3 else 1.0
        pulses = _pulses(rng, window.fine_time, period, duty_cycle, fall_over_rise)
        flux += min(sigma * log_uniform(rng, 4, 300), 1.0) * window.binned(pulses)
    if rng.random() < 0.2:  # the drift of the pointing, which a thruster corrects
        flux += sigma * rng.normal(0, 4) * (t / (12 * cadence * log_uniform(rng, 1, 30)) % 1) ** 2
    if rng.random() < 0.3:
        flux += 5 * sigma * (_bad_data(rng, t) - 1)
    cosmic_rays = rng.integers(n, size=rng.poisson(log_uniform(rng, 0.3, 6)))
    flux[cosmic_rays] += sigma * 3 * np.exp(rng.exponential(0.6, len(cosmic_rays)))
    count = rng.poisson(log_uniform(rng, 1, 25)) * (rng.random() < 0.6)
    error = np.full(n, sigma)
    flares = scattered_flares(rng, t, cadence, error, count, shapes, 4.5, max(1500, 2 * cadence))
    rate, unknown = rng.normal(flux + flares, error), np.full(n, np.nan)
    return window, Bins(t, rate, error, window.exposure, unknown, unknown), flares


LOOKALIKES: dict[str, Callable[[Generator, Sequence[Shape]], Drawn]] = {
    "steady": _steady,
    "disturbed": _disturbed,
    "periodic": _periodic,
    "recurring": _recurring,
    "irregular": _irregular,
    "giant": _giant,
    "solar": _solar,
    "rotating": _rotating,
}
