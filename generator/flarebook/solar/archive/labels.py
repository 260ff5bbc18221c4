"""Which flares belong to which HARPs, and which rows they make positive."""

from itertools import pairwise

import numpy as np
import pandas as pd

from flarebook.solar.archive.coverage import is_covered
from flarebook.solar.goes import class_flux
from flarebook.solar.position import locate, patches_of_rows, patches_of_summaries

FLARE_COLUMNS = ["harpnum", "start", "peak", "end", "goes_class", "flux", "true_flux", "tied_from"]
HISTORY = pd.Timedelta(days=14)
"""How far from a HARP's records a flare can be its own: half a turn of the Sun."""
# NOAA numbers a new region once it has lasted, and JSOC passes that on up to this much later.
_NUMBERING = pd.Timedelta(days=3)
_SUMMARY_AGE = pd.Timedelta(hours=48)


def region_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    """Each `harpnum` with each `noaa_ar` that it ever held."""
    lists = rows.loc[rows["noaa_ars"] != "", ["harpnum", "noaa_ars"]].drop_duplicates()
    pairs = lists.assign(noaa_ar=lists["noaa_ars"].str.split(",")).explode("noaa_ar")
    return pairs[["harpnum", "noaa_ar"]].astype(np.int64).drop_duplicates()


def region_groups(rows: pd.DataFrame) -> pd.Series:
    """For each row, the lowest number among the HARPs tied to its own through NOAA regions."""
    pairs = region_pairs(rows).assign(group=lambda pairs: pairs["harpnum"])
    while True:
        lowest = pairs.groupby("noaa_ar")["group"].transform("min")
        lowest = lowest.groupby(pairs["harpnum"]).transform("min")
        if lowest.equals(pairs["group"]):
            break
        pairs["group"] = lowest
    groups = rows["harpnum"].map(pairs.groupby("harpnum")["group"].min())
    return groups.fillna(rows["harpnum"]).astype(np.int64)


def assign_flares(
    flares: pd.DataFrame, rows: pd.DataFrame, summaries: pd.DataFrame | None, window: pd.Timedelta
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tie flares to HARPs by NOAA number or, where a flare has none, by position.

    A flare counts for a HARP only while its region is in that HARP.
    Returns one row for each flare and HARP, and the flares with `assigned` and `assigned_by`.
    """
    is_numbered = flares["noaa_ar"].notna()
    located = flares[~is_numbered & flares["lat"].notna()]
    in_patch = locate(located, patches_of_rows(rows), max(window, pd.Timedelta(days=1)))
    regions = flares.loc[is_numbered, "noaa_ar"].astype(np.int64)
    if summaries is not None:
        near = locate(located.drop(in_patch.index), patches_of_summaries(summaries), _SUMMARY_AGE)
        regions = pd.concat([regions, near.rename("noaa_ar")])
    by_region = regions.rename_axis("flare").reset_index().merge(region_pairs(rows))
    by_region = _while_held(by_region.join(flares["start"], on="flare"), rows)
    harps = pd.concat([by_region.set_index("flare"), in_patch.to_frame("harpnum")])
    ties = flares.join(harps[["harpnum", "named"]], how="inner")
    ties["tied_from"] = ties["peak"].mask(ties["named"] > ties["peak"], ties["named"])
    ties = ties[FLARE_COLUMNS].sort_values(["harpnum", "start"])
    assigned = flares.index.isin(harps.index)
    means = np.select([~assigned, is_numbered], ["", "number"], "position")
    return ties.reset_index(drop=True), flares.assign(assigned=assigned, assigned_by=means)


def _while_held(candidates: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Those flares whose `noaa_ar` is in their HARP's last earlier record.

    Where there is none, or it has no numbers yet, the first that has some decides. `named` is then
    that record's time, before which nobody could have tied the two.
    """
    records = rows[["harpnum", "time", "noaa_ars"]].astype({"harpnum": np.int64})
    records = records.sort_values("time")
    candidates = candidates.sort_values("start", ignore_index=True)
    joining = {"left_on": "start", "right_on": "time", "by": "harpnum", "tolerance": HISTORY}
    before = pd.merge_asof(candidates, records, **joining)["noaa_ars"]
    numbered = records[records["noaa_ars"] != ""]
    after = pd.merge_asof(candidates, numbered, direction="forward", **joining)
    is_numbered_late = (before == "") & (after["time"] - after["start"] <= _NUMBERING)
    held = before.mask(before.isna() | is_numbered_late, after["noaa_ars"]).fillna("")
    is_held = [
        str(ar) in own.split(",") for ar, own in zip(candidates["noaa_ar"], held, strict=True)
    ]
    named = after["time"].where(before.fillna("") == "")
    return candidates.assign(named=named)[np.array(is_held, dtype=bool)]


def can_be_tied(flares: pd.DataFrame, rows: pd.DataFrame, has_summaries: bool) -> pd.Series:
    """Whether each flare has a number, or a position that the regions' own can be set against."""
    has_positions = has_summaries or not patches_of_rows(rows).empty
    return flares["noaa_ar"].notna() | (flares["lat"].notna() & has_positions)


def observed(
    rows: pd.DataFrame,
    ties: pd.DataFrame,
    coverage: pd.DataFrame,
    target: str,
    window: pd.Timedelta,
) -> pd.Series:
    """Whether a flare of the class or above starts in (t, t + window] in each row's HARP.

    The answer is missing unless the flare list covers the whole window.
    """
    flux = class_flux(target)
    upcoming = pd.merge_asof(
        rows[["harpnum", "time"]].reset_index(names="row").sort_values("time"),
        ties.loc[ties["flux"] >= flux, ["harpnum", "start"]].sort_values("start"),
        left_on="time",
        right_on="start",
        by="harpnum",
        direction="forward",
        allow_exact_matches=False,
    ).set_index("row")
    ends = rows["time"] + window
    flared = upcoming["start"].reindex(rows.index) <= ends
    return flared.astype("boolean").where(is_covered(coverage, rows["time"], ends, flux))


def unassigned(flares: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What `assign_flares` gives when there are no HARPs to assign to."""
    ties = flares.assign(harpnum=0, tied_from=flares["peak"])[FLARE_COLUMNS].head(0)
    return ties, flares.assign(assigned=False, assigned_by="")


def nested(rows: pd.DataFrame, targets: list[str]) -> pd.DataFrame:
    """Make a table's own labels mean "this class or above": some mark C1 to C9 alone."""
    names = [f"observed_{target}" for target in sorted(targets, key=class_flux, reverse=True)]
    for higher, lower in pairwise(names):
        rows = rows.assign(**{lower: rows[lower] | rows[higher].fillna(False)})
    return rows
