"""The columns and flags of the search: its flares, and the quantities that judge them."""

from flarebook.io.columns import Column, Flag, by_name
from flarebook.stellar.features.declarations import FLAGS as FEATURE_FLAGS
from flarebook.stellar.features.declarations import error_column

SEARCH_VERSION = 3
"""Models record this. Raise it when a change of the search moves the quantities of flares."""

SIGNIFICANT_FALSE_ALARM_PROBABILITY = 0.2
"""An excess is significant, and a row of `flares --all`, below this false-alarm probability."""

_SIGMA, _RATIO = "stat.snr", "arith.ratio"

_QUANTITIES = (
    ("log_false_alarms", "Chance excesses (log)",
     "The base-10 logarithm of the number of excesses this significant that chance gives in a "
     "steady curve of this length. Lower is more significant.", "stat.param"),
    ("red_noise_significance", "Significance over red noise",
     "How much better a flare explains the stretch around it than stronger red or white noise "
     "does, in sigmas.", _SIGMA),
    ("local_snr", "Height over nearby scatter",
     "The mean height of the excess over the scatter of the curve beside it, in windows of the "
     "same length.", _SIGMA),
    ("peak_ratio", "Peak over quiescence",
     "The rate in the highest block of constant rate, over the quiescent level. Both exclude any "
     "known background.", _RATIO),
    ("effective_duration", "Effective duration", "The fluence over the height.", "time.duration"),
    ("duration_share", "Share of the observation",
     "The effective duration over the observed time of the whole curve.", _RATIO),
    ("asymmetry", "Decay over rise (log)",
     "The natural logarithm of the decay time over the rise time, drawn toward 0 where the data "
     "leave it open. It is positive for a fast rise and a slow decay.", _RATIO),
    ("shape_preference", "Flare shape over plateau",
     "How much better a rise and a decay fit the excess than one flat block does, in sigmas.",
     _SIGMA),
    ("raggedness", "Raggedness",
     "The mean depth of single low bins in and around the excess, beyond their noise, over its "
     "height.", _RATIO),
    ("edge_height", "Height at the edges",
     "How far the curve lies from the quiescent level just before or just after the excess, over "
     "its height. It is near 1 for a step.", _RATIO),
    ("background_growth", "Rise of the background",
     "The rise of the background during the excess, over its height. It is 0 below 0.15, and if "
     "the background is not known.", _RATIO),
    ("level_wander", "Wander of the quiet level",
     "The factor by which the uncertainty of the quiescent level lowers the significance.", _RATIO),
    ("change_variance", "Variance from bin to bin",
     "The variance of the changes from bin to bin in and around the excess, over that of the "
     "photon noise.", _RATIO),
    ("periodicity", "Return at a fixed period",
     "How fully an excess of the same height returns at whole multiples of one period. It is near "
     "1 for a pulsation, and near 0 for a flare that does not repeat.", _RATIO),
    ("other_flares", "Other clear flares",
     "The number of the curve's other excesses that are significant, stand 4 sigmas over red "
     "noise, and are neither ragged nor periodic. One near these limits counts in part, and the "
     "count stops at 5.", "meta.number"),
)  # fmt: skip

QUANTITIES = by_name(
    *(
        Column(name, label, meaning, "s" if ucd == "time.duration" else "", ucd)
        for name, label, meaning, ucd in _QUANTITIES
    )
)
"""What the classifier judges an excess by. None depends on the unit of flux."""

_MEASURED = (
    Column(
        "t_start",
        "Start",
        "When the flare leaves the quiescent level. For a peak, when its fit rises to 10%.",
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
        "The source's level under the peak, less any known background, in the curve's unit of "
        "rate or flux.",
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
    Column(
        "significance",
        "Significance",
        "The significance of the flare's strongest stretch over the quiescent level, allowing for "
        "the level's uncertainty but not for the trials. For a peak, that of its fit, "
        "and at most that of its flare.",
        ucd=_SIGMA,
    ),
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
