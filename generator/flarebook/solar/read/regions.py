"""JSOC's map from definitive HARPs to NOAA regions."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from flarebook.core import ledger
from flarebook.core.errors import InputError
from flarebook.core.tables import read_table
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
    harpnum = whole_numbers(table["harpnum"], path)
    # Saved with commas and no quotes, a HARP's further regions spill into unnamed columns.
    cells = table.filter(regex=r"^(noaa_ars|col\d+)$").loc[:, "noaa_ars":]
    lists = [region_lists(cells[name], None, path) for name in cells]
    table = pd.concat([pd.DataFrame({"harpnum": harpnum, "noaa_ars": each}) for each in lists])
    ledger.dropped(path, "the HARP number is missing", harpnum.isna().sum())
    if harpnum.isna().all():
        raise InputError(path, "it maps no HARPs", "Give JSOC's all_harps_with_noaa_ars.txt")
    return table.dropna().astype({"harpnum": int})
