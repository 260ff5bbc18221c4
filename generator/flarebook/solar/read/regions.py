"""JSOC's map from definitive HARPs to NOAA regions."""

from collections.abc import Sequence

import pandas as pd

from flarebook.io.files import TableSource, origin
from flarebook.io.tables import read_table
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.solar.read.notation import region_lists, whole_numbers

HARP_ALIASES = {
    "harpnum": ("harp_num", "harp_number", "harp", "tarpnum"),
    "noaa_ars": ("noaa_ar", "noaa", "noaa_number", "noaa_num"),
}


def read_region_map(sources: Sequence[TableSource]) -> tuple[pd.Series, LeftOut]:
    """Each HARP's NOAA numbers, as `11429,11430`, indexed by `harpnum`."""
    tables, omissions = zip(*map(_read_map, sources), strict=True)
    merged = pd.concat(tables).groupby("harpnum")["noaa_ars"].agg(",".join)
    left_out = [omission for each in omissions for omission in each]
    return region_lists(merged, None, origin(sources[0])), left_out


def _read_map(source: TableSource) -> tuple[pd.DataFrame, LeftOut]:
    name = origin(source)
    table = read_table(source, required=HARP_ALIASES, aliases=HARP_ALIASES, text=["noaa_ars"])
    table["harpnum"] = whole_numbers(table["harpnum"], name)
    table["noaa_ars"] = region_lists(table["noaa_ars"], None, name)
    is_known = table["harpnum"].notna()
    if not is_known.any():
        raise InputError(name, "it maps no HARPs", "Give JSOC's all_harps_with_noaa_ars.txt")
    left_out = rows_left_out(name, "the HARP number is missing", (~is_known).sum())
    return table.loc[is_known, ["harpnum", "noaa_ars"]].astype({"harpnum": int}), left_out
