"""Every command and its function, on small and large simulated inputs.

python -m benchmarks.commands [million]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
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

import flarebook
from flarebook.config import Config

_CURVES_A_GROUP = 10_000


def write_curves(path: Path, curves: int, bins: int) -> Path:
    """Counts from 0.3 to 300 a bin. One curve in ten has a flare."""
    rng, seconds = np.random.default_rng(curves + bins), 500.0 * np.arange(bins)
    names = ("curve_id", "time", "counts", "exposure")
    with pq.ParquetWriter(path, pa.schema(dict.fromkeys(names, pa.int64()))) as file:
        for first in range(0, curves, _CURVES_A_GROUP):
            ids = np.arange(first, min(first + _CURVES_A_GROUP, curves))[:, None]
            since = seconds - rng.uniform(0, seconds[-1], ids.shape)
            flare = 4 * (ids % 10 == 0) * np.exp(-np.abs(since) / np.where(since < 0, 400, 2500))
            counts = rng.poisson(10 ** rng.uniform(-0.5, 2.5, ids.shape) * (1 + flare))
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


def forecasts(folder: Path) -> Iterator[Row]:
    site = folder / "site"
    flarebook.build(Config(solar=write_toy(folder, *toy_tables())), site, cache=False)
    for regions in (1, 10_000):
        path = write_regions(folder / f"{regions} regions", regions)
        options = {"model": str(site), "flares": str(path.with_name("flares.csv"))}
        yield both_ways("forecast", f"{24 * regions:,} rows", path, **options)


def both_ways(command: str, what: str, path: Path, **options: str) -> Row:
    """The command's wall time; and its function's, once imports and compiling are paid for."""
    function = getattr(flarebook, command)
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    started = time.perf_counter()
    function(path, **options)
    in_python = time.perf_counter() - started
    run = flarebook_run(command, path, *flags, repeats=3 if in_python < 1 else 1)
    note = f"{run.memory}; the function takes {in_python:.2g} s"
    return Row(f"`{command}`: {what}", run.seconds, "4 GB", run.gigabytes <= 4, agreement=note)


def run(folder: Path) -> Iterator[Row]:
    one = write_curves(folder / "one.parquet", 1, 100)
    patch, few = write_patch(folder / "tiny", 16, 16), write_forecasts(folder / "f.csv", 100)
    flarebook.score(one), flarebook.flares(one), flarebook.predictors(patch)
    flarebook.verify(few, "seen")
    for arguments, target in ((["--help"], 0.3), (["score", one], 3)):
        seconds = flarebook_run(*arguments, repeats=5).seconds
        yield Row(f"`flarebook {arguments[0]}`", seconds, f"{target} s", seconds <= target)
    for curves, bins in ((1, 10), (1, 10_000), (1, 100_000), (1000, 100), (10_000, 100)):
        path = write_curves(folder / "curves.parquet", curves, bins)
        for command in ("features", "score", "flares"):
            yield both_ways(command, f"{curves:,} × {bins:,} bins", path)
    yield both_ways("predictors", "16 × 16 pixels", patch)
    yield both_ways("predictors", "1,200 × 3,300 pixels", write_patch(folder / "huge", 1200, 3300))
    yield from forecasts(folder)
    yield both_ways("verify", "10 methods, 100 rows", few, observed="seen")
    many = write_forecasts(folder / "many.csv", 100_000)
    yield both_ways("verify", "10 methods, 100,000 rows", many, observed="seen")


def million(folder: Path) -> Iterator[Row]:
    path = write_curves(folder / "million.parquet", 10**6, 100)
    run = flarebook_run("score", path, "--out", folder / "scores.parquet")
    work = "`score`: 1,000,000 × 100 bins"
    yield Row(work, run.seconds, "4 GB", run.gigabytes <= 4, agreement=run.memory)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for row in (million if sys.argv[1:] == ["million"] else run)(Path(scratch)):
            print(row.markdown(), flush=True)
