"""What Gaia and SIMBAD list around positions, through their Table Access Protocol services."""

import hashlib
import time
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.download import TIMEOUT_SECONDS, BadReply, Status, retrying
from flarebook.io.download_log import DownloadLog
from flarebook.io.files import Tables, find_tables
from flarebook.io.services import address, client_library
from flarebook.io.writing import write_whole
from flarebook.run.errors import InputError
from flarebook.run.progress import track
from flarebook.run.provenance import reported, rows_left_out
from flarebook.stellar.read.load import stream_batches
from flarebook.stellar.read.sources import load_sources

# The rate of chance matches is measured at positions shifted by 1′, so the radius covers those.
RADIUS_ARCSEC = 75
CATALOGS = {
    "gaia": (
        "gaiadr3.gaia_source",
        "designation ra dec ref_epoch parallax parallax_error pmra pmra_error pmdec pmdec_error",
    ),
    "simbad": ("basic", "main_id ra dec otype pmra pmdec"),
}
POSITIONS_IN_A_JOB = 1000
# Gaia gives an anonymous job at most 3 million rows, and SIMBAD 2 million.
MOST_ROWS = 500_000
_JOB_SECONDS = 3600
# SIMBAD blocks an address that sends more than six requests a second.
PAUSE_SECONDS = 0.2


def fetch_around(out: str | Path, positions: pd.DataFrame) -> pd.DataFrame:
    """Download both catalogs' rows near each `ra` and `dec` that the folder does not yet cover."""
    folder, log = Path(out), DownloadLog()
    points = {f"{ra:.5f} {dec:.5f}" for ra, dec in positions[["ra", "dec"]].to_numpy(float)}
    for catalog in CATALOGS:
        lacking = set(points)
        for index in folder.glob(f".{catalog}-*.index"):
            table = folder / f"{index.stem[1:]}.parquet"
            if table.is_file() and (covered := points & set(index.read_text().splitlines())):
                log.keep([table])
                lacking -= covered
        ordered = sorted(lacking)
        firsts = range(0, len(ordered), POSITIONS_IN_A_JOB)
        for first in track(firsts, catalog.capitalize(), len(firsts)):
            _fetch_batch(catalog, ordered[first : first + POSITIONS_IN_A_JOB], folder, log)
    return log.table("Gaia and SIMBAD")


def _fetch_batch(catalog: str, points: list[str], folder: Path, log: DownloadLog) -> None:
    url = address(catalog.upper())
    rows = retrying(lambda: _run_job(url, catalog, points), url)
    if rows is not None:
        index = "\n".join(points).encode()
        stem = f"{catalog}-{hashlib.sha256(index).hexdigest()[:12]}"
        rows = rows.drop_duplicates().sort_values(list(rows.columns))
        log.write(folder / f"{stem}.parquet", rows.to_parquet(index=False))
        write_whole(folder / f".{stem}.index", index)
    elif len(points) > 1:
        _fetch_batch(catalog, points[: len(points) // 2], folder, log)
        _fetch_batch(catalog, points[len(points) // 2 :], folder, log)
    else:
        cause = f"it will not send all of its rows around {points[0]}"
        raise InputError(url, cause, "Export that field from the service's own site")


def _run_job(url: str, catalog: str, points: list[str]) -> pd.DataFrame | None:
    """The rows, or None if there are more than the service will send.

    The positions are uploaded as a table, so the query holds nothing that a user wrote.
    """
    dal = client_library("pyvo").dal
    from astropy.table import Table
    from urllib3.exceptions import HTTPError as StreamError

    table, names = CATALOGS[catalog]
    query = (
        f"SELECT {', '.join(f's.{name}' for name in names.split())} "
        f"FROM TAP_UPLOAD.spots AS p JOIN {table} AS s ON 1 = CONTAINS(POINT('ICRS', s.ra, s.dec), "
        f"CIRCLE('ICRS', p.ra, p.dec, {RADIUS_ARCSEC / 3600:.6f}))"
    )
    upload = Table(
        rows=[tuple(map(float, position.split())) for position in points], names=("ra", "dec")
    )
    try:
        with _session() as session, warnings.catch_warnings(action="ignore"):
            service = dal.TAPService(url, session=session)
            # Leaving the block deletes the job, which frees the service's storage.
            with service.submit_job(query, uploads={"spots": upload}, maxrec=MOST_ROWS) as job:
                job.run().wait(timeout=_JOB_SECONDS).raise_if_error()
                result = job.fetch_result()
            rows = result.to_table().to_pandas().rename(columns=str.lower)[names.split()]
    except dal.DALQueryError as error:
        raise InputError(url, f"the query failed ({error})", "Run it again later") from error
    except (dal.DALAccessError, StreamError, ValueError, LookupError, AttributeError) as error:
        raise BadReply(f"the reply is cut short, or is no table ({error})") from error
    is_cut = result.status[0].upper() == "OVERFLOW" or len(rows) >= MOST_ROWS
    return None if is_cut else rows


def _session() -> Any:
    """A session for pyvo that pauses between requests, times out, and can be retried."""
    import requests

    class Paced(requests.Session):
        def send(self, request: Any, **options: Any) -> Any:
            time.sleep(PAUSE_SECONDS)
            options["timeout"] = options.get("timeout") or TIMEOUT_SECONDS
            try:
                reply = super().send(request, **options)
            except requests.RequestException as error:
                raise ConnectionError from error  # pyvo does not catch this kind.
            if not reply.ok and request.method != "DELETE":
                reply.close()
                raise Status(reply.status_code, reply.headers)
            return reply

    return Paced()


@checks_types
def fetch_stars(
    out: str | Path,
    curves: Tables = (),
    *,
    sources: Tables = (),
    columns: dict[str, str] | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """Download what Gaia DR3 and SIMBAD list within 75″ of X-ray sources.

    Args:
        out: The folder to fill. Only what it lacks is asked for.
        curves: Light curves that state their position.
        sources: Tables of `curve_id`, `ra` and `dec`, instead of `curves` or beside them.
        columns: Your table's name for each of Flarebook's columns, as `{"ra": "alpha"}`.
        strict: Stop at a file that cannot be read, instead of naming and skipping it.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """
    tables, left_out = [], []
    for batch, omissions in stream_batches(curves, columns=columns) if find_tables(curves) else ():
        tables.append(batch.info)
        # Rows that were left out do not matter here, since only the position is used.
        left_out += [omission for omission in omissions if omission.rows is None]
    if find_tables(sources):
        facts, omissions = load_sources(sources, columns)
        tables.append(facts.reset_index())
        left_out += omissions
    listed = pd.concat([pd.DataFrame(), *tables]).reindex(columns=["curve_id", "ra", "dec"])
    placed = listed.dropna()
    if placed.empty:
        cure = "Give curves with SRC_RA and SRC_DEC, or --sources with `curve_id`, `ra` and `dec`"
        raise InputError("fetch stars", "no source has a position", cure)
    unplaced = listed["curve_id"].nunique() - placed["curve_id"].nunique()
    left_out += rows_left_out("sources", "no position", unplaced)
    return reported(fetch_around(out, placed), left_out, strict=strict)
