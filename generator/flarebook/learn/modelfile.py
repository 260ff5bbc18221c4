"""Model files: plain JSON in a versioned envelope, so that loading one runs no code."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flarebook import __version__
from flarebook.io.writing import write_whole
from flarebook.run.errors import FlarebookError, ModelError

FORMAT = "flarebook-model"
VERSION = 3
MAX_BYTES = 10**8


def model_name(kind: str) -> str:
    """What a model of this kind is called in a site's `downloads` folder."""
    return f"{kind}-model.json"


def write_model(path: Path | str, kind: str, payload: dict[str, Any]) -> None:
    """Save `payload`, which may hold only what strict JSON can: no NaN and no infinity."""
    envelope = {
        "format": FORMAT,
        "version": VERSION,
        "kind": kind,
        "written_by": f"Flarebook {__version__}",
        "sha256": _checksum(payload),
        "model": payload,
    }
    write_whole(Path(path), json.dumps(envelope, separators=(",", ":")).encode() + b"\n")


def read_model(path_or_site: Path | str, kind: str) -> dict[str, Any]:
    """The payload of a model file, or of the model of this kind in a built site.

    The key `format_version` is added, so that an earlier format can be migrated.
    """
    path = _locate(Path(path_or_site), kind)
    with decoding(path):
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
        envelope = json.loads(path.read_bytes())
        if not isinstance(envelope, dict) or envelope.get("format") != FORMAT:
            raise ModelError(path, "this is not a Flarebook model", _where_to_find(kind))
        if envelope["version"] not in range(1, VERSION + 1):
            cause = f"model format {envelope['version']} is unknown here (the last is {VERSION})"
            raise ModelError(path, cause, "Upgrade Flarebook, or build the model again")
        if envelope["kind"] != kind:
            cause = f"this is a {envelope['kind']} model, not a {kind} one"
            raise ModelError(path, cause, _where_to_find(kind))
        if envelope["sha256"] != _checksum(envelope["model"]):
            raise ValueError("its checksum does not match")
        return dict(envelope["model"], format_version=envelope["version"])


@contextmanager
def decoding(source: Path | str) -> Iterator[None]:
    """Turn any failure to make sense of a model's content into a `ModelError`."""
    try:
        yield
    except FlarebookError:
        raise
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:120]
        cause = f"the model file is damaged, or is not one ({detail})"
        raise ModelError(source, cause, "Download or build it again") from error


def _locate(path: Path, kind: str) -> Path:
    name = model_name(kind)
    for file in (path, path / "downloads" / name, path / name):
        if file.is_file():
            return file
    cause = f"the folder holds no {name}" if path.is_dir() else "no such file or folder"
    raise ModelError(path, cause, _where_to_find(kind))


def _where_to_find(kind: str) -> str:
    return f"Give the folder of a site with a {kind} study, or its downloads/{model_name(kind)}"


def _checksum(payload: dict[str, Any]) -> str:
    # Taken over the values, so that a file re-indented or given other line ends still opens.
    canonical = json.dumps(payload, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(canonical.encode()).hexdigest()
