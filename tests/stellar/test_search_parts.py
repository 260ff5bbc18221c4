"""Each part of the flare search, against an answer that shares no code with it."""

import itertools

import numpy as np
import pytest
from astropy import stats as astrostats
from numba import njit
from scipy import integrate, linalg, optimize, stats

from flarebook.stellar.search import quiescence, red_noise, shapes, windows
from flarebook.stellar.search.blocks import NCP_PRIOR, bayesian_blocks
from flarebook.stellar.search.cells import CELL
from flarebook.stellar.search.statistics import cstat, li_ma


def blank_cells(rng, n, level, gap=0.0):
    """Cells of unequal width and exposure, without counts. A gap may precede the last third."""
    cells, widths = np.zeros(n, CELL), rng.uniform(60, 140, n)
    cells["stop"] = np.cumsum(widths) + gap * (np.arange(n) >= 2 * n // 3)
    cells["start"], cells["seconds"] = cells["stop"] - widths, widths
    cells["exposure"], cells["level"] = widths * rng.uniform(0.7, 1, n), level
    return cells


def centres(cells):
    return (cells["start"] + cells["stop"]) / 2


def poisson_deviance(observed, expected):
    return 2 * (stats.poisson.logpmf(observed, observed) - stats.poisson.logpmf(observed, expected))


@pytest.mark.parametrize("expected", [0.01, 0.7, 12.5, 1000.3])
def test_cstat_is_twice_scipys_poisson_log_likelihood_ratio(expected):
    # Counts from 981 to 1020 are within 2% of 1000.3, where a series replaces the logarithm.
    observed = [0, 1, 2, 12, 13, 100, 980, 981, 999, 1001, 1020, 1021, 10**6]
    found = [cstat(float(counts), expected) for counts in observed]
    np.testing.assert_allclose(found, poisson_deviance(observed, expected), rtol=1e-6)


@pytest.mark.parametrize(
    ("on", "off", "alpha"),
    [(130, 505, 0.2), (15, 3, 1.0), (4, 90, 0.1), (1, 2, 0.01), (10_150, 20_000, 0.5)],
)
def test_li_ma_is_equation_17_of_li_and_ma(on, off, alpha):
    of_on = on * np.log((1 + alpha) / alpha * on / (on + off))
    of_off = off * np.log((1 + alpha) * off / (on + off))
    published = np.sign(on - alpha * off) * np.sqrt(2 * (of_on + of_off))
    assert li_ma(float(on), alpha * off, alpha**2 * off) == pytest.approx(published, rel=1e-6)


@pytest.mark.parametrize("observed", [0, 3, 40])
def test_li_ma_over_a_known_level_is_the_poisson_likelihood_ratio(observed):
    known = np.sign(observed - 9) * np.sqrt(poisson_deviance(observed, 9))
    assert li_ma(float(observed), 9.0, 0.0) == pytest.approx(known, rel=1e-5)


def best_partition(counts, quiet):
    """The first and last cell of each block, from trying every partition."""
    n = len(counts)
    fitness = {
        (a, b): poisson_deviance(counts[a:b].sum(), quiet[a:b].sum()) / 2 - NCP_PRIOR
        for a, b in itertools.combinations(range(n + 1), 2)
    }
    partitions = (
        list(itertools.pairwise((0, *cuts, n)))
        for count in range(n)
        for cuts in itertools.combinations(range(1, n), count)
    )
    return max(partitions, key=lambda blocks: sum(fitness[block] for block in blocks))


def test_no_partition_is_better_than_the_bayesian_blocks():
    rng, n, sizes = np.random.default_rng(0), 11, set()
    for _ in range(20):
        cells = blank_cells(rng, n, rng.uniform(0.03, 0.1, n))
        cells["pedestal"] = rng.uniform(0, 2, n)
        quiet = cells["level"] * cells["exposure"] + cells["pedestal"]
        cells["counts"] = rng.poisson(quiet * rng.choice([0.2, 1, 1, 3], n))
        blocks = bayesian_blocks(cells, NCP_PRIOR)
        assert blocks[["first", "last"]].tolist() == best_partition(cells["counts"], quiet)
        net = np.add.reduceat(cells["counts"] - quiet, blocks["first"])
        exposure = np.add.reduceat(cells["exposure"], blocks["first"])
        np.testing.assert_allclose(blocks["height"], net / exposure)
        sizes.add(len(blocks))
    assert len(sizes) > 2


def test_the_bayesian_blocks_of_a_long_curve_are_astropys():
    rng, n = np.random.default_rng(0), 600
    cells, time = blank_cells(rng, n, 30.0), np.arange(n, dtype=float)
    # Astropy's cells end halfway between the times, so its first and last are half as wide.
    cells["exposure"] = np.r_[0.5, np.ones(n - 2), 0.5]
    rate = np.repeat([30, 60, 45, 30, 15, 33], [200, 5, 25, 170, 50, 150])
    cells["counts"] = rng.poisson(rate * cells["exposure"])
    edges = astrostats.bayesian_blocks(time, cells["counts"], fitness="events", ncp_prior=NCP_PRIOR)
    assert len(edges) >= 7
    assert bayesian_blocks(cells, NCP_PRIOR)["first"][1:].tolist() == (edges[1:-1] + 0.5).tolist()


def kriged(cells, noise):
    """The mean and variance of a Gaussian process with an unknown level, and for a spline an
    unknown slope (Rasmussen & Williams 2006, equations 2.42 and 6.28)."""
    time, used = centres(cells) - cells["start"][0], ~cells["is_excess"]
    early, late = np.minimum.outer(time, time), np.maximum.outer(time, time)
    prior = noise.random_walk * early + noise.slope_walk * early**2 * (3 * late - early) / 6
    basis = np.vander(time / time[-1], 2 if noise.slope_walk else 1)
    rate = (cells["counts"] - cells["pedestal"]) / cells["exposure"]
    variance = (cells["level"] * cells["exposure"] + cells["pedestal"]) / cells["exposure"] ** 2
    precision = linalg.inv((prior + np.diag(variance))[np.ix_(used, used)])
    gain = prior[:, used] @ precision
    of_basis = linalg.inv(basis[used].T @ precision @ basis[used])
    rest = basis - gain @ basis[used]
    mean = (gain + rest @ of_basis @ basis[used].T @ precision) @ rate[used]
    return mean, np.diag(prior - gain @ prior[used] + rest @ of_basis @ rest.T)


@pytest.mark.parametrize("has_step", [False, True])
@pytest.mark.parametrize("left_out", [[], [0, 1, *range(20, 30), 89]], ids=["all", "left_out"])
@pytest.mark.parametrize(
    ("noise", "tolerance"),
    [
        pytest.param(quiescence.Noise(0.0, 0.0, 0.0), 1e-6, id="constant"),
        pytest.param(quiescence.Noise(5 / 500**2, 0.0, 500.0), 1e-6, id="walk"),
        # The filter's prior of the slope is 100 times its usual variance, and not infinite.
        pytest.param(quiescence.Noise(0.0, 5 / 500**4, 500.0), 0.05, id="spline"),
    ],
)
def test_the_smoothed_level_is_that_of_a_dense_gaussian_process(
    noise, tolerance, left_out, has_step
):
    rng, step = np.random.default_rng(0), 45
    cells = blank_cells(rng, 90, 5.0, gap=700.0)
    cells["pedestal"], cells["is_step"][step], cells["is_excess"][left_out] = 40.0, has_step, True
    rate = 5 + 0.4 * np.sin(centres(cells) / 900) + 30 * cells["is_excess"]
    rate[step:] += 2 * has_step
    cells["counts"] = rng.poisson(rate * cells["exposure"] + cells["pedestal"])
    stretches = np.split(cells, [step] if has_step else [])
    level, variance = np.hstack([kriged(stretch, noise) for stretch in stretches])
    quiescence.smooth(cells, noise)
    np.testing.assert_allclose((cells["level"] - level) / np.sqrt(variance), 0, atol=tolerance)
    np.testing.assert_allclose(cells["level_variance"], variance, rtol=tolerance)


@njit
def filled_rates(cells, parameters):
    rates = np.empty(len(cells))
    shapes.fill_rates(cells, parameters, rates)
    return rates


def integrated_rates(cells, parameters):
    """The shape's mean in each cell, by numerical integration on each side of the peak."""
    t_peak, (amplitude, rise, decay) = parameters[1], np.exp(np.delete(parameters, 1))
    start, stop = cells["start"] - t_peak, cells["stop"] - t_peak
    total = 0.0
    for low, high, scale in (
        (np.minimum(start, 0), np.minimum(stop, 0), rise),
        (np.maximum(start, 0), np.maximum(stop, 0), -decay),
    ):
        time = np.linspace(low, high, 201)
        total += integrate.simpson(np.exp(time / scale), axis=0) * (high - low) / 200
    return amplitude * total / (stop - start)


@pytest.mark.parametrize(
    ("t_peak", "rise", "decay"),
    [(2030, 200, 700), (2030, 6, 15), (-300, 100, 900), (4400, 500, 500)],
    ids=["resolved", "inside_a_cell", "before_the_start", "in_a_gap"],
)
def test_a_shapes_rate_in_a_cell_is_its_integral(t_peak, rise, decay):
    cells = blank_cells(np.random.default_rng(0), 60, 0.0, gap=900.0)
    parameters = np.array([np.log(3), t_peak, np.log(rise), np.log(decay)])
    # The shape is cut off nine e-folding times from its peak.
    np.testing.assert_allclose(
        filled_rates(cells, parameters),
        integrated_rates(cells, parameters),
        rtol=1e-5,
        atol=3 * np.exp(-9),
    )


@pytest.mark.parametrize(("level", "amplitude"), [(0.02, 0.5), (2.0, 3.0), (500.0, 200.0)])
def test_a_fitted_shape_has_scipys_optimum_and_the_errors_of_its_fisher_matrix(level, amplitude):
    rng = np.random.default_rng(0)
    cells, truth = blank_cells(rng, 70, level), np.array([np.log(amplitude), 2030, 5.5, 6.5])

    def expected(parameters):
        return (level + integrated_rates(cells, parameters)) * cells["exposure"]

    def deviance(parameters):
        return poisson_deviance(cells["counts"], expected(parameters)).sum()

    cells["counts"] = rng.poisson(expected(truth))
    best = optimize.minimize(deviance, truth, method="Nelder-Mead", options={"xatol": 1e-3})
    shape = np.zeros(1, shapes.SHAPE)[0]
    shapes.guess_shape(cells, 14, 40, 21, shape)
    shapes.fit_shape(cells, 0, len(cells), shape)
    fitted, errors = shape["parameters"], np.sqrt(np.diag(shape["covariance"]))
    assert shape["is_converged"]
    # The fit has a weak prior, and stops within 0.02 of the least C-stat.
    assert deviance(fitted) == pytest.approx(best.fun, abs=0.1)
    np.testing.assert_allclose((fitted - best.x) / errors, 0, atol=0.3)
    without = poisson_deviance(cells["counts"], level * cells["exposure"]).sum()
    assert shape["delta_cstat"] == pytest.approx(without - deviance(fitted), rel=1e-5)
    fluence = integrated_rates(cells, fitted) @ cells["seconds"]
    assert shape["fluence"] == pytest.approx(fluence, rel=1e-6)
    slopes = optimize.approx_fprime(fitted, expected, 1e-5)
    fisher = slopes.T @ (slopes / expected(fitted)[:, None])
    np.testing.assert_allclose(errors, np.sqrt(np.diag(linalg.inv(fisher))), rtol=0.03)


@pytest.mark.parametrize("n", [2, 30, 400])
@pytest.mark.parametrize(("growth", "scatter"), [(0.0, 0.0), (1e-4, 0.0), (1e-6, 0.02)])
def test_the_red_noise_likelihood_is_that_of_a_dense_multivariate_normal(n, growth, scatter):
    rng, points = np.random.default_rng(0), np.zeros(n, red_noise.POINT)
    points["time"], points["variance"] = np.cumsum(rng.uniform(20, 300, n)), rng.uniform(1, 5, n)
    points["variance"] /= 100
    points["log_rate"], flare = rng.normal(3, 0.2, n), rng.uniform(0, 0.1, n)
    covariance = growth * np.minimum.outer(points["time"], points["time"])
    covariance += np.diag(points["variance"] + scatter)
    # Differences do not depend on the unknown level.
    differences = np.diff(np.eye(n), axis=0)
    normal = stats.multivariate_normal(cov=differences @ covariance @ differences.T)
    dense = -2 * normal.logpdf(np.diff(points["log_rate"] - flare)) - (n - 1) * np.log(2 * np.pi)
    found = red_noise.neg2_log_likelihood(points, flare, red_noise.Walk(growth, scatter))
    assert found == pytest.approx(dense, rel=1e-8)


def test_a_window_weighs_each_cell_by_its_share_inside():
    rng = np.random.default_rng(0)
    cells = blank_cells(rng, 60, 1.0, gap=1500.0)
    cells["counts"], cells["pedestal"], cells["background"] = rng.uniform(1, 90, (3, 60))
    sums, starts = windows.running_sums(cells), rng.uniform(-1000, 8000, (300, 1))
    stops = starts + 10 ** rng.uniform(1, 3.7, (300, 1))
    inside = (np.minimum(stops, cells["stop"]) - np.maximum(starts, cells["start"])).clip(0)
    is_observed = inside.sum(axis=1) >= 0.45 * (stops - starts).ravel()
    assert 100 < is_observed.sum() < 280
    found = np.array([windows.window(sums, *edges) for edges in np.hstack([starts, stops])])
    assert np.isnan(found[~is_observed]).all()
    inside = inside[is_observed]
    share = inside / cells["seconds"]
    rate = share @ (cells["counts"] - cells["pedestal"]) / (share @ cells["exposure"])
    background = inside @ cells["background"] / inside.sum(axis=1)
    np.testing.assert_allclose(found[is_observed], np.column_stack([rate, background]), atol=1e-9)


@pytest.mark.parametrize("n", [1, 2, 7, 64])
def test_a_quantile_is_numpys_of_the_finite_values(n):
    rng, shares = np.random.default_rng(0), [0.0, 0.2, 0.5, 0.6, 1.0]
    finite = rng.normal(size=n).round(1)
    values = rng.permutation([*finite, np.nan, np.inf, -np.inf])
    found = [windows.quantile(values, share) for share in shares]
    np.testing.assert_allclose(found, np.quantile(finite, shares), atol=1e-12)
    assert np.isnan(windows.quantile(np.full(n, np.nan), 0.5))
