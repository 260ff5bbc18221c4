"""Processes end when their work does, and leave the caller's own as it was."""

import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

import numba
import numpy as np
from scipy.spatial import KDTree

from flarebook.learn.embedding import umap
from flarebook.run.parallel import in_own_process, parallel_map, stop_workers, workers


def test_stopped_workers_are_gone_and_later_work_starts_others():
    with workers(2):
        for _ in range(2):
            assert list(parallel_map(abs, [-1, -2, -3], "Working")) == [1, 2, 3]
            started = {each.pid for each in multiprocessing.active_children()}
            stop_workers()
            assert started - {os.getpid()}
            assert not started & {each.pid for each in multiprocessing.active_children()}


def test_joblibs_loky_still_runs_a_task_in_a_process_of_its_own(tmp_path):
    """`joblib.externals` is not a public part of joblib."""
    folder = in_own_process(Path.cwd, first=partial(os.chdir, tmp_path))
    assert folder.samefile(tmp_path) and not Path.cwd().samefile(tmp_path)


def test_the_map_keeps_clusters_apart_and_loads_nothing_into_the_caller():
    rng, cluster, njit = np.random.default_rng(0), np.arange(300) % 3, numba.njit
    points = rng.normal(size=(300, 6)) + 12 * np.eye(6)[cluster]
    place = umap(points, neighbours=15, min_dist=0.3, rng=rng)
    nearest = KDTree(place).query(place, 10)[1]
    assert (cluster[nearest] == cluster[:, None]).all()
    assert "umap" not in sys.modules and numba.njit is njit
