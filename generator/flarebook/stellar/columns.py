"""Every column and flag that the stellar study publishes."""

from dataclasses import astuple, dataclass

from flarebook.io.columns import Column, Flag, by_name
from flarebook.stellar.features.declarations import FEATURES
from flarebook.stellar.features.declarations import FLAGS as FEATURE_FLAGS
from flarebook.stellar.ffd.declarations import FFD_COLUMNS
from flarebook.stellar.listing.activity import ACTIVITY_COLUMNS
from flarebook.stellar.listing.declarations import DECIDING_COLUMNS, LISTED_COLUMNS, PEAK_COLUMNS
from flarebook.stellar.listing.declarations import FLAGS as FLARE_FLAGS
from flarebook.stellar.listing.energetics import ENERGETICS_COLUMNS, OF_THE_SOURCE
from flarebook.stellar.model.inputs import FEATURE_COLUMNS
from flarebook.stellar.read.flags import READER_FLAGS
from flarebook.stellar.search.declarations import FLARE_COLUMNS
from flarebook.stellar.spectra.declarations import BAND_COLUMNS, GTI_COLUMNS


@dataclass(frozen=True)
class Choice:
    """A protocol or a variant of the comparison."""

    name: str
    label: str
    meaning: str


_PROTOCOLS = (
    ("stars", "Five folds",
     "Each curve is tested once, by a model that saw no curve of its object."),
    ("split", "The paper's 80/20 split",
     "A fifth of the curves is tested: the first of the five folds."),
)  # fmt: skip
_VARIANTS = (
    ("catalog", "The catalog's model", "The model that gave the catalog its probabilities."),
    ("all", "The paper's model", "Boosted trees on all of the paper's features."),
    ("flarebook", "The paper's, with Flarebook's features",
     "The paper's model, given the quantities of each curve's deciding excess as well."),
    ("model_independent", "The paper's, model-independent",
     "Without the dip, eclipse and flare fits and their F-tests."),
    ("leading", "The paper's, on six features",
     "Only the features whose permutation cost most, on the training side."),
    ("smote", "The paper's, with SMOTE", "With synthetic flares added until they are a fifth."),
    ("cut", "The simple cut", "No learning: the flare fit must beat a constant by 5 sigmas."),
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
    astuple(FLARE_COLUMNS["probability"]),
    ("candidate", "Candidate",
     "The reviewers' verdict; or else whether the curve has a flare after its edits; or else "
     "whether the probability is above the threshold.", "",
     "meta.code.class"),
    ("model_candidate", "Model's verdict", "Whether the probability is above the threshold.", "",
     "meta.code.class"),
    ("label", "Reviewers' verdict",
     "Whether the labels call it a flare. Missing without a label, or while reviewers disagree.",
     "", "meta.code.class"),
    ("verdicts", "Labels", "What each reviewer said.", "", "meta.note"),
    ("summary", "Summary",
     "A flare and its verdict in words. For a curve, its most probable excess.", "", "meta.note"),
    ("flags", "Flags", "What to beware of in this row.", "", "meta.code.qual"),
    ("n_bins", "Bins", "The number of measured bins.", "", "meta.number"),
    ("bin_seconds", "Bin", "The width of a bin.", "s", "time.resolution"),
    ("duration", "Duration",
     "For a curve, from the start of its first bin to the end of its last. For a flare, from its "
     "start to its end.", "s", "time.duration"),
    ("exposure", "Exposure", "The exposure of all bins together.", "s",
     "time.duration;obs.exposure"),
    ("total_counts", "Counts", "The counts of all bins together, where they are known.", "count",
     "phot.count"),
    ("mean_rate", "Mean rate", "The mean over the exposure, in the curve's own rate or flux.", "",
     "phot.count;stat.mean", "{unit}"),
    ("unit", "Unit", "The unit of the curve's rate or flux; empty if its file states none.", "",
     "meta.unit"),
    ("band", "Band", "The curve's energy band, where it is known.", "", "instr.bandpass"),
    ("mjd_start", "Start",
     "The start of a curve's first bin, or of a flare, as an MJD on the mission's clock.", "d",
     "time.start"),
    ("time_scale", "Time scale", "The time scale of the row's dates, where it is known.", "",
     "time.scale"),
    ("n_flares", "Flares", "The number of single flares found in the curve.", "", "meta.number"),
    astuple(ACTIVITY_COLUMNS["duty_cycle"]),
    ("distance", "Distance", "The distance that the sources table gives.", "pc", "pos.distance"),
    ("distance_error", "Distance error", "The 1σ error of the distance.", "pc",
     "stat.error;pos.distance"),
    ("mission", "Mission", "The telescope that the file names.", "", "meta.id;instr.tel"),
    ("camera", "Camera", "The instrument, or those whose curves were merged.", "", "meta.id;instr"),
    ("flux_factor", "Flux factor", "What turns the curve's rate into erg/s/cm2.", "",
     "arith.factor"),
    ("t0", "Time zero", "The mission time from which the curve's times count.", "s", "time.epoch"),
    ("star", "Star", "Whether a star, and no known X-ray binary, lies within the match radius.",
     "", "meta.code.class"),
    ("star_name", "Counterpart", "The nearest star within the match radius.", "", "meta.id.assoc"),
    ("star_separation", "Separation", "From the counterpart, on the observation's date.", "arcsec",
     "pos.angDistance"),
    ("offered", "Offered for review", "Why the review offers it: as a candidate, or at random.",
     "", "meta.code"),
    ("offer_chance", "Chance of review", "The chance that it had of being offered.", "",
     "stat.probability"),
    ("input", "Input", "The entry of the setting `curves` that gave it, or its name.", "",
     "meta.dataset"),
    ("simulated_kind", "Simulated as", "What kind of source the demo's simulator made.", "",
     "src.class"),
    ("base_value", "Base value", "The model's mean log-odds, to which the SHAP values add.", "",
     "stat.param"),
)  # fmt: skip

CATALOG_COLUMNS = by_name(*(Column(*fields) for fields in _CATALOG))
"""In the catalog's order."""

FLARE_TABLE_COLUMNS = (
    LISTED_COLUMNS
    | ENERGETICS_COLUMNS
    | {name: CATALOG_COLUMNS[name] for name in OF_THE_SOURCE}
    | ACTIVITY_COLUMNS
)
"""Beside these, each flare has `curve_id` and `flags`."""

_REASONS = Column(
    "reasons",
    "Leading reasons",
    "The three quantities that moved the log-odds most, each with its SHAP value.",
    ucd="meta.note",
)

COLUMNS = (
    FEATURE_COLUMNS
    | DECIDING_COLUMNS
    | PEAK_COLUMNS
    | FLARE_TABLE_COLUMNS
    | BAND_COLUMNS
    | GTI_COLUMNS
    | FFD_COLUMNS
    | CATALOG_COLUMNS
    | by_name(_REASONS)
)


_FLAGS = (
    (
        "unfamiliar",
        "The curve is unlike any that the model learned from, so its score is less sure.",
    ),
    ("out_of_fold", "Its object is labelled, so a model that never saw that object scored it."),
    ("overruled", "The verdict of the reviewers, or of the edits, is not the model's."),
    ("disputed", "Its reviewers disagree, so the model's verdict stands until they settle it."),
    ("flare_not_found", "Reviewers see a flare in it that the search does not list."),
    ("duplicate", "An earlier curve of the catalog has exactly the same bins."),
    ("undated", "The observation's date is not known, so stars were matched without moving them."),
    ("xray_binary", "A known X-ray binary or pulsar lies within the match radius."),
)

_OTHERS = (*READER_FLAGS, *(Flag(*fields) for fields in _FLAGS))
FLAGS = FEATURE_FLAGS | {flag.name: flag for flag in _OTHERS} | FLARE_FLAGS
