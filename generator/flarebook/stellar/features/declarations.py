"""The name, label and meaning of every column that `measure` gives.

The paper's 108 features are in capitals. Fluxes are in units of the curve's own mean, and times
are seconds since its first bin.
"""

from collections.abc import Iterator
from dataclasses import replace

from flarebook.io.columns import Column, Flag, by_name
from flarebook.stellar.features.models import F_TESTS, MODELS, error_name
from flarebook.stellar.numerics.measurable import MIN_BINS

VARIABLE_SIGMA = 5.0
MULTIPLES = (1, 3, 5)
"""How many errors, or median deviations, the time fractions count from."""
PERCENTILES = {
    f"FLUX_P{percent:02g}".replace(".", "_"): percent
    for percent in (5, 10, 17.5, 25, 32.5, 40, 50, 60, 67.5, 75, 82.5, 90, 95)
}

FLAGS = {
    flag.name: flag
    for flag in (
        Flag("no_data", "No bin has both exposure and a value."),
        Flag("too_short", f"Fewer than {MIN_BINS} bins were measured: too few to fit."),
        Flag("no_counts", "Every bin is zero."),
        Flag("fit_unconverged", "A fit was still improving when it ran out of steps."),
    )
}

_RATIO = "phot.flux;arith.ratio"


def _flux(name: str, label: str, what: str) -> Column:
    return Column(name, label, f"{what}, in units of the mean flux.", ucd=_RATIO)


def _moment(name: str, label: str, what: str) -> Column:
    return Column(name, label, f"{what}, since the first bin.", "s", "time.epoch")


def _duration(name: str, label: str, what: str) -> Column:
    return Column(name, label, f"{what}.", "s", "time.duration")


def _coefficient(name: str, label: str, what: str, unit: str) -> Column:
    return Column(name, label, f"{what}, in units of the mean flux.", unit, "stat.fit.param")


_PARAMETERS = by_name(
    _flux("con_con", "Constant level", "The fitted constant"),
    _flux("LIN_CON", "Starting level of the line", "The fitted line at the first bin"),
    _coefficient("LIN_LIN", "Slope of the line", "The line's change each second", "s**-1"),
    _flux("QU_CON", "Starting level of the parabola", "The fitted parabola at the first bin"),
    _coefficient("QU_LIN", "Starting slope of the parabola", "The coefficient of t", "s**-1"),
    _coefficient("QU_QU", "Curvature of the parabola", "The coefficient of t squared", "s**-2"),
    _flux("exp_con", "Final level of the exponential", "The level that the exponential tends to"),
    _flux("exp_amp", "Amplitude of the exponential", "The first bin's offset from the final level"),
    _duration("exp_dt", "Time scale of the exponential", "The exponential's e-folding time"),
    _moment("DIP1_TMIN", "Time of the single dip", "The centre of the Gaussian dip"),
    _duration("DIP1_DT", "Width of the single dip", "The standard deviation of the Gaussian dip"),
    _flux("DIP1_FLMIN", "Level in the single dip", "The bottom of the dip"),
    _flux("DIP1_FLMAX", "Level outside the single dip", "The level far from the dip"),
    _moment("DIP_TMIN", "Time of the first periodic dip", "The centre of the first Gaussian dip"),
    _duration("DIP_DT", "Width of the periodic dips", "The standard deviation of each dip"),
    _flux("DIP_FLMIN", "Level in the periodic dips", "The bottom of each dip"),
    _flux("DIP_FLMAX", "Level outside the periodic dips", "The level that the dips hang from"),
    Column("DIP_PER", "Period of the dips", "The time from dip to dip.", "s", "time.period"),
    _moment("EC1_TIN", "Start of the single eclipse", "The start of the box-shaped eclipse"),
    _moment("EC1_TFIN", "End of the single eclipse", "The end of the box-shaped eclipse"),
    _flux("EC1_FLMIN", "Level in the single eclipse", "The level during the eclipse"),
    _flux("EC1_FLMAX", "Level outside the single eclipse", "The level outside the eclipse"),
    _moment("EC_T1", "Start of the first periodic eclipse", "The start of the first eclipse"),
    _moment("EC_T2", "End of the first periodic eclipse", "The end of the first eclipse"),
    _flux("EC_FL1", "Level in the periodic eclipses", "The level during the eclipses"),
    _flux("EC_FL2", "Level outside the periodic eclipses", "The level between the eclipses"),
    Column("EC_PER", "Period of the eclipses", "The time between eclipses.", "s", "time.period"),
    _flux("FL_CON", "Level under the flare", "The constant that the fitted flare stands on"),
    _flux("FL_DFL", "Height of the flare", "The fitted flare's peak above the constant"),
    _moment("FL_TMAX", "Time of the flare's peak", "The peak of the fitted flare"),
    _duration("FL_DT", "Decay time of the flare", "The e-folding time after the peak"),
    _duration("FL_RT", "Rise time of the flare", "The e-folding time before the peak"),
)


def error_column(column: Column) -> Column:
    """The declaration of a column's 1σ error."""
    what = column.label[0].lower() + column.label[1:]
    meaning = f"The 1-sigma error of the {what}."
    ucd = f"stat.error;{column.ucd}"
    name, label = error_name(column.name), f"Error of the {what}"
    return replace(column, name=name, label=label, meaning=meaning, ucd=ucd)


def _fits(*names: str) -> Iterator[Column]:
    for name in names:
        model = MODELS[name]
        what = model.label.lower()
        meaning = f"How strongly the data reject the best {what} model, in Gaussian sigmas."
        yield Column(
            model.goodness, f"Misfit of the {what} model", meaning, "", "stat.fit.goodness"
        )
        for parameter in model.parameters:
            yield _PARAMETERS[parameter]
            yield error_column(_PARAMETERS[parameter])
    for test, (fuller, simpler) in F_TESTS.items():
        if fuller in names:
            better, worse = MODELS[fuller].label, MODELS[simpler].label.lower()
            meaning = f"F-test of the {better.lower()} model against the {worse} model, in sigmas."
            yield Column(test, f"{better} against {worse} fit", meaning, "", "stat.fit.goodness")


def _statistics() -> Iterator[Column]:
    yield Column("N_BINS", "Number of bins", "The bins that were measured.", ucd="meta.number")
    yield _flux("STDEV", "Scatter", "The standard deviation, weighted by exposure")
    yield Column("SKEW", "Skewness", "The skewness, weighted by exposure.", ucd="stat.param")
    yield Column("KURT", "Kurtosis", "The excess kurtosis, weighted by exposure.", ucd="stat.param")
    yield _flux("AMPLIT", "Half the range", "Half of the highest bin less the lowest")
    yield _flux("MEDABSDEV", "Median deviation", "The median absolute deviation from the median")
    meaning = "The largest offset from the median, over the median (or the median error if larger)."
    yield Column("MEDMAXOFF", "Largest offset from the median", meaning, ucd=_RATIO)
    meaning = "The median, where the smoothed distribution has flux 0 at 1% and 1 at 99%."
    yield Column("RESCALED_MEDIAN", "Place of the median in the range", meaning, ucd=_RATIO)


def _time_fractions() -> Iterator[Column]:
    places = {"MID20": "within 10% of the median"}
    for code, step, centre in (("S", "error", "mean"), ("MAD", "median deviation", "median")):
        for side, word in (("BEL", "below"), ("ABO", "above")):
            for multiple in MULTIPLES:
                steps = f"{multiple} {step}{'s' if multiple > 1 else ''}"
                places[f"{side}{multiple}{code}"] = f"over {steps} {word} the {centre}"
    for code, place in places.items():
        meaning = f"The share of the exposure spent {place}."
        yield Column(f"TFRAC_{code}", f"Time {place}", meaning, ucd="time.duration;arith.ratio")


def _percentiles() -> Iterator[Column]:
    for name, percent in PERCENTILES.items():
        meaning = f"The flux at {percent:g}% of the smoothed distribution: 0 is at 1%, 1 at 99%."
        yield Column(name, f"Flux not passed {percent:g}% of the time", meaning, ucd=_RATIO)


_GENERIC = [
    *_fits("constant", "linear", "quadratic"),
    *_statistics(),
    *_time_fractions(),
    *_percentiles(),
]
_SHAPED = _fits("exponential", "dip", "periodic_dip", "eclipse", "periodic_eclipse", "flare")

FEATURES = by_name(
    *_GENERIC,
    *_SHAPED,
    Column(
        "variable",
        "Variable",
        f"Whether a constant is rejected at {VARIABLE_SIGMA:g} sigma.",
        ucd="meta.code;src.var",
    ),
    Column(
        "variability_sigma",
        "Significance of variability",
        "How strongly a constant is rejected on any time scale, in sigmas, allowing for trials.",
        ucd="src.var.index",
    ),
    Column(
        "unconverged_fits",
        "Fits that did not converge",
        "How many of the models' fits were still improving when they ran out of steps.",
        ucd="meta.number",
    ),
    Column(
        "t_first",
        "Time of the first bin",
        "The time that the fits count from, in the input's own time.",
        "s",
        "time.start",
    ),
    Column(
        "flux_unit",
        "Mean flux",
        "The unit of the fitted fluxes: the size of the mean rate, or its error if that is larger.",
        ucd="phot.flux;stat.mean",
        row_unit="{unit}",
    ),
)
"""Every column of `measure` but `curve_id`. Only `PAPER_FEATURES` are meant for a classifier."""

PAPER_FEATURES = [name for name in FEATURES if name.isupper()]
MODEL_INDEPENDENT = [column.name for column in _GENERIC if column.name.isupper()]
