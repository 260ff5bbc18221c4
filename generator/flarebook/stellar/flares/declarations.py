"""The columns and flags of the catalog of single flares."""

from flarebook.io.columns import Column, Flag, by_name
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
    ),
    Column("rise", "Rise time", "The e-folding time before the peak.", "s", "time.duration"),
    Column("decay", "Decay time", "The e-folding time after the peak.", "s", "time.duration"),
    Column(
        "fluence",
        "Fluence",
        "The fitted flare summed over the measured bins: counts, if the curve is a count rate.",
        ucd="phot.fluence",
    ),
    Column(
        "energy",
        "Energy",
        "The fluence as isotropic energy in the curve's band, where flux and distance are known.",
        "erg",
        "phys.energy",
    ),
)

FLARE_COLUMNS = by_name(
    Column("flare_number", "Flare", "Counts a curve's flares in time, from 1.", ucd="meta.id.part"),
    *(column for measured in _MEASURED for column in (measured, error_column(measured))),
    Column("mjd_peak", "Peak (MJD)", "The peak as a Modified Julian Date.", "d", "time.epoch"),
    Column(
        "baseline",
        "Baseline",
        "The level under the peak, in the curve's unit of rate or flux.",
        ucd="phot.flux",
    ),
    Column(
        "significance",
        "Significance",
        "The root of the drop in chi-squared that the flare brings, not allowing for trials.",
        ucd="stat.snr",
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
        Flag("background_rise", "The background rose at the same time."),
        Flag("field_rise", "Other sources of the observation rose at the same time."),
    )
}
