"""Simulated flares of known parameters, as bins of any width or as photons."""

import numpy as np
import pandas as pd

from flarebook.stellar.curves import Curves, Events, GoodTimes, Photons, offsets_of
from flarebook.stellar.numerics.resolution import with_photons_binned
from flarebook.stellar.pipeline import find_flares, score_curves
from flarebook.stellar.simulate.inject import add_flares

MEASURED = ("t_start", "t_peak", "t_end", "amplitude", "rise", "decay", "fluence", "baseline")


def event_curves(times, spans):
    """One event list for each array of `times`, each seen from 0 to its one of `spans`."""
    n, time = len(times), np.concatenate(times)
    source = Photons(offsets_of([len(each) for each in times]), time, time * np.nan)
    good = GoodTimes(np.arange(n + 1), np.zeros(n), np.ones(n) * spans, np.ones(n))
    events = Events(source, good, Photons.empty(n), np.full(n, np.nan))
    info = pd.DataFrame({"curve_id": [f"events-{k}" for k in range(n)], "bin_seconds": 500.0})
    empty = Curves(info, np.zeros(n + 1, np.int64), *np.empty((6, 0)), events=events)
    binned = with_photons_binned(empty, np.full(n, 500.0))
    return Curves(info, binned.offsets, *binned.columns(), events=events)


def binned(events, seconds):
    return with_photons_binned(events, np.full(len(events), float(seconds)))


def recovered(n, seed, bin_seconds=None, *, peaks=False):
    """One flare in each of `n` steady curves: the truths, and what was found nearest to each.

    The curves are event lists, or binned at `bin_seconds`. Flares have 100 to 10,000 counts.
    With `peaks`, the rows are fitted peaks. Only those start and end at 10% of the peak, so only
    then does the truth have `t_start` and `t_end`.
    """
    rng, span = np.random.default_rng(seed), 50e3

    def spread(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high), n))

    truth = pd.DataFrame({"curve": np.arange(n), "t_peak": rng.uniform(12e3, 25e3, n)})
    truth["decay"] = spread(500, 4000)
    truth["rise"] = truth["decay"] * spread(0.15, 0.6)
    truth["fluence"] = spread(100, 10_000)
    truth["amplitude"] = truth["fluence"] / (truth["rise"] + truth["decay"])
    truth["baseline"] = truth["amplitude"] / spread(2, 50)
    if peaks:
        truth["t_start"] = truth["t_peak"] - np.log(10) * truth["rise"]
        truth["t_end"] = truth["t_peak"] + np.log(10) * truth["decay"]
    quiet = event_curves(
        [np.sort(rng.uniform(0, span, k)) for k in rng.poisson(truth["baseline"] * span)], span
    )
    curves = add_flares(quiet, truth, seed)
    found = find_flares(binned(curves, bin_seconds) if bin_seconds else curves, peaks=peaks)
    found = found.sort_values("significance").groupby("curve_id").last(skipna=False)
    return truth, found.reindex(curves.info["curve_id"]).reset_index()


def coverage(truth, found):
    """For each quantity with a truth, the share of the stated errors that hold it."""
    names = [name for name in MEASURED if name in truth]
    pulls = pd.DataFrame(
        {name: (found[name] - truth[name]) / found[f"{name}_err"] for name in names}
    )
    return (pulls.abs() <= 1).sum() / pulls.count()


def by_resolution(events, widths=(1, 10, 100)):
    """The probability of each event list, as it is and in bins of each width."""
    forms = {"events": events} | {width: binned(events, width) for width in widths}
    return pd.DataFrame({name: score_curves(form)["probability"] for name, form in forms.items()})
