"""SWPC's daily products: event lists, Solar Region Summaries and issued forecasts."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity
from flarebook.io.download import (
    AbsentError,
    BadReply,
    DamagedError,
    Headers,
    read_url,
    whole_lines,
)
from flarebook.io.download_log import DownloadLog
from flarebook.io.services import address
from flarebook.run.errors import InputError
from flarebook.solar.fetch import days as calendar
from flarebook.solar.fetch.days import DailyArchive, Day, DayOfData
from flarebook.solar.read.products import stamp

T = TypeVar("T")
# SWPC's own servers keep a product about this long. NCEI's archive gets it within a few days.
_RECENT_DAYS = 60
_DAYS_IN_A_FILE = 31
_ARCHIVES = ("NCEI", "NCEI_SRS", "NCEI_RSGA")  # three folders of one server
_ERROR_PAGES = 3  # in a row, after which a server counts as down
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Product:
    title: str
    first_day: date
    files: DailyArchive
    archived: tuple[str, str]
    """NCEI's service, and the path of a day's file there, for `strftime`."""
    recent: tuple[str, str]
    """The same on SWPC's FTP server."""
    newest: str
    """The name under which SWPC serves the latest one over HTTPS."""
    whole: str
    """A pattern that only a whole one matches."""
    day_of: Callable[[str], date | None]
    is_final: Callable[[str, date], bool] = lambda text, day: True


def _listed_day(text: str) -> date | None:
    found = re.search(r"^:Date: *(\d{4}) +(\d\d) +(\d\d)", text, re.MULTILINE)
    return found and date(*map(int, found.groups()))


def _was_created_after(text: str, day: date) -> bool:
    created = stamp(":Created:", text)
    return created is None or created >= datetime.combine(day + _DAY, time())


def _day_of_issue(usual_hour: int, text: str) -> date | None:
    """A correction can come up to most of a day after the usual hour."""
    issued = stamp(":Issued:", text)
    return issued and (issued - timedelta(hours=usual_hour - 1)).date()


EVENTS = Product(
    title="event list",
    first_day=date(1998, 5, 9),  # the lists have stated their own date since then
    # SWPC rewrites a day's list on each of the next three mornings.
    files=DailyArchive("events", ".txt", settling_days=4, page_days=_DAYS_IN_A_FILE),
    archived=("NCEI", "%Y/%m/%Y%m%devents.txt"),
    recent=("SWPC", "%Y%m%devents.txt"),
    newest="solar-geophysical-event-reports.txt",
    whole=r"^#Event",
    day_of=_listed_day,
    is_final=_was_created_after,
)
SUMMARIES = Product(
    title="Solar Region Summary",
    first_day=date(1996, 1, 1),
    files=DailyArchive("summaries", ".txt", settling_days=1, page_days=_DAYS_IN_A_FILE),
    archived=("NCEI_SRS", "%Y/%m/%Y%m%dSRS.txt"),
    recent=("SWPC_FORECASTS", "SRS/%m%dSRS.txt"),
    newest="srs.txt",
    whole=r"^I\. .*^II\. ",
    day_of=partial(_day_of_issue, 1),
)
FORECASTS = Product(
    title="forecast",
    first_day=date(1996, 1, 1),
    files=DailyArchive("forecasts", ".txt", settling_days=1, page_days=_DAYS_IN_A_FILE),
    archived=("NCEI_RSGA", "%Y/%m/%Y%m%dRSGA.txt"),
    recent=("SWPC_FORECASTS", "RSGA/%m%dRSGA.txt"),
    newest="sgarf.txt",
    whole=r"^III\. .*^IV\. ",
    day_of=partial(_day_of_issue, 20),
)


@checks_types
def fetch_flares(
    out: str | Path,
    start: Day | None = None,
    end: Day | None = None,
    *,
    days: int | Quantity | None = None,
) -> pd.DataFrame:
    """Download NOAA's daily event lists, joined into text files.

    A day without a list is named and skipped; a build then knows that its flares are unknown.

    Args:
        out: The folder to fill. Only what it lacks is asked for.
        start: The first UT day, as `2014-10-24`.
        end: The last day; by default today.
        days: In place of `start`, the number of days up to `end`.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """
    return _fetch(EVENTS, Path(out), calendar.period(start, end, days, EVENTS.first_day))


@checks_types
def fetch_summaries(
    out: str | Path,
    start: Day | None = None,
    end: Day | None = None,
    *,
    days: int | Quantity | None = None,
) -> pd.DataFrame:
    """Download NOAA's Solar Region Summaries, joined into text files.

    Args:
        out: The folder to fill. Only what it lacks is asked for.
        start: The first UT day, as `2014-10-24`.
        end: The last day; by default today.
        days: In place of `start`, the number of days up to `end`.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """
    period = calendar.period(start, end, days, SUMMARIES.first_day)
    return _fetch(SUMMARIES, Path(out), period)


@checks_types
def fetch_forecasts(
    out: str | Path,
    start: Day | None = None,
    end: Day | None = None,
    *,
    days: int | Quantity | None = None,
) -> pd.DataFrame:
    """Download NOAA's issued forecasts (RSGA), joined into text files.

    Args:
        out: The folder to fill. Only what it lacks is asked for.
        start: The first UT day, as `2014-10-24`.
        end: The last day; by default today.
        days: In place of `start`, the number of days up to `end`.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """
    period = calendar.period(start, end, days, FORECASTS.first_day)
    return _fetch(FORECASTS, Path(out), period)


def _fetch(product: Product, folder: Path, days: list[date]) -> pd.DataFrame:
    log, services = DownloadLog(), Services()
    fetch_days(product, folder, days, services, log)
    if services.failure:
        raise services.failure
    return log.table("NOAA")


def fetch_days(
    product: Product, folder: Path, days: list[date], services: "Services", log: DownloadLog
) -> None:
    """A service that is down keeps nothing away that another can give."""

    def by_day(page: list[date]) -> Iterator[DayOfData]:
        for day in page:
            with log.skipping():
                if found := services.best_copy(product, day):
                    yield found

    product.files.fetch(folder, days, by_day, log, newest_first=services.is_hurried)


class Services:
    """NOAA's servers. One that has failed is not asked again in the same run."""

    def __init__(self, *, is_hurried: bool = False) -> None:
        self.is_hurried = is_hurried
        """Whether a forecast is waiting. An error page is then not asked for again."""
        self.had: set[tuple[Product, date]] = set()
        """The days that have arrived in this run, in any form."""
        self.failure: InputError | None = None
        """That of an archive, if it has cost a day that no other server holds."""
        self.last_fault = ""
        """Why the last reply of SWPC's over HTTPS was of no use."""
        self._down: dict[str, InputError] = {}
        self._error_pages: Counter[str] = Counter()

    def fetch_newest(self, product: Product, folder: Path, log: DownloadLog) -> date | None:
        """Write the copy that SWPC serves over HTTPS, and give its day."""
        url = f"{address('SWPC_TEXT')}/{product.newest}"
        try:
            found = self.read("SWPC_TEXT", url, partial(_of_any_day, product))
        except InputError as error:
            self.last_fault = self.last_fault or error.cause
            return None
        product.files.fetch(folder, [found.day], lambda _: [found], log)
        self.had.add((product, found.day))
        return found.day

    def best_copy(self, product: Product, day: date) -> DayOfData | None:
        """The first final copy, or else the first of any kind."""
        copies, faults = [], []
        for service, path, is_dated in _places(product, day):
            url = f"{address(service)}/{path}"
            try:
                content = self.read(service, url, partial(_checked, product, day, is_dated))
            except InputError as error:
                faults.append(error)
                continue
            is_final = product.is_final(content.decode("latin-1"), day)
            copies.append(DayOfData(day, content, is_final))
            self.had.add((product, day))
            if is_final or day == calendar.today():
                return copies[-1]
        if not copies:
            self._give_up(product, day, faults)
        return copies[0] if copies else None

    def read(self, service: str, url: str, accept: Callable[[bytes, Headers], T]) -> T:
        def at_once(content: bytes, headers: Headers) -> T:
            try:
                accepted = accept(content, headers)
            except BadReply as fault:
                self._error_pages[service] += 1
                kind = DamagedError if self._error_pages[service] < _ERROR_PAGES else InputError
                raise kind(url, str(fault), "Run the command again later") from fault
            self._error_pages[service] = 0
            return accepted

        is_archive = service in _ARCHIVES
        if service not in self._down:
            try:
                return read_url(url, at_once if self.is_hurried and is_archive else accept)
            except InputError as error:
                if type(error) is not InputError:  # the file is at fault, and not the service
                    raise
                alike = _ARCHIVES if self.is_hurried and is_archive else [service]
                self._down |= dict.fromkeys(alike, error)
        raise self._down[service]

    def _give_up(self, product: Product, day: date, faults: list[InputError]) -> None:
        """Raise what names the day as skipped, unless it is not needed or the archive is down."""
        if (product, day) in self.had:
            return
        is_absent = all(isinstance(fault, AbsentError) for fault in faults)
        if product is FORECASTS and day == calendar.today():
            return  # it is not due until 22:00
        if self._down.get(product.archived[0]) in faults:
            self.failure = self._down[product.archived[0]]
            return
        fault = next(each for each in faults if is_absent or not isinstance(each, AbsentError))
        kind = AbsentError if type(fault) is InputError else type(fault)
        raise kind(f"{product.title} of {day}", fault.cause, fault.cure)


def _places(product: Product, day: date) -> list[tuple[str, str, bool]]:
    """Each service to ask in turn, the path there, and whether that path names the day in full."""
    age = (calendar.today() - day).days
    archived, recent = (
        (service, day.strftime(path), "%Y" in path)
        for service, path in (product.archived, product.recent)
    )
    newest = [("SWPC_TEXT", product.newest, False)] * (age <= 1)
    if age > _RECENT_DAYS:
        return [archived]
    if age == 0:
        return [("SWPC", "events.txt", False) if product is EVENTS else recent, *newest]
    is_settled = age >= product.files.settling_days
    return [archived, recent, *newest] if is_settled else [recent, *newest, archived]


def _of_any_day(product: Product, content: bytes, headers: Headers) -> DayOfData:
    text = content.decode("latin-1")
    try:
        day = product.day_of(text)
    except ValueError:
        day = None
    if day is None:
        raise BadReply(f"the reply is no {product.title}")
    return DayOfData(
        day, _checked(product, day, True, content, headers), product.is_final(text, day)
    )


def _checked(
    product: Product, day: date, is_dated: bool, content: bytes, headers: Headers
) -> bytes:
    text = content.decode("latin-1")
    try:
        stated = product.day_of(text)
    except ValueError:
        stated = None
    is_whole = re.search(product.whole, text, re.DOTALL | re.MULTILINE)
    # The archive's late corrections carry the time at which they were made.
    is_other_day = stated != day and (product is EVENTS or not is_dated)
    if not (stated and is_whole) or (is_other_day and is_dated):
        raise BadReply(f"the reply is not the {product.title} of {day}")
    if is_other_day:
        raise AbsentError(product.title, "the server has no such file", "Try again later")
    # Files are joined end to end, and told apart by this line.
    heading = b"" if b":Product:" in content else b":Product:\n"
    return heading + whole_lines(content, headers)
