"""Solar Region Summaries: NOAA's daily text, or a table with a row for each region and day."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import Tables, TableSource, find_tables
from flarebook.io.tables import open_table, reading, require
from flarebook.io.values import clean_text, numbers
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.position import degrees_a_day
from flarebook.solar.read import notation
from flarebook.solar.read.json_products import is_json, json_regions
from flarebook.solar.read.products import (
    PRODUCT_SUFFIXES,
    name_of,
    read_products,
    split_products,
    text_of,
    time_of_issue,
)
from flarebook.solar.read.time_zones import utc_times

_ALIASES = {
    "issued": ("date", "issue_date", "issue_time", "time"),
    "noaa_ar": ("noaa_number", "nmbr", "noaa", "region", "number", "ar"),
    "location": ("position",),
    "lat": ("latitude",),
    "lon": ("longitude",),
    "carrington_lon": ("lo", "carrington_longitude"),
    "area": (),
    "mcintosh": ("z_class", "z", "spot_class"),
    "extent": ("ll",),
    "spots": ("nn", "number_of_sunspots"),
    "hale": ("mag_type_raw", "mag_type", "mag_class", "hale_class", "mount_wilson"),
}
_TEXT = ("issued", "noaa_ar", "location", "mcintosh", "hale")
_ANGLES = dict.fromkeys(("lat", "lon", "carrington_lon", "extent"), "deg")
# Beyond these, a value is a fill value. The largest group on record, in 1947, had 6,132 millionths.
_SIZES = {"carrington_lon": (0, 360), "area": (0, 10_000), "extent": (0, 90), "spots": (0, 500)}
_POSSIBLE = _SIZES | {"lat": (-90, 90), "lon": (-180, 180)}
_LINE_FIELDS = ["noaa_ar", "location", "carrington_lon", "area", "mcintosh", "extent", "spots"]
_LINE = re.compile(
    r"^ ?(\d{4,5}) +(\S+)(?: +(\d+))?(?: +(\d+))?(?: +([A-Za-z]{3})\b)?"
    r"(?: +(\d+))?(?: +(\d+))?(.*)",
    re.MULTILINE | re.ASCII,
)
_PART = re.compile(r"^(I|IA|II)\. ", re.MULTILINE)
_KIND_OF_PART = {"I": "spots", "IA": "plage", "II": "returning"}
_HALE = {"alpha": "α|alpha|^a$", "beta": "β|beta|^bg?d?$", "gamma": "γ|gamma|^b?gd?$"}
_HALE |= {"delta": "δ|delta|^b?g?d$"}
_USUAL_ISSUE = pd.Timedelta(minutes=30)
# Sunspots of this area (millionths) can vanish overnight. Beyond this longitude they are setting.
_FLEETING_AREA, _SETTING_LON = 50, 80
_LONGEST_SPOTLESS = pd.Timedelta(days=60)  # 2009 had 52


@dataclass(frozen=True)
class Summaries:
    regions: pd.DataFrame
    """A row for each region of each summary, in order of issue.

    `issued` (UT); `time`, the midnight at which the position held; `noaa_ar`; `kind` (`spots`,
    `plage` or `returning`); `lat` and `lon` (west positive, missing behind the limb);
    `carrington_lon`; `area` (millionths of a hemisphere); `extent` (degrees); `spots`; `mcintosh`
    (`Dkc`) and `hale` (`beta-gamma`), which are empty if unknown.
    """
    issued: pd.Series
    """When each summary was issued, those of a spotless Sun included."""
    last_stated: pd.Timestamp
    """When the last was issued that the files show. Spotless days after a table are inferred."""
    left_out: LeftOut = field(default_factory=list)


def read_summaries(given: Tables) -> Summaries:
    """Read and merge summaries. Of several for one day, the first that was issued counts."""
    sources = find_tables(given, PRODUCT_SUFFIXES)
    parts, left_out = read_products(_read, sources, _day_of, "Reading Solar Region Summaries")
    left_out += [omission for part in parts for omission in part.left_out]
    regions = pd.concat([part.regions.assign(rank=rank) for rank, part in enumerate(parts)])
    first = regions.sort_values(["issued", "rank"]).drop_duplicates("time")[["issued", "rank"]]
    kept = regions.merge(first).drop(columns="rank").drop_duplicates(["time", "noaa_ar", "kind"])
    repeats = len(regions) - len(kept)
    left_out += rows_left_out("summaries", "repeats a region and day", repeats)
    issued = pd.concat([first["issued"], *(part.issued for part in parts)])
    issued = issued[~issued.dt.normalize().duplicated()].sort_values(ignore_index=True)
    kept = kept.sort_values(["issued", "noaa_ar"], ignore_index=True)
    return Summaries(
        kept, issued.rename("issued"), max(part.last_stated for part in parts), left_out
    )


def _day_of(text: str) -> str | None:
    """The day on which a whole summary was issued."""
    found = re.search(r"^:Issued: *(\d+ +\w+ +\d+)", text, re.MULTILINE)
    return found[1] if found and {"I", "II"} <= {*_PART.findall(text)} else None


def _read(source: TableSource) -> Summaries:
    text, name = text_of(source), name_of(source)
    if is_json(text):
        table = json_regions(text, Path(name))
        regions, left_out = _standard(table.assign(issued=table["issued"] + _USUAL_ISSUE), name)
        if regions.empty:
            raise InputError(name, "it has no whole day", "Give SWPC's file of the last 30 days")
        return Summaries(regions, regions["issued"], regions["issued"].max(), left_out)
    if re.search(r"^:Product:|^:Issued:", text, re.MULTILINE):
        table, issued, n_cut = _parse(text, Path(name))
        regions, left_out = _standard(table, name)
        left_out += rows_left_out(name, "a day's summary is cut short", n_cut)
        return Summaries(regions, issued, issued.max(), left_out)
    opened = open_table(
        source, required=["issued", "noaa_ar"], aliases=_ALIASES, text=_TEXT, units=_ANGLES
    )
    table = opened.frame.assign(
        area=opened.numbers("area") * notation.to_millionths(opened, "area")
    )
    if "location" not in table:
        require(table, ["lat", "lon"], name)
    if "hale" in table:
        named = table["hale"][~table["hale"].str.fullmatch(r"(?i)nan?|none|\W*")].dropna()
        is_known = named.isin([each for each in named.unique() if _hale_class(each)])
        notation.refuse(named, ~is_known, name, "a Hale class, such as Beta-Gamma")
    issued = utc_times(opened, "issued")
    table["issued"] = issued.mask(issued == issued.dt.normalize(), issued + _USUAL_ISSUE)
    regions, left_out = _standard(table.assign(kind="spots"), name)
    if regions.empty:
        raise InputError(name, "it lists no regions", "Give summaries of the rows' dates")
    distinct = regions.drop_duplicates()
    if (twice := distinct.duplicated(["issued", "noaa_ar"])).any():
        number, day = distinct.loc[twice, ["noaa_ar", "time"]].iloc[0]
        cause = f"it has two different rows for region {number} on {day:%Y-%m-%d}"
        raise InputError(name, cause, "Keep one row for each region and day")
    return Summaries(regions, _with_spotless_days(regions), regions["issued"].max(), left_out)


def _parse(text: str, path: Path) -> tuple[pd.DataFrame, pd.Series, int]:
    """The lines of the summaries in a text, when each was issued, and how many were not whole."""
    products, lines, issued = split_products(text), [], []
    with reading(path, "a Solar Region Summary"):
        for product in products:
            parts = _PART.split(product)[1:]
            # Part II is always there, so without it some regions may be missing.
            if {"I", "II"} <= {*parts[::2]}:
                issued.append(time_of_issue(product))
                for part, body in zip(parts[::2], parts[1::2], strict=True):
                    lines += [(issued[-1], _KIND_OF_PART[part], *x) for x in _LINE.findall(body)]
        if not issued:
            raise ValueError("it is cut short, or is another of NOAA's products")
    table = pd.DataFrame(lines, columns=["issued", "kind", *_LINE_FIELDS, "hale"])
    return table, pd.Series(issued, dtype="datetime64[us]"), len(products) - len(issued)


def _standard(table: pd.DataFrame, source: Path | str) -> tuple[pd.DataFrame, LeftOut]:
    table = table.reindex(columns=[*_ALIASES, "kind"])
    issued = table["issued"].astype("datetime64[us]")
    regions = pd.DataFrame({"issued": issued, "time": issued.dt.normalize()})
    # Every region here has a number, so 0000 is region 10000 and not "none".
    number = clean_text(table["noaa_ar"]).str.replace("^0+$", "10000", regex=True)
    regions["noaa_ar"] = notation.noaa_numbers(number, issued, source)
    regions["kind"] = table["kind"].astype("str")
    is_returning = regions["kind"] == "returning"  # only its latitude is given
    location = clean_text(table["location"])
    where = notation.positions(location.mask(is_returning, location + "E90"))
    where["lon"] = where["lon"].mask(is_returning)
    regions = regions.join(where.fillna({name: numbers(table[name], source) for name in where}))
    left_out: LeftOut = []
    for name in _SIZES:
        regions[name] = numbers(table[name], source)
    for name, possible in _POSSIBLE.items():
        is_impossible = regions[name].notna() & ~regions[name].between(*possible)
        left_out += rows_left_out(
            source, f"`{name}` is impossible, and unused", is_impossible.sum()
        )
        regions[name] = regions[name].mask(is_impossible)
    mcintosh = clean_text(table["mcintosh"]).str.capitalize()
    regions["mcintosh"] = mcintosh.where(mcintosh.str.fullmatch("[A-FH][xrsahk][xoic]"), "")
    hale = clean_text(table["hale"]).fillna("")
    regions["hale"] = hale.map({each: _hale_class(each) for each in hale.unique()}).astype("str")
    is_placed = regions["lon"].notna() | is_returning
    is_whole = is_placed & regions[["issued", "noaa_ar", "lat"]].notna().all(axis=1)
    reason = "a region's day, number or position is missing"
    left_out += rows_left_out(source, reason, (~is_whole).sum())
    return regions[is_whole].astype({"noaa_ar": np.int64}), left_out


def _hale_class(cell: str) -> str:
    """`beta-gamma` for `Beta-Gamma`, `BG` or `βγ`."""
    return "-".join(name for name, signs in _HALE.items() if re.search(signs, cell.lower()))


def _with_spotless_days(regions: pd.DataFrame) -> pd.Series:
    """A table omits spotless days and missing ones alike: the last listed Sun tells which."""
    tomorrow = regions["lon"] + degrees_a_day(regions["lat"])
    staying = regions["area"].where(tomorrow < _SETTING_LON, 0).fillna(np.inf)
    last = staying.groupby(regions["issued"]).sum().rename("staying").reset_index()
    first_day, last_day = last["issued"].dt.normalize().agg(["min", "max"])
    days = pd.date_range(first_day, last_day + _LONGEST_SPOTLESS, unit="us") + _USUAL_ISSUE
    before = pd.merge_asof(
        days.to_frame(index=False, name="issued"), last, on="issued", tolerance=_LONGEST_SPOTLESS
    )
    return pd.concat([last["issued"], before.loc[before["staying"] <= _FLEETING_AREA, "issued"]])
