"""The shards of the catalog of active regions: its table, and one shard for each region."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats
from flarebook.site.catalog import listing
from flarebook.site.catalog.reasons import explained_features, leading_reasons
from flarebook.site.catalog.shards import write_shard
from flarebook.solar.columns import FLAGS, describe
from flarebook.solar.goes import class_flux
from flarebook.solar.results import SolarResults

_MOST_FORECASTS_WITH_EVERY_REASON = 50_000


def write_region_catalog(results: SolarResults, site: Path, *, simulated: bool) -> None:
    """Write `site/data/regions`, unless the archive names no regions."""
    if results.regions is None:
        return
    folder = site / "data/regions"
    table = results.regions.sort_values("harpnum", ignore_index=True)
    forecasts = results.forecasts
    offsets = np.append(forecasts["harpnum"].searchsorted(table["harpnum"]), len(forecasts))
    targets = results.targets
    is_small = len(forecasts) <= _MOST_FORECASTS_WITH_EVERY_REASON
    previews = _previews(forecasts, offsets, targets[0])
    manifest = listing.write_listing(
        folder,
        table,
        declared=describe,
        names=_names(table),
        ranked_by=f"peak_p_{targets[0]}",
        previews=previews.__getitem__,
    )
    by_forecast: dict[str, Any] = {
        "time": _milliseconds(forecasts["time"]),
        "flags": listing.to_cells(forecasts["flags"]),
    }
    for target in targets:
        for name in (f"p_{target}", f"observed_{target}"):
            by_forecast[name] = listing.to_cells(forecasts[name], rounded=True)
        reasons = leading_reasons(results.shap[target], results.inputs, every=is_small)
        by_forecast |= {f"{name}_{target}": array for name, array in reasons.items()}
    flares = _flares_by_region(results.archive.flares)
    for row, harpnum in enumerate(table["harpnum"]):
        content = {
            name: cells[offsets[row] : offsets[row + 1]] for name, cells in by_forecast.items()
        }
        content["flares"] = flares.get(harpnum, [])
        write_shard(folder / manifest["stamp"], f"details/{row}", content)
    manifest |= {
        "simulated": simulated,
        "targets": targets,
        "targetFlux": {target: class_flux(target) for target in targets},
        "windowHours": results.settings.window_hours,
        "features": {
            target: listing.described(explained_features(shap), describe)
            for target, shap in results.shap.items()
        },
        "flags": {name: flag.meaning for name, flag in FLAGS.items()},
    }
    write_shard(folder, "manifest", manifest)


def _names(table: pd.DataFrame) -> list[pd.Series]:
    """A NOAA number is also found by its last four digits, but then only after `AR` or `NOAA`."""
    noaa = table["noaa_ars"].str.findall(r"\d+").explode().dropna().astype("str")
    return [
        "HARP " + table["harpnum"].astype("str"),
        *(f"{prefix} " + noaa for prefix in ("NOAA", "NOAA AR")),
        *(prefix + noaa.str[-4:] for prefix in ("AR", "NOAA")),
    ]


def _previews(forecasts: pd.DataFrame, offsets: np.ndarray, target: str) -> Floats:
    chance = forecasts[f"p_{target}"].to_numpy(float, na_value=np.nan)
    time = _milliseconds(forecasts["time"])
    return listing.slice_means(offsets, time, np.nan_to_num(chance), 1.0 * np.isfinite(chance))


def _flares_by_region(flares: pd.DataFrame) -> dict[int, list[dict[str, Any]]]:
    found: dict[int, list[dict[str, Any]]] = {}
    if flares.empty:
        return found
    flares = flares.sort_values("start", kind="stable")
    for harpnum, start, goes_class, flux in zip(
        flares["harpnum"],
        _milliseconds(flares["start"]),
        flares["goes_class"],
        flares["flux"],
        strict=True,
    ):
        found.setdefault(harpnum, []).append({"start": start, "class": goes_class, "flux": flux})
    return found


def _milliseconds(times: pd.Series) -> Floats:
    return times.to_numpy("datetime64[ms]").astype(float)
