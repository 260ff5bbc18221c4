"""What the sections of a configuration share."""

import glob
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo


class Section(BaseModel):
    """A table of settings. Each field's description goes into the manual and `flarebook init`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def inputs(self) -> dict[str, tuple[str, ...]]:
        """The settings that name files, and the paths that they give."""
        fields = type(self).model_fields
        return {name: paths for name, paths in self if _ANCHORED in fields[name].metadata}


def _anchor(value: Any, info: ValidationInfo) -> list[str]:
    given = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(path, str | Path) for path in given):
        raise ValueError("give a path in quotes, or a list of them")
    folder = (info.context or {}).get("folder", Path())
    # The folder's own name may hold [ or *, which must not act as a pattern.
    return [
        str(folder / path if (folder / path).exists() else Path(glob.escape(str(folder))) / path)
        for path in given
    ]


_ANCHORED = BeforeValidator(_anchor)
Inputs = Annotated[tuple[str, ...], _ANCHORED]
"""Files, globs or folders, relative to the configuration. `find_files` expands them."""
