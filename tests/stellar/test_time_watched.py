"""A rate's time is exposure, counted once for each object, where a flare could have been seen."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import flarebook
from flarebook.site.charts.frequency import frequency
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study.run import run_study
from report_pages import markdown_of, partial_report

DAY = 86400
PEAKS = (10_000, 40_000, 70_000)


def camera(name, start=0, stop=DAY, area=1.0, peaks=PEAKS, fluence=3000, seed=0):
    """A simulated source of 0.1 count/s, whose flares rise in 250 s and decay in 1,000 s."""
    time = np.arange(start, stop, 200) + 100.0
    since = time[:, None] - np.array(peaks, float)
    shapes = np.exp(-np.abs(since) / np.where(since < 0, 250, 1000)) / 1250
    rate = 0.1 + (shapes * fluence).sum(axis=1)
    counts = np.random.default_rng([seed, *name.encode()]).poisson(200 * area * rate)
    return pd.DataFrame({"curve_id": name, "time": time, "counts": counts, "exposure": 200.0})


def first_row(curves, **sources):
    ids = [curve["curve_id"].iloc[0] for curve in curves]
    given = {"sources": pd.DataFrame({"curve_id": ids, **sources})} if sources else {}
    table = flarebook.ffd(pd.concat(curves), injections=100, **given)
    return table.iloc[0]


def test_the_time_between_brief_visits_is_not_watched():
    rng = np.random.default_rng(0)
    time = np.cumsum(rng.uniform(1e5, 5e5, 200))
    visits = pd.DataFrame({"time": time, "counts": rng.poisson(200, 200), "exposure": 1000.0})
    assert flarebook.ffd(visits, injections=100)["days_watched"][0] == pytest.approx(2e5 / DAY)


def test_a_curve_that_could_show_no_flare_adds_no_time():
    alone = flarebook.ffd(camera("a"), injections=100)
    others = [camera("off the detector").assign(counts=0), camera("brief", stop=600)]
    together = flarebook.ffd(pd.concat([camera("a"), *others]), injections=100)
    pd.testing.assert_frame_equal(together, alone)
    assert together["days_watched"][0] == 1
    assert together.attrs["left_out"][0].rows == 2


@pytest.mark.parametrize(
    "link",
    [
        {"ra": [10.0, 10.0005], "dec": 5.0, "obs_id": "0123"},
        {"object": "a star", "t0": 3e8},
        {"object": "a star"},
    ],
)
def test_two_cameras_count_each_moment_and_each_flare_once(link):
    row = first_row([camera("mos", area=0.3), camera("pn", 0, DAY // 2)], **link)
    assert (row["flares_above"], row["objects"]) == (3, 1)
    assert (row["days_watched"], row["repeated_days"]) == pytest.approx((1, 0.5))


def test_each_object_of_a_large_survey_counts_once():
    stars = range(120)
    curves = [
        camera(f"{name}{star}", 0, DAY // 2, area, peaks=[20_000], seed=star)
        for name, area in (("mos", 0.5), ("pn", 1.0))
        for star in stars
    ]
    row = first_row(curves, object=[f"star {star}" for star in stars] * 2, t0=3e8)
    in_better_camera = flarebook.flares(pd.concat(curves[120:]))
    assert row["objects"] == 120
    # The search may list a chance excess beside the 120 simulated flares.
    assert row["flares_above"] == len(in_better_camera) >= 120
    assert (row["days_watched"], row["repeated_days"]) == pytest.approx((60, 60))


def test_the_corrected_rate_of_two_cameras_is_that_of_one():
    both = first_row([camera("a"), camera("b", area=0.9)], object="a star", t0=3e8)
    assert both["corrected_rate"] == pytest.approx(3, rel=0.2)


def test_a_flare_that_peaks_in_the_better_cameras_gap_counts_once():
    better = camera("pn").query("not 39_700 < time < 40_300")
    row = first_row([camera("mos", area=0.3), better], object="a star", t0=3e8)
    assert (row["flares_above"], row["days_watched"]) == (3, pytest.approx(1))


def test_curves_are_compared_on_their_common_clock():
    later = camera("b", DAY // 2, 3 * DAY // 2).eval("time = time - 43_200")
    row = first_row([camera("a"), later], object="a star", t0=[3e8, 3e8 + 43_200])
    assert (row["flares_above"], row["days_watched"]) == (3, pytest.approx(1.5, rel=0.01))


@pytest.mark.parametrize(
    ("sources", "peaks"),
    [
        ({"ra": [10.0, 10.1], "dec": 5.0, "obs_id": "0123"}, PEAKS),
        ({"object": "a star", "t0": [3e8, 4e8]}, PEAKS),
        ({"object": "a star", "obs_id": ["1", "2"]}, PEAKS),
        ({"object": "a star"}, (25_000, 55_000, 80_000)),
    ],
)
def test_other_objects_and_other_observations_count_in_full(sources, peaks):
    row = first_row([camera("a"), camera("b", peaks=peaks)], **sources)
    assert (row["flares_above"], row["days_watched"], row["repeated_days"]) == (6, 2, 0)


def test_large_flares_of_a_brief_and_noisy_curve_are_in_the_corrected_rate():
    quiet = [camera(f"faint {n}", peaks=[40_000], fluence=150 + 50 * n) for n in range(6)]
    bright = camera("bright", stop=30_000, area=100, peaks=(4000, 14_000, 24_000))
    table = flarebook.ffd(pd.concat([*quiet, bright]))
    row = table[table["flares_above"] == 3].iloc[-1]
    assert row["completeness"] > 0.9
    assert row["corrected_rate"] == pytest.approx(3 / row["days_watched"], rel=0.3)


def test_doubtful_flares_count_by_their_probability():
    curve = camera("a", peaks=np.arange(5000, DAY, 8000), fluence=np.geomspace(25, 150, 11))
    flares = flarebook.flares(curve, threshold=0.001).dropna(subset="fluence")
    assert flares["probability"].min() < 0.5
    row = flarebook.ffd(curve, threshold=0.001, injections=100).iloc[0]
    assert row["flares_above"] == len(flares)
    assert row["observed_rate"] == pytest.approx(flares["probability"].sum())


def test_a_limit_states_an_energy_at_which_flares_are_found_and_below_which_they_are_not():
    sources = pd.DataFrame({"curve_id": ["a"], "distance": 10, "flux_factor": 1e-12})
    table = flarebook.ffd(camera("a", peaks=[]), sources=sources)
    [row] = table.to_dict("records")
    assert row["rate_limit"] == pytest.approx(2.996, rel=0.05)  # Gehrels (1986), for one day
    assert "×10³⁰ erg come less than 3" in table.attrs["description"]
    counts = row["energy"] / 1.19649e28

    def share_found(fluence):
        curves = [camera(str(n), peaks=[2000 * n + 900], fluence=fluence) for n in range(40)]
        return flarebook.flares(pd.concat(curves))["curve_id"].nunique() / 40

    assert share_found(counts) >= 0.8 > 0.5 > share_found(counts / 6)


def test_two_real_curves_of_one_object_count_once(real_data):
    folder = real_data / "xray/chandra-galaxies"
    curves, sources = (pd.read_parquet(folder / f"{it}.parquet") for it in ("curves", "sources"))
    curves, sources = (
        rows[rows["curve_id"].astype(int).isin([43755, 43764])] for rows in (curves, sources)
    )
    row = flarebook.ffd(curves, sources=sources, injections=100).iloc[0]
    assert row["days_watched"] == pytest.approx(sources["total_exposure_s"].iloc[0] / DAY, rel=0.01)


def test_the_sites_page_names_its_sources_and_warns_of_a_sample_picked_for_flares(tmp_path):
    curves = [camera(name, fluence=np.array([1, 3, 9]) * 400) for name in "abcde"]
    pd.concat(curves).to_csv(tmp_path / "curves.csv", index=False)
    sources = {"curve_id": [*"abcde"], "object": ["AD Leo"] * 3 + ["EV <Lac>", "YZ CMi"]}
    sources |= {"t0": [3e8, 3e8, 4e8, 3e8, 3e8], "distance": 10, "flux_factor": 1e-12}
    pd.DataFrame(sources).to_csv(tmp_path / "sources.csv", index=False)
    files = {name: [tmp_path / f"{name}.csv"] for name in ("curves", "sources")}
    results = run_study(StellarSettings(**files, methods=["logit"]), seed=0, simulated=False)

    def page(stellar):
        return markdown_of(partial_report(stellar=stellar), "stellar/frequency.md")

    text = html.unescape(page(results))
    assert "12 flares were found in 4 days of exposure on 3 objects" in text
    assert "AD Leo</a> (6)" in text and "EV <Lac>" in text and "<Lac>" not in page(results)
    assert "dN/dE" in text and "×10³⁰ erg" in text and "e+3" not in text
    assert "Of its 4 curves, 4 hold a flare" in text
    [sample] = results.frequencies
    survey = replace(results, frequencies=(replace(sample, curves=400),))
    assert "may have been picked" not in page(survey)
    layout = frequency(sample.table).layout
    assert layout["yaxis"]["title"]["text"] == "Flares per day above this energy"
    assert {"10³¹", "2×10³¹"} <= set(layout["xaxis"]["ticktext"])
