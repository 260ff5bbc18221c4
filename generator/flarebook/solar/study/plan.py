"""The first part of the solar study: reading, labelling and splitting.

It runs before any fitting, so that faults in the input are reported within seconds.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.learn.splits import Split
from flarebook.run import disk
from flarebook.run.errors import InputError
from flarebook.run.progress import log, stage
from flarebook.run.provenance import LeftOut
from flarebook.solar.archive.assemble import Archive, load_archive
from flarebook.solar.forecast.region_inputs import inputs_of
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.candidates import check_candidates, load_candidates
from flarebook.solar.study.fixed_split import FixedSplit, fix_split
from flarebook.solar.study.input_tables import read_as_written, row_keys
from flarebook.solar.study.protocols import make_splits
from flarebook.solar.study.sample import Sample, comparison_sample, level_labels, scope_of

_ROWS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Plan:
    """Everything that the study and `dataset` need: the archive, the sample and its splits."""

    settings: SolarSettings
    seed: int
    archive: Archive
    inputs: pd.DataFrame
    levels: pd.DataFrame
    """What the forecaster learns from: whether each level of true flux was reached."""
    sample: Sample
    keys: pd.DataFrame
    """The `row_keys` of the whole archive."""
    candidates: pd.DataFrame
    """The predictors to try, for the whole archive."""
    splits: dict[str, list[Split]]
    fixed: FixedSplit | None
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
    written, candidates = read_as_written(settings), load_candidates(settings, archive)
    keys, fixed = row_keys(archive.rows, written), None
    left_out = archive.left_out + written.left_out + unsampled
    left_out += check_candidates(sample, candidates.loc[sample.rows.index])
    if settings.split:
        sampled = keys.loc[sample.rows.index]
        fixed, unsplit = fix_split(sample, sampled, settings.split, settings.history_hours, seed)
        splits, left_out = splits | {"fixed": [fixed.split]}, left_out + unsplit
        if fixed.caution:
            log.warning("%s", fixed.caution)
    return Plan(
        settings=settings,
        seed=seed,
        archive=archive,
        inputs=inputs,
        levels=levels,
        sample=sample,
        keys=keys,
        candidates=candidates,
        splits=splits,
        fixed=fixed,
        untested=untested,
        left_out=left_out,
    )


def _inputs(archive: Archive) -> pd.DataFrame:
    """Compute `inputs_of` in batches of whole regions, to limit the memory for a long archive."""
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
