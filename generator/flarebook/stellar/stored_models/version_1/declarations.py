"""The name, label and meaning of each further feature.

"The peak" is the best flare template against the curve's own noise. A sigma here is the square
root of twice a log-likelihood ratio: a score, with no allowance for the search.
"""

from flarebook.io.columns import Column, by_name

_SCORE, _RATIO, _SECONDS = ("", "stat.snr"), ("", "stat.param;arith.ratio"), ("s", "time.duration")

_FEATURES = (
    ("flare_sigma", "Flare against the curve's own noise",
     "How much a flare improves on a random walk with white scatter, in sigmas.", *_SCORE),
    ("flare_sigma_log", "Flare against log-normal noise",
     "The same in the logarithm of the flux, where the noise of accretion is Gaussian.", *_SCORE),
    ("second_flare_sigma", "Strength of a second flare",
     "How much a second flare improves on the first, in sigmas.", *_SCORE),
    ("all_flares_sigma", "All flares against the curve's own noise",
     "How much up to four flares together improve on the noise, in sigmas.", *_SCORE),
    ("all_flares_sigma_log", "All flares against log-normal noise",
     "The same in the logarithm of the flux.", *_SCORE),
    ("distinct_flares", "Number of distinct flares",
     "How many of up to four separate flares each improve the fit by 3.7 sigmas.",
     "", "meta.number"),
    ("lead_over_mirror", "Flare fits better than its mirror image",
     "The flare's sigmas less those of the best bump that rises slowly and falls fast.", *_SCORE),
    ("lead_over_dip", "Flare fits better than a dip",
     "The flare's sigmas less those of the best dip.", *_SCORE),
    ("lead_over_spike", "Flare fits better than one high bin",
     "The flare's sigmas less those of the best single high bin.", *_SCORE),
    ("lead_over_step", "Flare fits better than a step",
     "The flare's sigmas less those of the best lasting change of level.", *_SCORE),
    ("lead_over_backward", "More flare-like forward than backward",
     "The sigmas of all flares in the logarithm, less those with time reversed.", *_SCORE),
    ("lead_over_inverted", "More flare-like upright than inverted",
     "The sigmas of all flares in the logarithm, less those with the curve upside down.", *_SCORE),
    ("peak_contrast", "Height of the peak over the quiet level",
     "The peak's height, as a multiple of the wandering level under it.", *_RATIO),
    ("peak_over_wander", "Height of the peak over the wander",
     "The peak's height, over the source's own deviation once the flares are removed.", *_RATIO),
    ("peak_rise", "Rise time of the peak", "The e-folding time before the peak.", *_SECONDS),
    ("peak_decay", "Decay time of the peak", "The e-folding time after the peak.", *_SECONDS),
    ("peak_decay_bins", "Decay of the peak, in bins",
     "The peak's decay time over the width of a bin.", *_RATIO),
    ("peak_decay_share", "Decay of the peak, against the whole curve",
     "The peak's decay time over the length of the curve.", *_RATIO),
    ("rise_over_decay", "Rise time over decay time",
     "0 for a peak that rises at once, and 1 for a symmetric one.", *_RATIO),
    ("seen_before_peak", "Time seen before the peak",
     "From the first bin to the peak, over the rise time plus one bin.", *_RATIO),
    ("seen_after_peak", "Time seen after the peak",
     "From the peak to the last bin, in decay times.", *_RATIO),
    ("peak_exposure", "Exposure of the peak's bin",
     "The exposure of the bin at the peak, over the mean of all bins.", *_RATIO),
    ("peak_error_growth", "Growth of the errors at the peak",
     "The variance at the peak, less that of the peak's own photons, over its median (at least "
     "1.2). A flare of the background raises it.", *_RATIO),
    ("quiet_wander", "Wander of the quiet level",
     "The relative deviation of the smoothed level, once the flares are removed.", *_RATIO),
    ("quiet_flicker", "Flicker of the quiet level",
     "The typical relative change of that level in 1,000 s.", *_RATIO),
    ("quiet_scatter", "Extra scatter between bins",
     "The white scatter left once the flares are removed, over the typical error.", *_RATIO),
    ("bin_error", "Typical error of a bin", "The typical error over the mean flux.", *_RATIO),
    *(
        (f"step_skew_{lag}", f"Rises sharper than falls, over {bins}",
         f"The skewness of the changes over {bins}; zero if time could run backward.",
         "", "stat.param")
        for lag, bins in ((1, "one bin"), (2, "two bins"), (4, "four bins"))
    ),
    ("step_kurtosis", "A few changes dominate",
     "The kurtosis of the changes over two bins; 3 for Gaussian noise.", "", "stat.param"),
    ("rise_over_fall", "Largest rise over largest fall",
     "The largest rise over two bins against the largest fall, each in errors, plus one.", *_RATIO),
    ("roughness", "Change from bin to bin",
     "The mean squared change between neighbouring bins, in errors.", *_RATIO),
    ("smoothness_2", "Smoothness over two bins",
     "The mean squared change over two bins against that over one; 1 for white noise.", *_RATIO),
    ("smoothness_4", "Smoothness over four bins",
     "The mean squared change over four bins against that over two.", *_RATIO),
    ("bright_roughness", "Changes faster when bright",
     "The mean squared change above the mean level against that below it.", *_RATIO),
    ("burst_sigma", "Strongest run of high bins",
     "The Poisson significance of the best run of bins over the rest, in sigmas.", *_SCORE),
    ("burst_sigma_despiked", "Strongest run without the highest bin",
     "The same, with the most significant single bin left out.", *_SCORE),
    ("burst_share_despiked", "Excess outlasts the highest bin",
     "The run's sigmas without that bin over those with it, each plus one.", *_RATIO),
)  # fmt: skip

FURTHER_FEATURES = by_name(*(Column(*fields) for fields in _FEATURES))
