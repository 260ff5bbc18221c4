"""Every command and its function, on small and large simulated inputs.

python -m benchmarks commands [first_use] [curves] [paper] [notebook] [sun] [project]
    [training] [million]

`builds` times `build`. The time of `fetch` is that of the services.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from astropy.io import fits
from benchmarks.harness import Row
from benchmarks.predictors import simulated_region
from benchmarks.processes import flarebook_run
from tests.toy_archive import toy_tables, write_toy
from tests.toy_sun import toy_sun

import flarebook
from flarebook.config import Config
from flarebook.site.bundle import BUNDLE

_CURVES_A_GROUP = 10_000
_PATIENCE = 10  # seconds, for a call in a notebook


def write_curves(path: Path, curves: int, bins: int, *, variable: bool = False) -> Path:
    """Counts from 0.3 to 300 a bin. One curve in ten has a flare. With `variable`, every curve is
    also a random walk of 10% a bin."""
    rng, seconds = np.random.default_rng(curves + bins), 500.0 * np.arange(bins)
    names = ("curve_id", "time", "counts", "exposure")
    with pq.ParquetWriter(path, pa.schema(dict.fromkeys(names, pa.int64()))) as file:
        for first in range(0, curves, _CURVES_A_GROUP):
            ids = np.arange(first, min(first + _CURVES_A_GROUP, curves))[:, None]
            since = seconds - rng.uniform(0, seconds[-1], ids.shape)
            flare = 4 * (ids % 10 == 0) * np.exp(-np.abs(since) / np.where(since < 0, 400, 2500))
            level = 10 ** rng.uniform(-0.5, 2.5, ids.shape)
            if variable:
                level = level * np.exp(rng.normal(0, 0.1, flare.shape).cumsum(axis=1))
            counts = rng.poisson(level * (1 + flare))
            columns = np.broadcast_arrays(ids, seconds, counts, 500)
            file.write_table(pa.table([c.ravel().astype(np.int64) for c in columns], names))
    return path


def write_patch(folder: Path, height: int, width: int) -> Path:
    folder.mkdir()
    field = np.tile(simulated_region(np.random.default_rng(0)), (4, 5))[:height, :width]
    for segment in ("magnetogram", "Br"):
        fits.writeto(folder / f"simulated.1.20110215_020000_TAI.{segment}.fits", field)
    return folder


def write_forecasts(path: Path, days: int) -> Path:
    rng = np.random.default_rng(days)
    chances = pd.DataFrame(rng.beta(1, 4, (days, 10))).add_prefix("method")
    chances.assign(seen=(rng.random(days) < chances["method0"]) * 1).to_csv(path, index=False)
    return path


def write_regions(folder: Path, regions: int) -> Path:
    return Path(write_toy(folder, *toy_tables(regions)).sharp[0])


def write_field(path: Path, curves: int, *, observations: int) -> Path:
    """Curves that all flare, each at its own time."""
    rng, seconds = np.random.default_rng(curves), 500.0 * np.arange(100)
    ids = np.arange(curves)[:, None]
    folds = (seconds - rng.uniform(0, seconds[-1], ids.shape)) / 2500
    counts = rng.poisson(20 * (1 + 5 * np.exp(np.minimum(6 * folds, -folds))))
    columns = np.broadcast_arrays(ids, ids % observations, seconds, counts, 500)
    names = ("curve_id", "obs_id", "time", "counts", "exposure")
    pq.write_table(pa.table([column.ravel() for column in columns], names), path)
    return path


def write_sun(folder: Path, years: int) -> dict[str, Path]:
    files = {name: folder / f"{name}{years}.csv" for name in ("flares", "summaries", "sharp")}
    for file, table in zip(files.values(), toy_sun(2026 - years, years), strict=True):
        table.to_csv(file, index=False)
    return files


def wall_seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def of_command(what: str, *arguments: object, note: str = "", repeats: int = 1) -> Row:
    run = flarebook_run(*arguments, repeats=repeats)
    work = f"`{arguments[0]}`: {what}"
    return Row(work, run.seconds, "4 GB", run.gigabytes <= 4, agreement=run.memory + note)


def of_function(name: str, what: str, work: Callable[[], object]) -> Row:
    seconds = wall_seconds(work)
    return Row(f"`{name}()`: {what}", seconds, f"{_PATIENCE} s", seconds <= _PATIENCE)


def both_ways(command: str, what: str, *paths: Path, **options: object) -> Row:
    """The command's wall time; and its function's, in a process that has done its imports."""
    function = getattr(flarebook, command.replace("-", "_"))
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    seconds = wall_seconds(partial(function, *paths, **options))
    note = f"; the function takes {seconds:.2g} s"
    return of_command(what, command, *paths, *flags, note=note, repeats=3 if seconds < 1 else 1)


def first_use(folder: Path) -> Iterator[Row]:
    one = write_curves(folder / "one.parquet", 1, 100)
    cases = (
        ("`flarebook --help`", 0.3, flarebook_run("--help", repeats=5)),
        ("The first `score`", 20, flarebook_run("score", one, NUMBA_CACHE_DIR=folder / "compiled")),
        ("The next", 3, flarebook_run("score", one, NUMBA_CACHE_DIR=folder / "compiled")),
    )
    for work, target, run in cases:
        yield Row(work, run.seconds, f"{target} s", run.seconds <= target)


def curves(folder: Path) -> Iterator[Row]:
    one = write_curves(folder / "one.parquet", 1, 100)
    flarebook.features(one), flarebook.score(one), flarebook.flares(one)  # they compile
    for count, bins in ((1, 10), (1, 100_000), (1000, 100), (10_000, 100)):
        path = write_curves(folder / "curves.parquet", count, bins)
        for command in ("features", "score", "flares"):
            yield both_ways(command, f"{count:,} × {bins:,} bins", path)
    path = write_curves(folder / "curves.parquet", 10_000, 100, variable=True)
    for command in ("features", "score", "flares"):
        yield both_ways(command, "10,000 variable curves of 100 bins", path)
    for observations in (1, 4000):
        path = write_field(folder / "field.parquet", 4000, observations=observations)
        yield both_ways("flares", f"4,000 flaring curves of {observations:,} observation(s)", path)
    for count in (200, 10_000):
        path = write_curves(folder / "curves.parquet", count, 100)
        yield both_ways("ffd", f"{count:,} × 100 bins", path)


def paper(folder: Path) -> Iterator[Row]:
    """`gti` and `plot` beside `flares`, on curves with one flare each."""
    for count in (1, 100):
        path = write_field(folder / "field.parquet", count, observations=count)
        for command, out in (("flares", "flares.csv"), ("gti", "times"), ("plot", "flares.pdf")):
            what = f"{count} flaring curve(s)"
            yield of_command(what, command, path, "--out", folder / out, repeats=3)


def notebook(folder: Path) -> Iterator[Row]:
    flarebook.read(write_curves(folder / "one.parquet", 1, 50)).plot()  # imports and compiles
    for bins in (100, 100_000):
        path, what = write_curves(folder / "curve.parquet", 1, bins), f"{bins:,} bins"
        yield of_function("read", what, partial(flarebook.read, path))
        for method in ("score", "flares", "explain", "waterfall", "plot", "to_table"):
            yield of_function(f".{method}", what, getattr(flarebook.read(path), method))
    scores = flarebook.score(write_curves(folder / "curves.parquet", 100, 100))
    for table in (scores, pd.concat([scores] * 1000, ignore_index=True)):
        what = f"{len(table):,} scores"
        yield of_function("to_table", what, partial(flarebook.to_table, table))
        for suffix in (".csv", ".fits", ".vot", ".parquet"):
            write = partial(flarebook.write_table, table, folder / f"scores{suffix}")
            yield of_function("write_table", f"{what} to {suffix}", write)


def sun(folder: Path) -> Iterator[Row]:
    for height, width in ((16, 16), (1200, 3300)):
        patch = write_patch(folder / f"{width} wide", height, width)
        yield both_ways("predictors", f"{height:,} × {width:,} pixels", patch)
    site = folder / "site"
    flarebook.build(Config(solar=write_toy(folder, *toy_tables())), site, cache=False)
    for regions in (1, 10_000):
        path = write_regions(folder / f"{regions} regions", regions)
        flares = path.with_name("flares.csv")
        yield both_ways("forecast", f"{24 * regions:,} rows", path, model=site, flares=flares)
    for years in (2, 25):
        files = write_sun(folder, years)
        yield both_ways("train-forecaster", f"{years} years", folder / "models", **files)
        del files["sharp"]
        days = {"start": f"{2026 - years}-03-01", "end": "2025-12-01"}
        yield both_ways("outlook", f"each day of {years} years", **files, **days)
        yield both_ways("outlook", f"one day, from {years} years", **files)
    for rows in (100, 100_000):
        path = write_forecasts(folder / "forecasts.csv", rows)
        yield both_ways("verify", f"10 methods, {rows:,} rows", path, observed="seen")


def project(folder: Path) -> Iterator[Row]:
    yield of_command("a new folder", "init", folder / "new")
    yield of_function("init", "a new folder", partial(flarebook.init, folder / "other"))
    load = partial(flarebook.load_config, BUNDLE / "examples/real/flarebook.toml")
    yield of_function("load_config", "the real example", load)
    (folder / "index.html").touch()
    yield of_function(
        "serve", "until it listens", lambda: flarebook.serve(folder, port=0).server_close()
    )


def training(folder: Path) -> Iterator[Row]:
    for count in (1000, 10_000):
        options = ("--curves", count, "--out", folder / "model.json")
        yield of_command(f"{count:,} curves", "train", *options)


def million(folder: Path) -> Iterator[Row]:
    path = write_curves(folder / "million.parquet", 10**6, 100)
    run = flarebook_run("score", path, "--out", folder / "scores.parquet")
    work = "`score`: 1,000,000 × 100 bins"
    yield Row(work, run.seconds, "4 GB", run.gigabytes <= 4, agreement=run.memory)


if __name__ == "__main__":
    usual = {
        case.__name__: case for case in (first_use, curves, paper, notebook, sun, project, training)
    }
    for name in sys.argv[1:] or usual:
        with tempfile.TemporaryDirectory() as scratch:
            for row in (usual | {"million": million})[name](Path(scratch)):
                print(row.markdown(), flush=True)
