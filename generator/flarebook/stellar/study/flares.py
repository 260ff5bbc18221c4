"""The archive's list of flares, from the peaks and fields that measuring put aside."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd

from flarebook.run import disk
from flarebook.run.cache import cached_stream
from flarebook.stellar.energetics import with_energetics
from flarebook.stellar.examine import Examined
from flarebook.stellar.search.background import merged_fields
from flarebook.stellar.study.archive import Archive
from flarebook.stellar.study.scoring import Scored
from flarebook.stellar.verdict import LISTED_SHARE, listed_peaks, published

_BATCHES_AT_ONCE = 10
_REJECTED = "The reviewers see no flare in it."

Task = tuple[pd.DataFrame, list[pd.DataFrame]]
"""Listed peaks, and the sums of their whole fields in pieces."""


def flare_table(archive: Archive, scored: Scored, threshold: float) -> pd.DataFrame | None:
    """One row a flare, in the catalog's order. None for a ready table."""
    if archive.curves is None or archive.peaks is None or archive.fields is None:
        return None
    probability = scored.rows["probability"]
    is_open = (probability.reindex(archive.info.index) >= LISTED_SHARE * threshold).to_numpy()
    peaks = pd.concat(batch[is_open[batch["row"]]] for batch in archive.peaks)
    peaks = peaks.sort_values("row", kind="stable", ignore_index=True)
    rows = peaks.pop("row").unique()
    examined = Examined(archive.info.loc[rows, ["curve_id"]], peaks, pd.DataFrame())
    shap = disk.rows_at(scored.shap, rows)
    listed = listed_peaks(examined, probability, shap, scored.model, threshold)
    tasks = _with_their_fields(_as_reviewed(listed, archive), archive.fields)
    flares = pd.concat(cached_stream(_published, tasks, "Listing flares", threads=True, each=1))
    owners = pd.Index(examined.features["curve_id"]).get_indexer(flares["curve_id"])
    flares = flares.iloc[np.lexsort((flares["flare_number"], owners))].reset_index(drop=True)
    return with_energetics(archive.curves, flares)


def _as_reviewed(listed: pd.DataFrame, archive: Archive) -> pd.DataFrame:
    """Whether a peak's curve is a candidate follows the reviewers, as it does in the catalog."""
    verdicts = archive.verdicts["flare"]
    ids = archive.info["curve_id"][verdicts.index]
    is_confirmed, is_rejected = (
        listed["curve_id"].isin(ids[side]) for side in (verdicts, ~verdicts)
    )
    why = listed["why_not_candidate"].mask(is_confirmed, "").mask(is_rejected, _REJECTED)
    not_candidate = (listed["not_candidate"] & ~is_confirmed) | is_rejected
    return listed.assign(not_candidate=not_candidate, why_not_candidate=why)


def _with_their_fields(listed: pd.DataFrame, fields: Iterable[pd.DataFrame]) -> Iterator[Task]:
    """An observation's peaks come once the last batch with any of its curves has been passed."""
    last_batch = {name: at for at, field in enumerate(fields) for name in field["obs_id"].unique()}
    due = listed["obs_id"].map(last_batch.get).astype(float).fillna(0) // _BATCHES_AT_ONCE
    batches, held, turn = iter(fields), list[pd.DataFrame](), 0
    while some := list(islice(batches, _BATCHES_AT_ONCE)):
        pieces = [*held, *some]
        yield listed[due == turn].reset_index(drop=True), _of(listed[due == turn], pieces)
        held, turn = [merged_fields(_of(listed[due > turn], pieces))], turn + 1


def _of(peaks: pd.DataFrame, pieces: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """The sums of the peaks' observations, with one set of names so that they join quickly."""
    names = pd.Index(peaks["obs_id"].dropna().unique())
    renamed = (each.assign(obs_id=each["obs_id"].cat.set_categories(names)) for each in pieces)
    return [each.dropna(subset="obs_id", ignore_index=True) for each in renamed]


def _published(task: Task) -> pd.DataFrame:
    return published(task[0], merged_fields(task[1]))
