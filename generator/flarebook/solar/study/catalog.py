"""The archive's forecasts summed up: by region, and day by day for the whole disk."""

from collections.abc import Sequence

import pandas as pd

from flarebook.learn.scores import probability_scores, ratio
from flarebook.solar.archive.assemble import Archive
from flarebook.solar.archive.labels import observed, region_pairs
from flarebook.solar.forecast.forecaster import Scope
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.goes import class_flux

OLDEST_RECORD = 6 * HOUR
"""A region counts in a whole-disk forecast while its last record is younger than this."""


def region_table(archive: Archive, forecasts: pd.DataFrame, scope: Scope) -> pd.DataFrame:
    peaks = {f"peak_p_{target}": (f"p_{target}", "max") for target in scope.targets}
    table = forecasts.groupby("harpnum").agg(
        first_time=("time", "min"), last_time=("time", "max"), rows=("time", "size"), **peaks
    )
    numbers = region_pairs(archive.rows).sort_values("noaa_ar").astype({"noaa_ar": "str"})
    names = numbers.groupby("harpnum")["noaa_ar"].agg(",".join)
    table.insert(0, "noaa_ars", names.reindex(table.index, fill_value=""))
    flares = archive.flares.sort_values("flux", kind="stable")
    largest = flares.groupby("harpnum").last()
    table = table.assign(largest_flare=largest["goes_class"], largest_flux=largest["flux"])
    floors = {"flares": 0.0} | {f"flares_{target}": class_flux(target) for target in scope.targets}
    for name, floor in floors.items():
        counts = flares.loc[flares["flux"] >= floor, "harpnum"].value_counts()
        counts = counts.reindex(table.index, fill_value=0).astype("Int64")
        table[name] = counts if len(archive.coverage) else counts.mask(counts == 0)
    return table.reset_index()


def whole_disk(archive: Archive, forecasts: pd.DataFrame, scope: Scope) -> dict[str, pd.DataFrame]:
    """The `full_disk` table and, given a flare list, its `coverage`; neither without midnights."""
    issued = _issued(archive.rows, forecasts.filter(regex="^p_"))
    if issued.empty:
        return {}
    days = any_region(issued, scope.targets)
    if archive.coverage.empty:
        return {"full_disk": days.rename(columns={"time": "date"})}
    sun, window = days.assign(harpnum=0), scope.window_hours * HOUR
    of_disk = archive.listed.coverage
    for target in scope.targets:
        every_flare = archive.all_flares.assign(harpnum=0)
        days[f"observed_{target}"] = observed(sun, every_flare, of_disk, target, window)
        flared = observed(issued, archive.flares, archive.coverage, target, window)
        days[f"covered_{target}"] = flared.groupby(issued["time"]).max().array
    coverage = pd.DataFrame([_coverage(archive, issued, days, target) for target in scope.targets])
    return {"full_disk": days.rename(columns={"time": "date"}), "coverage": coverage}


def any_region(issued: pd.DataFrame, targets: Sequence[str]) -> pd.DataFrame:
    """At each `time`, the number of `regions` and the chance that any flares, 1 − Π (1 − p)."""
    # HARPs that share a NOAA number are trained on the same flares, so they count once.
    chances = issued.groupby(["time", "group"])[[f"p_{target}" for target in targets]].max()
    disk = 1 - (1 - chances).groupby("time").prod()
    disk.insert(0, "regions", issued.groupby("time").size())
    return disk.reset_index()


def _issued(rows: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    """Each HARP's last forecast before each midnight, which becomes its `time`."""
    table = rows[["harpnum", "group"]].assign(time=rows["record_time"].dt.ceil("D"))
    is_fresh = table["time"] - rows["record_time"] < OLDEST_RECORD
    table = table.join(probabilities)[is_fresh].dropna()
    return table.drop_duplicates(["harpnum", "time"], keep="last", ignore_index=True)


def _coverage(
    archive: Archive, issued: pd.DataFrame, days: pd.DataFrame, target: str
) -> dict[str, str | float]:
    every, tied = (
        flares[flares["flux"] >= class_flux(target)].assign(
            time=lambda f: f["start"].dt.normalize()
        )
        for flares in (archive.all_flares, archive.flares)
    )
    total = every["time"].isin(days["time"]).sum()
    covered = tied.merge(issued, on=["harpnum", "time"]).drop_duplicates(["start", "peak", "flux"])
    known = days.dropna(subset=f"observed_{target}")
    scores = probability_scores(
        known[f"p_{target}"].to_numpy(), known[f"observed_{target}"].to_numpy(bool)
    )
    counts = {"flares": total, "covered_flares": len(covered)}
    return {"target": target} | counts | {"share": float(ratio(len(covered), total))} | scores
