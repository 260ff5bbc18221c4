"""From peaks and a model to the list of flares.

A flare's probability is that of its curve, times the chance that this peak is one of the flares
of a curve that has any.
"""

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag, with_flag
from flarebook.stellar.curves import Curves
from flarebook.stellar.examine import Examined, examine
from flarebook.stellar.model.classifier import (
    CANDIDATE_PROBABILITY,
    FEATURE_COLUMNS,
    FlareModel,
    load_model,
)
from flarebook.stellar.search.background import field_rises
from flarebook.stellar.search.declarations import FLAGS, FLARE_COLUMNS

LIKELY_FLARE = 0.5
"""The least chance, of being one of its curve's flares, at which a peak may be listed."""
SHARP_SIGMA, LISTED_SHARE = 3.7, 0.2
"""A peak under the threshold must stand this far out of all the curve's variation, which the swings
of red noise seldom do, and its curve must reach this share of the threshold."""
# No simulated curve under `examine.STEADY_SIGMA` reaches this probability.
_MOST_WHILE_STEADY = 0.1
INHERITED_FLAGS = ("background_rise", "field_rise")
"""The flags that a curve takes from its flares."""


def probabilities(features: pd.DataFrame, model: FlareModel) -> pd.Series:
    """For each row of `Examined.features`; NaN where the model has nothing to go by."""
    is_scored = (features["unmeasured"] == "") & features[list(model.names)].notna().any(axis=1)
    scored = features[is_scored]
    return pd.Series(model.probability(scored), scored.index).reindex(features.index)


def listed_peaks(
    examined: Examined,
    probability: pd.Series,
    shap: pd.DataFrame | None,
    model: FlareModel,
    threshold: float,
) -> pd.DataFrame:
    """The peaks that are listed as flares. Every curve above the threshold has one.

    `probability` and `shap` are indexed like `examined.features`. Without `shap`, the model's own
    is worked out where it is needed. No curve outside the batch is needed.
    """
    features, least = examined.features, LISTED_SHARE * threshold
    rows = features.index[pd.Index(features["curve_id"]).get_indexer(examined.peaks["curve_id"])]
    of_curve = probability.reindex(rows).to_numpy(float)
    is_open = of_curve >= least
    peaks, rows, of_curve = examined.peaks[is_open], rows[is_open], of_curve[is_open]
    own = pd.Series(model.peak_probability(peaks))
    is_candidate = of_curve > threshold
    is_sharp = peaks["sigma_over_all"].to_numpy() >= SHARP_SIGMA
    is_sharp &= ~peaks["decay_lower_limit"].to_numpy()  # a step is sharp too, but never ends
    is_listed = (own >= LIKELY_FLARE) & ((own * of_curve > threshold) | is_sharp)
    is_listed |= is_candidate & own.index.isin(own.groupby(rows.to_numpy()).idxmax())
    peaks = peaks.assign(probability=own.to_numpy() * of_curve, not_candidate=~is_candidate)

    doubted = rows[is_listed & ~is_candidate].unique()
    against = model.shap(features.loc[doubted]) if shap is None else shap.loc[doubted]
    chances = probability[doubted].map("The curve's probability is {:.3f}. ".format).astype("str")
    why = chances + "Against it: " + reasons(against.clip(upper=0.0), 2)
    why = why.reindex(rows, fill_value="").to_numpy()
    peaks = peaks.assign(why_not_candidate=pd.Series(why, peaks.index, dtype="str"))
    return peaks[is_listed.to_numpy()].reset_index(drop=True)


def published(listed: pd.DataFrame, field: pd.DataFrame | None) -> pd.DataFrame:
    """One row a listed peak: `curve_id`, `FLARE_COLUMNS` and `flags`, those of a `field` too."""
    listed = listed.assign(
        field_rise=False if field is None else field_rises(field, listed),
        flare_number=listed.groupby("curve_id").cumcount() + 1,
    )
    flags = listed["flags"]
    for name in FLAGS:
        if listed[name].any():
            flags = with_flag(flags, name, listed[name])
    return listed[["curve_id", *FLARE_COLUMNS]].assign(flags=flags)


def find_flares(
    curves: Curves, model: FlareModel | None = None, threshold: float = CANDIDATE_PROBABILITY
) -> pd.DataFrame:
    """The `published` flares of one batch, whose curves are not compared with each other."""
    return published(flaring_peaks(curves, model or load_model(), threshold)[1], None)


def flaring_peaks(
    curves: Curves, model: FlareModel, threshold: float
) -> tuple[Examined, pd.DataFrame]:
    """`listed_peaks` by the shortest way: most curves of an archive are plainly steady."""
    skips = model.trained_on == "simulations" and LISTED_SHARE * threshold >= _MOST_WHILE_STEADY
    examined = examine(curves, model.names, skips_steady=skips)
    probability = probabilities(examined.features, model)
    return examined, listed_peaks(examined, probability, None, model, threshold)


def curve_flags(curve_ids: pd.Series, flares: pd.DataFrame) -> pd.Series:
    """For each curve, the `INHERITED_FLAGS` that any of its flares has."""
    flags = pd.Series("", curve_ids.index, dtype="str")
    for name in INHERITED_FLAGS:
        flags = with_flag(flags, name, curve_ids.isin(flares["curve_id"][has_flag(flares, name)]))
    return flags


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
