"""What both catalogs share: a table that can be paged, searched, filtered and sorted.

    manifest.js           the columns, the first rows in order, and where the indexes are cut
    <stamp>/rows/<n>      a block of whole rows, with previews: to show a page
    <stamp>/columns/<n>   a whole column: to sort or filter many rows
    <stamp>/ids, names    indexes: to follow a link, and to search

The stamp is a digest of the table, so a browser never mixes the cached shards of two builds.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.run import disk
from flarebook.run.arrays import Floats, Ints
from flarebook.run.fingerprint import fingerprint
from flarebook.site.catalog.cells import Declarations, described_table, to_cells
from flarebook.site.catalog.names import NAME_RULES, keyed_rows, write_index
from flarebook.site.catalog.shards import Content, write_shard, write_shards
from flarebook.site.colours import BLUE, GREY, ORANGE

BLOCK = 128
BLOCKS_AT_ONCE = 32
LEADING_ROWS = 2000
"""The manifest has the order of this many top rows, so paging them needs no whole column."""
PREVIEW_POINTS = 40
PREVIEW_LEVELS = 24


def write_listing(
    folder: Path,
    table: pd.DataFrame,
    *,
    declared: Declarations,
    names: Iterable[pd.Series],
    ranked_by: str,
    previews: Callable[[slice], Floats],
    units: Iterable[str] = (),
) -> dict[str, Any]:
    """Write the shards of `table`, whose first column is its id, and return their manifest.

    `previews` gives `PREVIEW_POINTS` heights from 0 to 1, or NaN, for each row of a slice.
    `units` are those of the catalog's light curves.
    """
    stamp = fingerprint(table)[:12]
    numbers = {}
    for number, name in enumerate(table):
        values = to_cells(table[name], declared(name))
        write_shard(folder / stamp, f"columns/{number}", {"values": values})
        # Only numbers are kept, because a list of texts needs too much memory.
        if isinstance(values, np.ndarray):
            numbers[name] = values

    def row_shards(rows: slice) -> list[Content]:
        cells = {
            str(place): numbers[name][rows]
            if name in numbers
            else _text(column.iloc[rows]).tolist()
            for place, (name, column) in enumerate(table.items())
        }
        heights = np.nan_to_num(1 + np.round(previews(rows) * (PREVIEW_LEVELS - 1)))
        cells["previews"] = heights.astype("u1")
        own = blocks(rows.stop - rows.start)
        return [{name: values[block] for name, values in cells.items()} for block in own]

    groups = disk.slices(len(table), BLOCK * BLOCKS_AT_ONCE)
    write_shards(folder / stamp / "rows", map(row_shards, groups), "Writing rows", len(groups))
    ids = pd.DataFrame({"key": _text(table.iloc[:, 0]).array, "row": np.arange(len(table))})
    ranking = np.argsort(-numbers[ranked_by], kind="stable")
    return {
        "stamp": stamp,
        "count": len(table),
        "block": BLOCK,
        "columns": described_table(table, declared, units),
        "rankedBy": ranked_by,
        "leading": ranking[:LEADING_ROWS].astype(np.uint32),
        "preview": {"points": PREVIEW_POINTS, "levels": PREVIEW_LEVELS},
        "ids": write_index(folder / stamp / "ids", ids),
        "names": write_index(folder / stamp / "names", keyed_rows(names)),
        "nameRules": NAME_RULES,
        "colours": {"blue": BLUE, "orange": ORANGE, "grey": GREY},
    }


def _text(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("")


def blocks(count: int) -> list[slice]:
    return [slice(start, min(start + BLOCK, count)) for start in range(0, count, BLOCK)]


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
