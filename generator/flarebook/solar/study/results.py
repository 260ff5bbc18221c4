"""What the solar study hands to the pages and exports: tables, and the model that it trained.

`target` is a flare class in lower case (`m1`), `protocol` a key of `learn.splits.PROTOCOLS` and
`method` a key of `learn.methods.METHODS` or a user's name. A score is a mean over the
replications, and its `_std` their deviation (missing with one replication). `_low` and `_high`
bound a 95% interval from resampling whole regions. A table is None where the data or the chosen
methods cannot support it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from flarebook.learn.splits import PROTOCOLS

if TYPE_CHECKING:
    from flarebook.run.provenance import LeftOut
    from flarebook.solar.archive.assemble import Archive
    from flarebook.solar.forecast.forecaster import Forecaster
    from flarebook.solar.settings import SolarSettings
    from flarebook.solar.study.fixed_split import FixedSplit


@dataclass(frozen=True, kw_only=True)
class SolarResults:
    settings: SolarSettings
    simulated: bool
    archive: Archive
    targets: tuple[str, ...]
    protocols: tuple[str, ...]
    """Those that the data allow, the default first: of `regions`, `rows`, `future` and `fixed`."""
    fixed_split: FixedSplit | None
    own_predictors: tuple[str, ...]
    """The user's own columns among the predictors, which the baselines do not get."""
    untested: dict[str, str]
    """Each protocol that the data do not allow, with the reason as a sentence."""
    left_out: LeftOut

    # The comparison of methods
    sample: pd.DataFrame
    """One row a target: `target`, `rows`, `events`, `rate`, `regions`, `flaring_regions`,
    `start`, `end`; the last four are missing for a table without regions and times."""
    skill: pd.DataFrame
    """`target`, `protocol`, `method`, `threshold`, and `acc`, `tss`, `hss`, each with `_std`."""
    scores: pd.DataFrame
    """`target`, `protocol`, `method`; `auc`, `bs`, `bss`, each with `_std`; `bss_low`,
    `bss_high`; `rank` by BSS; `behind`, the paired BSS difference from the first, with
    `behind_low`, `behind_high`; `tied`, true where that interval holds 0 (and for the first);
    `repeats`; `event_units`, the flaring regions of a typical test side, and `too_few_events`,
    where they allow no rank and no interval; for ML and statistics, the best `rival` of the other
    family and the paired `margin` over it, with its interval; `unconverged`, a count of splits;
    `shared_regions`, how many a typical split has on both sides; and `split_unknown`, for forecasts
    that may come from a model that saw the test rows. Those have no rank, and come last. The others
    go by falling BSS within each target and protocol."""
    pairs: pd.DataFrame
    """Every two methods, in both orders: `target`, `protocol`, `against`, `method`, and the
    method's `bss_difference`, `tss_difference` and `auc_difference`, each with its interval;
    `too_few_events`. TSS is at each training side's rate of flares."""
    candidates: pd.DataFrame | None = None
    """`target`, `protocol`, `candidate`, and the columns of `learn.ablation.summary`."""
    baselines: pd.DataFrame
    """The baselines' forecasts for each split's test rows: `protocol`, `method`, `repeat`, what
    names the row, `region`, `observed_<target>` and `p_<target>`."""
    unranked: pd.DataFrame | None = None
    """Methods that failed, and tables that lack rows: `target`, `protocol`, `method`, `reason`."""
    splits: pd.DataFrame
    """`protocol`, `repeat`, `side`, what names the row in `forecasts`, `region`, and
    `observed_<target>`."""
    decisions: pd.DataFrame
    """`target`, `protocol`, `method`, and `learn.decisions.decision_table` for a test side."""
    recommended: pd.DataFrame
    """The same with one row a method, at the rate of flares on each split's training side."""
    training_rates: dict[tuple[str, str], list[float]]
    """Those rates, by target and protocol."""
    value: pd.DataFrame
    """`target`, `protocol`, `method`, `cost_loss`, `relative_value` and its `_std`."""
    roc: pd.DataFrame
    """`target`, `protocol`, `method`, `pofd` (a fixed grid), `pod`, `threshold`, and `_std`s."""
    reliability: pd.DataFrame
    """`target`, `protocol`, `method`, `bin` (its centre; 20 bins, empty ones left out),
    `forecast`, `observed`, `observed_std`, `count` (test rows in a replication)."""
    ranking: pd.DataFrame | None = None
    """By composite index, if the paper's six methods are ranked: `target`, `protocol`, `rank`,
    `method`, `family`, `threshold`, `index`, `acc`, `tss`, `hss`."""
    shares: pd.DataFrame | None = None
    """Each family's share of the ranking's first `top` places, for every `top`: `target`,
    `protocol`, `top`, `percentile`, `family`, `share`. The paper quotes `top` = 21."""
    method_shares: pd.DataFrame | None = None
    """The same, with `method` in place of `family`."""
    tests: pd.DataFrame | None = None
    """The best of the paper's six methods against the second, at the thresholds where TSS and
    HSS peak: `target`, `protocol`, `metric` (`tss`, `hss`), `threshold`, `best`, `second`,
    `difference`, `p_value` (the paper's t-test), `difference_low`, `difference_high`, `tied`."""
    differences: pd.DataFrame
    """The paired BSS of `flarebook` minus that of every other `method` (`logit_history` has the
    same inputs): `target`, `protocol`, `method`, `difference`, `difference_low`,
    `difference_high`, `tied`, `too_few_events`."""
    choices: pd.DataFrame | None = None
    """What the tuned methods took: `target`, `protocol`, `method`, `candidate`, `repeats`."""
    parameters: pd.DataFrame
    """The settings used: `target`, `protocol`, `method`, `setting`, `value`, `tuned`."""
    published: pd.DataFrame
    """The paper's figures, from its own data, under `rows`: `target`, `method`, and `auc`, `bs`,
    `bss`, each with `_std`. Empty unless the window is the paper's."""
    published_skill: pd.DataFrame
    """Likewise: `target`, `times` (`all` or `midnight`), `method`, `threshold`, `acc`, `tss`,
    `hss`."""

    # The paper's further analyses. Those that need more fits leave out `future` and `fixed`.
    importance: pd.DataFrame
    """`target`, `predictor`, `fisher`, `gini` (shares that sum to 1); by falling `fisher`."""
    elimination: pd.DataFrame | None = None
    """Dropping the predictor of lowest Fisher score, step by step: `target`, `protocol`,
    `method`, `predictors` (how many are left), and `tss`, `hss` (each at its best threshold)
    and `bss`, each with `_std`."""
    learning: pd.DataFrame | None = None
    """Skill against sample size: `target`, `protocol`, `method`, `training_rows`, and `tss`,
    `hss`, `bss` as in `elimination`."""
    class_weights: pd.DataFrame | None = None
    """The SVM with weights on flares: `target`, `protocol`, `class_weight` (1, 2, 15, 20),
    `auc`, and `tss`, `hss`, `bss` as in `elimination`."""
    midnight: pd.DataFrame | None = None
    """Trained at full cadence, tested at 00:00 alone: `target`, `protocol`, `method`, and `auc`,
    `bs`, `bss`, `tss`, `hss` as in `elimination`."""
    midnight_skill: pd.DataFrame | None = None
    """The same rows at every threshold, as in `skill`."""
    tuning: pd.DataFrame | None = None
    """With `tune`, every candidate: `target`, `protocol`, `method`, `candidate` (its settings
    as text), `bs` (cross-validated), `chosen`."""

    # The whole archive, each row forecast by a model that never saw its region
    forecasts: pd.DataFrame
    """The rows of `archive.rows`, in order: `harpnum`, `time`, `noaa_ars`, `p_<target>`,
    `observed_<target>`, `rests_on`, `flags`. A ready table has `row` for what it lacks of the first
    three, and `t_rec` is the time as a table of records wrote it, if that was not UTC. A row of
    which nothing is known has no probability."""
    inputs: pd.DataFrame
    """The same rows: the forecaster's inputs, one column each, as `columns.describe` tells.
    Predictors are in their own units."""
    shap: dict[str, pd.DataFrame]
    """For each target, the same rows and columns as `inputs`, plus `base_value`. Each row sums
    to the log-odds of its `p_<target>`."""
    regions: pd.DataFrame | None = None
    """One row a HARP: `harpnum`, `noaa_ars`, `first_time`, `last_time`, `rows`, `flares`,
    `largest_flare` (a GOES class), `largest_flux`, `peak_p_<target>`, `flares_<target>`."""
    full_disk: pd.DataFrame | None = None
    """One row a day that has a region at 00:00: `date`, `regions`, `p_<target>` (a flare from any
    of them), `observed_<target>` (anywhere on the Sun), `covered_<target>` (from one of them)."""
    coverage: pd.DataFrame | None = None
    """One row a target, over the days of `full_disk`: `target`, `flares`,
    `covered_flares` (from a region in their day's forecast), `share`, and the daily forecast's
    `auc`, `bs`, `bss` against the whole Sun."""
    forecaster: Forecaster
    """Trained on the whole archive; `.save(path)` writes `downloads/solar-model.json`."""

    @property
    def protocol_labels(self) -> dict[str, str]:
        """What to call each protocol. A fixed split that shares regions says so in its name."""
        labels = {name: PROTOCOLS[name].label for name in self.protocols}
        if self.fixed_split and self.fixed_split.shared_regions:
            labels["fixed"] += " (regions on both sides)"
        return labels
