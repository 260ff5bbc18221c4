"""A made-up stellar catalog of any size, laid out as XMM-Newton's is.

Its numbers are random, so they deflate no better than real ones; the shipped model only names them.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from flarebook.stellar.curves import COUNT_RATE, Curves, offsets_of
from flarebook.stellar.features.declarations import FEATURES, PAPER_FEATURES
from flarebook.stellar.model.classifier import load_model
from flarebook.stellar.results import StellarResults
from flarebook.stellar.settings import StellarSettings

SOURCES_IN_A_FIELD = 70
BIN = 500.0
RANDOM_SHARE = 0.002
RISE, DECAY, HEIGHT = 600.0, 2500.0, 4.0


def generated_results(count, seed=0, *, whole_curves=False):
    """Curves of 100 bins on average, 3% of them candidates. Half have a background subtracted.

    With `whole_curves`, the model is the paper's, which has no deciding excess.
    """
    model = load_model()
    names = PAPER_FEATURES if whole_curves else list(model.names)
    rng = np.random.default_rng(seed)
    catalog = _catalog(count, rng)
    curves = _curves(catalog, rng)
    ids = catalog["curve_id"]
    numeric = [name for name in (*FEATURES, *model.names) if name != "variable"]
    features = pd.DataFrame(rng.random((count, len(numeric)), np.float32), columns=numeric)
    peak = BIN * (catalog["n_bins"] // 3)
    features = features.assign(
        curve_id=ids,
        flux_unit=catalog["mean_rate"],
        FL_CON=1.0,
        FL_DFL=HEIGHT * catalog["candidate"],
        FL_TMAX=peak,
        FL_DT=DECAY,
        FL_RT=RISE,
        deciding_start=6e8 + peak - 2.3 * RISE,
        deciding_peak=6e8 + peak,
        deciding_end=6e8 + peak + 2.3 * DECAY,
    )
    pushes = (rng.random((count, len(names)), np.float32) - np.float32(0.5)) ** 3
    pushes[:, 0] += logit(catalog["probability"]) + 3 - pushes.sum(axis=1)
    shap = pd.DataFrame(pushes, columns=names).assign(curve_id=ids, base_value=-3.0)
    flares = _flares(catalog[catalog["candidate"]], 6e8 + peak[catalog["candidate"]])
    return StellarResults(
        settings=StellarSettings.model_construct(),
        simulated=True,
        trained_on="surveys",
        model=replace(model, search_version=None, usual=None) if whole_curves else model,
        curves=curves,
        catalog=catalog.drop(columns="summary") if whole_curves else catalog,
        features=features,
        shap=shap,
        flares=flares,
        peaks=flares.filter(["curve_id", "flare_number", "t_peak", "amplitude", "rise", "decay"]),
    )


def _summaries(is_flare, rng):
    counts = pd.Series(rng.integers(5, 900, len(is_flare))).astype("str")
    ratio = pd.Series(rng.uniform(1, 9, len(is_flare)).round(1)).astype("str")
    size = " of " + counts + " net counts reaches " + ratio + " times the quiet level. "
    flare = "A flare" + size + "It rises faster than it decays, and the background stays flat."
    other = "An excess" + size + "It is not listed as a flare, mainly because noise explains it."
    return flare.where(is_flare, other)


def _flares(hosts, t_peak):
    amplitude = HEIGHT * hosts["mean_rate"]
    return hosts[["curve_id", "probability", "summary", "ra", "dec", "unit"]].assign(
        flare_number=1,
        t_start=t_peak - 2.3 * RISE,
        t_peak=t_peak,
        t_end=t_peak + 2.3 * DECAY,
        amplitude=amplitude,
        amplitude_err=amplitude / 10,
        baseline=hosts["mean_rate"],
        rise=RISE,
        decay=DECAY,
        fluence=amplitude * (RISE + DECAY),
        significance=10.0,
        plot_bin=BIN,
        n_peaks=1,
        net_counts=amplitude * (RISE + DECAY),
        peak_ratio=1 + HEIGHT,
        false_alarm_probability=1e-9,
        energy_missing="",
        flags="",
    )


def _catalog(count, rng):
    observation, source = np.divmod(np.arange(count), SOURCES_IN_A_FIELD)
    fields = observation[-1] + 1
    # One field in four is observed twice.
    field = observation - (observation % 5 == 4)
    spread = rng.uniform(-0.2, 0.2, (2, fields, SOURCES_IN_A_FIELD))[:, field, source]
    dec = np.degrees(np.arcsin(rng.uniform(-0.999, 0.999, fields)))[field] + spread[0]
    ra = (rng.uniform(0, 360, fields)[field] + spread[1] / np.cos(np.radians(dec))) % 360
    obs_id = pd.Series(rng.choice(10**9, fields, replace=False)).astype("str").str.zfill(10)
    obs_id = obs_id[observation].reset_index(drop=True)
    src_num = pd.Series(source + 1).astype("str")
    probability = expit(rng.normal(-4.7, 2.5, count))
    n_bins = rng.integers(20, 181, fields)[observation]
    rate = 10 ** rng.normal(-2, 0.7, count)
    star = rng.random(count) < 0.2
    gaia = "Gaia DR3 " + pd.Series(rng.integers(10**17, 7 * 10**18, count)).astype("str")
    is_drawn = rng.random(count) < RANDOM_SHARE
    return pd.DataFrame(
        {
            "curve_id": obs_id + "_" + src_num,
            "obs_id": obs_id,
            "src_num": src_num,
            "ra": ra,
            "dec": dec,
            "variable": probability > 0.3,
            "probability": probability,
            "candidate": probability > 0.5,
            "summary": _summaries(probability > 0.5, rng.spawn(1)[0]),
            "offered": np.where(probability > 0.5, "candidate", np.where(is_drawn, "random", "")),
            "offer_chance": np.where(probability > 0.5, 1, RANDOM_SHARE),
            "unit": COUNT_RATE,
            "flags": pd.Series(np.where(rng.random(count) < 0.05, "unfamiliar", ""), dtype="str"),
            "n_bins": n_bins,
            "bin_seconds": BIN,
            "duration": n_bins * BIN,
            "exposure": n_bins * BIN,
            "total_counts": np.round(rate * n_bins * BIN),
            "mean_rate": rate,
            "mjd_start": rng.uniform(51600, 60000, fields)[observation],
            "n_flares": (probability > 0.5).astype(int),
            "star": star,
            "star_name": gaia.where(star),
            "star_separation": np.where(star, rng.uniform(0, 5, count), np.nan),
        }
    )


def _curves(catalog, rng):
    n_bins = catalog["n_bins"].to_numpy()
    offsets = offsets_of(n_bins)

    def by_bin(values):
        return np.repeat(np.asarray(values), n_bins)

    since_start = BIN * (np.arange(offsets[-1]) - by_bin(offsets[:-1]))
    expected = by_bin(catalog["mean_rate"] * BIN)
    flaring = by_bin(catalog["candidate"])
    lag = since_start[flaring] - BIN * by_bin(n_bins // 3)[flaring]
    expected[flaring] *= 1 + HEIGHT * np.exp(-np.abs(lag) / np.where(lag < 0, RISE, DECAY))
    info = catalog[["curve_id", "bin_seconds", "unit"]]
    exposure = np.broadcast_to(BIN, len(expected))
    curves = Curves.from_counts(info, offsets, 6e8 + since_start, rng.poisson(expected), exposure)
    subtracted = by_bin(catalog.index % 2 == 1)
    scatter = 1e-4 * rng.standard_normal(subtracted.sum())
    curves.background[subtracted] = 2e-3 + scatter
    curves.rate[subtracted] -= scatter
    curves.error[subtracted] = np.hypot(curves.error[subtracted], 2e-3 + scatter)
    return curves
