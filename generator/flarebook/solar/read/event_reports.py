"""NOAA's text formats for flares: daily events, yearly X-ray reports, and plain lines."""

import re
from pathlib import Path

import pandas as pd

from flarebook.io.tables import reading
from flarebook.run.errors import InputError
from flarebook.solar.read.notation import at_time_of_day
from flarebook.solar.read.products import split_products, stamp

_DAY = pd.Timedelta(days=1)
# The columns are fixed, so a time that is not known yet may be blank, or `////`.
_EVENT = re.compile(
    r"^ *(?P<event>\d+)[ +]+(?P<start>\S{4,5})(?: {1,7}(?P<peak>[A-Z]?[\d/]{4}))?"
    r"(?: +(?P<end>[A-Z]?[\d/]{4}))? +(?P<satellite>\S+) +\S +(?P<kind>XRA|FLA)"
    r" +(?P<location>\S+) +(?P<goes_class>\S+)(?:.*? (?P<noaa_ar>\d{4,5}))?.*$",
    re.MULTILINE | re.ASCII,
)
# What the last line of a whole daily list can be: the rule under the column heads, NOAA's words for
# a quiet day, an X-ray flare up to its fluence or its region, or another event with its details.
_WHOLE_LINE = re.compile(
    r"\s*|#-+\s*|NO EVENT REPORTS\.?\s*|.* XRA .*(E[-+]\d\d|/{4}| \d{4,5})\s*"
    r"|.* \S +(?!XRA)[A-Z]{3} +\S+ +\S+.*"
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


def is_daily_events(text: str) -> bool:
    return bool(re.search(r"^:Product:.*events|Edited Events for", text, re.MULTILINE))


def day_of_events(text: str) -> str | None:
    """The `:Date:` line of a whole daily list."""
    found = re.search(r"^:Date:.*", text, re.MULTILINE)
    return found[0] if found and is_daily_events(text) and not _is_truncated(text) else None


def daily_events(text: str, path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The X-ray flares of one or more SWPC `events.txt`, and the hours that each file covers."""
    if _is_truncated(text):
        # Its header would still state the whole period, so the lost flares would look like calm.
        raise InputError(path, "its last line is cut short", "Download the file again")
    events, spans = [], []
    with reading(path, "SWPC events"):
        for product in split_products(text):
            if not (date := re.search(r"^:Date: *(\d{4}) +(\d\d) +(\d\d)", product, re.MULTILINE)):
                raise ValueError("it has no :Date: line")
            day = pd.Timestamp("-".join(date.groups()))
            # Today's file is rewritten every few minutes, and covers the day only so far.
            created = stamp(":Created:", product)
            if created is None and ":Created:" in product:
                raise ValueError("its :Created: line is not a time such as 2017 Sep 06 1230 UT")
            spans.append((day, min(day + _DAY, created or day + _DAY)))
            events += [line.groupdict() | {"day": day} for line in _EVENT.finditer(product)]
    table = pd.DataFrame(events, columns=[*_EVENT.groupindex, "day"])
    if (table["kind"] == "XRA").sum() != len(re.findall(r"^[^#\n]* XRA\b", text, re.MULTILINE)):
        raise InputError(path, "an XRA line is cut short or garbled", "Download the file again")
    # The optical flare of the same event number tells where an X-ray flare was.
    optical = table[table["kind"] == "FLA"].drop_duplicates(["day", "event"])
    x_ray = table[table["kind"] == "XRA"].drop(columns="location")
    flares = x_ray.merge(optical[["day", "event", "location"]], how="left")
    return _dated(flares), pd.DataFrame(spans, columns=["start", "end"])


def _is_truncated(text: str) -> bool:
    """Whether a daily list stops within a line, as an interrupted download or write leaves it."""
    return not _WHOLE_LINE.fullmatch(text.rpartition("\n")[2])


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


def _dated(table: pd.DataFrame) -> pd.DataFrame:
    day = table["day"].astype("datetime64[us]")
    return table.assign(
        **{name: at_time_of_day(day, table[name]) for name in ("start", "peak", "end")}
    )
