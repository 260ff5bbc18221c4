"""Set up a checkout from its locked dependencies, then build the demo or run the tests.

    python3 run.py demo [options of `flarebook build`]
    python3 run.py test [options of pytest]
    python3 run.py lint
    python3 run.py manual    (rewrites the reference tables of the manual)

Needs only Python 3.11 or later. Everything goes into `.venv`.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
UV = "uv==0.14.0"
# For each task: what to install beside Flarebook itself, and the commands to run.
TASKS = {
    "demo": ([], [["flarebook", "build"]]),
    "test": (["--group=test", "--all-extras"], [["pytest"]]),
    "lint": (["--group=lint"], [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]),
    "manual": ([], [["python", "scripts/write_reference.py"]]),
}


def run(program: str, *arguments: str) -> None:
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(status)


def main(task: str = "", *options: str) -> None:
    if task not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything checks
        sys.exit("Flarebook needs Python 3.11 or later.")
    if not any(PROGRAMS.glob("uv*")):
        venv.create(ROOT / ".venv", with_pip=True)
        run("python", "-m", "pip", "install", "--quiet", UV)
    extras, commands = TASKS[task]
    run(
        "uv",
        "sync",
        "--locked",
        "--inexact",
        "--compile-bytecode",
        "--quiet",
        f"--python={PROGRAMS / 'python'}",
        *extras,
    )
    if task == "test" and (npm := shutil.which("npm")) and not (ROOT / "node_modules").exists():
        run(npm, "ci", "--silent")  # axe-core, for the browser tests
    for command in commands:
        run(*command, *options)


if __name__ == "__main__":
    main(*sys.argv[1:])
