import json
import socket
import tarfile
import threading
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

import flarebook
from fake_services import archived, event_list
from flarebook.solar.archive.flare_list import read_flares
from flarebook.solar.fetch import days
from flarebook.solar.fetch.noaa import fetch_flares, fetch_forecasts, fetch_summaries
from flarebook.solar.fetch.today import _checked, fetch_today
from flarebook.solar.read.issued import read_issued
from flarebook.solar.read.json_products import with_time_written
from flarebook.solar.read.summaries import read_summaries
from solar_files import report_text, summary_text

DAYS = pd.date_range("2022-03-01", "2022-03-05")


def list_of(day, created=None):
    return event_list(day, [(day + pd.Timedelta(hours=1), f"M{day.day}.0", 12975)], created)


def read(folder):
    return read_flares(sorted(folder.iterdir()))


@pytest.fixture
def archive(services):
    services.files |= {archived(day): list_of(day) for day in DAYS}


@pytest.fixture
def swpc(tmp_path_factory, monkeypatch):
    """The folder of an anonymous FTP server."""
    folder, users, stop = tmp_path_factory.mktemp("ftp"), DummyAuthorizer(), threading.Event()
    users.add_anonymous(str(folder))
    handler = type("Anonymous", (FTPHandler,), {"authorizer": users})
    server = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop())

    def serve():
        while not stop.is_set():
            server.ioloop.loop(0.01, blocking=False)
        server.close_all()

    monkeypatch.setenv("FLAREBOOK_SWPC_URL", f"ftp://127.0.0.1:{server.address[1]}")
    thread = threading.Thread(target=serve)
    thread.start()
    yield folder
    stop.set()
    thread.join()


def test_real_lists_read_the_same_after_fetching(services, real_data, tmp_path, monkeypatch):
    monkeypatch.setattr(days, "today", lambda: date(2026, 12, 1))
    originals = real_data / "solar/swpc-daily-events"
    services.files |= {f"/ncei/2026/02/{f.name}": f.read_bytes() for f in originals.iterdir()}
    assert len(fetch_flares(tmp_path, "2026-02-14", "2026-02-19")) == 1
    pd.testing.assert_frame_equal(read(tmp_path).flares, read(originals).flares)
    pd.testing.assert_frame_equal(read(tmp_path).coverage, read(originals).coverage)


def test_a_missing_day_is_a_gap_and_not_a_quiet_day(services, archive, tmp_path):
    late = services.files.pop(archived(DAYS[2]))
    left_out = fetch_flares(tmp_path, DAYS[0], DAYS[-1]).attrs["left_out"]
    assert [omission.source for omission in left_out] == ["event list of 2022-03-03"]
    assert read(tmp_path).coverage["start"].dt.day.tolist() == [1, 2, 4, 5]
    services.files[archived(DAYS[2])] = late
    services.requests.clear()
    fetch_flares(tmp_path, DAYS[0], DAYS[-1])
    assert services.requests == [archived(DAYS[2])]
    assert len(read(tmp_path).flares) == 5


@pytest.mark.parametrize("fault", ["cut", "cut silently", b"", b"<html>", list_of(DAYS[1])])
def test_a_bad_reply_is_asked_for_again(services, archive, tmp_path, fault):
    services.fail(fault)
    fetch_flares(tmp_path, DAYS[0], DAYS[0])
    assert read(tmp_path).flares["goes_class"].tolist() == ["M1.0"]


def test_a_service_that_sends_only_rubbish_is_left_alone(services, tmp_path):
    services.files |= {archived(day): b"<html>Closed for repairs</html>" for day in DAYS}
    with pytest.raises(flarebook.InputError, match="not the event list"):
        fetch_flares(tmp_path, DAYS[0], DAYS[-1])
    assert len(set(services.requests)) == 3
    assert list(tmp_path.iterdir()) == []


def test_a_refusal_is_not_repeated(services, archive, tmp_path):
    services.fail(403)
    with pytest.raises(flarebook.InputError, match="status 403"):
        fetch_flares(tmp_path, DAYS[0], DAYS[-1])
    assert len(services.requests) == 1


def test_the_last_days_come_from_swpc_and_are_revised(swpc, tmp_path, monkeypatch):
    monkeypatch.setattr(days, "today", DAYS[4].date)
    for day in DAYS[[0, 1, 3]]:
        (swpc / f"{day:%Y%m%d}events.txt").write_bytes(list_of(day))
    morning = DAYS[4] + pd.Timedelta(minutes=30)
    (swpc / "events.txt").write_bytes(event_list(DAYS[4], created=morning))
    left_out = fetch_flares(tmp_path, days=5).attrs["left_out"]
    assert [omission.reason for omission in left_out] == ["the server has no such file"]
    assert (len(read(tmp_path).flares), read(tmp_path).coverage["end"].max()) == (3, morning)
    (swpc / "events.txt").write_bytes(list_of(DAYS[4], morning + pd.Timedelta(hours=3)))
    assert fetch_flares(tmp_path, days=2)["status"].tolist() == ["kept", "fetched"]
    assert len(read(tmp_path).flares) == 4


@pytest.fixture
def no_ftp(monkeypatch):
    """A port of our own on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for service in ("SWPC", "SWPC_FORECASTS"):
            url = f"ftp://127.0.0.1:{closed.getsockname()[1]}"
            monkeypatch.setenv(f"FLAREBOOK_{service}_URL", url)
        yield


def test_without_ftp_what_arrives_is_written(services, no_ftp, tmp_path, monkeypatch):
    today = DAYS[4] + pd.Timedelta(days=2)
    monkeypatch.setattr(days, "today", today.date)
    services.files |= {archived(day): list_of(day) for day in DAYS}
    noon = today + pd.Timedelta(hours=12)
    services.files["/swpc_text/solar-geophysical-event-reports.txt"] = list_of(today, noon)
    (missed,) = fetch_flares(tmp_path, DAYS[0]).attrs["left_out"]
    assert missed.source == "event list of 2022-03-06" and "connection failed" in missed.reason
    assert read(tmp_path).flares["start"].dt.day.tolist() == [1, 2, 3, 4, 5, 7]
    assert services.waits == []


def test_an_archive_that_fails_halfway_costs_only_the_rest(services, archive, tmp_path):
    services.fail(None, None, *[503] * 5)
    with pytest.raises(flarebook.InputError, match="status 503"):
        fetch_flares(tmp_path, DAYS[0], DAYS[-1])
    assert (len(read(tmp_path).flares), len(services.requests)) == (2, 7)


def test_a_list_created_before_its_day_ended_stays_provisional(services, tmp_path):
    services.files[archived(DAYS[0])] = event_list(DAYS[0], created=DAYS[0] + pd.Timedelta("30min"))
    assert "provisional" in fetch_flares(tmp_path, DAYS[0], DAYS[0])["file"].item()
    services.files[archived(DAYS[0])] = list_of(DAYS[0])
    fetch_flares(tmp_path, DAYS[0], DAYS[0])
    assert [file.name for file in tmp_path.iterdir()] == ["events.20220301-20220301.txt"]
    assert len(read(tmp_path).flares) == 1


def test_real_summaries_and_forecasts_read_the_same_after_fetching(services, real_data, tmp_path):
    for service, pattern in (("srs", "swpc-srs/2014*.gz"), ("rsga", "swpc-rsga/2014*.gz")):
        with tarfile.open(next((real_data / "solar").glob(pattern))) as year:
            for member in year:
                if (name := Path(member.name).name).startswith("201401"):
                    services.files[f"/ncei_{service}/2014/01/{name}"] = year.extractfile(
                        member
                    ).read()
    fetch_summaries(tmp_path / "srs", "2014-01-01", "2014-01-31")
    fetch_forecasts(tmp_path / "rsga", "2014-01-01", "2014-01-31")
    regions = read_summaries(real_data / "solar/swpc-srs/2014_SRS.tar.gz").regions
    assert read_summaries(tmp_path / "srs").regions.equals(regions.query("issued < '2014-02'"))
    issued = read_issued(real_data / "solar/swpc-rsga/2014_RSGA.tar.gz")[0]
    january = issued.query("'2014-01' <= issued < '2014-02'").reset_index(drop=True)
    assert read_issued(tmp_path / "rsga")[0].equals(january)


def test_todays_three_products_come_in_one_call(services, no_ftp, tmp_path, monkeypatch):
    today, yesterday = DAYS[4], DAYS[3]
    monkeypatch.setattr(days, "today", today.date)
    for day in pd.date_range(end=yesterday, periods=160):
        services.files[archived(day)] = list_of(day)
        services.files[f"/ncei_srs/{day:%Y/%m/%Y%m%d}SRS.txt"] = summary_text(day).encode()
        if day < yesterday:
            services.files[f"/ncei_rsga/{day:%Y/%m/%Y%m%d}RSGA.txt"] = report_text(day).encode()
    services.files |= {
        "/swpc_text/solar-geophysical-event-reports.txt": list_of(
            today, today + pd.Timedelta("9h")
        ),
        "/swpc_text/srs.txt": summary_text(today, "2975 N13E10 101 0300 Dkc 09 20 Beta").encode(),
        "/swpc_text/sgarf.txt": report_text(yesterday).encode(),
    }
    assert fetch_today(tmp_path).attrs["left_out"] == ()
    assert read(tmp_path / "flares").flares["start"].max().date() == today.date()
    assert read_summaries(tmp_path / "summaries").regions["time"].tolist() == [today]
    issued = read_issued(tmp_path / "forecasts")[0]
    assert len(issued) == 3 * 29 and issued.query("lead_days == 1")["date"].max() == today


@pytest.mark.parametrize("ncei", ["busy page", "down", "lagging"])
def test_today_needs_only_swpc_over_https(services, no_ftp, tmp_path, monkeypatch, ncei):
    today, noon = DAYS[4], DAYS[4] + pd.Timedelta("12h")
    monkeypatch.setattr(days, "today", today.date)
    month = pd.date_range(end=today, periods=30)
    events = [
        {"begin_datetime": f"{day:%F}T01:00:00", "type": "XRA", "particulars1": "C2.0"}
        for day in month
    ]
    regions = [
        {"observed_date": f"{day:%F}", "region": 2975, "latitude": 13, "longitude": 10}
        | {"area": 300, "spot_class": "Dkc"}
        for day in month
    ]
    services.files |= {
        "/swpc_text/solar-geophysical-event-reports.txt": event_list(today, created=noon),
        "/swpc_json/edited_events.json": json.dumps(events).encode(),
        "/swpc_json/solar_regions.json": json.dumps(regions).encode(),
    }
    if ncei == "down":
        services.fail(*[503] * 30, where="/ncei")
    if ncei == "busy page":
        services.files |= dict.fromkeys(map(archived, month), b"<html>Busy</html>")
    said = [each.source for each in fetch_today(tmp_path).attrs["left_out"]]
    assert ("NCEI's archive" in said) == (ncei != "lagging")
    assert f"event list of {DAYS[3]:%F}" not in said
    assert all("/swpc_" in path for path in services.requests[:5])
    assert sum(services.waits) == (84 if ncei == "down" else 0)
    assert read(tmp_path / "flares").flares["start"].dt.normalize().tolist() == list(month)
    found = flarebook.now(tmp_path / "flares", tmp_path / "summaries", at=noon).iloc[0]
    assert found[["flares_health", "summaries_health"]].tolist() == ["sound", "sound"]


def test_the_servers_date_of_a_json_file_tells_when_it_has_stopped(tmp_path):
    event = {"begin_datetime": "2022-03-01T01:00:00", "type": "XRA", "particulars1": "M1.0"}
    headers = {"Last-Modified": "Sat, 05 Mar 2022 12:00:00 GMT"}
    content, written = _checked("begin_datetime", json.dumps([event]).encode(), headers)
    (tmp_path / "events.json").write_bytes(with_time_written(content, written))
    found = flarebook.now(tmp_path, start="2022-03-05T12:00", end="2022-03-05T14:00", every_hours=2)
    assert found["flares_health"].tolist() == ["sound"] * 3 + ["stale"] * 3


def test_today_fails_if_no_server_has_its_flares(services, no_ftp, tmp_path):
    services.fail(*[503] * 99)
    with pytest.raises(flarebook.InputError, match=r"no server has today's flares .*503"):
        fetch_today(tmp_path)
