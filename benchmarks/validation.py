"""The checks on the manual's validation page, with the model that ships in the package.

python -m benchmarks.validation DATA [CHECK...]
"""

import argparse
import itertools
import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.stats import bayesian_blocks
from benchmarks import vetted_flares as vetted
from benchmarks.harness import timed
from sklearn.metrics import precision_recall_curve
from tests import injected_flares as injected
from tests import unseen_curves as unseen
from tests.curve_shapes import with_counts
from tests.disturbed_curves import DISTURBANCES, disturbed_curves
from tests.sun_as_a_star import Sun, observe_sun

from flarebook.stellar.curves import Curves
from flarebook.stellar.features.measure import measure
from flarebook.stellar.numerics.scaled import scale
from flarebook.stellar.pipeline import BATCH_CURVES, find_flares, score_curves
from flarebook.stellar.read.load import load_curves
from flarebook.stellar.search.counts import search_counts

SEED = 2027
PAPER_SHARE, PAPER_PRECISION, PAPER_RECALL = 0.07, 0.334, 0.895
BLOCKS_P0 = 0.05


def read(paths: object, **options: object) -> Curves:
    return load_curves(paths, **options)[0]


def judged(curves: Curves, *, with_cut: bool = False) -> pd.DataFrame:
    """The rows of `score` with each curve's `kind`, and perhaps the verdict of the simple cut."""

    rows = score_curves(curves).join(curves.info.filter(["kind", "obs_id"]))
    return rows.assign(cut=measure(curves)["F_NSIGMA_FLCON"] > 5) if with_cut else rows


def listing(*parts: Curves) -> str:
    curves = Curves.concat(parts)
    table, flares = judged(curves, with_cut=True), find_flares(curves)["curve_id"].value_counts()
    table["flares"] = flares.reindex(table["curve_id"], fill_value=0).to_numpy()
    names = ["curve_id", "variable", "cut", "probability", "flares", "flags"]
    total = f"{table['candidate'].sum()} candidates of {len(table)}; the cut {table['cut'].sum()}"
    return f"{table[names].round(2).to_string(index=False)}\n{total}"


def block_peaks(curves: Curves) -> pd.DataFrame:
    """The centres of those of astropy's Bayesian blocks that are higher than both neighbours."""
    native, peaks = curves.native, []
    roots = 2 * np.sqrt(search_counts(scale(native)).counts + 3 / 8)
    for index, name in enumerate(native.info["curve_id"]):
        bins = native.bins(index)
        is_whole = native.exposure[bins] > 0.9 * np.median(native.exposure[bins])
        t, x = native.time[bins][is_whole], roots[bins][is_whole]
        edges = bayesian_blocks(t, x, 1.0, fitness="measures", p0=BLOCKS_P0)
        level = np.histogram(t, edges, weights=x)[0] / np.histogram(t, edges)[0]
        tops = 1 + np.flatnonzero((level[1:-1] > level[:-2]) & (level[1:-1] > level[2:]))
        peaks += [(name, (edges[top] + edges[top + 1]) / 2) for top in tops]
    return pd.DataFrame(peaks, columns=["curve_id", "t_peak"])


def beside_blocks(
    curves: Curves, describe: Callable[[pd.DataFrame], str], *, peaks: bool = False
) -> str:
    find_flares(curves.take([0]))  # compiles
    lines = []
    for name, search in (
        ("Flarebook", partial(find_flares, peaks=peaks)),
        ("Bayesian blocks", block_peaks),
    ):
        start = time.process_time()
        reports = search(curves)
        each = 1000 * (time.process_time() - start) / len(curves)
        lines.append(f"{name}: {describe(reports)}; {each:.1f} ms a curve")
    return "\n".join(lines)


def _in_curves(reports: pd.DataFrame) -> str:
    return f"{len(reports)} flares in {reports['curve_id'].nunique()} curves"


def sun(data: Path) -> str:
    """Three draws of the photons, on the development days and on the held-out ones."""
    lines = []
    for is_held_out, seed in itertools.product((False, True), SEED + np.arange(3)):
        star = observe_sun(data.parent, seed, is_held_out)
        result = beside_blocks(star.curves, partial(_on_the_sun, star), peaks=True)
        lines.append(f"{'Held out' if is_held_out else 'Development'}:\n{result}")
    return "\n".join(lines)


def _on_the_sun(star: Sun, reports: pd.DataFrame) -> str:
    found, false = star.found(reports), star.false(reports)
    return f"found {found.sum()} of {len(found)}, false {false.sum()} of {len(false)}"


def galaxy(data: Path) -> str:
    curves = read(data / "agn-1es1927" / "*0.3-10.0*")
    return f"{listing(curves)}\n{beside_blocks(curves, _in_curves)}"


def red_noise(_: Path) -> str:
    """Variable damped random walks, which the simulator does not make."""
    curves = unseen.unseen_curves(2000, SEED, (unseen.wandering,))
    table = judged(curves).query("variable")
    share = f"{table['candidate'].sum()} of {len(table)} are candidates"
    return f"{share}\n{beside_blocks(curves.take(table.index), _in_curves)}"


def cameras_and_bursts(data: Path) -> str:
    return listing(read([data / "gsn069-cameras", data / "fast-transients/*lc*"]))


def resolutions(_: Path) -> str:
    table = injected.by_resolution(injected.event_curves(*unseen.photon_lists(450, SEED)))
    agree = table.max(axis=1) - table.min(axis=1) <= 0.1
    return f"{agree.mean():.1%} of {len(table)} agree within 0.1 as events and at 1, 10 and 100 s"


def errors(_: Path) -> str:
    """The share of the 1σ errors that hold the truth."""
    found = {
        (width or "events", "peaks" if peaks else "flares"): injected.recovered(
            1000, SEED, width, peaks=peaks
        )
        for width, peaks in itertools.product((None, 500), (False, True))
    }
    return str(
        pd.DataFrame({name: injected.coverage(*pair) for name, pair in found.items()}).round(3)
    )


def million_photons(_: Path) -> str:
    t, rng = np.arange(1e5), np.random.default_rng(SEED)
    rates = {"one flare": 8 + 100 * np.exp(-np.abs(t - 3e4) / 1000)}
    rates["flickering"] = 9 * np.exp(0.5 * unseen.damped_walk(rng, t, 30 * unseen.STEP))
    lines = []
    for name, rate in rates.items():
        events = injected.event_curves([unseen.photons(rng, rate, 1.0)], 1e5)
        start = time.process_time()
        find_flares(events)
        lines.append(f"{name}: {events.counts.sum():,.0f} in {time.process_time() - start:.2f} s")
    return "\n".join(lines)


def pye(data: Path) -> str:
    return listing(read(data / "xmm-pye2015" / "*.fits"))


def hard_negatives(data: Path) -> str:
    folder = data / "hard-negatives"
    return listing(read([folder, folder / "GSN069"]))


def flare_stars(data: Path) -> str:
    folder = data / "flare-stars"
    return listing(
        read([folder / "EVLac_*_src_*.fits", folder / "COUP551.dat"]),
        read(folder / "TIC277539431", columns={"rate": "events_minus_bkg", "error": "std"}),
    )


def chandra(data: Path) -> str:
    folder = data / "chandra-galaxies"
    table = judged(read(folder / "curves.parquet", sources=folder / "sources.parquet"))
    totals = table[["variable", "candidate"]].sum().to_dict()
    top = table.query("candidate")[["curve_id", "obs_id", "variable", "probability", "flags"]]
    scored = f"{table['probability'].count()} of {len(table)} scored"
    return f"{top.round(2).to_string(index=False)}\n{scored}: {totals}"


def other_sources(data: Path) -> str:
    stars = ("more-formats/UVCet_events.csv",)
    accreting = ("more-formats/cenx3_low.txt", "formats/std2_*", "formats/M51_*", "xmm-pps/*.FIT")
    return "\n".join(listing(read(data / name)) for name in (*stars, *accreting))


def disturbances(_: Path) -> str:
    """A plain flare hours from something else, and that thing alone."""
    lines = []
    for kind in DISTURBANCES:
        flaring, alone = (
            disturbed_curves(400, SEED, kind, with_flare=has) for has in (True, False)
        )
        found = find_flares(flaring).merge(flaring.info, on="curve_id", suffixes=("", "_true"))
        is_right = (found["t_peak"] - found["t_peak_true"]).abs() < 1000
        false = find_flares(alone)["curve_id"].nunique()
        lines.append(
            f"{kind.__name__}: {found['curve_id'][is_right].nunique()} of 400 found; alone {false}"
        )
    return "\n".join(lines)


def random_walks(_: Path) -> str:
    rng = np.random.default_rng(SEED)
    counts = rng.poisson(500 * np.exp(np.cumsum(rng.normal(0, 0.03, (400, 100)), axis=1)))
    return _in_curves(find_flares(with_counts(counts))) + " of 400"


def false_alarms(_: Path) -> str:
    """The share of steady curves with an excess below each false-alarm probability."""
    rng, shares = np.random.default_rng(SEED), {}
    for n_bins, level in itertools.product((10, 100, 1000), (0.3, 3, 300)):
        n = 10_000 if n_bins < 1000 else 3000
        rows = find_flares(with_counts(rng.poisson(level, (n, n_bins))), all=True)
        least = rows.groupby("curve_id")["false_alarm_probability"].min()
        shares[n_bins, level] = {limit: (least < limit).sum() / n for limit in (0.1, 0.01)}
    return str(pd.DataFrame(shares).T.round(4))


def speed(data: Path) -> str:
    """CPU time for curves that have been read."""
    tess = read(data.parent / "optical/guenther-2020/curves")
    dwarfs = read(data.parent / "optical/tess-ucd/curves.parquet")
    rng = np.random.default_rng(SEED)
    t = (np.arange(100 * unseen.STEPS) + 0.5) * unseen.STEP
    flux = [source(rng, t)[:: unseen.STEPS] for source in (unseen.flaring, unseen.wandering) * 1000]
    variable = with_counts(rng.poisson(100 * np.maximum(flux, 0)))
    lines = []
    for name, work, curves in (
        ("flares, bright TESS stars", find_flares, tess),
        ("flares, TESS dwarfs", find_flares, dwarfs),
        ("score, variable curves of 100 bins", score_curves, variable),
    ):
        work(curves.take([0]))  # compiles
        lines.append(f"{name}: {1000 * timed(partial(work, curves))[1] / len(curves):.2f} ms")
    return "\n".join(lines)


def constants(_: Path) -> str:
    table = judged(unseen.constant_curves(100_000, SEED))
    return f"of {len(table)}: {table[['variable', 'candidate']].sum().to_dict()}"


def constant_events(_: Path, count: int = 20_000) -> str:
    """Such sources as event lists."""
    rng, tables = np.random.default_rng(SEED), []
    for _ in range(count // BATCH_CURVES):
        spans = [unseen.BIN * int(unseen.spread(rng, 10, 280)) for _ in range(BATCH_CURVES)]
        rates = [np.array([unseen.spread(rng, 0.2, 500) / unseen.BIN]) for _ in spans]
        times = [unseen.photons(rng, *each) for each in zip(rates, spans, strict=True)]
        tables.append(judged(injected.event_curves(times, np.array(spans))))
    table = pd.concat(tables)
    return f"of {len(table)}: {table[['variable', 'candidate']].sum().to_dict()}"


def unseen_shapes(_: Path) -> str:
    """Variable curves, weighted to 7% flares and to the paper's rate of false alarms by the cut."""
    families = ((unseen.flaring,), unseen.FOOL_THE_CUT, unseen.SPARE_THE_CUT)
    flares, hard, easy = (
        judged(unseen.unseen_curves(n, SEED + n, sources), with_cut=True).query("variable")
        for n, sources in zip((1500, 4000, 2500), families, strict=True)
    )
    false_alarms = PAPER_SHARE * PAPER_RECALL * (1 / PAPER_PRECISION - 1) / (1 - PAPER_SHARE)
    mix = (false_alarms - easy["cut"].mean()) / (hard["cut"].mean() - easy["cut"].mean())
    kinds = pd.concat([flares, hard, easy]).groupby("kind")["candidate"].agg(["size", "mean"])
    return "\n".join(
        [str(kinds.round(3)), *(_scores(flares, hard, easy, share) for share in (mix, 1.0))]
    )


def _scores(flares: pd.DataFrame, hard: pd.DataFrame, easy: pd.DataFrame, mix: float) -> str:
    shares = (PAPER_SHARE, (1 - PAPER_SHARE) * mix, (1 - PAPER_SHARE) * (1 - mix))
    parts = zip((flares, hard, easy), shares, strict=True)
    table = pd.concat(part.assign(weight=share / len(part)) for part, share in parts)
    is_flare, weight = table["kind"] == "flaring", table["weight"]
    lines = [f"with {mix:.1%} of the non-flares of the kinds that fool the cut:"]
    for name in ("cut", "candidate"):
        hits, chosen = weight[table[name] & is_flare].sum(), weight[table[name]].sum()
        lines.append(f"  {name}: precision {hits / chosen:.3f}, recall {hits / PAPER_SHARE:.3f}")
    precision, recall, _ = precision_recall_curve(
        is_flare, table["probability"], sample_weight=weight
    )
    lines.append(
        f"  precision at {PAPER_RECALL} recall: {precision[recall >= PAPER_RECALL][-1]:.3f}"
    )
    return "\n".join(lines)


CHECKS = {
    check.__name__: check
    for check in (
        *(vetted.tess, vetted.guenther, vetted.minbar, vetted.sgra, vetted.ranking, sun, galaxy),
        *(pye, flare_stars, hard_negatives, cameras_and_bursts, other_sources, chandra),
        *(disturbances, unseen_shapes, red_noise, random_walks, resolutions, errors, false_alarms),
        *(million_photons, speed, constants, constant_events),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds `xray` and `optical`")
    parser.add_argument("checks", nargs="*", help=f"any of {', '.join(CHECKS)} (default: all)")
    arguments = parser.parse_args()
    logging.getLogger("flarebook").setLevel(logging.ERROR)
    for name in arguments.checks or CHECKS:
        print(f"## {name}\n{CHECKS[name](arguments.data / 'xray')}\n", flush=True)
