"""Every column and flag that the solar study publishes."""

import re
from dataclasses import replace

from flarebook.io.columns import Column, by_name
from flarebook.learn.columns import SCORE_COLUMNS
from flarebook.solar import flags
from flarebook.solar.inputs import HISTORY, TREND_HOURS, trend_name
from flarebook.solar.keywords import PREDICTORS

_TIME, _COUNT, _CHANCE = "time.epoch", "meta.number", "stat.probability"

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


def _flare_index(name: str, hours: int) -> Column:
    meaning = f"The region's past flares in units of C1, each fading by a factor e in {hours} h."
    return Column(name, f"Flaring in the last {hours} h or so", meaning)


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
        Column("noaa_ars", "NOAA regions", "The NOAA active regions in the patch.", "", "meta.id"),
        Column("flags", "Flags", "What to beware of in this row.", "", "meta.code.qual"),
        *(_of_target(stem, target) for stem in _OF_TARGET for target in ("m1", "c1")),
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
        Column(
            "date", "Date", "The midnight at which the day's forecast is made, in UTC.", "", _TIME
        ),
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
        *(_flare_index(name, hours) for name, hours in HISTORY.items()),
    )
    | PREDICTORS
    | SCORE_COLUMNS
)

FLAGS = flags.FLAGS


def describe(name: str) -> Column | None:
    """The declaration of any published column: also a trend, or one of another target."""
    if name in COLUMNS:
        return COLUMNS[name]
    if found := re.fullmatch(rf"({'|'.join(_OF_TARGET)})_([bcmx]\d)", name):
        return _of_target(*found.groups())
    for hours in TREND_HOURS:
        if name.endswith(suffix := trend_name("", hours)):
            return _trend(name.removesuffix(suffix), hours)
    return None
