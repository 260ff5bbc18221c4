"""An archive's batches of curves as one `Curves`, whose bins and photons may lie on disk."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from flarebook.run import disk
from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.curves import (
    BIN_FIELDS,
    Curves,
    Edits,
    Events,
    GoodTimes,
    Photons,
    offsets_of,
)

_BINS_AT_ONCE = 1_000_000


class _Ragged:
    """Columns on disk, to which whole curves of different lengths are appended."""

    def __init__(self, n_columns: int) -> None:
        self._lengths: list[Ints] = [np.zeros(0, np.int64)]
        self._columns = [disk.SpooledArray() for _ in range(n_columns)]

    def extend(self, offsets: Ints, columns: Sequence[Floats]) -> None:
        self._lengths.append(np.diff(offsets))
        for growing, values in zip(self._columns, columns, strict=True):
            for part in disk.slices(len(values), _BINS_AT_ONCE):
                growing.extend(values[part])

    def arrays(self) -> tuple[Ints, list[Floats]]:
        return offsets_of(np.concatenate(self._lengths)), [each.array() for each in self._columns]


def concat_on_disk(batches: Iterable[Curves]) -> Curves:
    """The same result as `Curves.concat`, but with only one batch in memory at a time."""
    infos, widths, area_ratios, edits, has_events = [], [], [], [], False
    bins, unjoined, of_events = _Ragged(len(BIN_FIELDS)), None, [_Ragged(n) for n in (2, 3, 2)]
    for batch in batches:
        if batch.unjoined is not None and unjoined is None:
            unjoined = _Ragged(len(BIN_FIELDS))
            unjoined.extend(*bins.arrays())
        finest = batch if batch.unjoined is None else batch.unjoined
        if unjoined is not None:
            unjoined.extend(finest.offsets, finest.columns())
        bins.extend(batch.offsets, batch.columns())
        events = batch.events or Events.empty(len(batch))
        kinds = (events.source, events.good_times, events.background)
        for ragged, rows in zip(of_events, kinds, strict=True):
            ragged.extend(rows.offsets, rows.columns())
        has_events |= batch.events is not None
        infos.append(batch.info)
        widths.append(finest.info["bin_seconds"].to_numpy(float))
        area_ratios.append(events.area_ratio)
        edits.append(batch.edits or Edits.empty(len(batch)))

    def whole(ragged: _Ragged) -> tuple[np.ndarray, ...]:
        offsets, columns = ragged.arrays()
        return offsets, *columns

    curves = Curves(joined_rows(infos), *whole(bins))
    if unjoined is not None:
        info = pd.DataFrame({"bin_seconds": np.concatenate(widths)})
        curves = replace(curves, unjoined=Curves(info, *whole(unjoined)))
    if has_events:
        source, good_times, background = map(whole, of_events)
        parts = (Photons(*source), GoodTimes(*good_times), Photons(*background))
        curves = replace(curves, events=Events(*parts, np.concatenate(area_ratios)))
    if any(len(each.start) for each in edits):
        curves = replace(curves, edits=Edits.concat(edits))
    return curves


def joined_rows(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate tables, and make each text column contiguous. Arrow would otherwise copy the
    whole column at every `take`."""
    table = pd.concat(tables, ignore_index=True)
    for name in table.columns[table.dtypes == "str"]:
        text = pa.chunked_array(table[name]).combine_chunks()
        table[name] = pd.array(text, dtype="str")
    return table
