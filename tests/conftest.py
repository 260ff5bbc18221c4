import logging
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from commands import flarebook_process

# Whichever test happens to compile first would log this notice. test_compiled.py checks it.
logging.getLogger("flarebook.compiling").disabled = True

FIRST_TESTS = (
    "whole/test_demo.py",
    *("fetch/*", "run/*", "io/test_tab*", "io/test_export.py", "stellar/test_read_*"),
    *("browser/test_site_tools.py", "browser/test_lists.py", "browser/test_regions.py"),
    "whole/*",
)


def unavailable(what):
    """Skip on a laptop that lacks something, but never in CI."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real public archives, which a checkout does not hold."""
    folder = os.environ.get("FLAREBOOK_TEST_DATA")
    if not folder:
        pytest.skip("needs real archives: set FLAREBOOK_TEST_DATA")
    assert Path(folder).is_dir(), f"FLAREBOOK_TEST_DATA names no folder: {folder}"
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    """Finds a program on the PATH."""
    return lambda name: shutil.which(name) or unavailable(f"`{name}` on the PATH")


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """A folder that all of pytest's worker processes see."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if os.environ.get("PYTEST_XDIST_WORKER") else own


@pytest.fixture(scope="session", autouse=True)
def private_cache(shared_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLAREBOOK_CACHE", str(shared_folder / "cache"))
        yield


@pytest.fixture(scope="session")
def demo_site(shared_folder):
    """The demo, built once by the command that a user types."""
    site = shared_folder / "demo"
    with FileLock(shared_folder / "demo.lock"):
        if not site.exists():
            done = flarebook_process("build", "--out", site)
            assert done.returncode == 0, done.stderr
    return site


def pytest_collection_modifyitems(items):
    """One worker builds the demo, which compiles the numerical code. Meanwhile the other runs the
    tests that need none of it, so that nothing is compiled twice. The whole builds follow, so that
    no long one is left running alone at the end."""

    def place(item):
        return [*map(item.path.match, FIRST_TESTS), True].index(True)

    items.sort(key=place)
