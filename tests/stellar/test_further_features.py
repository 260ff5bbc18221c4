from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from flarebook.stellar.curves import Curves, offsets_of
from flarebook.stellar.simulate.population import simulate
from flarebook.stellar.stored_models.version_1 import templates
from flarebook.stellar.stored_models.version_1.declarations import FURTHER_FEATURES
from flarebook.stellar.stored_models.version_1.measure import measure_further

T = np.arange(100.0)


def counted(*counts):
    info = pd.DataFrame({"curve_id": map(str, range(len(counts))), "bin_seconds": 500.0})
    time = np.concatenate([500.0 * np.arange(len(each)) for each in counts])
    offsets = offsets_of([len(each) for each in counts])
    return Curves.from_counts(info, offsets, time, np.concatenate(counts), np.full(len(time), 500))


def observed(*fluxes):
    rng = np.random.default_rng(0)
    return measure_further(counted(*(rng.poisson(200 * flux) for flux in fluxes)))


def flare(peak, rise=0.7, decay=6.0, t=T):
    return np.exp(-np.abs(t - peak) / np.where(t < peak, rise, decay))


def dense_cost(t, y, variance, diffusion, scatter):
    """−2 ln L of a random walk of unknown level, from the covariance of the differences."""
    covariance = diffusion * np.minimum.outer(t, t) + np.diag(variance + scatter)
    differences = np.diff(np.eye(len(t)), axis=0)
    covariance, steps = differences @ covariance @ differences.T, differences @ y
    return steps @ np.linalg.solve(covariance, steps) + np.linalg.slogdet(covariance)[1]


@pytest.mark.parametrize("seed", range(3))
def test_gain_is_the_likelihood_ratio_of_dense_algebra(seed):
    rng = np.random.default_rng(seed)
    t = np.delete(T[:70], [11, 12, 13, 33])
    variance = rng.uniform(0.5, 2, len(t))
    y = rng.normal(0, np.sqrt(variance + 1)) + rng.normal(0, 0.7, len(t)).cumsum()
    y += 15 * flare(30, t=t)
    found = templates.search_all(np.array([0, len(t)]), t, y, variance, templates.FLARE)
    best = dict(zip(templates.RESULTS, found[0, templates.FLARE], strict=True))
    template = flare(t[int(best["peak"])], max(best["rise"], 1e-9), best["decay"], t)

    def least(cost, start):
        return minimize(cost, start, method="Nelder-Mead").fun

    plain = least(lambda p: dense_cost(t, y, variance, *p**2), [1, 1])
    flaring = least(lambda p: dense_cost(t, y - p[2] * template, variance, *p[:2] ** 2), [1, 1, 9])
    assert t[int(best["peak"])] == pytest.approx(30, abs=1)
    assert best["delta_chi2"] == pytest.approx(plain - flaring, abs=1.0)


def test_each_imitation_beats_the_flare_only_where_it_is_true():
    bump = flare(50)
    table = observed(1 + bump, 1 + bump[::-1], 1 - 0.7 * bump, 1.0 + (T == 50), 1.0 + (T > 50))
    leads = table[[f"lead_over_{name}" for name in ("mirror", "dip", "spike", "step")]].to_numpy()
    assert (leads[0] > 1).all()
    assert (np.diag(leads[1:]) < 0).all()
    assert table["step_skew_2"][0] > 1 > -1 > table["step_skew_2"][1]
    assert table["lead_over_backward"][0] > 1 > -1 > table["lead_over_backward"][1]
    assert table["burst_share_despiked"][3] < 0.5 < table["burst_share_despiked"][0]


def test_peak_is_measured_and_flares_are_counted():
    one, three = observed(1 + 2 * flare(40), 1 + flare(15) + flare(45) + flare(80)).itertuples()
    assert (one.distinct_flares, three.distinct_flares) == (1, 3)
    assert one.peak_contrast == pytest.approx(2, rel=0.2)
    assert one.peak_decay == pytest.approx(3000, rel=0.5)


def test_red_noise_is_judged_against_itself():
    rng = np.random.default_rng(1)
    walks = observed(*np.exp(0.05 * rng.normal(size=(100, len(T))).cumsum(axis=1)))
    assert walks["burst_sigma"].median() > 15
    assert walks["flare_sigma"].quantile(0.95) < 4.5


def test_rates_with_errors_give_what_their_counts_do():
    curves = counted(np.random.default_rng(2).poisson(30 * (1 + flare(40))))
    without = replace(curves, counts=curves.counts * np.nan)
    pd.testing.assert_frame_equal(measure_further(without), measure_further(curves), rtol=1e-3)


def test_features_ignore_flux_scale_time_shift_and_batch():
    curves = simulate(300, seed=3, flare_share=0.3, steady_share=0.2)
    scaled = {name: getattr(curves, name) * 3e-12 for name in ("rate", "error", "background")}
    moved = replace(curves, time=curves.time + 5e8, **scaled)
    table = measure_further(curves)
    pd.testing.assert_frame_equal(measure_further(moved), table, rtol=1e-4, atol=1e-4)
    by_batch = pd.concat(map(measure_further, curves.batches(70)), ignore_index=True)
    pd.testing.assert_frame_equal(by_batch, table, check_exact=True)


def test_odd_curves_are_finite_and_unmeasurable_ones_missing():
    odd = ([7] * 5, [0, 0, 0, 0, 1], [10**9, 0, 0, 0, 0, 0], np.arange(3000) % 2)
    table = measure_further(counted(*odd, [], [1, 2], [0] * 9))
    assert list(table) == list(FURTHER_FEATURES)
    assert np.isfinite(table[:4]).all(axis=None)
    assert table[4:].isna().all(axis=None)
