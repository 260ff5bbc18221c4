"""Getting files from servers that may be slow, busy or cut off."""

import io
import ssl
from collections.abc import Callable
from email.message import Message
from http.client import HTTPException
from pathlib import Path
from shutil import copyfileobj
from time import sleep
from typing import BinaryIO, TypeVar
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from flarebook.io.writing import drafting
from flarebook.run.errors import InputError
from flarebook.run.fingerprint import file_digest
from flarebook.run.provenance import log

T = TypeVar("T")

TIMEOUT_SECONDS = 120
BACK_OFF_SECONDS = (1, 4, 16, 60)
_LONGEST_WAIT_SECONDS = 600
_NETWORK_FAULTS = (URLError, HTTPException, ConnectionError, TimeoutError, ssl.SSLError)
_TRY_LATER = "Run the command again later; what has arrived is kept"


class AbsentError(InputError):
    """The server is well, but has no such file for the public."""


class DamagedError(InputError):
    """Each time, the server sent something other than what was asked for."""


class BadReply(Exception):
    """A reply is cut short, or is not what was asked for, and may be better next time."""


def retrying(attempt: Callable[[], T], source: str) -> T:
    """Call `attempt` until it works, waiting longer each time, and as long as the server asks."""
    waits = iter(BACK_OFF_SECONDS)
    while True:
        try:
            return attempt()
        except (BadReply, *_NETWORK_FAULTS) as fault:
            error, asked = _diagnose(fault, source)
            wait = next(waits, None)
            if asked is None or wait is None or asked > _LONGEST_WAIT_SECONDS:
                raise error from fault
        log.info("%s: %s. Trying again in %g s.", source, error.cause, max(wait, asked))
        sleep(max(wait, asked))


def _diagnose(fault: Exception, source: str) -> tuple[InputError, int | None]:
    """What to tell the user, and the seconds that the server asks for; None if it is hopeless."""
    if isinstance(fault, BadReply):
        return DamagedError(source, str(fault), _TRY_LATER), 0
    if not isinstance(fault, HTTPError):
        reason = str(getattr(fault, "reason", fault))
        if "550 " in reason:  # FTP's "not found"
            return AbsentError(source, "the server has no such file", "Check the address"), None
        return InputError(source, f"the connection failed ({reason})", _TRY_LATER), 0
    fault.close()
    cause = f"the server answered with status {fault.code}"
    if fault.code in (408, 429) or fault.code >= 500:
        asked = fault.headers.get("Retry-After", "")
        return InputError(source, cause, _TRY_LATER), int(asked) if asked.isdecimal() else 0
    kind = AbsentError if fault.code in (401, 404, 410) else InputError
    return kind(source, cause, "Check that it exists, and that it is public"), None


def read_url(url: str, accept: Callable[[bytes, Message], T]) -> T:
    """What `accept` makes of a reply and its headers. It raises `BadReply` to ask again."""

    def attempt() -> T:
        content = io.BytesIO()
        headers = _receive(url, content)
        return accept(content.getvalue(), headers)

    return retrying(attempt, url)


def whole_lines(content: bytes, headers: Message) -> bytes:
    """A reply of text, with its last line ended. Without a stated length, it must come so."""
    if "Content-Length" not in headers and not content.endswith(b"\n"):
        raise BadReply("the reply was cut off within a line")
    return content.rstrip() + b"\n"


def download_once(url: str, sha256: str, path: Path) -> None:
    """See that `path` holds the file with this digest."""

    def attempt() -> None:
        with drafting(path) as draft:
            with draft.open("wb") as file:
                _receive(url, file)
            if (found := file_digest(draft)) != sha256:
                cure = "If the file was changed on purpose, put the new digest in the configuration"
                raise InputError(url, f"its SHA-256 is {found}, not {sha256}", cure)

    if not (path.is_file() and file_digest(path) == sha256):
        log.info("Downloading %s", url)
        retrying(attempt, url)


def _receive(url: str, file: BinaryIO) -> Message:
    request = Request(url, headers={"User-Agent": "flarebook"})
    with urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
        copyfileobj(reply, file)
    # Read piece by piece, a reply that ends early raises nothing.
    promised = reply.headers.get("Content-Length", "")
    if promised.isdecimal() and file.tell() < int(promised):
        raise BadReply(f"the reply was cut off after {file.tell():,} of {int(promised):,} bytes")
    return reply.headers
