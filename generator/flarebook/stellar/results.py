"""What the stellar study hands to the pages and exports: tables, and the model that scored.

The *archive* is every curve read. The *sample* is the labelled curves on which methods are
compared: the user's if there are enough labels, else simulated variable curves, mixed so that the
share of flares and the simple cut's scores are the paper's by construction.

A curve's *deciding excess* is its most probable one, whether that is listed as a flare or not. The
curve's probability, summary, quantities and SHAP values are those of that excess.

`protocol` is a key of `columns.PROTOCOLS`, `variant` of `columns.VARIANTS` and `method` of
`learn.methods.METHODS`. `_low` and `_high` bound a 95% interval. A table is None where the
archive cannot support it, and `omitted` then says why.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import pandas as pd

if TYPE_CHECKING:
    from flarebook.run.provenance import LeftOut
    from flarebook.stellar.curves import Curves
    from flarebook.stellar.model.classifier import FlareModel
    from flarebook.stellar.settings import StellarSettings


@dataclass(frozen=True)
class Mistake:
    """All that is needed to draw one row of `mistakes`."""

    shap: pd.Series
    """The SHAP values of the model that made the mistake, with `base_value`."""
    features: pd.Series
    """The inputs of both models. Where known, also `deciding_start`, `deciding_peak` and
    `deciding_end`, which like `summary` are those of the catalog's model."""
    curve: Curves | None
    flares: pd.DataFrame | None
    """Those that the catalog's model lists in it."""
    peaks: pd.DataFrame | None = None
    """The fitted peaks of those flares."""
    summary: str = ""
    """The deciding excess in words; empty without a curve."""
    true_flares: pd.DataFrame | None = None
    """For a simulated curve, each stretch in which the true rate of its flares is above a tenth of
    its highest: `curve_id`, `t_start`, `t_peak`, `t_end`. It has no rows if no flare was simulated.
    None for a real curve."""


@dataclass(frozen=True)
class Example:
    """The candidate that the paper's flare fit favours most, with its distribution of flux."""

    curve: Curves
    distribution: pd.DataFrame
    """`line` (`measured`, `smoothed`), `rate`, `share` (of the time spent below it)."""
    marks: pd.DataFrame
    """Where some of the paper's features lie on it: `feature`, `rate`, `share`."""


@dataclass(frozen=True)
class Frequency:
    """The flare frequency distribution of one input or one object."""

    sample: str
    table: pd.DataFrame
    """As `flarebook.ffd` gives it."""
    curves: int
    flaring_curves: int
    sources: pd.DataFrame
    """The objects that flare, the most active first: `name`, a `curve_id`, and their `flares`."""
    band: str
    why_fluence: str
    """A sentence, or "" if the sizes are energies."""
    left_out: LeftOut


@dataclass(frozen=True)
class FlareReview:
    """The model's list of flares against the reviewers' edits and labels.

    Each share comes with the ends of its 95% interval, and is None if nothing measures it.
    """

    groups: pd.DataFrame
    """For each `group` of curves: its `curves`, and those `reviewed`; in these, the flares that
    the model `listed` and those of them `rejected`; and the true flares `found` and `missed`."""
    precision: tuple[float, float, float] | None
    recall: tuple[float, float, float] | None
    """Both are those of the reviewed curves."""
    unmarked: int
    """The reviewed curves that have an edit but no verdict."""
    weighted_recall: tuple[float, float, float] | None
    """Estimated for all candidates and variable curves, from those that the review offered."""


@dataclass(frozen=True)
class StellarResults:
    settings: StellarSettings
    simulated: bool
    """Whether the archive itself is simulated."""
    trained_on: Literal["simulations", "surveys", "labels", "both"]
    """What the model behind the catalog's probabilities learned from: `surveys` for the shipped
    model, `both` once labels have corrected it, and `labels` for the paper's model on a ready
    table. `model.description` says it in a sentence."""
    model: FlareModel
    """`.save(path)` writes `downloads/stellar-model.json`. `.usual` has a row for each of its
    inputs, with the `low`, `median` and `high` that are usual for flares. `.judges_flares` is false
    only for the paper's model, which judges whole curves."""

    # The archive
    curves: Curves | None
    """The rows of `catalog`, in order. None for a ready feature table."""
    catalog: pd.DataFrame
    """Every curve read: those of `columns.CATALOG_COLUMNS` that the inputs allow, then the other
    columns of the sources table. `probability` and `summary` are missing if the curve was not
    scored, and a ready table gives no column `summary`.
    `label` and `verdicts` need labels, and `model_candidate` labels or edits."""
    features: pd.DataFrame
    """Every scored curve, in the catalog's order: `curve_id`, the paper's features with the
    parameters that draw each fit, the `QUANTITIES` of the deciding excess, and its
    `deciding_start`, `deciding_peak` and `deciding_end` in the input's own time. A ready table
    gives only those that it has."""
    shap: pd.DataFrame
    """The rows of `features`: `curve_id`, one column for each of the model's features, and
    `base_value`. Each row sums to the log-odds of its probability."""
    flares: pd.DataFrame | None
    """One row a flare: `curve_id`, `columns.FLARE_TABLE_COLUMNS` and `flags`. Exactly the curves
    above the threshold have any. Those of a curve that reviewers rejected are `not_candidate`."""
    peaks: pd.DataFrame | None = None
    """The fitted peaks of those flares, as `flarebook flares --peaks` gives them: `curve_id`,
    `flare_number`, `peak_number`, and the shape that draws each. Every flare has one or more."""

    omitted: dict[str, str] = field(default_factory=dict)
    """For each table that is None, the reason as a sentence."""
    left_out: LeftOut = field(default_factory=list)

    # What the archive shows
    inputs: pd.DataFrame | None = None
    """One row for each entry of the setting: `input`, `missions` (those that its files name),
    `first_day`, `last_day`, `curves`, `scored`, `candidates`, `candidate_objects` (curves that
    nothing links count as different objects), `candidate_share`."""
    flaring_objects: pd.DataFrame | None = None
    """One row for each object with a candidate, the most first: `name` (or else its position;
    missing without either), the `curve_id` and `input` of its most probable candidate, and its
    number of `candidates`."""
    flag_counts: pd.DataFrame | None = None
    """`flag`, `curves`, `meaning`."""
    expected: pd.DataFrame | None = None
    """One row: `curves`, `scored`, `variable`, `candidates`, `variable_candidates`; `expected`,
    the true flares among the candidates, with `expected_std`; `basis`, a sentence on how that was
    worked out; and the candidates that it leaves out, as `repeats` or as `background_rises`."""
    trade: pd.DataFrame | None = None
    """For each `threshold`, of which one is `chosen`: `inspections` (curves above it), the flares
    `found` and `missed` if the probabilities are right, `inspections_per_flare`."""
    labels_outcome: str = ""
    """What became of the labels, as a sentence."""
    reviewed: pd.DataFrame | None = None
    """By why they were `offered`: the curves `reviewed`, the `flares`, and those `overruled`."""
    disagreements: pd.DataFrame | None = None
    """Curves whose labels differ: `curve_id`, `verdicts`, `label` (if settled), `probability`."""
    flare_review: FlareReview | None = None
    frequencies: tuple[Frequency, ...] | None = None
    example: Example | None = None
    distributions: pd.DataFrame | None = None
    """The smoothed distributions of the variable curves: `candidate`, `curves`, `share` (of the
    time), and the median `flux` below which it is spent, with the quartiles as `_low`, `_high`."""
    histograms: pd.DataFrame | None = None
    """`population` (`archive`, `sample`), `quantity` (`n_bins`, `mean_counts`), `flare` (the
    label in the sample, `candidate` in the archive), `low`, `high` (the edges, spaced evenly in
    the logarithm), `count`, `share` (of that population, quantity and class)."""
    matching: pd.DataFrame | None = None
    """One row for the match radius and one for half of it: `radius`, `positions` (curves that
    have one), `matched`, `matched_candidates`, `chance` (matches expected by chance, from shifted
    positions), `chance_rate` (that, over `positions`)."""
    latitude: pd.DataFrame | None = None
    """Absolute Galactic latitude, each object once: `candidate`, `low`, `high`, `count`,
    `share`."""
    latitude_test: pd.DataFrame | None = None
    """One row, candidates against the other objects: `candidates`, `others`,
    `median_candidates`, `median_others`, `statistic`, `p_value` (two-sample KS)."""
    completeness: pd.DataFrame | None = None
    """Flares injected into the archive's own non-candidates: `brightness` (a class of host curve,
    in words, the faintest first), `amplitude` (peak over the host's mean rate), `duration`
    (decay time, s), `injected`, `recovered`, `completeness`."""
    shift: pd.DataFrame | None = None
    """The archive's variable curves against those of the sample, the most shifted
    first: `feature`, `statistic` (KS), `median_sample`, `median_archive`."""
    shift_test: pd.DataFrame | None = None
    """One row: `auc` of a classifier that tells the two apart (0.5: alike), `sample` and
    `archive` (curves compared), `unfamiliar` (curves with that flag), `scored`."""
    shap_summary: pd.DataFrame | None = None
    """Over the archive's variable curves and candidates, the largest first: `feature`,
    `mean_abs_shap`."""
    shap_points: pd.DataFrame | None = None
    """A beeswarm of the leading features, for up to 400 of those curves: `feature`, `curve_id`,
    `shap`, `value`, `quantile` (of the value among these curves, for the colour)."""
    leading: tuple[str, ...] = ()
    """The first few features of `shap_summary`."""
    embedding: pd.DataFrame | None = None
    """A UMAP map of up to 5,000 of the archive's curves, candidates and variable ones first:
    `curve_id`, `x`, `y`, `probability`, `variable`, `candidate`, `outcome` (`true_positive`,
    `false_positive`, `false_negative`, `true_negative`; missing without a label), and one column
    for each of the `leading` features, which span the space that was mapped."""

    # The comparison of methods, on the sample
    sample_simulated: bool = True
    """Whether the sample is simulated. If so, never set its scores beside `published`."""
    sample: pd.DataFrame | None = None
    """`curve_id`, `flare`, `test` (held out in the 80/20 split), `probability` (of the paper's
    model) and `catalog_probability`, both from models that never saw that object."""
    comparison: pd.DataFrame | None = None
    """`protocol`, `variant`, `n_features`; `accuracy`, `precision`, `recall`, `f1` (each at its
    own threshold); `average_precision`; `precision_at_cut` (at the cut's recall);
    `inspection_saved` (the share of the cut's inspections that this spares); `tested`, `flares`
    (curves scored, and flares among them)."""
    differences: pd.DataFrame | None = None
    """The catalog's model's average precision less that of `variant`: `protocol`, `variant`,
    `difference` with `_low` and `_high`, `tied`, `too_few_events`."""
    cut_false_alarms: pd.DataFrame | None = None
    """By `kind` of curve: the cut's `false_alarms`, those `rejected` by the catalog's model, and
    its `reasons`, in words."""
    added_false_alarms: int = 0
    """The false alarms that the catalog's model raises and the cut does not."""
    precision_recall: pd.DataFrame | None = None
    """`protocol`, `variant`, `recall` (rising), `precision`, `threshold`."""
    ranking: pd.DataFrame | None = None
    """The solar study's methods, boosted trees and the additive model, on the same folds of
    whole stars, the best first: `rank`, `method`, `family`; `average_precision`, with `_low` and
    `_high`; `tied` (cannot be told from the first); `auc`, `bs`, `bss`; `tss`, `hss`,
    `precision`, `recall` (at a probability of 0.5)."""
    importance: pd.DataFrame | None = None
    """The fall in accuracy over 50 permutations, the largest first: `variant` (`catalog`, `all`),
    `feature`, `importance`, `importance_std`, `important` (the mean exceeds its deviation),
    `curves`."""
    ice: pd.DataFrame | None = None
    """For the features that lead there, and 100 curves: `variant`, `feature`, `curve_id`, `flare`,
    `actual` (the curve's own value), `value` (the one put in its place), `probability`."""
    brightness: pd.DataFrame | None = None
    """`variant` (`catalog`, `leading`), `decorrelated` (whether the features' correlation with
    brightness was removed), `bright`, `curves`, `flare_rate`, `selection_rate`, `precision`,
    `recall`."""
    brightness_test: pd.DataFrame | None = None
    """One row: the catalog's model's recall in the brighter half less that in the fainter, as
    `difference` with `_low` and `_high`; `too_few_events`."""
    mistakes: pd.DataFrame | None = None
    """The most confident mistakes: `variant` (`catalog`, `all`), `curve_id`, `outcome`
    (`false_positive`, `false_negative`), `probability`, `kind` (what was simulated, else missing),
    `reasons` (the three features that pushed hardest the wrong way, in words)."""
    mistake_details: tuple[Mistake, ...] = ()
    """For each row of `mistakes`. Simulated curves are not in the catalog."""
    published: pd.DataFrame | None = None
    """The paper's figures, from its own labelled curves: `variant`, `accuracy`, `precision`,
    `recall`, `precision_at_cut`; missing where its text gives none."""
