"""SHARP keywords, SHARP patches and the map of HARPs, from JSOC."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity, number_in
from flarebook.io.download import AbsentError, BadReply, Headers, read_url, retrying, whole_lines
from flarebook.io.download_log import DownloadLog
from flarebook.io.services import address, client_library
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.progress import track
from flarebook.solar.clock import STAND_IN_MINUTES
from flarebook.solar.fetch.days import DailyArchive, Day, DayOfData, period, runs
from flarebook.solar.read.notation import is_bad_quality

KEYWORDS = (
    *("HARPNUM", "T_REC", "NOAA_ARS", "QUALITY"),
    *("LAT_FWT", "LON_FWT", "LAT_MIN", "LAT_MAX", "LON_MIN", "LON_MAX"),
    *("USFLUX", "MEANGAM", "MEANGBT", "MEANGBZ", "MEANGBH", "MEANJZD", "TOTUSJZ", "MEANALP"),
    *("MEANJZH", "TOTUSJH", "ABSNJZH", "SAVNCPP", "MEANPOT", "TOTPOT", "MEANSHR", "SHRGT45"),
    *("R_VALUE", "AREA_ACR"),
)
PATCH_KEYWORDS = (
    *KEYWORDS,
    *("CDELT1", "CUNIT1", "CRPIX1", "CRPIX2", "CRVAL1", "CRVAL2", "CRLN_OBS", "CRLT_OBS"),
)
_SEGMENTS = ("magnetogram", "Br")
_MAP = "all_harps_with_noaa_ars.txt"
_FIRST_DAY = date(2010, 5, 1)
_SLOT_MINUTES = 12
# A few thousand records, which JSOC lists well within the minute that drms waits.
_TIMES_IN_A_PAGE = 240
# A definitive HARP is made only after it has left the disk, and takes some weeks more.
_SETTLING_DAYS = 90
_NRT_SETTLING_DAYS = 3
_TIMES_IN_A_LIST = 60  # which keeps the address well under 2,000 characters
_TAI = "%Y.%m.%d_%H:%M:%S_TAI"
_RECORD_TIME = r"\d{4}\.\d\d\.\d\d_\d\d:\d\d:\d\d_TAI"


@checks_types
def fetch_keywords(
    out: str | Path,
    start: Day | None = None,
    end: Day | None = None,
    *,
    days: int | Quantity | None = None,
    cadence_hours: float | Quantity = 1,
    nrt: bool = False,
) -> pd.DataFrame:
    """Download the SHARP keywords of every HARP from JSOC, as CSV files.

    Where a record is of bad quality, the nearest sound one within 36 minutes takes its place.

    Args:
        out: The folder to fill. Only what it lacks is asked for.
        start: The first day, in TAI, as `2014-10-24`.
        end: The last day; by default today.
        days: In place of `start`, the number of days up to `end`.
        cadence_hours: The time between records, a multiple of 12 minutes that divides a day.
        nrt: Take the near-real-time series instead of the definitive one.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """
    series, log = _Series(nrt, cadence_hours), DownloadLog()

    def by_day(page: list[date]) -> Iterator[DayOfData]:
        records = series.records(page, KEYWORDS)
        for day, rows in records.groupby(records.pop("slot").dt.date):
            text = rows.to_csv(index=False, header=False, lineterminator="\n")
            yield DayOfData(day, text.encode())

    DailyArchive(
        stem=f"{series.name}.{series.minutes}m",
        suffix=".csv",
        settling_days=_NRT_SETTLING_DAYS if nrt else _SETTLING_DAYS,
        page_days=series.page_days,
        heading=f"{','.join(KEYWORDS)}\n".encode(),
    ).fetch(Path(out), period(start, end, days, _FIRST_DAY), by_day, log)
    return log.table(series.name)


@checks_types
def fetch_patches(
    out: str | Path,
    start: Day | None = None,
    end: Day | None = None,
    *,
    days: int | Quantity | None = None,
    harps: Sequence[int] = (),
    cadence_hours: float | Quantity = 3,
    nrt: bool = False,
) -> pd.DataFrame:
    """Download line-of-sight and radial SHARP patches from JSOC, as FITS files.

    Args:
        out: The folder to fill. Only what it lacks is asked for.
        start: The first day, in TAI, as `2014-10-24`.
        end: The last day; by default today.
        days: In place of `start`, the number of days up to `end`.
        harps: HARP numbers of the chosen series; by default every HARP.
        cadence_hours: The time between records, a multiple of 12 minutes that divides a day.
        nrt: Take the near-real-time series instead of the definitive one.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """
    series, log = _Series(nrt, cadence_hours), DownloadLog()
    if not all(re.fullmatch("[0-9]+", str(harp)) for harp in harps):
        raise ConfigError("--harp", f"{harps} are not all HARP numbers", "Give one such as 377")
    for page in runs(period(start, end, days, _FIRST_DAY), series.page_days):
        records = series.records(page, PATCH_KEYWORDS, _SEGMENTS, harps).to_dict("records")
        for record in track(records, f"Patches from {page[0]}", len(records)):
            for segment in _SEGMENTS:
                with log.skipping():
                    _fetch_patch(series.name, record, segment, Path(out), log)
    return log.table(series.name)


@checks_types
def fetch_regions(out: str | Path) -> pd.DataFrame:
    """Download JSOC's map from definitive HARPs to NOAA regions.

    Args:
        out: The folder to put it in.

    Returns:
        Each `file`, and its `status`: `fetched` or `kept`.
    """

    def accept(content: bytes, headers: Headers) -> bytes:
        if not re.match(rb"HARPNUM\s+NOAA_ARS\s+\d", content):
            raise BadReply("the reply is not a whole list of HARPs and their regions")
        return whole_lines(content, headers)

    log = DownloadLog()
    log.write(
        Path(out) / _MAP, read_url(f"{address('JSOC')}/doc/data/hmi/harpnum_to_noaa/{_MAP}", accept)
    )
    return log.table("JSOC")


class _Series:
    """One of the two series of equal-area patches, at a cadence."""

    def __init__(self, nrt: bool, cadence_hours: float) -> None:
        cadence_hours = number_in("h", cadence_hours, "--cadence-hours")
        steps = (minutes for minutes in range(0, 1441, _SLOT_MINUTES) if minutes)
        fitting = [m for m in steps if 1440 % m == 0 and math.isclose(m, cadence_hours * 60)]
        if not fitting:
            cause = f"{cadence_hours:g} h is not a multiple of 12 minutes that divides a day"
            raise ConfigError("--cadence-hours", cause, "Give 0.2, 1, 3, 6 or 24, for example")
        self.name = "hmi.sharp_cea_720s" + "_nrt" * nrt
        self.minutes = fitting[0]
        self.page_days = _TIMES_IN_A_PAGE * self.minutes // 1440
        self._drms = client_library("drms")
        cgi = f"{address('JSOC')}/cgi-bin/ajax/"
        server = self._drms.ServerConfig(name="JSOC", cgi_baseurl=cgi, cgi_jsoc_info="jsoc_info")
        self._client = self._drms.Client(server)

    def records(
        self,
        page: list[date],
        keywords: Sequence[str],
        segments: Sequence[str] = (),
        harps: Sequence[int] = (),
    ) -> pd.DataFrame:
        """The keywords and the segments' paths on consecutive days, all as JSOC spells them.

        `slot` is the time that each record stands for.
        """

        def at(times: str) -> pd.DataFrame:
            query = f"{self.name}[{','.join(map(str, harps))}][{times}]"
            found = retrying(partial(self._ask, query, keywords, segments), f"JSOC's {query}")
            return found.assign(slot=pd.to_datetime(found["T_REC"], format=_TAI))

        records = at(f"{page[0]:%Y.%m.%d}_00:00:00_TAI/{len(page)}d@{self.minutes}m")
        # HMI is calibrated at 06:00 and 18:00, which spoils nearly every record of those times.
        for offset in self._offsets():
            is_bad = _is_bad(records)
            times = (records.loc[is_bad, "slot"] + offset).dt.strftime(_TAI).unique()
            for first in range(0, len(times), _TIMES_IN_A_LIST):
                near = at(",".join(times[first : first + _TIMES_IN_A_LIST]))
                records = _replaced(records, near.assign(slot=near["slot"] - offset))
        return records

    def _offsets(self) -> list[pd.Timedelta]:
        """To a record's neighbours, the nearest first, that are no nearer to another slot."""
        steps = range(_SLOT_MINUTES, min(STAND_IN_MINUTES + 1, self.minutes // 2), _SLOT_MINUTES)
        return [pd.Timedelta(minutes=sign * step) for step in steps for sign in (-1, 1)]

    def _ask(self, query: str, keywords: Sequence[str], segments: Sequence[str]) -> pd.DataFrame:
        try:
            # drms's own conversion turns a hexadecimal QUALITY into NaN under pandas 3.
            reply = self._client.query(
                query, key=list(keywords), seg=list(segments) or None, convert_numeric=False
            )
        except self._drms.DrmsError as error:  # which is also how it reports a busy database
            raise BadReply(f"JSOC refused the query ({error})") from error
        except (ValueError, LookupError, AttributeError) as error:
            raise BadReply("the reply is cut short, or is not a list of records") from error
        records = pd.concat(reply, axis="columns") if segments else reply
        records = records.reindex(columns=[*keywords, *segments]).astype("str")
        is_named = records["HARPNUM"].str.isdecimal() & records["T_REC"].str.fullmatch(_RECORD_TIME)
        if records.isna().any(axis=None) or not is_named.all():
            raise InputError(query, "the records lack some keywords", "Check the service's address")
        return records


def _is_bad(records: pd.DataFrame) -> pd.Series:
    quality = records["QUALITY"]
    return is_bad_quality(quality.where(quality.str.fullmatch(r"0x[0-9a-fA-F]+|-?\d+")), "JSOC")


def _replaced(records: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """The records, each bad one replaced by the sound other of its HARP and slot, if any."""
    key = ["HARPNUM", "slot"]
    bad = records.loc[_is_bad(records), key].reset_index()
    sound = bad.merge(others[~_is_bad(others)]).set_index("index")
    return pd.concat([records.drop(sound.index), sound]).sort_index()


def _fetch_patch(
    series: str, record: dict[str, str], segment: str, folder: Path, log: DownloadLog
) -> None:
    stamp = re.sub("[.:]", "", record["T_REC"])
    name = f"{series}.{record['HARPNUM']}.{stamp}.{segment}.fits"
    if (folder / name).is_file():
        log.keep([folder / name])
    elif re.fullmatch(r"/[\w/.-]+", record[segment], re.ASCII):
        url = address("JSOC") + record[segment]
        log.write(folder / name, read_url(url, partial(_with_keywords, record)))
    else:
        raise AbsentError(name, "JSOC does not hold this image online", "Export it on JSOC's site")


def _with_keywords(record: dict[str, str], content: bytes, _: Headers) -> bytes:
    """JSOC stores images bare. Only an export, which needs a registered address, adds keywords."""
    from astropy.io import fits

    patch = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            # Unpacking the image shows that it is whole; the copy keeps its packed bytes.
            fits.getdata(io.BytesIO(content))
            options = {"disable_image_compression": True, "do_not_scale_image_data": True}
            with fits.open(io.BytesIO(content), **options) as hdus:
                for keyword in PATCH_KEYWORDS:
                    hdus[-1].header[keyword] = _card_value(keyword, record[keyword])
                hdus.writeto(patch, output_verify="ignore")
    except Exception as error:  # astropy and its decompressor share no narrower class
        raise BadReply("the reply is not a whole FITS image") from error
    return patch.getvalue()


def _card_value(keyword: str, text: str) -> str | float | None:
    if keyword in ("T_REC", "NOAA_ARS", "CUNIT1"):
        return text
    if re.fullmatch(r"0x[0-9a-fA-F]+|\d+", text):
        return int(text, 16 if "x" in text else 10)
    number = float(pd.to_numeric(text, errors="coerce"))
    return number if math.isfinite(number) else None
