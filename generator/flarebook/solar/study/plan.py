"""The quick part of the solar study: reading, labelling and splitting, which find every fault."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flarebook.learn.splits import Split
from flarebook.run.errors import InputError
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut
from flarebook.solar.archive import Archive, load_archive
from flarebook.solar.inputs import inputs_of
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.protocols import make_splits
from flarebook.solar.study.sample import Sample, comparison_sample, level_labels, scope_of


@dataclass(frozen=True)
class Plan:
    """The archive, read and found fit for the study, which has not yet begun."""

    settings: SolarSettings
    seed: int
    archive: Archive
    inputs: pd.DataFrame
    levels: pd.DataFrame
    """What the forecaster learns from: whether each level of true flux was reached."""
    sample: Sample
    splits: dict[str, list[Split]]
    untested: dict[str, str]
    left_out: LeftOut


@stage("Solar: reading and labelling")
def plan_study(settings: SolarSettings, *, seed: int, simulated: bool) -> Plan:
    archive = load_archive(settings)
    scope = scope_of(archive, settings, simulated=simulated)
    source = Path((settings.sharp or settings.magnetograms)[0])
    inputs, levels = inputs_of(archive), level_labels(archive, settings)
    sample, unsampled = comparison_sample(archive, scope, inputs, levels, settings, source)
    splits, untested = make_splits(sample, settings.repeats, seed, tuning=settings.tune)
    if len(set(sample.groups)) < 2 or not splits:
        cause = "the sample has too few regions to forecast one from the others"
        raise InputError(source, cause, "Give more regions, or widen `start` and `end`")
    left_out = archive.left_out + unsampled
    return Plan(settings, seed, archive, inputs, levels, sample, splits, untested, left_out)
