from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy import units

from curve_shapes import BIN, with_counts, with_errors
from flarebook.run import provenance
from flarebook.stellar.curves import Curves
from flarebook.stellar.features import models
from flarebook.stellar.flares.background import flag_coincidences
from flarebook.stellar.flares.baseline import Noise
from flarebook.stellar.flares.declarations import FLAGS, FLARE_COLUMNS
from flarebook.stellar.flares.find import find_flares
from flarebook.stellar.flares.table import flares
from sgra_flares import check_sgra

TIME = np.arange(120) * BIN


def burst(peak, height, decay=2000, rise=600, time=TIME):
    return models.flare(time, 0, height, peak, decay, rise)


def observed(expected, copies=1, seed=0):
    shape = np.broadcast_shapes(np.shape(expected), (copies, 1))
    return with_counts(np.random.default_rng(seed).poisson(expected, shape))


def with_info(curves, **facts):
    return replace(curves, info=curves.info.assign(**facts))


def test_values_are_unbiased_and_errors_describe_the_scatter():
    found = find_flares(observed(200 + burst(20_250, 600, 4000, 1500), copies=150))
    assert list(found) == ["curve_id", *FLARE_COLUMNS, "flags"]
    assert len(found) == 150
    assert (found["flags"] == "").all()
    truths = {
        "t_start": 20_250 - 1500 * np.log(10),
        "t_peak": 20_250,
        "t_end": 20_250 + 4000 * np.log(10),
        "amplitude": 600 / BIN,
        "rise": 1500,
        "decay": 4000,
        "fluence": 600 / BIN * 5500,
    }
    for name, truth in truths.items():
        pulls = (found[name] - truth) / found[f"{name}_err"]
        assert abs(pulls.mean()) < 0.3, name
        assert pulls.std() == pytest.approx(1, abs=0.2), name


@pytest.mark.parametrize(("level", "height"), [(0.3, 15), (20, 80), (2000, 1500)])
def test_several_flares_are_found_on_a_wandering_baseline(level, height):
    peaks = (10_100, 28_200, 47_300)
    expected = level * (1 + 0.25 * np.sin(TIME / 5000)) + sum(burst(p, height) for p in peaks)
    found = find_flares(observed(expected, copies=20))
    is_right = np.abs(found["t_peak"].to_numpy()[:, None] - peaks).min(axis=1) < 3 * BIN
    assert is_right.sum() >= 54
    assert (~is_right).sum() <= 1
    assert found["flare_number"].max() == 3


def test_rounded_flares_are_counted_once_each_even_when_they_crowd_the_curve():
    time = np.arange(50.0)
    expected = 5 + sum(80 * np.exp(-0.5 * ((time - p) / 1.2) ** 2) for p in (5, 15, 25, 35, 45))
    assert (
        find_flares(observed(expected, copies=10)).groupby("curve_id").size().tolist() == [5] * 10
    )


def test_a_long_curve_gives_all_its_flares():
    time, peaks = np.arange(6000) * BIN, np.arange(50, 6000, 100) * BIN
    found = find_flares(observed(10 + sum(burst(p, 60, time=time) for p in peaks)))
    np.testing.assert_allclose(found["t_peak"], peaks, atol=2 * BIN)


def test_about_one_constant_curve_in_a_thousand_has_a_false_flare():
    levels = np.geomspace(0.2, 500, 10_000)[:, None] * np.ones(60)
    assert len(find_flares(observed(levels))) <= 15


@pytest.mark.parametrize(
    "shape",
    [
        1 + TIME / 30_000,
        1 + 0.3 * np.sin(TIME / 3000),
        1.0 + (TIME > 30_000),
        models.eclipse(TIME, 20_000, 30_000, 0.2, 1),
        models.eclipse(TIME, 50_000, 57_000, 0.2, 1),
        models.dip(TIME, 30_000, 3000, 0.3, 1),
    ],
)
def test_trends_waves_steps_and_eclipses_are_not_flares(shape):
    assert len(find_flares(observed(300 * shape, copies=20))) <= 1


def test_few_random_walks_have_a_flare():
    walks = np.cumsum(np.random.default_rng(1).normal(0, 0.03, (100, 100)), axis=1)
    assert find_flares(observed(500 * np.exp(walks)))["curve_id"].nunique() <= 10


def test_cut_flares_and_lone_bins_are_flagged():
    gapped = TIME + 4000 * (TIME > 31_000)
    cases = {
        "cut_start": (TIME, burst(-500, 5)),
        "cut_end": (TIME, burst(58_000, 5)),
        "cut_by_gap": (gapped, burst(30_000, 5, time=gapped)),
        "single_bin": (TIME, 2.0 * (TIME == 30_000)),
    }
    rng = np.random.default_rng(2)
    times, rates = zip(*((t, rng.normal(1 + y, 0.1)) for t, y in cases.values()), strict=True)
    found = find_flares(with_errors(times, rates, [0.1] * 4))
    assert found["flags"].tolist() == list(cases)
    assert set(cases) < set(FLAGS)


def test_times_dates_and_energy_are_in_the_inputs_own_terms():
    curves = observed(50 + burst(20_000, 200))
    plain = find_flares(curves).iloc[0]
    assert plain[["mjd_peak", "energy"]].isna().all()
    moved = replace(
        curves, time=curves.time + 5e8, rate=curves.rate * 1e-3, error=curves.error * 1e-3
    )
    found = find_flares(with_info(moved, mjd_zero=50814.0, flux_factor=2e-9, distance=10.0)).iloc[0]
    assert found["t_peak"] - 5e8 == pytest.approx(plain["t_peak"], abs=1)
    assert found["mjd_peak"] == pytest.approx(50814 + found["t_peak"] / 86400, abs=1e-8)
    energy = 4 * np.pi * (10 * units.pc) ** 2 * plain["fluence"] * 2e-12 * units.erg / units.cm**2
    assert found["energy"] == pytest.approx(energy.to_value(units.erg), rel=1e-3)


def test_curves_with_nothing_to_find_give_an_empty_table():
    for curves in (observed(np.zeros(20)), observed(np.full(3, 9.0)), observed(np.full(20, 9.0))):
        found = flag_coincidences(curves, find_flares(curves))
        assert found.empty
        assert list(found) == ["curve_id", *FLARE_COLUMNS, "flags"]


def test_the_filter_agrees_with_the_dense_covariance():
    rng = np.random.default_rng(3)
    t, y, variance = np.cumsum(rng.uniform(1, 3, 30)), rng.normal(1, 1, 30), rng.uniform(1, 2, 30)
    since = t - t[0]
    early, late = np.minimum.outer(since, since), np.maximum.outer(since, since)
    smooth = early**2 * (3 * late - early) / 6 + 10 * since[-1] * early * late
    inverse = np.linalg.inv(1e6 + 0.3 * early + 0.01 * smooth + np.diag(variance))
    noise = Noise(flicker=0.3, wander=0.01)
    assert noise.chi2(t, y, variance) == pytest.approx(y @ inverse @ y, rel=1e-5)
    np.testing.assert_allclose(
        noise.smooth(t, y, variance), y - variance * (inverse @ y), atol=1e-4
    )


def test_a_flare_of_the_background_is_flagged_and_a_flare_of_the_star_is_not():
    protons, star = burst(15_000, 60, 1500, 1500), burst(45_000, 150)
    curves = observed(30 + protons + star, copies=20)
    # The background region also catches a little of the star.
    background = observed(10 * (5 + protons + 0.02 * star), copies=20, seed=1).rate / 10
    curves = replace(curves, background=background)
    found = flag_coincidences(curves, find_flares(curves))
    assert found["flags"].tolist() == ["background_rise", ""] * 20


def test_a_flare_of_the_whole_field_is_flagged_whatever_each_curves_zero_of_time():
    protons, star = burst(15_000, 2, 1500, 1500), burst(45_000, 100)
    target = observed(20 + 40 * protons + star)
    twins = observed(20 + star, copies=3, seed=1)
    faint = observed(0.5 + protons, copies=12, seed=2)
    faint = replace(faint, time=faint.time - 9000)
    curves = with_info(
        Curves.concat([target, twins, faint]),
        curve_id=[f"s{k}" for k in range(16)],
        obs_id="1",
        t0=[0.0] * 4 + [9000.0] * 12,
        ra=[0.0, 359.9999, 0.0001, 0.0002, *np.linspace(0.02, 0.1, 12)],
        dec=0.0,
    )
    found = find_flares(curves.take([0]))
    assert flag_coincidences(curves, found)["flags"].tolist() == ["field_rise", ""]
    apart = with_info(curves, obs_id=curves.info["curve_id"])
    assert flag_coincidences(apart, found)["flags"].tolist() == ["", ""]


def test_flares_reads_a_file(tmp_path):
    counts = observed(10 + burst(20_000, 100)).counts
    pd.DataFrame({"time": TIME, "counts": counts, "exposure": BIN}).to_csv(
        tmp_path / "star.csv", index=False
    )
    found = flares(tmp_path / "star.csv")
    assert found["curve_id"].tolist() == ["star"]
    assert found["t_peak"][0] == pytest.approx(20_000, abs=BIN)


def test_flares_keeps_the_readers_flags_and_counts_the_curves_that_it_cannot_search():
    rate = observed(10 + burst(20_000, 100)).rate
    table = pd.DataFrame({"curve_id": ["a"] * 118 + ["b"] * 2, "time": TIME, "rate (ct/s)": rate})
    with provenance.recording() as entries:
        assert flares(table)["flags"].tolist() == ["errors_estimated"]
    assert [omission.rows for omission in entries.omissions] == [1]


def test_the_published_flares_of_sgr_a_star_are_found(real_data):
    result = check_sgra(real_data / "xray" / "chandra-sgra")
    assert len(result.published) == 60
    assert result.completeness >= 0.85
    assert result.purity >= 0.9
