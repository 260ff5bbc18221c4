"""The size of a flare in a frequency distribution: its energy, or else its fluence."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.stellar.curves import UNKNOWN_UNIT
from flarebook.stellar.listing.energetics import luminosity_factor, missing_for_energy

Size = Literal["energy", "fluence"]


@dataclass(frozen=True)
class SizeScale:
    """How the fluences of a sample are converted to sizes."""

    size: Size
    unit: str
    """The unit of the curves' rates, if the size is a fluence."""
    per_fluence: pd.Series
    """For each curve, the size of a flare of unit fluence; NaN if it has no such size."""
    left_out: LeftOut


def _searched_seconds(listing: pd.DataFrame) -> Floats:
    return listing["exposure"].where(listing["unmeasured"] == "", 0).to_numpy(float)


def choose_size(listing: pd.DataFrame, size: Size | None = None) -> tuple[Size, str]:
    """The size to use, and a sentence that explains a fallback to fluence.

    The default is energy, if curves with a known energy scale have most of the exposure.
    """
    covered, missing = _searched_seconds(listing), missing_for_energy(listing)
    if size == "energy" and (missing != "").all():
        cause = f"no curve gives an energy: they lack {missing.mode()[0]}"
        raise InputError("size", cause, "Give that in a sources table, or ask for fluence")
    if size is not None:
        return size, ""
    if (missing == "").all() or covered @ (missing == "") > covered.sum() / 2:
        return "energy", ""
    lacking = missing[missing != ""].mode()[0]
    return "fluence", f"Sizes are fluences, since energies need {lacking} in a sources table."


def size_scale(listing: pd.DataFrame, size: Size) -> SizeScale:
    """Curves without an energy are left out of a distribution in energy. A distribution in
    fluence keeps only the curves in the unit that has the most exposure."""
    if size == "energy":
        missing = missing_for_energy(listing)
        left_out = [
            omission
            for lacking, count in missing[missing != ""].value_counts().items()
            for omission in rows_left_out("curves", f"an energy needs its {lacking}", count)
        ]
        return SizeScale(size, UNKNOWN_UNIT, luminosity_factor(listing)[0], left_out)
    units = listing.reindex(columns=["unit"])["unit"].fillna(UNKNOWN_UNIT).to_numpy()
    unit = str(pd.Series(_searched_seconds(listing)).groupby(units).sum().idxmax())
    reason = f"its unit differs from that of most ({unit or 'none stated'}), and so its fluences"
    left_out = rows_left_out("curves", reason, np.sum(units != unit))
    return SizeScale(size, unit, pd.Series(1.0, listing.index).where(units == unit), left_out)
