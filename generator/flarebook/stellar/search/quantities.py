"""The quantities by which an excess is judged. None depends on the unit of flux."""

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import offsets_of
from flarebook.stellar.numerics.compiled import Records
from flarebook.stellar.numerics.scaled import Scaled, Segments
from flarebook.stellar.search.shape_columns import FittedShapes
from flarebook.stellar.search.statistics import log_false_alarms


def quantities(
    bins: Scaled, shapes: FittedShapes, excesses: Records, around: Records
) -> dict[str, Floats]:
    cells, curve = shapes.cells, shapes.curve
    of_curve = Segments(offsets_of(np.bincount(curve)))
    error = around["core_error"]
    height = np.maximum(around["core_height"], 0.1 * error)
    sig = excesses["significance"]
    chance = log_false_alarms(
        sig, cells.each.sizes[curve], cells.each.sum(cells.rows["counts"])[curve]
    )
    asym = np.log(shapes.decay / shapes.rise)
    weight = 1 / (shapes.error(0, 0, -1, 1) ** 2 + 0.3)
    evidence = np.maximum(shapes.records["delta_cstat"], 1e-3)
    level = np.maximum(shapes.cell["level"], np.sqrt(shapes.cell["level_variance"]))
    strong = 1 / (1 + 10.0 ** np.minimum(chance + 1.3, 30))
    others = lambda v: of_curve.spread(of_curve.sum(v)) - v
    fluence = np.maximum(excesses["fluence"], height * around["core_seconds"])
    duration = fluence / np.maximum(excesses["height"], height)
    span = cells.each.sum(cells.rows["seconds"])[curve]
    level_mean = cells.each.mean(cells.rows["level"], cells.rows["seconds"])
    core_ratio = np.maximum(sig, 0.1) / np.sqrt(np.maximum(excesses["plateau_delta_cstat"], 1e-2))
    poisson = np.sqrt(excesses["plateau_delta_cstat"]) * error / height

    def over(scatter):
        return height * poisson / np.fmax(scatter, error)

    diff = evidence - excesses["plateau_delta_cstat"]
    return {
        "log_false_alarms": np.maximum(chance, -300),
        "significance": sig,
        "photon_sigma": np.sqrt(evidence),
        "local_snr": over(around["local_scatter"]),
        "local_rms_snr": over(around["local_rms"]),
        "far_snr": over(around["far_scatter"]),
        "source_snr": (around["core_rate"] - around["median"])
        * poisson
        / np.fmax(around["spread"], error),
        "above_upper": (around["core_rate"] - around["upper"]) / height,
        "local_noise": np.fmax(around["local_rms"], error) / error,
        "far_noise": np.fmax(around["far_scatter"], error) / error,
        "wander": core_ratio,
        "peak_ratio": 1 + np.maximum(excesses["height"], 0) / level,
        "effective_duration": duration,
        "duration_bins": duration / shapes.width,
        "duration_share": duration / span,
        "asymmetry": asym * weight / (weight + 1),
        "asymmetry_sigma": asym * np.sqrt(weight),
        "rise_time": shapes.rise + shapes.width / 4,
        "brightest_bin_share": np.minimum(shapes.records["best_cell_delta_cstat"] / evidence, 1),
        "shape_sigma": np.sign(diff) * np.sqrt(np.abs(diff)),
        "shape_gain": diff / (evidence + 20),
        "misfit": excesses["misfit"] / fluence,
        "level_change": (around["after"] - around["before"]) / height,
        "dip": np.maximum(-(around["lowest_nearby"] + 2.5 * error) / height, 0),
        **{n: np.sign(excesses[n]) * np.sqrt(np.abs(excesses[n])) for n in ("red_noise_gain",)},
        "n_peaks_": excesses["n_peaks"] * 1.0,
        "returned": np.abs(around["after"]) / height,
        "edge": np.maximum(np.abs(around["after"]), np.abs(around["before"])) / height,
        "decay_time": shapes.decay + shapes.width / 4,
        "rise_bins": shapes.rise / shapes.width + 0.25,
        **{n: excesses[n] for n in ("memory", "jitter", "power")},
        "other_strength": np.sqrt(np.maximum(others(np.clip(-chance, 0, 30)), 0)),
        "other_gain": np.sqrt(np.maximum(others(np.clip(excesses["red_noise_gain"] - 10, 0, 100)), 0)),
        "other_count": others(np.clip((excesses["red_noise_gain"] - 8) / 16, 0, 1)),
        "bin_error": np.sqrt(np.abs(shapes.cell["level"] * shapes.cell["exposure"] + shapes.cell["pedestal"]) + 1) / shapes.cell["exposure"] / level,
        "close_snr": over(around["close_rms"]),
        "roughness": around["roughness"] / height,
        "low_snr": over(around["quiet_rms"]),
        "frac_rms": np.sqrt(np.maximum(around["spread"] ** 2 - error**2, 0)) / level,
        "frac_scatter": np.sqrt(np.maximum(around["far_scatter"] ** 2 - error**2, 0)) / level,
        "seen_before": around["seen_before"].round(3),
        "seen_after": around["seen_after"].round(3),
        "seen": np.minimum(around["seen_after"], around["seen_before"]).round(3),
        "background_growth": np.nan_to_num(around["background_rise"] / height)
        * np.where(bins.is_plain[curve], 1, 0.2),
        "repetition": np.clip(around["repetition"] / height, 0, 1),
        "skewness": around["skewness"],
        "other_excesses": others(strong),
        "other_asymmetry": others(strong * asym * weight)
        / np.sqrt(np.maximum(others(strong * weight), 0) + 1),
        "other_sharp": others(strong * np.clip(over(around["local_rms"]) - 4, 0, 4) / 4),
        "dispersion": cells.dispersion[curve],
    }
