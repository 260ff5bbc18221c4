"""A test population that shares no code, no flare profile and no noise process with the simulator.

Curves are plain counts in 500 s bins, as long as XMM-Newton observations. The parameters were set
by looking at the simple cut alone, so that it scores about as it does in Pasquato et al. 2026.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import loguniform

from flarebook.stellar.curves import Curves, offsets_of

BIN = 500.0
STEPS = 5
STEP = BIN / STEPS


def spread(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def norris(x, rng):
    """The pulse of gamma-ray bursts (Norris et al. 2005); `x` is in decay times from the start."""
    sharpness, x = spread(rng, 0.02, 0.6), np.maximum(x, 1e-9)
    return np.exp(2 * np.sqrt(sharpness) - sharpness / x - x)


def power_law_tail(x, rng):
    """A raised-cosine rise, then a decay as a power of time."""
    rise, index = spread(rng, 0.1, 0.8), rng.uniform(1.5, 4)
    rising = np.sin(np.pi / 2 * np.clip(x / rise, 0, 1)) ** 2
    return rising * (1 + np.maximum(x - rise, 0) / index) ** -index


def triangle(x, rng):
    rise = spread(rng, 0.1, 0.8)
    return np.interp(x, [0, rise, rise + 2], [0, 1, 0])


def damped_walk(rng, t, memory):
    """An Ornstein-Uhlenbeck process of deviation 1."""
    keep = np.exp(-STEP / memory)
    kicks = rng.normal(0, np.sqrt(1 - keep**2), len(t))
    kicks[0] = rng.normal()
    return lfilter([1], [1, -keep], kicks)


def flaring(rng, t):
    flux = 1 + rng.uniform(0, 0.12) * damped_walk(rng, t, spread(rng, 3e3, 5e4))
    # As in the paper's sample, one flaring curve in six has more than one flare.
    for _ in range(rng.choice([1, 2, 3], p=[0.83, 0.12, 0.05])):
        decay = min(spread(rng, 600, 8000), t[-1] / 4)
        x = (t - rng.uniform(-0.03, 0.95) * t[-1]) / decay
        flux += spread(rng, 0.5, 15) * rng.choice([norris, power_law_tail, triangle])(x, rng)
    return flux


def wandering(rng, t):
    noise = damped_walk(rng, t, spread(rng, 1e3, 5e4))
    return np.exp(spread(rng, 0.08, 0.6) * noise)


def quasi_periodic(rng, t):
    """A damped oscillator, driven by noise."""
    period = spread(rng, 2e3, 3e4)
    pole = np.exp(STEP / period * (2j * np.pi - np.pi / rng.uniform(1, 8)))
    noise = lfilter([1], [1, -pole], rng.normal(size=2 * len(t)))[len(t) :].real
    return np.exp(spread(rng, 0.08, 0.4) * noise / noise.std())


def switching(rng, t):
    """Two states, and a few switches between them."""
    switches = np.sort(rng.uniform(0, t[-1], rng.integers(1, 5)))
    return 1 + spread(rng, 0.2, 2) * ((np.searchsorted(switches, t) + rng.integers(2)) % 2)


def drifting(rng, t):
    return (1 + t / t[-1] * spread(rng, 1, 20)) ** (rng.choice([-1, 1]) * spread(rng, 0.1, 0.8))


def transiting(rng, t):
    """Round-bottomed transits."""
    period = spread(rng, 5e3, 1e5)
    x = ((t / period + rng.random()) % 1 - 0.5) / rng.uniform(0.03, 0.15)
    return 1 - rng.uniform(0.3, 1) * np.sqrt(np.maximum(1 - x**2, 0))


def sawtooth(rng, t):
    phase = (t / spread(rng, 700, 6000) + rng.random()) % 1
    return 1 + spread(rng, 0.2, 1.5) * (phase if rng.random() < 0.5 else 1 - phase)


def overdispersed(rng, t):
    """Negative-binomial counts."""
    shape = spread(rng, 4, 100)
    return rng.gamma(shape, 1 / shape, len(t) // STEPS).repeat(STEPS)


FOOL_THE_CUT = (wandering, wandering, quasi_periodic, switching, drifting)
SPARE_THE_CUT = (transiting, sawtooth, overdispersed)


def unseen_curves(n, seed, sources):
    """`n` curves, each from one of the functions `sources`. `info.kind` is its name."""
    rng = np.random.default_rng(seed)
    chosen, counts = rng.choice(sources, n), []
    for source in chosen:
        t = (np.arange(STEPS * int(spread(rng, 20, 260))) + 0.5) * STEP
        flux = np.maximum(source(rng, t), 0).reshape(-1, STEPS).mean(axis=1)
        counts.append(rng.poisson(spread(rng, 2, 500) * flux))
    return _curves(counts, [source.__name__ for source in chosen])


def constant_curves(n, seed):
    """Poisson counts at 0.2 to 500 a bin."""
    rng = np.random.default_rng(seed)
    levels = loguniform.rvs(0.2, 500, size=n, random_state=rng)
    return _curves([rng.poisson(level, int(spread(rng, 10, 280))) for level in levels], "constant")


def _curves(counts, kinds):
    ids = [f"unseen-{number}" for number in range(len(counts))]
    info = pd.DataFrame({"curve_id": ids, "bin_seconds": BIN, "kind": kinds})
    time = np.concatenate([np.arange(len(each)) * BIN for each in counts])
    offsets = offsets_of([len(each) for each in counts])
    return Curves.from_counts(info, offsets, time, np.concatenate(counts), np.full(len(time), BIN))


def photons(rng, rate, step):
    """Arrival times for a rate on an even grid."""
    counts = rng.poisson(rate * step)
    return np.sort((np.repeat(np.arange(len(rate)), counts) + rng.random(counts.sum())) * step)


def photon_lists(n, seed):
    """The arrival times and spans of flaring, wandering and steady sources in turn."""
    rng, times, spans = np.random.default_rng(seed), [], []
    for number in range(n):
        t = (np.arange(int(spread(rng, 100, 600))) + 0.5) * STEP
        flux = (flaring, wandering, lambda _, t: t**0)[number % 3](rng, t)
        fine = np.interp(np.arange(len(t) * 10) * 10.0 + 5, t, np.maximum(flux, 0))
        times.append(photons(rng, spread(rng, 0.004, 1) * fine, 10.0))
        spans.append(len(t) * STEP)
    return times, np.array(spans)
