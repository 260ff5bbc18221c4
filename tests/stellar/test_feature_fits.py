from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.optimize import curve_fit

from curve_fit_baseline import baseline_chi2, published_chi2
from curve_shapes import BIN, mixed, with_counts, with_errors
from flarebook.stellar.features import least_squares, models
from flarebook.stellar.features.measure import measure
from flarebook.stellar.features.models import F_TESTS, MODELS, error_name

TIME = np.arange(120) * BIN
TRUTHS = {
    "linear": (0.8, 1e-5),
    "quadratic": (0.8, 2e-5, -3e-10),
    "exponential": (0.8, 1.1, 9000),
    "dip": (31_100, 2500, 0.4, 1.1),
    "periodic_dip": (6100, 1200, 0.4, 1.1, 13_370),
    "eclipse": (20_250, 31_250, 0.4, 1.1),
    "periodic_eclipse": (4130, 7790, 0.4, 1.1, 11_170),
    "flare": (0.8, 2.0, 21_240, 4000, 1200),
}


def fitted(table, name):
    """Parameters and errors, with fluxes back in the curve's own unit."""
    names = MODELS[name].parameters
    is_time = [any(part in p.upper() for part in ("_T", "_DT", "_RT", "_PER")) for p in names]
    unit = np.where(is_time, 1.0, table[["flux_unit"]])
    return table[list(names)].to_numpy() * unit, table[map(error_name, names)].to_numpy() * unit


def noisy_copies(name, count, error=0.05, time=TIME):
    shape = MODELS[name].function(time, *TRUTHS[name])
    rates = np.random.default_rng(5).normal(shape, error, (count, len(time)))
    return with_errors([time] * count, rates, [error] * count)


@pytest.fixture(scope="module")
def sample():
    curves = mixed(16, seed=7, n_bins=60)
    return curves, measure(curves)


@pytest.mark.parametrize("name", TRUTHS)
def test_the_truth_is_recovered_and_the_errors_describe_the_scatter(name):
    values, errors = fitted(measure(noisy_copies(name, 150)), name)
    pulls = (values - TRUTHS[name]) / errors
    assert np.abs(pulls).max() < 5
    if "eclipse" not in name:  # whose edges are known only to the gap between two bins
        np.testing.assert_allclose(pulls.std(axis=0), 1, atol=0.2)


@pytest.mark.parametrize("name", ["exponential", "dip", "periodic_dip", "flare"])
def test_values_and_errors_agree_with_curve_fit_started_at_the_truth(name):
    curves = noisy_copies(name, 1)
    expected, covariance = curve_fit(
        MODELS[name].function, TIME, curves.rate, TRUTHS[name], curves.error, absolute_sigma=True
    )
    (values,), (errors,) = fitted(measure(curves), name)
    np.testing.assert_allclose((values - expected) / errors, 0, atol=0.05)
    np.testing.assert_allclose(errors, np.sqrt(np.diag(covariance)), rtol=0.02)


def test_polynomials_and_their_f_test_agree_with_statsmodels(sample):
    curves, table = sample
    bins = curves.bins(6)
    design = np.vander(curves.time[bins], 3, increasing=True)
    line, parabola = (
        sm.WLS(curves.rate[bins], design[:, :size], curves.error[bins] ** -2).fit()
        for size in (2, 3)
    )
    for name, result in (("linear", line), ("quadratic", parabola)):
        values, errors = fitted(table, name)
        np.testing.assert_allclose(values[6], result.params, rtol=1e-4)
        np.testing.assert_allclose(errors[6], result.bse / np.sqrt(result.scale), rtol=1e-4)
    p = parabola.compare_f_test(line)[1]
    assert table["F_NSIGMA_QULIN"][6] == pytest.approx(stats.norm.isf(p / 2), abs=1e-3)


def test_every_sigma_follows_from_the_published_parameters(sample):
    curves, table = sample
    for index in (5, 7, 15):
        chi2 = {name: published_chi2(curves, table, index, name) for name in MODELS}
        dof = {name: 60 - len(model.parameters) for name, model in MODELS.items()}
        expected = {m.goodness: stats.chi2.sf(chi2[name], dof[name]) for name, m in MODELS.items()}
        for test, (full, simple) in F_TESTS.items():
            added = dof[simple] - dof[full]
            f = (chi2[simple] / chi2[full] - 1) * dof[full] / added
            expected[test] = stats.f.sf(f, added, dof[full])
        sigmas = stats.norm.isf(np.array(list(expected.values())) / 2)
        np.testing.assert_allclose(
            table.loc[index, list(expected)].to_numpy(float), sigmas, atol=0.01
        )


def test_no_fit_is_worse_than_curve_fit_from_eight_starts(sample):
    curves, table = sample
    losses = [
        published_chi2(curves, table, index, name) - baseline_chi2(curves, index, name, starts=8)
        for index in range(6)
        for name in MODELS
    ]
    assert np.mean(np.array(losses) < 0.1) >= 0.99


def test_the_single_eclipse_is_the_best_of_all_boxes(sample):
    curves, table = sample
    for index in (0, 3, 7):
        y, w = curves.rate[curves.bins(index)], curves.error[curves.bins(index)] ** -2
        best = np.inf
        for start, end in zip(*np.triu_indices(61, 1), strict=True):
            inside = (np.arange(60) >= start) & (np.arange(60) < end)
            if not inside.all():
                low, high = (np.average(y[part], weights=w[part]) for part in (inside, ~inside))
                if low < high:
                    best = min(best, w @ (y - np.where(inside, low, high)) ** 2)
        assert published_chi2(curves, table, index, "eclipse") == pytest.approx(best, rel=1e-5)


def test_a_periodic_model_never_fits_worse_than_its_single_one(sample):
    curves, table = sample
    for index in range(len(curves)):
        for name in ("dip", "eclipse"):
            single = published_chi2(curves, table, index, name)
            assert published_chi2(curves, table, index, f"periodic_{name}") < single + 0.01


def test_a_short_period_is_found_in_a_long_curve():
    time = np.arange(20_000) * BIN
    row = measure(noisy_copies("periodic_eclipse", 1, error=0.5, time=time)).iloc[0]
    assert row[["EC_PER", "DIP_PER"]].tolist() == pytest.approx([11_170] * 2, abs=1)


@pytest.mark.parametrize("level", [0.3, 2, 8])
def test_fits_of_few_counts_are_not_biased_low(level):
    """Weighing each bin by the root of its own counts would lose 10 to 30% here."""
    expected = level * models.flare(TIME, 1, 6, 20_000, 6000, 1000)
    table = measure(with_counts(np.random.default_rng(1).poisson(expected, (200, len(TIME)))))
    values, _ = fitted(table, "flare")
    fluence = values[:, 1] * (values[:, 3] + values[:, 4])
    assert np.median(values[:, 0]) * BIN == pytest.approx(level, rel=0.07)
    assert np.median(fluence) == pytest.approx(6 * level * 7000 / BIN, rel=0.1)


def test_eclipses_that_fit_equally_well_are_chosen_whatever_the_rounding():
    rng = np.random.default_rng(0)
    curves = with_counts(rng.poisson(1.5, (100, 60)), exposure=493.7)
    digits = np.vectorize(lambda value: float(f"{value:.5g}"))
    saved = replace(curves, rate=digits(curves.rate), error=digits(curves.error))
    exact, rounded = (measure(each).filter(regex="^(EC1?|DIP)_") for each in (curves, saved))
    assert np.isclose(exact, rounded, rtol=0.02, atol=0.01).all(axis=1).mean() >= 0.97


@pytest.mark.parametrize("steps", [2, 60])
def test_a_fit_that_runs_out_of_steps_says_so(steps, monkeypatch):
    """The kernels run as plain Python here, for a compiled one has frozen its limit."""
    for name in ("_descend", "_step", "_multiply", "_fill", "fade"):
        monkeypatch.setattr(least_squares, name, getattr(least_squares, name).py_func)
    monkeypatch.setattr(least_squares, "_MAX_STEPS", steps)
    t, fit = np.arange(20.0), np.zeros(6)
    y, start = models.dip(t, 9, 2, 0, 5), np.array([[7.0, 1.5, 99.0]])
    bounds = np.array([[-9, 0, -1, 99.0], [0, 20, 3, 99.0]])
    converged = least_squares.fit_from_starts.py_func(
        least_squares.DIP, t, y, np.ones(20), start, bounds, fit, np.zeros((6, 6))
    )
    assert converged == (steps == 60) == (fit[least_squares.CHI2] < 0.01)
