"""Applying the user's edits: flares are added and rejected after the model has classified them.

The third action, `ignore`, is applied by the reader, which cuts that time out of the curve.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats
from flarebook.run.errors import InputError
from flarebook.run.progress import log
from flarebook.stellar.curves import ADD, REJECT, Curves
from flarebook.stellar.read.good_times import contains, union
from flarebook.stellar.search.given import measure_given

_NOTHING_REJECTED = "%s: no flare peaks from %.10g to %.10g s, so the edit rejects nothing."


class Edited(NamedTuple):
    excesses: pd.DataFrame
    """In order of curve and time, with their `probability` and their `origin`."""
    peaks: pd.DataFrame
    """Their column `excess` is the index of their row in `excesses`."""


def apply_edits(curves: Curves, excesses: pd.DataFrame, peaks: pd.DataFrame) -> Edited:
    """Edits overrule the model: an added flare gets the probability 1, and a rejected one 0."""
    excesses = excesses.assign(origin=pd.Series("found", excesses.index, dtype="str"))
    if curves.edits is None:
        return Edited(excesses, peaks)
    edited = curves.edits.curves_with(ADD, REJECT)
    tables = [Edited(excesses[~excesses["curve"].isin(edited)], peaks)]
    free_index = len(excesses)
    for index in edited.tolist():
        own = excesses[excesses["curve"] == index]
        for span in curves.edits.spans(index, REJECT):
            is_rejected = peak_in(own, span[None])
            own.loc[is_rejected, ["probability", "origin"]] = 0.0, "rejected"
            if not is_rejected.any():
                log.warning(_NOTHING_REJECTED, curves.info["curve_id"][index], *span)
        if len(added := curves.edits.spans(index, ADD)):
            own, new, new_peaks = _with_added(curves.take([index]), own, added)
            new = new.assign(curve=index).set_axis(new.index + free_index)
            new_peaks = new_peaks.assign(curve=index, excess=new_peaks["excess"] + free_index)
            tables.append(Edited(new, new_peaks))
            free_index = new.index.max() + 1
        tables.append(Edited(own, peaks[:0]))
    rows = pd.concat([each.excesses for each in tables]).sort_values(["curve", "t_peak"])
    of_peaks = pd.concat([each.peaks for each in tables], ignore_index=True)
    place = rows.index.get_indexer(of_peaks["excess"])
    return Edited(rows.reset_index(drop=True), of_peaks.assign(excess=place)[place >= 0])


def peak_in(excesses: pd.DataFrame, spans: Floats) -> Bools:
    """For each excess, whether it peaks in any of these rows of start and stop."""
    return contains(union([spans]), excesses["t_peak"].to_numpy())


def _with_added(
    curve: Curves, found: pd.DataFrame, added: Floats
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Add flares to one curve. Returns the unchanged excesses, the new or shortened ones, and the
    peaks of the latter.

    An excess that reaches into an added flare is shortened, so that no photon counts twice.
    """
    found = found[~peak_in(found, added)]
    # Limit each remaining excess to the time between the added flares on either side of its peak.
    after = added[:, 0].searchsorted(found["t_peak"])
    start = np.maximum(found["t_start"], np.append(-np.inf, added[:, 1])[after])
    stop = np.minimum(found["t_end"], np.append(added[:, 0], np.inf)[after])
    is_cut = (start > found["t_start"]) | (stop < found["t_end"])
    origin = found["origin"].mask(is_cut & (found["origin"] == "found"), "shortened")
    neighbours = found[["probability"]].assign(
        start=start, stop=stop, origin=origin, is_changed=is_cut
    )
    given = pd.DataFrame(added, columns=["start", "stop"])
    given = given.assign(probability=1.0, origin="added", is_changed=True)
    spans = pd.concat([neighbours, given]).sort_values("start", ignore_index=True)
    is_added = (spans["origin"] == "added").to_numpy()
    measured = measure_given(curve, spans[["start", "stop"]].to_numpy(), is_added)
    if measured is None or is_added[measured[0].index].sum() < len(added):
        cause = f"curve {curve.info['curve_id'][0]} has too few bins or counts for what is added"
        raise InputError("edits", cause, "Remove those rows, or give finer bins")
    new, peaks = measured
    new = new.join(spans[["probability", "origin"]])[spans["is_changed"][new.index]]
    return found[~is_cut], new, peaks[peaks["excess"].isin(new.index)]
