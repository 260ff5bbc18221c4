"""What the sections of a configuration share."""

import glob
import re
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote, unquote, urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo

from flarebook.io.arguments import number_in
from flarebook.run.errors import FlarebookError

# A file named by URL stands among the paths in this form until it is downloaded.
_PINNED = re.compile(r"(https?://[^#]+)#sha256=([0-9a-f]{64})&name=([^/\\:\0]*[^/\\:\0.])")
_PIN_EXAMPLE = '{ url = "https://...", sha256 = "..." }'


class Section(BaseModel):
    """A table of settings. Each field's description goes into the manual and `flarebook init`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def inputs(self) -> dict[str, tuple[str, ...]]:
        """The settings that name files, and the paths that they give."""
        fields = type(self).model_fields
        return {name: paths for name, paths in self if _ANCHORED in fields[name].metadata}

    def downloaded(self, folder: Path) -> Self:
        """The same settings, with each file named by URL replaced by its copy in `folder`."""
        nested = {name: one.downloaded(folder) for name, one in self if isinstance(one, Section)}
        local = {
            name: tuple(_local(path, folder) for path in paths)
            for name, paths in self.inputs().items()
            if paths
        }
        return self.model_copy(update=nested | local)


def _local(path: str, folder: Path) -> str:
    if not (pinned := _PINNED.fullmatch(path)):
        return path
    from flarebook.io.download import download_once  # most commands need no network

    url, sha256, name = pinned.groups()
    download_once(url, sha256, folder / sha256 / name)
    return str(folder / sha256 / name)


def _anchor(value: Any, info: ValidationInfo) -> list[str]:
    given = value if isinstance(value, list | tuple) else [value]
    folder = (info.context or {}).get("folder", Path())
    return [_pin(one) if isinstance(one, dict) else _path(one, folder) for one in given]


def _path(path: Any, folder: Path) -> str:
    if not isinstance(path, str | Path):
        raise ValueError("give a path in quotes, or a list of them")
    if _PINNED.fullmatch(str(path)):
        return str(path)
    if re.match(r"\w\w+://", str(path)):
        raise ValueError(f"an address needs its file's digest: write {_PIN_EXAMPLE}")
    # The folder's own name may hold [ or *, which must not act as a pattern.
    return str(folder / path if (folder / path).exists() else Path(glob.escape(str(folder))) / path)


def _pin(given: dict[str, Any]) -> str:
    if given.keys() - {"name"} != {"url", "sha256"}:
        raise ValueError(f"write a remote file as {_PIN_EXAMPLE}, with an optional `name`")
    url, sha256 = urlsplit(str(given["url"]).strip()), str(given["sha256"]).strip().lower()
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or url.username:
        raise ValueError("`url` must be a public address that begins with https:// or http://")
    if not re.fullmatch(r"[0-9a-f]{64}", sha256):
        raise ValueError("`sha256` must be 64 hexadecimal digits, as `sha256sum` prints them")
    address = quote(url._replace(fragment="").geturl(), safe="%/:?&=@+,;[]")
    name = str(given.get("name", unquote(url.path.rpartition("/")[2])))
    pinned = f"{address}#sha256={sha256}&name={name}"
    if not (Path(name).suffix and _PINNED.fullmatch(pinned)):
        raise ValueError('add a plain file name that tells the format, as in name = "flares.csv"')
    return pinned


def measured_in(unit: str) -> BeforeValidator:
    """For `Annotated[float, ...]`: the setting also takes a quantity, or a text such as "2 ks"."""

    def converted(given: Any) -> float:
        try:
            return number_in(unit, given, "")
        except FlarebookError as error:
            raise ValueError(error.cause) from error

    return BeforeValidator(converted)


Hours = Annotated[float, measured_in("h")]
Gigabytes = Annotated[float, measured_in("Gbyte")]

_ANCHORED = BeforeValidator(_anchor)
Inputs = Annotated[tuple[str, ...], _ANCHORED]
"""Files, globs or folders, relative to the configuration, which `find_files` expands; or files
named by URL and SHA-256, which `Section.downloaded` turns into paths."""
