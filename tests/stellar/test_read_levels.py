"""What a table leaves unsaid: the widths of its bins, and whether its level was subtracted."""

import numpy as np
import pandas as pd
import pytest

from flarebook.stellar.read.rebin import joined
from xray_files import read_curves


def poisson_table(time, exposure, rate=0.5):
    counts = np.random.default_rng(0).poisson(rate * exposure)
    table = {"time": time, "rate": counts / exposure, "error": np.sqrt(counts) / exposure}
    return pd.DataFrame(table | {"counts": counts})


@pytest.mark.parametrize("widths", [(10, 200), (200, 50), (20, 100, 20), (600, 1200, 600)])
@pytest.mark.parametrize("columns", [["rate", "error"], ["counts"]])
@pytest.mark.parametrize("missing", [[], [5, 20, 21, 22, 57, 63, *range(70, 90)]])
def test_each_bin_has_its_own_width_and_gaps_stay_gaps(widths, columns, missing):
    exposure = np.repeat(np.array(widths, float), 60)
    table = poisson_table(np.cumsum(exposure) - exposure / 2, exposure).drop(missing)
    curves = read_curves(table[["time", *columns]])
    np.testing.assert_allclose(curves.native.exposure, exposure[table.index])
    np.testing.assert_allclose(curves.native.counts, table["counts"])
    assert np.sum(curves.rate * curves.exposure) == pytest.approx(table["counts"].sum())


def test_each_curve_of_a_table_has_its_own_cadences():
    exposures = {"a": np.full(80, 100.0), "b": np.repeat([50.0, 250.0], 40)}
    table = pd.concat(
        poisson_table(np.cumsum(each) - each / 2, each).assign(curve_id=name)
        for name, each in exposures.items()
    )
    curves = read_curves(table.drop(columns="counts")).native
    np.testing.assert_allclose(curves.exposure, np.concatenate([*exposures.values()]))


@pytest.mark.parametrize("columns", [["rate", "error"], ["counts"]])
def test_regular_snapshots_are_not_taken_for_wide_bins(columns):
    time = np.append(100.0 * np.arange(30), 5760.0 * np.arange(1, 50))
    curve = read_curves(poisson_table(time, np.full(len(time), 100.0))[["time", *columns]])
    np.testing.assert_allclose(curve.native.exposure, 100)


def flags_of(values, name):
    table = {"time": 100.0 * np.arange(len(values)), name: values, "error": 1.0}
    return read_curves(pd.DataFrame(table)).info["flags"][0]


@pytest.mark.parametrize("name", ["flux", "rate", "rate (count/s)"])
@pytest.mark.parametrize("centre", [np.mean, np.median])
@pytest.mark.parametrize("change", [0, 50, -50])
def test_a_curve_less_its_mean_or_median_is_flagged(name, centre, change):
    values = np.random.default_rng(0).normal(100, 1, 500)
    values[200:220] += change
    assert flags_of(values - centre(values), name) == "mean_subtracted"
    assert flags_of(values, name) == ""


def test_a_detrended_flux_with_flares_is_flagged():
    values = np.random.default_rng(0).normal(0, 1, 2000)
    values[200:400] += 20
    assert flags_of(values, "flux") == "mean_subtracted"


@pytest.mark.parametrize("name", ["rate", "flux (erg/s/cm2)"])
def test_a_faint_x_ray_source_keeps_its_level(name):
    assert flags_of(np.random.default_rng(0).normal(0.15, 1, 2000), name) == ""


def test_joined_bins_of_a_faint_net_curve_have_the_errors_of_its_photons():
    rng, width, area_ratio = np.random.default_rng(0), 1.5, 36
    counts, around = rng.poisson(0.015, 20_000), rng.poisson(0.3, 20_000)
    table = {
        "time": width * np.arange(20_000),
        "rate": (counts - around / area_ratio) / width,
        "error": np.sqrt(counts + around / area_ratio**2) / width,
        "backv": around / area_ratio / width,
        "backe": np.sqrt(around) / area_ratio / width,
        "fracexp": 1.0,
    }
    curves = read_curves(pd.DataFrame(table))
    np.testing.assert_array_equal(curves.native.counts, counts)
    coarse = joined(curves.native, 500)
    np.testing.assert_allclose(coarse.error, curves.error, rtol=0.03)
    assert np.sqrt(np.mean(coarse.error**2)) == pytest.approx(coarse.rate.std(), rel=0.2)
