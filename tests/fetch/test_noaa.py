import threading
from datetime import date

import pandas as pd
import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

import flarebook
from fake_services import archived, event_list
from flarebook.run import provenance
from flarebook.solar.fetch import days
from flarebook.solar.fetch.noaa import fetch_flares
from flarebook.solar.read.flares import read_flares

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
    with provenance.recording() as entries:
        fetch_flares(tmp_path, DAYS[0], DAYS[-1])
    assert ["20220303" in omission.source for omission in entries.omissions] == [True]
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
    with provenance.recording() as entries:
        fetch_flares(tmp_path, days=5)
    assert [omission.reason for omission in entries.omissions] == ["the server has no such file"]
    assert (len(read(tmp_path).flares), read(tmp_path).coverage["end"].max()) == (3, morning)
    (swpc / "events.txt").write_bytes(list_of(DAYS[4], morning + pd.Timedelta(hours=3)))
    assert fetch_flares(tmp_path, days=2)["status"].tolist() == ["kept", "fetched"]
    assert len(read(tmp_path).flares) == 4
