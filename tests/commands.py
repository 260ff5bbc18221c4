"""Running the program as a user does."""

import contextlib
import io
import logging
import subprocess
import sys
from unittest.mock import patch

from flarebook.cli.app import main

PROGRAM = [sys.executable, "-m", "flarebook"]


def flarebook_process(*arguments, **options):
    """In a process of its own, which takes a second or two to start."""
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def flarebook_command(*arguments, cwd="."):
    """The same in this process. An error that would print a traceback is raised."""
    words, status = ["flarebook", *map(str, arguments)], 0
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    log = logging.getLogger("flarebook")
    level = log.level
    with contextlib.chdir(cwd), patch.multiple(sys, argv=words, stdout=out, stderr=err):
        try:
            main()
        except SystemExit as end:
            status = end.code or 0
        finally:
            log.setLevel(level)
    if isinstance(status, str):  # Python prints such a status, and exits with 1.
        err.write(f"{status}\n")
        status = 1
    texts = (stream.buffer.getvalue().decode() for stream in (out, err))
    return subprocess.CompletedProcess(words, status, *texts)
