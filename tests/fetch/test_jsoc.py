import io
import subprocess
import sys
import warnings
from datetime import date

import pandas as pd
import pytest
from astropy.io import fits

import flarebook
from commands import flarebook_command
from fake_services import MAP_PATH, TAI, as_series
from flarebook.solar.archive.assemble import load_rows
from flarebook.solar.clock import is_at_cadence
from flarebook.solar.fetch import days
from flarebook.solar.fetch.jsoc import (
    KEYWORDS,
    PATCH_KEYWORDS,
    fetch_keywords,
    fetch_patches,
    fetch_regions,
)
from flarebook.solar.magnetogram.declarations import POINTING_KEYWORDS
from flarebook.solar.predictors.sharp import SHARP_KEYWORDS
from flarebook.solar.read.regions import read_region_map
from flarebook.solar.read.sharp import POSITION_KEYWORDS

SERIES = "hmi.sharp_cea_720s"


def records(first, last, bad=()):
    times = pd.date_range(first, last, freq="12min")
    rows = pd.DataFrame({"T_REC": times.strftime(TAI), "USFLUX": 1e22})
    rows["QUALITY"] = ["0x00010400" if f"{t:%H:%M}" in bad else "0x00000400" for t in times]
    both = [
        rows.assign(HARPNUM=7, NOAA_ARS="11429,11430"),
        rows.assign(HARPNUM=8, NOAA_ARS="MISSING"),
    ]
    return as_series(pd.concat(both))


def read(folder):
    archive = load_rows(folder, ["usflux"])
    assert archive.left_out == []
    return archive.rows


@pytest.fixture
def march(services):
    services.series[SERIES] = records("2012-02-25", "2012-04-05")


def test_every_keyword_that_a_build_knows_is_asked_for():
    assert {*SHARP_KEYWORDS, *POSITION_KEYWORDS} <= {name.lower() for name in KEYWORDS}
    assert {*POINTING_KEYWORDS} <= {name.lower() for name in PATCH_KEYWORDS}


def test_pages_join_into_each_record_once(services, march, tmp_path):
    assert len(fetch_keywords(tmp_path, "2012-03-01", "2012-03-25")) == len(services.requests) == 3
    rows = read(tmp_path)
    hours = pd.date_range("2012-03-01", "2012-03-25 23:00", freq="h").tolist()
    assert rows["record_time"].tolist() == 2 * hours
    assert set(rows["noaa_ars"]) == {"11429,11430", ""}


def test_the_nearest_sound_record_takes_the_place_of_a_bad_one(services, tmp_path):
    hopeless = pd.date_range("2012-03-01 11:24", "2012-03-01 12:36", freq="12min").strftime("%H:%M")
    bad = ["00:00", "05:48", "06:00", "18:00", *hopeless]
    services.series[SERIES] = records("2012-02-28", "2012-03-04", bad)
    fetch_keywords(tmp_path, "2012-03-01", "2012-03-02", cadence_hours=6)
    rows = read(tmp_path)
    assert rows["record_time"].dt.strftime("%H:%M").tolist() == 4 * [
        "23:48",
        "06:12",
        "12:00",
        "17:48",
    ]
    assert rows["flags"].str.contains("bad_quality").tolist() == 4 * [False, False, True, False]
    assert is_at_cadence(rows, 6).all()
    assert set(fetch_keywords(tmp_path, "2012-03-01", "2012-03-02", cadence_hours=6)["status"]) == {
        "kept"
    }


def test_only_new_days_are_asked_for(services, march, tmp_path):
    fetch_keywords(tmp_path, "2012-03-05", "2012-03-06")
    services.requests.clear()
    assert fetch_keywords(tmp_path, "2012-03-05", "2012-03-06")["status"].tolist() == ["kept"]
    assert services.requests == []
    fetch_keywords(tmp_path, date(2012, 3, 4), date(2012, 3, 8))
    assert "[2012.03.04_00:00:00_TAI/1d@60m]" in services.requests[0]
    assert "[2012.03.07_00:00:00_TAI/2d@60m]" in services.requests[1]
    assert len(read(tmp_path)) == 2 * 5 * 24


def test_recent_days_are_fetched_again_until_they_settle(services, tmp_path, monkeypatch):
    for today, newest in [(3, "03 10:00"), (4, "04 02:00"), (9, "04 23:00")]:
        monkeypatch.setattr(days, "today", lambda today=today: date(2012, 3, today))
        services.series[f"{SERIES}_nrt"] = records("2012-03-01", f"2012-03-{newest}")
        fetch_keywords(tmp_path, "2012-03-01", nrt=True)
        rows = read(tmp_path)
        assert rows["record_time"].max() == pd.Timestamp(f"2012-03-{newest}")
        assert rows["flags"].str.contains("near_real_time").all()
    assert not list(tmp_path.glob("*provisional*"))


def test_an_empty_reply_is_not_remembered_as_the_truth(services, tmp_path):
    services.series[SERIES] = records("2012-03-01", "2012-03-01 23:00")
    with pytest.raises(flarebook.InputError, match="no records"):
        fetch_keywords(tmp_path, "2012-03-02", "2012-03-03")
    assert list(tmp_path.iterdir()) == []
    fetch_keywords(tmp_path, "2012-03-01", "2012-03-03")
    services.series[SERIES] = records("2012-03-01", "2012-03-03 23:00")
    fetch_keywords(tmp_path, "2012-03-01", "2012-03-03")
    assert len(read(tmp_path)) == 2 * 3 * 24


@pytest.mark.parametrize(
    "fault",
    [503, "hang up", "cut", "cut silently", b"", b"<html>Down</html>", b"[]", b'{"status": 1}'],
)
def test_a_passing_fault_is_waited_out(services, march, tmp_path, fault):
    services.fail(fault, fault)
    fetch_keywords(tmp_path, "2012-03-01", "2012-03-01")
    assert services.waits == [12]
    assert len(read(tmp_path)) == 48


def test_the_servers_own_wait_is_honoured(services, march, tmp_path):
    services.fail(429)
    fetch_keywords(tmp_path, "2012-03-01", "2012-03-01")
    assert services.waits == [30]


def test_a_failed_fetch_resumes(services, march, tmp_path):
    services.fail(None, *[503] * 5)
    with pytest.raises(flarebook.InputError, match=r"status 503.*again later"):
        fetch_keywords(tmp_path, "2012-03-01", "2012-03-20")
    assert len(read(tmp_path)) == 2 * 10 * 24
    again = fetch_keywords(tmp_path, "2012-03-01", "2012-03-20")
    assert again["status"].tolist() == ["kept", "fetched"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({}, "either `start` or `days`"),
        ({"start": "2012-03-01", "days": 3}, "either `start` or `days`"),
        ({"start": "01/03/2012"}, "is not a date"),
        ({"start": "2012-03-01][? 1=1 ?"}, "is not a date"),
        ({"start": "2012-03-02", "end": "2012-03-01"}, "holds no day"),
        ({"days": 0}, "days: it cannot be 0 days"),
        ({"days": 1, "cadence_hours": 0.5}, "multiple of 12 minutes"),
        ({"days": 1, "harps": ["377][? 1=1 ?"]}, "not all HARP numbers"),
    ],
)
def test_bad_requests_are_never_sent(services, tmp_path, options, complaint):
    with pytest.raises(flarebook.ConfigError, match=complaint):
        fetch_patches(tmp_path, **options)
    assert services.requests == []


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "drms", None)
    with pytest.raises(flarebook.ConfigError, match="`fetch` extra"):
        fetch_keywords(tmp_path, days=1)


def test_the_command_fills_its_default_folder(services, march, tmp_path):
    period = ("--start", "2012-03-01", "--end", "2012-03-02", "--cadence-hours", "6")
    done = flarebook_command("fetch", "sharp", *period, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert len(read(tmp_path / "data/sharp")) == 16


def test_a_whole_map_is_never_replaced_by_part_of_one(services, tmp_path):
    services.files[MAP_PATH] = b"HARPNUM NOAA_ARS\n1 11067\n1449 11429,11430\n"
    (file,) = fetch_regions(tmp_path)["file"]
    assert fetch_regions(tmp_path)["status"].tolist() == ["kept"]
    services.fail("cut", "cut silently", b"", b"<html>", b"HARPNUM NOAA_ARS\n")
    with pytest.raises(flarebook.InputError, match="not a whole list"):
        fetch_regions(tmp_path)
    assert read_region_map([tmp_path / file])[0].to_dict() == {1: "11067", 1449: "11429,11430"}


@pytest.fixture
def exported(services, real_data):
    """Real exported patches, which the server holds as JSOC does: bare, with keywords apart."""
    folder, record = real_data / "magnetograms/harp377-all-segments", {}
    for segment in ("magnetogram", "Br"):
        (file,) = folder.glob(f"*.{segment}.fits")
        options = {"disable_image_compression": True, "do_not_scale_image_data": True}
        with warnings.catch_warnings(action="ignore"), fits.open(file, **options) as hdus:
            hdus.verify("silentfix")
            for name in PATCH_KEYWORDS:
                record[name] = hdus[1].header.pop(name)
            hdus.writeto(bare := io.BytesIO(), output_verify="ignore")
        record[segment] = f"/SUM1/D2/S00000/{segment}.fits"
        services.files["/jsoc" + record[segment]] = bare.getvalue()
    offline = record | {"HARPNUM": 378, "magnetogram": "NoDataDirectory", "Br": "NoDataDirectory"}
    services.series[SERIES] = as_series(pd.DataFrame([record, offline]))
    return folder


def test_fetched_patches_measure_as_exported_ones_do(services, exported, tmp_path):
    services.fail("cut", "cut silently", b"", where="Br.fits")
    day = {"start": "2011-02-15", "end": "2011-02-15", "cadence_hours": 1}
    left_out = fetch_patches(tmp_path, **day).attrs["left_out"]
    assert ["378" in omission.source for omission in left_out] == [True, True]
    with flarebook.workers(1):
        ours, theirs = flarebook.predictors(tmp_path), flarebook.predictors(exported)
    pd.testing.assert_frame_equal(ours, theirs)
    services.requests.clear()
    assert set(fetch_patches(tmp_path, **day, harps=[377])["status"]) == {"kept"}
    assert len(services.requests) == 1


def test_the_client_library_leaves_the_users_logging_alone():
    probe = """import logging, sys
from flarebook.io.services import client_library
client_library("drms")
sys.exit(bool(logging.root.handlers) or logging.root.level != logging.WARNING)"""
    assert subprocess.call([sys.executable, "-c", probe]) == 0
