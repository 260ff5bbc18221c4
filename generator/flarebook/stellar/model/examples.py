"""The excesses that a model learns from, each with its quantities and whether it is a flare."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from flarebook.learn.splits import stream
from flarebook.run.arrays import Bools, Floats
from flarebook.stellar.curves import Curves
from flarebook.stellar.model import real_sets
from flarebook.stellar.numerics.scaled import Segments
from flarebook.stellar.read.rebin import joined
from flarebook.stellar.search.declarations import QUANTITIES
from flarebook.stellar.search.find import search
from flarebook.stellar.simulate.flaring import scattered_flares
from flarebook.stellar.simulate.inject import add_rate
from flarebook.stellar.simulate.lookalikes import simulate_lookalikes
from flarebook.stellar.simulate.population import active_stars, simulate_with_truth
from flarebook.stellar.simulate.real_shapes import Shape

# For each 1,000 curves of the general population, the numbers of the other simulated kinds.
_OTHER_KINDS = {
    "active": 200,
    "steady": 3000,
    "disturbed": 500,
    "periodic": 150,
    "recurring": 50,
    "rotating": 30,
    "irregular": 150,
    "solar": 60,
    "giant": 60,
}
_FLARE_SHARE, _FINE_SHARE = 0.35, 0.45
# An excess is a true flare if a true peak lies in it, and true flares give this share of it.
_TRUE_SHARE = 0.35
# A bump in the Sun's true flux is a flare if it rises this far above the valleys on both sides.
_SOLAR_PROMINENCE = 0.15
# An excess is that flare if it peaks within half its own length of it, and within these seconds.
_NEAR_SOLAR_PEAK = 1500.0
_SUN_RATES = (0.03, 0.06, 0.1, 0.2, 0.3, 0.5, 1.0, 3.0, 10.0)
_SUN_BIN_SECONDS = (60.0, 120.0, 240.0)
_RXTE_SHARES = (1.0, 0.03, 0.002)
_BREAKDOWN_RATIO = 3.0
_CHANDRA_HOSTS = 2500
# An unlabelled curve's own excess is taken for noise only if chance gives it this often.
_CHANCE_EXCESS = 1e-3
_KEPT = ["origin", "object", "flare", "false_alarm_probability", *QUANTITIES]


def simulated_examples(seed: int, shapes: Sequence[Shape], task: tuple[int, int]) -> pd.DataFrame:
    """The excesses of one batch of simulated curves, which `task` gives by number and size."""
    number, size = task
    seeds = iter(
        stream(seed, "training", number).integers(2**62, size=1 + len(_OTHER_KINDS)).tolist()
    )
    general = simulate_with_truth(size, next(seeds), _FLARE_SHARE, 0.0, _FINE_SHARE, shapes)
    tables = [_of_known_rates("general", *general)]
    for kind, per_thousand in _OTHER_KINDS.items():
        n = max(size * per_thousand // 1000, 1)
        is_active = kind == "active"
        drawn = (
            active_stars(n, next(seeds))
            if is_active
            else simulate_lookalikes(kind, n, next(seeds), shapes)
        )
        tables.append(_of_known_rates(kind, *drawn))
    return pd.concat(tables, ignore_index=True)[_KEPT]


def real_examples(data: Path, seed: int, shapes: Sequence[Shape], name: str) -> pd.DataFrame:
    """The excesses of the development objects of one of the `REAL_SETS`."""
    return pd.concat(REAL_SETS[name](data, stream(seed, name), shapes), ignore_index=True)[
        _KEPT
    ].astype({"flare": bool})


def _tess(data: Path, rng: Generator, shapes: Sequence[Shape]) -> list[pd.DataFrame]:
    vetted = real_sets.tess_dwarfs(data)
    own = _of_marks("tess", vetted)
    # Only one program's candidates were vetted, so an excess outside them has no label.
    tables = [own.dropna(subset="flare")]
    mirrored = upside_down(vetted.curves)
    tables.append(excesses_of("tess_upside_down", mirrored).assign(flare=False))
    for _ in range(2):
        added = _with_injected("tess", vetted.curves, rng, shapes, 20, 1500.0)
        tables.append(_only_injected(added, own))
    # A mirrored curve has no flare of its own, so all its excesses can be labelled after injection.
    # Its noise teaches that a faint excess need not be a flare, even on a star with many flares.
    for _ in range(2):
        added = _with_injected("tess", mirrored, rng, shapes, 20, 1500.0)
        tables.append(added[~added["flare"]].assign(origin="tess_upside_down"))
    return tables


def _minbar(data: Path, rng: Generator, shapes: Sequence[Shape]) -> list[pd.DataFrame]:
    vetted = real_sets.minbar_bursts(data)
    thinned = (
        replace(vetted, curves=_thinned(vetted.curves, share, rng)) for share in _RXTE_SHARES
    )
    tables = [_of_marks("minbar", each) for each in thinned]
    # A detector's breakdown has the very shape of a burst, so it would only teach doubt of bursts.
    told = [
        table[table["flare"].notna() | (table["peak_ratio"] < _BREAKDOWN_RATIO)] for table in tables
    ]
    return [
        *(table.fillna({"flare": False}) for table in told),
        _only_injected(
            _with_injected("minbar", vetted.curves, rng, shapes, 1.5, 60.0, 12.0), tables[0]
        ),
    ]


def _sun(data: Path, rng: Generator, _: Sequence[Shape]) -> list[pd.DataFrame]:
    from scipy.signal import find_peaks  # slow to import

    flux = real_sets.solar_flux(data).query("not is_held_out")["flux"]
    tops = flux.index[find_peaks(np.log(flux), prominence=np.log1p(_SOLAR_PROMINENCE), wlen=240)[0]]
    tables = []
    for rate, slack in itertools.product(_SUN_RATES, _SUN_BIN_SECONDS):
        curves = joined(real_sets.sun_as_a_star(flux, rate, rng)[0], slack)
        table = excesses_of("sun", replace(curves, unjoined=None))
        reach = np.clip(table["effective_duration"] / 2, 3 * slack, _NEAR_SOLAR_PEAK)
        near = tops.searchsorted(table["t_peak"] + reach) - tops.searchsorted(
            table["t_peak"] - reach
        )
        tables.append(table.assign(flare=near > 0))
    return tables


def _chandra(data: Path, rng: Generator, shapes: Sequence[Shape]) -> list[pd.DataFrame]:
    curves = real_sets.chandra_sources(data)
    hosts = curves.take(np.sort(rng.permutation(len(curves))[:_CHANDRA_HOSTS]))
    own = excesses_of("chandra", hosts).assign(flare=False)
    noise = own[own["false_alarm_probability"] > _CHANCE_EXCESS]
    return [
        noise,
        _only_injected(_with_injected("chandra", hosts, rng, shapes, 0.5, 8000.0, 7.0), own),
    ]


def _xmm(data: Path, rng: Generator, shapes: Sequence[Shape]) -> list[pd.DataFrame]:
    hosts = real_sets.xmm_sources(data)
    own = excesses_of("xmm", hosts).assign(flare=False)
    is_noise = hosts.info["is_steady"].to_numpy()[own["curve"]]
    injected = [
        _only_injected(_with_injected("xmm", hosts, rng, shapes, 1.0, 5000.0, 7.0), own)
        for _ in range(8)
    ]
    return [own[is_noise | (own["false_alarm_probability"] > _CHANCE_EXCESS)], *injected]


def _sgr_a_star(data: Path, _: Generator, __: Sequence[Shape]) -> list[pd.DataFrame]:
    """The published list has only the surest flares, so other excesses have no label."""
    bands = (None, (2.0, 8.0), (2.0, 5.0), (3.5, 8.0))
    tables = (_of_marks("sgr_a_star", real_sets.sgr_a_star(data, band)) for band in bands)
    return [table.dropna(subset="flare").query("significance > 4") for table in tables]


REAL_SETS: dict[str, Callable[[Path, Generator, Sequence[Shape]], list[pd.DataFrame]]] = {
    "tess": _tess,
    "minbar": _minbar,
    "sun": _sun,
    "chandra": _chandra,
    "xmm": _xmm,
    "sgr_a_star": _sgr_a_star,
}


def excesses_of(origin: str, curves: Curves) -> pd.DataFrame:
    """The search's excesses, with their `origin`, `curve_id` and `object`."""
    table = search(curves).excesses
    info = curves.info.iloc[table["curve"]].set_axis(table.index)
    names = {"curve_id": info["curve_id"], "object": info.get("object", info["curve_id"])}
    is_red = info.get("kind", "") == "red_noise"
    return table.assign(origin=np.where(is_red, "red_noise", origin), **names)


def upside_down(curves: Curves) -> Curves:
    """Each curve mirrored about its median. Its noise stays, and its flares become dips."""
    each = Segments(curves.offsets)
    mirrored = 2 * each.spread(each.median(curves.rate)) - curves.rate
    return replace(curves, rate=mirrored, unjoined=None)


def overlaps(excesses: pd.DataFrame, marks: pd.DataFrame, slack: float = 0.0) -> pd.DataFrame:
    """The pairs of an `excess` and a `mark`, by their indices, of which one peaks in the other."""
    own = excesses[["curve_id", "t_start", "t_peak", "t_end"]].rename_axis("excess").reset_index()
    pairs = own.merge(
        marks[["curve_id", "start", "peak", "stop"]].rename_axis("mark").reset_index()
    )
    is_inside = pairs["peak"].between(pairs["t_start"] - slack, pairs["t_end"] + slack)
    is_inside |= pairs["t_peak"].between(pairs["start"] - slack, pairs["stop"] + slack)
    return pairs.loc[is_inside, ["excess", "mark"]]


def _of_marks(origin: str, vetted: real_sets.Vetted) -> pd.DataFrame:
    """Each verdict goes to the most significant excess that it matches. Others have no label."""
    table = excesses_of(origin, vetted.curves)
    slack = vetted.curves.info["bin_seconds"].median()
    pairs = overlaps(table, vetted.marks, slack)
    # A bump in the decay of a flare can be rejected. That is no verdict on the flare itself.
    marks, peaks = vetted.marks.loc[pairs["mark"]], table["t_peak"][pairs["excess"]].to_numpy()
    holds_peak = (marks["start"] - slack <= peaks) & (peaks <= marks["stop"] + slack)
    pairs = pairs[(holds_peak | marks["flare"].fillna(True)).to_numpy(bool)]
    order = np.argsort(-table["significance"][pairs["excess"]].to_numpy(), kind="stable")
    pairs = pairs.iloc[order].drop_duplicates("mark")
    verdicts = vetted.marks["flare"][pairs["mark"]].groupby(pairs["excess"].to_numpy()).max()
    return table.assign(flare=verdicts.reindex(table.index))


def _of_known_rates(origin: str, curves: Curves, flare_rate: Floats) -> pd.DataFrame:
    table = excesses_of(origin, curves)
    return table.assign(flare=_are_true(curves, flare_rate, table))


def _are_true(curves: Curves, flare_rate: Floats, excesses: pd.DataFrame) -> Bools:
    """Whether each excess is a flare, given the true rate of the flares in each bin."""
    owner, width = excesses["curve"].to_numpy(), curves.info["bin_seconds"].to_numpy(float)
    places = curves.owner + 1j * curves.time  # complex numbers sort as pairs do
    first = places.searchsorted(owner + 1j * excesses["t_start"].to_numpy())
    last = places.searchsorted(owner + 1j * excesses["t_end"].to_numpy())
    is_edge = np.diff(curves.owner, prepend=-1, append=-1) != 0
    rises = is_edge[:-1] | (np.diff(flare_rate, prepend=0) > 0)
    is_peak = rises & (is_edge[1:] | (np.diff(flare_rate, append=0) <= 0)) & (flare_rate > 0)
    peaks = np.append(0, np.cumsum(is_peak))
    fluence = np.array([flare_rate[a:b].sum() for a, b in zip(first, last, strict=True)])
    is_large = fluence * width[owner] > _TRUE_SHARE * excesses["fluence"].abs().to_numpy()
    return is_large & (peaks[last] > peaks[first])


def _with_injected(
    origin: str,
    hosts: Curves,
    rng: Generator,
    shapes: Sequence[Shape],
    mean_count: float,
    longest_decay: float,
    least_sigma: float = 5.0,
) -> pd.DataFrame:
    """All excesses of the `hosts` once flares are added. `flare` marks the added ones."""
    rate = np.zeros(len(hosts.time))
    for index, width in enumerate(hosts.info["bin_seconds"]):
        bins = hosts.bins(index)
        error = np.full(bins.stop - bins.start, np.sqrt(np.median(hosts.error[bins] ** 2)))
        count = rng.poisson(mean_count)
        rate[bins] = scattered_flares(
            rng, hosts.time[bins], width, error, count, shapes, least_sigma, longest_decay
        )
    return _of_known_rates(f"{origin}_injected", add_rate(hosts, rate, rng), rate)


def _only_injected(table: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """The injected flares that lie away from the hosts' `own` excesses, whose nature is unknown."""
    notable = own[own["false_alarm_probability"] < _CHANCE_EXCESS]
    notable = notable.assign(
        start=notable["t_peak"], peak=notable["t_peak"], stop=notable["t_peak"]
    )
    return table[table["flare"] & ~table.index.isin(overlaps(table, notable)["excess"])]


def _thinned(curves: Curves, share: float, rng: Generator) -> Curves:
    """The curves as a telescope would count them that catches this share of the photons."""
    if share == 1:
        return curves
    counts = rng.binomial(np.rint(curves.rate.clip(0) * curves.exposure).astype(int), share)
    return Curves.from_counts(curves.info, curves.offsets, curves.time, counts, curves.exposure)
