"""What `run.compiled` needs of numba. A failure here means that numba has changed."""

import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import flarebook
from flarebook.run.compiled import compile_on_first_use

KERNEL = """
from flarebook.factor import FACTOR
from flarebook.run.compiled import compiled

@compiled()
def scaled(x):
    return FACTOR * x
"""
PROGRAM = """
import numba
from flarebook.kernel import scaled
assert not numba.config.CACHE_DIR, "the cache folder of other libraries has changed"
numba.njit(lambda x: x)(1)  # Someone else's code is compiled in silence.
print(scaled(1), scaled(1.0), len(scaled.stats.cache_hits))
"""


def test_compiled_code_is_kept_until_an_imported_module_changes(tmp_path, monkeypatch):
    package = tmp_path / "flarebook"
    (package / "run").mkdir(parents=True)
    shutil.copy(Path(flarebook.__file__).parent / "run/compiled.py", package / "run")
    (package / "__init__.py").touch()
    (package / "kernel.py").write_text(KERNEL)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)

    def run(factor):
        """The two results, how many were loaded from the cache, and the number of notices."""
        (package / "factor.py").write_text(f"FACTOR = {factor}")
        command = [sys.executable, "-B", "-c", PROGRAM]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), done.stderr.count("Flarebook is compiling")

    assert run(2) == ("2 2.0 0", 1), "a first run must say once that it compiles"
    assert run(2) == ("2 2.0 2", 0), "a second run must load the code, and say nothing"
    assert run(3) == ("3 3.0 0", 1), "numba ignores `config.CACHE_DIR`, and has run stale code"


def test_a_librarys_signatures_can_be_ignored(monkeypatch):
    monkeypatch.setattr(numba, "njit", numba.njit)  # This restores it after the test.
    compile_on_first_use()
    for decorate in (numba.njit, numba.njit(), numba.njit(["f4(f4)"], fastmath=True)):
        doubled = decorate(lambda x: 2 * x)
        assert not doubled.signatures, "numba has compiled a function that was never called"
    assert doubled(1.5) == pytest.approx(3)


def test_numba_still_counts_trailing_zeros_for_the_forest():
    from numba.cpython.unsafe.numbers import trailing_zeros

    counted = numba.njit(lambda bits: trailing_zeros(bits))
    assert [counted(numba.uint64(bits)) for bits in (1, 12, 2**63)] == [0, 2, 63]


def test_umap_is_imported_without_compiling():
    program = """
from numba.core import event
from flarebook.run.compiled import compile_on_first_use
compile_on_first_use()
with event.install_recorder("numba:compile") as recorder:
    import umap
compiled = {each.data["dispatcher"].py_func for _, each in recorder.buffer}
print(sum(function.__module__.startswith(("umap", "pynndescent")) for function in compiled))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # A few functions may really be called on import.
    assert int(done.stdout) < 10, "umap-learn no longer compiles through `numba.njit`"
