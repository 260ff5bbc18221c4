import numpy as np
import pandas as pd
import pytest
from astropy.time import Time
from scipy.special import logit
from typer.testing import CliRunner

from flarebook.cli.app import app
from flarebook.run.errors import ConfigError, InputError, ModelError
from flarebook.solar.archive.observations import read_observations
from flarebook.solar.columns import describe
from flarebook.solar.forecast.days import observed_days
from flarebook.solar.forecast.disk_flares import RecentFlares, rate_inputs
from flarebook.solar.forecast.outlook import outlook
from flarebook.solar.forecast.regions import forecast
from flarebook.solar.forecast.training import train_forecaster
from flarebook.solar.service.now import now
from toy_sun import DAY, HOUR, toy_sun

FLARES, SUMMARIES, RECORDS = toy_sun(years=2)
CHANCES = ["p_c1", "p_m1", "p_x1"]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    train_forecaster(folder, FLARES, SUMMARIES, RECORDS)
    return folder


def test_a_row_for_each_day_and_lead_with_exact_reasons(models):
    found = outlook(
        FLARES, SUMMARIES, start="2013-03-01", end="2013-03-10", model=models, explain=True
    )
    assert found[["date", "lead_days"]].to_numpy().tolist() == [
        [day, lead] for day in pd.date_range("2013-03-01", "2013-03-10") for lead in (1, 2, 3)
    ]
    assert (found["date"] - found["issued"] == found["lead_days"] * DAY - 22 * HOUR).all()
    assert (found[CHANCES].diff(axis="columns").iloc[:, 1:] <= 0).all(axis=None)
    np.testing.assert_allclose(found.filter(like="shap_x1_").sum(axis=1), logit(found["p_x1"]))
    assert (set(found["rests_on"]), set(found["flags"])) == ({"summary,flares"}, {""})
    assert not [name for name in found if describe(name) is None]
    whole = outlook(FLARES, SUMMARIES, model=models).merge(found[["date", "lead_days"]])
    np.testing.assert_allclose(whole[CHANCES], found[CHANCES], rtol=1e-9)


def test_inputs_are_what_their_definitions_say():
    seen, issue = read_observations(FLARES, SUMMARIES), pd.Timestamp("2013-05-05 22:00")
    past = seen.listed.flares.query("peak <= @issue and flux >= 1e-6")
    fading = np.exp(-(issue - past["peak"]) / (96 * HOUR)).where(past["peak"] >= issue - 32 * DAY)
    issues = pd.Series([issue], dtype="datetime64[us]")
    recent = RecentFlares(seen.listed, issues, seen.summaries)
    expected = np.log1p((np.sqrt(past["flux"] / 1e-6) * fading).sum())
    assert recent.inputs()["disk_flaring_96h"].item() == pytest.approx(expected, rel=1e-5)
    # Regions set as the days go by, and their flares then count for less.
    by_lead = [recent.inputs(lead)["disk_flaring_96h"].item() for lead in (1, 2, 3)]
    assert expected > by_lead[0] > by_lead[1] > by_lead[2]
    large = (past["flux"] >= 7e-6) & (past["peak"] > issue - 27 * DAY)
    rate = rate_inputs(seen.listed, issues)["m_rate_27d"].item()
    assert rate == pytest.approx(np.log(large.sum() / 27 + 0.02), abs=0.03)


def test_a_flare_belongs_to_the_day_on_which_it_starts():
    starts = pd.to_datetime(["2013-05-03 00:00", "2013-05-05 23:59"])
    added = pd.DataFrame({"start": starts, "peak": starts + HOUR / 6, "goes_class": "X9.0"})
    flares = pd.concat([FLARES[~FLARES["goes_class"].str.startswith("X")], added])
    found = observed_days(read_observations(flares).listed, pd.date_range("2013-05-02", periods=5))
    assert found["observed_x1"].tolist() == [False, True, False, True, False]


def test_nothing_published_after_the_time_of_issue_changes_a_forecast(models):
    issue = pd.Timestamp("2013-02-11 22:00")
    # A record is public three hours after its time, and a summary at 00:30 of its date.
    late = FLARES["peak"] > issue, SUMMARIES["date"] > issue, RECORDS["T_REC"] > issue - 3 * HOUR
    cut = [table[~rows] for table, rows in zip((FLARES, SUMMARIES, RECORDS), late, strict=True)]
    under_way = {"start": issue - HOUR / 6, "peak": issue + HOUR / 60, "goes_class": "X5.0"}
    flares = FLARES.assign(goes_class=FLARES["goes_class"].mask(late[0], "X9.0"))
    not_yet_public = cut[2].tail(3).assign(T_REC=issue - 2 * HOUR, R_VALUE=5.0)
    changed = (
        pd.concat([flares, pd.DataFrame([under_way | {"noaa_ar": cut[0]["noaa_ar"].iloc[-1]}])]),
        SUMMARIES.assign(area=SUMMARIES["area"].mask(late[1], 2000)),
        pd.concat([RECORDS.assign(R_VALUE=RECORDS["R_VALUE"] + late[2]), not_yet_public]),
    )
    days = {"start": f"{issue - 5 * DAY:%F}", "end": f"{issue + 3 * DAY:%F}", "model": models}
    expected, *others = (
        outlook(*each, **days) for each in ((FLARES, SUMMARIES, RECORDS), cut, changed)
    )
    is_past = expected["issued"] <= issue
    assert set(expected["rests_on"]) == {"sharp,summary,flares"}
    for found in others:
        pd.testing.assert_frame_equal(found[is_past], expected[is_past], rtol=1e-12)
    assert (others[1]["p_x1"] != expected["p_x1"])[~is_past].all()

    expected, *others = (
        forecast(records, models, flares, summaries=summaries).loc[
            lambda t: t["time"] <= issue - 3 * HOUR
        ]
        for flares, summaries, records in ((FLARES, SUMMARIES, RECORDS), cut, changed)
    )
    for found in others:
        np.testing.assert_allclose(found[CHANCES], expected[CHANCES], rtol=1e-12)

    hours = {"start": issue - 2 * DAY, "end": issue, "model": models}
    expected, *others = (
        now(*each, **hours) for each in ((FLARES, SUMMARIES, RECORDS), cut, changed)
    )
    assert "sharp,summary,flares" in set(expected["rests_on"])
    for found in others:
        pd.testing.assert_frame_equal(found, expected, rtol=1e-12)


@pytest.mark.parametrize("first_year", [2012, 2021])
def test_it_forecasts_the_classes_of_each_era(models, first_year):
    # The same Sun has 1.5 times as many M flares in the later years.
    flares, summaries, _ = toy_sun(first_year, years=2)
    days = outlook(flares, summaries, model=models).query("lead_days == 1").set_index("date")
    outcomes = observed_days(read_observations(flares).listed, days.index)["observed_m1"].dropna()
    assert days["p_m1"].mean() == pytest.approx(outcomes.mean(), rel=0.1)
    assert ((days["p_m1"] - outcomes) ** 2).mean() < 0.97 * outcomes.astype(float).var()
    regions = forecast(model=models, flares=flares, summaries=summaries)
    large = flares[flares["goes_class"].str.match("[MX]")]
    flaring = large.assign(day=large["start"].dt.date).drop_duplicates(["day", "noaa_ar"])
    assert regions["p_m1"].sum() == pytest.approx(len(flaring), rel=0.15)


def test_hourly_forecasts_are_calibrated_in_each_window(models):
    """Against the flares of another simulated year, counted here."""
    flares, summaries, _ = toy_sun(2014, years=1, seed=1)
    found = now(
        flares, summaries, start="2014-02-01", end="2014-12-25", every_hours=7, model=models
    )
    large = flares[flares["goes_class"].str.match("[MX]")]
    large = pd.concat([large.assign(scope=name) for name in ("disk", large["noaa_ar"].astype(str))])
    pairs = found[["issued", "scope", "window_hours"]].reset_index().merge(large)
    delay = (pairs["start"] - pairs["issued"]) / HOUR
    came = pairs.loc[(delay > 0) & (delay <= pairs["window_hours"]), "index"]
    found = found.assign(came=found.index.isin(came), is_disk=found["scope"] == "disk")
    means = found.groupby(["is_disk", "window_hours"])[["p_m1", "came"]].mean()
    np.testing.assert_allclose(means["p_m1"], means["came"], rtol=0.25)


def test_a_hole_in_the_list_is_no_quiet_sun(models):
    holed = FLARES[~FLARES["start"].between("2013-04-01", "2013-07-01")]
    days = {"start": "2013-05-01", "end": "2013-05-31", "model": models}
    usual = outlook(FLARES, model=models)["p_m1"].mean()
    for summaries, source in ((SUMMARIES, "summary"), (None, "climate")):
        found = outlook(holed, summaries, **days)
        assert (set(found["rests_on"]), set(found["flags"])) == ({source}, {"no_flare_history"})
        assert found["p_m1"].mean() > 0.6 * usual


def test_a_busy_list_that_stops_is_soon_doubted():
    starts = pd.date_range("2014-01-01", "2014-03-01 21:00", freq="3h")
    flares = pd.DataFrame(
        {"start": starts, "goes_class": np.resize(["B8", "C3", "M1"], len(starts))}
    )
    found = outlook(flares, start="2014-03-02", end="2014-03-06").query("lead_days == 1")
    assert found["rests_on"].tolist() == ["flares"] * 2 + ["climate"] * 3
    assert found["p_m1"].min() > 0.2


def test_a_list_that_ends_at_dawn_does_not_speak_for_that_evening():
    starts = pd.date_range("2014-01-01", "2014-03-01 03:00", freq="3h")
    flares = pd.DataFrame({"start": starts, "goes_class": "C3"})
    found = outlook(flares)
    assert (found["issued"].max(), set(found["flags"])) == (pd.Timestamp("2014-02-28 22:00"), {""})
    asked = outlook(flares, start=Time("2014-03-02")).head(3)
    assert asked["flags"].tolist() == ["list_ended", "", ""]


def test_days_after_a_table_of_summaries_are_not_known_to_be_spotless():
    spots = pd.DataFrame([{"date": "2013-04-09", "noaa": 11700, "location": "N10E10", "area": 10}])
    found = outlook(FLARES, spots, start="2013-04-10", end="2013-04-14").query("lead_days == 1")
    assert found["flags"].tolist() == [""] + ["old_summary"] * 4


def test_a_table_of_another_kind_is_named(tmp_path):
    RECORDS[:5].to_csv(tmp_path / "records.csv", index=False)
    FLARES[:5].rename(columns={"start": "time"}).to_csv(tmp_path / "flares.csv", index=False)
    found = forecast(tmp_path)
    assert len(found) == 5
    assert [each.source for each in found.attrs["left_out"]] == ["flares.csv"]
    (summary := tmp_path / "today.txt").write_text(":Product: 0906SRS.txt\n:Issued: 2017 Sep 06\n")
    for command in (forecast, outlook):
        with pytest.raises(InputError, match="Give it as `summaries`"):
            command(summary)
    with pytest.raises(InputError, match="cover no day"):
        outlook(None, SUMMARIES, start="2013-02-01", end="2013-02-01")


def test_missing_summaries_are_bridged_for_a_day_and_then_done_without(models):
    gapped = SUMMARIES[~SUMMARIES["date"].between("2013-04-10", "2013-04-12")]
    days = {"start": "2013-04-10", "end": "2013-04-14", "model": models}
    found = outlook(FLARES, gapped, **days).query("lead_days == 1")
    assert found["flags"].tolist() == ["", "old_summary", "no_summary", "no_summary", ""]
    assert found["p_m1"].iloc[2] == pytest.approx(outlook(FLARES, **days)["p_m1"].iloc[6])


def test_by_default_it_ends_with_the_last_issue_that_the_list_reaches():
    flares = FLARES[FLARES["peak"].between("2013-02-01", "2013-02-11 22:00")]
    found = outlook(flares, SUMMARIES)
    assert found["issued"].max() == pd.Timestamp("2013-02-11 22:00")
    assert found["date"].max() == pd.Timestamp("2013-02-14")
    assert found.query("date > '2013-02-06'")[CHANCES].notna().all(axis=None)


def test_a_region_without_a_record_is_forecast_from_the_summary(models):
    day = pd.Timestamp("2013-03-05")
    flares, summaries = FLARES, SUMMARIES[SUMMARIES["date"].between(day - DAY, day)]
    records = RECORDS[RECORDS["T_REC"].between(day, day + DAY)][1:]
    found = forecast(records, models, flares, summaries=summaries, explain=True)
    today = found[found["time"] >= day]
    assert sorted(today["noaa_ars"]) == sorted(
        summaries.query("date == @day")["noaa_ar"].astype(str)
    )
    assert today["rests_on"].tolist() == ["summary,flares"] + ["sharp,summary,flares"] * len(
        records
    )
    assert today["flags"].iloc[0] == "no_sharp"
    np.testing.assert_allclose(found.filter(like="shap_m1_").sum(axis=1), logit(found["p_m1"]))


def test_training_sees_no_day_after_its_last(tmp_path):
    is_late = FLARES["start"] >= "2013-02-01"
    changed = FLARES.assign(goes_class=FLARES["goes_class"].mask(is_late, "X1.0"))
    for name, flares in (("given", FLARES), ("changed", changed)):
        train_forecaster(tmp_path / name, flares, SUMMARIES, until="2013-01-31")
    for name in ("solar-model.json", "outlook-model.json", "now-model.json"):
        assert (tmp_path / "given" / name).read_text() == (tmp_path / "changed" / name).read_text()


def test_what_cannot_be_forecast_is_refused(models, tmp_path):
    with pytest.raises(InputError, match="runs from 2012-01-01 to 2013-12-31"):
        outlook(FLARES, start="2020-01-01", end="2020-01-05")
    with pytest.raises(ConfigError, match="before `start`"):
        outlook(FLARES, start="2013-02-01", end="2013-01-01")
    with pytest.raises(ConfigError, match="is no day"):
        outlook(FLARES, start="01/02/2013")
    with pytest.raises(ModelError, match=r"outlook-model\.json"):
        outlook(FLARES, model=tmp_path)
    with pytest.raises(InputError, match="300 days"):
        train_forecaster(tmp_path, FLARES, until="2012-06-01")
    with pytest.raises(InputError, match="300 days"):
        train_forecaster(tmp_path, FLARES[:300], SUMMARIES[:300], until="2011-06-01")


def test_the_commands_need_no_model(tmp_path):
    FLARES.to_csv(flares := tmp_path / "flares.csv", index=False)
    SUMMARIES[-20:].to_csv(summaries := tmp_path / "summaries.csv", index=False)
    given, out = [f"--flares={flares}", f"--summaries={summaries}"], tmp_path / "out.csv"
    CliRunner().invoke(
        app, ["outlook", *given, "--start=2013-12-31", "--end=2013-12-31", f"--out={out}"]
    )
    assert pd.read_csv(out)["lead_days"].tolist() == [1, 2, 3]
    CliRunner().invoke(app, ["forecast", *given, f"--out={out}"])
    assert pd.read_csv(out)["p_x1"].between(0, 0.5).sum() == 20


def test_real_flare_days_are_those_of_leka_et_al(real_data):
    listed = read_observations(sorted(real_data.glob("solar/goes-swpc-*"), reverse=True)).listed
    for name, differing in (("c1", 0), ("m1", 1)):
        [path] = real_data.glob(f"solar/leka-2019-benchmark/FFC3*_{name.upper()}0min*")
        published = pd.read_csv(path, header=None, index_col=0, parse_dates=True)[1].astype(bool)
        found = observed_days(listed, published.index)[f"observed_{name}"].dropna()
        assert len(found) > 7800
        assert (found != published[found.index]).sum() == differing
