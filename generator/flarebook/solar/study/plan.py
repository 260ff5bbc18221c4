"""The quick part of the solar study: reading, labelling and splitting, which find every fault."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.learn.splits import Split
from flarebook.run import disk
from flarebook.run.errors import InputError
from flarebook.run.progress import stage
from flarebook.run.provenance import LeftOut
from flarebook.solar.archive.assemble import Archive, load_archive
from flarebook.solar.forecast.region_inputs import inputs_of
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.protocols import make_splits
from flarebook.solar.study.sample import Sample, comparison_sample, level_labels, scope_of

_ROWS_AT_ONCE = 200_000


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
    inputs, levels = _inputs(archive), level_labels(archive, settings)
    sample, unsampled = comparison_sample(archive, scope, inputs, levels, settings, source)
    splits, untested = make_splits(sample, settings.repeats, seed, tuning=settings.tune)
    if len(set(sample.groups)) < 2 or not splits:
        cause = "the sample has too few regions to forecast one from the others"
        raise InputError(source, cause, "Give more regions, or widen `start` and `end`")
    left_out = archive.left_out + unsampled
    return Plan(settings, seed, archive, inputs, levels, sample, splits, untested, left_out)


def _inputs(archive: Archive) -> pd.DataFrame:
    """`inputs_of`, some whole regions at a time, since those of many years outgrow memory."""
    rows = archive.rows
    regions = rows.get("harpnum", rows.index)
    starts = np.unique(regions.searchsorted(regions.take(range(0, len(rows), _ROWS_AT_ONCE))))
    if len(starts) < 2:
        return inputs_of(archive)
    table = None
    for places in np.split(np.arange(len(rows)), starts[1:]):
        inputs = inputs_of(replace(archive, rows=rows.take(places).reset_index(drop=True)))
        table = table or disk.SpooledTable(inputs.columns, len(rows))
        table.put(places, inputs)
    assert table is not None
    return table.table(rows.index)
