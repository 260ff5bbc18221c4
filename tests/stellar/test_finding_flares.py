"""Flares that anyone can see are listed with the right size, and things that are none are not."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from curve_shapes import with_counts
from disturbed_curves import DISTURBANCES, disturbed_curves
from flarebook.stellar.pipeline import find_flares, score_curves
from flarebook.stellar.read.load import load_curves
from flarebook.stellar.score import flares, score
from flarebook.stellar.search.find import search

DAY = 86_400.0


def centres(span, width, start=0.0):
    return start + np.arange(width / 2, span, width)


def flare(time, width, t_peak, fluence, rise, decay):
    """The mean rate of a flare in bins with these centres and widths."""

    def summed(edge):
        since = edge - t_peak
        rising, decaying = np.minimum(since, 0) / rise, np.maximum(since, 0) / decay
        return rise * np.exp(rising) - decay * np.expm1(-decaying)

    return fluence * (summed(time + width / 2) - summed(time - width / 2)) / (rise + decay) / width


def copies_of(time, copies, **columns):
    """A table of curves with the same times. A column has one row a curve, or one value."""
    shape = (copies, len(time))
    values = {name: np.broadcast_to(column, shape).ravel() for name, column in columns.items()}
    names = np.repeat([f"c{number:03}" for number in range(copies)], len(time))
    return pd.DataFrame({"curve_id": names, "time (s)": np.tile(time, copies), **values})


def counted(time, width, rate, copies=1, seed=0):
    counts = np.random.default_rng(seed).poisson(rate * width, (copies, len(time)))
    return copies_of(time, copies, counts=counts, exposure=width)


def optical(time, flux, error, copies=1):
    noisy = np.random.default_rng(0).normal(flux, error, (copies, len(time)))
    return copies_of(time, copies, **{"flux (electron/s)": noisy, "flux_err (electron/s)": error})


def distances(found, peaks):
    """For each row, the seconds from its peak to each of the true `peaks`."""
    return np.abs(found["t_peak"].to_numpy()[:, None] - peaks)


@pytest.mark.parametrize("disturbance", DISTURBANCES)
def test_a_plain_flare_is_found_hours_from_a_disturbance(disturbance):
    curves = disturbed_curves(400, 0, disturbance, with_flare=True)
    found = find_flares(curves).merge(curves.info, on="curve_id", suffixes=("", "_true"))
    is_right = (found["t_peak"] - found["t_peak_true"]).abs() < 1000
    assert found["curve_id"][is_right].nunique() / len(curves) >= 0.95


@pytest.mark.parametrize("disturbance", DISTURBANCES)
def test_a_disturbance_alone_rarely_lists_a_flare(disturbance):
    curves = disturbed_curves(400, 1, disturbance, with_flare=False)
    assert score_curves(curves)["candidate"].mean() <= 0.05


@pytest.fixture(scope="module")
def irregular():
    """A flare of 600 counts, with a precursor and a dip, over a quarter of a faint curve."""
    time = centres(40_000, 100)
    nodes = 20_000 + np.array([0, 1000, 2500, 3500, 4800, 5400, 6200, 8000, 10_000])
    shape = np.interp(time, nodes, [0, 6, 9, 26, 30, 8, 24, 10, 0])
    return time, 600 * shape / shape.sum() / 100


def test_a_large_irregular_flare_is_one_row_with_its_counts(irregular):
    time, rate = irregular
    found = flares(counted(time, 100, 0.005 + rate, copies=40))
    alone = found.drop_duplicates("curve_id", keep=False)
    # The counts scatter by 26, so this allows three errors.
    assert alone["net_counts"].between(520, 680).sum() >= 38
    assert alone["net_counts"].mean() == pytest.approx(600, rel=0.05)
    assert alone["peak_ratio"].median() == pytest.approx(1 + rate.max() / 0.005, rel=0.25)


def test_a_large_irregular_flare_ranks_far_above_a_blip(irregular):
    time, rate = irregular
    large, blip = (
        score(counted(time, 100, 0.005 + added, copies=40))["probability"]
        for added in (rate, flare(time, 100, 20_000, 20, 400, 900))
    )
    assert large.median() > 0.9
    assert (large.to_numpy()[:, None] > blip.to_numpy()).mean() >= 0.9


@pytest.mark.parametrize("decay", [8000, 20_000])
def test_a_flare_that_outlasts_the_observation_keeps_its_counts(decay):
    time = centres(40_000, 200)
    rate = flare(time, 200, 15_000, 10 * decay, 1500, decay)
    found = flares(counted(time, 200, 0.1 + rate, copies=20))
    assert len(found) == found["curve_id"].nunique() == 20
    np.testing.assert_allclose(found["net_counts"], 200 * rate.sum(), rtol=0.05)


@pytest.mark.parametrize("height", [30, 300, 1000])
def test_a_precisely_measured_superflare_is_listed(height):
    time = centres(120_000, 120)
    flux = 1 + flare(time, 120, 36_000, 1200 * height, 200, 1000)
    found = flares(optical(time, flux, np.broadcast_to(0.01 * np.sqrt(flux), len(time)), copies=10))
    assert (distances(found, 36_000) < 240).sum() == 10


def test_a_slow_flare_in_noisy_rates_is_not_taken_for_a_high_state():
    time = centres(50_000, 500)
    found = flares(optical(time, 1 + flare(time, 500, 25_000, 70_000, 1500, 5500), 1.2, copies=100))
    assert (distances(found, 25_000) < 2000).sum() >= 99


def test_a_flare_on_a_negative_level_has_no_ratio_to_it():
    time = centres(20_000, 100)
    (row,) = flares(optical(time, flare(time, 100, 6000, 5000, 100, 600) - 0.2, 0.1)).itertuples()
    assert np.isnan(row.peak_ratio) and "times" not in row.summary


def test_optical_flares_are_found_days_from_hours_of_scattered_light():
    rng, time, peaks = np.random.default_rng(1), centres(25 * DAY, 120), DAY * np.array([4, 9, 20])
    time = time[np.abs(time - 13 * DAY) > DAY / 2]
    # The scattered light grows for eight hours before the gap, and is subtracted badly.
    glare = np.clip((time - 12.5 * DAY) / (DAY / 3) + 1, 0, 1) * (time < 13 * DAY)
    flux = 200 + glare * rng.normal(100, 150, (10, len(time)))
    flux += sum(flare(time, 120, peak, 150_000, 60, 500) for peak in peaks)
    found = flares(optical(time, flux, 5.0, copies=10))
    is_near = distances(found, peaks) < 240
    assert is_near.sum(axis=0).tolist() == [10, 10, 10]
    assert (~is_near.any(axis=1)).sum() <= 2


@pytest.mark.parametrize(("width", "days", "period"), [(120, 25, 0.4), (120, 25, 3), (1800, 75, 2)])
def test_on_a_rotating_star_only_the_flares_are_listed(width, days, period):
    time, peaks = centres(days * DAY, width), DAY * days * np.array([0.23, 0.71])
    phase = 2 * np.pi * time / (period * DAY)
    flux = 10_000 * (1 + 0.02 * np.sin(phase) + 0.006 * np.sin(2 * phase + 1))
    fluence = 400 * 5 * width
    flux += sum(flare(time, width, peak, fluence, width / 2, 3 * width) for peak in peaks)
    found = flares(optical(time, flux, 10.0, copies=5))
    is_near = distances(found, peaks) < 2 * width
    assert is_near.sum(axis=0).tolist() == [5, 5] and len(found) <= 11
    assert found["fluence"][is_near.any(axis=1)].mean() == pytest.approx(fluence, rel=0.1)


def test_a_thousand_flares_in_one_curve_are_all_listed():
    time = centres(20_000, 100)
    offsets = np.random.default_rng(1).uniform(4000, 12_000, 1000)
    rate = 0.2 + flare(time, 100, offsets[:, None], 850, 150, 700).ravel()
    found = flares(counted(centres(2e7, 100), 100, rate))
    is_near = distances(found, offsets + 20_000 * np.arange(1000)) < 300
    assert is_near.any(axis=0).sum() == 1000 and len(found) <= 1002
    assert found["fluence"].median() == pytest.approx(850, rel=0.05)


def test_a_second_hump_flags_the_fit_and_counts_in_the_fluence():
    time = centres(30_000, 50)
    plain = 1 + flare(time, 50, 10_000, 15_000, 100, 650)
    humped = plain + flare(time, 50, 11_800, 6000, 400, 600)
    single, double = (flares(counted(time, 50, rate, copies=10)) for rate in (plain, humped))
    assert single["flags"].tolist() == [""] * 10
    assert double["flags"].str.contains("poor_fit").tolist() == [True] * 10
    np.testing.assert_allclose(double["fluence"], 21_000, rtol=0.05)


def test_an_insignificant_excess_has_no_size():
    found = flares(counted(centres(30_000, 500), 500, 0.2, copies=100), threshold=1e-9)
    is_weak = found["significance"] < 3
    assert is_weak.sum() > 50 and not is_weak.all()
    assert found["flags"].str.contains("low_significance").tolist() == is_weak.tolist()
    for name in ("fluence", "fluence_err", "net_counts", "equivalent_duration"):
        assert found[name].isna().tolist() == is_weak.tolist(), name


def test_two_observations_far_apart_give_the_level_and_the_fluence():
    time = np.append(centres(40_000, 100), centres(40_000, 100, start=1e7))
    found = flares(counted(time, 100, 0.5 + flare(time, 100, 15_000, 850, 300, 1400), copies=20))
    assert len(found) == found["curve_id"].nunique() == 20
    np.testing.assert_allclose(found["baseline"], 0.5, rtol=0.03)
    assert ((found["fluence"] - 850).abs() < 3.5 * found["fluence_err"]).all()
    assert found["fluence"].mean() == pytest.approx(850, rel=0.1)


@pytest.mark.parametrize("t_peak", [4000, 30_000], ids=["in_fine_bins", "in_wide_bins"])
def test_bins_of_two_widths_give_the_fluence_and_no_gap(t_peak):
    time = np.append(centres(10_000, 10), centres(40_000, 200, start=10_000))
    width = np.where(time < 10_000, 10, 200)
    table = counted(time, width, 0.5 + flare(time, width, t_peak, 3400, 150, 700), copies=10)
    counts, exposure = table.pop("counts"), table.pop("exposure")
    found = flares(table.assign(rate=counts / exposure, error=np.sqrt(counts.clip(1)) / exposure))
    assert len(found) == found["curve_id"].nunique() == 10
    np.testing.assert_allclose(found["fluence"], 3400, rtol=0.1)
    assert not found["flags"].str.contains("cut_by_gap").any()


PERIODIC = {
    "on_and_off": lambda time: np.where((time - 4800) % 6800 < 2000, 1.0, 0.02),
    "sine": lambda time: 1 + 0.6 * np.sin(2 * np.pi * time / 1000),
    "pulses": lambda time: 0.3 + np.exp(3 * (np.cos(2 * np.pi * time / 1000) - 1)),
}


@pytest.mark.parametrize("kind", PERIODIC)
def test_a_strictly_periodic_source_lists_no_flare(kind):
    time = centres(100_000, 100)
    assert len(flares(counted(time, 100, PERIODIC[kind](time), copies=10))) == 0


def test_a_curve_centred_on_zero_lists_its_flare_without_an_equivalent_duration():
    time = centres(5 * DAY, 120)
    flux = 1000 + flare(time, 120, 2 * DAY, 40_000, 100, 700)
    (whole,) = flares(optical(time, flux, 1.0)).itertuples()
    (centred,) = flares(optical(time, flux - flux.mean(), 1.0)).itertuples()
    assert whole.equivalent_duration == pytest.approx(40, rel=0.05)
    assert np.isnan([centred.equivalent_duration, centred.peak_ratio]).all()
    assert "mean_subtracted" in centred.flags
    assert centred.fluence == pytest.approx(40_000, rel=0.05)


@pytest.mark.parametrize(("n_bins", "level"), [(30, 20), (100, 0.5), (100, 500), (400, 5)])
def test_steady_curves_have_false_alarms_as_often_as_stated(n_bins, level):
    counts = np.random.default_rng(0).poisson(level, (5000, n_bins))
    least = search(with_counts(counts)).excesses.groupby("curve")["false_alarm_probability"].min()
    for stated in (0.1, 0.01):
        assert stated / 2 <= (least < stated).mean() <= 2 * stated


def test_the_summary_of_a_flare_gives_its_size_its_shape_and_the_background():
    time = np.arange(120) * 500.0
    rate = 0.02 + flare(time, 500, 20_000, 2000, 500, 3000)
    curves = with_counts(np.random.default_rng(0).poisson(500 * rate, (1, 120)))
    curves = replace(curves, background=np.full(120, 0.002))
    (row,) = find_flares(curves).itertuples()
    words = re.fullmatch(
        r"A flare of ([\d,]+) net counts reaches (\d+) times the quiet level\. "
        r"It rises faster than it decays, and the background stays flat\.",
        row.summary,
    )
    assert words, row.summary
    assert float(words[1].replace(",", "")) == pytest.approx(2000, rel=0.1)
    assert float(words[2]) == pytest.approx(rate.max() / 0.02, rel=0.25)
    assert score_curves(curves)["summary"].tolist() == [row.summary]


def test_the_summary_of_a_rejected_variable_source_says_why():
    time = centres(100_000, 100)
    (row,) = score(counted(time, 100, PERIODIC["on_and_off"](time))).itertuples()
    assert row.variable and not row.candidate
    assert re.fullmatch(
        r"An excess of [\d,]+ net counts reaches .+ the quiet level\. "
        r"It is not listed as a flare, mainly because .+\.",
        row.summary,
    )


def test_the_summary_of_a_steady_source_says_that_nothing_stands_out():
    rows = score(counted(centres(50_000, 500), 500, 0.05, copies=200))
    is_quiet = rows["summary"] == "No excess stands out of the noise."
    # Chance gives one steady curve in five an excess that counts as significant.
    assert is_quiet.mean() == pytest.approx(0.8, abs=0.1)
    assert rows["summary"][~is_quiet].str.contains("It is not listed as a flare").all()


def pulsed(peaks, heights=1.0, seed=0):
    """A TESS-like curve with smooth, symmetric pulses of 30 sigmas."""
    time = 120.0 * np.arange(5000)
    pulses = (heights * np.exp(-(((time[:, None] - peaks) / 900) ** 2))).sum(axis=1)
    flux = np.random.default_rng(seed).normal(1 + 0.03 * pulses, 0.001)
    return time, flux


def test_pulses_with_a_strict_period_are_not_flares_and_a_flare_among_them_is():
    time, flux = pulsed(np.arange(9000, 600_000, 31_000))
    flux += 0.03 * np.exp(-np.abs(time - 210_000) / np.where(time < 210_000, 100, 700))
    curve = pd.DataFrame({"time": time, "flux": flux, "error": 0.001})
    rows = flares(curve, all=True).query("significance > 20")
    assert rows["t_peak"][rows["probability"] > 0.5].tolist() == [pytest.approx(210_000, abs=120)]
    assert rows["summary"].str.contains("returns with a fixed period").sum() >= 18


@pytest.mark.parametrize(("jitter", "low", "high"), [(0, 0.9, 1), (8000, 0, 0.2)])
def test_periodicity_tells_a_strict_period_from_a_loose_one(jitter, low, high):
    peaks = np.arange(20_000, 590_000, 31_000.0)
    time, flux = pulsed(peaks + np.random.default_rng(1).uniform(-jitter, jitter, len(peaks)))
    curves = load_curves(pd.DataFrame({"time": time, "flux": flux, "error": 0.001}))[0]
    pulses = search(curves).excesses.query("significance > 20")
    assert len(pulses) == len(peaks) and low <= pulses["periodicity"].median() <= high


def test_single_photons_in_a_net_rate_are_not_significant():
    rng, n = np.random.default_rng(0), (200, 300)
    gross, around = rng.poisson(0.1, n), rng.poisson(0.5, n)
    curves = pd.DataFrame(
        {
            "curve_id": np.repeat(np.arange(n[0]), n[1]),
            "time": np.tile(100.0 * np.arange(n[1]), n[0]),
            "rate": (gross - around / 10).ravel() / 100,
            "error": np.sqrt(np.maximum(gross, 1) + np.maximum(around, 1) / 100).ravel() / 100,
        }
    )
    rows = flares(curves, all=True)
    assert (rows["false_alarm_probability"] < 0.01).sum() <= 6  # two are expected
