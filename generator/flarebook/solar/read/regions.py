"""JSOC's map from definitive HARPs to NOAA regions."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from flarebook.io.tables import read_table
from flarebook.run import provenance
from flarebook.run.errors import InputError
from flarebook.solar.read.notation import region_lists, whole_numbers

HARP_ALIASES = {
    "harpnum": ("harp_num", "harp_number", "harp", "tarpnum"),
    "noaa_ars": ("noaa_ar", "noaa", "noaa_number"),
}


def read_region_map(files: Sequence[Path]) -> pd.Series:
    """Each HARP's NOAA numbers, as `11429,11430`, indexed by `harpnum`."""
    table = pd.concat([_read_map(path) for path in files])
    merged = table.groupby("harpnum")["noaa_ars"].agg(",".join)
    return region_lists(merged, None, files[0])


def _read_map(path: Path) -> pd.DataFrame:
    table = read_table(path, required=HARP_ALIASES, aliases=HARP_ALIASES, text=["noaa_ars"])
    table["harpnum"] = whole_numbers(table["harpnum"], path)
    table["noaa_ars"] = region_lists(table["noaa_ars"], None, path)
    is_known = table["harpnum"].notna()
    provenance.dropped(path, "the HARP number is missing", (~is_known).sum())
    if not is_known.any():
        raise InputError(path, "it maps no HARPs", "Give JSOC's all_harps_with_noaa_ars.txt")
    return table.loc[is_known, ["harpnum", "noaa_ars"]].astype({"harpnum": int})
