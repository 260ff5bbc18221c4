"""Running the program as a user does."""

import subprocess
import sys

PROGRAM = [sys.executable, "-m", "flarebook"]


def flarebook_command(*arguments, **options):
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)
