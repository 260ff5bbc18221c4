"""From light curves to their features, and to the probability that each holds a flare."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.columns import Column, by_name
from flarebook.io.files import Paths
from flarebook.io.flags import with_flag
from flarebook.run.errors import ModelError
from flarebook.run.parallel import parallel_map
from flarebook.stellar.classifier import (
    CANDIDATE_PROBABILITY,
    FEATURE_COLUMNS,
    FlareModel,
    load_model,
)
from flarebook.stellar.curves import Curves
from flarebook.stellar.examine import examine
from flarebook.stellar.features.measure import why_unmeasured
from flarebook.stellar.read.events import Band
from flarebook.stellar.read.load import stream_curves
from flarebook.stellar.shape.declarations import SHAPE_FEATURES

BATCH_CURVES = 1000
_BATCHES_AT_ONCE = 48
SCORE_COLUMNS = by_name(
    Column(
        "reasons",
        "Leading reasons",
        "The three features that moved the log-odds most, each with its SHAP value.",
        ucd="meta.note",
    )
)


def features(
    paths: Paths | pd.DataFrame,
    *,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Measure light curves: one row a curve, with the paper's 108 features and the further ones.

    `paths` are files, globs or folders, or one table of curves. Finer curves and event lists are
    binned to `bin_seconds`; `band_kev` selects the photons of event lists; `columns` maps
    Flarebook's names for columns to the files' own. A curve that cannot be measured has no
    values, and `flags` says why.
    """
    parts = stream_curves(paths, bin_seconds=bin_seconds, band_kev=band_kev, columns=columns)
    return _by_batch(_flagged_features, parts, "Measuring curves")


def score(
    paths: Paths | pd.DataFrame,
    model: FlareModel | Path | str | None = None,
    *,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Give each light curve `variable`, `probability`, `candidate`, `reasons` and `flags`.

    `model` is a built site's folder or its model file. The default was trained on simulations
    alone, and its probabilities assume that 30% of variable curves hold a flare. A curve that is
    too short or empty has no probability, and `flags` says why. The other arguments are those of
    `features`.
    """
    chosen = model if isinstance(model, FlareModel) else load_model(model)
    if SHAPE_FEATURES.keys().isdisjoint(chosen.names) and "n_peaks" not in chosen.names:
        source = model if isinstance(model, Path | str) else "model"
        cause = "it learned from a ready feature table, whose features are defined otherwise"
        raise ModelError(source, cause, "Use the default model, or one built from light curves")
    parts = stream_curves(paths, bin_seconds=bin_seconds, band_kev=band_kev, columns=columns)
    return _by_batch(partial(score_curves, model=chosen), parts, "Scoring curves")


def all_features(curves: Curves) -> pd.DataFrame:
    """The columns of `measure`, then the further features."""
    return examine(curves, FEATURE_COLUMNS).features.drop(columns="unmeasured")


def score_curves(curves: Curves, model: FlareModel) -> pd.DataFrame:
    """The rows of `score` for one batch."""
    table = _flagged_features(curves)
    measured = table[table["N_BINS"].notna()]
    probability = pd.Series(model.probability(measured), measured.index).reindex(table.index)
    is_unfamiliar = table.index.isin(measured.index[model.unfamiliar(measured)])
    return table[["curve_id", "variable"]].assign(
        probability=probability,
        candidate=probability > CANDIDATE_PROBABILITY,
        reasons=reasons(model.shap(measured)),
        flags=with_flag(table["flags"], "unfamiliar", is_unfamiliar),
    )


def reasons(shap: pd.DataFrame, count: int = 3) -> pd.Series:
    """For each row of SHAP values, the largest in words: `Skewness (+1.2); ...`."""
    names = [name for name in shap.columns if name in FEATURE_COLUMNS]
    labels, values = [FEATURE_COLUMNS[name].label for name in names], shap[names].to_numpy()
    leading = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :count]
    sizes = np.take_along_axis(values, leading, axis=1)
    words = [
        "; ".join(f"{labels[column]} ({size:+.1f})" for column, size in zip(*row, strict=True))
        for row in zip(leading.tolist(), sizes.tolist(), strict=True)
    ]
    return pd.Series(words, shap.index, dtype="str")


def _flagged_features(curves: Curves) -> pd.DataFrame:
    readers = curves.info.reindex(columns=["flags"], fill_value="")["flags"].fillna("")
    return all_features(curves).assign(flags=with_flag(readers, why_unmeasured(curves)))


def _by_batch(
    work: Callable[[Curves], pd.DataFrame], parts: Iterator[Curves], description: str
) -> pd.DataFrame:
    batches = _rebatched(parts)
    tables: list[pd.DataFrame] = []
    # Files are read here, between rounds: the pool's threads would not see the open ledger.
    while held := list(islice(batches, _BATCHES_AT_ONCE)):
        tables.extend(parallel_map(work, held, description, threads=True))
    return pd.concat(tables, ignore_index=True)


def _rebatched(parts: Iterator[Curves]) -> Iterator[Curves]:
    """Batches of about equal size, from one large file or from many small ones."""
    waiting: list[Curves] = []
    held = 0
    for batch in (batch for part in parts for batch in part.batches(BATCH_CURVES)):
        waiting.append(batch)
        held += len(batch)
        if held >= BATCH_CURVES:
            yield Curves.concat(waiting)
            waiting, held = [], 0
    if waiting:
        yield Curves.concat(waiting)
