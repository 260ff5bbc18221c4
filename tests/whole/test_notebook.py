"""A curve in a notebook: `flarebook.read`."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.table import QTable
from astropy.time import Time
from astropy.timeseries import TimeSeries
from scipy.special import expit

import flarebook
from small_archives import write_curves

TIME = 100.0 * np.arange(400)
PEAK, AMPLITUDE, DECAY, QUIET = 12_000, 2.0, 1500, 0.5


def rate_at(time):
    return QUIET + AMPLITUDE * np.exp(-np.abs(time - PEAK) / np.where(time < PEAK, 200, DECAY))


COUNTS = np.random.default_rng(3).poisson(100 * rate_at(TIME))
RATES = {"rate": COUNTS / 100 * u.ct / u.s, "error": np.sqrt(COUNTS) / 100 * u.ct / u.s}


def stingray_curve():
    from stingray import Lightcurve

    return Lightcurve(TIME, COUNTS, dt=100, skip_checks=True)


def stingray_events():
    from stingray import EventList

    rng, highest = np.random.default_rng(4), QUIET + AMPLITUDE
    times = np.sort(rng.uniform(-50, 39_950, rng.poisson(highest * 40_000)))
    return EventList(times[rng.random(len(times)) < rate_at(times) / highest], gti=[[-50, 39_950]])


@pytest.fixture(scope="module")
def curve():
    return flarebook.read(QTable({"time": TIME * u.s, **RATES, "background": RATES["rate"] * 0.01}))


@pytest.mark.parametrize(
    "make",
    [
        lambda: pd.DataFrame({"time": TIME, "counts": COUNTS}),
        lambda: QTable({"time": (TIME * u.s).to(u.day), **RATES}),
        lambda: TimeSeries(time=Time("2020-01-01") + TIME * u.s, data=RATES),
        stingray_curve,
        stingray_events,
    ],
)
def test_every_kind_of_object_gives_the_flare_that_was_put_in(make):
    curve = flarebook.read(make())
    (flare,) = curve.flares().itertuples()
    assert curve.score()["candidate"]
    assert flare.t_peak - curve.to_table(100)["time"][0] == pytest.approx(PEAK, abs=150)
    assert (flare.amplitude, flare.decay) == pytest.approx((AMPLITUDE, DECAY), rel=0.15)


def test_the_plot_draws_the_flare_on_its_baseline_with_the_background(curve):
    figure = curve.plot()
    traces = {trace.name: trace for trace in figure.data}
    flare = traces["Listed flares"]
    assert list(traces) == ["Measured", "Quiescent level", "Listed flares", "Background"]
    assert np.median(traces["Quiescent level"].y) == pytest.approx(QUIET, rel=0.05)
    assert np.nanmax(flare.y) == pytest.approx(QUIET + AMPLITUDE, rel=0.15)
    assert flare.x[np.nanargmax(flare.y)] == pytest.approx(PEAK / 1000, abs=0.4)
    assert figure.layout.yaxis.title.text == "Rate (count/s)"
    assert len(curve.plot(bin_seconds=2000).data[0].x) == 20


def test_the_shap_table_and_the_waterfall_add_up_to_the_probability(curve):
    probability = curve.score()["probability"]
    assert expit(curve.explain()["shap"].sum()) == pytest.approx(probability)
    (steps,) = curve.waterfall().data
    assert expit(steps.base + sum(steps.x)) == pytest.approx(probability)


def test_the_shap_table_sets_each_value_beside_what_is_usual_for_flares(curve):
    table = curve.explain().set_index("feature").drop("base_value")
    usual = table[["usual_low", "usual_median", "usual_high"]]
    np.testing.assert_array_equal(usual, curve.model.usual.loc[table.index])
    assert table["value"]["peak_ratio"] == curve.flares()["peak_ratio"].item()


def test_results_become_astropy_tables_with_units(curve):
    bins, flares = curve.to_table(), flarebook.to_table(curve.flares())
    assert np.allclose(bins["rate"].quantity, RATES["rate"]) and bins["time"].unit == u.s
    assert flares["amplitude"].unit == u.ct / u.s and flares["fluence"].unit == u.ct
    again = flarebook.read(bins)
    assert again.score()["probability"] == pytest.approx(curve.score()["probability"])
    assert again.flares()["decay"].item() == pytest.approx(flares["decay"][0])


def test_the_date_and_the_position_survive_a_table(tmp_path):
    series = TimeSeries(time=Time("2020-01-01", scale="tdb") + TIME * u.s, data=RATES)
    place = pd.DataFrame({"curve_id": ["table"], "ra": [10.5], "dec": [-3.0]})
    curve = flarebook.read(series, sources=place)
    curve.to_table().write(tmp_path / "curve.ecsv")
    for source in (curve.to_table(), tmp_path / "curve.ecsv"):
        (flare,) = flarebook.read(source).flares().itertuples()
        assert flare.mjd_peak == pytest.approx(58849 + PEAK / 86400, abs=0.002)
        assert (flare.time_scale, flare.ra, flare.dec) == ("TDB", 10.5, -3.0)


def test_one_of_several_curves_must_be_chosen(tmp_path):
    write_curves(tmp_path / "curves.csv", ["007", "steady"])
    with pytest.raises(flarebook.InputError, match=r"holds 2 curves.*007, steady"):
        flarebook.read(tmp_path / "curves.csv")
    with pytest.raises(flarebook.InputError, match="no curve 7"):
        flarebook.read(tmp_path / "curves.csv", 7)
    steady = flarebook.read(tmp_path / "curves.csv", "steady")
    whole = flarebook.score(tmp_path / "curves.csv")
    assert steady.score().tolist() == whole.iloc[1].tolist()
    assert [trace.name for trace in steady.plot().data] == ["Measured", "Quiescent level"]


def test_a_curve_that_cannot_be_scored_says_why_and_still_plots():
    curve = flarebook.read(pd.DataFrame({"time": [0, 500], "counts": [3, 4], "exposure": 500}))
    assert np.isnan(curve.score()["probability"]) and curve.flares().empty
    assert len(curve.plot().data[0].x) == 2
    with pytest.raises(flarebook.InputError, match="too_short"):
        curve.explain()


def test_the_public_names_are_listed_and_stingray_is_not_needed():
    assert {"read", "score", "forecast", "to_table"} <= set(dir(flarebook))
    probe = "import sys, flarebook; flarebook.read; sys.exit('stingray' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", probe]) == 0


def test_a_curve_shows_its_bins(curve):
    assert len(curve) == len(TIME) and curve.unit == "count/s"
    np.testing.assert_array_equal([curve.time, curve.counts], [TIME, COUNTS])
    np.testing.assert_allclose([curve.rate, curve.error], [COUNTS / 100, COUNTS**0.5 / 100])
    with pytest.raises(ValueError, match="read-only"):
        curve.rate[0] = 0


def test_a_cut_curve_gives_the_answers_of_the_same_rows_read_alone():
    table = pd.DataFrame({"time": TIME, "counts": COUNTS})
    whole, alone = flarebook.read(table), flarebook.read(table[50:251])
    for part in (whole.cut(4990, 25.01 * u.ks), whole[50:251], whole[50:].cut(stop=25_010)):
        np.testing.assert_array_equal(part.time, alone.time)
        pd.testing.assert_frame_equal(part.flares(), alone.flares())
    assert whole.cut(25_000).flares().empty and len(whole) == len(TIME)


def test_photons_are_cut_exactly_and_rebinned_to_any_width():
    events = stingray_events()
    whole, inside = flarebook.read(events), (events.time > 7123) & (events.time < 20_321)
    part = whole.cut(7123, 20_321)
    assert (part.counts.sum(), part.exposure.sum()) == (inside.sum(), 20_321 - 7123)
    assert len(part.flares()) == 1 and whole[2:5].counts.tolist() == whole.counts[2:5].tolist()
    fine = whole.rebin(40 * u.s)
    np.testing.assert_array_equal(fine.counts, np.histogram(events.time, 1000, (-50, 39_950))[0])


def test_a_curve_is_cut_at_dates_and_keeps_the_edits_within():
    start = Time("2020-01-01", scale="tt")
    edits = pd.DataFrame({"curve_id": "table", "start": [2, 30], "stop": [3, 31], "action": "add"})
    edits[["start", "stop"]] = edits[["start", "stop"]] * 1000 + (start.mjd - 40587) * 86400
    whole = flarebook.read(TimeSeries(time=start + TIME * u.s, data=RATES), edits=edits)
    part = whole.cut(start=(start + 19_990 * u.s).utc)
    assert len(part) == 200 and part.rebin(200).flares()["origin"].tolist() == ["added"]


def test_rebinning_sums_the_counts_and_keeps_the_flare(curve):
    coarse = curve.rebin(0.4 * u.ks)
    np.testing.assert_array_equal(coarse.counts, COUNTS.reshape(-1, 4).sum(axis=1))
    np.testing.assert_allclose(
        [coarse.time, coarse.error], [TIME[::4] + 150, coarse.counts**0.5 / 400]
    )
    assert coarse.flares()["fluence"].item() == pytest.approx(AMPLITUDE * (200 + DECAY), rel=0.1)
    assert len(curve.rebin(130)) == len(curve) == 2 * len(curve.rebin(170))


@pytest.mark.parametrize(
    ("use", "kind", "message"),
    [
        (lambda curve: curve.rebin(10), ValueError, "bin_seconds: .*cannot be divided"),
        (lambda curve: curve.rebin(2 * u.keV), ValueError, "bin_seconds: 2.0 keV cannot be"),
        (lambda curve: curve.cut(9, 3), ValueError, "stop: it is not after"),
        (lambda curve: curve.cut(1e6), ValueError, "between 0 and 39900 s"),
        (lambda curve: curve.cut(Time("2020-01-01")), ValueError, "has no dates"),
        (lambda curve: curve[3], TypeError, "a slice"),
    ],
)
def test_a_wrong_cut_or_width_is_refused(curve, use, kind, message):
    with pytest.raises(kind, match=message):
        use(curve)
