"""What to beware of in a row. A row's `flags` cell holds their names, separated by commas."""

from collections.abc import Iterable

import pandas as pd

from flarebook.io.columns import Flag
from flarebook.io.flags import has_flag, with_flag
from flarebook.run.arrays import Bools

FLAGS = {
    flag.name: flag
    for flag in (
        Flag("incomplete", "At least one predictor is missing."),
        Flag("bad_quality", "QUALITY marks a bad record, whose values no model uses."),
        Flag("out_of_range", "A value that the Sun cannot have was set aside."),
        Flag("sudden_jump", "The record is far off the region's earlier ones, and was set aside."),
        Flag("limb", "Part of the patch is off the disk, or beyond 70° of longitude."),
        Flag(
            "far_from_meridian", "Beyond 30° of longitude, wlsg_blos is unreliable and Br is noisy."
        ),
        Flag("missing_blos", "No line-of-sight magnetogram was given."),
        Flag("missing_br", "No map of the radial field was given."),
        Flag("unreadable_blos", "The line-of-sight magnetogram could not be read."),
        Flag("unreadable_br", "The map of the radial field could not be read."),
        Flag("no_keywords", "The file has no keywords; HARP and time come from its name."),
        Flag("near_real_time", "A near-real-time record: its HARP number is not the definitive."),
        Flag("noaa_as_harpnum", "The table has no HARP numbers; the NOAA number stands in."),
        Flag("no_region", "The HARP has no NOAA number, so only position can tie a flare to it."),
        Flag("unmapped", "No map or keyword gives the HARP's regions, so its flares are unknown."),
        Flag("simulated", "The record is simulated."),
        Flag("no_flare_history", "Forecast without the latest flares, since no list covers them."),
        Flag("flare_gap", "The flare list has stopped, or has a gap in the last days."),
        Flag("long_silence", "The flare list has been silent for so long that it may have a gap."),
        Flag("no_small_flares", "The flare list holds hardly any flare below M1."),
        Flag("provisional", "The flare list was written before the time of issue."),
        Flag("broken_input", "An input could not be read, and the forecast does without it."),
        Flag("sharp_gap", "The SHARP records of the last two days have a gap of over eight hours."),
        Flag("old_sharp", "The newest usable SHARP record was over 4.5 hours old."),
        Flag("list_ended", "The flare list ends well before the issue, so this may be too low."),
        Flag("no_sharp", "Forecast without a SHARP record, since there is no usable one."),
        Flag(
            "no_summary", "Forecast without a Solar Region Summary, since no recent one lists it."
        ),
        Flag("old_summary", "The newest Solar Region Summary was more than a day old."),
        Flag(
            "no_forecast", "Nothing that the model can use was known, so there is no probability."
        ),
    )
}
LIMB_DEGREES = 70
"""Beyond this longitude, noise swamps the vector field (Bobra et al. 2014)."""


def add_flags(rows: pd.DataFrame, **conditions: pd.Series | Bools | bool) -> pd.DataFrame:
    """The rows, with each named flag raised where its condition holds."""
    for name, holds in conditions.items():
        is_new = ~has_flag(rows, FLAGS[name].name) & holds
        if is_new.any():
            rows = rows.assign(flags=with_flag(rows["flags"], name, is_new))
    return rows


def joined_flags(cells: Iterable[str]) -> str:
    """The flags of several cells in one, each once."""
    names = set(",".join(cells).split(","))
    return ",".join(name for name in FLAGS if name in names)
