"""Finding the files that hold one source's several cameras and exposures."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import pandas as pd

from flarebook.io.files import TableSource
from flarebook.stellar.read.parts import Part

# An XMM-Newton pipeline name: observation, camera, exposure and source. X000 is all exposures.
_PIPELINE_NAME = re.compile(r"(?i)P(\d{10})(M1|M2|PN)([SUX])\d{3}SRCTSR\w(\w{3})\.")
_SAME_SOURCE = ("obs_id", "src_num")


def repeated_by_others(files: Sequence[Path]) -> set[Path]:
    """The pipeline's multi-band files that are not needed, since the single exposures are given."""
    names = {file: name for file in files if (name := _PIPELINE_NAME.match(file.name.upper()))}
    single = {name.group(1, 2, 4) for name in names.values() if name[3] != "X"}
    return {
        file for file, name in names.items() if name[3] == "X" and name.group(1, 2, 4) in single
    }


def file_names_among(ids: pd.Index) -> dict[str, str]:
    """Map names such as `0722360301/5` to those of `ids` that are names of their files."""
    names = (_PIPELINE_NAME.match(f"{name}.") for name in ids[ids.str.contains("SRCTSR")])
    return {
        f"{name[1]}/{int(name[4], 16)}": name.string[:-1]
        for name in names
        if name and re.fullmatch(r"(?i)[\da-f]+", name[4])
    }


def _observation(source: TableSource) -> str | None:
    name = _PIPELINE_NAME.match(source.name) if isinstance(source, Path) else None
    return name[1] if name else None


class CameraGroups:
    """Holds curves back for as long as a later file may have another camera of their source."""

    def __init__(self, sources: Sequence[TableSource]) -> None:
        self._unread = Counter(map(_observation, sources))
        self._held: dict[str | None, dict[tuple[str, ...], list[Part]]] = defaultdict(dict)

    def holds(self, part: Part) -> bool:
        """Keep the part and return True, if it is one camera's curve of a numbered source."""
        facts = [part.info.get(name) for name in (*_SAME_SOURCE, "camera", "channels")]
        if len(part) != 1 or part.events or not all(isinstance(fact, str) for fact in facts):
            return False
        observation = _observation(part.source)
        # All the pipeline's curves are in one band, whatever their headers say of it.
        key = (*map(str, facts[:2]), "" if observation else str(facts[3]))
        self._held[observation].setdefault(key, []).append(part)
        return True

    def released_after(self, source: TableSource) -> Iterator[list[Part]]:
        """The groups of parts that are complete once this file has been read."""
        observation = _observation(source)
        self._unread[observation] -= 1
        if self._unread[observation]:
            return
        for key, group in self._held.pop(observation, {}).items():
            # A file that the user has renamed keeps its name, unless it merges with others.
            if (len(group) == 1 and observation is None) or _repeats_a_camera(group):
                yield from ([part] for part in group)
            else:
                for part in group:
                    part.info["curve_id"] = "/".join(key[:2])
                yield group


def _repeats_a_camera(parts: Sequence[Part]) -> bool:
    """Two files of one camera and one time are two versions of a curve, not two cameras."""
    times = ((part.info["camera"], part.bins["time"]) for part in parts)
    spans = sorted((camera, time[0], time[-1]) for camera, time in times if len(time))
    return any(a[0] == b[0] and b[1] < a[2] for a, b in pairwise(spans))
