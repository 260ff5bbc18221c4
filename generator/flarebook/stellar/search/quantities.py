"""The quantities by which an excess is judged. `declarations.QUANTITIES` defines each in words."""

import numpy as np
from scipy.special import expit

from flarebook.run.arrays import Bools, Floats
from flarebook.stellar.curves import offsets_of
from flarebook.stellar.numerics.compiled import Records
from flarebook.stellar.numerics.scaled import Segments
from flarebook.stellar.search.shape_columns import FittedShapes
from flarebook.stellar.search.statistics import log_false_alarms

# The variance of ln(decay / rise) among real flares. With it, a ratio that the data leave open is
# drawn toward 1.
_ASYMMETRY_SPREAD = 0.3
# Where the background was subtracted, about this share of its rise may be left in the curve.
_LEFT_AFTER_SUBTRACTION = 0.2
# Another excess counts as sharp in full at twice this many times its nearby scatter.
_SHARP_SNR = 4.0
# Another excess counts as half at this many false alarms, and adds at most this to the strength.
_HALF_FALSE_ALARMS, _MOST_STRENGTH = 0.05, 30.0
_LEAST_LOG_FALSE_ALARMS = -300.0


def quantities(
    shapes: FittedShapes, excesses: Records, around: Records, holds_background: Bools
) -> dict[str, Floats]:
    """`holds_background` says for each curve that no background was subtracted from it."""
    cells, curve = shapes.cells, shapes.curve
    of_curve = Segments(offsets_of(np.bincount(curve)))

    def of_others(values: Floats) -> Floats:
        return np.maximum(of_curve.spread(of_curve.sum(values)) - values, 0.0)

    counts = cells.each.sum(cells.rows["counts"])
    chance = log_false_alarms(excesses["significance"], cells.each.sizes[curve], counts[curve])
    error = around["core_error"]
    height = np.maximum(around["core_height"], 0.1 * error)
    photon_sigma = np.sqrt(excesses["plateau_delta_cstat"])
    local_snr = photon_sigma * error / np.fmax(around["scatter"], error)
    is_real = expit(np.log(10) * (np.log10(_HALF_FALSE_ALARMS) - chance))

    level = np.maximum(shapes.cell["level"], np.sqrt(shapes.cell["level_variance"]))
    fluence = np.maximum(excesses["fluence"], height * around["core_seconds"])
    duration = fluence / np.maximum(excesses["height"], height)
    asymmetry_variance = shapes.error(0, 0, -1, 1) ** 2 + _ASYMMETRY_SPREAD
    background_share = np.where(holds_background[curve], 1.0, _LEFT_AFTER_SUBTRACTION)
    return {
        "log_false_alarms": np.maximum(chance, _LEAST_LOG_FALSE_ALARMS),
        "red_noise_significance": _signed_root(excesses["red_noise_gain"]),
        "local_snr": local_snr,
        "peak_ratio": 1 + np.maximum(excesses["height"], 0) / level,
        "effective_duration": duration,
        "duration_share": duration / cells.each.sum(cells.rows["seconds"])[curve],
        "asymmetry": np.log(shapes.decay / shapes.rise) / (1 + asymmetry_variance),
        "shape_preference": _signed_root(shapes.records["delta_cstat"] - photon_sigma**2),
        "raggedness": around["dip_depth"] / height,
        "edge_height": np.nan_to_num(around["edge_offset"] / height),
        "background_growth": np.nan_to_num(around["background_rise"] / height) * background_share,
        "level_wander": np.maximum(photon_sigma, 0.1) / np.maximum(excesses["significance"], 0.1),
        "change_variance": excesses["change_variance"],
        "other_strength": np.sqrt(of_others(np.clip(-chance, 0, _MOST_STRENGTH))),
        "other_sharp": of_others(is_real * np.clip(local_snr / _SHARP_SNR - 1, 0, 1)),
    }


def _signed_root(values: Floats) -> Floats:
    return np.sign(values) * np.sqrt(np.abs(values))
