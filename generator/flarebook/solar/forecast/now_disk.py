"""The whole disk's chances in each window, at any moments."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.solar.archive import gaps
from flarebook.solar.archive.grades import levels_at
from flarebook.solar.archive.observations import Observations
from flarebook.solar.forecast.disk_inputs import DiskData, has_unexplained_silence
from flarebook.solar.forecast.forecaster import EARLIER_ACTIVITY
from flarebook.solar.forecast.now_model import DAYS_AHEAD, TARGETS, WINDOWS, NowModel, chance_of
from flarebook.solar.forecast.outlook import models_chosen

_COLUMNS = pd.MultiIndex.from_product([WINDOWS, [f"p_{target}" for target in TARGETS]])
_DECIDING = (max(WINDOWS), "p_m1")


def disk_now(model: NowModel, observations: Observations, times: pd.Series) -> pd.DataFrame:
    """A row for each `time` and `window_hours`: the chances, `rests_on` and `limb_share`.

    Where flares may be missing from the list, up to two more forecasts are made: one without the
    list, and one from `Observations.bridged`. That with the highest chance of M1+ in 24 hours is
    issued, so that missing flares are not mistaken for a quiet Sun.
    """
    observations = replace(observations, archive=None)
    data = DiskData(observations, times)
    chances, facts = _by_best_model(model, data, model.disk)
    alternatives = []
    is_thin = has_unexplained_silence(observations, times) | gaps.lacks_small_flares(
        observations.listed, times
    )
    if is_thin.any():
        without_flares = [name for name in model.disk if "flares" not in name]
        alternatives.append(
            _by_best_model(model, DiskData(observations, times[is_thin]), without_flares)
        )
    if (is_near := gaps.has_gap(observations.listed, times)).any():
        with_flares = [name for name in model.disk if "flares" in name]
        raised, other_facts = _by_best_model(
            model, DiskData(observations.bridged(), times[is_near]), with_flares
        )
        other_facts["rests_on"] = other_facts["rests_on"].str.replace("flares", EARLIER_ACTIVITY)
        alternatives.append((raised, other_facts))
    for other, other_facts in alternatives:
        so_far = chances.loc[other.index, _DECIDING].fillna(0)
        rows = other.index[other[_DECIDING] > so_far]
        chances.loc[rows], facts.loc[rows] = other.loc[rows], other_facts.loc[rows]
    tables = (chances[window].join(facts).assign(window_hours=window) for window in WINDOWS)
    return pd.concat((table.assign(time=times) for table in tables), ignore_index=True)


def _by_best_model(
    model: NowModel, data: DiskData, among: Collection[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The chances by window and class, and the other columns, at each time of issue."""
    chosen = models_chosen(data, among)
    chances = pd.DataFrame(np.nan, chosen.index, _COLUMNS)
    facts = chosen.to_frame("rests_on").assign(limb_share=np.nan)
    for name in set(chosen) - {""}:
        rows = chosen == name
        inputs = data.inputs_ahead(name, model.regions, [DAYS_AHEAD])[0][rows]
        levels = [levels_at(target, data.issues[rows]) for target in TARGETS]
        chances[rows] = np.column_stack(
            [chance_of(model.disk[name][window], inputs, at) for window in WINDOWS for at in levels]
        )
        if model.limb and "summary" in name:
            if "flares" in name:
                inputs = inputs.join(data.flares.at_limb(DAYS_AHEAD))
            facts.loc[rows, "limb_share"] = chance_of(model.limb, inputs)
    return chances, facts
