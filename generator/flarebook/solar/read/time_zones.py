"""Times that state their zone, in the cell or in the column's header."""

import re

import pandas as pd

from flarebook.io.tables import Table
from flarebook.io.values import clean_text, times
from flarebook.run.errors import InputError

_OFFSET = r"(?:GMT|UTC?) ?([-+−]) ?(\d\d?):?(\d\d)?"
_AT_END = r"(?i)(?:Z|UTC?|GMT|[-+]\d\d:?\d\d)$"
# Names of zones are ambiguous (CST), or change with the season.
_OTHER_ZONE = r"\b(?!UT\b|GMT\b|DT\b)[A-Z]{1,4}T\b|(?i:local)|[A-Z][a-z]{3,}/[A-Z][a-z]+|[-+]\d"


def zone_offset(table: Table, name: str) -> pd.Timedelta:
    """How far ahead of UTC the column's header says that its times are, as in `start (UTC+9)`."""
    stated = table.units.get(name, "").strip()
    if found := re.fullmatch(_OFFSET, stated, re.IGNORECASE):
        ahead = pd.Timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return ahead if found[1] == "+" else -ahead
    if re.search(_OTHER_ZONE, stated.replace("ISO-8601", "")):
        cause = f"the header `{table.spelled[name]}` does not say how far its times are from UTC"
        raise InputError(table.source, cause, "Give times in UTC, or head them as `start (UTC+9)`")
    return pd.Timedelta(0)


def utc_times(table: Table, name: str) -> pd.Series:
    """A column of dates and times, in UTC. A cell's own zone wins over the header's."""
    cells, ahead = table.series(name), zone_offset(table, name)
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        return times(cells, table.source)
    if pd.api.types.is_datetime64_any_dtype(cells):
        return times(cells, table.source) - ahead
    cells = clean_text(cells)
    if cells.str.contains(r"(?i)(?:GMT|UTC?) ?[-+−]").any():
        # dateutil follows POSIX, where GMT+9 is nine hours behind. People mean nine hours ahead.
        cells = cells.str.replace(rf"(?i) *{_OFFSET}(?: \(.*\))?$", _as_iso, regex=True)
    found = times(cells, table.source)
    return found.mask(~cells.str.contains(_AT_END), found - ahead) if ahead else found


def _as_iso(offset: re.Match[str]) -> str:
    return f"{offset[1].replace('−', '-')}{int(offset[2]):02}:{offset[3] or '00'}"
