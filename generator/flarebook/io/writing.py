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
    """Yield a temporary path to write to. It replaces `path` if the `with` block succeeds.

    If the writing fails, the `OSError` names `path`, and not the temporary file.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The folder is hidden, so that no build reads what a killed run leaves behind.
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
            draft = Path(folder) / "part"
            yield draft
            draft.replace(path)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
