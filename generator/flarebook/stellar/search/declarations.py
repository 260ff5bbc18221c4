"""The columns and flags of the search: its flares, and its evidence for the classifier.

A sigma here is the root of twice a log-likelihood ratio: a score, with no allowance for trials.
"""

from flarebook.io.columns import Column, Flag, by_name
from flarebook.stellar.features.declarations import FLAGS as FEATURE_FLAGS
from flarebook.stellar.features.declarations import error_column

_MEASURED = (
    Column("t_start", "Start", "When the rise passes 10% of the peak.", "s", "time.start"),
    Column("t_peak", "Peak time", "The fitted peak, in the input's own time.", "s", "time.epoch"),
    Column("t_end", "End", "When the decay passes 10% of the peak.", "s", "time.end"),
    Column(
        "amplitude",
        "Amplitude",
        "The fitted peak above the baseline, in the curve's unit of rate or flux.",
        ucd="src.var.amplitude",
        row_unit="{unit}",
    ),
    Column("rise", "Rise time", "The e-folding time before the peak.", "s", "time.duration"),
    Column("decay", "Decay time", "The e-folding time after the peak.", "s", "time.duration"),
    Column(
        "fluence",
        "Fluence",
        "The fitted flare summed over the measured bins: counts, if the curve is a count rate.",
        ucd="phot.fluence",
        row_unit="{unit} s",
    ),
    Column(
        "baseline",
        "Baseline",
        "The level under the peak, in the curve's unit of rate or flux.",
        ucd="phot.flux",
        row_unit="{unit}",
    ),
)

FLARE_COLUMNS = by_name(
    Column("flare_number", "Flare", "Counts a curve's flares in time, from 1.", ucd="meta.id.part"),
    Column(
        "probability",
        "Probability",
        "For a curve, that it holds a flare; for a flare, that it is one.",
        ucd="stat.probability",
    ),
    *(column for measured in _MEASURED for column in (measured, error_column(measured))),
    Column("mjd_peak", "Peak (MJD)", "The peak as a Modified Julian Date.", "d", "time.epoch"),
    Column(
        "significance",
        "Significance",
        "The root of the drop in deviance that the flare brings, not allowing for trials.",
        ucd="stat.snr",
    ),
    Column("plot_bin", "Bin for a plot", "A width that shows the flare.", "s", "time.resolution"),
    Column(
        "why_not_candidate",
        "Why no candidate",
        "For a flare in a curve that is no candidate: its probability, and what lowered it most.",
        ucd="meta.note",
    ),
)
"""Beside these, each flare has `curve_id` and `flags`."""

FLAGS = {
    flag.name: flag
    for flag in (
        Flag("cut_start", "The flare began before the observation did."),
        Flag("cut_end", "The observation ended before the flare did."),
        Flag("cut_by_gap", "Part of the flare fell in a gap."),
        Flag("single_bin", "One bin holds nearly all the evidence, so its shape is unknown."),
        Flag("rise_upper_limit", "The rise was too fast to resolve: `rise` is an upper limit."),
        Flag("rise_lower_limit", "The rise is as slow as the fit allows: `rise` is a lower limit."),
        Flag("decay_upper_limit", "The decay was too fast to resolve: `decay` is an upper limit."),
        Flag("decay_lower_limit", "The decay outlasts the curve: `decay` is a lower limit."),
        Flag("amplitude_lower_limit", "The peak was not seen: `amplitude` is a lower limit."),
        FEATURE_FLAGS["fit_unconverged"],
        Flag("not_candidate", "The flare's curve is no candidate; `why_not_candidate` says why."),
        Flag("background_rise", "The background rose at the same time."),
        Flag("field_rise", "Other sources of the observation rose at the same time."),
    )
}
