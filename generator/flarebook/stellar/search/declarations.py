"""The columns and flags of the search: its flares, their peaks, and the quantities that judge them."""

from flarebook.io.columns import Column, Flag, by_name
from flarebook.stellar.features.declarations import FLAGS as FEATURE_FLAGS
from flarebook.stellar.features.declarations import error_column

SEARCH_VERSION = 3
"""Models record this. Raise it when a change of the search moves the quantities of flares."""

SIGNIFICANT_FALSE_ALARM_PROBABILITY = 0.2
"""An excess is significant, and a row of `flares --all`, if chance gives it less often than this."""

_SIGMA, _RATIO = "stat.snr", "arith.ratio"

QUANTITIES = by_name(
    Column("significance", "Significance", "Provisional.", ucd=_SIGMA),
    Column("log_false_alarms", "Chance excesses expected (log)", "Provisional.", ucd="stat.param"),
    Column("local_snr", "Height over the nearby scatter", "Provisional.", ucd=_SIGMA),
    Column("source_snr", "Height over the source's variability", "Provisional.", ucd=_SIGMA),
    Column(
        "peak_ratio",
        "Peak over quiescence",
        "The rate in the flare's highest block of constant rate, over the quiescent level.",
        ucd=_RATIO,
    ),
    Column(
        "effective_duration",
        "Effective duration",
        "The flare's fluence over its height.",
        "s",
        "time.duration",
    ),
    Column("asymmetry", "Asymmetry", "Provisional.", ucd=_RATIO),
    Column("brightest_bin_share", "Share of the brightest bin", "Provisional.", ucd=_RATIO),
    Column("level_change", "Change of level", "Provisional.", ucd=_RATIO),
    Column("background_growth", "Rise of the background", "Provisional.", ucd=_RATIO),
    Column("repetition", "Periodic repetition", "Provisional.", ucd=_RATIO),
    Column("other_excesses", "Other flares of the source", "Provisional.", ucd="meta.number"),
)
"""What the classifier judges an excess by. None depends on the unit of flux."""

_MEASURED = (
    Column(
        "t_start",
        "Start",
        "When the flare leaves the quiescent level. For a peak, when its fit passes 10% of its top.",
        "s",
        "time.start",
    ),
    Column("t_peak", "Peak time", "The fitted peak, in the input's own time.", "s", "time.epoch"),
    Column(
        "t_end",
        "End",
        "When the flare returns to the quiescent level. For a peak, when its fit falls to 10%.",
        "s",
        "time.end",
    ),
    Column(
        "amplitude",
        "Amplitude",
        "The fitted peak above the quiescent level, in the curve's unit of rate or flux.",
        ucd="src.var.amplitude",
        row_unit="{unit}",
    ),
    Column("rise", "Rise time", "The e-folding time before the peak.", "s", "time.duration"),
    Column("decay", "Decay time", "The e-folding time after the peak.", "s", "time.duration"),
    Column(
        "fluence",
        "Fluence",
        "The data less the quiescent level, summed from start to end: counts, if the curve is a "
        "count rate. For a peak, the sum of its fit.",
        ucd="phot.fluence",
        row_unit="{unit} s",
    ),
    Column(
        "baseline",
        "Quiescent level",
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
        "For a flare, the chance that it is one. For a curve, that of its most probable flare.",
        ucd="stat.probability",
    ),
    *(column for measured in _MEASURED for column in (measured, error_column(measured))),
    Column(
        "net_counts",
        "Net counts",
        "The photons detected above the quiescent level, where the curve's counts are known.",
        "count",
        "phot.count",
    ),
    QUANTITIES["peak_ratio"],
    Column("duration", "Duration", "From the start to the end.", "s", "time.duration"),
    Column("n_peaks", "Peaks", "The number of distinct peaks in the flare.", ucd="meta.number"),
    Column("mjd_start", "Start (MJD)", "The start as a Modified Julian Date.", "d", "time.start"),
    Column("mjd_peak", "Peak (MJD)", "The peak as a Modified Julian Date.", "d", "time.epoch"),
    Column("mjd_end", "End (MJD)", "The end as a Modified Julian Date.", "d", "time.end"),
    QUANTITIES["significance"],
    Column(
        "false_alarm_probability",
        "False-alarm probability",
        "The chance that a steady curve of this length has an excess this significant anywhere.",
        ucd="stat.probability",
    ),
    Column("plot_bin", "Bin for a plot", "A width that shows the flare.", "s", "time.resolution"),
    Column("summary", "Summary", "The flare and its verdict in words.", ucd="meta.note"),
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
        Flag(
            "poor_fit",
            "The fitted shape misses part of the flare by half or more, so `amplitude`, `rise` and "
            "`decay` are rough. The fluence does not depend on the fit.",
        ),
        FEATURE_FLAGS["fit_unconverged"],
        Flag("not_candidate", "It is not listed as a flare, or reviewers rejected its curve."),
        Flag("background_rise", "The background rose at the same time."),
        Flag("field_rise", "Other sources of the observation rose at the same time."),
    )
}
