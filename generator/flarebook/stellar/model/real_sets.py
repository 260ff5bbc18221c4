"""The public data sets that the shipped model learns from, and what is known of their flares.

The manual's page on the model says where each comes from. Every function reads either the
development objects of its set or the held-out third, never both.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import DAY, Curves, offsets_of
from flarebook.stellar.read.load import load_curves
from flarebook.stellar.read.raw import Band

SUN_BIN_SECONDS = 60.0
# GOES fluxes below this, in W/m², are faults of the instrument.
_LEAST_SOLAR_FLUX = 1e-7
# A Chandra curve with fewer counts is too empty to take a flare's place in.
_FEWEST_HOST_COUNTS = 30
# These were inspected as examples of faults before the split was made, so they cannot be a test.
_INSPECTED = frozenset(
    {"TIC2470992", "TIC248223026", "TIC396862832", "AB_Dor", "01561", "14392", "15042", "26760"}
)


@dataclass(frozen=True)
class Vetted:
    """Real curves in their own bins, each with its `object` in `info`, and verdicts on them."""

    curves: Curves
    marks: pd.DataFrame
    """`curve_id`, `start`, `peak` and `stop` in the curve's own time, and `flare`, which is
    missing where the authors were unsure."""


def tess_dwarfs(data: Path, *, is_held_out: bool = False) -> Vetted:
    """Late M dwarfs in TESS, whose flare candidates E. Ilin and S. J. Schmidt vetted by eye."""
    folder = data / "optical/tess-ucd"
    curves = load_curves(folder / "curves.parquet")[0].native
    curves = one_side(curves, curves.info["curve_id"].str.split("_").str[0], is_held_out)
    listed = pd.read_csv(folder / "candidates.csv")
    listed = listed[listed["curve_id"].isin(curves.info["curve_id"])].reset_index(drop=True)
    zero = listed["curve_id"].map(curves.info.set_index("curve_id")["mjd_zero"]) + 2400000.5
    times = {end: (listed[f"{end}_bjd"] - zero) * DAY for end in ("start", "peak", "stop")}
    flare = listed["verdict"].map({"flare": True, "rejected": False}).astype("boolean")
    return Vetted(curves, listed[["curve_id", "peak_sigma"]].assign(**times, flare=flare))


def minbar_bursts(data: Path, *, is_held_out: bool = False) -> Vetted:
    """RXTE curves of two bursters, with the bursts of MINBAR (Galloway et al. 2020)."""
    folder = data / "xray/rxte-bursts"
    curves = load_curves(folder / "curves")[0].native
    curves = one_side(curves, curves.info["curve_id"], is_held_out)
    bursts = pd.read_csv(folder / "bursts.csv")
    bursts = bursts[bursts["curve_id"].isin(curves.info["curve_id"])].reset_index(drop=True)
    peak = bursts["start"] + bursts["rise_s"].fillna(2.0)
    stop = bursts["start"] + bursts["duration_s"].fillna(20.0)
    flare = pd.Series(True, bursts.index, dtype="boolean")
    return Vetted(curves, bursts[["curve_id", "start"]].assign(peak=peak, stop=stop, flare=flare))


def solar_flux(data: Path) -> pd.DataFrame:
    """The GOES 1–8 Å `flux` of each minute, indexed by the seconds since the first midnight.

    `is_held_out` marks a third of the days, and `attrs["origin"]` is that midnight.
    """
    series = pd.read_csv(data / "xray/sun-goes/goes_1min_2025.csv.gz", parse_dates=["timestamp"])
    series = series[series["long_flux"] >= _LEAST_SOLAR_FLUX]
    origin, days = series["timestamp"].min().normalize(), series["timestamp"].dt.strftime("%F")
    table = pd.DataFrame({"flux": series["long_flux"], "is_held_out": days.isin(held_out(days))})
    table.index = (series["timestamp"] - origin).dt.total_seconds() + SUN_BIN_SECONDS / 2
    table.attrs["origin"] = origin
    return table


def sun_as_a_star(flux: pd.Series, rate: float, rng: Generator) -> tuple[Curves, Floats]:
    """Half days of the Sun as photon counts, each with `rate` count/s at its lower quartile; and
    the true rate in each bin."""
    halves = flux.groupby((flux.index // (DAY / 2)).astype(int))
    true_rate = rate * (flux / halves.transform("quantile", 0.25)).to_numpy()
    numbers = halves.size().index
    info = {
        "curve_id": [f"sun-{number}-{rate:g}" for number in numbers],
        "object": [f"sun-{number // 2}" for number in numbers],
        "bin_seconds": SUN_BIN_SECONDS,
    }
    counts, exposure = rng.poisson(true_rate * SUN_BIN_SECONDS), np.full(len(flux), SUN_BIN_SECONDS)
    offsets = offsets_of(halves.size().to_numpy())
    return Curves.from_counts(pd.DataFrame(info), offsets, flux.index, counts, exposure), true_rate


def chandra_sources(data: Path, *, is_held_out: bool = False) -> Curves:
    """Unlabelled Chandra curves of nearby galaxies. A galaxy counts as one object."""
    folder = data / "xray/chandra-galaxies"
    curves = load_curves(folder / "curves.parquet", sources=folder / "sources.parquet")[0]
    curves = one_side(curves, curves.info["galaxy"], is_held_out)
    counts = np.bincount(curves.owner, curves.counts, len(curves))
    return curves.take(np.flatnonzero(counts >= _FEWEST_HOST_COUNTS))


def xmm_sources(data: Path, *, is_held_out: bool = False) -> Curves:
    """XMM-Newton pipeline curves with heavy background flares, each camera apart.

    `info.is_steady` says that R. Webbe and co-authors saw no variability in the source.
    """
    folder = data / "xray/xmm-stonks"
    classes = pd.read_csv(folder / "classes.csv", dtype=str)
    curves = Curves.concat([load_curves(folder / name)[0].native for name in classes["file"]])
    known = {"curve_id": classes["file"], "is_steady": classes["short_variable"] == "N"}
    curves = replace(curves, info=curves.info.assign(**known))
    return one_side(curves, "xmm-" + classes["source"], is_held_out)


def sgr_a_star(data: Path, band_kev: Band | None = None, *, is_held_out: bool = False) -> Vetted:
    """Chandra event lists of Sgr A*, with the flares and `counts` of Sumners et al. (2026)."""
    folder = data / "xray/chandra-sgra"
    curves = load_curves(folder / "events", band_kev=band_kev)[0]
    curves = one_side(curves, curves.info["curve_id"].str[:5], is_held_out)
    listed = pd.read_csv(max(folder.glob("flare_properties_*.csv")))
    info = curves.info.assign(obs_id=curves.info["object"].astype(int))
    listed = listed.merge(info[["obs_id", "curve_id", "mjd_zero"]])
    start, stop = ((listed[f"{end}_mjd"] - listed["mjd_zero"]) * DAY for end in ("start", "end"))
    marks = {
        "start": start,
        "peak": (start + stop) / 2,
        "stop": stop,
        "counts": listed["fluence_ct"],
    }
    flare = pd.Series(True, listed.index, dtype="boolean")
    return Vetted(curves, listed[["curve_id"]].assign(**marks, flare=flare))


def flare_stars(data: Path, *, is_held_out: bool = False) -> Curves:
    """XMM-Newton curves in which Pye et al. (2015) found a flare. Its time is not given."""
    curves = load_curves(data / "xray/xmm-pye2015/*.fits")[0]
    stars = curves.info["curve_id"].str.replace(r"_(\d|MOS|PN)$", "", regex=True)
    return one_side(curves, stars, is_held_out)


def one_side(curves: Curves, objects: pd.Series, is_held_out: bool) -> Curves:
    """The curves of the held-out `objects`, or of the others, each with its `object`."""
    named = replace(curves, info=curves.info.assign(object=objects))
    return named.take(np.flatnonzero(objects.isin(held_out(objects)) == is_held_out))


def held_out(objects: Iterable[str]) -> set[str]:
    """A third of the objects of one data set, chosen by the hashes of their names."""
    names = set(objects)
    ordered = sorted(names - _INSPECTED, key=lambda name: hashlib.sha256(name.encode()).digest())
    return set(ordered[: round(len(names) / 3)])
