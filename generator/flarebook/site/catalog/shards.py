"""The files that the viewer loads. `assets/catalog/shards.js` reads them.

A shard is a script, because a page opened from a disk may load nothing else. It holds, deflated
and in base64: the length of a JSON header, the header, and the bytes of each array that it lists.
"""

import base64
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from flarebook.run.parallel import streamed_map

Content = Mapping[str, Any]
"""What a shard holds, by name: JSON values, or numpy arrays, which the viewer gets flattened."""


def encode(content: Content) -> bytes:
    arrays = {name: value for name, value in content.items() if isinstance(value, np.ndarray)}
    header = {
        "values": {name: value for name, value in content.items() if name not in arrays},
        "arrays": [(name, array.dtype.name, array.size) for name, array in arrays.items()],
    }
    text = json.dumps(header, separators=(",", ":"), allow_nan=False).encode()
    body = b"".join([len(text).to_bytes(4), text, *map(_byte_planes, arrays.values())])
    return b'Flarebook.shard("%s");\n' % base64.b64encode(zlib.compress(body, level=4))


def write_shard(folder: Path, name: str, content: Content) -> int:
    """Write `folder/name.js`, and return its size."""
    return _write(folder / f"{name}.js", encode(content))


def write_shards(
    folder: Path, groups: Iterable[Sequence[Content]], description: str, total: int
) -> int:
    """Write `folder/0.js`, `folder/1.js` and so on, and return their total size in bytes."""
    encoded = streamed_map(_encode_all, groups, description, total, threads=True, each=2)
    shards = (shard for group in encoded for shard in group)
    return sum(_write(folder / f"{number}.js", shard) for number, shard in enumerate(shards))


def _encode_all(group: Sequence[Content]) -> list[bytes]:
    return list(map(encode, group))


def _write(path: Path, shard: bytes) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_bytes(shard)


def single(values: Any) -> np.ndarray:
    """Numbers in single precision, which is more than a page shows."""
    with np.errstate(over="ignore"):
        return np.asarray(values, dtype=np.float32)


def places(chosen: np.ndarray) -> np.ndarray:
    """The positions of the chosen rows within their block."""
    return np.flatnonzero(chosen).astype(np.uint16)


def _byte_planes(array: np.ndarray) -> bytes:
    """The first bytes of all the numbers, then their second bytes, and so on.

    This is the shuffle filter of HDF5. Similar bytes end up side by side, and compress far better.
    """
    return array.ravel().view(np.uint8).reshape(-1, array.itemsize).T.tobytes()
