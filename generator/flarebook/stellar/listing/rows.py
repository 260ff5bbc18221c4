"""The choice of the excesses that are published, and their rows of flares and of peaks."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from flarebook.io.flags import with_flag
from flarebook.stellar.curves import ADD, DAY, REJECT, Curves, Edits
from flarebook.stellar.listing.declarations import (
    DECIDING_COLUMNS,
    FLAGS,
    LEAST_SIZED_SIGMA,
    LISTED_COLUMNS,
    PEAK_COLUMNS,
)
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.model.classify import Classified, excess_model
from flarebook.stellar.model.sentences import summaries
from flarebook.stellar.search.background import (
    SHAPE_COLUMNS,
    background_rises,
    field_places,
    field_rises,
)
from flarebook.stellar.search.declarations import (
    QUANTITIES,
    SIGNIFICANT_FALSE_ALARM_PROBABILITY,
)

_KEYS = ["curve_id", "flare_number"]
_SIZES = ("fluence", "fluence_err", "net_counts")
_FROM_ITS_FLARE = [
    *("curve_id", "flare_number", "probability", "origin"),
    *("not_candidate", "background_rise"),
]
_OTHER_VERDICT = " But the chosen model judges whole curves, and gives it a probability of {:.2g}."
_OF_AN_EDIT = {
    "found": "",
    "added": " An edit adds it to the list.",
    "shortened": " An added flare takes part of its time.",
    "rejected": "An edit rejects this excess.",
}


def selected(
    curves: Curves, classified: Classified, threshold: float, *, all: bool = False
) -> pd.DataFrame:
    """The excesses that are listed as flares. With `all`, also the other significant excesses.

    They keep their index, and get the columns `curve_id`, `flare_number`, `origin`, `not_candidate`
    and `background_rise`.
    """
    excesses = classified.excesses
    is_significant = excesses["false_alarm_probability"] < SIGNIFICANT_FALSE_ALARM_PROBABILITY
    rows = excesses[(excesses["probability"] > threshold) | (is_significant & all)]
    owners = rows["curve"].to_numpy()
    return rows.assign(
        curve_id=curves.info["curve_id"].array[owners],
        flare_number=np.arange(len(owners)) - owners.searchsorted(owners) + 1,
        origin=rows.get("origin", "found"),
        not_candidate=~(rows["probability"] > threshold),
        background_rise=background_rises(curves, owners, rows),
    )


def flare_rows(curves: Curves, flares: pd.DataFrame, summary: pd.Series | str) -> pd.DataFrame:
    """One row for each `selected` excess: `curve_id`, `LISTED_COLUMNS` and `flags`."""
    return _published(curves, _sized(flares).assign(summary=summary), LISTED_COLUMNS)


def peak_rows(curves: Curves, flares: pd.DataFrame, peaks: pd.DataFrame) -> pd.DataFrame:
    """One row for each peak of the `selected` excesses: `curve_id`, `PEAK_COLUMNS` and `flags`."""
    peaks = peaks[peaks["excess"].isin(flares.index)].sort_values(["excess", "t_peak"])
    owners = flares.loc[peaks["excess"]].set_axis(peaks.index)
    peaks = peaks.assign(
        **owners[_FROM_ITS_FLARE], peak_number=peaks.groupby("excess").cumcount() + 1
    )
    return _published(curves, _sized(peaks), PEAK_COLUMNS)


def deciding_columns(classified: Classified) -> pd.DataFrame:
    """For each scored curve, the `QUANTITIES` and `DECIDING_COLUMNS` of its deciding excess."""
    moments = {name.replace("deciding", "t"): name for name in DECIDING_COLUMNS}
    return classified.deciding[[*QUANTITIES, *moments]].rename(columns=moments).astype(float)


def summaries_of(
    excesses: pd.DataFrame, model: FlareModel, threshold: float, shap: pd.DataFrame | None = None
) -> pd.Series:
    """A sentence about each classified excess. `shap` may pass in the SHAP values of these rows,
    if they have already been computed with `model`."""
    if excesses.empty:
        return pd.Series("", excesses.index, dtype="str")
    explainer = excess_model(model)
    shap = explainer.shap(excesses) if shap is None or explainer is not model else shap
    if explainer is model:
        return summaries(_sized(excesses), shap, model, threshold)
    # An older model of whole curves has no reasons for single excesses, so the shipped model gives
    # them. Where the two models disagree, the sentence says so.
    own, given = explainer.probability(excesses), excesses["probability"]
    words = summaries(_sized(excesses).assign(probability=own), shap, explainer, threshold)
    differs = ((own > threshold) != (given > threshold)) & given.notna()
    return words.mask(differs, words + given.map(_OTHER_VERDICT.format).astype("str"))


def edited_summaries(flares: pd.DataFrame, model: FlareModel, threshold: float) -> pd.Series:
    """`summaries_of` the flares, with what an edit did to each."""
    origin = flares["origin"]
    words = summaries_of(flares[origin.isin(["found", "shortened"])], model, threshold)
    added = summaries_of(flares[origin == "added"], excess_model(model), threshold)
    words = pd.concat([words, added]).reindex(flares.index).fillna("")
    return (words + origin.map(_OF_AN_EDIT).astype("str")).str.strip()


def with_edit_counts(summary: pd.Series, edits: Edits | None) -> pd.Series:
    """Add to each edited curve's summary how many flares the edits add and reject."""
    if edits is None:
        return summary
    summary = summary.copy()
    for index in edits.curves_with(ADD, REJECT).tolist():
        added, rejected = (len(edits.spans(index, action)) for action in (ADD, REJECT))
        changes = [f"add {added} flare{'s' * (added > 1)}"] * (added > 0)
        changes += [f"reject the flares in {rejected} interval{'s' * (rejected > 1)}"] * (
            rejected > 0
        )
        if pd.notna(summary[index]):
            summary[index] += f" That is the model's verdict, and edits {' and '.join(changes)}."
    return summary


def reader_flags(curves: Curves) -> pd.Series:
    """For each curve, the flags that reading gave it."""
    return curves.info.reindex(columns=["flags"])["flags"].astype("str").fillna("")


def with_field_places(info: pd.DataFrame, flares: pd.DataFrame) -> pd.DataFrame:
    """Each flare's id and shape, with its curve's observation and position."""
    owners = pd.Index(info["curve_id"]).get_indexer(flares["curve_id"])
    own = flares[[*_KEYS, *SHAPE_COLUMNS]].reset_index(drop=True)
    return own.join(field_places(info.iloc[owners].reset_index(drop=True)))


def rising_with_field(flares: pd.DataFrame, field: pd.DataFrame) -> pd.DataFrame:
    """The `curve_id` and `flare_number` of the flares during which the other sources of the
    observation rose too. `flares` comes from `with_field_places`."""
    return flares.loc[field_rises(field, flares), _KEYS]


def with_field_flags(table: pd.DataFrame, flares: pd.DataFrame) -> pd.DataFrame:
    """Set `field_rise` in the rows of curves, flares or peaks that belong to one of `flares`."""
    if flares.empty:
        return table
    keys = [name for name in _KEYS if name in table]
    has_risen = pd.MultiIndex.from_frame(table[keys]).isin(pd.MultiIndex.from_frame(flares[keys]))
    return table.assign(flags=with_flag(table["flags"], "field_rise", has_risen))


def _sized(rows: pd.DataFrame) -> pd.DataFrame:
    """Set `low_significance`, and remove the sizes and ratios that are mostly noise."""
    is_weak = (rows["significance"] < LEAST_SIZED_SIGMA) | (rows["fluence"] <= 0)
    sizes = {name: rows[name].mask(is_weak) for name in _SIZES if name in rows}
    if "peak_ratio" in rows:
        has_level = rows["baseline"] > LEAST_SIZED_SIGMA * rows["baseline_err"]
        sizes["peak_ratio"] = rows["peak_ratio"].where(has_level)
    return rows.assign(**sizes, low_significance=is_weak)


def _published(curves: Curves, rows: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """The published columns in their order, with the dates and the flags."""
    rows, owners = rows.reset_index(drop=True), rows["curve"].to_numpy()
    zero = curves.info.reindex(columns=["mjd_zero"])["mjd_zero"].to_numpy(float)[owners]
    dates = {f"mjd_{at}": zero + rows[f"t_{at}"] / DAY for at in ("start", "peak", "end")}
    flags = reader_flags(curves).iloc[owners].reset_index(drop=True)
    for name in FLAGS:
        if name in rows and rows[name].to_numpy().any():
            flags = with_flag(flags, name, rows[name])
    return rows.assign(**dates, flags=flags)[["curve_id", *columns, "flags"]]
