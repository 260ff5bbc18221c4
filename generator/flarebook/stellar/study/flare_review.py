"""The precision and recall of the list of flares, with reviewers' edits as labels of single flares.

A curve has been reviewed if it has a verdict, or an edit that adds or rejects a flare. The flares
that the model lists in it are real unless they are rejected, and those that are added were missed.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from flarebook.learn.splits import stream
from flarebook.run.arrays import Floats, Ints
from flarebook.run.cache import cached_stream
from flarebook.stellar.curves import ADD, REJECT, Curves
from flarebook.stellar.editing import peak_in
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.pipeline import classified_batch
from flarebook.stellar.results import FlareReview
from flarebook.stellar.study.archive import Archive, batches_by_fold, for_search
from flarebook.stellar.study.review import FEWEST_DRAWN
from flarebook.stellar.study.scoring import Scored

GROUPS = ("Candidates", "Other variable curves", "Steady curves")
"""The model's candidates, and the two groups from which the review draws at random."""

_COUNTS = ["listed", "rejected", "found", "missed"]
_ENDS = np.array([0.025, 0.975])
_DRAWS = 20_000


def flare_review(
    archive: Archive, catalog: pd.DataFrame, scored: Scored, threshold: float, seed: int
) -> FlareReview | None:
    """None unless some curve has been reviewed. A ready feature table has no single flares."""
    if archive.curves is None:
        return None
    counts = _counts(archive.curves, catalog, scored, threshold)
    if counts.empty:
        return None
    curves = catalog.loc[scored.rows.index].reindex(columns=["variable", "label", "offered"])
    is_candidate = scored.rows["probability"] > threshold
    group = np.select([is_candidate, curves["variable"]], GROUPS[:2], GROUPS[2])
    curves = curves.assign(group=pd.Categorical(group, GROUPS)).join(counts)
    groups = _by_group(curves)
    listed, rejected, found, missed = groups[_COUNTS].sum()
    # A reviewer may have picked a curve because the model was wrong there. So the estimate for the
    # archive uses only the curves that the review offered.
    is_typical = curves["label"].notna() & (curves["offered"] != "")
    typical = _by_group(curves.assign(**counts[is_typical[counts.index]].reindex(curves.index)))
    return FlareReview(
        groups=groups.reset_index(),
        precision=_share(listed - rejected, listed),
        recall=_share(found, found + missed),
        unmarked=int(curves["label"][counts.index].isna().sum()),
        weighted_recall=_weighted_recall(typical[:2], stream(seed, "weighted recall")),
    )


def _counts(
    curves: Curves, catalog: pd.DataFrame, scored: Scored, threshold: float
) -> pd.DataFrame:
    """Four counts for each reviewed curve. The model `listed` some flares, and reviewers
    `rejected` some of those. Of the true flares, it `found` some and `missed` the others. Flares
    that an edit merges count as one true flare."""
    label = catalog.reindex(index=scored.rows.index, columns=["label"])["label"].dropna()
    listed = catalog["n_flares"][label.index]
    counts = pd.DataFrame({"listed": listed, "rejected": 0, "found": listed, "missed": 0})
    if curves.edits is not None:
        folds = scored.rows["fold"].filter(curves.edits.curves_with(ADD, REJECT).tolist())
        batches = batches_by_fold(curves, folds, "edits")
        tasks = ((fold, for_search(curves.take(rows))) for fold, rows in batches)
        work = partial(_edited_counts, scored.training.models, threshold)
        parts = cached_stream(work, tasks, "Comparing edits", len(batches), threads=True, each=4)
        edited = [
            pd.DataFrame(part, rows, _COUNTS)
            for part, (_, rows) in zip(parts, batches, strict=True)
        ]
        counts = pd.concat([counts.drop(folds.index, errors="ignore"), *edited])
    # The verdict on a whole curve overrules its edits, as it does in the catalog.
    label = label.reindex(counts.index).astype("boolean")
    has_none, has_some = (label.eq(verdict).fillna(False) for verdict in (False, True))
    counts.loc[has_none, "rejected"] = counts["listed"]
    counts.loc[has_none, ["found", "missed"]] = 0
    counts.loc[has_some & (counts["found"] + counts["missed"] == 0), "missed"] = 1
    return counts


def _edited_counts(
    models: dict[int, FlareModel], threshold: float, task: tuple[int, Curves]
) -> Ints:
    """`_COUNTS` for each edited curve. The search runs again, because the archive's list of
    flares already includes the edits."""
    fold, curves = task
    assert curves.edits is not None
    excesses = classified_batch(curves, models[fold]).classified.excesses
    flares, counts = excesses[excesses["probability"] > threshold], []
    for index in range(len(curves)):
        own, added = flares[flares["curve"] == index], curves.edits.spans(index, ADD)
        is_replaced = peak_in(own, added)
        is_rejected = peak_in(own, curves.edits.spans(index, REJECT)) & ~is_replaced
        redrawn = sum(peak_in(own, span[None]).any() for span in added)
        found = np.sum(~is_rejected & ~is_replaced) + redrawn
        counts.append((len(own), is_rejected.sum(), found, len(added) - redrawn))
    return np.array(counts, np.int64)


def _by_group(curves: pd.DataFrame) -> pd.DataFrame:
    grouped = curves.groupby("group", observed=False)
    sizes = grouped["listed"].agg(curves="size", reviewed="count")
    return sizes.join(grouped[_COUNTS].sum()).astype(int)


def _share(some: int, total: int) -> tuple[float, float, float] | None:
    """The binomial share, and its exact 95% interval (Clopper & Pearson 1934)."""
    if not total:
        return None
    low = betaincinv(some, total - some + 1, _ENDS[0]) if some else 0.0
    high = betaincinv(some + 1, total - some, _ENDS[1]) if some < total else 1.0
    return float(some / total), float(low), float(high)


def _weighted_recall(
    groups: pd.DataFrame, rng: np.random.Generator
) -> tuple[float, float, float] | None:
    """The recall in all the curves of these groups, with its 95% interval.

    Each group's reviewed curves stand for the rest of it. Flares are taken as Poisson events, with
    Jeffreys' prior on their rate. None if some group has too few reviewed curves.
    """
    is_enough = groups["reviewed"] >= groups["curves"].clip(upper=FEWEST_DRAWN)
    groups = groups[groups["curves"] > 0]
    if not is_enough.all() or not groups["found"].sum():
        return None
    rest = (groups["curves"] / groups["reviewed"] - 1).to_numpy()
    is_listed = groups["listed"].to_numpy() > 0

    def total(name: str, is_possible: np.ndarray | bool) -> Floats:
        """First the best estimate, and then the draws."""
        observed = groups[name].to_numpy()
        predicted = rng.poisson(
            rng.gamma(observed + 0.5, size=(_DRAWS, len(observed))) * rest * is_possible
        )
        return observed.sum() + np.append(observed @ rest, predicted.sum(axis=1))

    found, missed = total("found", is_listed), total("missed", True)
    best, *draws = found / (found + missed)
    low, high = np.quantile(draws, _ENDS)
    return float(best), float(min(low, best)), float(max(high, best))
