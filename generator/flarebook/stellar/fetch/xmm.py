"""The pipeline's source light curves, from the XMM-Newton Science Archive."""

import gzip
import re
import tarfile
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from email.message import Message
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import urlencode

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.download import AbsentError, BadReply, Headers, receive, retrying
from flarebook.io.download_log import DownloadLog
from flarebook.io.services import address
from flarebook.io.writing import write_whole
from flarebook.run.errors import ConfigError
from flarebook.run.progress import track

_PRODUCTS = {"level": "PPS", "name": "SRCTSR", "extension": "FTZ"}
# Scheduled and unscheduled exposures. Without this, the large multi-band `X000` files come too.
_EXPOSURES = ("S", "U")
# The three EPIC cameras. The grating spectrometers have products of the same type.
_EPIC_CURVE = r"P{}(M1|M2|PN)[SU]\d\d\dSRCTSR[0-9A-Z]{{4}}\.FTZ"


@checks_types
def fetch_xmm(out: str | Path, observations: str | Sequence[str]) -> pd.DataFrame:
    """Download the EPIC source light curves of XMM-Newton observations.

    Args:
        out: The folder to fill. Only what it lacks is asked for.
        observations: Ids such as `0801780301`. One that is unknown or not public, or has no
            curves, is named and skipped.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """
    given = [observations] if isinstance(observations, str | int) else observations
    obs_ids = list(dict.fromkeys(map(_full_id, given)))
    folder, log = Path(out), DownloadLog()
    folder.mkdir(parents=True, exist_ok=True)
    for obs_id in track(obs_ids, "Observations", len(obs_ids)):
        # Written last, so that an observation counts as fetched only with all of its curves.
        index = folder / f".{obs_id}.index"
        files = [folder / name for name in index.read_text().split()] if index.exists() else []
        if files and all(file.is_file() for file in files):
            log.keep(files)
            continue
        # Hidden, so that no build reads what a killed run leaves behind.
        with log.skipping(), tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as drafts:
            scheduled, others = (_curves(obs_id, kind, Path(drafts)) for kind in _EXPOSURES)
            if not (names := sorted({*scheduled, *others})):
                cause = "the archive has no public EPIC source light curves for it"
                raise AbsentError(f"Observation {obs_id}", cause, "Check the id")
            for name in names:
                log.write(folder / name, (Path(drafts) / name).read_bytes())
            # Nearly every observation has scheduled exposures, so their absence may be an outage.
            if scheduled:
                write_whole(index, "\n".join(names).encode())
    return log.table("XMM-Newton Science Archive")


def _full_id(given: object) -> str:
    """The id in ten digits. A spreadsheet drops its leading zeros."""
    if not re.fullmatch("[0-9]{7,10}", text := str(given).strip()):
        raise ConfigError(text, "this is no observation id", "Give ten digits, such as 0801780301")
    return text.zfill(10)


def _curves(obs_id: str, exposures: str, drafts: Path) -> list[str]:
    """Put the curves of one kind of exposure into the folder, and return their names."""
    url = f"{address('XSA')}?{urlencode({'obsno': obs_id, 'expflag': exposures} | _PRODUCTS)}"
    try:
        return retrying(partial(_unpacked, url, obs_id, drafts), url)
    except AbsentError:
        return []


def _unpacked(url: str, obs_id: str, drafts: Path) -> list[str]:
    names = []
    with tempfile.TemporaryFile(dir=drafts) as reply:
        headers = receive(url, reply)
        try:
            for name, file in _files_in(reply, headers):
                if re.fullmatch(_EPIC_CURVE.format(obs_id), name):
                    content = file.read()
                    gzip.decompress(content)  # which tests the checksum
                    (drafts / name).write_bytes(content)
                    names.append(name)
        except (tarfile.TarError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise BadReply("the reply is not a whole archive of light curves") from error
    return names


def _files_in(reply: IO[bytes], headers: Headers) -> Iterator[tuple[str, IO[bytes]]]:
    """The names and contents of the files in a reply.

    The archive sends several files as a tar archive, and a single file as it is. If it has none,
    it sends a text or nothing.
    """
    described = Message()
    described["Content-Disposition"] = headers.get("Content-Disposition", "")
    reply.seek(0)
    # Unlike text, tar and gzip files have zeros or control bytes in their first block.
    is_text = not re.search(rb"[\x00-\x08]", reply.read(tarfile.BLOCKSIZE))
    reply.seek(0)
    if is_text:
        return
    if (name := described.get_filename("")).endswith(".FTZ"):
        yield name, reply
        return
    with tarfile.open(fileobj=reply) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield PurePosixPath(member.name).name, file
        # tarfile takes an archive that is cut off between two members for a whole one.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
