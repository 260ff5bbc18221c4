"""The JSON files of NOAA's SWPC and of NASA's DONKI, each recognised by the keys of its records."""

import json
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from flarebook.io.tables import reading
from flarebook.io.values import numbers, times
from flarebook.run.errors import InputError
from flarebook.solar.read.xray_flux import flares_in_flux, periods_measured

_DAY = pd.Timedelta(days=1)
_FLARES, _SUMMARIES, _FORECASTS = "--flares", "--summaries", "`forecasts` or `rivals`"


class _Kind(NamedTuple):
    title: str
    keys: set[str]
    option: str


_EVENTS = _Kind("SWPC's list of events", {"begin_datetime", "type", "particulars1"}, _FLARES)
_GOES_FLARES = _Kind("SWPC's list of X-ray flares", {"begin_time", "max_class"}, _FLARES)
_DONKI = _Kind("DONKI's list of flares", {"beginTime", "classType"}, _FLARES)
_FLUX = _Kind("SWPC's X-ray flux", {"time_tag", "flux", "energy"}, _FLARES)
_REGIONS = _Kind("SWPC's list of regions", {"observed_date", "region", "spot_class"}, _SUMMARIES)
_CHANCES = _Kind("SWPC's flare probabilities", {"date", "m_class_1_day"}, _FORECASTS)
_KINDS = (_EVENTS, _GOES_FLARES, _DONKI, _FLUX, _REGIONS, _CHANCES)
# The keys of each list for a flare's start, peak, end, class, region, position and satellite.
_FLARE_FIELDS = ("start", "peak", "end", "goes_class", "noaa_ar", "location", "satellite")
_FLARE_KEYS = {
    _EVENTS.title: "begin_datetime max_datetime end_datetime particulars1 region place observatory",
    _GOES_FLARES.title: "begin_time max_time end_time max_class region location satellite",
    _DONKI.title: "beginTime peakTime endTime classType activeRegionNum sourceLocation satellite",
}
_LONG_BAND = "0.1-0.8nm"  # which defines the GOES classes


def is_json(text: str) -> bool:
    return text.lstrip()[:200].replace(" ", "").replace("\n", "").startswith(("[{", "[]", '{"'))


def with_time_written(content: bytes, written: pd.Timestamp) -> bytes:
    """A product, with the time that its server gave. SWPC's own files do not state one."""
    return b'{"written": "%s", "records": %s}\n' % (written.isoformat().encode(), content.strip())


def json_flares(text: str, path: Path) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """A table of flares, and the `start` and `end` of each period that the file says it covers."""
    kind, records, written = _opened(text, path, _FLARES)
    if kind is _FLUX:
        rows = records[records["energy"] == _LONG_BAND]
        flux = numbers(rows["flux"], path).set_axis(times(rows["time_tag"], path))
        flux = flux[(flux > 0) & flux.index.notna()].groupby(level=0).max()
        if flux.empty:
            raise InputError(path, f"it has no flux of {_LONG_BAND}", "Download it again")
        return flares_in_flux(flux), periods_measured(flux)
    keys = dict(zip(_FLARE_KEYS[kind.title].split(), _FLARE_FIELDS, strict=True))
    first = times(records[next(iter(keys))], path).min()
    rows = _x_ray_events(records) if kind is _EVENTS else records
    table = rows.reindex(columns=list(keys)).rename(columns=keys)
    for name in ("start", "peak", "end"):
        # A flare in progress has `Unk` for its end.
        table[name] = times(table[name].mask(table[name] == "Unk"), path)
    stated = None if written is None else pd.DataFrame({"start": [first], "end": [written]})
    return table, stated


def json_regions(text: str, path: Path) -> pd.DataFrame:
    """The regions of each whole day, with the columns of a table of summaries.

    The observations of one day are the summary that is issued on the next. The newest day is left
    out, since NOAA is still filling it in.
    """
    records = _opened(text, path, _SUMMARIES)[1]
    observed = times(records["observed_date"], path)
    names = {"region": "noaa_ar", "latitude": "lat", "longitude": "lon", "area": "area"}
    names |= {"carrington_longitude": "carrington_lon", "spot_class": "mcintosh"}
    names |= {"extent": "extent", "number_spots": "spots", "mag_class": "hale"}
    table = records.reindex(columns=list(names)).rename(columns=names)
    table = table.assign(
        issued=observed + _DAY,
        lon=-numbers(table["lon"], path),  # east is positive in this file alone
        kind=table["area"].notna().map({True: "spots", False: "plage"}),
    )
    return table[observed < observed.max()].reset_index(drop=True)


def json_chances(text: str, path: Path) -> pd.DataFrame:
    """NOAA's forecasts: `date`, `lead_days`, `issued`, `p_c1`, `p_m1` and `p_x1`.

    A record's date is the first of its three days. It was issued at 22:00 UT on the day before.
    """
    records = _opened(text, path, _FORECASTS)[1]
    first = times(records["date"], path)
    tables = []
    for lead in (1, 2, 3):
        percents = records.reindex(columns=[f"{letter}_class_{lead}_day" for letter in "cmx"])
        chances = {f"p_{str(key)[0]}1": numbers(each, path) / 100 for key, each in percents.items()}
        days = {"date": first + (lead - 1) * _DAY, "lead_days": lead, "issued": first - _DAY / 12}
        tables.append(pd.DataFrame(days | chances))
    return pd.concat(tables, ignore_index=True)


def _opened(text: str, path: Path, option: str) -> tuple[_Kind, pd.DataFrame, pd.Timestamp | None]:
    """The kind of a product, its records, and when it was written, if it says so."""
    with reading(path, "JSON"):
        content, written = json.loads(text), None
        if isinstance(content, dict) and content.keys() == {"written", "records"}:
            content, written = content["records"], times(pd.Series([content["written"]]), path)[0]
    if content == []:
        raise InputError(path, "it has no records", "Download it again")
    is_list = isinstance(content, list) and all(isinstance(each, dict) for each in content)
    records = pd.DataFrame(content if is_list else [])
    kind = next((each for each in _KINDS if each.keys <= {*records.columns}), None)
    if kind is None:
        cause = "it is none of the JSON products of SWPC or DONKI that Flarebook reads"
        raise InputError(path, cause, "Give one of those, or save the table as CSV")
    if kind.option != option:
        raise InputError(path, f"it is {kind.title}", f"Give it as {kind.option}")
    return kind, records, written


def _x_ray_events(records: pd.DataFrame) -> pd.DataFrame:
    """Each X-ray flare once, with the `place` of the optical flare of the same event."""
    events = records.reindex(columns=records.columns.union(["status_text", "bin", "location"]))
    optical = events[events["type"] == "FLA"].dropna(subset="bin").drop_duplicates("bin")
    # Each satellite reports the flare, and NOAA marks the reports that it does not use.
    flares = events[(events["type"] == "XRA") & (events["status_text"] != "-")]
    return flares.assign(place=flares["bin"].map(optical.set_index("bin")["location"]))
