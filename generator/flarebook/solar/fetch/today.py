"""All of NOAA's that today's forecast needs, the newest first."""

import json
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.download import BadReply, Headers
from flarebook.io.download_log import DownloadLog
from flarebook.io.services import address
from flarebook.run.errors import InputError
from flarebook.run.provenance import file_skipped, reported
from flarebook.solar.fetch import days as calendar
from flarebook.solar.fetch.noaa import EVENTS, FORECASTS, SUMMARIES, Product, Services, fetch_days
from flarebook.solar.read.json_products import with_time_written

# The outlook looks back 120 days at flares and 32 at summaries, from each of the 28 days that
# today's page scores.
_FOLDERS_AND_DAYS = {
    EVENTS: ("flares", 150),
    SUMMARIES: ("summaries", 62),
    FORECASTS: ("forecasts", 30),
}
# SWPC's JSON files of the last month, each with a key of its records and its name here. These names
# sort after those of the text files, which therefore win where the two differ.
_MONTH_FILES = {
    EVENTS: ("edited_events.json", "begin_datetime", "swpc-events.json"),
    SUMMARIES: ("solar_regions.json", "observed_date", "swpc-regions.json"),
}
_DAYS_IN_A_MONTH_FILE = 28


@checks_types
def fetch_today(out: str | Path) -> pd.DataFrame:
    """Download all of NOAA's that today's forecast needs.

    The newest files and the last month come first, from SWPC over HTTPS. Earlier days follow. A
    server that fails is named and done without, unless none has today's flares.

    Args:
        out: The folder in which to fill `flares`, `summaries` and `forecasts`.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """
    log, services, today = DownloadLog(), Services(is_hurried=True), calendar.today()
    folders = {product: Path(out) / name for product, (name, _) in _FOLDERS_AND_DAYS.items()}
    newest = {
        product: services.fetch_newest(product, folder, log) for product, folder in folders.items()
    }
    for product in _MONTH_FILES:
        with suppress(InputError):  # any day that this costs is named below
            _fetch_month(product, folders[product], services, log)
    for product, (_, count) in _FOLDERS_AND_DAYS.items():
        days = calendar.period(None, None, count, product.first_day)
        days = [day for day in days if not day == today == newest[product]]
        fetch_days(product, folders[product], days, services, log)
    if (EVENTS, today) not in services.had:
        cause = f"no server has today's flares ({services.last_fault})"
        raise InputError("NOAA", cause, "Run the command again later; what has arrived is kept")
    table = log.table("NOAA")
    if services.failure:
        lacking = file_skipped("NCEI's archive", services.failure.cause)
        earlier = table.attrs["left_out"]
        table = reported(table, lacking)
        table.attrs["left_out"] = (*earlier, *lacking)
    return table


def _fetch_month(product: Product, folder: Path, services: Services, log: DownloadLog) -> None:
    remote, key, name = _MONTH_FILES[product]
    url = f"{address('SWPC_JSON')}/{remote}"
    content, written = services.read("SWPC_JSON", url, partial(_checked, key))
    log.write(folder / name, content if written is None else with_time_written(content, written))
    days = calendar.period(None, None, _DAYS_IN_A_MONTH_FILE, product.first_day)
    services.had |= {(product, day) for day in days}


def _checked(key: str, content: bytes, headers: Headers) -> tuple[bytes, pd.Timestamp | None]:
    """A whole file, and the time in UTC at which the server says that it was written."""
    try:
        json.loads(content)[0][key]
    except (ValueError, LookupError, TypeError) as error:
        raise BadReply("the reply is not SWPC's JSON file") from error
    try:
        written = pd.to_datetime(parsedate_to_datetime(headers["Last-Modified"]), utc=True)
    except (KeyError, ValueError):
        return content, None
    return content, written.tz_localize(None)
