import os
import shutil
from pathlib import Path

import pytest


def unavailable(what):
    """Skip on a laptop that lacks something, but never in CI."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real public archives."""
    folder = os.environ.get("FLAREBOOK_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        unavailable("real archives: set FLAREBOOK_TEST_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    """Finds a program on the PATH."""
    return lambda name: shutil.which(name) or unavailable(f"`{name}` on the PATH")
