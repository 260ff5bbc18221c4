"""A population of simulated light curves whose true kinds are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import Curves
from flarebook.stellar.simulate import telescope, variability
from flarebook.stellar.simulate.draws import log_uniform, pick, red_noise
from flarebook.stellar.simulate.flaring import active_star, flare_star
from flarebook.stellar.simulate.real_shapes import Shape
from flarebook.stellar.simulate.telescope import Bins, Window

VARYING_KINDS = {
    "red_noise": 0.62,
    "trend": 0.06,
    "eclipse": 0.04,
    "dips": 0.03,
    "step": 0.05,
    "pulsation": 0.04,
    "scatter": 0.04,
    "dither": 0.03,
    "bad_bin": 0.04,
    "bad_background": 0.05,
}
"""What varies without flaring, and the share of each."""

STEADY_KINDS = {"constant": 0.7, "weak_bump": 0.3}
"""A weak bump is too faint to be told from noise. It stands for the rare chance peaks among the
millions of constant curves in an archive, which no sample of a practical size would hold."""

FLARING_KINDS = ("flare", "active_star")
"""The second is drawn only by `active_stars`."""

VISIBLE_SIGMA = 4.0
"""The least expected significance of a variable source, before any allowance for trials."""

_SHAPES = {
    "red_noise": variability.accretion_noise,
    "trend": variability.trend,
    "eclipse": variability.eclipses,
    "dips": variability.dips,
    "step": variability.step,
    "pulsation": variability.pulsation,
    "scatter": variability.scatter,
    "dither": variability.dither,
}
_COUNTS_PER_BIN = (0.003, 5e4)
_ATTEMPTS = 50
# Proton flares are mostly XMM-Newton's, whose curves come with their background subtracted.
_NET_SHARE = (0.55, 0.85)
_BRIGHT_SHARE, _BRIGHT_SIGMAS = 0.25, (15.0, 500.0)


@dataclass(frozen=True)
class Source:
    flux: Floats
    """For each bin, as a multiple of `level`."""
    without: Floats
    """The same without whatever makes the source its kind."""
    flares: Floats | float = 0.0
    """Its flares alone, without their flicker."""
    n_strong: float = 1.0
    """How many events share its significance."""
    level: float = 1.0
    """Its quiet count rate."""


def simulate(n: int, *, seed: int, flare_share: float = 0.07, steady_share: float = 0.0) -> Curves:
    """`n` simulated curves; `info` holds `flare` and `kind`.

    About `steady_share` of them do not vary. Of the others, most of which pass the test of
    variability, about `flare_share` hold flares.
    """
    return simulate_with_truth(n, seed, flare_share, steady_share)[0]


def simulate_with_truth(
    n: int,
    seed: int,
    flare_share: float,
    steady_share: float,
    fine_share: float = 0.0,
    shapes: Sequence[Shape] = (),
) -> tuple[Curves, Floats]:
    """As `simulate`, with the true rate of the flares in each bin.

    `fine_share` of the curves have bins of 100 s or less, and some flares take `shapes`.
    """
    rng = np.random.default_rng(seed)
    kinds = [draw_kind(rng, flare_share, steady_share) for _ in range(n)]
    windows = [telescope.draw_window(rng, fine=rng.random() < fine_share) for _ in range(n)]
    return _observe_all(rng, seed, kinds, windows, shapes)


def active_stars(n: int, seed: int) -> tuple[Curves, Floats]:
    """As `simulate_with_truth`, for bright coronae in the wide bins of a catalog."""
    rng = np.random.default_rng(seed)
    windows = [telescope.draw_window(rng, log_uniform(rng, 400, 2000)) for _ in range(n)]
    return _observe_all(rng, seed, ["active_star"] * n, windows, ())


def _observe_all(
    rng: Generator, seed: int, kinds: list[str], windows: list[Window], shapes: Sequence[Shape]
) -> tuple[Curves, Floats]:
    observed = [_observe(rng, *each, shapes) for each in zip(windows, kinds, strict=True)]
    info = pd.DataFrame(
        {
            "curve_id": [f"simulated-{seed}-{number}" for number in range(len(kinds))],
            "bin_seconds": [window.bin_seconds for window in windows],
            "flare": [kind in FLARING_KINDS for kind in kinds],
            "kind": kinds,
        }
    )
    flares = [
        (source.level * source.flares * np.ones(len(window.exposure)))[window.exposure > 0]
        for (_, source), window in zip(observed, windows, strict=True)
    ]
    return telescope.as_curves(info, [bins for bins, _ in observed]), np.concatenate(flares)


def draw_kind(rng: Generator, flare_share: float, steady_share: float) -> str:
    if rng.random() < steady_share:
        return pick(rng, STEADY_KINDS)
    return "flare" if rng.random() < flare_share else pick(rng, VARYING_KINDS)


def draw_source(
    rng: Generator, window: Window, kind: str, sky: Floats, shapes: Sequence[Shape] = ()
) -> Source:
    """A source bright enough to show its kind. The background `sky` is a multiple of its level."""
    if kind == "constant":
        counts, flat = (
            log_uniform(rng, 0.01, 3e3 if rng.random() < 0.5 else 10.0),
            np.ones(len(sky)),
        )
        return Source(flat, flat, level=counts / window.bin_seconds)
    for _ in range(_ATTEMPTS):
        source = _draw_shape(rng, window, kind, sky, shapes)
        # Faint sources outnumber bright ones, so most variables are near the limit of detection.
        sigma = VISIBLE_SIGMA * np.exp(rng.gamma(1.5, 0.9)) * np.sqrt(source.n_strong)
        if kind == "weak_bump":
            sigma = rng.uniform(2.0, 3.7)
        elif rng.random() < _BRIGHT_SHARE:  # the targets of observations
            sigma = max(sigma, log_uniform(rng, *_BRIGHT_SIGMAS))
        level = sigma**2 / max(_deviance(source, window.exposure, sky), 1e-9)
        is_plausible = _COUNTS_PER_BIN[0] < level * window.bin_seconds < _COUNTS_PER_BIN[1]
        if is_plausible and (kind not in FLARING_KINDS or _stands_out(source, window)):
            break
    level = np.clip(level, *np.divide(_COUNTS_PER_BIN, window.bin_seconds))
    return replace(source, level=float(level))


def _stands_out(source: Source, window: Window) -> bool:
    """Whether the flare that is seen far exceeds what the quiet star does within an hour."""
    seen = window.exposure > 0.3 * window.exposure.max()
    lag = int(np.clip(3600 / window.bin_seconds, 1, len(seen) // 3))
    change = source.without[lag:] - source.without[:-lag]
    return (source.flux - source.without)[seen].max() > 3 * change.std()


def _deviance(source: Source, exposure: Floats, sky: Floats) -> float:
    """The expected Poisson deviance against the source `without`, for one count a second."""
    shown = (source.flux + sky) * exposure + 1e-12
    level = max(np.dot(source.flux, exposure) / np.dot(source.without, exposure), 0.0)
    plain = (level * source.without + sky) * exposure + 1e-12
    return 2 * float(np.sum(shown * np.log(shown / plain) - shown + plain))


def _draw_shape(
    rng: Generator, window: Window, kind: str, sky: Floats, shapes: Sequence[Shape]
) -> Source:
    t, flat = window.fine_time, np.ones(len(sky))
    if kind in (*FLARING_KINDS, "weak_bump"):
        star = active_star(rng, t) if kind == "active_star" else flare_star(rng, t, shapes)
        quiet = flat if kind == "weak_bump" else window.binned(star.quiet)
        flux = quiet + window.binned(star.flares * star.flicker)
        source = Source(flux, quiet, window.binned(star.flares), star.n_strong)
    elif kind == "bad_bin":
        source = Source(_bad_bins(rng, window), flat)
    elif kind == "bad_background":
        left_over = rng.choice([-1, 1, 1]) * rng.uniform(0.05, 0.4) * (sky - sky.min())
        source = Source(1 + left_over, flat)
    else:
        source = Source(window.binned(_SHAPES[kind](rng, t)), flat)
    if kind == "weak_bump":
        return source
    blemish = window.binned(_blemish(rng, t, with_noise=kind not in (*FLARING_KINDS, "red_noise")))
    return replace(source, flux=source.flux * blemish, without=source.without * blemish)


def _blemish(rng: Generator, t: Floats, *, with_noise: bool) -> Floats:
    """No real source is of one pure kind, and no instrument is perfectly steady."""
    flux = np.ones(len(t))
    if with_noise and rng.random() < 0.5:
        flux *= np.exp(log_uniform(rng, 0.01, 0.12) * red_noise(rng, t, rng.uniform(1.0, 2.5)))
    if rng.random() < 0.15:
        flux *= np.exp(log_uniform(rng, 0.01, 0.12) * rng.standard_normal(len(t)))
    if rng.random() < 0.04:
        flux *= variability.dither(rng, t) ** 0.3
    return flux


def _bad_bins(rng: Generator, window: Window) -> Floats:
    """Cosmic-ray afterglows, flickering pixels, and exposures that are wrong at an edge."""
    seen = np.flatnonzero(window.exposure)
    flux = np.ones(len(window.exposure))
    for _ in range(1 + rng.poisson(0.25)):
        where = rng.choice(seen[[0, -1]] if rng.random() < 0.35 else seen)
        flux[where] = 1 + log_uniform(rng, 0.2, 500) if rng.random() < 0.75 else rng.uniform(0, 0.7)
    return flux


def _observe(
    rng: Generator, window: Window, kind: str, shapes: Sequence[Shape]
) -> tuple[Bins, Source]:
    is_spoiled = kind == "bad_background"
    is_net = rng.random() < _NET_SHARE[is_spoiled]
    sky = np.full(len(window.exposure), log_uniform(rng, 0.1 if is_spoiled else 0.003, 1.5))
    if is_spoiled or rng.random() < 0.3:
        sky *= telescope.proton_flares(rng, window)
    if is_net:
        source = draw_source(rng, window, kind, sky, shapes)
        bins = telescope.count_net(rng, window, source.level * source.flux, source.level * sky)
        # Most files give a rate and its error, and not the counts behind them.
        return bins if rng.random() < 0.3 else bins._replace(counts=bins.counts * np.nan), source
    # Plain counts cannot tell what is left of a background flare from the source's own photons.
    source = draw_source(rng, window, kind, sky if is_spoiled else 0 * sky, shapes)
    return telescope.count(rng, window, source.level * np.maximum(source.flux, 0)), source
