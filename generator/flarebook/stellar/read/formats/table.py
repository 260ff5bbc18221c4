"""Light curves and event lists in any table that `io.tables` reads."""

import re
from collections.abc import Iterator

import numpy as np

from flarebook.io.tables import MAP_COLUMNS, Table, tables_in
from flarebook.run.errors import InputError
from flarebook.stellar.read.formats import Format, Given
from flarebook.stellar.read.raw import Options, RawCurves

_FOOTER = r"(?i)(?:grand )?totals?:?|sum"


def read(given: Given, options: Options) -> Iterator[RawCurves]:
    for table in tables_in(given.source, options.wanted):
        yield raw_curves(table)


def raw_curves(table: Table) -> RawCurves:
    """A plain table as curves. Columns without names are named by their position."""
    raw = RawCurves(table)
    _remove_footer(raw)
    if raw.table.columns and all(re.fullmatch(r"col\d+", name) for name in raw.table.columns):
        raw.table = _named_by_position(raw.table)
    # Stingray's tables keep their good times in `GTI`, and their bin width in `DT`.
    if np.ndim(intervals := table.keywords.get("GTI", ())) == 2:
        raw.good_times = {-1: np.asarray(intervals, dtype=float)}
    if "DT" in table.keywords and "counts" in table:
        table.keywords.setdefault("TIMEDEL", table.keywords["DT"])
    return raw


def _remove_footer(raw: RawCurves) -> None:
    """A spreadsheet's row of totals is no measurement."""
    while len(raw.table):
        heads = raw.table.series(next(iter(raw.table.columns)))
        last = heads.iloc[-1]
        if not (isinstance(last, str) and re.fullmatch(_FOOTER, last)) or (heads == last).sum() > 1:
            return
        raw.leave_out("a total or a footer", 1)
        raw.table = raw.table.rows(slice(-1))


def _named_by_position(table: Table) -> Table:
    """Name the columns of a table without a header, if its numbers fit a usual layout."""
    cells = [table.numbers(name) for name in list(table.columns)[:4]]
    names = ["time"] if len(cells) == 1 else []
    if len(cells) >= 3 and len(table) > 1:
        step = np.nanmedian(np.diff(np.sort(cells[0])))
        has_half_width = bool(np.isclose(np.nanmedian(cells[1]), step / 2, rtol=0.01))
        could_be_counts = not np.any(cells[1] % 1 > 0)
        if len(cells) == 4 and has_half_width:
            table.columns[list(table.columns)[1]] = 2 * cells[1]
            names = ["time", "timedel", "rate", "error"]
        elif len(cells) == 3 and not has_half_width and not could_be_counts:
            names = ["time", "rate", "error"]
    if not names:
        cause = f"no header says what its {len(table.columns)} columns hold"
        cure = f"Add one, or name them {MAP_COLUMNS}, as time=col1, rate=col2 and error=col3"
        raise InputError(table.source, cause, cure)
    return table.renamed(dict(zip(table.columns, names, strict=False)))


FORMAT = Format("a table", lambda given: True, read, generality=100)
