from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy import units

import flarebook
from flarebook.stellar.curves import Curves, Events, GoodTimes, Photons
from flarebook.stellar.listing.energetics import with_energetics


def curves_with(**info):
    info = pd.DataFrame(info)
    info = info.assign(curve_id=info.index.astype("str"), bin_seconds=500.0)
    ones = np.ones(len(info))
    return Curves.from_counts(info, np.arange(len(info) + 1), ones, ones, ones)


def flares_in(curves):
    measured = {"amplitude": 2.0, "amplitude_err": 0.6, "fluence": 1000.0, "fluence_err": 300.0}
    rest = {"t_start": 1000.0, "t_end": 2000.0, "baseline": 0.5, "flags": ""}
    return curves.info[["curve_id"]].assign(**measured, **rest)


def test_energy_and_luminosity_carry_the_error_of_the_distance():
    curves = curves_with(unit=["count/s"], flux_factor=1e-12, distance=10, distance_error=2, ra=5)
    flare = with_energetics(curves, flares_in(curves)).iloc[0]
    sphere = 4 * np.pi * (10 * units.pc).to_value(units.cm) ** 2 * 1e-12
    assert flare[["luminosity", "energy"]].tolist() == pytest.approx([2 * sphere, 1000 * sphere])
    assert flare["energy_err"] / flare["energy"] == pytest.approx(0.5)  # 30% and twice 20%
    assert flare[["equivalent_duration", "equivalent_duration_err"]].tolist() == [2000, 600]
    assert flare[["ra", "unit", "energy_missing"]].tolist() == [5, "count/s", ""]


def test_a_flare_without_an_energy_says_what_is_missing():
    curves = curves_with(
        unit=["count/s", "count/s", "erg/s/cm2", "erg/s"],
        flux_factor=[np.nan, np.nan, 1, np.nan],
        distance=[np.nan, 10, -1, 10],
    )
    flares = with_energetics(curves, flares_in(curves))
    assert [*flares["energy_missing"]] == [
        "distance and flux_factor",
        "flux_factor",
        "distance",
        "",
    ]
    np.testing.assert_array_equal(flares["energy"], [np.nan, np.nan, np.nan, 1000])


@pytest.mark.parametrize("factor", [6e11, 3.2])
def test_a_factor_that_is_upside_down_gives_no_energy(factor):
    curves = curves_with(unit=["count/s", "Jy"], flux_factor=factor, distance=10)
    flares = with_energetics(curves, flares_in(curves))
    assert [*flares["energy_missing"]] == ["flux_factor in erg/cm2 for each count", ""]
    assert [*flares["energy"].isna()] == [True, False]


@pytest.mark.parametrize("is_subtracted", [False, True])
def test_equivalent_duration_is_against_the_star_and_not_the_background(is_subtracted):
    rng, time = np.random.default_rng(0), np.arange(0, 60_000, 100.0)
    flare = 2 * np.exp(-abs(time - 20_000) / np.where(time < 20_000, 300, 1500))
    counts = rng.poisson(100 * (flare + 0.2 + 0.3))
    gross = {"counts": counts, "exposure": 100, "background": 30}
    net = {"rate": counts / 100 - 0.3, "error": counts**0.5 / 100, "background": 0.3}
    found = flarebook.flares(pd.DataFrame({"time": time} | (net if is_subtracted else gross)))
    assert [*found["equivalent_duration"]] == [pytest.approx(2 * 1800 / 0.2, rel=0.1)]


def test_no_equivalent_duration_rests_on_a_level_that_may_be_zero_or_has_lost_its_mean():
    curves = curves_with(unit=["count/s"] * 3)
    flares = flares_in(curves).assign(
        baseline_err=[0.1, 0.2, 0.1], flags=["", "", "mean_subtracted"]
    )
    np.testing.assert_array_equal(
        with_energetics(curves, flares)["equivalent_duration"], [2000, np.nan, np.nan]
    )


@pytest.mark.parametrize(("column", "level"), [("flux (electron/s)", 5e4), ("flux", 1.0)])
def test_an_optical_flare_has_an_equivalent_duration_and_an_energy_once_calibrated(column, level):
    rng, time = np.random.default_rng(0), np.arange(0, 200_000, 120.0)
    flare = 0.2 * np.exp(-abs(time - 60_000) / np.where(time < 60_000, 200, 1000))
    flux = level * rng.normal(1 + flare, 0.002)
    curve = pd.DataFrame({"time": time, column: flux, "error": 0.002 * level})
    (found,) = flarebook.flares(curve).itertuples()
    assert found.equivalent_duration == pytest.approx(0.2 * 1200, rel=0.05)
    assert found.energy_missing == "distance and flux_factor" and np.isnan(found.net_counts)
    star = pd.DataFrame({"curve_id": ["table"], "distance": 10, "flux_factor": 1e-10 / level})
    (found,) = flarebook.flares(curve, sources=star).itertuples()
    luminosity = 4 * np.pi * (10 * units.pc).to_value(units.cm) ** 2 * 1e-10
    assert found.energy == pytest.approx(luminosity * 0.2 * 1200, rel=0.05)


def photons(*groups):
    """Each group is a time, an energy and a number of photons."""
    time, energy, number = np.transpose(sorted(groups))
    columns = (np.repeat(column, number.astype(int)) for column in (time, energy))
    return Photons(np.array([0, int(number.sum())]), *columns)


def hardness_of(source, background, area_ratio):
    good = GoodTimes(np.array([0, 1]), *np.array([[0.0], [5000.0], [1.0]]))
    events = Events(source, good, background, np.array([area_ratio]))
    curves = replace(curves_with(unit=["count/s"]), events=events)
    return with_energetics(curves, flares_in(curves)).iloc[0]


def test_hardness_is_of_net_counts_in_one_interval_for_both_bands():
    quiet = [(10, 1, 100), (3000, 1, 50), (3000, 5, 70)]
    source = photons((1100, 5, 85), (1900, 1, 25), *quiet)
    flare = hardness_of(source, photons((1500, 5, 100), (4000, 5, 200)), 0.1)
    assert flare[["hardness", "quiet_hardness", "hardness_split"]].tolist() == [0.5, -0.5, 2]
    rng = np.random.default_rng(0)
    soft, hard = rng.poisson(25, 10**5), rng.poisson(85, 10**5) - 0.1 * rng.poisson(100, 10**5)
    assert flare["hardness_err"] == pytest.approx(np.std((hard - soft) / (hard + soft)), rel=0.03)


def test_a_source_with_no_soft_photons_is_split_at_its_median_energy():
    source = photons((10, 3, 60), (10, 6, 20), (10, 4, 1), (1500, 6, 60), (1500, 3, 20))
    flare = hardness_of(source, Photons.empty(1), np.nan)
    assert flare[["hardness", "hardness_split"]].tolist() == [0.5, 4]


def test_the_quiet_hardness_is_outside_the_listed_flares_whatever_the_rows_are():
    source = photons((10, 1, 75), (10, 5, 25), (1500, 5, 100), (3000, 5, 100))
    good = GoodTimes(np.array([0, 1]), *np.array([[0.0], [5000.0], [1.0]]))
    events = Events(source, good, Photons.empty(1), np.array([np.nan]))
    curves = replace(curves_with(unit=["count/s"]), events=events)
    peak = flares_in(curves)
    assert with_energetics(curves, peak, peak.assign(t_end=4000.0))["quiet_hardness"][0] == -0.5
