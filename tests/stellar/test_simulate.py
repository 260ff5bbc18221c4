from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from flarebook.stellar.curves import BIN_FIELDS
from flarebook.stellar.read.load import load_curves
from flarebook.stellar.read.rebin import joined
from flarebook.stellar.simulate.demo import write_demo
from flarebook.stellar.simulate.draws import red_noise
from flarebook.stellar.simulate.inject import add_flares, inject
from flarebook.stellar.simulate.population import STEADY_KINDS, VARYING_KINDS, simulate
from flarebook.stellar.simulate.real_shapes import read_shapes
from injected_flares import binned, event_curves
from unseen_curves import constant_curves, photons


@pytest.fixture(scope="module")
def population():
    return simulate(1500, seed=0, flare_share=0.3, steady_share=0.25)


def test_curves_are_sound_and_of_every_kind(population):
    assert set(population.info["kind"]) == {"flare", *VARYING_KINDS, *STEADY_KINDS}
    assert population.info["flare"].mean() == pytest.approx(0.3 * 0.75, abs=0.03)
    assert np.isfinite(population.rate).all()
    assert (population.error > 0).all() and (population.exposure > 0).all()
    width = population.info["bin_seconds"].to_numpy()[population.owner]
    steps = (np.diff(population.time) / width[1:])[np.diff(population.owner) == 0]
    assert steps.min() == pytest.approx(1) and steps.max() > 5


def test_a_seed_gives_the_same_curves():
    first, again, other = (simulate(30, seed=seed) for seed in (1, 1, 2))
    for name in BIN_FIELDS:
        np.testing.assert_array_equal(getattr(first, name), getattr(again, name))
    assert not np.array_equal(first.rate, other.rate)


@pytest.mark.parametrize("is_net", [False, True])
def test_errors_of_bright_constant_curves_match_their_scatter(population, is_net):
    pulls = []
    for index in np.flatnonzero(population.info["kind"] == "constant"):
        bins = population.bins(index)
        rate, error = population.rate[bins], population.error[bins]
        if np.median(rate / error) > 10 and np.isfinite(population.background[bins][0]) == is_net:
            pulls.extend((rate - np.average(rate, weights=error**-2)) / error)
    assert len(pulls) > 500
    assert np.std(pulls) == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("slope", [1.0, 2.0, 3.0])
def test_red_noise_has_its_spectral_slope(slope):
    rng, t = np.random.default_rng(0), np.arange(512.0)
    series = np.array([red_noise(rng, t, slope) for _ in range(60)]) * np.hanning(len(t))
    power = np.log(np.abs(np.fft.rfft(series)[:, 8:200]) ** 2).mean(axis=0)
    assert np.polyfit(np.log(np.arange(8, 200)), power, 1)[0] == pytest.approx(-slope, abs=0.1)


@pytest.mark.parametrize("counts_known", [True, False])
def test_injected_flare_has_the_analytic_fluence(counts_known):
    hosts = constant_curves(400, seed=0)
    mean = np.add.reduceat(hosts.rate, hosts.offsets[:-1]) / hosts.n_bins
    given = hosts if counts_known else replace(hosts, counts=hosts.counts * np.nan)
    flaring = inject(given, amplitude=4.0, decay=800.0, seed=1)

    peak = flaring.info["injected_peak"]
    is_whole = (peak > 2000) & (peak < 500 * hosts.n_bins - 6000)
    added = np.add.reduceat((flaring.rate - hosts.rate) * 500, hosts.offsets[:-1])
    assert added[is_whole].sum() == pytest.approx(4 * (800 + 200) * mean[is_whole].sum(), rel=0.02)
    lit = hosts.counts > 20
    assert (flaring.error**2 * 500)[lit] == pytest.approx(flaring.rate[lit], rel=0.02)


def test_injection_leaves_empty_curves_alone():
    host = constant_curves(2, seed=0)
    hosts = replace(host, offsets=np.array([0, len(host.time), len(host.time)]))
    dark = replace(hosts, rate=0 * host.rate, counts=0 * host.counts)
    flaring = inject(dark, amplitude=[1, 2], decay=[900, 900], seed=0)
    assert not flaring.rate.any()
    assert flaring.info["injected_peak"].isna().all()


def test_demo_reads_back_through_the_real_readers(tmp_path):
    settings = write_demo(tmp_path, seed=0)
    curves, _ = load_curves(settings.curves, sources=settings.sources)
    info = curves.info
    assert len(curves) == 1520
    assert info["obs_id"].str.fullmatch(r"0\d{9}").all()
    assert info[["ra", "dec", "mjd_zero"]].notna().all(axis=None)
    assert (info["camera"] == "MOS1+MOS2+pn").sum() == 760
    assert np.isfinite(curves.background).any()
    assert pd.read_csv(settings.stars[0])["designation"].str.startswith("Simulated").all()


@pytest.mark.parametrize("seconds", [None, 10])
def test_flares_are_added_at_the_inputs_own_resolution(seconds):
    quiet = event_curves([photons(np.random.default_rng(0), np.array([0.01]), 1e4)] * 2, 1e4)
    given = joined(binned(quiet, seconds), 500) if seconds else quiet
    shape = {"amplitude": 200.0, "rise": 10.0, "decay": 40.0}
    flaring = add_flares(given, pd.DataFrame({"curve": 1, "t_peak": [3000, 7000], **shape}), 0)
    fine = flaring.native if seconds else binned(flaring, 10)
    added = [np.add.reduceat(each.counts, each.offsets[:-1]) @ [-1, 1] for each in (flaring, fine)]
    assert added[0] == added[1] == pytest.approx(2 * 200 * 50, rel=0.03)
    assert fine.rate.max() == pytest.approx(200 * 4 * (1 - np.exp(-1 / 4)), rel=0.1)


def test_a_cut_out_keeps_its_form_and_gains_a_tail(tmp_path):
    seconds = np.arange(0.0, 600, 2)
    flare = np.exp(-np.abs(seconds - 400) / np.where(seconds < 400, 50, 300))
    time = pd.Timestamp("2000-01-01") + pd.to_timedelta(seconds, "s")
    fluxes = {
        "whole": 1 + 9 * flare,
        "too faint": 1 + 0.1 * flare,
        "saturated": 1 + flare.clip(0, 0.5),
    }
    rows = [pd.DataFrame({"flare": name, "time": time, "xrsb": y}) for name, y in fluxes.items()]
    pd.concat(rows).to_parquet(tmp_path / "cut-outs.parquet")
    (shape,) = read_shapes(tmp_path / "cut-outs.parquet")
    stretched = shape.at(np.array([-1000.0, 0, 6000, 18_000]), 6000)
    np.testing.assert_allclose(stretched, np.exp([-1.0, 0, -1, -3]), rtol=0.15)
