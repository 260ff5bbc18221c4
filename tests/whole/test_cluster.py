"""The same stages on a real Dask scheduler, with worker processes."""

import os
import time
from functools import partial

import pytest
from distributed import LocalCluster

import flarebook
from flarebook.run.parallel import parallel_map
from small_archives import write_curves, write_solar


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_a_cluster_gives_the_bytes_of_one_process(tmp_path, scheduler):
    write_curves(tmp_path / "curves.csv", ["a", "b", "c"])
    config = tmp_path / "flarebook.toml"
    config.write_text(write_solar(tmp_path) + '[stellar]\ncurves = "curves.csv"')
    flarebook.build(config, tmp_path / "alone", jobs=1)
    flarebook.build(config, tmp_path / "cluster", scheduler=scheduler, cache=False)
    files = [*tmp_path.glob("alone/downloads/s*"), *tmp_path.glob("alone/figures/*.csv")]
    twins = [tmp_path / "cluster" / file.relative_to(tmp_path / "alone") for file in files]
    assert len(files) > 50
    assert [
        a.name for a, b in zip(files, twins, strict=True) if a.read_bytes() != b.read_bytes()
    ] == []


def test_a_worker_that_dies_midway_loses_nothing(tmp_path, scheduler):
    def square(grave, number):
        if number == 10 and not grave.exists():
            grave.touch()
            os._exit(1)
        time.sleep(0.05)
        return number**2, os.getpid()

    with flarebook.workers(scheduler=scheduler):
        results = list(parallel_map(partial(square, tmp_path / "grave"), range(30), "squares"))
    squares, processes = zip(*results, strict=True)
    assert (tmp_path / "grave").exists() and os.getpid() not in processes
    assert list(squares) == [number**2 for number in range(30)]
