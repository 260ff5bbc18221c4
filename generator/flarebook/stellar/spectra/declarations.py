"""The columns of the table of good times, and those that bands add to flares."""

from flarebook.io.columns import Column, by_name
from flarebook.stellar.features.declarations import error_column

GTI_COLUMNS = by_name(
    Column(
        "phase",
        "Phase",
        "What a good-time file holds: all of a curve's `flares`, its `quiet` time, or one flare's "
        "`whole`, `rise` or `decay`.",
        ucd="meta.code",
    ),
    Column(
        "gti_start",
        "Start",
        "The start of a good-time interval, on the clock of its file.",
        "s",
        "time.start",
    ),
    Column("gti_stop", "Stop", "The end of a good-time interval.", "s", "time.end"),
    Column("gti_file", "File", "The name of the file that holds the interval.", ucd="meta.file"),
)

_FLARE_HARDNESS = Column(
    "flare_hardness",
    "Hardness of the flare",
    "With `--bands`: (hard − soft) / (hard + soft) of the flare's fluences in the hardest and the "
    "softest band, and so without the quiet emission. Missing if these overlap.",
    ucd="phot.color;em.X-ray",
)
BAND_COLUMNS = by_name(_FLARE_HARDNESS, error_column(_FLARE_HARDNESS))
