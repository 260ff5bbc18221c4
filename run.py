"""Set up a checkout from its locked dependencies, then do a task.

    python3 run.py demo [options of `flarebook build`]
    python3 run.py test [options of pytest]
    python3 run.py test-lowest [options of pytest]    (with the oldest dependencies allowed)
    python3 run.py lint
    python3 run.py benchmark NAME [its options]
    python3 run.py manual    (rewrites the manual's reference tables)
    python3 run.py lock      (renews requirements.lock)

Needs only Python 3.11 or later. Everything goes into `.venv`, or for test-lowest `.venv-lowest`.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
IS_LOWEST = sys.argv[1:2] == ["test-lowest"]
VENV = ROOT / (".venv-lowest" if IS_LOWEST else ".venv")
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
UV = "uv==0.14.0"
# For each task: what to install, and the commands to run.
TASKS = {
    "demo": ("-e .", ["flarebook build"]),
    "test": (
        "-e .[cluster,fetch] --group test",
        ["pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder"],
    ),
    "lint": ("-e .[cluster,fetch] --group lint", ["ruff check", "ruff format --check", "mypy"]),
    "benchmark": ("-e . --group test --group benchmark", ["python -m benchmarks"]),
    "manual": ("-e .", ["python scripts/write_reference.py"]),
    "lock": (
        "",
        [
            "uv pip compile pyproject.toml --all-extras --group test --group lint --group benchmark"
            " --universal --python-version 3.11 --no-annotate --no-header -qo requirements.lock"
        ],
    ),
}


def run(program: str, *arguments: str) -> None:
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(status)


def lower_bounds() -> str:
    """Write a file that pins each dependency in pyproject.toml to its lower bound."""
    pins = f"{VENV.name}/lower-bounds.txt"
    (ROOT / pins).unlink(missing_ok=True)  # uv would prefer the versions that are in it.
    options = f"--all-extras --no-deps --resolution lowest-direct -qo {pins}"
    run("uv", "pip", "compile", "pyproject.toml", f"--python={VENV}", *options.split())
    return pins


def main(task: str = "", *options: str) -> None:
    task = "test" if IS_LOWEST else task
    if task not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything checks
        sys.exit("Flarebook needs Python 3.11 or later.")
    if not any(PROGRAMS.glob("uv*")):
        venv.create(VENV, with_pip=True)
        run("python", "-m", "pip", "install", "--quiet", UV)
    wanted, commands = TASKS[task]
    if wanted:
        print(f"Installing into {VENV.name}", file=sys.stderr)
        pins = lower_bounds() if IS_LOWEST else "requirements.lock"
        install = f"pip install --quiet --compile-bytecode --constraint {pins}"
        run("uv", *install.split(), f"--python={VENV}", *wanted.split())
    if task == "test" and (npm := shutil.which("npm")) and not (ROOT / "node_modules").exists():
        run(npm, "ci", "--silent")  # axe-core, for the browser tests
    for command in commands:
        run(*command.split(), *options)


if __name__ == "__main__":
    main(*sys.argv[1:])
