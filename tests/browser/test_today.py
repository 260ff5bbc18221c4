"""Today's page, from fetching to the reader, on real records."""

import json
import tarfile
from dataclasses import replace
from datetime import UTC
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import flarebook
from fake_services import TAI, archived, event_lists, serving
from flarebook.cli.app import app
from flarebook.solar.fetch import days
from flarebook.solar.service import clock
from flarebook.solar.service.settings import TodaySettings
from flarebook.solar.service.today import forecast_today
from report_pages import markdown_of, partial_report, site_of
from solar_files import SWPC_LIST, summary_text, write

HOUR = pd.Timedelta(hours=1)
# NOAA 12192, the largest region of its cycle, made an X3 flare that evening.
REPLAYED = pd.Timestamp("2014-10-24 12:00")
WEEK = "solar/sharp-nrt-2026-04"


@pytest.fixture(scope="module")
def fetched(real_data, tmp_path_factory):
    """What `fetch today` would have got at noon of the replayed day."""
    folder = tmp_path_factory.mktemp("today")
    flares = pd.read_csv(real_data / SWPC_LIST).query("'2014-05' < start_time < '2014-11'")
    flares = flares.assign(time=pd.to_datetime(flares["start_time"]))[["time", "label", "noaa_ar"]]
    with serving() as services, pytest.MonkeyPatch.context() as patch:
        patch.setattr(days, "today", REPLAYED.date)
        period = pd.date_range(end=REPLAYED.normalize(), periods=160)
        for day, content in event_lists(flares, period, REPLAYED).items():
            services.files[archived(day)] = content
        services.files["/swpc/events.txt"] = content
        for kind, last in (("SRS", "20141024"), ("RSGA", "20141023")):
            with tarfile.open(real_data / f"solar/swpc-{kind.lower()}/2014_{kind}.tar.gz") as year:
                for member in year:
                    if "201408" < (name := Path(member.name).name)[:8] <= last:
                        content = year.extractfile(member).read()
                        services.files[f"/ncei_{kind.lower()}/2014/{name[4:6]}/{name}"] = content
                        services.files[f"/swpc_forecasts/{kind}/{name[4:]}"] = content
        flarebook.fetch_today(folder)
    return folder


@pytest.fixture(scope="module")
def report(fetched):
    """A site with no archive and no training."""
    settings = "".join(f'{name} = "{name}"\n' for name in ("flares", "summaries", "forecasts"))
    (fetched / "flarebook.toml").write_text(f'[today]\n{settings}log = "log"\n')
    inputs = fetched / "flares", fetched / "summaries"
    flarebook.now(*inputs, start="2014-10-15", every_hours=6, log=fetched / "log")
    return flarebook.build(fetched / "flarebook.toml", fetched / "site", jobs=1)


def test_the_page_has_the_outlook_of_the_two_commands_beside_noaas(fetched, report):
    today = report.today
    direct = flarebook.outlook(fetched / "flares", fetched / "summaries", start="2014-10-24")
    latest = direct[direct["issued"] == "2014-10-23 22:00"]
    assert today.issued == REPLAYED and today.outlook["date"].dt.day.tolist() == [24, 25, 26]
    np.testing.assert_allclose(today.outlook["p_m1"], latest["p_m1"])
    assert today.outlook[["noaa_m1", "noaa_x1"]].iloc[0].tolist() == [0.85, 0.45]


def test_the_page_and_its_json_have_the_forecast_of_now(fetched, report):
    direct = flarebook.now(fetched / "flares", fetched / "summaries", at=REPLAYED)
    pd.testing.assert_frame_equal(report.today.forecasts, direct, rtol=1e-9)
    latest, schema = (
        json.loads((fetched / f"site/latest{part}.json").read_text()) for part in ("", ".schema")
    )
    assert list(latest) == schema["required"] and latest["version"] == 1
    assert latest["issued"] == "2014-10-24T12:00:00Z"
    assert latest["inputs"]["summaries"] == {"health": "sound", "age_hours": 11.5}
    rows = pd.DataFrame(latest["forecasts"])
    assert rows["scope"].tolist() == direct["scope"].tolist()
    np.testing.assert_allclose(rows["p_m5"], direct["p_m5"], atol=1e-6)
    largest = latest["flares"][0]
    assert (largest["goes_class"], largest["radio_blackout"]) == ("M4.0", "R1")


def test_the_log_is_scored_and_feeds_the_alerts(fetched, report):
    scores = report.today.logged_scores.set_index("target")
    rows = pd.concat(map(pd.read_csv, (fetched / "log").rglob("*.csv")))
    rows = rows.query("scope == 'disk' and window_hours == 24 and issued <= '2014-10-23T12:00:00'")
    issued = pd.to_datetime(rows["issued"]).to_numpy()[:, None]
    x_flares = pd.to_datetime(["2014-10-19 04:17", "2014-10-22 14:02"]).to_numpy()
    came = ((x_flares > issued) & (x_flares <= issued + 24 * HOUR)).any(axis=1)
    assert scores.at["x1", "brier"] == pytest.approx(np.mean((rows["p_x1"] - came) ** 2))
    assert ">Recomputed<" in markdown_of(report, "solar/today.md")
    feed = ElementTree.parse(fetched / "site/feed.xml")
    titles = [title.text for title in feed.iterfind("{*}entry/{*}title")]
    assert titles.count("The chance of X1+ in 24 hours has reached 10% (recomputed)") >= 1
    assert len({each.text for each in feed.iterfind(".//{*}id")}) == len(titles) + 1


def test_a_site_of_today_alone_has_no_manual_and_no_downloads_page(fetched, report):
    pages = {file.name for file in (fetched / "site").rglob("*.html")}
    assert pages == {"index.html", "today.html", "cite.html", "build.html", "404.html"}
    assert report.settings["today"]["log"] == "log"


def test_both_forecasters_are_scored_on_the_same_past_days(report):
    past, scores = report.today.days, report.today.scores.set_index("target")
    assert past["date"].max() == pd.Timestamp("2014-10-23") and scores.at["m1", "days"] == 28
    assert past["date"][past["observed_x1"]].dt.day.tolist() == [19, 22]
    for score, chance in (("brier", "p_m1"), ("noaa_brier", "noaa_m1")):
        assert scores.at["m1", score] == pytest.approx(
            np.mean((past[chance] - past["observed_m1"]) ** 2)
        )


def test_the_page_links_to_the_scoreboard_of_a_site_that_has_one(report):
    both = partial_report(today=report.today, outlook=True)
    assert "[scoreboard](scoreboard.md)" in markdown_of(both, "solar/today.md")


def test_a_flare_list_that_has_stopped_is_the_first_thing_said(fetched, monkeypatch):
    monkeypatch.setattr(clock, "present", lambda: (REPLAYED + 5 * HOUR).as_unit("us"))
    today = forecast_today(
        TodaySettings(summaries=fetched / "summaries", flares=fetched / "flares")
    )
    assert today.issued == REPLAYED + 5 * HOUR and not today.is_stale
    assert today.regions["flags"].str.contains("no_flare_history").all()
    assert today.disk["p_m1"] > 0.6 and "failed" in [alert.kind for alert in today.alerts]
    page = markdown_of(partial_report(today=today), "solar/today.md")
    assert page.index("The newest data are 5.0 hours old") < page.index("fb-card")


def test_a_strict_build_with_a_stopped_feed_sets_its_status(fetched, tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "present", lambda: (REPLAYED + 5 * HOUR).as_unit("us"))
    config = write(fetched / "strict.toml", "[today]", 'flares = "flares"')
    site = tmp_path / "site"
    done = CliRunner().invoke(app, ["build", str(config), f"--out={site}", "--jobs=1", "--strict"])
    assert done.exit_code == 3 and json.loads((site / "latest.json").read_text())["degraded"]


def test_flares_alone_make_a_page_when_the_other_inputs_never_came(fetched, tmp_path):
    absent = dict.fromkeys(("summaries", "sharp", "forecasts"), tmp_path / "absent")
    today = forecast_today(TodaySettings(flares=fetched / "flares", **absent))
    page = markdown_of(partial_report(today=today), "solar/today.md")
    assert "Region summaries: cannot be read" in page and "The regions are unknown" in page
    assert today.disk["rests_on"] == "flares" and str(tmp_path) not in page


def test_the_page_calls_itself_stale_by_the_readers_clock(fetched, report, served, visit, axe):
    page = visit(served(fetched / "site") + "solar/today.html")
    assert f"{report.today.disk['p_m1']:.0%}" in page.locator(".fb-card").nth(1).inner_text()
    assert "was M4.0 in region 12192" in page.locator("article").inner_text()
    assert page.locator(".fb-table").first.locator("tbody tr").count() == 3
    assert page.locator("#fb-stale").is_visible() and axe(page) == []
    fresh = partial_report(today=replace(report.today, is_stale=False))
    page = visit(served(site_of(fresh, fetched / "fresh", "solar/today.md")) + "solar/today.html")
    page.clock.install(time=(REPLAYED + 11 * HOUR).tz_localize(UTC).to_pydatetime())
    page.reload()
    assert page.locator("#fb-stale").is_hidden()
    page.clock.fast_forward(70 * 3600_000)
    assert "3 days ago" in page.locator("#fb-stale").inner_text()
    assert page.locator("#fb-stale").is_visible()


@pytest.fixture(scope="module")
def week(real_data, tmp_path_factory):
    """Today's forecast from the real near-real-time week, with one region's records held back."""
    records = pd.read_csv(real_data / WEEK / "sharp_keywords.csv", dtype="str")
    age = (times := pd.to_datetime(records["T_REC"], format=TAI)).max() - times
    path = tmp_path_factory.mktemp("week") / "sharp_nrt.csv"
    flares = pd.read_csv(real_data / WEEK / "flare_events.csv")
    peaks = pd.to_datetime(flares["peak_time"], utc=True).dt.tz_localize(None)
    flares[peaks <= times.max()].to_csv(path.with_name("flares.csv"), index=False)

    def today(harpnum=None, hours=0):
        records[(records["HARPNUM"] != str(harpnum)) | (age >= hours * HOUR)].to_csv(path)
        return forecast_today(TodaySettings(sharp=path, flares=path.with_name("flares.csv")))

    return today


def test_a_region_whose_records_lag_stays_with_its_age(week, served, visit, tmp_path):
    whole = week()
    first = whole.regions.iloc[0]
    partial = week(first["harpnum"], hours=6)
    late = partial.regions.set_index("harpnum").loc[first["harpnum"]]
    assert set(partial.regions["harpnum"]) == set(whole.regions["harpnum"])
    age = (late["issued"] - late["data_time"]) / HOUR
    assert 6 <= age < 10 and "old_sharp" in late["flags"]
    assert partial.disk["p_m1"] == pytest.approx(whole.disk["p_m1"], rel=0.5)
    site = site_of(partial_report(today=partial), tmp_path, "solar/today.md")
    page = visit(served(site) + "solar/today.html")
    row = page.locator(".fb-table tr", has_text=late["scope"]).last.locator("td").all_inner_texts()
    assert (row[0], row[8], row[10]) == (late["scope"], f"{age:.0f}", "old record")
    assert row[11] == f"{late['issued']:%Y-%m-%d %H:%M}"
    assert "lack SHRGT45 and AREA_ACR" in page.locator("article").inner_text()
    assert " 0.0%" not in " ".join(page.locator(".fb-table td").all_inner_texts())


def test_a_region_that_drops_out_of_the_records_is_named(week):
    lost = week(13451, hours=30).regions.set_index("harpnum").loc[13451]
    assert (
        lost["issued"] - lost["data_time"] >= 30 * HOUR
        and pd.isna(lost["p_m1"])
        and "no_forecast" in lost["flags"]
    )


@pytest.mark.parametrize("flares", [(), "flares"])
def test_a_spotless_sun_has_a_page(fetched, tmp_path, flares):
    summary = write(tmp_path / "srs.txt", summary_text(REPLAYED))
    today = forecast_today(TodaySettings(summaries=summary, flares=flares and fetched / flares))
    assert today.regions.empty and today.disk["p_m1"] > 0
    assert "No active region" in markdown_of(partial_report(today=today), "solar/today.md")


def test_a_record_of_a_mistyped_year_does_not_become_today(tmp_path):
    lines = "harpnum,time,r_value", "1,2014-10-24,5", "2,2104-10-24,2"
    with pytest.raises(flarebook.InputError, match="2104-10-24, which is in the future"):
        forecast_today(TodaySettings(sharp=write(tmp_path / "sharp.csv", *lines)))


def test_regions_fall_back_on_their_sunspots_when_the_records_stop(fetched):
    times = pd.date_range(end=REPLAYED - 50 * HOUR, periods=3, freq="h")
    records = pd.DataFrame({"harpnum": 4698, "time": times, "noaa_ars": 12192, "r_value": 5.2})
    records.to_csv(path := fetched / "stopped.csv")
    given = {name: fetched / name for name in ("flares", "summaries")}
    first = forecast_today(TodaySettings(sharp=path, **given)).regions.iloc[0]
    assert first[["scope", "rests_on"]].tolist() == ["12192", "summary,flares"]
    assert first["p_m1"] > 0.4
