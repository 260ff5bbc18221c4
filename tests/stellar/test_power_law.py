from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from flarebook.stellar.ffd.durations import with_fitted_durations
from flarebook.stellar.ffd.groups import Group, group_numbers
from flarebook.stellar.ffd.power_law import PowerLaw, poisson_interval
from flarebook.stellar.ffd.response import Response

DAYS = 50.0


def perfect(sizes, _):
    return sizes


def poor(sizes, rng):
    """Measures a third too little, with errors of 40 in size, and finds what it measures large."""
    measured = sizes * 2 / 3 + 40 * rng.standard_normal(len(sizes)) * np.minimum(sizes / 100, 1)
    is_found = rng.random(len(sizes)) < 0.9 * expit((measured - 120) / 15)
    return np.where(is_found, measured, np.nan)


def response_of(search, rng, n=1500):
    true = np.geomspace(30, 3e4, n)
    measured, days = search(true, rng), np.full(n, DAYS * np.log(1000) / n)
    return Response(true, measured, np.zeros(n), days, 30, 3e4, 90)


def survey(search, index, rng):
    """Two flares a day above a size of 200."""
    number = rng.poisson(2 * DAYS * (200 / 30) ** (index - 1))
    measured = search(30 * (1 + rng.pareto(index - 1, number)), rng)
    return measured[np.isfinite(measured)]


def test_with_a_perfect_search_the_fit_is_the_textbook_estimate():
    rng = np.random.default_rng(0)
    sizes = survey(perfect, 1.8, rng)
    law = PowerLaw.fit([Group(sizes, response_of(perfect, rng, 20_000), 100.0)], rng)
    sizes = sizes[sizes >= 100]
    index = 1 + len(sizes) / np.log(sizes / 100).sum()  # Clauset et al. (2009), equation 3.1
    assert law.index == pytest.approx(index, abs=0.03)
    assert np.ptp(law.index_interval()) == pytest.approx(
        3.92 * (index - 1) / len(sizes) ** 0.5, 0.2
    )
    assert law.rate_above(100)[0] == pytest.approx(len(sizes) / DAYS, rel=0.01)


def test_intervals_hold_the_truth_although_sizes_are_biased_and_flares_are_missed():
    rng, held = np.random.default_rng(1), []
    for index in np.linspace(1.6, 2.4, 30):
        response = response_of(poor, rng, 600)
        law = PowerLaw.fit([Group(survey(poor, index, rng), response, response.cut())], rng)
        (low, high), (_, fewest, most) = law.index_interval(), law.rate_above(200)
        held.append([low < index < high, fewest < 2 < most, high - low < 0.8])
    assert np.sum(held, axis=0).min() >= 27


@pytest.mark.parametrize("busier", [1, 20])
def test_a_group_that_shows_only_large_flares_and_has_more_does_not_flatten_the_law(busier):
    rng = np.random.default_rng(2)
    response = response_of(perfect, rng, 3000)
    busy = np.concatenate([survey(perfect, 2.0, rng) for _ in range(busier)])
    groups = [Group(survey(perfect, 2.0, rng), response, 100.0), Group(busy, response, 2000.0)]
    law = PowerLaw.fit(groups, rng)
    (low, high), (_, fewest, most) = law.index_interval(), law.rate_above(2000)
    assert low < 2 < high < low + 0.4
    assert fewest < (0.2 + 0.2 * busier) / 2 < most < 2.5 * fewest
    assert (law.rates_differ, law.cut) == ((True, 2000) if busier > 1 else (False, 100))


def test_a_search_that_finds_few_flares_of_any_size_corrects_no_rate():
    def blind(sizes, rng):
        return np.where(rng.random(len(sizes)) < 0.04, sizes, np.nan)

    assert response_of(blind, np.random.default_rng(0), 5000).cut() == np.inf


def test_curves_are_grouped_by_their_noise():
    assert group_numbers(np.array([3.0])).tolist() == [0]
    assert group_numbers(np.array([1.0, 2, 3.9])).tolist() == [0, 0, 0]
    assert group_numbers(np.array([1.0, 2, 50, 60])).tolist() == [0, 0, 2, 2]


def test_small_flares_under_a_large_one_do_not_account_for_it():
    """The curve holds a flare of 5,000, on which every tenth injected flare falls."""
    true = np.geomspace(30, 3e4, 1500)
    blended_with = np.where(np.arange(1500) % 10 == 0, 5000.0, 0.0)
    days = np.full(1500, DAYS * np.log(1000) / 1500)
    response = Response(true, true + blended_with, blended_with, days, 30, 3e4, 90)
    expected = response.expected(np.array([4000.0]), 4000, np.array([2.0, 3.0]))
    assert expected[:, 0] == pytest.approx([DAYS, DAYS], rel=0.1)


def test_poisson_intervals_are_the_published_ones():
    low, high = poisson_interval(np.array([0, 1, 10]))  # Gehrels (1986), tables 1 and 2, at 0.975
    assert low == pytest.approx([0, 0.0253, 4.795], rel=1e-3)
    assert high == pytest.approx([3.689, 5.572, 18.39], rel=1e-3)


def test_injected_durations_are_weighted_back_to_those_that_happened():
    """A flare of size E and z-score z is found if E > 100 exp(z / 2). The true z is N(0.6, 0.6)."""
    rng = np.random.default_rng(0)

    def found(sizes, duration_z):
        return np.where(sizes > 100 * np.exp(duration_z / 2), sizes, np.nan)

    injected = rng.standard_normal(6000)
    response = response_of(lambda sizes, _: found(sizes, injected), rng, len(injected))
    response = replace(response, duration_z=injected, measured_duration_z=injected)
    sizes = 30 * (1 + rng.pareto(1.4, 5000))
    duration_z = rng.normal(0.6, 0.6, len(sizes))
    is_found = np.isfinite(found(sizes, duration_z))
    group = Group(sizes[is_found], response, response.cut(), duration_z=duration_z[is_found])
    [fitted] = with_fitted_durations([group], 2.4, 10, rng)
    assert duration_z[is_found].mean() < 0.4
    assert np.average(injected, weights=fitted.response.days) == pytest.approx(0.6, abs=0.15)
    true = norm.cdf(2 * np.log(1.3), 0.6, 0.6)
    assert fitted.response.completeness(np.array([130.0])) == pytest.approx(true, abs=0.1)
    unweighted = norm.cdf(2 * np.log(1.3))
    assert response.completeness(np.array([130.0])) == pytest.approx(unweighted, abs=0.1)
