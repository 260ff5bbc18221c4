"""Spooled arrays give their memory back by themselves."""

import re
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from flarebook.run import disk
from flarebook.run.batch_sizes import with_batch_sizes


def resident_kilobytes(array):
    """How much of the array's mapped file is in this process's memory."""
    maps = Path("/proc/self/smaps").read_text()
    return int(re.search(rf"(?ms)^0*{array.ctypes.data:x}-.*?^Rss: +(\d+)", maps)[1])


def comes_true(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        sum(range(10_000))
    return condition()


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's account of memory")
def test_pages_are_released_without_a_call_and_nothing_is_lost():
    threads_before = set(threading.enumerate())
    with with_batch_sizes(spill_bytes=1000):
        array = disk.zeros((2, 500_000))
    array[:] = [[1.0], [2.0]]
    assert comes_true(lambda: resident_kilobytes(array) == 0)
    assert array.sum() == 1_500_000
    array = None
    assert comes_true(lambda: set(threading.enumerate()) <= threads_before)


def test_scattered_items_are_those_that_numpy_takes():
    values, places = np.arange(9000.0), np.random.default_rng(0).permutation(9000)
    with with_batch_sizes(spill_bytes=1000):
        spooled = disk.SpooledArray()
        spooled.extend(values)
        np.testing.assert_array_equal(disk.items_at(spooled.array(), places), values[places])
        assert len(disk.items_at(spooled.array(), places[:0])) == 0
