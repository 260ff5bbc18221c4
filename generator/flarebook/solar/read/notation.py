"""How solar files spell regions, positions, qualities and times of day."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.tables import Table
from flarebook.io.units import factor
from flarebook.io.values import clean_text, numbers
from flarebook.run.errors import InputError

_REGION_10000 = pd.Timestamp("2002-06-14")
_BAD_QUALITY = 65536  # JSOC sets the bits from this one up for records unfit for science
# No standard of units has the millionth of a hemisphere, in which areas are counted.
_MILLIONTH, _MILLIONTH_SPELLED = "3.0437 Mm2", r"(?i)hem|^(u|µ|μ|m|micro)s?h$|^ppm$"


def refuse(cells: pd.Series, is_bad: pd.Series, source: Path | str, expected: str) -> None:
    """Name the first cell that is not what its column must hold."""
    if is_bad.any():
        cause = f"{str(cells[is_bad].iloc[0])[:60]!r} in column `{cells.name}` is not {expected}"
        raise InputError(source, cause, "Correct or empty the cell")


def whole_numbers(cells: pd.Series, source: Path | str) -> pd.Series:
    """Numbers that count things, as nullable integers."""
    values = numbers(cells, source)
    refuse(cells, values.notna() & ~values.between(0, 1e9), source, "a whole number")
    refuse(cells, values % 1 > 0, source, "a whole number")
    return values.astype("Int64")


def noaa_numbers(cells: pd.Series, when: pd.Series | None, source: Path | str) -> pd.Series:
    """NOAA numbers in full, missing where there is none. Since 2002, 4377 stands for 14377."""
    digits = clean_text(cells).str.replace(r"(?i)^(NOAA|AR|[ _#])+|^/+$", "", regex=True)
    given = whole_numbers(digits, source).astype(float).replace(0, np.nan)
    is_short = given < 10000
    if when is not None:
        # Regions 9990-odd were still on the disk when 10000 appeared.
        is_short &= (when >= _REGION_10000) & ~((when.dt.year == 2002) & (given > 9000))
    return (given + 10000 * is_short).astype("Int64")


def region_lists(cells: pd.Series, when: pd.Series | None, source: Path | str) -> pd.Series:
    """Lists of NOAA numbers in one spelling: `11429,11430`, or empty for none."""
    early = False if when is None else when < _REGION_10000 + pd.Timedelta(days=30)
    keys = pd.DataFrame({"cell": clean_text(cells).fillna(""), "early": early})
    found = keys.drop_duplicates()
    # A spreadsheet writes 11429 as 11429.0, which is harmless, and 11429,11430 as 11429.1143.
    is_cut = found["cell"].str.contains(r"\d[.,](?!0+$)\d{1,3}$|\d{5}[.,](?!0+$)\d{4}$")
    is_cut |= found["cell"].str.match("\\d\\d?[ '\u00a0\u202f]\\d{3}\\b")  # or as 11 429
    refuse(found["cell"].rename(cells.name), is_cut, source, "a list of NOAA numbers")
    parts = found["cell"].str.replace(r"\.0+\b", "", regex=True).str.findall("[0-9]+").explode()
    dates = None if when is None else when[parts.index].reset_index(drop=True)
    full = noaa_numbers(parts.reset_index(drop=True).rename(cells.name), dates, source)
    spelled = full.groupby(parts.index).agg(lambda own: ",".join(map(str, sorted({*own.dropna()}))))
    merged = keys.merge(found.assign(spelled=spelled.astype("str")), how="left")
    return merged["spelled"].set_axis(cells.index)


def positions(cells: pd.Series) -> pd.DataFrame:
    """`lat` and `lon`, north and west positive, from `S26W41` or from `(41, -26)`."""
    text = clean_text(cells).str.upper()
    compass = text.str.extract(r"^([NS]) ?([0-9]{1,2}) ?([EW]) ?([0-9]{1,3})")
    pair = text.str.extract(r"[(\[] *(-?[0-9]+\.?[0-9]*)[,; ]+(-?[0-9]+\.?[0-9]*)").astype(float)
    lat = compass[1].astype(float) * np.where(compass[0] == "S", -1, 1)
    lon = compass[3].astype(float) * np.where(compass[2] == "E", -1, 1)
    return pd.DataFrame({"lat": lat.fillna(pair[1]), "lon": lon.fillna(pair[0])})


def to_millionths(table: Table, name: str) -> float:
    """What turns a column of areas into millionths of a hemisphere."""
    stated = table.units.get(name, "")
    is_ours = re.search(_MILLIONTH_SPELLED, stated)
    return 1.0 if is_ours else factor(stated, _MILLIONTH, name, table.source)


def is_bad_quality(cells: pd.Series, source: Path | str) -> pd.Series:
    """Whether each QUALITY, in decimal or as JSOC's `0x00010400`, marks a bad record."""
    text = clean_text(cells)
    is_hex = text.str.fullmatch(r"0[xX][0-9a-fA-F]{1,16}")
    quality = numbers(text.mask(is_hex), source)
    quality[is_hex] = text[is_hex].map(lambda cell: int(cell, 16)).astype(float)
    return (quality < 0) | (quality >= _BAD_QUALITY)


def at_time_of_day(day: pd.Series, cells: pd.Series) -> pd.Series:
    """Each day at `1840`, `B1840` (before), `18:40` or `18:40:05`; missing for `////`."""
    pattern = r"^[ABUabu]?([01]?[0-9]|2[0-4]):?([0-5][0-9])(?::([0-5][0-9]))?$"
    parts = clean_text(cells).str.zfill(4).str.extract(pattern).astype(float)
    seconds = parts[0] * 3600 + parts[1] * 60 + parts[2].fillna(0)
    return (day.dt.normalize() + pd.to_timedelta(seconds, unit="s")).dt.as_unit("us")
