"""The public functions: from light curves to their features, their scores and their flares."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import pandas as pd

from flarebook.io.columns import Column, by_name
from flarebook.io.files import Tables
from flarebook.io.flags import with_flag
from flarebook.run.errors import InputError, ModelError
from flarebook.run.parallel import parallel_map
from flarebook.run.provenance import LeftOut, reported, rows_left_out
from flarebook.stellar.curves import Curves
from flarebook.stellar.energetics import band_facts, with_energetics
from flarebook.stellar.examine import examine
from flarebook.stellar.features.declarations import FEATURES
from flarebook.stellar.model.classifier import (
    CANDIDATE_PROBABILITY,
    FEATURE_COLUMNS,
    FlareModel,
    load_model,
)
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.read.raw import Band
from flarebook.stellar.read.reading import Reading
from flarebook.stellar.search.background import merged_fields
from flarebook.stellar.verdict import (
    curve_flags,
    flaring_peaks,
    listed_peaks,
    probabilities,
    published,
    reasons,
)

T = TypeVar("T")

BATCH_CURVES = 1000
_BATCHES_AT_ONCE = 16
SCORE_COLUMNS = by_name(
    Column(
        "reasons",
        "Leading reasons",
        "The three features that moved the log-odds most, each with its SHAP value.",
        ucd="meta.note",
    )
)


def features(
    paths: Tables,
    *,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """Measure light curves: the paper's 108 features, the further ones, and the search's evidence.

    Args:
        paths: Files, globs or folders; or tables, time series, data frames or Stingray objects.
        bin_seconds: The bins of the paper's features, to which finer curves and event lists are
            joined. The search does not depend on it.
        band_kev: The photons to take from event lists. Default: the instrument's band.
        columns: Your table's name for each of Flarebook's columns, as `{"rate": "net_rate"}`.
        sources: Tables of other facts, joined on `curve_id`. Their positions cut event lists.
        region: A region file that cuts event lists to their sources.
        strict: Stop at a file that cannot be read, and do not skip it.

    Returns:
        One row a curve. One that cannot be measured has no values, and `flags` says why.

    >>> import flarebook, pandas as pd
    >>> counts = [9, 11, 10, 8, 95, 60, 35, 22, 14, 12, 9, 10, 11, 9, 10]
    >>> curve = pd.DataFrame({"time": range(0, 7500, 500), "counts": counts, "exposure": 500})
    >>> flarebook.features(curve)[["N_BINS", "variable", "n_peaks"]].values.tolist()
    [[15.0, True, 1.0]]
    """
    batches = Reading(bin_seconds, band_kev, columns, sources, region).batches(paths)
    tables, left_out = _by_batch(_features, batches, "Measuring curves")
    return reported(pd.concat(tables, ignore_index=True), left_out, strict=strict)


def score(
    paths: Tables,
    model: FlareModel | Path | str | None = None,
    *,
    threshold: float = CANDIDATE_PROBABILITY,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """Give each light curve the probability that it holds a flare.

    Args:
        paths: The light curves, as for `features`.
        model: A built site's folder, or its model file. The default learned from simulated curves
            alone, and its probabilities assume that 30% of variable curves hold a flare.
        threshold: The probability above which a curve is a candidate.
        bin_seconds: As for `features`. The default model's answer does not depend on it.
        band_kev: As for `features`.
        columns: As for `features`.
        sources: As for `features`.
        region: As for `features`.
        strict: As for `features`.

    Returns:
        One row a curve: `variable`, `probability`, `candidate`, `reasons` and `flags`. A curve
        that is too short or empty has no probability, and `flags` says why. It also tells if a
        flare coincides with a rise in the background, or in the observation's other sources.

    >>> import flarebook, pandas as pd
    >>> counts = [9, 11, 10, 8, 95, 60, 35, 22, 14, 12, 9, 10, 11, 9, 10]
    >>> curve = pd.DataFrame({"time": range(0, 7500, 500), "counts": counts, "exposure": 500})
    >>> flarebook.score(curve)["candidate"].tolist()
    [True]
    """
    work = partial(_scored, model=chosen_model(model), threshold=_checked(threshold))
    batches = Reading(bin_seconds, band_kev, columns, sources, region).batches(paths)
    parts, left_out = _by_batch(work, batches, "Scoring curves")
    return reported(_with_field_flags(parts), left_out, strict=strict)


def flares(
    paths: Tables,
    *,
    model: FlareModel | Path | str | None = None,
    threshold: float = CANDIDATE_PROBABILITY,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """Find the single flares in light curves, at whatever resolution they come.

    Args:
        paths: The light curves, as for `features`.
        model: As for `score`.
        threshold: As for `score`. Every candidate has a flare, and a few other curves do.
        bin_seconds: As for `features`. The flares do not depend on it.
        band_kev: As for `features`.
        columns: As for `features`.
        sources: As for `features`. A `distance` there gives the flares' luminosity and energy.
        region: As for `features`.
        strict: As for `features`.

    Returns:
        One row a flare: its probability, and its start, peak, end, amplitude, rise, decay and
        fluence with their errors. `flags` marks limits, flares that are cut, and those that
        coincide with a rise in the background or in the observation's other sources.

    >>> import flarebook, pandas as pd
    >>> counts = [9, 11, 10, 8, 95, 60, 35, 22, 14, 12, 9, 10, 11, 9, 10]
    >>> curve = pd.DataFrame({"time": range(0, 7500, 500), "counts": counts, "exposure": 500})
    >>> flarebook.flares(curve)["t_peak"].round(-3).tolist()
    [2000.0]
    """
    work = partial(_flaring, model=chosen_model(model), threshold=_checked(threshold))
    batches = Reading(bin_seconds, band_kev, columns, sources, region).batches(paths)
    parts, left_out = _by_batch(work, batches, "Finding flares")
    unsearched = sum(part.unsearched for part in parts)
    left_out += rows_left_out("curves", "the curve is too short or too empty to search", unsearched)
    return reported(_joined_flares(parts), left_out, strict=strict)


def score_curves(
    curves: Curves, model: FlareModel, threshold: float = CANDIDATE_PROBABILITY
) -> pd.DataFrame:
    """The rows of `score` for one batch."""
    return _with_field_flags([_scored(curves, model, _checked(threshold))])


def flares_of(
    curves: Curves, model: FlareModel, threshold: float = CANDIDATE_PROBABILITY
) -> pd.DataFrame:
    """The rows of `flares` for curves that have been read."""
    work = partial(_flaring, model=model, threshold=_checked(threshold))
    return _joined_flares(_by_batch(work, iter([(curves, [])]), "Finding flares")[0])


@dataclass(frozen=True)
class _Part:
    """What is kept of a batch: its rows, and what compares its flares with the other batches."""

    table: pd.DataFrame
    listed: pd.DataFrame
    field: pd.DataFrame
    unsearched: int = 0


def _checked(threshold: float) -> float:
    if not 0 < threshold < 1:
        raise InputError("threshold", f"{threshold} is no probability", "Give one between 0 and 1")
    return threshold


def chosen_model(model: FlareModel | Path | str | None) -> FlareModel:
    """The model that a user named, if it can score light curves."""
    chosen = model if isinstance(model, FlareModel) else load_model(model)
    if all(name in FEATURES for name in chosen.names):
        source = model if isinstance(model, Path | str) else "model"
        cause = "it learned from a ready feature table, whose features are defined otherwise"
        raise ModelError(source, cause, "Use the default model, or one built from light curves")
    return chosen


def _features(curves: Curves) -> pd.DataFrame:
    table = examine(curves, FEATURE_COLUMNS).features.drop(columns="unmeasured")
    unit = curves.info.reindex(columns=["unit"], fill_value="")["unit"]
    flags = with_flag(_readers_flags(curves), why_unmeasured(curves))
    return table.assign(
        unit=unit, flags=with_flag(flags, "fit_unconverged", table["unconverged_fits"] > 0)
    )


def _scored(curves: Curves, model: FlareModel, threshold: float) -> _Part:
    examined = examine(curves, model.names)
    table = examined.features
    probability = probabilities(table, model)
    scored = table[probability.notna()]
    shap = model.shap(scored)
    # A model that needs the paper's bins cannot score all that can be searched.
    why = table["unmeasured"].mask(table["unmeasured"] == "", why_unmeasured(curves))
    flags = with_flag(_readers_flags(curves), why, probability.isna())
    is_unfamiliar = table.index.isin(scored.index[model.unfamiliar(scored)])
    rows = table[["curve_id", "variable"]].assign(
        probability=probability,
        candidate=probability > threshold,
        reasons=reasons(shap),
        flags=with_flag(flags, "unfamiliar", is_unfamiliar),
    )
    return _Part(rows, listed_peaks(examined, probability, shap, model, threshold), examined.field)


def _flaring(curves: Curves, model: FlareModel, threshold: float) -> _Part:
    examined, listed = flaring_peaks(curves, model, threshold)
    table = with_energetics(curves, published(listed, None))
    return _Part(table, listed, examined.field, int((examined.features["unmeasured"] != "").sum()))


def _flares(parts: list[_Part]) -> pd.DataFrame:
    listed = pd.concat([part.listed for part in parts], ignore_index=True)
    return published(listed, merged_fields([part.field for part in parts]))


def _joined_flares(parts: list[_Part]) -> pd.DataFrame:
    table = pd.concat([part.table for part in parts], ignore_index=True)
    table["flags"] = _flares(parts)["flags"]
    table.attrs["facts"] = band_facts(table)
    return table


def _with_field_flags(parts: list[_Part]) -> pd.DataFrame:
    table = pd.concat([part.table for part in parts], ignore_index=True)
    inherited = curve_flags(table["curve_id"], _flares(parts))
    return table.assign(flags=with_flag(table["flags"], inherited))


def _readers_flags(curves: Curves) -> pd.Series:
    return curves.info.reindex(columns=["flags"], fill_value="")["flags"].fillna("")


def _by_batch(
    work: Callable[[Curves], T], batches: Iterator[tuple[Curves, LeftOut]], description: str
) -> tuple[list[T], LeftOut]:
    """Only a few batches are held at a time."""
    results: list[T] = []
    left_out: LeftOut = []
    while held := list(islice(batches, _BATCHES_AT_ONCE)):
        left_out += [omission for _, omissions in held for omission in omissions]
        parts = [part for curves, _ in held for part in curves.batches(BATCH_CURVES)]
        results.extend(parallel_map(work, parts, description, threads=True))
    return results, left_out
