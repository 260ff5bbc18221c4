"""LightGBM, which cannot load without the system's OpenMP library."""

from importlib import import_module
from types import ModuleType

from flarebook.run.errors import FlarebookError

_CURE = (
    "Install it: `apt install libgomp1` on Debian and Ubuntu, `dnf install libgomp` on Fedora, "
    "or `brew install libomp` on macOS"
)


def import_lightgbm() -> ModuleType:
    try:
        return import_module("lightgbm")
    except OSError as error:
        if "omp" not in str(error).lower():
            raise
        raise FlarebookError("LightGBM", "the OpenMP library is missing", _CURE) from error
