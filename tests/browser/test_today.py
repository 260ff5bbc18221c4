"""Today's page, from fetching to the reader, on real records."""

import tarfile
from dataclasses import replace
from datetime import UTC
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flarebook
from fake_services import TAI, archived, event_lists, serving
from flarebook.solar.fetch import days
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
    (fetched / "flarebook.toml").write_text(f"[today]\n{settings}")
    return flarebook.build(fetched / "flarebook.toml", fetched / "site", jobs=1)


def test_the_page_has_the_outlook_of_the_two_commands_beside_noaas(fetched, report):
    today = report.today
    direct = flarebook.outlook(fetched / "flares", fetched / "summaries", start="2014-10-24")
    latest = direct[direct["issued"] == "2014-10-23 22:00"]
    assert today.issued == REPLAYED and today.outlook["date"].dt.day.tolist() == [24, 25, 26]
    np.testing.assert_allclose(today.outlook["p_m1"], latest["p_m1"])
    assert today.outlook[["noaa_m1", "noaa_x1"]].iloc[0].tolist() == [0.85, 0.45]
    assert today.regions.loc[0, ["noaa_ars", "age_hours"]].tolist() == ["12192", 11.5]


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


def test_a_flare_list_that_lags_is_noticed(fetched, report):
    older = sorted((fetched / "flares").iterdir())[:-2]
    today = forecast_today(TodaySettings(summaries=fetched / "summaries", flares=older))
    assert today.lacks_latest_flares and not report.today.lacks_latest_flares
    assert today.regions["flags"].str.contains("no_flare_history").all()
    assert "The flare list is stale" in markdown_of(partial_report(today=today), "solar/today.md")


def test_the_page_calls_itself_stale_by_the_readers_clock(fetched, report, served, visit, axe):
    page = visit(served(fetched / "site") + "solar/today.html")
    assert "NOAA says 85%" in page.locator(".fb-card").nth(1).inner_text()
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

    def today(harpnum=None, hours=0):
        records[(records["HARPNUM"] != str(harpnum)) | (age >= hours * HOUR)].to_csv(path)
        return forecast_today(
            TodaySettings(sharp=path, flares=real_data / WEEK / "flare_events.csv")
        )

    return today


def test_a_region_whose_records_lag_stays_with_its_age(week, served, visit, tmp_path):
    whole = week()
    first = whole.regions.iloc[0]
    partial = week(first["harpnum"], hours=6)
    late = partial.regions.set_index("harpnum").loc[first["harpnum"]]
    assert set(partial.regions["harpnum"]) == set(whole.regions["harpnum"])
    assert 6 <= late["age_hours"] < 10 and "incomplete" in late["flags"]
    assert partial.disk["m1"] == pytest.approx(whole.disk["m1"], rel=0.5)
    site = site_of(partial_report(today=partial), tmp_path, "solar/today.md")
    page = visit(served(site) + "solar/today.html")
    row = (
        page.locator(".fb-table tr", has_text=str(first["harpnum"])).locator("td").all_inner_texts()
    )
    assert row[0] == first["noaa_ars"].replace(",", ", ") and row[4] == f"{late['age_hours']:.0f}"
    assert row[5] == f"{late['data_time'].round('min'):%-d %b, %H:%M}"
    assert " 0.0%" not in " ".join(page.locator(".fb-table td").all_inner_texts())


def test_a_region_that_drops_out_of_the_records_is_named(week):
    lost = week(13451, hours=30).regions.set_index("harpnum").loc[13451]
    assert lost["age_hours"] >= 30 and pd.isna(lost["p_m1"]) and "no_forecast" in lost["flags"]


@pytest.mark.parametrize("flares", [(), "flares"])
def test_a_spotless_sun_has_a_page(fetched, tmp_path, flares):
    summary = write(tmp_path / "srs.txt", summary_text(REPLAYED))
    today = forecast_today(TodaySettings(summaries=summary, flares=flares and fetched / flares))
    assert today.regions.empty and today.disk["m1"] == 0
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
    assert first[["noaa_ars", "rests_on"]].tolist() == ["12192", "summary,flares"]
    assert first["p_m1"] > 0.4
