"""Search, classify, edit, list: the one path from curves to rows, for commands, notebooks and
builds.

Curves are processed in independent batches. Only the flag `field_rise` compares curves of different
batches. So each batch gives a `Part`, and `joined` sets that flag and makes one table.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag, with_flag
from flarebook.run.arrays import Bools
from flarebook.run.errors import InputError, ModelError
from flarebook.run.parallel import parallel_map
from flarebook.run.provenance import LeftOut
from flarebook.stellar.curves import Curves
from flarebook.stellar.editing import Edited, apply_edits
from flarebook.stellar.features.declarations import FEATURES, VARIABLE_SIGMA
from flarebook.stellar.features.measure import measure
from flarebook.stellar.listing import rows
from flarebook.stellar.listing.activity import with_activity
from flarebook.stellar.listing.energetics import band_facts, with_energetics
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY, FlareModel, load_model
from flarebook.stellar.model.classify import Classified, classify, reasons
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.scaled import scale
from flarebook.stellar.numerics.variability import constant_sigmas
from flarebook.stellar.search.background import field_places, field_sums, merged_fields
from flarebook.stellar.search.find import Found, search
from flarebook.stellar.stored_models.measure import whole_curve_features

T = TypeVar("T")

BATCH_CURVES = 1000
UNSEARCHED = "the curve is too short or too empty to search"
_READS_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Batch:
    """Curves, the excesses that the search found in them, and the model's probabilities."""

    curves: Curves
    found: Found
    classified: Classified

    @cached_property
    def edited(self) -> Edited:
        """The excesses and peaks after the user's edits. `classified` is not changed."""
        excesses, peaks = apply_edits(self.curves, self.classified.excesses, self.found.peaks)
        return Edited(_without_false_ratios(self.curves, excesses), peaks)

    def listed(self, threshold: float, *, all: bool = False) -> pd.DataFrame:
        """The edited excesses that are listed as flares: see `rows.selected`."""
        edited = replace(self.classified, excesses=self.edited.excesses)
        return rows.selected(self.curves, edited, threshold, all=all)


@dataclass(frozen=True, eq=False)
class Part:
    """The result of one batch: its rows, and the number of curves that could not be searched."""

    table: pd.DataFrame
    unsearched: int
    flares: pd.DataFrame | None = None
    field: pd.DataFrame | None = None
    """`flares` and `field` are needed for `field_rise`. They are None if no curve has an
    `obs_id`."""


def score_curves(
    curves: Curves, model: FlareModel | None = None, threshold: float = CANDIDATE_PROBABILITY
) -> pd.DataFrame:
    """The rows of `flarebook.score`, for curves that have been read."""
    step = partial(score_part, threshold=checked(threshold))
    return joined(run([curves], model, step, "Scoring curves"))


def find_flares(
    curves: Curves,
    model: FlareModel | None = None,
    threshold: float = CANDIDATE_PROBABILITY,
    *,
    all: bool = False,
    peaks: bool = False,
) -> pd.DataFrame:
    """The rows of `flarebook.flares`, for curves that have been read."""
    step = partial(flare_part, threshold=checked(threshold), all=all, peaks=peaks)
    return joined(run([curves], model, step, "Finding flares"))


def run(
    reads: Iterable[Curves], model: FlareModel | None, step: Callable[[Batch], T], description: str
) -> list[T]:
    """Apply `step` to each classified batch. Only a few of `reads` are in memory at a time."""
    work, waiting = partial(_classified_step, model or load_model(), step), iter(reads)
    results: list[T] = []
    while held := list(islice(waiting, _READS_AT_ONCE)):
        batches = [batch for curves in held for batch in curves.batches(BATCH_CURVES)]
        results.extend(parallel_map(work, batches, description, threads=True))
    return results


def by_batch(
    batches: Iterator[tuple[Curves, LeftOut]],
    model: FlareModel | None,
    step: Callable[[Batch], T],
    description: str,
) -> tuple[list[T], LeftOut]:
    """Like `run`, for the batches of a reader. It also returns what the reader left out."""
    left_out: LeftOut = []

    def reads() -> Iterator[Curves]:
        for curves, omissions in batches:
            left_out.extend(omissions)
            yield curves

    return run(reads(), model, step, description), left_out


def chosen_model(model: FlareModel | Path | str | None) -> FlareModel:
    """Load the model that a user named, and check that it can score light curves."""
    chosen = model if isinstance(model, FlareModel) else load_model(model)
    if all(name in FEATURES for name in chosen.names):
        source = model if isinstance(model, Path | str) else "model"
        cause = "it learned from a ready feature table, whose features are defined otherwise"
        raise ModelError(source, cause, "Use the default model, or one built from light curves")
    return chosen


def classified_batch(curves: Curves, model: FlareModel) -> Batch:
    """Search the curves, and give each excess and each curve its probability."""
    found = search(curves)
    found = replace(found, excesses=_without_false_ratios(curves, found.excesses))
    whole = None if model.judges_flares else whole_curve_features(curves, model.names)
    return Batch(curves, found, classify(found.excesses, model, whole))


def feature_table(batch: Batch) -> pd.DataFrame:
    """One row a curve: `curve_id`, the paper's features, and the deciding excess."""
    table = measure(batch.curves)
    table["variable"] |= _varies_within_bins(batch)
    return table.join(rows.deciding_columns(batch.classified))


def curve_scores(classified: Classified, threshold: float) -> pd.DataFrame:
    """For each scored curve: `probability`, `summary`, and whether it is `unfamiliar`."""
    deciding, model = classified.deciding, classified.model
    return deciding[["probability"]].assign(
        summary=rows.summaries_of(deciding, model, threshold, classified.shap),
        unfamiliar=model.unfamiliar(classified.inputs),
    )


def score_part(batch: Batch, threshold: float) -> Part:
    """One row a curve."""
    curves, classified = batch.curves, batch.classified
    scored, flares = curve_scores(classified, threshold), batch.listed(threshold)
    every = curves.info.index
    probability = scored["probability"].reindex(every)
    # A model that needs the paper's bins cannot score all that can be searched.
    unsearched = batch.found.curves["unmeasured"]
    why = unsearched.mask(unsearched == "", why_unmeasured(curves))
    flags = with_flag(rows.reader_flags(curves), why, probability.isna())
    flags = with_flag(flags, "unfamiliar", every.isin(scored.index[scored["unfamiliar"]]))
    has_background = every.isin(flares["curve"][flares["background_rise"]])
    table = curves.info[["curve_id"]].assign(
        variable=_varies_between_bins(curves) | _varies_within_bins(batch),
        probability=probability,
        candidate=every.isin(flares["curve"]),
        reasons=reasons(classified.shap),
        summary=rows.with_edit_counts(scored["summary"].reindex(every), curves.edits),
        flags=with_flag(flags, "background_rise", has_background),
    )
    return _part(batch, table, flares)


def flare_part(batch: Batch, threshold: float, *, all: bool = False, peaks: bool = False) -> Part:
    """One row a flare, or one row a peak."""
    flares = batch.listed(threshold, all=all)
    table = peak_table(batch, flares) if peaks else flare_table(batch, flares, threshold)
    listed = flares[~flares["not_candidate"]]
    table = with_energetics(batch.curves, table, listed)
    return _part(batch, table if peaks else with_activity(batch.curves, table, listed), flares)


def flare_table(batch: Batch, flares: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """The rows of the listed flares, without the energies and the flag `field_rise`."""
    summary = rows.edited_summaries(flares, batch.classified.model, threshold)
    return rows.flare_rows(batch.curves, flares, summary)


def peak_table(batch: Batch, flares: pd.DataFrame) -> pd.DataFrame:
    """The rows of their peaks, without the energies and the flag `field_rise`."""
    return rows.peak_rows(batch.curves, flares, batch.edited.peaks)


def joined(parts: Sequence[Part]) -> pd.DataFrame:
    """The parts' rows, flagged where a flare coincides with a rise of its whole field."""
    table = pd.concat([part.table for part in parts], ignore_index=True)
    if fields := [part.field for part in parts if part.field is not None]:
        flares = pd.concat([part.flares for part in parts], ignore_index=True)
        risen = rows.rising_with_field(flares, merged_fields(fields))
        table = rows.with_field_flags(table, risen)
    if "band" in table:
        table.attrs["facts"] = band_facts(table)
    return table


def field_of(curves: Curves) -> pd.DataFrame:
    """For each observation in the batch, the summed light curve of its sources."""
    return field_sums(curves, field_places(curves.info))


def checked(threshold: float) -> float:
    """The threshold, if it is a probability."""
    if not 0 < threshold < 1:
        cause = f"{threshold} is no probability"
        raise InputError("--threshold", cause, "Give one between 0 and 1")
    return threshold


def _without_false_ratios(curves: Curves, excesses: pd.DataFrame) -> pd.DataFrame:
    """Remove `peak_ratio` where a curve's mean was subtracted, since its level is then
    arbitrary."""
    is_centred = has_flag(rows.reader_flags(curves).to_frame(), "mean_subtracted").to_numpy(bool)
    if not is_centred.any():
        return excesses
    return excesses.assign(peak_ratio=excesses["peak_ratio"].mask(is_centred[excesses["curve"]]))


def _classified_step(model: FlareModel, step: Callable[[Batch], T], curves: Curves) -> T:
    return step(classified_batch(curves, model))


def _part(batch: Batch, table: pd.DataFrame, flares: pd.DataFrame) -> Part:
    unsearched = int((batch.found.curves["unmeasured"] != "").sum())
    info = batch.curves.info
    if "obs_id" not in info or info["obs_id"].isna().all():
        return Part(table, unsearched)
    return Part(table, unsearched, rows.with_field_places(info, flares), field_of(batch.curves))


def _varies_between_bins(curves: Curves) -> Bools:
    usable, sigma = np.flatnonzero(why_unmeasured(curves) == ""), np.zeros(len(curves))
    if len(usable):
        sigma[usable] = constant_sigmas(scale(curves.bins_only().take(usable)))[1]
    return sigma >= VARIABLE_SIGMA


def _varies_within_bins(batch: Batch) -> Bools:
    """Whether the curve is variable at a finer resolution than the paper's bins."""
    curves = batch.curves
    is_finer = curves.has_events | (curves.native.n_bins > curves.n_bins)
    return is_finer & (batch.found.curves["window_sigma"].to_numpy() >= VARIABLE_SIGMA)
