"""Writing a file so that it is never seen half written."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_whole(path: Path, content: bytes) -> Path:
    with drafting(path) as draft:
        draft.write_bytes(content)
    return path


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Hidden, so that no build reads what a killed run leaves behind.
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
        draft = Path(folder) / "part"
        yield draft
        draft.replace(path)
