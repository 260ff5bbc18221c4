from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from curve_shapes import BIN, with_counts, with_errors
from flarebook.stellar.columns import FLARE_TABLE_COLUMNS
from flarebook.stellar.curves import Curves
from flarebook.stellar.features import models
from flarebook.stellar.pipeline import find_flares, score_curves
from flarebook.stellar.read.rebin import joined
from flarebook.stellar.score import flares
from flarebook.stellar.search.declarations import FLAGS, QUANTITIES
from flarebook.stellar.search.drawing import at_width, baselines
from flarebook.stellar.search.find import search
from flarebook.stellar.simulate.population import simulate
from injected_flares import (
    binned,
    by_resolution,
    coverage,
    event_curves,
    recovered,
)
from unseen_curves import photon_lists, photons

TIME = np.arange(120) * BIN
COLUMNS = ["curve_id", *FLARE_TABLE_COLUMNS, "flags"]


def burst(peak, height, decay=2000, rise=600, time=TIME):
    return models.flare(time, 0, height, peak, decay, rise)


def observed(expected, copies=1, seed=0):
    shape = np.broadcast_shapes(np.shape(expected), (copies, 1))
    return with_counts(np.random.default_rng(seed).poisson(expected, shape))


def as_events(span, level, *flares, seed=0):
    """One event list. A flare is its peak time, count rate, decay and rise."""
    time = np.arange(span * 2) / 2 + 0.25
    rate = level + sum(burst(*flare, time=time) for flare in flares)
    return event_curves([photons(np.random.default_rng(seed), rate, 0.5)], span)


def as_table(curves):
    columns = {name: getattr(curves, name) for name in ("time", "counts", "exposure")}
    return pd.DataFrame({"curve_id": curves.info["curve_id"].to_numpy()[curves.owner], **columns})


def with_info(curves, **facts):
    return replace(curves, info=curves.info.assign(**facts))


def test_the_fit_is_the_poisson_maximum_that_scipy_finds_over_the_level_of_the_quiet_bins():
    curves = binned(as_events(40_000, 0.05, (15_000, 1.0, 3000, 900)), 500)
    (found,) = find_flares(curves).to_dict("records")
    fine = (np.arange(80 * 50) + 0.5) * 10
    level = curves.rate[(curves.time < found["t_start"]) | (curves.time > found["t_end"])].mean()

    def cost(p):
        expected = 10 * models.flare(fine, level, *np.exp(p)).reshape(80, 50).sum(axis=1)
        return np.sum(expected - curves.counts * np.log(expected))

    start = np.log([1.0, 15_000, 3000, 900])
    best = level, *np.exp(minimize(cost, start, method="Nelder-Mead", options={"xatol": 1e-5}).x)
    for name, value in zip(("baseline", "amplitude", "t_peak", "decay", "rise"), best, strict=True):
        assert abs(found[name] - value) < 0.4 * found[f"{name}_err"], name


@pytest.mark.parametrize("peaks", [False, True])
@pytest.mark.parametrize("seconds", [100, 500])
def test_errors_cover_the_truth_two_times_in_three(seconds, peaks):
    truth, found = recovered(400, 3, seconds, peaks=peaks)
    assert found["t_peak"].count() >= 396
    # Three standard errors of a share of 400; the validation benchmark measures it closer.
    np.testing.assert_allclose(coverage(truth, found), 0.68, atol=0.07)


def test_noise_seldom_gives_a_single_flare_a_second_peak():
    assert (recovered(400, 3, 100)[1]["n_peaks"] > 1).mean() <= 0.05


@pytest.fixture(scope="module")
def twenty_flares():
    peaks = 2500 + 4900 * np.arange(20) + np.random.default_rng(0).uniform(-900, 900, 20)
    curves = binned(as_events(100_000, 0.1, *((peak, 5, 700, 150) for peak in peaks)), 500)
    return peaks, find_flares(curves)


def test_twenty_flares_are_twenty_on_their_true_level(twenty_flares):
    peaks, found = twenty_flares
    assert list(found) == COLUMNS
    np.testing.assert_allclose(found["t_peak"], peaks, atol=150)
    np.testing.assert_allclose(found["baseline"], 0.1, rtol=0.1)
    assert (found["flags"] != "not_candidate").all()


def test_each_of_twenty_flares_is_very_probable(twenty_flares):
    assert (twenty_flares[1]["probability"] > 0.8).all()


@pytest.mark.parametrize(
    ("span", "level", "decay"), [(10_000, 0.1, 100), (2000, 5, 150), (25_000, 0.002, 4)]
)
def test_a_short_flare_is_measured_without_choosing_a_bin(span, level, decay):
    counts = 5000 if decay > 10 else 60
    events = as_events(span, level, (0.35 * span, counts / (1.1 * decay), decay, decay / 10))
    for curves in (events, joined(binned(events, min(decay / 2, 10)), 500)):
        assert score_curves(curves)[["variable", "candidate"]].all(axis=None)
        (flare,) = find_flares(curves).itertuples()
        assert flare.decay == pytest.approx(decay, abs=3 * flare.decay_err)
        assert flare.decay_err < 0.3 * decay and flare.plot_bin < 2 * decay


def test_errors_that_are_not_poissons_do_not_drown_a_burst_of_known_counts():
    curves = binned(as_events(25_000, 0.002, (9000, 10, 4, 1)), 3)
    gehrels = (1 + np.sqrt(curves.counts + 0.75)) / curves.exposure
    sky = 0.001 * curves.exposure**0
    net = replace(curves, rate=curves.rate - sky, error=gehrels, background=sky)
    assert score_curves(joined(net, 500))[["variable", "candidate"]].all(axis=None)


def test_a_flare_that_peaked_before_the_start_is_one_cut_flare():
    (flare,) = find_flares(observed(50 + 45_000 * np.exp(-TIME / 10_000))).itertuples()
    assert flare.flags == "cut_start,amplitude_lower_limit"
    assert flare.decay == pytest.approx(10_000, rel=0.01)
    assert np.isnan([flare.rise, flare.t_peak_err, flare.amplitude_err]).all()


def test_what_the_bins_do_not_resolve_is_a_limit():
    sudden = find_flares(binned(as_events(40_000, 0.1, (15_020, 1, 2500, 1)), 500)).iloc[0]
    assert sudden["flags"] == "rise_upper_limit"
    assert np.isnan(sudden["rise_err"]) and 1 < sudden["rise"] < 500
    spike = binned(as_events(40_000, 0.1, (15_200, 30, 20, 5)), 500)
    brief = find_flares(spike, threshold=1e-4).nlargest(1, "significance").iloc[0]
    assert {"single_bin", "decay_upper_limit", "amplitude_lower_limit"} < {
        *brief["flags"].split(",")
    }
    assert brief["decay"] > 20 and brief["amplitude"] < 30
    assert brief["fluence"] == pytest.approx(750, rel=0.1)


def test_overlapping_flares_are_one_row_with_two_peaks():
    pair = observed(800 + burst(12_000, 550, 5000, 900) + burst(20_000, 600, 5000, 600))
    assert find_flares(pair)["n_peaks"].tolist() == [2]
    peaks = find_flares(pair, peaks=True)
    assert peaks[["flare_number", "peak_number"]].to_numpy().tolist() == [[1, 1], [1, 2]]
    np.testing.assert_allclose(peaks["t_peak"], [12_000, 20_000], atol=BIN)


def test_a_small_flare_on_a_wandering_star_is_listed():
    wandering = 4000 * (1 + 0.1 * np.sin(TIME / 8000)) + burst(24_000, 700, 1500, 300)
    found = find_flares(observed(wandering, copies=10))
    first = found.loc[found.groupby("curve_id")["probability"].idxmax()]
    assert len(first) >= 9 and (abs(first["t_peak"] - 24_000) < BIN).all()


@pytest.mark.parametrize(("level", "height"), [(0.3, 15), (20, 80), (2000, 1500)])
def test_several_flares_are_found_on_a_wandering_baseline(level, height):
    peaks = (10_100, 28_200, 47_300)
    expected = level * (1 + 0.25 * np.sin(TIME / 5000)) + sum(burst(p, height) for p in peaks)
    found = find_flares(observed(expected, copies=20))
    is_right = np.abs(found["t_peak"].to_numpy()[:, None] - peaks).min(axis=1) < 3 * BIN
    assert is_right.sum() >= 54
    assert (~is_right).sum() <= 2


def test_a_bright_flare_with_a_flat_top_is_one_flare():
    flat = 3 + 55 * np.exp(-(((TIME - 20_000) / 1700) ** 4))
    found = find_flares(observed(flat, copies=20))
    assert found["curve_id"].nunique() >= 19 and len(found) <= 23


def test_a_long_curve_gives_all_its_flares():
    time, peaks = np.arange(6000) * BIN, np.arange(50, 6000, 100) * BIN
    found = find_flares(observed(10 + sum(burst(p, 60, time=time) for p in peaks)))
    is_near = np.abs(found["t_peak"].to_numpy()[:, None] - peaks) < 2 * BIN
    assert is_near.any(axis=0).all() and len(found) <= 62


def test_events_and_bins_of_any_width_give_the_same_probability():
    table = by_resolution(event_curves(*photon_lists(45, 0)))
    assert (table.max(axis=1) - table.min(axis=1) <= 0.1).mean() >= 0.93
    assert 10 <= (table["events"] > 0.5).sum() <= 18


def test_cameras_of_different_area_agree():
    eruptions = 1 + sum(burst(peak, 30, 1200, 700) for peak in (9e3, 30e3, 51e3))
    rows = score_curves(observed(np.outer([3, 3, 12], eruptions)))
    assert np.ptp(rows["probability"]) < 0.15


def test_the_answer_is_steady_under_rounding_units_and_batches():
    curves = simulate(200, seed=3, flare_share=0.3, steady_share=0.2)
    digits = np.vectorize(lambda value: float(f"{value:.6g}"))
    scaled = {
        name: digits(getattr(curves, name) * 3e-12) for name in ("rate", "error", "background")
    }
    exact, saved = (
        score_curves(c) for c in (curves, replace(curves, time=curves.time + 5e8, **scaled))
    )
    assert (np.abs(exact["probability"] - saved["probability"]) > 0.01).mean() <= 0.01
    parts = pd.concat([score_curves(part) for part in curves.batches(70)], ignore_index=True)
    pd.testing.assert_frame_equal(parts, exact, check_exact=True)
    assert set(exact["curve_id"][exact["candidate"]]) == set(find_flares(curves)["curve_id"])


def test_about_one_constant_curve_in_a_thousand_has_a_false_flare():
    levels = np.geomspace(0.2, 500, 10_000)[:, None] * np.ones(60)
    assert len(find_flares(observed(levels))) <= 15


def test_few_random_walks_have_a_flare():
    walks = np.cumsum(np.random.default_rng(1).normal(0, 0.03, (100, 100)), axis=1)
    assert find_flares(observed(500 * np.exp(walks)))["curve_id"].nunique() <= 10


def test_broad_peaks_do_not_prop_each_other_up_on_a_constant():
    constants = observed(np.full(220, 400.0), copies=8000)
    found = search(constants)
    assert found.excesses["significance"].max() < 8 and found.peaks["significance"].max() < 8


def test_a_faint_flare_on_a_fading_start_is_not_given_to_the_baseline():
    time = np.arange(400) * BIN
    fading = 6 * (1 + np.exp(-time / 60_000)) + burst(3000, 13, 1500, 500, time=time)
    excesses = search(observed(fading, copies=100)).excesses
    is_brief = excesses["rise"].fillna(0) + excesses["decay"] < 6000
    is_found = (abs(excesses["t_peak"] - 3000) < 1500) & is_brief
    # It is expected at about 3.5 sigmas, so noise hides it in many copies.
    assert excesses["curve"][is_found].nunique() >= 45


def test_two_flares_at_the_limit_of_detection_make_a_candidate():
    faint = observed(4 + burst(15_000, 11, 1500, 300) + burst(42_000, 11, 1500, 300), copies=40)
    assert score_curves(faint)["candidate"].mean() >= 0.5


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


def test_cut_flares_are_flagged():
    gapped = TIME + 4000 * (TIME > 31_000)
    cases = {
        "cut_start": (TIME, burst(900, 5)),
        "cut_end": (TIME, burst(57_000, 5)),
        "cut_by_gap": (gapped, burst(30_000, 5, time=gapped)),
        "": (gapped, burst(10_000, 5, time=gapped)),
    }
    rng = np.random.default_rng(2)
    times, rates = zip(*((t, rng.normal(1 + y, 0.1)) for t, y in cases.values()), strict=True)
    assert find_flares(with_errors(times, rates, [0.1] * 4))["flags"].tolist() == list(cases)
    assert set(cases) - {""} < set(FLAGS)


def test_times_and_dates_are_in_the_inputs_own_terms():
    curves = observed(50 + burst(20_000, 200))
    plain = find_flares(curves).iloc[0]
    moved = replace(
        curves, time=curves.time + 5e8, rate=curves.rate / 1e3, error=curves.error / 1e3
    )
    found = find_flares(with_info(moved, mjd_zero=50814.0)).iloc[0]
    assert np.isnan(plain["mjd_peak"])
    assert found["t_peak"] - 5e8 == pytest.approx(plain["t_peak"], abs=1)
    assert found["mjd_peak"] == pytest.approx(50814 + found["t_peak"] / 86400, abs=1e-8)
    assert found["fluence"] == pytest.approx(plain["fluence"] / 1e3, rel=1e-3)


def test_odd_curves_have_finite_evidence_and_empty_ones_no_flares():
    odd = [[7] * 6, [0, 0, 0, 0, 0, 1], [10**9, 0, 0, 0, 0, 0], [0, 10**6, 0, 10**6, 0, 10**6]]
    below_zero = with_errors([TIME], [np.random.default_rng(0).normal(-1, 0.1, 120)], [0.1])
    for curves in (with_counts(np.array(odd)), below_zero):
        excesses = search(curves).excesses
        assert excesses["curve"].nunique() == len(curves)
        assert np.isfinite(excesses[list(QUANTITIES)]).all(axis=None)
    for curves in (observed(np.zeros(20)), observed(np.full(3, 9.0)), observed(np.full(20, 9.0))):
        found = find_flares(curves)
        assert found.empty and list(found) == COLUMNS


def test_a_plot_gets_bins_that_show_the_flare_and_the_baseline_under_it():
    events = as_events(10_000, 0.5, (4000, 40, 60, 10))
    shown = at_width(events, find_flares(events)["plot_bin"].min())
    assert shown.rate.max() > 30 > events.rate.max()
    assert shown.counts.sum() == events.counts.sum()
    level = 300 * (1 + 0.2 * np.sin(TIME / 9000))
    nodes = baselines(observed(level + burst(30_000, 900)))
    np.testing.assert_allclose(
        np.interp(TIME, nodes["time"], nodes["level"]), level / BIN, rtol=0.08
    )


def under_protons(measured_share):
    """A flare of the star, and one of the background at 15 ks whose region shows a share of it."""
    protons, star = burst(15_000, 90, 1500, 1000), burst(45_000, 150)
    curves = observed(30 + protons / measured_share + star, copies=10)
    # The background region also catches a little of the star.
    background = observed(10 * (5 + protons + 0.02 * star), copies=10, seed=1).rate / 10
    return replace(curves, background=background)


def test_a_flare_of_the_background_is_subtracted_and_a_flare_of_the_star_is_listed():
    found = find_flares(under_protons(1.0))
    np.testing.assert_allclose(found["t_peak"], [45_000] * 10, atol=BIN)
    assert found["flags"].tolist() == [""] * 10


def test_what_is_left_of_a_background_flare_is_unlisted_or_flagged():
    curves = under_protons(0.4)
    found = find_flares(curves, all=True).query("significance > 8")  # chance adds weaker ones
    assert found["flags"].str.contains("background_rise").tolist() == [True, False] * 10
    assert found["flags"][1::2].tolist() == [""] * 10
    # A curve takes the flag only from a listed flare.
    is_listed = ~found["flags"][::2].str.contains("not_candidate")
    assert (score_curves(curves)["flags"] == "background_rise").tolist() == is_listed.tolist()


def test_a_flare_of_the_whole_field_is_flagged_whatever_each_curves_zero_of_time():
    protons, star = burst(15_000, 2, 1500, 1000), burst(45_000, 100)
    target, twins = observed(20 + 40 * protons + star), observed(20 + star, copies=3, seed=1)
    faint = observed(0.5 + protons, copies=12, seed=2)
    curves = with_info(
        Curves.concat([target, twins, replace(faint, time=faint.time - 9000)]),
        curve_id=[f"s{k}" for k in range(16)],
        obs_id="1",
        t0=[0.0] * 4 + [9000.0] * 12,
        ra=[0.0, 359.9999, 0.0001, 0.0002, *np.linspace(0.02, 0.2, 12)],
        dec=0.0,
    )
    apart = with_info(curves, obs_id=curves.info["curve_id"])
    assert find_flares(curves)["flags"][:2].tolist() == ["field_rise", ""]
    assert find_flares(apart)["flags"][:2].tolist() == ["", ""]
    assert score_curves(curves)["flags"][:2].tolist() == ["field_rise", ""]


def test_the_field_is_compared_across_batches(monkeypatch):
    table = as_table(observed(5 + burst(15_000, 40), copies=12)).assign(obs_id="7")
    whole = flares(table)
    monkeypatch.setattr("flarebook.stellar.pipeline.BATCH_CURVES", 2)
    pd.testing.assert_frame_equal(flares(table), whole)
    assert whole["flags"].str.contains("field_rise").sum() == 12


def test_flares_keeps_the_readers_flags_and_counts_the_curves_that_it_cannot_search():
    rate = observed(10 + burst(20_000, 100)).rate
    table = pd.DataFrame({"curve_id": ["a"] * 118 + ["b"] * 2, "time": TIME, "rate (ct/s)": rate})
    found = flares(table)
    assert found["flags"].tolist() == ["errors_estimated"]
    assert [omission.rows for omission in found.attrs["left_out"]] == [1]
