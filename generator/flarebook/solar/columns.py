"""Every column that the solar study publishes."""

import re

from flarebook.core.columns import Column, Flag, by_name

_PROBABILITY = "stat.probability"

COLUMNS = by_name(
    Column(
        "harpnum", "HARP", "The number of the HMI active region patch.", ucd="meta.id;meta.main"
    ),
    Column("time", "Time", "When the forecast is made, in UTC.", ucd="time.epoch"),
    Column("noaa_ars", "NOAA regions", "The NOAA active regions in the patch.", ucd="meta.id"),
    Column("flags", "Flags", "What to beware of in this row.", ucd="meta.code.qual"),
)

FLAGS: dict[str, Flag] = {}
