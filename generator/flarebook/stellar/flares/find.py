"""From curves to the table of single flares."""

import math

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.features.least_squares import CHI2, covariance, error_of
from flarebook.stellar.features.measure import why_unmeasured
from flarebook.stellar.features.scaled import scale
from flarebook.stellar.features.variability import oddest_window
from flarebook.stellar.flares.declarations import FLARE_COLUMNS
from flarebook.stellar.flares.decompose import Decomposition, decompose, threshold
from flarebook.stellar.flares.flare import EDGE, Flare

PARSEC_CM = 3.0856775814913673e18
# A box catches three quarters of a flare's χ², so below this share no fit can reach the threshold.
_WORTH_FITTING = 0.5
_GAP = 1.5  # bins between two centres
_MOMENTS = ("t_start", "t_peak", "t_end")
_MEASURED = (*_MOMENTS, "amplitude", "rise", "decay", "fluence")
_FOUND = (*_MEASURED, *(f"{name}_err" for name in _MEASURED), "baseline", "significance")


def find_flares(curves: Curves) -> pd.DataFrame:
    """One row a flare, in order of curve and time: `curve_id`, `FLARE_COLUMNS` and `flags`.

    A flare also carries the flags that reading gave its curve.
    """
    curves = curves.take(np.flatnonzero(why_unmeasured(curves) == ""))
    scaled = scale(curves)
    sigma, _ = oddest_window(scaled)
    of_curve = curves.info.reindex(columns=["flags"], fill_value="")["flags"].fillna("")
    owners, rows, flags = [], [], []
    for index in np.flatnonzero(sigma**2 > _WORTH_FITTING * threshold(curves.n_bins)):
        parts = decompose(scaled, int(index))
        for flare in parts.flares:
            if not _is_step(parts, flare):
                owners.append(index)
                rows.append(_measure(parts, flare))
                flags.append(",".join(filter(None, [of_curve[index], *_flags(parts, flare)])))

    table = pd.DataFrame(np.reshape(rows, (-1, len(_FOUND))), columns=_FOUND)
    step, unit = scaled.bin_seconds[owners], scaled.flux_unit[owners]
    for name in _MEASURED:
        factor = {"amplitude": unit, "fluence": unit * step}.get(name, step)
        table[name] *= factor
        table[f"{name}_err"] *= factor
    table["baseline"] *= unit
    for name in _MOMENTS:
        table[name] += scaled.t_first[owners]

    info = curves.info.iloc[owners].reset_index(drop=True)
    known = info.reindex(columns=["mjd_zero", "flux_factor", "distance"]).astype(float)
    table["mjd_peak"] = known["mjd_zero"] + table["t_peak"] / DAY
    distance = known["distance"].where(known["distance"] > 0) * PARSEC_CM
    to_energy = 4 * np.pi * distance**2 * known["flux_factor"]
    table["energy"], table["energy_err"] = (
        table["fluence"] * to_energy,
        table["fluence_err"] * to_energy,
    )
    table["curve_id"] = info["curve_id"]
    table["flare_number"] = table.groupby("curve_id").cumcount() + 1
    table["flags"] = pd.Series(flags, dtype="str")
    return table[["curve_id", *FLARE_COLUMNS, "flags"]]


def _is_step(parts: Decomposition, flare: Flare) -> bool:
    """Whether the flux stays up on one side, as it does after an eclipse or a change of state.

    Where the observation cuts a side short, the whole curve stands in for it.
    """
    t, at = parts.t, parts.nearest(flare.peak)
    rest = parts.y - parts.flaring + flare.at(t)
    height = float(flare.at(t[at : at + 1])[0])
    top = parts.baseline[at] + height
    length = max(flare.end - flare.start, 5.0)
    sides = (
        (flare.rise, flare.peak - t[0], flare.start - length, flare.start),
        (flare.decay, t[-1] - flare.peak, flare.end, flare.end + length),
    )
    for time_scale, seen, first, last in sides:
        flank = rest[slice(*t.searchsorted([first, last]))]
        if time_scale > max(parts.span / 2, 1.5 * seen) and seen > max(4.0, parts.span / 10):
            return True
        if np.median(flank if len(flank) >= 3 else parts.y) > top - 0.3 * height:
            return True
    return False


def _measure(parts: Decomposition, flare: Flare) -> Floats:
    """The values of `_FOUND`, in bins and in units of the mean."""
    t, at = parts.t[flare.bins], parts.nearest(flare.peak)
    excess = max(parts.noise.excess, flare.fit[CHI2] / max(len(t) - 5, 1))
    # Where the bins do not resolve the rise, these widths are all that is known of the flare.
    widths = [2 * flare.amplitude, 0.5 + 2 * flare.rise + abs(parts.t[at] - flare.peak), 2.0, 2.0]
    bounds = np.array([[np.zeros(4), widths]])
    spread = covariance(flare.fit[None], flare.gram[None] / excess, bounds)[0, 1:, 1:]

    since = t - flare.peak
    rising, falling = flare.flux * (since < 0) / flare.rise, flare.flux * (since >= 0) / flare.decay
    fluence = flare.flux.sum()
    # Each value, and its gradient in amplitude, peak, log decay and log rise.
    measured = {
        "t_start": (max(flare.start, parts.t[0] - 0.5), [0, 1, 0, -EDGE * flare.rise]),
        "t_peak": (flare.peak, [0, 1, 0, 0]),
        "t_end": (min(flare.end, parts.t[-1] + 0.5), [0, 1, EDGE * flare.decay, 0]),
        "amplitude": (flare.amplitude, [1, 0, 0, 0]),
        "rise": (flare.rise, [0, 0, 0, flare.rise]),
        "decay": (flare.decay, [0, 0, flare.decay, 0]),
        "fluence": (
            fluence,
            [fluence / flare.amplitude, (falling - rising).sum(), falling @ since, -rising @ since],
        ),
    }
    values, gradients = zip(*(measured[name] for name in _MEASURED), strict=True)
    errors = error_of(np.array(gradients), spread)
    return np.array([*values, *errors, parts.baseline[at], math.sqrt(flare.gain)])


def _flags(parts: Decomposition, flare: Flare) -> list[str]:
    t = parts.t[flare.bins]
    in_gap = (np.diff(t) > _GAP) & (t[:-1] + 0.5 < flare.end) & (t[1:] - 0.5 > flare.start)
    raised = {
        "cut_start": flare.start < parts.t[0],
        "cut_end": flare.end > parts.t[-1],
        "cut_by_gap": in_gap.any(),
        "single_bin": flare.flux.max() > 0.8 * flare.flux.sum(),
    }
    return [name for name, is_raised in raised.items() if is_raised]
