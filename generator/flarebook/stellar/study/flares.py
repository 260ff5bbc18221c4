"""The archive's lists of flares and peaks, from searching its candidates again."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from flarebook.io.flags import with_flag
from flarebook.run.batch_sizes import batch_sizes
from flarebook.run.cache import cached_stream
from flarebook.stellar import pipeline
from flarebook.stellar.curves import ADD, Curves
from flarebook.stellar.listing import field_flags
from flarebook.stellar.listing.activity import with_activity
from flarebook.stellar.listing.energetics import with_energetics
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.model.label_training import WHOLE
from flarebook.stellar.search.background import merged_fields
from flarebook.stellar.study.archive import Archive, bare, batches_of
from flarebook.stellar.study.scoring import Scored

_REJECTED = " The reviewers see no flare in its curve."

Task = tuple[pd.DataFrame, list[pd.DataFrame]]
"""Placed flares, and the sums of their whole fields in pieces."""


def flare_tables(
    archive: Archive, scored: Scored, threshold: float
) -> tuple[pd.DataFrame, pd.DataFrame] | tuple[None, None]:
    """One row a flare, and one row a peak, in the catalog's order. None for a ready table."""
    curves = archive.curves
    if curves is None or archive.fields is None:
        return None, None
    is_listed = scored.rows["probability"] > threshold
    if curves.edits is not None:
        is_listed |= scored.rows.index.isin(curves.edits.curves_with(ADD))
    folds = scored.rows["fold"][is_listed]
    batches = [
        (int(fold), rows)
        for fold in np.unique(folds)
        for rows in batches_of(curves, folds.index[folds == fold].to_numpy(), f"listing {fold}")
    ]
    # Without a candidate, the tables still need their columns.
    batches = batches or [(WHOLE, np.zeros(0, int))]
    work = partial(_listed, scored.training.models, threshold)
    tasks = ((fold, bare(curves.take(rows))) for fold, rows in batches)
    parts = cached_stream(work, tasks, "Listing flares", len(batches), threads=True, each=4)
    flares, peaks = (_in_order(pd.concat(each), archive) for each in zip(*parts, strict=True))
    fields = _with_their_fields(field_flags.placed(archive.info, flares), archive.fields)
    risen = pd.concat(cached_stream(_risen, fields, "Comparing fields", threads=True, each=1))

    def finished(table: pd.DataFrame) -> pd.DataFrame:
        table = field_flags.with_field_flags(_as_reviewed(table, archive), risen)
        return with_energetics(curves, table, flares)

    return with_activity(curves, finished(flares), flares), finished(peaks)


def _listed(
    models: dict[int, FlareModel], threshold: float, task: tuple[int, Curves]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    batch = pipeline.classified_batch(task[1], models[task[0]])
    flares = batch.listed(threshold)
    return pipeline.flare_table(batch, flares, threshold), pipeline.peak_table(batch, flares)


def _in_order(table: pd.DataFrame, archive: Archive) -> pd.DataFrame:
    owners = pd.Index(archive.info["curve_id"]).get_indexer(table["curve_id"])
    return table.iloc[np.argsort(owners, kind="stable")].reset_index(drop=True)


def _as_reviewed(table: pd.DataFrame, archive: Archive) -> pd.DataFrame:
    """The flares of a curve that reviewers rejected stay in the list, and say so."""
    verdicts = archive.verdicts["flare"]
    is_rejected = table["curve_id"].isin(archive.info["curve_id"][verdicts.index[~verdicts]])
    table = table.assign(flags=with_flag(table["flags"], "not_candidate", is_rejected))
    if "summary" in table:
        table["summary"] = table["summary"].mask(is_rejected, table["summary"] + _REJECTED)
    return table


def _with_their_fields(listed: pd.DataFrame, fields: Iterable[pd.DataFrame]) -> Iterator[Task]:
    """An observation's flares come once the last batch with any of its curves has been passed."""
    last_batch = {name: at for at, field in enumerate(fields) for name in field["obs_id"].unique()}
    at_once = batch_sizes().listed_batches
    due = listed["obs_id"].map(last_batch.get).astype(float).fillna(0) // at_once
    batches, held, turn = iter(fields), list[pd.DataFrame](), 0
    while some := list(islice(batches, at_once)):
        pieces = [*held, *some]
        yield listed[due == turn].reset_index(drop=True), _of(listed[due == turn], pieces)
        held, turn = [merged_fields(_of(listed[due > turn], pieces))], turn + 1


def _of(flares: pd.DataFrame, pieces: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """The sums of the flares' observations, with one set of names so that they join quickly."""
    names = pd.Index(flares["obs_id"].dropna().unique())
    renamed = (each.assign(obs_id=each["obs_id"].cat.set_categories(names)) for each in pieces)
    return [each.dropna(subset="obs_id", ignore_index=True) for each in renamed]


def _risen(task: Task) -> pd.DataFrame:
    return field_flags.risen(task[0], merged_fields(task[1]))
