"""The models that are fitted to every curve.

To draw one: `rate = flux_unit * function(time - t_first, *parameters)`, at the times of the bins.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from flarebook.run.arrays import Bools, Floats


@dataclass(frozen=True)
class Model:
    label: str
    goodness: str
    """The column of its χ² test, in sigmas. A larger value is a worse fit."""
    parameters: tuple[str, ...]
    """The columns that `function` takes, in order, after the time."""
    function: Callable[..., Floats]


@dataclass(frozen=True)
class Fit:
    """One model's fits to a batch of curves, with values and errors in its parameters' order."""

    chi2: Floats
    values: list[Floats]
    errors: list[Floats]
    converged: Bools | bool = True


def constant(t: Floats, level: float) -> Floats:
    return np.full(len(t), level)


def linear(t: Floats, level: float, slope: float) -> Floats:
    return level + slope * t


def quadratic(t: Floats, level: float, slope: float, curvature: float) -> Floats:
    return level + slope * t + curvature * t**2


def exponential(t: Floats, level: float, amplitude: float, decay: float) -> Floats:
    return level + amplitude * np.exp(-t / decay)


def dip(t: Floats, centre: float, width: float, low: float, high: float) -> Floats:
    return high - (high - low) * np.exp(-0.5 * ((t - centre) / width) ** 2)


def periodic_dip(
    t: Floats, centre: float, width: float, low: float, high: float, period: float
) -> Floats:
    return dip(t - period * np.round((t - centre) / period), centre, width, low, high)


def eclipse(t: Floats, start: float, end: float, low: float, high: float) -> Floats:
    return np.where((start <= t) & (t < end), low, high)


def periodic_eclipse(
    t: Floats, start: float, end: float, low: float, high: float, period: float
) -> Floats:
    return np.where((t - start) % period < end - start, low, high)


def flare(
    t: Floats, level: float, amplitude: float, peak: float, decay: float, rise: float
) -> Floats:
    return level + amplitude * np.exp(-np.abs(t - peak) / np.where(t < peak, rise, decay))


def _model(label: str, function: Callable[..., Floats], columns: str) -> Model:
    goodness, *parameters = columns.split()
    return Model(label, goodness, tuple(parameters), function)


MODELS = {
    "constant": _model("Constant", constant, "CON_NSIGMA con_con"),
    "linear": _model("Linear", linear, "LIN_NSIGMA LIN_CON LIN_LIN"),
    "quadratic": _model("Quadratic", quadratic, "QU_NSIGMA QU_CON QU_LIN QU_QU"),
    "exponential": _model("Exponential", exponential, "exp_nsigma exp_con exp_amp exp_dt"),
    "dip": _model("Single dip", dip, "DIP1_NSIGMA DIP1_TMIN DIP1_DT DIP1_FLMIN DIP1_FLMAX"),
    "periodic_dip": _model(
        "Periodic dip", periodic_dip, "DIP_NSIGMA DIP_TMIN DIP_DT DIP_FLMIN DIP_FLMAX DIP_PER"
    ),
    "eclipse": _model("Single eclipse", eclipse, "EC1_NSIGMA EC1_TIN EC1_TFIN EC1_FLMIN EC1_FLMAX"),
    "periodic_eclipse": _model(
        "Periodic eclipse", periodic_eclipse, "EC_NSIGMA EC_T1 EC_T2 EC_FL1 EC_FL2 EC_PER"
    ),
    "flare": _model("Flare", flare, "FL_NSIGMA FL_CON FL_DFL FL_TMAX FL_DT FL_RT"),
}

F_TESTS = {
    "F_NSIGMA_LINCON": ("linear", "constant"),
    "F_NSIGMA_QUCON": ("quadratic", "constant"),
    "F_NSIGMA_QULIN": ("quadratic", "linear"),
    "F_NSIGMA_DIP1CON": ("dip", "constant"),
    "F_NSIGMA_DIPCON": ("periodic_dip", "constant"),
    "F_NSIGMA_DIP1DIP": ("periodic_dip", "dip"),
    "F_NSIGMA_EC1CON": ("eclipse", "constant"),
    "F_NSIGMA_ECCON": ("periodic_eclipse", "constant"),
    "F_NSIGMA_EC1EC": ("periodic_eclipse", "eclipse"),
    "F_NSIGMA_FLCON": ("flare", "constant"),
}
"""Each test's fuller model, and the simpler one nested in it."""


def error_name(parameter: str) -> str:
    """The column of a parameter's 1σ error."""
    return parameter + ("_ERR" if parameter.isupper() else "_err")
