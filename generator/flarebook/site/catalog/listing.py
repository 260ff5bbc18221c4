"""What both catalogs share: a table that can be paged, searched, filtered and sorted.

    manifest.js           the columns, the first rows in order, and where the indexes are cut
    <stamp>/rows/<n>      a block of whole rows, with previews: to show a page
    <stamp>/columns/<n>   a whole column: to sort or filter many rows
    <stamp>/ids, names    indexes: to follow a link, and to search

The stamp changes with the table, so no browser mixes the shards of two builds.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io.columns import Column
from flarebook.run.arrays import Floats, Ints
from flarebook.run.fingerprint import fingerprint
from flarebook.site.catalog.names import rows_by_key, write_index
from flarebook.site.catalog.shards import single, write_shard

BLOCK = 128
LEADING_ROWS = 2000
"""So many rows can be paged through without loading a whole column."""
PREVIEW_POINTS = 40
PREVIEW_LEVELS = 24
_NEEDS_EVERY_DIGIT = ("pos.eq", "time.start", "time.epoch", "meta.id")

Declarations = Callable[[str], Column | None]


def write_listing(
    folder: Path,
    table: pd.DataFrame,
    *,
    declared: Declarations,
    names: Iterable[pd.Series],
    ranked_by: str,
    previews: Callable[[slice], Floats],
) -> dict[str, Any]:
    """Write the shards of `table`, whose first column is its id, and return their manifest.

    `previews` gives `PREVIEW_POINTS` heights from 0 to 1, or NaN, for each row of a block.
    """
    stamp = fingerprint(table)[:12]
    cells = [to_cells(table[name], _is_rounded(declared(name))) for name in table]
    for number, values in enumerate(cells):
        write_shard(folder / stamp, f"columns/{number}", {"values": values})
    for number, block in enumerate(blocks(len(table))):
        content = {str(place): values[block] for place, values in enumerate(cells)}
        heights = np.nan_to_num(1 + np.round(previews(block) * (PREVIEW_LEVELS - 1)))
        write_shard(folder / stamp, f"rows/{number}", {**content, "previews": heights.astype("u1")})
    ids = table.iloc[:, 0].astype("str").tolist()
    ranking = np.argsort(-np.asarray(cells[table.columns.get_loc(ranked_by)]), kind="stable")
    return {
        "stamp": stamp,
        "count": len(table),
        "block": BLOCK,
        "columns": [it | {"kind": _kind(table[it["name"]])} for it in described(table, declared)],
        "rankedBy": ranked_by,
        "leading": ranking[:LEADING_ROWS].astype(np.uint32),
        "preview": {"points": PREVIEW_POINTS, "levels": PREVIEW_LEVELS},
        "ids": write_index(folder / stamp / "ids", {name: [row] for row, name in enumerate(ids)}),
        "names": write_index(folder / stamp / "names", rows_by_key(names)),
    }


def blocks(count: int) -> list[slice]:
    return [slice(start, min(start + BLOCK, count)) for start in range(0, count, BLOCK)]


def described(names: Iterable[str], declared: Declarations) -> list[dict[str, str]]:
    """The columns as the viewer names them. One from a user's table may have no declaration."""
    columns = (declared(name) or Column(name, name, "") for name in names)
    return [
        {key: getattr(it, key) for key in ("name", "label", "meaning", "unit")} for it in columns
    ]


def to_cells(column: pd.Series, rounded: bool = False) -> np.ndarray | list[str]:
    """Numbers and truths as floats, NaN where missing; all else as text, empty where missing."""
    kind = _kind(column)
    if kind == "text":
        is_time = pd.api.types.is_datetime64_any_dtype(column)
        text = column.dt.strftime("%Y-%m-%d %H:%M") if is_time else column.astype("str")
        return text.fillna("").tolist()
    values = column.to_numpy(float, na_value=np.nan)
    is_float = pd.api.types.is_float_dtype(column)
    return single(values) if kind == "truth" or (rounded and is_float) else values


def slice_means(offsets: Ints, time: Floats, value: Floats, weight: Floats) -> Floats:
    """Each series' weighted mean in `PREVIEW_POINTS` equal slices of its span; NaN in a gap."""
    count = len(offsets) - 1
    owner = np.repeat(np.arange(count), np.diff(offsets))
    first, last = time[offsets[owner]], time[offsets[owner + 1] - 1]
    phase = (time - first) / np.where(last > first, last - first, 1)
    place = owner * PREVIEW_POINTS + np.round(phase * (PREVIEW_POINTS - 1)).astype(int)
    sums, weights = (
        np.bincount(place, w, count * PREVIEW_POINTS) for w in (value * weight, weight)
    )
    return (sums / np.where(weights > 0, weights, np.nan)).reshape(count, PREVIEW_POINTS)


def _kind(column: pd.Series) -> str:
    if pd.api.types.is_bool_dtype(column):
        return "truth"
    # Whole numbers as long as Gaia's ids do not fit in a JavaScript number.
    is_long = pd.api.types.is_integer_dtype(column) and (column.abs() > 2**53).any()
    return "number" if pd.api.types.is_numeric_dtype(column) and not is_long else "text"


def _is_rounded(column: Column | None) -> bool:
    """Seven digits do for a measurement, but not for a place, a time or an unknown quantity."""
    return column is not None and not column.ucd.startswith(_NEEDS_EVERY_DIGIT)
