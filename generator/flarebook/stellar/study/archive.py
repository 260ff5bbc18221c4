"""Reading the archive: its curves or its ready table of features, and its labels.

Curves are read and searched in batches, and each batch is cached. Bins, features and excesses are
written to disk as they are made, so memory holds only the columns of the catalog. Peaks are not
kept: the few curves that have a flare are searched again when their flares are listed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from flarebook.io.files import find_files
from flarebook.io.flags import with_flag
from flarebook.run import disk
from flarebook.run.arrays import Ints
from flarebook.run.batch_sizes import batch_sizes
from flarebook.run.cache import cached_stream, lasting_batches
from flarebook.run.errors import InputError
from flarebook.run.parallel import stop_workers
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut, rows_left_out, summed
from flarebook.stellar import pipeline
from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import VARIABLE_SIGMA
from flarebook.stellar.listing.curve_facts import summarise
from flarebook.stellar.listing.declarations import DECIDING_COLUMNS
from flarebook.stellar.model.classifier import (
    FEATURE_COLUMNS,
    MODEL_FEATURES,
    FlareModel,
    load_model,
)
from flarebook.stellar.read.cameras import file_names_among
from flarebook.stellar.read.feature_table import load_feature_table
from flarebook.stellar.read.load import stream_batches
from flarebook.stellar.read.sources import join_sources, load_sources, set_aside
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import labels as label_files
from flarebook.stellar.study.spooled import concat_on_disk, joined_rows

# A small archive gets small batches, so that all workers are used. Large ones are cheaper to cache.
_LARGEST_BATCH, _FEWEST_BATCHES = 2000, 64
_USUAL_BINS = 500
"""A curve with more bins and photons than this counts as several in a batch."""
_NEEDED_TO_MEASURE = [
    *("curve_id", "bin_seconds", "flags", "unit"),
    *("obs_id", "ra", "dec", "mjd_zero", "t0"),  # its place among the sources of its field
]
_FOLDERS_NAMED = 2
_READY_COLUMNS = FEATURE_COLUMNS | DECIDING_COLUMNS


@dataclass(frozen=True)
class Archive:
    """The tables are indexed by the row of the catalog."""

    info: pd.DataFrame
    """For every curve: `curve_id`, `flags`, `input`, and whatever else the inputs give."""
    summary: pd.DataFrame
    """For every curve: `brightness`, and `unmeasured`, which is the reason why it has no
    features, or "". An archive of light curves also has the columns of `summarise`."""
    features: pd.DataFrame
    """For the curves that could be measured: the features, and the quantities of the excess that
    the shipped model finds most probable."""
    labels: pd.DataFrame
    """The rows that are labelled, as `labels.combine` gives them."""
    curves: Curves | None = None
    excesses: disk.SpooledList[tuple[Ints, pd.DataFrame]] | None = None
    """For each batch, the rows of its curves and the search's excesses."""
    fields: disk.SpooledList[pd.DataFrame] | None = None
    """For each batch, its `pipeline.field_of`."""
    left_out: LeftOut = field(default_factory=list)

    @property
    def brightness(self) -> pd.Series:
        """Mean counts in a bin, or a ready table's mean flux."""
        return self.summary["brightness"]

    @property
    def verdicts(self) -> pd.DataFrame:
        """The labels that can train a model: those on which reviewers agree, of measured curves."""
        settled = self.labels.dropna(subset="flare").astype({"flare": bool})
        return settled[settled.index.isin(self.features.index)]


def load_archive(settings: StellarSettings) -> Archive:
    archive = _from_curves(settings) if settings.curves else _from_table(settings)
    marks, left_out = archive.labels, [*archive.left_out]
    if settings.labels:
        given, omitted = label_files.read_marks(settings.labels, settings.columns)
        marks = pd.concat([marks[~marks["curve_id"].isin(given["curve_id"])], given])
        left_out += omitted
    # Labels may name an XMM-Newton curve by one of its files.
    of_files = file_names_among(pd.Index(marks["curve_id"]).difference(archive.info["curve_id"]))
    marks = marks.replace({"curve_id": {file: curve for curve, file in of_files.items()}})
    labels = label_files.combine(marks)
    rows = pd.Index(archive.info["curve_id"]).get_indexer(labels.index)
    if len(labels) and (rows < 0).all():
        cause = f"none of its {len(labels):,} ids, such as {labels.index[0]}, names a curve"
        raise InputError("stellar.labels", cause, "Label curves under the catalog's `curve_id`")
    left_out += rows_left_out("labels", "no curve has this curve_id", np.sum(rows < 0))
    labels = labels.set_axis(rows)[rows >= 0].sort_index()
    unmeasured = np.sum(~labels.index.isin(archive.features.index))
    left_out += rows_left_out("labels", "not learned from: the curve has no features", unmeasured)
    return replace(archive, labels=labels, left_out=left_out)


def for_search(curves: Curves) -> Curves:
    """The curves with only the facts that the search uses.

    They are part of the cache's key. So the cached results stay valid when a distance or a name
    changes, or when a new kind of file adds empty columns to every curve.
    """
    info = curves.info.filter(_NEEDED_TO_MEASURE)
    info = info.dropna(axis="columns", how="all") if len(info) else info
    fine = curves.native
    pairs = zip(fine.columns(), curves.columns(), strict=True)
    is_joined = fine is not curves and not (
        fine.info["bin_seconds"].equals(info["bin_seconds"])
        and all(np.array_equal(*pair, equal_nan=True) for pair in pairs)
    )
    unjoined = curves.unjoined if is_joined else None
    events = curves.events if curves.has_events.any() else None
    return replace(curves, info=info, unjoined=unjoined, events=events)


def _from_curves(settings: StellarSettings) -> Archive:
    left_out: LeftOut = []
    with stage("Reading light curves"):
        curves = _in_order(concat_on_disk(_read_curves(settings, left_out)))
        stop_workers()
    with stage("Measuring light curves"):
        return replace(_measured(curves), left_out=summed(left_out))


def _measured(curves: Curves) -> Archive:
    """Search and measure all curves, a batch at a time."""
    parts = batches_of(curves, np.arange(len(curves)), "measuring")
    if not parts:
        raise InputError("stellar.curves", "its files hold no curve", "Check the files")
    needed = replace(curves, info=curves.info.filter(_NEEDED_TO_MEASURE), edits=None)
    batches = (for_search(needed.take(rows)) for rows in parts)
    measure = partial(_measure, load_model())
    results = cached_stream(measure, batches, "Measuring curves", len(parts), threads=True, each=12)
    excesses = disk.SpooledList[tuple[Ints, pd.DataFrame]]()
    fields = disk.SpooledList[pd.DataFrame]()
    summaries, numbers = [], None
    for (summary, own, found, sums), rows in zip(results, parts, strict=True):
        if numbers is None:
            names = own.columns
            numbers = disk.SpooledTable(names.drop(["curve_id", "variable"]), len(curves))
        numbers.put(rows, own)
        summaries.append(summary.join(own["variable"]))
        excesses.append((rows, found))
        fields.append(sums)
    assert numbers is not None
    summary = joined_rows(summaries).take(np.argsort(np.concatenate(parts))).reset_index(drop=True)
    measured = summary.index[summary["unmeasured"] == ""]
    if measured.empty:
        flags = with_flag(summary["unmeasured"], curves.info["flags"])
        cause = f"none of its {len(curves):,} curves can be measured ({flags.mode()[0]})"
        cure = "Give curves of several bins, with counts, and with times in seconds"
        raise InputError("stellar.curves", cause, cure)
    features = numbers.table(measured, measured.to_numpy())
    for column in (curves.info["curve_id"], summary.pop("variable")):
        features.insert(names.get_loc(column.name), column.name, column)
    no_labels = label_files.as_marks(pd.Series([], pd.Index([], dtype="str"), bool), "")
    return Archive(curves.info, summary, features, no_labels, curves, excesses, fields)


def batches_of(curves: Curves, rows: Ints, purpose: str) -> list[Ints]:
    """Divide these rows into batches. A later build forms the same ones, and so can use the
    cache."""
    size = np.clip(len(rows) // _FEWEST_BATCHES, batch_sizes().cached_curves, _LARGEST_BATCH)
    weights = np.maximum(curves.loads[rows] / _USUAL_BINS, 1)
    ids = curves.info["curve_id"].iloc[rows]
    return [rows[places] for places in lasting_batches(ids, size, purpose, weights)]


def batches_by_fold(curves: Curves, folds: pd.Series, purpose: str) -> list[tuple[int, Ints]]:
    """Batches of the rows that index `folds`, each with the one fold whose model scores it."""
    return [
        (int(fold), rows)
        for fold in np.unique(folds)
        for rows in batches_of(curves, folds.index[folds == fold].to_numpy(), f"{purpose} {fold}")
    ]


def _read_curves(settings: StellarSettings, left_out: LeftOut) -> Iterator[Curves]:
    """The batches, each curve with its `input`. What they leave out is added to `left_out`."""
    named = zip(settings.curves, settings.input_names or input_names(settings.curves), strict=True)
    input_of = {str(file): name for entry, name in reversed([*named]) for file in find_files(entry)}
    options = settings.model_dump(
        include={"bin_seconds", "band_kev", "columns", "sources", "edits"}
    )
    is_first = True
    for curves, omitted in stream_batches(settings.curves, region=_one_region(settings), **options):
        left_out += omitted
        if len(curves) or is_first:
            names = curves.info["file"].map(input_of.get).astype("str")
            yield replace(curves, info=set_aside(curves.info, ["input"]).assign(input=names))
        is_first = False


def _in_order(curves: Curves) -> Curves:
    """Sort the curves of each file by id, so that the order does not depend on the batches in
    which it was read. The column `file` is dropped."""
    ids, files = curves.info["curve_id"], curves.info["file"]
    runs = (files != files.shift()).cumsum()
    digits = ids.str.len() * ids.str.isdigit().groupby(runs).transform("all")
    keys = pa.table({"run": runs, "digits": digits, "id": ids})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
    curves = replace(curves, info=curves.info.drop(columns="file"))
    if (order == np.arange(len(order))).all():
        return curves
    cuts = np.flatnonzero(np.diff(np.cumsum(curves.loads[order]) // batch_sizes().bins)) + 1
    return concat_on_disk(map(curves.take, np.split(order, cuts)))


def _one_region(settings: StellarSettings) -> Path | None:
    regions = find_files(settings.region)
    if len(regions) > 1:
        cause = f"it stands for {len(regions)} files"
        raise InputError("stellar.region", cause, "Put all the regions in one file")
    return regions[0] if regions else None


def _measure(model: FlareModel, curves: Curves) -> tuple[pd.DataFrame, ...]:
    """Each curve's summary and features; the excesses; and the sums of the fields."""
    batch = pipeline.classified_batch(curves, model)
    summary = summarise(curves).join(batch.found.curves["unmeasured"])
    return summary, pipeline.feature_table(batch), batch.found.excesses, pipeline.field_of(curves)


def input_names(entries: tuple[str, ...]) -> list[str]:
    """The default name of each input: the end of its path, without the folders that all share."""
    paths = [
        [
            part
            for part in Path(entry).absolute().parts[1:]
            if not re.fullmatch("[0-9a-f]{64}", part)
        ]
        for entry in entries
    ]
    folders = zip(*(parts[:-1] for parts in paths), strict=False)
    shared = len([*takewhile(lambda names: len(set(names)) == 1, folders)])
    return ["/".join(parts[shared:][-1 - _FOLDERS_NAMED :]) for parts in paths]


def _from_table(settings: StellarSettings) -> Archive:
    with stage("Reading the feature table"):
        table, left_out = load_feature_table(settings.features, _READY_COLUMNS, settings.columns)
    features = table.filter(["curve_id", *_READY_COLUMNS])
    if "variable" not in features:
        features["variable"] = table.get("CON_NSIGMA", np.nan) >= VARIABLE_SIGMA
    is_empty = features.filter(MODEL_FEATURES).isna().all(axis=1)
    # Labels and flags that an earlier run wrote into the table are not copied to the catalog.
    info = table.drop(columns=[*_READY_COLUMNS, "label", "flags"], errors="ignore")
    info = info.rename(columns={"mjd_start": "mjd_zero"})
    if settings.sources:
        sources, omitted = load_sources(settings.sources, settings.columns)
        info, left_out = join_sources(info, sources), [*left_out, *omitted]
    known = table.reindex(columns=["ave", "flux_unit", "label"])
    summary = {
        "brightness": known["ave"].fillna(known["flux_unit"]),
        "unmeasured": np.where(is_empty, "no_data", ""),
    }
    name = ", ".join(input_names(settings.features))
    return Archive(
        set_aside(join_sources(info, None), ["input"]).assign(flags="", input=name),
        pd.DataFrame(summary),
        features[~is_empty].assign(variable=features["variable"].fillna(False).astype(bool)),
        label_files.as_marks(known["label"].set_axis(table["curve_id"]).dropna(), name),
        left_out=left_out,
    )
