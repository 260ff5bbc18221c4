from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from curve_shapes import BIN, with_counts
from flarebook.stellar.features import models
from flarebook.stellar.features.measure import measure
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.scaled import scale
from flarebook.stellar.numerics.variability import constant_sigmas


def sigmas(curves):
    return constant_sigmas(scale(curves.take(np.flatnonzero(why_unmeasured(curves) == ""))))


def without_counts(curves):
    return replace(curves, counts=np.full(len(curves.counts), np.nan))


def test_at_most_two_of_100_000_constant_curves_are_variable():
    rng, found = np.random.default_rng(0), []
    for n_bins in (6, 20, 50, 100, 200):
        share = np.ones((20_000, n_bins))
        share[:, [0, -1]] = 10 ** rng.uniform(-2.5, 0, (20_000, 2))
        level = np.geomspace(0.2, 500, 20_000)[:, None]
        found.append(sigmas(with_counts(rng.poisson(level * share), share * BIN))[1])
    found = np.concatenate(found)
    assert np.sum(found >= 5) <= 2
    # Nor is that bought by caution: the rate at 3σ is within a factor of three of nominal.
    assert 1 / 3 < np.mean(found > 3) / (2 * stats.norm.sf(3)) < 1.2


@pytest.mark.parametrize("level", [0.3, 3, 300])
def test_the_constants_p_value_is_uniform_at_any_count_rate(level):
    misfit, _ = sigmas(with_counts(np.random.default_rng(1).poisson(level, (5000, 100))))
    p = 2 * stats.norm.sf(misfit)
    assert [np.mean(p < 0.5), np.mean(p < 0.05)] == pytest.approx([0.5, 0.05], rel=0.25)


@pytest.mark.parametrize("level", [0.5, 4, 15])
def test_errors_that_are_roots_of_unknown_counts_raise_no_false_alarm(level):
    curves = with_counts(np.random.default_rng(2).poisson(level, (3000, 300)))
    assert sigmas(without_counts(curves))[1].max() < 5


@pytest.mark.parametrize(("level", "height"), [(0.2, 7), (5, 22), (500, 150)])
def test_a_weak_flare_is_seen_where_the_sum_over_all_bins_often_misses_it(level, height):
    expected = models.flare(np.arange(200.0), level, height, 80, 3, 1)
    misfit, variability = sigmas(
        with_counts(np.random.default_rng(3).poisson(expected, (500, 200)))
    )
    assert np.mean(variability >= 5) > 0.9
    assert np.mean(misfit >= 5) < 0.8


def test_flickering_is_seen():
    rng = np.random.default_rng(4)
    assert measure(with_counts(rng.poisson(rng.gamma(4, 2, (50, 100)))))["variable"].all()


def test_a_subtracted_background_flare_is_not_variability_but_a_faint_source_flare_is():
    rng, time = np.random.default_rng(5), np.arange(80.0)
    background = np.tile(models.flare(time, 0.5, 10, 20, 4, 4), (2000, 1))

    def net(source):
        gross = with_counts(rng.poisson(source + background))
        measured = rng.poisson(10 * background).ravel() / 10 / BIN
        error = np.sqrt(gross.error**2 + measured / 10 / BIN)
        return replace(gross, rate=gross.rate - measured, error=error, background=measured)

    assert sigmas(net(0.5))[1].max() < 5
    assert np.mean(sigmas(net(models.flare(time, 0.5, 20, 60, 3, 1)))[1] >= 5) > 0.8
