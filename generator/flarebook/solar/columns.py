"""Every column and flag that the solar study publishes."""

import re
from dataclasses import replace

from flarebook.io.columns import Column, by_name
from flarebook.learn.columns import SCORE_COLUMNS
from flarebook.solar import flags
from flarebook.solar.forecast.disk_inputs import DISK_INPUTS
from flarebook.solar.forecast.history import HAS_FLARED, HISTORY, VERSION_1_HISTORY, FadingSum
from flarebook.solar.forecast.region_inputs import BACKGROUND, TREND_HOURS, trend_name
from flarebook.solar.forecast.spots import SPOT_INPUTS
from flarebook.solar.predictors.registry import PREDICTORS
from flarebook.solar.scoreboard.columns import SCOREBOARD_COLUMNS

_TIME, _COUNT, _CHANCE = "time.epoch", "meta.number", "stat.probability"
_INPUTS = {"flares": "the flare list", "summaries": "the summaries", "sharp": "the SHARP records"}
_FLUX = "phot.flux;em.X-ray"

# One of each for every target: {} is its class.
_OF_TARGET = by_name(
    Column(
        "p",
        "Chance of {}+",
        "The probability of a flare of {} or above in the window.",
        "",
        _CHANCE,
    ),
    Column(
        "observed",
        "{}+ followed",
        "Whether a flare of {} or above started in the window.",
        "",
        "meta.code",
    ),
    Column(
        "covered",
        "{}+ from these regions",
        "Whether one of the day's regions made a flare of {} or above.",
        "",
        "meta.code",
    ),
    Column(
        "peak_p",
        "Highest chance of {}+",
        "The region's highest probability of {} or above.",
        "",
        f"{_CHANCE};stat.max",
    ),
    Column(
        "noaa",
        "NOAA's chance of {}+",
        "The probability of a flare of {} or above that NOAA issued.",
        "",
        _CHANCE,
    ),
    Column("flares", "{}+ flares", "How many flares of {} or above the region made.", "", _COUNT),
)


def _of_target(stem: str, target: str) -> Column:
    column, flare_class = _OF_TARGET[stem], target.upper()
    label, meaning = column.label.format(flare_class), column.meaning.format(flare_class)
    return replace(column, name=f"{stem}_{target}", label=label, meaning=meaning)


def _trend(predictor: str, hours: int) -> Column:
    label = PREDICTORS[predictor].label if predictor in PREDICTORS else predictor
    meaning = f"The change in {predictor} over {hours} h, on the model's scale; 0 if not known."
    return Column(trend_name(predictor, hours), f"{label}: change in {hours} h", meaning)


def _past_flares(name: str, fading: FadingSum) -> Column:
    meaning = f"The region's past flares of C1 and above, {fading}."
    return Column(name, fading.label, meaning)


def _shap(target: str, name: str) -> Column:
    label = known.label if (known := describe(name)) else name
    meaning = f"The share of {name} in the log-odds of a flare of {target.upper()} or above."
    return Column(f"shap_{target}_{name}", f"{label}: SHAP value", meaning)


def _health_of(name: str) -> tuple[Column, Column]:
    states = "sound, not_given, stale, broken" + ", gap, silent, no_small_flares" * (
        name == "flares"
    )
    what = _INPUTS[name]
    return (
        Column(f"{name}_health", f"Health of {what}", f"The state of {what}: one of {states}."),
        Column(
            f"{name}_age_hours", f"Age of {what}", f"The age of the newest data in {what}.", "h"
        ),
    )


COLUMNS = (
    by_name(
        Column(
            "harpnum", "HARP", "The number of the HMI active region patch.", "", "meta.id;meta.main"
        ),
        Column(
            "row",
            "Row",
            "The row's place in a table that has no HARPs or times, from 1.",
            "",
            "meta.record",
        ),
        Column("time", "Time", "When the forecast is made, in UTC.", "", _TIME),
        Column("t_rec", "T_REC", "The record's time, as the input table wrote it.", "", "meta.id"),
        Column(
            "region",
            "Region",
            "The lowest number among the HARPs that share a NOAA region with this one.",
            "",
            "meta.id.parent",
        ),
        Column("candidate", "Candidate", "The predictor or the settings that were tried."),
        Column("noaa_ars", "NOAA regions", "The NOAA active regions in the patch.", "", "meta.id"),
        Column(
            "rests_on",
            "Rests on",
            "What the forecast uses: sharp (SHARP records), summary (the Solar Region Summary), "
            "flares (recent ones), earlier_activity (the flares before a gap in the list), or "
            "climate (only the rate of M flares in the last months).",
            "",
            "meta.code",
        ),
        Column(
            "data_time", "Data of", "The time of the record or summary used, in UTC.", "", _TIME
        ),
        Column("lat", "Latitude", "Heliographic, north positive.", "deg", "pos.bodyrc.lat"),
        Column(
            "lon", "Longitude", "From the central meridian, west positive.", "deg", "pos.bodyrc.lon"
        ),
        Column("start", "Start", "When it began, in UTC.", "", "time.start"),
        Column("peak", "Peak", "When the flare peaked, in UTC.", "", _TIME),
        Column(
            "tied_from", "Tied from", "Since when it was known as this HARP's, in UTC.", "", _TIME
        ),
        Column("end", "End", "When it ended, in UTC.", "", "time.end"),
        Column(
            "goes_class", "Class", "The flare's class, as NOAA reported it.", "", "meta.code.class"
        ),
        Column("flux", "Peak flux", "The flux that the reported class stands for.", "W/m2", _FLUX),
        Column(
            "true_flux", "True peak flux", "The peak flux on the scale of GOES 16.", "W/m2", _FLUX
        ),
        Column("flags", "Flags", "What to beware of in this row.", "", "meta.code.qual"),
        *(_of_target(stem, target) for stem in _OF_TARGET for target in ("m1", "c1", "x1")),
        _of_target("p", "m5"),
        Column("first_time", "First seen", "The region's first record, in UTC.", "", "time.start"),
        Column("last_time", "Last seen", "The region's last record, in UTC.", "", "time.end"),
        Column("rows", "Rows", "How many records there are.", "", _COUNT),
        Column("flares", "Flares", "How many listed flares there were.", "", _COUNT),
        Column(
            "largest_flare",
            "Largest flare",
            "The GOES class of the region's largest flare.",
            "",
            "meta.code.class",
        ),
        Column(
            "largest_flux",
            "Largest flux",
            "The peak flux of the region's largest flare.",
            "W/m2",
            "phot.flux;em.X-ray;stat.max",
        ),
        Column("date", "Date", "The midnight in UTC at which the day forecast begins.", "", _TIME),
        Column("regions", "Regions", "How many active regions there are.", "", _COUNT),
        Column(
            "covered_flares",
            "Flares covered",
            "Flares from a region in their day's forecast.",
            "",
            _COUNT,
        ),
        Column(
            "target",
            "Target",
            "The lowest GOES class that counts as a flare.",
            "",
            "meta.code.class",
        ),
        Column("base_value", "Base value", "The log-odds from which an explanation starts."),
        *(_past_flares(name, fading) for name, fading in HISTORY.items()),
        BACKGROUND,
        Column(HAS_FLARED, "Has flared lately", "Near 1 after a flare in the last days, else 0."),
    )
    | SPOT_INPUTS
    | DISK_INPUTS
    | by_name(
        Column("lead_days", "Days ahead", "1 for the UT day after the time of issue, up to 3."),
        Column("issued", "Issued", "When the forecast was issued, in UTC.", "", "time.epoch"),
        Column("scope", "Scope", "disk, or the NOAA number of a region.", "", "meta.id"),
        Column(
            "limb_share",
            "Share of the limb",
            "The chance that the next M1+ flare, if one comes in 24 hours, is from beyond 70° of "
            "longitude or from no listed region.",
            "",
            _CHANCE,
        ),
        Column("just_set", "Just set", "The regions that set in the last three days."),
        Column("due_to_return", "Due to return", "The regions due to rise within three days."),
        *(column for name in _INPUTS for column in _health_of(name)),
        Column("model", "Model", "The checksum of the models that made the forecast."),
    )
    | SCOREBOARD_COLUMNS
    | PREDICTORS
    | SCORE_COLUMNS
)

FLAGS = flags.FLAGS


def describe(name: str) -> Column | None:
    """The declaration of any published column: also a trend, a SHAP value or another target's."""
    if name in COLUMNS:
        return COLUMNS[name]
    if found := re.fullmatch(rf"({'|'.join(_OF_TARGET)})_([bcmx]\d)", name):
        return _of_target(*found.groups())
    if found := re.fullmatch(r"shap_([bcmx]\d)_(.+)", name):
        return _shap(*found.groups())
    if name in VERSION_1_HISTORY:
        return _past_flares(name, VERSION_1_HISTORY[name])
    for hours in TREND_HOURS:
        if name.endswith(suffix := trend_name("", hours)):
            return _trend(name.removesuffix(suffix), hours)
    return None
