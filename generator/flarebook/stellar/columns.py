"""Every column and flag that the stellar study publishes."""

from dataclasses import astuple, dataclass

from flarebook.io.columns import Column, Flag, by_name
from flarebook.stellar.features.declarations import FEATURES
from flarebook.stellar.features.declarations import FLAGS as FEATURE_FLAGS
from flarebook.stellar.flares.declarations import FLAGS as FLARE_FLAGS
from flarebook.stellar.flares.declarations import FLARE_COLUMNS
from flarebook.stellar.shape.declarations import SHAPE_FEATURES


@dataclass(frozen=True)
class Choice:
    """A protocol or a variant of the comparison."""

    name: str
    label: str
    meaning: str
    colour: str = ""


_PROTOCOLS = (
    ("stars", "Whole stars held out",
     "Five folds that keep all the curves of a star together; each curve is tested once."),
    ("split", "The paper's 80/20 split",
     "A fifth of the curves, drawn with the same share of flares, is tested."),
)  # fmt: skip
_VARIANTS = (
    ("flarebook", "With Flarebook's features",
     "The paper's features, and those for asymmetry, correlated noise and several flares.",
     "#009E73"),
    ("all", "All the paper's features", "Boosted trees on all of the paper's features.", "#C43C5C"),
    ("model_independent", "Model-independent",
     "Without the dip, eclipse and flare fits and their F-tests.", "#E69F00"),
    ("leading", "Most important few",
     "Only the features whose permutation cost most, on the training side.", "#2A85C8"),
    ("smote", "SMOTE",
     "All the paper's features, with synthetic flares added until they are a fifth.", "#7B6FDE"),
    ("cut", "The simple cut", "No learning: a flare wherever F_NSIGMA_FLCON exceeds 5.", "#8C8C8C"),
)  # fmt: skip
PROTOCOLS = {fields[0]: Choice(*fields) for fields in _PROTOCOLS}
VARIANTS = {fields[0]: Choice(*fields) for fields in _VARIANTS}

_CATALOG = (
    ("curve_id", "Curve", "The light curve's name, unique in the catalog.", "",
     "meta.id;meta.main"),
    ("obs_id", "Observation", "The mission's name for the observation.", "", "meta.id;obs"),
    ("src_num", "Source number", "The source's number within its observation.", "", "meta.id;src"),
    ("ra", "RA", "Right ascension, ICRS.", "deg", "pos.eq.ra;meta.main"),
    ("dec", "Dec", "Declination, ICRS.", "deg", "pos.eq.dec;meta.main"),
    astuple(FEATURES["variable"]),
    ("probability", "Probability", "The probability that the curve holds a flare.", "",
     "stat.probability"),
    ("candidate", "Candidate", "Whether the probability is above 0.5.", "", "meta.code.class"),
    ("flags", "Flags", "What to beware of in this row.", "", "meta.code.qual"),
    ("n_bins", "Bins", "The number of measured bins.", "", "meta.number"),
    ("bin_seconds", "Bin", "The width of a bin.", "s", "time.resolution"),
    ("duration", "Duration", "From the start of the first bin to the end of the last.", "s",
     "time.duration"),
    ("exposure", "Exposure", "The exposure of all bins together.", "s",
     "time.duration;obs.exposure"),
    ("total_counts", "Counts", "The counts of all bins together, where they are known.", "count",
     "phot.count;em.X-ray"),
    ("mean_rate", "Mean rate", "The mean over the exposure, in the curve's own rate or flux.", "",
     "phot.count;stat.mean"),
    ("mjd_start", "Start", "The start of the first bin, as an MJD on the mission's clock.", "d",
     "time.start"),
    ("n_flares", "Flares", "The number of single flares found in the curve.", "", "meta.number"),
    ("distance", "Distance", "The distance that the sources table gives.", "pc", "pos.distance"),
    ("mission", "Mission", "The telescope that the file names.", "", "meta.id;instr.tel"),
    ("camera", "Camera", "The instrument, or those whose curves were merged.", "", "meta.id;instr"),
    ("flux_factor", "Flux factor", "What turns the curve's rate into erg/s/cm2.", "",
     "arith.factor"),
    ("t0", "Time zero", "The mission time from which the curve's times count.", "s", "time.epoch"),
    ("star", "Star", "Whether a star, and no known X-ray binary, lies within the match radius.",
     "", "meta.code.class"),
    ("star_name", "Counterpart", "The nearest such star.", "", "meta.id.assoc"),
    ("star_separation", "Separation", "From that star, at the epoch of the observation.", "arcsec",
     "pos.angDistance"),
    ("label", "Label", "Whether the labels given to the build call it a flare.", "",
     "meta.code.class"),
    ("base_value", "Base value", "The model's mean log-odds, to which the SHAP values add.", "",
     "stat.param"),
)  # fmt: skip

CATALOG_COLUMNS = by_name(*(Column(*fields) for fields in _CATALOG))
"""In the catalog's order."""

COLUMNS = FEATURES | SHAPE_FEATURES | FLARE_COLUMNS | CATALOG_COLUMNS

_FLAGS = (
    ("unfamiliar", "The curve is unlike any that the model learned from; trust its score less."),
    ("out_of_fold", "Its star is labelled, so a model that never saw that star scored it."),
    ("duplicate", "An earlier curve of the catalog has exactly the same bins."),
    ("errors_estimated", "The file gives no errors, so they are Poisson errors of its count rate."),
    ("no_good_times", "The event list has no good-time table, so a gap would read as zeros."),
    ("undated", "The observation's date is not known, so stars were matched without moving them."),
    ("xray_binary", "A known X-ray binary or pulsar lies within the match radius."),
)

FLAGS = FEATURE_FLAGS | {name: Flag(name, meaning) for name, meaning in _FLAGS} | FLARE_FLAGS
