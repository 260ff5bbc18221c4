"""Getting files from servers that may be slow, busy or cut off."""

import ftplib
import io
import ssl
from collections.abc import Callable, Mapping
from functools import cache
from http.client import HTTPException
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

import pooch
import requests
import urllib3

from flarebook.run.errors import InputError
from flarebook.run.progress import log

T = TypeVar("T")
Headers = Mapping[str, str]

TIMEOUT_SECONDS = 120
RETRY = urllib3.Retry(total=4, backoff_factor=6, retry_after_max=600)
"""Tries again at once, then after 12, 24 and 48 s, or when the server asks."""
# Many firewalls drop FTP connections silently, so a long wait does not help.
_FTP_TIMEOUT_SECONDS, _FTP_RETRY = 20, urllib3.Retry(total=1)
_BUSY, _ABSENT = (408, 429), (401, 404, 410)
# drms speaks through urllib, and pyvo through requests.
_NETWORK_FAULTS = (
    *(requests.RequestException, urllib3.exceptions.HTTPError, URLError, HTTPException),
    *(ConnectionError, TimeoutError, ssl.SSLError),
)
_TRY_LATER = "Run the command again later; what has arrived is kept"


class AbsentError(InputError):
    """The server works, but has no such public file."""


class DamagedError(InputError):
    """Each time, the server sent something other than what was asked for."""


class BadReply(Exception):
    """A reply is cut short, or is not what was asked for, and may be better next time."""


class Status(Exception):
    """A reply whose status is not success."""

    def __init__(self, code: int, headers: Any) -> None:
        self.reply = urllib3.HTTPResponse(status=code, headers=dict(headers))


def retrying(attempt: Callable[[], T], source: str) -> T:
    """Call `attempt` until it works, under `RETRY`. A reply is judged whole, body and all."""
    retry = _FTP_RETRY if source.startswith("ftp://") else RETRY
    while True:
        try:
            return attempt()
        except (BadReply, Status, *_NETWORK_FAULTS) as fault:
            reply = _reply_of(fault)
            error = _explained(fault, reply, source)
            if error.cure != _TRY_LATER or not retry.total:
                raise error from fault
        log.info("%s: %s. Trying again.", source, error.cause)
        retry = retry.increment()
        try:
            retry.sleep(reply)
        except urllib3.exceptions.InvalidHeader:
            retry.sleep()


def read_url(url: str, accept: Callable[[bytes, Headers], T]) -> T:
    """What `accept` makes of a small reply and its headers. It raises `BadReply` to ask again."""

    def attempt() -> T:
        content = io.BytesIO()
        headers = receive(url, content)
        return accept(content.getvalue(), headers)

    return retrying(attempt, url)


def whole_lines(content: bytes, headers: Headers) -> bytes:
    """A text reply, with a line break at its end.

    If the server states no length, a missing last line break is the only sign of a cut-off reply.
    """
    if "Content-Length" not in headers and not content.endswith(b"\n"):
        raise BadReply("the reply was cut off within a line")
    return content.rstrip() + b"\n"


def download_once(url: str, sha256: str, path: Path) -> None:
    """Download the file to `path`, unless a file with this SHA-256 is there already."""

    def download(url: str, draft: str, _: object) -> None:
        log.info("Downloading %s", url)
        with Path(draft).open("wb") as file:
            receive(url, file)

    def attempt() -> None:
        pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=download)

    pooch.get_logger().disabled = True  # it would print its own account of each file
    try:
        retrying(attempt, url)
    except InputError:
        raise
    except ValueError as error:  # pooch's way to say that the digests differ
        cure = "If the file was changed on purpose, put the new digest in the configuration"
        raise InputError(url, f"its SHA-256 is not the one given. {error}", cure) from error


def receive(url: str, file: IO[bytes]) -> Headers:
    """One try at streaming a reply into a file, byte for byte as the server holds it."""
    if url.startswith("ftp://"):
        _receive_by_ftp(url, file)
        return {}
    with _session().get(url, stream=True, timeout=TIMEOUT_SECONDS) as reply:
        if not reply.ok:
            raise Status(reply.status_code, reply.headers)
        file.writelines(reply.raw.stream(decode_content=False))
    return reply.headers


@cache
def _session() -> requests.Session:
    """One for all requests, so that an archive of small files comes over one connection."""
    session = requests.Session()
    session.headers.update({"User-Agent": "flarebook", "Accept-Encoding": "identity"})
    return session


def _receive_by_ftp(url: str, file: IO[bytes]) -> None:
    parts = urlsplit(url)
    download = pooch.FTPDownloader(parts.port or ftplib.FTP_PORT, timeout=_FTP_TIMEOUT_SECONDS)
    try:
        download(f"ftp://{parts.hostname}{parts.path}", file, None)
    except ftplib.all_errors as error:
        if str(error).startswith("550"):
            raise AbsentError(url, "the server has no such file", "Check the address") from error
        raise ConnectionError(str(error)) from error


def _reply_of(fault: Exception) -> urllib3.HTTPResponse | None:
    if isinstance(fault, HTTPError):
        fault.close()
        fault = Status(fault.code, fault.headers)
    return fault.reply if isinstance(fault, Status) else None


def _explained(fault: Exception, reply: urllib3.HTTPResponse | None, source: str) -> InputError:
    if isinstance(fault, BadReply):
        return DamagedError(source, str(fault), _TRY_LATER)
    if isinstance(fault, urllib3.exceptions.ProtocolError):
        return DamagedError(source, "the reply was cut off", _TRY_LATER)
    if reply is None:
        return InputError(source, f"the connection failed ({_first_cause(fault)})", _TRY_LATER)
    cause = f"the server answered with status {reply.status}"
    if reply.status in _BUSY or reply.status >= 500:
        return InputError(source, cause, _TRY_LATER)
    kind = AbsentError if reply.status in _ABSENT else InputError
    return kind(source, cause, "Check that it exists, and that it is public")


def _first_cause(fault: BaseException) -> str:
    """The message of the first error in the chain, which is the operating system's own."""
    while (earlier := fault.__cause__ or fault.__context__) is not None:
        fault = earlier
    return str(fault) or type(fault).__name__
