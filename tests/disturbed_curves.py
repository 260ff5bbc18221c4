"""A plain flare hours away from something else. No code is shared with the simulator."""

import numpy as np
import pandas as pd

from flarebook.stellar.curves import Curves, offsets_of

SPAN = 60_000.0


def eclipse(rng, t, at):
    depth, half = rng.uniform(0.5, 0.98), rng.uniform(1500, 5000)
    return 1 - depth * np.clip((half - np.abs(t - at)) / rng.uniform(50, 600), 0, 1)


def step(rng, t, at):
    return np.where((t > at) == (rng.random() < 0.5), rng.uniform(1.4, 3), 1.0)


def dips(rng, t, at):
    centres, widths = at + rng.uniform(-5000, 5000, (2, 5))[0], rng.uniform(150, 700, 5)
    inside = np.abs(t[:, None] - centres) < widths
    return np.prod(1 - inside * rng.uniform(0.4, 0.9, 5), axis=1)


def bad_data(rng, t, at):
    is_bad = np.abs(t - at) < rng.uniform(2500, 5000)
    return np.where(is_bad, rng.uniform(0, rng.uniform(2, 6), len(t)), 1.0)


DISTURBANCES = (eclipse, step, dips, bad_data)


def disturbed_curves(n, seed, disturbance, *, with_flare):
    """`n` curves in bins of 100 or 500 s. `info.t_peak` is the time of a flare of 15σ or more."""
    rng, times, counts, rows = np.random.default_rng(seed), [], [], []
    for number in range(n):
        width, level = rng.choice([100.0, 500.0]), np.exp(rng.uniform(np.log(0.05), np.log(3)))
        t, side = np.arange(width / 2, SPAN, width), rng.choice([-1, 1])
        peak, at = (SPAN / 2 + way * side * rng.uniform(10e3, 18e3) for way in (1, -1))
        decay = rng.uniform(600, 2000)
        fine = (t[:, None] + width * np.linspace(-0.45, 0.45, 10)) - peak
        flare = np.exp(np.where(fine < 0, 5 * fine, -fine) / decay).mean(axis=1)
        height = max(rng.uniform(1.5, 5) * level, 30 * np.sqrt(level / decay))
        rate = (level + with_flare * height * flare) * disturbance(rng, t, at)
        times.append(t)
        counts.append(rng.poisson(rate * width))
        rows.append((f"{disturbance.__name__}-{number}", width, peak))
    info = pd.DataFrame(rows, columns=["curve_id", "bin_seconds", "t_peak"])
    lengths = [len(t) for t in times]
    exposure = np.repeat(info["bin_seconds"], lengths)
    return Curves.from_counts(
        info, offsets_of(lengths), np.concatenate(times), np.concatenate(counts), exposure
    )
