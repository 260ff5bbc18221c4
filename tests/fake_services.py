"""Servers on localhost that speak the archives' protocols, and fail on request."""

import io
import re
import socket
import tarfile
import threading
import time
from contextlib import contextmanager
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from json import dumps
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

import pandas as pd
import pytest
import urllib3
from astropy.coordinates import SkyCoord
from astropy.io import votable
from astropy.table import Table

from flarebook.io.services import ADDRESSES
from flarebook.solar.fetch import jsoc
from flarebook.stellar.fetch import stars

TAI = "%Y.%m.%d_%H:%M:%S_TAI"
MAP_PATH = "/jsoc/doc/data/hmi/harpnum_to_noaa/all_harps_with_noaa_ars.txt"
RECORD_SET = r"([\w.]+)\[([\d,]*)\]\[(\S+_TAI)(?:/(\d+)d@(\d+)m)?\]"
JOB = """<uws:job xmlns:uws="http://www.ivoa.net/xml/UWS/v1.0" version="1.1"
 xmlns:xlink="http://www.w3.org/1999/xlink"><uws:jobId>{id}</uws:jobId>
<uws:phase>{phase}</uws:phase><uws:results><uws:result id="result"
 xlink:href="{path}/results/result"/></uws:results>
<uws:errorSummary type="fatal"><uws:message>no room</uws:message></uws:errorSummary></uws:job>"""


class Services(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # by path
        self.series = {}  # by name: a table of text
        self.observations = {}  # by id: files by name, a status, or a page
        self.catalogs = {}  # by table name
        self.row_limit = 10**6
        self.job_outcome = "COMPLETED"
        self.jobs = {}
        self.uploads = []
        self.requests = []
        self.waits = []
        self.faults = []

    def fail(self, *faults, where=""):
        """Spoil the next replies whose address holds `where`. None lets one through."""
        self.faults += [(where, fault) for fault in faults]

    def answer(self, method, path, query, form):
        if path.endswith("/jsoc_info"):
            return 200, dumps(self.record_list(query)).encode(), {}
        if path == "/xsa":
            return self.products(query)
        if job := re.fullmatch(r"(/\w+/async)(?:/(\d+))?(/phase|/results/result)?", path):
            return self.job(method, *job.groups(), form)
        return (200, self.files[path], {}) if path in self.files else (404, b"Not found", {})

    def record_list(self, query):
        name, harps, start, days, minutes = re.fullmatch(RECORD_SET, query["ds"]).groups()
        if name not in self.series or query["op"] != "rs_list":
            return {"status": 1, "error": "series not found"}
        rows, slots = self.series[name], start.split(",")
        if days:
            first = pd.to_datetime(start, format=TAI)
            end = first + pd.Timedelta(days=int(days))
            slots = pd.date_range(first, end, freq=f"{minutes}min", inclusive="left").strftime(TAI)
        rows = rows[rows["T_REC"].isin(slots)]
        rows = rows[rows["HARPNUM"].isin(harps.split(","))] if harps else rows
        reply = {"status": 0, "count": len(rows)}
        for part, asked in (("keywords", query.get("key")), ("segments", query.get("seg"))):
            if asked and len(rows):
                reply[part] = [{"name": n, "values": rows[n].tolist()} for n in asked.split(",")]
        return reply

    def products(self, query):
        assert (query["level"], query["name"], query["extension"]) == ("PPS", "SRCTSR", "FTZ")
        files = self.observations.get(query["obsno"], {})
        if isinstance(files, int):
            return files, b"", {}
        if isinstance(files, bytes):
            return 200, files, {"Content-Type": "text/html"}
        files = {
            name: each for name, each in files.items() if name[13] in query.get("expflag", "SUX")
        }
        if len(files) > 1:
            files = {"files.tar": tar({f"{query['obsno']}/pps/{n}": c for n, c in files.items()})}
        for name, content in files.items():
            return 200, content, {"Content-Disposition": f'inline;filename="{name}"'}
        return 200, b"", {}

    def job(self, method, root, number, part, form):
        if number is None:
            number = str(len(self.uploads))
            self.jobs[number] = {"phase": "PENDING", "result": self.cross_match(form)}
            return 303, b"", {"Location": f"{root}/{number}"}
        if method == "DELETE":
            del self.jobs[number]
            return 303, b"", {"Location": root}
        if part == "/phase":
            self.jobs[number]["phase"] = self.job_outcome
            return 303, b"", {"Location": f"{root}/{number}"}
        job = self.jobs[number]
        summary = JOB.format(id=number, phase=job["phase"], path=f"{root}/{number}").encode()
        return 200, job["result"] if part else summary, {}

    def cross_match(self, form):
        columns, upload, name, radius = re.fullmatch(
            r"SELECT (.*) FROM TAP_UPLOAD\.(\w+) AS p JOIN (\S+) AS s ON 1 = CONTAINS\("
            r"POINT\('ICRS', s.ra, s.dec\), CIRCLE\('ICRS', p.ra, p.dec, ([\d.]+)\)\)",
            form["QUERY"].decode(),
        ).groups()
        assert form["UPLOAD"].decode() == f"{upload},param:{upload}"
        spots, catalog = Table.read(io.BytesIO(form[upload]), format="votable"), self.catalogs[name]
        self.uploads.append(spots)
        centres, sky = (SkyCoord(t["ra"].data, t["dec"].data, unit="deg") for t in (spots, catalog))
        near = (centres[:, None].separation(sky).deg <= float(radius)).nonzero()[1]
        limit = min(self.row_limit, int(form["MAXREC"]))
        found = votable.from_table(catalog[near[:limit]][columns.replace("s.", "").split(", ")])
        status = "OVERFLOW" if len(near) > limit else "OK"
        found.resources[0].infos.append(votable.tree.Info(name="QUERY_STATUS", value=status))
        found.to_xml(content := io.BytesIO())
        return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, server = urlsplit(self.path), self.server
        server.requests.append(unquote(self.path))
        due = next((one for one in server.faults if one[0] in server.requests[-1]), None)
        fault = due and server.faults.pop(server.faults.index(due))[1]
        form = self.form()
        if fault == "hang up":
            return
        if isinstance(fault, int):
            status, body, headers = fault, b"Busy", {"Retry-After": "30"} if fault == 429 else {}
        else:
            query = dict(parse_qsl(address.query))
            status, body, headers = server.answer(self.command, unquote(address.path), query, form)
        if isinstance(fault, bytes):
            body = fault
        self.send_response(status)
        # Without a length, only the content can show that a reply ended early.
        if fault != "cut silently":
            self.send_header("Content-Length", len(body))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) * 2 // 3] if fault in ("cut", "cut silently") else body)

    do_POST = do_DELETE = do_GET

    def form(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = self.headers.get("Content-Type", "")
        if "multipart" not in kind:
            return {}
        parts = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload()
        return {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in parts
        }

    def log_message(self, format, *args):
        pass


@contextmanager
def serving():
    """Put every service on localhost, skip all waits, and fail on any connection beyond."""
    strays, resolve, connect = [], socket.getaddrinfo, socket.socket.connect

    def check(host):
        if host not in ("127.0.0.1", "localhost"):
            strays.append(host)
            raise RuntimeError(f"a test tried to reach {host}")

    def resolve_locally(host, *arguments, **options):
        check(host)
        return resolve(host, *arguments, **options)

    def connect_locally(self, address):
        if isinstance(address, tuple):
            check(address[0])
        return connect(self, address)

    with pytest.MonkeyPatch.context() as patch, Services() as server:
        patch.setattr(socket, "getaddrinfo", resolve_locally)
        patch.setattr(socket.socket, "connect", connect_locally)
        clock = SimpleNamespace(sleep=server.waits.append, time=time.time)
        patch.setattr(urllib3.util.retry, "time", clock)
        patch.setattr(stars, "PAUSE_SECONDS", 0)
        patch.setenv("no_proxy", "*")
        for name in ADDRESSES:
            patch.setenv(f"FLAREBOOK_{name}_URL", f"{server.url}/{name.lower()}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
    assert strays == []


def tar(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def as_series(rows):
    """Records as JSOC spells them, with every keyword that `rows` lacks missing."""
    defaults = dict.fromkeys(jsoc.KEYWORDS, "nan") | {"QUALITY": "0x00000000"}
    return rows.assign(**{k: v for k, v in defaults.items() if k not in rows}).astype("str")


def event_list(day, flares=(), created=None):
    """SWPC's list of a day. A flare is its start, its class and its region."""
    created = created or day + pd.Timedelta(days=3)
    satellite = 15 if day.year < 2020 else 18
    lines = [
        f":Product: {day:%Y%m%d}events.txt",
        f":Created: {created:%Y %b %d %H%M} UT",
        f":Date: {day:%Y %m %d}",
        "#Event    Begin    Max       End  Obs  Q  Type  Loc/Frq   Particulars       Reg#",
    ]
    for number, (start, goes_class, region) in enumerate(flares, 1000):
        clocks = f"{start:%H%M}   {start:%H%M}      {start:%H%M}"
        lines.append(
            f"{number}       {clocks}  G{satellite}  5   XRA  1-8A      {goes_class}    1.0E-03   "
            f"{region % 10000 or ''}"
        )
    return "\n".join([*lines, ""]).encode()


def archived(day):
    return f"/ncei/{day:%Y/%m/%Y%m%d}events.txt"


def event_lists(flares, days, now):
    by_day = dict(list(flares[flares["time"] < now].groupby(flares["time"].dt.normalize())))
    return {
        day: event_list(
            day,
            by_day.get(day, flares.head(0)).itertuples(index=False),
            min(now, day + pd.Timedelta(days=3)),
        )
        for day in days
    }
