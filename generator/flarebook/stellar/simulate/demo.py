"""A small simulated archive, written as the files that a user would bring."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from flarebook.run.arrays import Floats
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.simulate import sky, telescope
from flarebook.stellar.simulate.draws import log_uniform
from flarebook.stellar.simulate.population import draw_kind, draw_source
from flarebook.stellar.simulate.telescope import Bins, Window

FIELDS, VISITS, SOURCES_PER_FIELD = 40, 2, 19

# Each camera's share of the photons. A merged count a second stands for a flux of `_FLUX`.
_CAMERAS = {"pn": 0.62, "MOS1": 0.19, "MOS2": 0.19}
_FLUX = 1.2e-12
_FLARE_SHARE = {True: 0.45, False: 0.03}  # among variable stars, and among other variables


@dataclass
class _Archive:
    sources: list[dict[str, Any]] = field(default_factory=list)
    counts: list[dict[str, Any]] = field(default_factory=list)
    cameras: list[dict[str, Any]] = field(default_factory=list)


def write_demo(folder: Path, seed: int) -> StellarSettings:
    """Write about 1,500 simulated curves with their sources and stars, and the settings for them.

    Half the fields are seen as plain counts. The others are seen by three cameras, with a
    background that sometimes flares and is then imperfectly subtracted.
    """
    rng = np.random.default_rng(seed)
    objects = sky.draw_objects(rng, FIELDS, SOURCES_PER_FIELD)
    archive = _Archive()
    for number, (_, members) in enumerate(objects.groupby("field")):
        for visit in range(1, VISITS + 1):
            _observe(rng, members, f"{number + 1:06d}{visit:02d}01", number % 2 == 0, archive)

    folder.mkdir(parents=True, exist_ok=True)
    _long_table(archive.counts).to_parquet(folder / "simulated-counts.parquet")
    _long_table(archive.cameras).to_parquet(folder / "simulated-cameras.parquet")
    pd.DataFrame(archive.sources).to_csv(folder / "simulated-sources.csv", index=False)
    sky.star_table(rng, objects).to_csv(folder / "simulated-stars.csv", index=False)
    paths = {
        "curves": ["simulated-counts.parquet", "simulated-cameras.parquet"],
        "sources": "simulated-sources.csv",
        "stars": "simulated-stars.csv",
    }
    return StellarSettings.model_validate(paths, context={"folder": folder})


def _observe(
    rng: Generator, objects: pd.DataFrame, obs_id: str, has_cameras: bool, archive: _Archive
) -> None:
    window = telescope.draw_window(rng, 500.0)
    t0 = round(rng.uniform(1e8, 8e8))
    has_protons = has_cameras and rng.random() < 0.35
    protons = telescope.proton_flares(rng, window) if has_protons else np.ones(len(window.time))
    background = has_cameras * log_uniform(rng, 0.002, 0.01) * protons
    for number, source in enumerate(sky.as_seen(rng, objects, t0).to_dict("records"), 1):
        kind = draw_kind(rng, _FLARE_SHARE[source["is_star"]], steady_share=0.55)
        if kind in ("bad_background", "weak_bump"):  # these come about by themselves here
            kind = "constant"
        drawn = draw_source(rng, window, kind, np.zeros(len(protons)))
        level, flux = drawn.level, drawn.flux
        curve_id = f"SIM-{obs_id}-{number}"
        facts = {name: source[name] for name in ("ra", "dec", "distance")}
        ids = {"curve_id": curve_id, "obs_id": obs_id, "src_num": number}
        archive.sources.append(ids | facts | {"t0": t0, "simulated_kind": kind})
        if has_cameras:
            left_over = (background - background.min()) * max(rng.normal(0, 0.15), 0)
            rate = max(level, 0.004) * flux + left_over
            archive.cameras += _by_camera(rng, window, curve_id, rate, background)
        else:
            bins = telescope.count(rng, window, level * flux)
            archive.counts.append({"curve_id": curve_id} | _fields(bins, "counts"))


def _by_camera(
    rng: Generator, window: Window, curve_id: str, rate: Floats, background: Floats
) -> list[dict[str, Any]]:
    curves = []
    for camera, share in _CAMERAS.items():
        bins = telescope.count_net(rng, window, share * rate, share * background)
        names = {"curve_id": curve_id, "camera": camera, "ecf": _FLUX / share}
        curves.append(names | _fields(bins, "rate", "error", "background"))
    return curves


def _fields(bins: Bins, *names: str) -> dict[str, Floats]:
    return {name: getattr(bins, name) for name in ("time", "exposure", *names)}


def _long_table(curves: list[dict[str, Any]]) -> pd.DataFrame:
    def column(name: str) -> np.ndarray:
        return np.concatenate([np.broadcast_to(each[name], len(each["time"])) for each in curves])

    return pd.DataFrame({name: column(name) for name in curves[0]})
