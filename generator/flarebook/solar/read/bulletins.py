"""NOAA's own text formats: daily events, yearly X-ray reports and Solar Region Summaries."""

import io
import re
import tarfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from flarebook.io.files import format_suffix, read_each
from flarebook.io.tables import read_bytes, read_text, reading
from flarebook.run import provenance
from flarebook.run.errors import InputError
from flarebook.solar.read.notation import at_time_of_day, noaa_numbers, positions

BULLETIN_SUFFIXES = (".txt", ".tar")
_DAY = pd.Timedelta(days=1)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STAMP = r"[ \t]*(\d{4}) +([A-Za-z]{3}) +(\d\d) +(\d\d)(\d\d)"
_EVENT = re.compile(
    r"^ *(?P<event>\d+)[ +]+(?P<start>\S{4,5}) +(?P<peak>\S{4,5}) +(?P<end>\S{4,5})"
    r" +(?P<satellite>\S+) +\S +(?P<kind>XRA|FLA) +(?P<location>\S+) +(?P<goes_class>\S+)"
    r"(?:.*? (?P<noaa_ar>\d{4,5}))?.*$",
    re.MULTILINE | re.ASCII,
)
_REPORT_START = r"31777(?=\d{6}[ \d]{2}[ \d/]{4})"
# Characters of a yearly report's record, counted after its opening 31777.
_REPORT_FIELDS = {
    "day": (0, 6),
    "start": (8, 12),
    "end": (13, 17),
    "peak": (18, 22),
    "location": (23, 29),
    "letter": (54, 55),
    "tenths": (55, 58),
    "satellite": (62, 66),
    "noaa_ar": (75, 80),
}
_PLAIN_LINE = (
    r"[ \t]*(?P<day>\d{4}\W+\d\d?\W+\d\d?)\W+(?P<start>\d{1,4})[^\w:]+(?P<peak>[\d/]{1,4})[^\w:]+"
    r"(?P<end>[\d/]{1,4})\W+(?P<goes_class>[A-Za-z]\d+(?:[.,]\d\b)?)\W*(?P<noaa_ar>\d*)"
)


def read_bulletins(path: Path) -> str:
    """The text of a file, or of all the files in a tar archive, one after another."""
    if format_suffix(path) != ".tar":
        return read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    try:
        with tarfile.open(fileobj=io.BytesIO(read_bytes(path)), mode="r:") as archive:
            members = [
                archive.extractfile(each) for each in archive if each.type == tarfile.REGTYPE
            ]
            content = b"\n".join(member.read() for member in members if member)
    except tarfile.TarError as error:
        raise InputError(path, f"cannot be unpacked ({error})", "Download it again") from error
    # NOAA's bulletins are ASCII; the archives also hold stray binary files of whoever packed them.
    return content.decode("ascii", errors="replace").replace("\r\n", "\n")


def is_daily_events(text: str) -> bool:
    return bool(re.search(r"^:Product:.*events|Edited Events for", text, re.MULTILINE))


def daily_events(text: str, path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The X-ray flares of one or more SWPC `events.txt`, and the hours that each file covers."""
    events, spans = [], []
    with reading(path, "SWPC events"):
        for product in _products(text):
            if not (date := re.search(r"^:Date: *(\d{4}) +(\d\d) +(\d\d)", product, re.MULTILINE)):
                raise ValueError("it has no :Date: line")
            day = pd.Timestamp("-".join(date.groups()))
            # Today's file is rewritten every few minutes, and covers the day only so far.
            spans.append((day, min(day + _DAY, _stamp(":Created:", product) or day + _DAY)))
            events += [line.groupdict() | {"day": day} for line in _EVENT.finditer(product)]
    table = pd.DataFrame(events, columns=[*_EVENT.groupindex, "day"])
    if (table["kind"] == "XRA").sum() != len(re.findall(r"^[^#\n]* XRA\b", text, re.MULTILINE)):
        raise InputError(path, "an XRA line is cut short or garbled", "Download the file again")
    # The optical flare of the same event number tells where an X-ray flare was.
    optical = table[table["kind"] == "FLA"].drop_duplicates(["day", "event"])
    x_ray = table[table["kind"] == "XRA"].drop(columns="location")
    flares = x_ray.merge(optical[["day", "event", "location"]], how="left")
    return _dated(flares), pd.DataFrame(spans, columns=["start", "end"])


def is_yearly_report(text: str) -> bool:
    return bool(re.search("^" + _REPORT_START, text, re.MULTILINE))


def yearly_report(text: str) -> pd.DataFrame:
    """The flares of NGDC's fixed-width reports, which run together where files were joined."""
    records = pd.Series(re.split(_REPORT_START, text)[1:], dtype="str").str.split("\n").str[0]
    table = pd.DataFrame(
        {name: records.str.slice(*span).str.strip() for name, span in _REPORT_FIELDS.items()}
    )
    tenths = table["tenths"].str.zfill(2).where(table["tenths"] != "")
    table["goes_class"] = table["letter"] + tenths.str[:-1] + "." + tenths.str[-1]
    return _dated(table.assign(day=pd.to_datetime(table["day"], format="%y%m%d", errors="coerce")))


def is_plain_list(text: str) -> bool:
    first = re.search("^" + _PLAIN_LINE, text[:2000], re.MULTILINE | re.ASCII)
    return first is not None and not re.search(r"(?i)(start|begin).*class", text[: first.start()])


def plain_list(text: str, path: Path) -> pd.DataFrame:
    """Flares in lines of year, month, day, start, peak, end, class and region, with no header."""
    lines = pd.Series(re.findall(r"^[ \t]*\d.*", text, re.MULTILINE), dtype="str")
    table = lines.str.extract("^" + _PLAIN_LINE, flags=re.ASCII)
    day = table["day"].str.replace(r"\W+", "-", regex=True)
    table["day"] = pd.to_datetime(day, format="%Y-%m-%d", errors="coerce")
    if (is_garbled := table["day"].isna()).any():
        cause = f"the line {lines[is_garbled].iloc[0][:60]!r} is not a flare"
        raise InputError(path, cause, "Write it as 2014 01 01 1840 1852 1903 M9.9 1936")
    return _dated(table)


def read_summaries(files: Sequence[Path]) -> pd.DataFrame:
    """Where the regions of Solar Region Summaries were: `noaa_ar`, `time`, `lat`, `lon`, `extent`.

    `extent` is the width in degrees of a region's sunspot group, and 0 for a plage.
    """
    tables = read_each(_read_summaries, files, "Reading Solar Region Summaries")
    return pd.concat(tables, ignore_index=True).drop_duplicates(["noaa_ar", "time"], keep="last")


def _read_summaries(path: Path) -> pd.DataFrame:
    found = []
    with reading(path, "a Solar Region Summary"):
        for product in _products(read_bulletins(path)):
            if (issued := _stamp(":Issued:", product)) is None:
                raise ValueError("it has no :Issued: line")
            on_disk = re.split(r"^II\.", product, flags=re.MULTILINE)[0]
            for line in re.findall(r"^ ?\d{4,5} .*", on_disk, re.MULTILINE | re.ASCII):
                number, location, *rest = f"{line} ?".split()
                extent = (
                    int(rest[3]) if len(rest) > 3 and re.fullmatch(r"[0-9]{1,2}", rest[3]) else 0
                )
                # Positions are those at the midnight before the summary was issued.
                found.append((number, issued.normalize(), location, extent))
    table = pd.DataFrame(found, columns=["noaa_ar", "time", "location", "extent"])
    table["time"] = table["time"].astype("datetime64[us]")
    table["noaa_ar"] = noaa_numbers(table["noaa_ar"], table["time"], path)
    table = table.join(positions(table.pop("location")))
    provenance.dropped(
        path, "a region's number or position is missing", table.isna().any(axis=1).sum()
    )
    return table.dropna().astype({"noaa_ar": int})


def _products(text: str) -> list[str]:
    return text.split(":Product:")[1:] or [text]


def _stamp(label: str, product: str) -> pd.Timestamp | None:
    if not (found := re.search(label + _STAMP, product)):
        return None
    year, month, day, hour, minute = found.groups()
    return pd.Timestamp(
        int(year), _MONTHS.index(month.lower()) + 1, int(day), int(hour), int(minute)
    )


def _dated(table: pd.DataFrame) -> pd.DataFrame:
    day = table["day"].astype("datetime64[us]")
    return table.assign(
        **{name: at_time_of_day(day, table[name]) for name in ("start", "peak", "end")}
    )
