"""The whole disk's chances in each window, at any moments."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.solar.archive import gaps
from flarebook.solar.archive.grades import levels_at
from flarebook.solar.archive.observations import Observations
from flarebook.solar.forecast.disk_inputs import DiskData, is_oddly_silent
from flarebook.solar.forecast.forecaster import EARLIER_ACTIVITY
from flarebook.solar.forecast.now_model import DAYS_AHEAD, TARGETS, WINDOWS, NowModel, chance_of
from flarebook.solar.forecast.outlook import models_chosen

_COLUMNS = pd.MultiIndex.from_product([WINDOWS, [f"p_{target}" for target in TARGETS]])
_DECIDING = (max(WINDOWS), "p_m1")


def disk_now(model: NowModel, seen: Observations, times: pd.Series) -> pd.DataFrame:
    """A row for each `time` and `window_hours`: the chances, `rests_on` and `limb_share`.

    Where the flare list is in doubt, it is read in more ways than one, and the reading with the
    highest chance of an M flare is used. So missing flares do not pass for a quiet Sun.
    """
    seen = replace(seen, archive=None)
    data = DiskData(seen, times)
    chances, facts = _by_best_model(model, data, model.disk)
    readings = []
    is_thin = is_oddly_silent(seen, times) | gaps.lacks_small_flares(seen.listed, times)
    if is_thin.any():
        without_flares = [name for name in model.disk if "flares" not in name]
        readings.append(_by_best_model(model, DiskData(seen, times[is_thin]), without_flares))
    if (is_near := gaps.has_gap(seen.listed, times)).any():
        with_flares = [name for name in model.disk if "flares" in name]
        raised, told = _by_best_model(model, DiskData(seen.bridged(), times[is_near]), with_flares)
        told["rests_on"] = told["rests_on"].str.replace("flares", EARLIER_ACTIVITY)
        readings.append((raised, told))
    for other, told in readings:
        so_far = chances.loc[other.index, _DECIDING].fillna(0)
        rows = other.index[other[_DECIDING] > so_far]
        chances.loc[rows], facts.loc[rows] = other.loc[rows], told.loc[rows]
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
