"""Today's page, from fetching to the reader, on real records that are replayed as if new."""

import hashlib
from datetime import UTC

import numpy as np
import pandas as pd
import pytest

import flarebook
from fake_services import MAP_PATH, TAI, archived, as_series, event_lists, real_archive, serving
from flarebook.solar.settings import TodaySettings
from flarebook.solar.today import forecast_today

# NOAA 12192, the largest region of its cycle, made an X3 flare on this day.
REPLAYED = pd.Timestamp("2014-10-24")
HOUR = pd.Timedelta(hours=1)
CONFIG = """
[solar]
sharp = "sharp"
regions = "regions"
flares = {{ url = "{url}/flares.csv", sha256 = "{sha256}" }}
predictors = ["usflux", "r_value", "totusjh"]
cadence_hours = 12
repeats = 2
elimination_runs = 0

[today]
sharp = "sharp-nrt"
flares = "flares"
"""


@pytest.fixture(scope="module")
def built(real_data, tmp_path_factory):
    """The folder, the report, and the records that were served as near-real-time."""
    folder, now = tmp_path_factory.mktemp("today"), pd.Timestamp.now(UTC).tz_localize(None)
    shift = now.floor("h") - REPLAYED
    rows, flares = real_archive(real_data, shift)
    latest = rows[rows["time"].between(now - 120 * HOUR, now)]
    # On JSOC's map, these numbers belong to regions of 2010.
    numbers = (latest["HARPNUM"].factorize()[0] + 1).astype(str)
    latest = latest.assign(T_REC=latest["time"].dt.strftime(TAI), HARPNUM=numbers)
    definitive = rows[rows["TRUE_TIME"].str.startswith("2013")]
    listed = (real_data / "solar/goes-hek-2010-2019/noaa_data.csv").read_bytes()
    with serving() as services:
        services.series["hmi.sharp_cea_720s"] = as_series(
            definitive.rename(columns={"TRUE_TIME": "T_REC"})
        )
        services.series["hmi.sharp_cea_720s_nrt"] = as_series(latest)
        services.files[MAP_PATH] = next(real_data.rglob("all_harps_*")).read_bytes()
        services.files["/flares.csv"] = listed
        days = pd.date_range(end=now.normalize(), periods=6)
        for day, content in event_lists(flares, days, now).items():
            services.files[archived(day)] = content
            services.files[f"/swpc/{day:%Y%m%d}events.txt"] = content
        services.files["/swpc/events.txt"] = content
        flarebook.fetch_keywords(folder / "sharp", "2013-01-01", "2013-12-31", cadence_hours=12)
        flarebook.fetch_keywords(folder / "sharp-nrt", days=5, nrt=True)
        flarebook.fetch_regions(folder / "regions")
        flarebook.fetch_flares(folder / "flares", days=6)
        text = CONFIG.format(url=services.url, sha256=hashlib.sha256(listed).hexdigest())
        (folder / "flarebook.toml").write_text(text)
        report = flarebook.build(folder / "flarebook.toml", folder / "site", jobs=1)
    return folder, report, latest


def test_the_forecast_is_that_of_the_published_model(built):
    folder, report, _ = built
    regions = report.today.regions.dropna()
    direct = flarebook.forecast(folder / "sharp-nrt", folder / "site", folder / "flares")
    expected = regions[["harpnum", "time"]].merge(direct)
    np.testing.assert_allclose(regions["p_m1"], expected["p_m1"])
    assert report.today.disk["m1"] == pytest.approx(1 - np.prod(1 - expected["p_m1"]))
    assert len(regions) > 1 and regions["noaa_ars"].iloc[0] == "12192"
    assert not regions["flags"].str.contains("no_flare_history").any()


def test_a_bad_newest_record_yields_to_the_last_good_one(built, tmp_path):
    _, report, latest = built
    own = latest[latest["time"] <= latest["time"].max() - 48 * HOUR]
    is_bad = (own["time"] == own["time"].max()) | (own["NOAA_ARS"] != "12192")
    own.drop(columns="time").assign(QUALITY=65536 * is_bad).to_csv(tmp_path / "nrt.csv")
    today = forecast_today(TodaySettings(sharp=tmp_path), report.solar.forecaster)
    assert today.is_stale and today.issued < own["time"].max() - HOUR
    assert today.regions["p_m1"].count() == 1 < len(today.regions)
    assert today.disk["m1"] == pytest.approx(today.regions["p_m1"].max())


def test_a_flare_list_that_lags_is_noticed(built):
    folder, report, _ = built
    older = sorted((folder / "flares").iterdir())[:-2]
    settings = TodaySettings(sharp=folder / "sharp-nrt", flares=older)
    assert forecast_today(settings, report.solar.forecaster).lacks_latest_flares
    assert not report.today.lacks_latest_flares


def test_the_page_calls_itself_stale_when_it_is_read_days_later(built, served, visit, axe):
    folder, report, _ = built
    page = visit(served(folder / "site") + "solar/today.html")
    assert page.locator("#fb-stale").is_hidden()
    assert "12192" in page.locator(".fb-table tbody tr").first.inner_text()
    page.clock.install(time=(report.today.issued + 11 * HOUR).tz_localize(UTC).to_pydatetime())
    page.reload()
    assert page.locator("#fb-stale").is_hidden()
    page.clock.fast_forward(70 * 3600_000)
    assert "3 days ago" in page.locator("#fb-stale").inner_text()
    assert page.locator("#fb-stale").is_visible()
    assert axe(page) == []
