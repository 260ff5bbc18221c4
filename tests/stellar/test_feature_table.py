from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

from curve_shapes import BIN, mixed, with_counts, with_errors
from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import (
    FEATURES,
    FLAGS,
    MODEL_INDEPENDENT,
    PAPER_FEATURES,
    PERCENTILES,
)
from flarebook.stellar.features.measure import measure
from flarebook.stellar.numerics import significance
from flarebook.stellar.numerics.measurable import why_unmeasured


def awkward_curves():
    rng = np.random.default_rng(2)
    time, noise = np.arange(30) * BIN, rng.normal(0, 1, 30)
    cases = [
        (time[:5], [1, 2, 9, 3, 1], 0.5),
        (time, np.ones(30), 0.1),
        (time, noise - noise.mean(), 1.0),
        (time, noise - 5, 1.0),
        (time, 1.0 * (time == 0), 1e-6),
        (time, 1 + time, 1e-3),
        (time + 3e8 * (time > 1000), 5 + noise, 1.0),
        (time * 1000, 5 + noise, 1.0),
        (time, 5 + noise, 10 ** rng.uniform(-5, 5, 30)),
    ]
    return with_errors(*zip(*cases, strict=True))


@pytest.fixture(scope="module")
def varied():
    rng = np.random.default_rng(3)
    counts = rng.poisson(np.geomspace(0.1, 30, 40)[:, None], (40, 50))
    return Curves.concat([mixed(40, seed=3, n_bins=40), with_counts(counts), awkward_curves()])


def test_the_table_has_the_declared_columns_and_no_holes(varied):
    table = measure(varied)
    assert list(table) == ["curve_id", *FEATURES]
    assert (len(PAPER_FEATURES), len(MODEL_INDEPENDENT)) == (108, 50)
    assert np.isfinite(table[list(FEATURES)].to_numpy(float)).all()
    assert (table.filter(like="_ERR") >= 0).all(axis=None)
    assert table.filter(regex="TFRAC|FLUX_P").stack().between(0, 1 + 1e-12).all()


@pytest.mark.parametrize(("factor", "shift"), [(3.7e-13, 0), (1, 7.31234567e8), (911.3, -12_345.6)])
def test_features_ignore_the_scale_of_flux_and_the_zero_of_time(varied, factor, shift):
    moved = replace(
        varied, time=varied.time + shift, rate=varied.rate * factor, error=varied.error * factor
    )
    before, after = (measure(curves)[PAPER_FEATURES] for curves in (varied, moved))
    pd.testing.assert_frame_equal(before, after, rtol=1e-6, atol=1e-12)


def test_a_row_does_not_depend_on_its_batch(varied):
    in_batches = pd.concat(map(measure, varied.batches(7)), ignore_index=True)
    pd.testing.assert_frame_equal(measure(varied), in_batches, check_exact=True)


def test_curves_that_cannot_be_measured_say_why_and_stop_no_other():
    time = np.arange(9) * BIN
    curves = with_errors(
        [time[:0], time[:4], time, time], [[], [1] * 4, [0] * 9, range(9)], [0.1] * 4
    )
    assert why_unmeasured(curves).tolist() == [*list(FLAGS)[:3], ""]
    table = measure(curves)
    assert table[PAPER_FEATURES][:3].isna().all(axis=None)
    assert table["variable"].tolist() == [False, False, False, True]
    assert list(measure(curves.take([]))) == list(table)


def test_statistics_agree_with_scipy():
    curves = mixed(1, seed=4)
    y, error = curves.rate / curves.rate.mean(), curves.error / curves.rate.mean()
    median, deviation = np.median(y), stats.median_abs_deviation(y)

    def quantile(percent):
        return optimize.brentq(
            lambda x: stats.norm.cdf(x, y, 2 * error).mean() - percent / 100, -99, 99
        )

    low, extent = quantile(1), quantile(99) - quantile(1)
    expected = {
        "N_BINS": 100,
        "STDEV": y.std(),
        "SKEW": stats.skew(y),
        "KURT": stats.kurtosis(y),
        "AMPLIT": np.ptp(y) / 2,
        "MEDABSDEV": deviation,
        "MEDMAXOFF": np.abs(y - median).max() / median,
        "RESCALED_MEDIAN": (median - low) / extent,
        "TFRAC_MID20": np.mean(np.abs(y / median - 1) <= 0.1),
        "TFRAC_BEL1S": np.mean(y < 1 - error),
        "TFRAC_ABO3S": np.mean(y > 1 + 3 * error),
        "TFRAC_BEL1MAD": np.mean(y < median - deviation),
        "TFRAC_ABO5MAD": np.mean(y > median + 5 * deviation),
    } | {name: (quantile(percent) - low) / extent for name, percent in PERCENTILES.items()}
    assert measure(curves).loc[0, list(expected)].to_dict() == pytest.approx(expected, abs=1e-4)


def test_a_mean_or_median_near_zero_does_not_blow_up():
    row = measure(awkward_curves()).iloc[2]
    assert row["flux_unit"] == pytest.approx(1 / np.sqrt(30))
    assert row["MEDMAXOFF"] < 4


def test_sigmas_do_not_saturate():
    sigma = np.array([0.5, 5, 36, 39, 300, 1e5])
    log_p = significance.chi2_log_tail(sigma**2, np.ones(6))
    np.testing.assert_allclose(significance.to_sigma(log_p), sigma, rtol=1e-6)


def test_far_tails_agree_with_integrals_of_the_densities():
    def log_tail(log_density, x):
        area, _ = integrate.quad(lambda u: np.exp(log_density(x + u) - log_density(x)), 0, np.inf)
        return log_density(x) + np.log(area)

    for chi2, dof in ((5000.0, 99.0), (130_000.0, 100_000.0)):
        (ours,) = significance.chi2_log_tail(np.array([chi2]), np.array([dof]))
        assert ours < -700
        assert ours == pytest.approx(log_tail(stats.chi2(dof).logpdf, chi2), abs=1e-4)
    (ours,) = significance.f_test_log_tail(
        np.array([9000.0]), np.array([3000.0]), 4, np.array([3000.0])
    )
    assert ours == pytest.approx(log_tail(stats.f(4, 3000).logpdf, 1500.0), abs=1e-4)
