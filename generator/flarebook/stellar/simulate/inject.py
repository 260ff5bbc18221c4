"""Flares of known size, added to any curves with their photon noise."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.curves import Curves, Events, Photons, offsets_of
from flarebook.stellar.numerics.flare_profile import REACH, mean_rate

RISE_PER_DECAY = 0.25


def inject(curves: Curves, *, amplitude: ArrayLike, decay: ArrayLike, seed: int) -> Curves:
    """Add one flare to each curve; `info` gains `injected_peak`.

    `amplitude` (the peak over the curve's mean rate) and `decay` (the e-folding time in seconds)
    are one number, or one for each curve. The flare rises four times faster than it decays, and
    peaks at a random moment of a measured bin. Curves without bins or flux stay as they are.
    """
    rng, n = np.random.default_rng(seed), len(curves)
    mean = _total(curves, curves.rate * curves.exposure) / (
        _total(curves, curves.exposure) + 1e-300
    )
    peak_bin = curves.offsets[:-1] + (rng.random(n) * curves.n_bins).astype(int)
    offset = rng.uniform(-0.5, 0.5, n) * curves.info["bin_seconds"].to_numpy(float)
    peak = np.where(mean > 0, np.append(curves.time, np.nan)[peak_bin] + offset, np.nan)
    shape = {"amplitude": np.multiply(amplitude, mean), "decay": np.multiply(decay, np.ones(n))}
    flares = pd.DataFrame({"curve": np.arange(n), "t_peak": peak, **shape}).dropna()
    flares["rise"] = RISE_PER_DECAY * flares["decay"]
    flaring = add_flares(curves, flares, int(rng.integers(2**62)))
    return replace(flaring, info=curves.info.assign(injected_peak=peak))


def add_flares(curves: Curves, flares: pd.DataFrame, seed: int) -> Curves:
    """Add flares at the resolution of the input: as photons, or to its own bins.

    `flares` has `curve` (a row of `curves`), `t_peak`, `amplitude` (in the curve's unit), `rise`
    and `decay`. A curve may have any number. Added photons have no energy.
    """
    rng, native = np.random.default_rng(seed), curves.native
    has_photons = curves.has_events[flares["curve"].to_numpy(int)]
    size = _one_count(native)
    expected = _mean_rates(native, flares[~has_photons]) * native.exposure / size[native.owner]
    added, events = rng.poisson(expected).astype(float), curves.events
    if events is not None and has_photons.any():
        events, owner, time = _with_photons(rng, events, flares[has_photons])
        added += np.bincount(_nearest_bins(native, owner, time), minlength=len(added))
    if curves.unjoined is None:
        return replace(_with_counts(curves, added, size), events=events)
    joined = np.bincount(_nearest_bins(curves, native.owner, native.time), added, len(curves.time))
    unjoined = _with_counts(curves.unjoined, added, size)
    return replace(
        _with_counts(curves, joined.astype(float), size), unjoined=unjoined, events=events
    )


def add_rate(curves: Curves, rate: Floats, rng: Generator) -> Curves:
    """Add a mean rate to each bin, with its photon noise. Finer bins and photons are dropped."""
    size = _one_count(curves)
    added = rng.poisson(rate * curves.exposure / size[curves.owner]).astype(float)
    return replace(_with_counts(curves, added, size), unjoined=None, events=None)


def _total(curves: Curves, values: Floats) -> Floats:
    return np.bincount(curves.owner, values, len(curves)).astype(float)


def _one_count(curves: Curves) -> Floats:
    """For each curve, the rate times exposure of one count."""
    counts = _total(curves, curves.counts)
    net, background = (
        _total(curves, np.nan_to_num(rate) * curves.exposure)
        for rate in (curves.rate, curves.background)
    )
    # The background may or may not have been subtracted: without it, the rates follow the counts.
    size = net / np.maximum(counts, 1)
    misfit = np.abs(curves.rate * curves.exposure - size[curves.owner] * curves.counts)
    gross = np.where(_total(curves, misfit) < 0.005 * net, net, net + background)
    # Where counts are not known, the errors tell. In an empty curve, each is that of one count.
    variance = _total(curves, (curves.error * curves.exposure) ** 2)
    from_errors = np.sqrt(variance / np.maximum(curves.n_bins, 1))
    np.divide(variance, gross, out=from_errors, where=gross > from_errors * curves.n_bins)
    return np.where((counts > 0) & (gross > 0), gross / np.maximum(counts, 1), from_errors)


def _mean_rates(curves: Curves, flares: pd.DataFrame) -> Floats:
    """The flares' rate, averaged over each bin."""
    rate, widths = np.zeros(len(curves.time)), curves.info["bin_seconds"].to_numpy(float)
    for curve, peak, amplitude, rise, decay in _rows(flares):
        bins, half = curves.bins(curve), widths[curve] / 2
        reach = [peak - REACH * rise - half, peak + REACH * decay + half]
        near = slice(*(bins.start + curves.time[bins].searchsorted(reach)))
        rate[near] += mean_rate(curves.time[near] - peak, half, amplitude, rise, decay)
    return rate


def _rows(flares: pd.DataFrame) -> list[tuple[int, float, float, float, float]]:
    names = ["curve", "t_peak", "amplitude", "rise", "decay"]
    return list(flares[names].astype({"curve": int}).itertuples(index=False, name=None))


def _with_counts(curves: Curves, added: Floats, size: Floats) -> Curves:
    one_count = size[curves.owner] / curves.exposure
    # An empty bin's error is already that of one count.
    further = np.where(curves.counts == 0, np.maximum(added - 1, 0), added)
    error = np.hypot(curves.error, np.sqrt(further) * one_count)
    rate, counts = curves.rate + added * one_count, curves.counts + added
    return replace(curves, rate=rate, error=error, counts=counts)


def _with_photons(
    rng: Generator, events: Events, flares: pd.DataFrame
) -> tuple[Events, Ints, Floats]:
    """The events with the flares' photons, and the curve and time of each new one."""
    good, drawn = events.good_times, []
    rows = _rows(flares)
    for curve, peak, amplitude, rise, decay in rows:
        count = rng.poisson(amplitude * (rise + decay))
        scale = np.where(rng.random(count) * (rise + decay) < rise, -rise, decay)
        time, own = peak + scale * rng.exponential(size=count), good.of(curve)
        at = np.maximum(good.start[own].searchsorted(time) - 1, 0)
        is_seen = (time > good.start[own][at]) & (time < good.stop[own][at])
        drawn.append(time[is_seen & (rng.random(count) < good.live[own][at])])
    time = np.concatenate(drawn)
    owner = np.repeat([row[0] for row in rows], [len(each) for each in drawn])
    old, n = events.source, len(events.area_ratio)
    owners, times = (
        np.append(np.repeat(np.arange(n), old.lengths), owner),
        np.append(old.time, time),
    )
    order, energy = np.lexsort((times, owners)), np.append(old.energy, np.full(len(time), np.nan))
    source = Photons(offsets_of(np.bincount(owners, minlength=n)), times[order], energy[order])
    return replace(events, source=source), owner, time


def _nearest_bins(curves: Curves, owner: Ints, time: Floats) -> Ints:
    """For each time, the nearest bin of the curve `owner`. Complex numbers sort as pairs do."""
    after = np.searchsorted(curves.owner + 1j * curves.time, owner + 1j * time)
    first, last = curves.offsets[owner], curves.offsets[owner + 1] - 1
    before, after = np.clip(after - 1, first, last), np.clip(after, first, last)
    return np.where(time - curves.time[before] < curves.time[after] - time, before, after)
