"""Compiling a hot loop, and keeping the machine code for the next run."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

_PACKAGE = Path(__file__).parents[1]


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, releasing the GIL, with a cache that cannot go stale.

    numba watches only a kernel's own file, and not those of the kernels that it calls. So the
    cache lies in a folder named after all of them.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        config: Any = numba.config
        chosen = config.CACHE_DIR
        folder = Path(chosen or _PACKAGE / "__pycache__") / f"compiled-{_digest_of_kernels()}"
        config.CACHE_DIR = str(folder)  # only for now: other libraries share the setting
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        finally:
            config.CACHE_DIR = chosen

    return decorate


@cache
def _digest_of_kernels() -> str:
    sources = (file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py")))
    kernels = (text for text in sources if re.search(rb"\n@(?:compiled|kernel|inner)\b", text))
    return hashlib.sha256(b"".join(kernels)).hexdigest()[:16]
