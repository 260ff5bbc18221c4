"""SWPC's daily lists of solar events, which hold the GOES X-ray flares."""

import re
from contextlib import suppress
from datetime import date
from email.message import Message
from functools import partial
from pathlib import Path

import pandas as pd

from flarebook.io.download import AbsentError, BadReply, read_url, whole_lines
from flarebook.io.download_log import Haul
from flarebook.io.services import address
from flarebook.solar.fetch import days as calendar

# The lists have stated their own date since then.
_FIRST_DAY = date(1998, 5, 9)
# SWPC rewrites a day's list on each of the next three mornings.
_EVENTS = calendar.DailyArchive(stem="events", suffix=".txt", settling_days=4, page_days=31)
# A list this young may not have reached NCEI's archive yet.
_YOUNG_DAYS = 60


def fetch_flares(
    out: str | Path,
    start: calendar.Day | None = None,
    end: calendar.Day | None = None,
    *,
    days: int | None = None,
) -> pd.DataFrame:
    """Download NOAA's daily event lists, joined into text files in the folder `out`.

    The period runs from `start`, or for the last `days`, to `end` (by default today), in UTC.
    A day without a list is named and skipped; a build then knows that its flares are unknown.
    """
    haul = Haul(out)

    def by_day(page: list[date]) -> dict[date, bytes]:
        lists = {}
        for day in page:
            with haul.skipping():
                lists[day] = _list_of(day)
        return lists

    _EVENTS.fetch(calendar.period(start, end, days, _FIRST_DAY), by_day, haul)
    return haul.table("NOAA")


def _list_of(day: date) -> bytes:
    age, name = (calendar.today() - day).days, f"{day:%Y%m%d}events.txt"
    archived = f"{address('NCEI')}/{day:%Y/%m}/{name}"
    accept = partial(_whole_list, day)
    if age > _YOUNG_DAYS:
        return read_url(archived, accept)
    if age >= _EVENTS.settling_days:
        with suppress(AbsentError):
            return read_url(archived, accept)
    return read_url(f"{address('SWPC')}/{name if age else 'events.txt'}", accept)


def _whole_list(day: date, content: bytes, headers: Message) -> bytes:
    dated = rf"\A\s*:Product:.*^:Date: *{day:%Y +%m +%d}\b.*^#Event"
    if not re.search(dated.encode(), content, re.DOTALL | re.MULTILINE):
        raise BadReply(f"the reply is not the event list of {day}")
    return whole_lines(content, headers)
