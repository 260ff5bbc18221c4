"""The pipeline's source light curves, from the XMM-Newton Science Archive."""

import gzip
import io
import re
import tarfile
import zlib
from collections.abc import Sequence
from email.message import Message
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import urlencode

import pandas as pd

from flarebook.io.download import AbsentError, BadReply, read_url
from flarebook.io.download_log import Haul
from flarebook.io.services import address
from flarebook.io.writing import write_whole
from flarebook.run.errors import ConfigError
from flarebook.run.progress import track

_PRODUCTS = {"level": "PPS", "name": "SRCTSR", "extension": "FTZ"}
# The three EPIC cameras. The grating spectrometers have products of the same type.
_EPIC_CURVE = r"P{}(M1|M2|PN)[SU]\d\d\dSRCTSR[0-9A-Z]{{4}}\.FTZ"


def fetch_xmm(out: str | Path, observations: str | Sequence[str]) -> pd.DataFrame:
    """Download the EPIC source light curves of XMM-Newton observations into the folder `out`.

    `observations` are ids such as `0801780301`. One that is not public, or has no curves, is named
    and skipped.
    """
    given = [observations] if isinstance(observations, str | int) else observations
    obs_ids = list(dict.fromkeys(map(_full_id, given)))
    haul = Haul(out)
    for obs_id in track(obs_ids, "Observations", len(obs_ids)):
        # Written last, so that an observation counts as fetched only with all of its curves.
        index = haul.folder / f".{obs_id}.index"
        files = [haul.folder / name for name in index.read_text().split()] if index.exists() else []
        if files and all(file.is_file() for file in files):
            haul.keep(files)
            continue
        with haul.skipping():
            url = f"{address('XSA')}?{urlencode({'obsno': obs_id} | _PRODUCTS)}"
            if not (curves := read_url(url, partial(_curves_in, obs_id))):
                cause = "the archive has no public EPIC source light curves for it"
                raise AbsentError(f"Observation {obs_id}", cause, "Check the id")
            for name, content in curves.items():
                haul.write(name, content)
            write_whole(index, "\n".join(curves).encode())
    return haul.table("XMM-Newton Science Archive")


def _full_id(given: object) -> str:
    """With the leading zeros that a spreadsheet drops."""
    if not re.fullmatch("[0-9]{7,10}", text := str(given).strip()):
        raise ConfigError(text, "this is no observation id", "Give ten digits, such as 0801780301")
    return text.zfill(10)


def _curves_in(obs_id: str, content: bytes, headers: Message) -> dict[str, bytes]:
    """The archive sends several files as a tar archive, one bare, and none as an empty reply."""
    if not content:
        return {}
    name = headers.get_filename("")
    try:
        files = {name: content} if name.endswith(".FTZ") else _members(content)
        pattern = _EPIC_CURVE.format(obs_id)
        curves = {name: files[name] for name in sorted(files) if re.fullmatch(pattern, name)}
        for curve in curves.values():
            with gzip.open(io.BytesIO(curve)) as unpacked:
                unpacked.seek(0, io.SEEK_END)  # which tests the checksum
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise BadReply("the reply is not a whole archive of light curves") from error
    return curves


def _members(content: bytes) -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        files = {
            PurePosixPath(member.name).name: file.read()
            for member in archive
            if member.isfile() and (file := archive.extractfile(member))
        }
        # tarfile takes an archive that is cut off between two members for a whole one.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
    return files
