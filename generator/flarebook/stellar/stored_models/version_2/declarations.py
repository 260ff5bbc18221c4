"""The columns of the evidence that models of format version 2 learned from.

A sigma here is the root of twice a log-likelihood ratio: a score, with no allowance for trials.
"""

from flarebook.io.columns import Column, by_name

_SIGMA, _NUMBER, _COUNT, _SECONDS = "stat.snr", "stat.param", "meta.number", "time.duration"

# "{0}" stands for "peak", or for "best peak" among a curve's evidence.
_OF_A_PEAK = (
    ("sigma_over_noise", "Strength of the {0} against the curve's own noise",
     "What the {0} gains, in sigmas, when the noise may grow to explain it.", _SIGMA),
    ("sigma_over_all", "Strength of the {0} against all the curve's variation",
     "What the {0} gains, in sigmas, at the noise of the whole curve, peaks included.", _SIGMA),
    ("sigma_over_wander", "Strength of the {0} against the baseline's wander",
     "What the {0} gains, in sigmas, at the noise that the baseline shows.", _SIGMA),
    ("sigma_over_level", "Strength of the {0} against photon noise",
     "What the {0} gains, in sigmas, with the baseline held.", _SIGMA),
    ("sigma_despiked", "Strength of the {0} without its highest bin",
     "The sigmas against photon noise that are left without the {0}'s best cell.", _SIGMA),
    ("share_despiked", "The {0} outlasts its highest bin",
     "The {0}'s sigmas without its best cell over those with it, each plus one.", _NUMBER),
    ("prominence", "Depth of the valleys around the {0}",
     "The {0}'s block of constant rate over the higher of its valleys, in sigmas.", _SIGMA),
    ("contrast", "Height of the {0} over the baseline",
     "The height that the cells show of the {0}, as a multiple of the baseline.", _NUMBER),
    ("height_in_wanders", "Height of the {0} over the wander",
     "The {0}'s height over the baseline's usual change in its length, in logarithms.", _NUMBER),
    ("length_in_cells", "Length of the {0}, in bins",
     "The {0}'s rise and decay times together, over the width of its cell.", _NUMBER),
    ("duration", "Length of the {0}", "The {0}'s rise and decay times together.", _SECONDS),
    ("length_share", "Length of the {0}, against the whole curve",
     "The {0}'s rise and decay times together, over the span of the curve.", _NUMBER),
    ("rise_share", "Rise of the {0}, against the whole curve",
     "The {0}'s rise time over the span of the curve.", _NUMBER),
    ("asymmetry", "The {0} rises faster than it decays",
     "The logarithm of the {0}'s decay over its rise, shrunk to zero by its error.", _NUMBER),
    ("asymmetry_sigma", "Certainty that the {0} rises faster than it decays",
     "The logarithm of the {0}'s decay over its rise, in units of its error.", _SIGMA),
    ("seen_before", "Time seen before the {0}",
     "From the start of the curve to the {0}, over its rise time plus one cell.", _NUMBER),
    ("seen_after", "Time seen after the {0}",
     "From the {0} to the end of the curve, over its decay time plus one cell.", _NUMBER),
    ("place", "Place of the {0} in the curve",
     "0 for a {0} at the start of the curve, and 1 at its end.", _NUMBER),
    ("exposure_share", "Exposure at the {0}",
     "The exposed share of the {0}'s cell, over that of a typical cell (at most 1).", _NUMBER),
    ("background_growth", "Growth of the errors at the {0}",
     "The rise of the background and its noise at the {0}, over the {0}'s height (at least 1).",
     _NUMBER),
)  # fmt: skip

_OF_A_CURVE = (
    ("n_peaks", "Number of peaks", "The peaks that the search kept, flares or not.", _COUNT),
    ("peaks_sigma", "All peaks against the curve's own noise",
     "What the peaks gain over noise alone, in sigmas, each further one paying for the search.",
     _SIGMA),
    ("sigma_a_peak", "Mean strength of the peaks",
     "The root of what the peaks gain over noise alone, over their number.", _SIGMA),
    ("sigma_over_constant", "All peaks against a constant",
     "What the peaks and their baseline gain over a constant, in sigmas, less the trials.", _SIGMA),
    ("sigma_over_blocks", "All peaks against steps",
     "What they gain over blocks of constant rate, in sigmas, each paying for its parameters.",
     _SIGMA),
    ("sigma_over_trials", "Peaks beyond chance",
     "What the peaks gain against the curve's own noise beyond their trials, in sigmas.", _SIGMA),
    ("misfit", "Misfit that is left",
     "The deviance of the whole fit less the number of cells, in its own deviations.", _NUMBER),
    ("sharpest_sigma", "Strength of the sharpest peak",
     "The most that any peak gains at the noise of the whole curve, in sigmas.", _SIGMA),
    ("second_sigma", "Strength of a second peak",
     "What the second peak gains against the curve's own noise, in sigmas.", _SIGMA),
    ("peaks_asymmetry", "Peaks rise faster than they decay",
     "The weighted mean, over the peaks, of the logarithm of decay over rise.", _NUMBER),
    ("peaks_asymmetry_sigma", "Certainty that peaks rise faster than they decay",
     "That mean in units of its error.", _SIGMA),
    ("time_in_peaks", "Time spent in peaks",
     "The peaks' lengths from start to end, summed, over the span of the curve.", _NUMBER),
    ("largest_contrast", "Height of the highest peak",
     "The greatest height over the baseline among the strong peaks.", _NUMBER),
    ("strength_spread", "Peaks differ in strength",
     "The deviation of the logarithms of the peaks' sigmas.", _NUMBER),
    ("wait_spread", "Peaks come irregularly",
     "The deviation of the logarithms of the waits between three or more peaks.", _NUMBER),
    ("span", "Length of the curve", "From its first cell to its last.", _SECONDS),
    ("n_cells", "Number of cells", "The cells of time that the curve was searched in.", _COUNT),
    ("cell_error", "Typical error of a cell", "A cell's typical error over its rate.", _NUMBER),
    ("noise_sigma", "Noise against a constant",
     "What a random walk with white scatter gains over a constant, in sigmas.", _SIGMA),
    ("noise_wander", "Wander of the whole curve",
     "The deviation of the logarithm of the curve, smoothed as noise alone.", _NUMBER),
    ("noise_flicker", "Flicker of the whole curve",
     "The step of that noise from one cell to the next, over a cell's error.", _NUMBER),
    ("hourly_flicker", "Flicker in an hour",
     "The typical change of that noise's logarithm in an hour.", _NUMBER),
    ("noise_scatter", "Extra scatter of the whole curve",
     "The white scatter of that noise, over a cell's error.", _NUMBER),
    ("baseline_wander", "Wander of the baseline",
     "The deviation of the logarithm of the baseline under the peaks.", _NUMBER),
    ("baseline_scatter", "Extra scatter of the baseline",
     "The white scatter that the peaks leave, over a cell's error.", _NUMBER),
    ("wander_left", "Wander that the peaks leave",
     "The wander of the baseline over that of the whole curve.", _NUMBER),
    ("flicker_left", "Flicker that the peaks leave",
     "The flicker of the baseline over that of the whole curve (at most 1).", _NUMBER),
    ("level_skew", "Rare highs, common lows",
     "The skewness of the logarithm of the curve, with its photon noise smoothed away.", _NUMBER),
    ("level_kurtosis", "A few levels stand out", "The kurtosis of the same.", _NUMBER),
    ("level_range", "Range of the curve", "The range of the same.", _NUMBER),
    ("high_over_low", "Highs reach further than lows",
     "Its highest value above the mean, over its lowest below.", _NUMBER),
    ("time_high", "Time spent high", "The share of time in the upper half of its range.", _NUMBER),
    ("level_drift", "Drift from start to end",
     "The last smoothed level less the first, over that range.", _NUMBER),
    ("change_skew", "Rises are sharper than falls",
     "The skewness of the smoothed curve's changes; zero if time could run backward.", _NUMBER),
    ("change_kurtosis", "A few changes stand out", "The kurtosis of those changes.", _NUMBER),
    ("change_memory", "Changes are smooth", "The correlation of each with the next.", _NUMBER),
    ("rise_beats_fall", "Largest rise beats largest fall",
     "The largest rise less the largest fall, in typical changes.", _NUMBER),
    ("fall_left", "A fall that the peaks leave",
     "The largest fall of the baseline, in typical changes of the whole curve.", _NUMBER),
    ("scatter_skew", "Single bins stray upward",
     "The skewness of the white scatter about the smoothed curve.", _NUMBER),
    *(
        (f"{name}_{what}", f"{label}, {pace}",
         f"{meaning} of the smoothed curve over a {share} of its cells{unit}.", _NUMBER)
        for name, pace, share in (
            ("quick", "in a short time", "fiftieth"), ("slow", "in a long time", "twelfth"),
        )
        for what, label, meaning, unit in (
            ("skew", "Rises are sharper than falls", "The skewness of the changes", ""),
            ("share", "Size of the changes", "The typical change", ", over its deviation"),
            ("rise", "Largest rise", "The largest rise", ", in typical changes"),
            ("fall", "Largest fall", "The largest fall", ", in typical changes"),
        )
    ),
    ("excess_above", "More excess than deficit",
     "The share of the smoothed curve's distance from its median that lies above it.", _NUMBER),
    ("highest_excess", "Highest level over the median",
     "Its highest level over its median, in median absolute deviations.", _NUMBER),
    ("deepest_dip", "Deepest dip under the median", "The same for its lowest level.", _NUMBER),
    ("rough_when_high", "Changes are faster when bright",
     "Its mean squared change above the median, over that below.", _NUMBER),
    ("blocks_a_peak", "Steps for each peak",
     "The number of blocks of constant rate, over that of peaks.", _NUMBER),
    ("falls_a_rise", "Falls take more steps than rises",
     "The steps down between blocks over the steps up, each plus a half.", _NUMBER),
    ("largest_step_up", "Largest step up",
     "The largest rise from one block to the next, over the blocks' range, in logarithms.",
     _NUMBER),
    ("largest_step_down", "Largest step down", "The same for a fall.", _NUMBER),
    ("climb_to_top", "The curve climbs to its best peak",
     "The best peak over the lowest level before it, as a share of the curve's range.", _NUMBER),
    ("return_from_top", "The curve comes down after its best peak",
     "The best peak over the lowest level after it, as a share of the curve's range.", _NUMBER),
)  # fmt: skip

PEAK_EVIDENCE = [fields[0] for fields in _OF_A_PEAK]
CURVE_CONTEXT = [
    *("n_peaks", "peaks_sigma", "sigma_over_trials", "peaks_asymmetry"),
    *("cell_error", "n_cells", "wander_left"),
]
PEAK_CONTEXT = ["sigma_share", "merit_behind", "neighbours_share", *CURVE_CONTEXT]
"""With `PEAK_EVIDENCE`, what a peak's own probability is judged by. Neither is published."""

_OF_THE_BEST_PEAK = (
    (f"top_{name}", label.format("best peak"), meaning.format("best peak"), ucd)
    for name, label, meaning, ucd in _OF_A_PEAK
)
EVIDENCE = by_name(
    *(
        Column(name, label, meaning, "s" if ucd == _SECONDS else "", ucd)
        for name, label, meaning, ucd in (*_OF_THE_BEST_PEAK, *_OF_A_CURVE)
    )
)
"""What the search tells of each curve. None depends on the unit of flux."""
