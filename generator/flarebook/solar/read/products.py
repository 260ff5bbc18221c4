"""What SWPC's text products share: how they are packed, told apart and dated."""

import io
import re
import tarfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from flarebook.io.files import TableSource, attempt, format_suffix, origin, read_all
from flarebook.io.tables import TABLE_SUFFIXES, TEXT_SUFFIXES, read_bytes, read_text
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut

T = TypeVar("T")
PRODUCT_SUFFIXES = (*TABLE_SUFFIXES, ".tar", ".json")
"""Of the files that hold a product, or a table in its place."""
_OPTIONS = {
    "SRS": ("a Solar Region Summary", "--summaries"),
    "events": ("NOAA's list of events", "--flares"),
}
_HEADER_CHARACTERS = 1000
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STAMP = r"[ \t]*(\d{4}) +([A-Za-z]{3}) +(\d\d?) +(\d\d)(\d\d)"


@dataclass(frozen=True)
class Joined:
    """Daily files that are read as one, since each table costs far more than its few lines."""

    files: list[Path]
    texts: list[str]


def read_products(
    read: Callable[[TableSource], T],
    sources: Sequence[TableSource],
    day_of: Callable[[str], str | None],
    description: str,
) -> tuple[list[T], LeftOut]:
    """`read_all`, with each run of daily files as one source.

    `day_of` gives the day of a text that is one whole product, and else None.
    """
    runs: list[Any] = []
    days: set[str] = set()
    for source in sources:
        is_text = isinstance(source, Path) and source.suffix == ".txt"
        text = attempt(text_of, source) if is_text else ""
        day = day_of(text) if isinstance(text, str) and text.count(":Product:") == 1 else None
        if day is None or day in days or not days:
            runs.append(source if day is None else Joined([], []))
            days = set()
        if day is not None:
            days.add(day)
            runs[-1].files.append(source)
            runs[-1].texts.append(text)
    if len(runs) < len(sources):
        outcomes = list(map(partial(attempt, read), runs))
        results = [each for each in outcomes if not isinstance(each, InputError)]
        if len(results) == len(runs):
            return results, []
    # Read apart, a damaged file is named and costs no other.
    return read_all(read, sources, description)


def name_of(source: TableSource) -> Path | str:
    """What messages call a source."""
    if isinstance(source, Joined):
        return source.files[0] if len(source.files) == 1 else source.files[0].absolute().parent
    return origin(source)


def text_of(source: TableSource) -> str:
    """The text of a file, or of all the files in a tar archive; empty for what is not text."""
    if isinstance(source, Joined):
        return "\n".join(source.texts)
    if not isinstance(source, Path):
        return ""
    if format_suffix(source) == ".tar":
        return _unpacked(source).replace("\r\n", "\n")
    is_text = format_suffix(source) in TEXT_SUFFIXES or format_suffix(source) not in TABLE_SUFFIXES
    return read_text(source).replace("\r\n", "\n").replace("\r", "\n") if is_text else ""


def refuse_product(text: str, source: Path | str, wanted: str) -> None:
    """Name one of NOAA's products that was given in place of the `wanted` table."""
    if named := re.search(r"^:Product:.*?(SRS|events)", text[:_HEADER_CHARACTERS], re.MULTILINE):
        what, option = _OPTIONS[named[1]]
        raise InputError(source, f"it is {what}, not {wanted}", f"Give it as {option}")


def split_products(text: str) -> list[str]:
    """Each product of a text in which several follow one another."""
    return text.split(":Product:")[1:] or [text]


def stamp(label: str, product: str) -> datetime | None:
    """The time on a header line such as `:Issued: 2017 Sep 06 0030 UTC`."""
    if not (found := re.search(label + _STAMP, product)):
        return None
    year, month, day, hour, minute = found.groups()
    return datetime(int(year), month_number(month), int(day), int(hour), int(minute))


def time_of_issue(product: str) -> datetime:
    if (issued := stamp(":Issued:", product)) is None:
        raise ValueError("it has no :Issued: line")
    return issued


def month_number(name: str) -> int:
    if name.lower() not in _MONTHS:
        raise ValueError(f"{name!r} is not a month")
    return _MONTHS.index(name.lower()) + 1


def _unpacked(path: Path) -> str:
    try:
        with tarfile.open(fileobj=io.BytesIO(read_bytes(path)), mode="r:") as archive:
            members = [archive.extractfile(each) for each in archive if each.isreg()]
            content = b"".join(member.read() + b"\n" for member in members if member)
    except tarfile.TarError as error:
        raise InputError(path, f"cannot be unpacked ({error})", "Download it again") from error
    # NOAA's products are ASCII; the archives also hold stray binary files of whoever packed them.
    return content.decode("ascii", errors="replace")
