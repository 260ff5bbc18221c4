"""Archives that grow day by day, fetched a page of days at a time.

The names of the files are the only record of what has been fetched. A day that its service may
still revise has a file of its own, marked `provisional`, and is fetched again until it has settled.
A day for which nothing came is in no file's name, so it is asked for again.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from flarebook.io.arguments import whole_days
from flarebook.io.download_log import DownloadLog
from flarebook.run.errors import ConfigError
from flarebook.run.progress import track

Day = date | str


def today() -> date:
    return datetime.now(UTC).date()


def period(start: Day | None, end: Day | None, days: int | None, earliest: date) -> list[date]:
    """The days from `start` to `end`, or the last `days` up to `end`, that the service can have."""
    if (start is None) == (days is None):
        raise ConfigError("fetch", "the period is unclear", "Give either --start or --days")
    last = today() if end is None else _as_date(end, "--end")
    if start is None:
        first = last.toordinal() + 1 - whole_days(days, "--days")
    else:
        first = _as_date(start, "--start").toordinal()
    numbers = range(max(first, earliest.toordinal()), min(last, today()).toordinal() + 1)
    if not numbers:
        cure = f"Give days from {earliest} to today, the earlier first"
        raise ConfigError("fetch", "the period holds no day of this archive", cure)
    return [date.fromordinal(number) for number in numbers]


def _as_date(day: Day, option: str) -> date:
    try:
        return datetime.fromisoformat(str(day)).date()
    except ValueError as error:
        raise ConfigError(option, f"{day!r} is not a date", "Write it as 2014-10-24") from error


def runs(days: Iterable[date], longest: int) -> Iterator[list[date]]:
    """The days in order, in runs of consecutive ones."""
    for _, pairs in groupby(enumerate(sorted(days)), lambda pair: pair[1].toordinal() - pair[0]):
        run = [day for _, day in pairs]
        yield from (run[first : first + longest] for first in range(0, len(run), longest))


class DayOfData(NamedTuple):
    day: date
    content: bytes
    is_whole: bool = True
    """False for a copy that was made before its day had ended, however old it is."""


@dataclass(frozen=True)
class DailyArchive:
    stem: str
    suffix: str
    settling_days: int
    """How many days later a day's data is final."""
    page_days: int
    heading: bytes = b""

    def fetch(
        self,
        folder: Path,
        days: list[date],
        get: Callable[[list[date]], Iterable[DayOfData]],
        log: DownloadLog,
        *,
        newest_first: bool = False,
    ) -> None:
        """Bring the folder up to date. `get` gives each day of a page that has any content."""
        held = self._settled_files(folder)
        log.keep(held[day] for day in days if day in held)
        pages = list(runs(set(days) - held.keys(), self.page_days))
        if newest_first:
            pages = [page[::-1] for page in reversed(pages)]
        for page in track(pages, self.stem, len(pages)):
            # Decided before asking, since the reply may come after midnight.
            old_enough = {day for day in page if (today() - day).days >= self.settling_days}
            settled: dict[date, bytes] = {}
            try:
                for day, content, is_whole in get(page):
                    if is_whole and day in old_enough:
                        settled[day] = content
                    else:
                        log.write(folder / self._provisional(day), self.heading + content)
            finally:  # what has arrived is written, whatever became of the rest
                self._write_settled(folder, settled, log)

    def _write_settled(self, folder: Path, content: dict[date, bytes], log: DownloadLog) -> None:
        for run in runs(content, self.page_days):
            name = f"{self.stem}.{run[0]:%Y%m%d}-{run[-1]:%Y%m%d}{self.suffix}"
            log.write(folder / name, self.heading + b"".join(content[day] for day in run))
            for day in run:
                (folder / self._provisional(day)).unlink(missing_ok=True)

    def _provisional(self, day: date) -> str:
        return f"{self.stem}.{day:%Y%m%d}.provisional{self.suffix}"

    def _settled_files(self, folder: Path) -> dict[date, Path]:
        pattern = rf"{re.escape(self.stem)}\.(\d{{8}})-(\d{{8}}){re.escape(self.suffix)}"
        held: dict[date, Path] = {}
        for file in folder.glob("*"):
            if span := re.fullmatch(pattern, file.name):
                first, last = map(date.fromisoformat, span.groups())
                held |= {first + timedelta(n): file for n in range((last - first).days + 1)}
        return held
