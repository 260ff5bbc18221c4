"""Whole builds: python -m benchmarks.builds [demo] [archives] [paper] [tenfold] [million]

The real archives are found through FLAREBOOK_TEST_DATA. Sites go to a temporary folder, or to
BENCHMARK_FOLDER if that is set. `million` needs 35 GB there; BENCHMARK_CURVES sets another size.
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.harness import Row
from benchmarks.processes import Run, flarebook_run

from flarebook.site.bundle import BUNDLE

PAPER_SIZE = {"repeats": 200, "elimination_runs": 30, "tune": True}
_COPY_DAYS = 3400
_CURVES_IN_A_FILE, _SOURCES_IN_A_FIELD, _BINS, _BIN_SECONDS = 10_000, 50, 100, 500.0


def reference_archives() -> dict[str, dict[str, object]]:
    data = Path(os.environ["FLAREBOOK_TEST_DATA"]).resolve()
    curves = ("xmm-pye2015/*.fits", "xmm-pps/*.FIT", "chandra-sgra/events/*.fits")
    return {
        "solar": {
            "sharp": data / "solar/sharp-hourly/sharp_hourly.csv.gz",
            "flares": data / "solar/goes-swpc-2010-2025/ftp_20100101_20251115.csv",
            "regions": data / "solar/harp-noaa-map/all_harps_with_noaa_ars.txt",
            "start": "2012-10-01",
            "end": "2016-01-13",
        },
        "outlook": {
            "flares": [
                data / "solar/goes-swpc-2010-2025/ftp_20100101_20251115.csv",
                data / "solar/goes-swpc-1996-2018/swpc_flarelist_19960731_20181231.csv",
            ],
            "summaries": data / "solar/srs-1996-2023/mount_wilson_dataset.csv",
            "rivals": [
                data / "solar/swpc-rsga/*.tar.gz",
                data / "solar/leka-2019-benchmark/*_release.csv",
            ],
        },
        "stellar": {
            "curves": [
                data / "xray" / name for name in ("chandra-galaxies/curves.parquet", *curves)
            ],
            "sources": data / "xray/chandra-galaxies/sources.parquet",
        },
    }


def build(folder: Path, sections: dict[str, dict[str, object]], **environment: str | Path) -> Run:
    lines = ["cache_gb = 20"]
    for section, settings in sections.items():
        lines += [
            f"[{section}]",
            *(f"{k} = {json.dumps(v, default=str)}" for k, v in settings.items()),
        ]
    (folder / "flarebook.toml").write_text("\n".join(lines), encoding="utf-8")
    options = ("--out", folder / "site", "--cache", folder / "cache")
    return flarebook_run("build", folder / "flarebook.toml", *options, **environment)


def row(work: str, run: Run, seconds: float, gigabytes: float = 4, note: str = "") -> Row:
    met = run.seconds <= seconds and run.gigabytes <= gigabytes
    target = f"{seconds:,.0f} s, {gigabytes:g} GB"
    return Row(work, run.seconds, target, met, agreement=f"{run.memory}{note}")


def demo(folder: Path) -> Iterator[Row]:
    options = ("--out", folder / "site", "--no-cache")
    run = flarebook_run("build", *options, NUMBA_CACHE_DIR=folder / "compiled")
    yield row("The demo, with nothing compiled or cached", run, 90)


def archives(folder: Path) -> Iterator[Row]:
    sections, compiled = reference_archives(), folder / "compiled"
    cold = build(folder, sections, NUMBA_CACHE_DIR=compiled)
    yield row("The reference archives, with nothing compiled or cached", cold, 360)
    shutil.copy(folder / "site/downloads/build.json", folder / "cold.json")
    yield row("Again, with nothing changed", build(folder, sections, NUMBA_CACHE_DIR=compiled), 10)

    checkout = folder / "checkout"
    for name in ("generator", "templates", "site_src"):
        shutil.copytree(BUNDLE / name, checkout / name)
    for name in ("mkdocs.yml", "CITATION.cff"):
        shutil.copy(BUNDLE / name, checkout)
    with (checkout / "templates/pages/index.md.j2").open("a", encoding="utf-8") as template:
        template.write("\nA new sentence.\n")
    run = build(folder, sections, PYTHONPATH=checkout / "generator")
    yield row("In another checkout, with one template changed", run, 20)

    stellar = sections["stellar"]
    curves = pd.read_parquet(stellar["curves"][0])
    added = curves[curves["curve_id"] % 100 == 0].eval("curve_id = curve_id + 10**6")
    added.to_parquet(folder / "added.parquet")
    stellar["curves"].append(folder / "added.parquet")
    run = build(folder, sections, NUMBA_CACHE_DIR=compiled)
    before, after = (
        json.loads(path.read_text(encoding="utf-8"))["seconds"]["Measuring light curves"]
        for path in (folder / "cold.json", folder / "site/downloads/build.json")
    )
    note = f"measuring takes {after:.1f} s, against {before:.1f} s cold"
    yield Row(
        "With 1% more curves", run.seconds, "measure only those", after < before / 5, agreement=note
    )


def paper(folder: Path) -> Iterator[Row]:
    sections = reference_archives()
    sections["solar"] |= PAPER_SIZE
    yield row("200 replications, tuning, 30 elimination runs", build(folder, sections), 5400)


def tenfold(folder: Path) -> Iterator[Row]:
    """Ten copies of each archive. The solar ones follow each other in time, so that the archive to
    score is ten times as large, and the sample on which methods are compared is the same."""
    sections = reference_archives()
    solar, stellar = sections["solar"], sections["stellar"]
    curves, sources = pd.read_parquet(stellar["curves"][0]), pd.read_parquet(stellar["sources"])
    sharp, flares = pd.read_csv(solar["sharp"], na_values="MISSING"), pd.read_csv(solar["flares"])
    regions = pd.read_csv(solar.pop("regions"), sep=" ", index_col=0)["NOAA_ARS"]
    sharp["NOAA_ARS"] = sharp["HARPNUM"].map(regions)
    record = pd.to_datetime(sharp.pop("TRUE_TIME"), format="%Y.%m.%d_%H:%M:%S_TAI")
    flares = flares[flares["start_time"] < "2019-05-20"]
    moments = flares.filter(like="_time").apply(pd.to_datetime)
    for copy in range(10):
        later = pd.Timedelta(days=_COPY_DAYS * copy)
        for name, table in (("curves", curves), ("sources", sources)):
            renamed = table.assign(curve_id=table["curve_id"] + copy * 10**6)
            renamed.to_parquet(folder / f"{name}{copy}.parquet")
        moved = sharp.assign(HARPNUM=sharp["HARPNUM"] + copy * 20_000, T_REC=record + later)
        moved.to_parquet(folder / f"sharp{copy}.parquet")
        flares.assign(**(moments + later)).to_csv(folder / f"flares{copy}.csv", index=False)
    solar |= {"sharp": "sharp?.parquet", "flares": "flares?.csv"}
    stellar |= {"curves": "curves?.parquet", "sources": "sources?.parquet"}
    yield row("Ten times the archives", build(folder, sections), 4800)


def million(folder: Path) -> Iterator[Row]:
    count = int(os.environ.get("BENCHMARK_CURVES", 10**6))
    for name in ("curves", "sources"):
        (folder / name).mkdir()
    for first in range(0, count, _CURVES_IN_A_FILE):
        _simulate_file(folder, first, min(_CURVES_IN_A_FILE, count - first))
    sections: dict[str, dict[str, object]] = {
        "site": {"downloads_url": "https://example.org/downloads/"},
        "stellar": {"curves": "curves", "sources": "sources"},
    }
    yield row(f"{count:,} simulated curves of {_BINS} bins, cold", build(folder, sections), 2400)
    shutil.copy(folder / "site/downloads/build.json", folder / "cold.json")
    _simulate_file(folder, count, count // 100)
    yield row("The same with 1% more curves", build(folder, sections), 240)


def _simulate_file(folder: Path, first: int, count: int) -> None:
    """Whole fields of counts, from 0.3 to 100 a bin. 1% of the sources flare, and 3% swing."""
    rng, numbers = np.random.default_rng(first), first + np.arange(count)
    observation, source = np.divmod(numbers, _SOURCES_IN_A_FIELD)
    field = observation - observation[0]
    sources = pd.DataFrame({"obs_id": observation, "src_num": source + 1}).astype("str")
    sources["obs_id"] = sources["obs_id"].str.zfill(10)
    sources["curve_id"] = sources["obs_id"] + "_" + sources["src_num"]
    sources["ra"] = rng.uniform(1, 359, count)[field] + rng.uniform(-0.2, 0.2, count)
    sources["dec"] = rng.uniform(-80, 80, count)[field] + rng.uniform(-0.2, 0.2, count)
    sources["t0"] = rng.uniform(1e8, 8e8, count)[field]
    time = _BIN_SECONDS * (np.arange(_BINS) + 0.5)
    kind, phase, height, scale, level = rng.random((5, count, 1))
    lag = (time - phase * time[-1]) / (1000 + 4000 * scale)
    flare = 2 * 10**height * np.exp(np.where(lag < 0, 4 * lag, -lag))
    shape = 1 + (kind < 0.01) * flare + (kind > 0.97) * 0.6 * height * np.sin(lag / 3)
    bins = {
        "curve_id": sources["curve_id"].repeat(_BINS).array,
        "time": np.tile(time, count),
        "exposure": _BIN_SECONDS,
        "counts": rng.poisson(0.3 * 333**level * shape).ravel(),
    }
    pd.DataFrame(bins).to_parquet(folder / f"curves/{first:08}.parquet")
    sources.to_parquet(folder / f"sources/{first:08}.parquet")


if __name__ == "__main__":
    cases = {case.__name__: case for case in (demo, archives, paper, tenfold, million)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or cases:
            own = Path(os.environ.get("BENCHMARK_FOLDER", scratch)) / name
            own.mkdir(parents=True)
            for result in cases[name](own):
                print(result.markdown(), flush=True)
