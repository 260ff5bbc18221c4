"""The archive's tables of flares and peaks. Its candidates are searched again to make them."""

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
from flarebook.stellar.listing import rows as listing
from flarebook.stellar.listing.activity import with_activity
from flarebook.stellar.listing.energetics import with_energetics
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.model.label_training import WHOLE
from flarebook.stellar.search.background import merged_fields
from flarebook.stellar.study.archive import Archive, batches_by_fold, for_search
from flarebook.stellar.study.scoring import Scored

_REJECTED = " The reviewers see no flare in its curve."

Task = tuple[pd.DataFrame, list[pd.DataFrame]]
"""Some flares, and the partial sums of all sources in their observations."""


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
    batches = batches_by_fold(curves, scored.rows["fold"][is_listed], "listing")
    # Without a candidate, the tables still need their columns.
    batches = batches or [(WHOLE, np.zeros(0, int))]
    work = partial(_listed, scored.training.models, threshold)
    tasks = ((fold, for_search(curves.take(rows))) for fold, rows in batches)
    parts = cached_stream(work, tasks, "Listing flares", len(batches), threads=True, each=4)
    flares, peaks = (_in_order(pd.concat(each), archive) for each in zip(*parts, strict=True))
    fields = _with_their_fields(listing.with_field_places(archive.info, flares), archive.fields)
    risen = pd.concat(cached_stream(_risen, fields, "Comparing fields", threads=True, each=1))

    def finished(table: pd.DataFrame) -> pd.DataFrame:
        table = listing.with_field_flags(_as_reviewed(table, archive), risen)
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
    """Flag the flares of curves that reviewers rejected, and say so in their summaries."""
    verdicts = archive.verdicts["flare"]
    is_rejected = table["curve_id"].isin(archive.info["curve_id"][verdicts.index[~verdicts]])
    table = table.assign(flags=with_flag(table["flags"], "not_candidate", is_rejected))
    if "summary" in table:
        table["summary"] = table["summary"].mask(is_rejected, table["summary"] + _REJECTED)
    return table


def _with_their_fields(listed: pd.DataFrame, fields: Iterable[pd.DataFrame]) -> Iterator[Task]:
    """Pair the flares with the summed sources of their observations, for the flag `field_rise`.

    `fields` has the partial sums of each batch, and is read a few batches at a time. A flare is
    yielded when the last batch of its observation has been read. Until then its sums are kept.
    """
    last_batch = {name: at for at, field in enumerate(fields) for name in field["obs_id"].unique()}
    at_once = batch_sizes().listed_batches
    last_turn = listed["obs_id"].map(last_batch.get).astype(float).fillna(0) // at_once
    batches, held, turn = iter(fields), list[pd.DataFrame](), 0
    while some := list(islice(batches, at_once)):
        pieces = [*held, *some]
        yield (
            listed[last_turn == turn].reset_index(drop=True),
            _fields_of(listed[last_turn == turn], pieces),
        )
        held, turn = [merged_fields(_fields_of(listed[last_turn > turn], pieces))], turn + 1


def _fields_of(flares: pd.DataFrame, pieces: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Select the sums of the flares' observations. Equal categories make them quick to join."""
    names = pd.Index(flares["obs_id"].dropna().unique())
    renamed = (each.assign(obs_id=each["obs_id"].cat.set_categories(names)) for each in pieces)
    return [each.dropna(subset="obs_id", ignore_index=True) for each in renamed]


def _risen(task: Task) -> pd.DataFrame:
    return listing.rising_with_field(task[0], merged_fields(task[1]))
