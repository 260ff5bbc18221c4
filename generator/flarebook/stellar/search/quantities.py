"""The quantities by which an excess is judged. `declarations.QUANTITIES` defines each in words."""

import numpy as np
from scipy.special import expit

from flarebook.run.arrays import Floats
from flarebook.stellar.numerics.compiled import Records
from flarebook.stellar.search.shape_columns import FittedShapes
from flarebook.stellar.search.statistics import log_false_alarms

# The variance of ln(decay / rise) among real flares. With it, a ratio that the data leave open is
# drawn toward 1.
_ASYMMETRY_SPREAD = 0.3
# A background that rises by less than this share of an excess is flat. It then counts as an unknown
# one does, or the model would learn which surveys give a background.
_FLAT_BACKGROUND = 0.15
# Another excess counts as half a flare at any one of these values.
_HALF_FALSE_ALARMS, _HALF_RED_NOISE_SIGMA, _HALF_RAGGEDNESS, _HALF_PERIODICITY = 0.05, 4, 0.05, 0.6
# A few flares show that a source flares. Hundreds must not make a flare of every chance excess.
_MOST_OTHER_FLARES = 5
_LEAST_LOG_FALSE_ALARMS = -300.0


def quantities(shapes: FittedShapes, excesses: Records, around: Records) -> dict[str, Floats]:
    cells, curve = shapes.cells, shapes.curve
    counts = cells.each.sum(cells.rows["counts"])
    chance = log_false_alarms(excesses["significance"], cells.each.sizes[curve], counts[curve])
    error = around["core_error"]
    height = np.maximum(around["core_height"], 0.1 * error)
    photon_sigma = np.sqrt(excesses["plateau_delta_cstat"])
    local_snr = photon_sigma * error / np.fmax(around["scatter"], error)

    level = np.maximum(shapes.cell["level"], np.sqrt(shapes.cell["level_variance"]))
    fluence = np.maximum(excesses["fluence"], height * around["core_seconds"])
    duration = fluence / np.maximum(excesses["height"], height)
    asymmetry_variance = shapes.error(0, 0, -1, 1) ** 2 + _ASYMMETRY_SPREAD
    background_growth = around["background_rise"] / height
    red_noise_sigma = _signed_root(excesses["red_noise_gain"])
    raggedness = around["dip_depth"] / height
    # Soft limits, so that a small change of a curve makes a small change of its probabilities.
    is_clear = (
        expit(np.log(10) * (np.log10(_HALF_FALSE_ALARMS) - chance))
        * expit(2 * (red_noise_sigma - _HALF_RED_NOISE_SIGMA))
        * np.clip(1 - raggedness / (2 * _HALF_RAGGEDNESS), 0, 1)
        * expit(15 * (_HALF_PERIODICITY - excesses["periodicity"]))
    )
    return {
        "log_false_alarms": np.maximum(chance, _LEAST_LOG_FALSE_ALARMS),
        "red_noise_significance": red_noise_sigma,
        "local_snr": local_snr,
        "peak_ratio": 1 + np.maximum(excesses["height"], 0) / level,
        "effective_duration": duration,
        "duration_share": duration / cells.each.sum(cells.rows["seconds"])[curve],
        "asymmetry": np.log(shapes.decay / shapes.rise) / (1 + asymmetry_variance),
        "shape_preference": _signed_root(shapes.records["delta_cstat"] - photon_sigma**2),
        "raggedness": raggedness,
        "edge_height": np.nan_to_num(around["edge_offset"] / height),
        "background_growth": np.where(background_growth > _FLAT_BACKGROUND, background_growth, 0.0),
        "level_wander": np.maximum(photon_sigma, 0.1) / np.maximum(excesses["significance"], 0.1),
        "change_variance": excesses["change_variance"],
        "periodicity": excesses["periodicity"],
        "other_flares": np.clip(
            np.bincount(curve, is_clear)[curve] - is_clear, 0, _MOST_OTHER_FLARES
        ),
    }


def _signed_root(values: Floats) -> Floats:
    return np.sign(values) * np.sqrt(np.abs(values))
