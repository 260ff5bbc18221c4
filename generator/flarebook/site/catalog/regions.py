"""The shards of the catalog of active regions: its table, and one shard for each region."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.run import disk
from flarebook.run.arrays import Floats
from flarebook.site.catalog import cells, listing, reasons
from flarebook.site.catalog.shards import Content, write_shard, write_shards
from flarebook.site.charts import templates
from flarebook.site.glossary import target_label
from flarebook.solar.columns import FLAGS, describe
from flarebook.solar.goes import LETTERS, class_flux
from flarebook.solar.study.results import SolarResults

_REGIONS_AT_ONCE = 100
_FLARE_COLUMNS = ("start", "peak", "end", "goes_class", "flux")


def write_region_catalog(results: SolarResults, site: Path, *, simulated: bool) -> None:
    """Write `site/data/regions`, unless the archive names no regions."""
    if results.regions is None:
        return
    folder = site / "data/regions"
    table = results.regions.sort_values("harpnum", ignore_index=True)
    targets = results.targets
    stems = [f"{stem}_{target}" for stem in ("p", "observed") for target in targets]
    forecasts = results.forecasts.filter(["time", *stems, "rests_on", "flags"])
    offsets = np.append(results.forecasts["harpnum"].searchsorted(table["harpnum"]), len(forecasts))
    manifest = listing.write_listing(
        folder,
        table,
        declared=describe,
        names=_names(table),
        ranked_by=f"peak_p_{targets[0]}",
        previews=_previews(forecasts, offsets, targets[0]).__getitem__,
    )
    features = {target: reasons.explained_features(results.shap[target]) for target in targets}
    inputs = list(dict.fromkeys(name for names in features.values() for name in names))
    flares = results.archive.flares.sort_values("start", kind="stable")
    shown = flares.filter(_FLARE_COLUMNS)
    by_region: dict[int, list[dict[str, Any]]] = {}
    for harpnum, flare in zip(flares["harpnum"], cells.records(shown, describe), strict=True):
        by_region.setdefault(harpnum, []).append(flare)

    def details(regions: slice) -> list[Content]:
        ends = offsets[regions.start : regions.stop + 1]
        columns = _by_forecast(results, forecasts, inputs, slice(ends[0], ends[-1]))
        # The values are stored one feature after another. They compress better so, because a
        # feature changes little between forecasts.
        return [
            {
                name: values[start:stop] if isinstance(values, list) else values[start:stop].T
                for name, values in columns.items()
            }
            | {"flares": by_region.get(harpnum, [])}
            for harpnum, (start, stop) in zip(
                table["harpnum"].iloc[regions], pairwise(ends - ends[0]), strict=True
            )
        ]

    groups = disk.slices(len(table), _REGIONS_AT_ONCE)
    shards = folder / manifest["stamp"] / "details"
    write_shards(shards, map(details, groups), "Writing regions", len(groups))
    manifest |= {
        "simulated": simulated,
        "period": cells.milliseconds(forecasts["time"].agg(["min", "max"])).tolist(),
        "targets": [
            {
                "name": target,
                "label": target_label(target),
                "flux": class_flux(target),
                "features": [inputs.index(name) for name in features[target]],
            }
            for target in targets
        ],
        "windowHours": results.settings.window_hours,
        "goesClasses": LETTERS,
        "inputs": cells.described(inputs, describe),
        "shapStep": reasons.SHAP_STEP,
        "forecastColumns": cells.described_table(forecasts, describe),
        "flareColumns": cells.described_table(shown, describe),
        "flags": cells.flag_meanings(FLAGS),
        "charts": {"region": templates.REGION, "waterfall": templates.WATERFALL},
    }
    write_shard(folder, "manifest", manifest)


def _by_forecast(
    results: SolarResults, forecasts: pd.DataFrame, inputs: list[str], rows: slice
) -> dict[str, Any]:
    columns = {
        name: cells.to_cells(forecasts[name].iloc[rows], describe(name)) for name in forecasts
    }
    columns["inputs"] = reasons.shown_digits(results.inputs.iloc[rows][inputs])
    for target in results.targets:
        own = reasons.every_reason(results.shap[target].iloc[rows])
        columns |= {f"{name}_{target}": array for name, array in own.items()}
    return columns


def _names(table: pd.DataFrame) -> list[pd.Series]:
    """The names under which the search finds a region, such as `NOAA 12673` and `AR2673`."""
    noaa = table["noaa_ars"].str.findall(r"\d+").explode().dropna().astype("str")
    return [
        "HARP " + table["harpnum"].astype("str"),
        *(f"{prefix} " + noaa for prefix in ("NOAA", "NOAA AR")),
        *(prefix + noaa.str[-4:] for prefix in ("AR", "NOAA")),
    ]


def _previews(forecasts: pd.DataFrame, offsets: np.ndarray, target: str) -> Floats:
    chance = forecasts[f"p_{target}"].to_numpy(float, na_value=np.nan)
    time = cells.milliseconds(forecasts["time"])
    return listing.slice_means(offsets, time, np.nan_to_num(chance), 1.0 * np.isfinite(chance))
