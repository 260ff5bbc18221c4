"""The forecast for any moment, with sound inputs and with failing ones."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import flarebook
from flarebook.cli.app import app
from flarebook.io.flags import has_flag
from flarebook.site.glossary import describe_solar
from flarebook.solar.columns import FLAGS
from flarebook.solar.service import clock
from storm import DAY, DAYS, FLARES, HOUR, ONSET, SUMMARIES, daily_files

CHANCES = ["p_c1", "p_m1", "p_m5", "p_x1"]
KEY = ["issued", "scope", "window_hours"]
PEAK = ONSET + 30 * HOUR
HOURS = {"start": ONSET - DAY, "end": DAYS[-1]}
RECORDS = pd.DataFrame(
    {
        "harpnum": 9000,
        "time": pd.date_range(ONSET - 2 * DAY, PEAK, freq="h"),
        "noaa_ars": "13250,13251",
        "r_value": 4.6,
        "usflux": 3e22,
    }
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return daily_files(tmp_path_factory.mktemp("flares"))


@pytest.fixture(scope="module")
def sound(files):
    return flarebook.now(files, SUMMARIES, **HOURS)


def of_disk(table):
    return table.query("scope == 'disk' and window_hours == 24").set_index("issued")


def assert_fits_together(table):
    chances = table.set_index(KEY)[CHANCES]
    assert chances.index.is_unique and chances.notna().all(axis=None)
    assert (chances.diff(axis="columns").iloc[:, 1:] <= 0).all(axis=None)
    assert (chances.groupby(level=[0, 1]).diff().dropna() >= 0).all(axis=None)
    highest = chances.groupby(level=[0, 2]).max()
    pd.testing.assert_frame_equal(chances.xs("disk", level=1), highest)


def test_the_numbers_fit_together_and_follow_the_flares(sound):
    assert_fits_together(sound)
    disk = of_disk(sound)
    assert set(disk["flags"]) == {""} and set(disk["flares_health"]) == {"sound"}
    assert disk.at[ONSET, "p_m1"] < 0.3 < 0.7 < disk.at[PEAK, "p_m1"]
    assert disk.at[ONSET + HOUR, "p_m1"] > 1.5 * disk.at[ONSET, "p_m1"]
    assert not [name for name in sound if describe_solar(name) is None]


def test_one_moment_is_a_row_of_the_replay(files, sound):
    found = flarebook.now(files, SUMMARIES, at=PEAK.tz_localize("UTC").tz_convert("Asia/Tokyo"))
    expected = sound[sound["issued"] == PEAK].reset_index(drop=True)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9)


@pytest.mark.parametrize("written", [DAYS[-1] + DAY, PEAK])
def test_regions_have_the_chances_of_forecast(tmp_path, written):
    files = daily_files(tmp_path, written)
    expected = flarebook.forecast(flares=files, summaries=SUMMARIES)
    found = flarebook.now(files, SUMMARIES, start="2023-03-19 00:30", end=DAYS[-1], every_hours=24)
    both = found.query("window_hours == 24").merge(
        expected, left_on=["issued", "scope"], right_on=["time", "noaa_ars"]
    )
    assert len(both) == 15 and (both["rests_on_x"] == both["rests_on_y"]).all()
    for name in ("p_c1", "p_m1", "p_x1"):
        np.testing.assert_allclose(both[f"{name}_x"], both[f"{name}_y"], rtol=1e-9)


def test_the_outlook_is_close_to_the_forecast_of_its_hour(files, sound):
    daily = flarebook.outlook(files, SUMMARIES, start="2023-03-20").query("lead_days == 1")
    both = daily.join(of_disk(sound)["p_m1"].rename("hourly"), on="issued", how="inner")
    assert len(both) == 7
    np.testing.assert_allclose(both["p_m1"], both["hourly"], atol=0.08)


def test_a_harps_chance_is_shared_among_its_regions(files, monkeypatch):
    monkeypatch.setattr(clock, "present", lambda: PEAK.as_unit("us"))
    found = flarebook.now(files, SUMMARIES, RECORDS)
    assert_fits_together(found)
    regions = found.query("window_hours == 24 and scope != 'disk'").set_index("scope")
    whole = flarebook.forecast(RECORDS, flares=files, summaries=SUMMARIES).iloc[-1]
    assert 1 - (1 - regions["p_m1"]).prod() == pytest.approx(whole["p_m1"])
    assert regions.at["13250", "p_m1"] > 5 * regions.at["13251", "p_m1"]
    # A record that is in hand now is public. For a past moment, three hours are allowed.
    replayed = flarebook.now(files, SUMMARIES, RECORDS, at=PEAK)
    assert [table["sharp_age_hours"][0] for table in (found, replayed)] == [0, 3]


def test_the_limb_is_accounted_for(sound):
    disk = of_disk(sound)
    assert disk.loc[PEAK, ["just_set", "due_to_return"]].tolist() == ["13245", "13240"]
    assert disk.loc[ONSET - DAY, ["just_set", "due_to_return"]].tolist() == ["", ""]
    # The violent region crosses 70° on the last day.
    assert disk.at[PEAK, "limb_share"] < 0.1 < 0.3 < disk.at[DAYS[-1], "limb_share"]


def test_a_feed_that_dies_in_a_storm_is_no_all_clear(tmp_path, sound):
    table = flarebook.now(daily_files(tmp_path, PEAK), SUMMARIES, **HOURS)
    assert_fits_together(table)
    disk = of_disk(table)
    pd.testing.assert_frame_equal(disk[:PEAK], of_disk(sound)[:PEAK], rtol=1e-9)
    assert disk.at[PEAK + HOUR, "flags"] == "provisional"
    after = disk[PEAK + 2 * HOUR :]
    assert set(after["flares_health"]) == {"stale"} and has_flag(after, "flare_gap").all()
    assert after["flares_age_hours"].tolist() == list(range(2, len(after) + 2))
    assert after["rests_on"].iloc[[0, -1]].tolist() == ["summary,earlier_activity", "summary"]
    assert (after["p_m1"] / of_disk(sound)["p_m1"]).min() > 0.6


def test_a_feed_that_dies_before_a_storm_is_not_read_as_a_quiet_sun(tmp_path):
    at = ONSET + DAY
    dead = flarebook.now(daily_files(tmp_path, ONSET), SUMMARIES, at=at)
    quiet = flarebook.now(FLARES[FLARES["time"] < ONSET], SUMMARIES.assign(area=100), at=at)
    assert has_flag(dead, "no_flare_history").all()
    assert (of_disk(dead)["p_m1"] > 2 * of_disk(quiet)["p_m1"]).all()


def test_a_missing_day_is_flagged_for_as_long_as_it_matters(tmp_path, sound):
    lost = ONSET.normalize()
    table = flarebook.now(daily_files(tmp_path, without=[lost]), SUMMARIES, **HOURS)
    health = of_disk(table)["flares_health"]
    times = [lost + hours * HOUR for hours in (0, 12, 36, 5 * 24 - 1, 5 * 24 + 1)]
    assert health[times].tolist() == ["sound", "stale", "gap", "gap", "sound"]
    both = table.merge(sound, on=KEY, suffixes=("", "_sound"))
    unflagged = both[~has_flag(both, "flare_gap") & ~has_flag(both, "provisional")]
    assert (unflagged["p_m1"] > 0.5 * unflagged["p_m1_sound"]).all()


@pytest.mark.parametrize(
    ("damage", "health"),
    [
        (lambda text: text[: text.index("Begin")], "stale"),
        (lambda text: text[: text.index("XRA")], "stale"),
        (lambda text: text[: text.index("M4.0") + 2], "stale"),
        (lambda text: text[: text.index("3250") + 2], "stale"),
        (lambda text: text[: text.index("Reg#") + 5] + "\0" * 512, "stale"),
        (lambda text: text.replace(f"{PEAK:%Y %b %d %H%M}", f"{PEAK:%d/%m/%Y}"), "stale"),
        (str.rstrip, "sound"),
    ],
    ids=["header", "times", "class", "region", "zeros", "time of writing", "no last line break"],
)
def test_a_truncated_daily_file_is_not_read_as_a_quiet_day(tmp_path, damage, health):
    newest = max(daily_files(tmp_path, PEAK).iterdir())
    newest.write_text(damage(newest.read_text()))
    found = flarebook.now(tmp_path, SUMMARIES, at=PEAK)
    skipped = [each.source for each in found.attrs["left_out"] if each.rows is None]
    assert set(found["flares_health"]) == {health} and of_disk(found)["p_m1"].item() > 0.6
    assert skipped == [newest.name] * (health != "sound")


def test_daily_files_that_stop_are_not_excused_by_an_earlier_table(tmp_path):
    files = daily_files(tmp_path, ONSET, without=DAYS[:-9])
    earlier = FLARES[FLARES["time"] < DAYS[-9]]
    found = flarebook.now([files, earlier], SUMMARIES, start=ONSET, end=ONSET + 5 * HOUR)
    assert of_disk(found)["flares_health"].tolist() == ["sound"] * 2 + ["stale"] * 4


def test_a_table_with_a_hole_is_doubted():
    holed = FLARES[~FLARES["time"].between(ONSET - 4 * HOUR, ONSET + DAY)]
    at = ONSET + 18 * HOUR
    found = of_disk(flarebook.now(holed, at=at)).iloc[0]
    assert found["flares_health"] == "silent" and "long_silence" in found["flags"]
    daily = flarebook.outlook(holed, start=at + DAY, end=at + DAY).iloc[0]
    assert (daily["issued"], daily["flags"]) == (at, "long_silence")


def test_a_list_of_mostly_large_flares_is_not_read_as_a_quiet_sun():
    starts = pd.date_range("2023-01-01", "2023-03-01", freq="29h")
    classes = np.resize(["M2.0"] * 7 + ["C2.0"], len(starts))
    flares = pd.DataFrame({"start": starts, "goes_class": classes})
    hourly = of_disk(flarebook.now(flares, start="2023-02-01", every_hours=7))
    daily = flarebook.outlook(flares, start="2023-02-01")
    assert set(hourly["flares_health"]) == {"no_small_flares"}
    for table in (hourly, daily):
        assert has_flag(table, "no_small_flares").all() and table["p_m1"].min() > 0.25


def test_a_storm_that_hides_small_flares_is_no_fault():
    starts = pd.date_range("2023-01-01", periods=200, freq="2h")
    flares = pd.DataFrame({"start": starts, "goes_class": ["C2.0"] * 20 + ["M2.0"] * 180})
    assert set(flarebook.now(flares, at=starts[-1])["flares_health"]) == {"sound"}


def test_the_outlook_is_not_issued_later_than_its_files(tmp_path):
    files = daily_files(tmp_path, ONSET + 11 * HOUR)
    assert flarebook.outlook(files)["issued"].max() == ONSET - 6 * HOUR
    asked = flarebook.outlook(files, start=ONSET + DAY, end=ONSET + DAY)
    assert has_flag(asked, "provisional").tolist() == [True, False, False]


def test_each_input_has_its_own_age(files):
    summaries = SUMMARIES[SUMMARIES["date"] < ONSET]
    records = RECORDS[RECORDS["time"] <= PEAK - 12 * HOUR]
    found = flarebook.now(files, summaries, records, at=PEAK)
    health = found.filter(regex="_health|_age_hours").drop_duplicates()
    assert health.to_numpy().tolist() == [["sound", 0, "stale", 33.5, "stale", 12]]
    assert (has_flag(found, "old_summary") & has_flag(found, "old_sharp")).all()
    assert set(",".join(found["flags"]).split(",")) <= FLAGS.keys()


def test_inputs_that_have_recovered_stay_flagged_while_their_gap_matters(tmp_path):
    files = daily_files(tmp_path, without=[ONSET.normalize() - 6 * DAY])
    records = RECORDS[~RECORDS["time"].between(ONSET - DAY, ONSET)]
    row = flarebook.now(files, SUMMARIES, records, at=PEAK).iloc[0]
    assert row[["flares_health", "sharp_health"]].tolist() == ["sound", "sound"]
    assert row["flags"] == "flare_gap,sharp_gap"


def test_the_command_says_what_is_wrong_first_and_sets_its_status(files, tmp_path):
    SUMMARIES.to_csv(summaries := tmp_path / "summaries.csv", index=False)
    (broken := tmp_path / "broken.csv").write_text("<html>Closed for repairs</html>\n")
    out = tmp_path / "now.json"

    def run(flares, *options):
        given = [f"--flares={flares}", f"--summaries={summaries}", f"--out={out}"]
        done = CliRunner().invoke(app, ["now", *given, *options])
        return done.exit_code, done.stderr.splitlines()[0], json.loads(out.read_text())[0]

    status, _, row = run(files, f"--at={PEAK}")
    assert (status, row["issued"], row["data_time"]) == (0, PEAK.isoformat(), None)
    status, said, row = run(broken, f"--at={PEAK}")
    assert (status, row["flares_health"], row["rests_on"]) == (3, "broken", "summary")
    assert said.startswith("Warning: Flare list: cannot be read. broken.csv")
    assert run(broken, f"--start={PEAK}", f"--end={PEAK + HOUR}")[0] == 0
    status, said, row = run(files)
    assert (status, row["p_m1"]) == (3, None) and "days old" in said
    with pytest.raises(flarebook.InputError, match=r"broken\.csv"):
        flarebook.now(broken, summaries, at=PEAK, strict=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "2999-01-01"}, "future"),
        ({"at": "01/02/2023"}, "is no time"),
        ({"at": ""}, "is no time"),
        ({"at": PEAK, "start": PEAK}, "cannot be given with"),
        ({"end": PEAK}, "need it"),
        ({"start": PEAK, "end": ONSET}, "it is before"),
        ({"start": PEAK, "every_hours": 0}, "is no step"),
        ({"start": "1990-01-01", "every_hours": 0.1}, "over 300,000 issues"),
        ({"start": "2020-01-01", "end": "2020-01-02"}, "nothing is known"),
    ],
)
def test_what_cannot_be_issued_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        flarebook.now(FLARES, **options)
