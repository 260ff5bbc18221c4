"""Converting a table's cells to text, numbers, times and truth values. Ambiguity is an error."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from flarebook.run.errors import InputError

MISSING = ("nan", "na", "n/a", "#n/a", "null", "none", "missing", "-", "--", "nat")
_NUMBER = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[iI]nf|[iI]nfinity|INF)"
_NO_BREAK = "[\u00a0\u202f]"
_SPACED = rf"[-+−]?[0-9]{{1,3}}(?:{_NO_BREAK}[0-9]{{3}})+(?:[.,][0-9]+)?"
_TRUTH = {"1": True, "y": True, "yes": True, "t": True, "true": True}
_TRUTH |= {"0": False, "n": False, "no": False, "f": False, "false": False}
_FORMULA = r"'*[-=+@\t\r]"
_YEAR_FIRST = r"^(\d{4})[-./](\d{1,2})[-./](\d{1,2})[T_ ]*"
_YEAR_LAST = r"^(\d{1,2})[-./](\d{1,2})[-./](\d{4})\b"


def clean_text(column: pd.Series) -> pd.Series:
    """Text without stray spaces, missing where empty. The number 7.0 is `7`."""
    if pd.api.types.is_float_dtype(column):
        known = column.dropna()
        if (known.abs() < 2**53).all() and (known % 1 == 0).all():
            column = column.astype("Int64")
    text = column.astype("str").str.strip()
    return text.mask(text == "")


def plain_ids(column: pd.Series) -> pd.Series:
    """Ids as text, without invisible differences such as a non-breaking space."""
    text = clean_text(column).str.replace("[\u00a0\u2007\u202f]", " ", regex=True)
    return clean_text(text.str.replace("[\u200b\u2060\ufeff]", "", regex=True).str.normalize("NFC"))


def guard_formulas(text: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return text.mask(text.str.match(_FORMULA), "'" + text)


def unguard_formulas(text: pd.Series) -> pd.Series:
    """Undo `guard_formulas`."""
    is_guarded = text.str.startswith("'")
    if not is_guarded.any():
        return text
    return text.mask(is_guarded & text.str[1:].str.match(_FORMULA), text.str[1:])


def numbers(column: pd.Series, source: Path | str) -> pd.Series:
    """A column as floats, or an error that names the first cell that is no number."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    cells = _without_missing(clean_text(column))
    mark = decimal_mark(cells)
    if mark is None and (in_doubt := cells.str.fullmatch(grouped(","))).any():
        cause = f"the comma in {cells[in_doubt].iloc[0]!r} could be decimal or not"
        cure = "Save numbers with a decimal point and no thousands separator"
        raise InputError(source, f"in column `{column.name}`, {cause}", cure)
    cells = _respelled(cells, mark)
    _refuse_first(column, _is_not_number(cells), source, "a number", "Correct or empty the cell")
    return _to_float(cells)


def numbers_if_all(column: pd.Series, mark: str | None) -> pd.Series:
    """A column of text as numbers if every cell is one. Ids such as `007` stay text."""
    try:
        values = _to_float(cells := column)
    except pa.ArrowInvalid:
        values = None
    if values is None or mark == ",":
        cells = _respelled(_without_missing(column), mark)
        if _is_not_number(cells).any():
            return column
        values = _to_float(cells)
    if cells.str.contains(".", regex=False).any():
        return values
    if cells.str.fullmatch(r"0\d+|[-+]?\d{16,}").any():
        return column
    return values.astype(np.int64) if cells.str.fullmatch(r"[-+]?\d+").all() else values


def decimal_mark(cells: pd.Series) -> str | None:
    """The decimal mark that the cells prove, or None.

    1,5 proves a decimal comma. 1,500 does not, since its comma could set thousands apart.
    """
    # Where spaces set the thousands apart, any mark is decimal.
    shown, spaced = [], cells[cells.str.fullmatch(_SPACED)]
    # The point in 6.7e+20 proves nothing, since a file that was converted to commas may keep it.
    for mark, other, exponent in ((".", ",", ""), (",", ".", "(?:[eE][-+]?[0-9]+)?")):
        has_mark = cells.str.fullmatch(rf"[-+−]?[0-9{other}]*[{mark}][0-9]+{exponent}")
        is_proven = not cells[has_mark].str.fullmatch(grouped(mark)).all()
        if is_proven or spaced.str.contains(mark, regex=False).any():
            shown.append(mark)
    return shown[0] if len(shown) == 1 else None


def truths(column: pd.Series, source: Path | str) -> pd.Series:
    """Labels written as 1/0, yes/no, Y/N or true/false, as nullable booleans."""
    cells = _without_missing(clean_text(column)).str.lower().str.replace(r"[.,]0+$", "", regex=True)
    values = cells.map(_TRUTH)
    _refuse_first(column, cells.notna() & values.isna(), source, "a label", "Write 1 or 0")
    return values.astype("boolean")


def times(column: pd.Series, source: Path | str) -> pd.Series:
    """Dates and times in any common spelling, without a zone.

    A stated offset is converted to UTC. A trailing `_TAI` is dropped and not converted: the
    caller knows which clock its table keeps.
    """
    if pd.api.types.is_datetime64_any_dtype(column):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None).dt.as_unit("us")
    cells = _without_missing(clean_text(column)).str.replace(
        r"(?i)[_ ]*(TAI|UTC?)$", "", regex=True
    )
    cells = _year_to_front(cells, source).str.replace(_YEAR_FIRST, r"\1-\2-\3 ", regex=True)
    cells = cells.str.strip()
    parsed = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    # Only a four-digit year, in front or beside a month's name, leaves the order beyond doubt.
    is_certain = cells.str.contains(r"^\d{4}-\d|[A-Za-z]{3}.*\d{4}")
    if (other := parsed.isna() & is_certain).any():
        parsed[other] = pd.to_datetime(cells[other], format="mixed", utc=True, errors="coerce")
    cure = "Write dates as 2014-10-24 21:07:00"
    _refuse_first(column, cells.notna() & parsed.isna(), source, "a date that can be read", cure)
    return parsed.dt.tz_localize(None)


def _year_to_front(cells: pd.Series, source: Path | str) -> pd.Series:
    is_year_last = cells.str.match(re.sub(r"\((?!\?)", "(?:", _YEAR_LAST))
    if not is_year_last.any():
        return cells
    parts = cells[is_year_last].str.extract(_YEAR_LAST).astype(int)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    if day_first == month_first and (parts[0] != parts[1]).any():
        example = cells[is_year_last][parts[0] != parts[1]].iloc[0]
        cause = f"in column `{cells.name}`, nothing tells the day from the month in {example!r}"
        raise InputError(source, cause, "Write dates year first, as 2014-10-24")
    return cells.str.replace(_YEAR_LAST, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True)


def _without_missing(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.lower().isin(MISSING))


def grouped(separator: str) -> str:
    """The pattern of a whole number whose thousands are set apart."""
    return rf"[-+−]?[1-9][0-9]{{0,2}}(?:[{separator}][0-9]{{3}})+"


def _respelled(cells: pd.Series, mark: str | None) -> pd.Series:
    """With a decimal point, an ASCII minus, and no thousands separator."""
    if (is_spaced := cells.str.fullmatch(_SPACED)).any():
        cells = cells.mask(is_spaced, cells.str.replace(_NO_BREAK, "", regex=True))
    if mark is not None:
        separator = "," if mark == "." else "."
        is_grouped = cells.str.fullmatch(rf"{grouped(separator)}(?:[{mark}][0-9]*)?")
        cells = cells.mask(is_grouped, cells.str.replace(separator, "")).str.replace(mark, ".")
    return cells.str.replace("−", "-")


def _is_not_number(cells: pd.Series) -> pd.Series:
    return cells.notna() & ~cells.str.fullmatch(_NUMBER)


def _to_float(cells: pd.Series) -> pd.Series:
    values = pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return pd.Series(values, index=cells.index, name=cells.name)


def _refuse_first(
    column: pd.Series, is_bad: pd.Series, source: Path | str, expected: str, cure: str
) -> None:
    if is_bad.any():
        row = int(np.argmax(is_bad))
        cause = f"{str(column.iloc[row])[:60]!r} in column `{column.name}`, row {row + 1},"
        raise InputError(source, f"{cause} is not {expected}", cure)
