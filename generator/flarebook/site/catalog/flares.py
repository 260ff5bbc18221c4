"""The listed flares of a source in a shard: their rows, their plotted lines, and finer bins."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.batch_sizes import batch_sizes
from flarebook.run.cache import cached_stream, lasting_batches
from flarebook.run.disk import items_at
from flarebook.site.catalog.bins import packed_bins
from flarebook.site.catalog.cells import records
from flarebook.site.catalog.shards import places, single
from flarebook.site.charts.flare_lines import FINEST_BINS, flare_line, flare_views, quiescent_line
from flarebook.stellar.columns import COLUMNS
from flarebook.stellar.curves import Curves, offsets_of
from flarebook.stellar.results import StellarResults
from flarebook.stellar.search.drawing import at_width, baselines
from flarebook.stellar.search.fitted_curve import SHAPE_COLUMNS, as_fitted
from flarebook.stellar.study.archive import for_search

SHOWN_COLUMNS = (
    *("flare_number", "probability", "t_start", "t_peak", "t_end", "n_peaks", "net_counts"),
    *("peak_ratio", "false_alarm_probability", "amplitude", "rise", "decay", "fluence"),
    *("equivalent_duration", "luminosity", "energy", "hardness", "quiet_hardness"),
)
"""The columns that the viewer's table of flares shows. The saved table has every column."""
_USUAL_BINS = 2000
_FINER = 0.7
"""Finer bins are stored only if they are narrower than this share of the catalog's bins."""
_LINES = ("baseline", "flares")

Lines = dict[str, tuple[Floats, Floats]]


class DrawnFlares:
    """Packs the flares of any rows of the catalog. `ids` has the `curve_id` of each row."""

    def __init__(self, results: StellarResults, ids: pd.Index) -> None:
        flares, peaks, curves = results.flares, results.peaks, results.curves
        self._records: dict[int, list[dict[str, Any]]] = {}
        self._lines: dict[int, Lines] = {}
        self._fine_rows = np.zeros(0, int)
        if flares is None or peaks is None or curves is None or flares.empty:
            return
        owners = ids.get_indexer(flares["curve_id"])
        first, last = (
            items_at(curves.time, at)
            for at in (curves.offsets[owners], curves.offsets[owners + 1] - 1)
        )
        table = flares.drop(columns="curve_id").join(flare_views(flares, last - first))
        for owner, flare in zip(owners.tolist(), records(table, COLUMNS.get), strict=True):
            self._records.setdefault(owner, []).append(flare)
        finest = flares["plot_bin"].groupby(owners).min()
        rows = finest.index.to_numpy()
        weights = np.maximum(curves.loads[rows] / _USUAL_BINS, 1)
        parts = lasting_batches(
            ids[rows].to_series(), batch_sizes().cached_curves, "drawing", weights
        )
        shapes = as_fitted(peaks).assign(curve_id=peaks["curve_id"])
        of_shape = ids.get_indexer(peaks["curve_id"])
        batches = (
            (
                for_search(curves.take(rows[part])),
                shapes[np.isin(of_shape, rows[part])].reset_index(drop=True),
                finest.to_numpy()[part],
            )
            for part in parts
        )
        drawn = cached_stream(_drawn, batches, "Drawing flares", len(parts), threads=True, each=4)
        lines, fine = zip(*drawn, strict=True)
        named = {curve_id: own for part in lines for curve_id, own in part.items()}
        self._lines = dict(zip(ids.get_indexer(list(named)).tolist(), named.values(), strict=True))
        finer = Curves.concat(fine)
        fine_rows = ids.get_indexer(finer.info["curve_id"])
        self._fine, self._fine_rows = (
            finer.bins_only().take(fine_rows.argsort()),
            np.sort(fine_rows),
        )

    def pack(self, rows: Ints, with_curve: Bools) -> dict[str, Any]:
        """`flaring` and `fine` say which of `rows` have lines, and which have finer bins."""
        content: dict[str, Any] = {"flares": [self._records.get(row, []) for row in rows.tolist()]}
        is_flaring = with_curve & np.array([row in self._lines for row in rows.tolist()], bool)
        if not is_flaring.any():
            return content
        content["flaring"] = places(is_flaring)
        for name in _LINES:
            xs, ys = zip(*(self._lines[row][name] for row in rows[is_flaring]), strict=True)
            content[f"{name}_offsets"] = offsets_of(list(map(len, xs))).astype(np.uint32)
            content[f"{name}_x"], content[f"{name}_y"] = (single(np.hstack(it)) for it in (xs, ys))
        is_fine = with_curve & np.isin(rows, self._fine_rows)
        fine = self._fine.take(np.searchsorted(self._fine_rows, rows[is_fine]))
        arrays = packed_bins(fine) | {"width": fine.info["bin_seconds"].to_numpy(float)}
        return content | {"fine": places(is_fine)} | {f"fine_{k}": v for k, v in arrays.items()}


def _drawn(batch: tuple[Curves, pd.DataFrame, Floats]) -> tuple[dict[str, Lines], Curves]:
    """The plotted lines of the curves. Also finer bins, where a flare needs them and the input
    has them."""
    curves, peaks, finest = batch
    fine = at_width(curves, finest, FINEST_BINS)
    is_finer = fine.info["bin_seconds"] < _FINER * curves.info["bin_seconds"]
    fine = replace(fine, unjoined=None, events=None)
    return _lines(curves, peaks), fine.take(np.flatnonzero(is_finer))


def _lines(flaring: Curves, peaks: pd.DataFrame) -> dict[str, Lines]:
    """The lines of each curve that has a quiescent level, in kiloseconds since its first bin."""
    nodes = baselines(flaring)
    node_rows, peak_rows = (table.groupby("curve_id").indices for table in (nodes, peaks))
    times, levels = (nodes[name].to_numpy(float) for name in ("time", "level"))
    shapes = {name: peaks[name].to_numpy(float) for name in SHAPE_COLUMNS}
    lines = {}
    for index, (curve_id, width) in enumerate(flaring.info[["curve_id", "bin_seconds"]].to_numpy()):
        if curve_id not in node_rows:
            continue
        bins = flaring.time[flaring.bins(index)]
        first, last = bins[[0, -1]]
        baseline = times[node_rows[curve_id]], levels[node_rows[curve_id]]
        own = {name: values[peak_rows[curve_id]] for name, values in shapes.items()}
        model = flare_line(own, *baseline, (first - width / 2, last + width / 2))
        named = zip(_LINES, (quiescent_line(*baseline, bins), model), strict=True)
        lines[curve_id] = {name: ((time - first) / 1000, rate) for name, (time, rate) in named}
    return lines
