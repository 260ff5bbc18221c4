"""Builds from a wheel, and on a real Dask scheduler with worker processes."""

import os
import shutil
import sys
import time
import zipfile
from functools import partial
from pathlib import Path

import pytest
from distributed import LocalCluster
from numba.core import caching

import flarebook
from catalog_files import run
from commands import flarebook_process
from flarebook.run.parallel import parallel_map
from flarebook.site.bundle import BUNDLE
from flarebook.solar.simulate import write_demo
from small_archives import write_curves

PACKAGE = Path(flarebook.__file__).parent
EVERY_SECTION = """
[solar]
magnetograms = "simulated-magnetograms"
flares = "simulated-flares.csv"
regions = "simulated-harps.txt"
cadence_hours = {cadence_hours}
repeats = 2
elimination_runs = 1
[outlook]
flares = "simulated-flares.csv"
summaries = "simulated-summaries.txt"
rivals = "simulated-rival.csv"
[stellar]
curves = "curves.csv"
"""


def copy_machine_code(package, other):
    """That saves a minute of compiling. numba uses it only for source files that are the same."""
    # The class had a private name in numba 0.61.
    locator = vars(caching).get("UserProvidedCacheLocator") or caching._UserProvidedCacheLocator
    name_of = locator.get_suitable_cache_subpath
    for folder in {source.parent.relative_to(package) for source in package.rglob("*.py")}:
        ours, theirs = (name_of(root / folder / "any.py") for root in (package, other))
        for cached in package.glob(f"__pycache__/compiled-*/{ours}"):
            shutil.copytree(cached, other / cached.parent.relative_to(package) / theirs)


def files_in(folder):
    files = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return {file for file in files if "__pycache__" not in file.parts}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The package as the wheel installs it."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}")
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "installed")
    return folder / "installed/flarebook"


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_the_wheel_holds_every_file_of_the_package_and_its_pages(installed):
    assert files_in(PACKAGE) <= files_in(installed)
    for name in ("templates", "site_src"):
        assert files_in(BUNDLE / name) == files_in(installed / "bundled" / name)


@pytest.mark.usefixtures("demo_site")  # It compiles the numerical code.
def test_the_wheel_on_one_core_and_the_checkout_on_a_cluster_give_the_same_bytes(
    tmp_path, installed, scheduler
):
    copy_machine_code(PACKAGE, installed)
    # A template that only the wheel has, to prove that the checkout was not used.
    with (installed / "bundled/templates/pages/build.md.j2").open("a") as template:
        template.write("\nFrom the wheel.\n")
    write_curves(tmp_path / "curves.csv", ["a", "b", "c"])
    config, solar = tmp_path / "flarebook.toml", write_demo(tmp_path, 0, regions=24)
    config.write_text(EVERY_SECTION.format(cadence_hours=solar.cadence_hours))

    environment = os.environ | {"PYTHONPATH": str(installed.parent)}
    options = ("--out", "alone", "--jobs", 1, "--no-cache")
    done = flarebook_process("build", config, *options, cwd=tmp_path, env=environment)
    flarebook.build(config, tmp_path / "cluster", scheduler=scheduler, cache=False)

    assert done.returncode == 0, done.stderr
    assert "From the wheel." in (tmp_path / "alone/build.html").read_text(encoding="utf-8")
    alone, cluster = (
        {
            file.name: file.read_bytes()
            for file in (*site.glob("downloads/*"), *site.glob("figures/*.csv"))
            if file.name != "build.json"
        }
        for site in (tmp_path / "alone", tmp_path / "cluster")
    )
    assert len(alone) > 70 and alone.keys() == cluster.keys()
    assert [name for name in alone if alone[name] != cluster[name]] == []


def test_a_worker_that_dies_midway_loses_nothing(tmp_path, scheduler):
    def square(grave, number):
        if number == 10 and not grave.exists():
            grave.touch()
            os._exit(1)
        time.sleep(0.05)
        return number**2, os.getpid()

    with flarebook.workers(scheduler=scheduler):
        results = list(parallel_map(partial(square, tmp_path / "grave"), range(30), "squares"))
    squares, processes = zip(*results, strict=True)
    assert (tmp_path / "grave").exists() and os.getpid() not in processes
    assert list(squares) == [number**2 for number in range(30)]
