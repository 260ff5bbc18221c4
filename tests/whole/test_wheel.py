import os
import shutil
import sys
import zipfile
from pathlib import Path

from numba.core import caching

import flarebook
from catalog_files import run
from commands import flarebook_process


def copy_machine_code(package, other):
    """That saves a minute of compiling. numba uses it only for source files that are the same."""
    # The class had a private name in numba 0.61.
    locator = vars(caching).get("UserProvidedCacheLocator") or caching._UserProvidedCacheLocator
    name_of = locator.get_suitable_cache_subpath
    for folder in {source.parent.relative_to(package) for source in package.rglob("*.py")}:
        ours, theirs = (name_of(root / folder / "any.py") for root in (package, other))
        for cached in package.glob(f"__pycache__/compiled-*/{ours}"):
            shutil.copytree(cached, other / cached.parent.relative_to(package) / theirs)


def test_the_wheel_builds_the_same_bytes_elsewhere_on_one_core(tmp_path, demo_site):
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}")
    (wheel,) = tmp_path.glob("*.whl")
    installed = tmp_path / "installed"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed)
    copy_machine_code(Path(flarebook.__file__).parent, installed / "flarebook")
    # A template that only this copy has, to prove that the checkout was not used.
    with (installed / "flarebook/bundled/templates/pages/build.md.j2").open("a") as template:
        template.write("\nFrom the wheel.\n")

    environment = os.environ | {"PYTHONPATH": str(installed)}
    done = flarebook_process("build", "--jobs", 1, "--no-cache", cwd=tmp_path, env=environment)

    assert done.returncode == 0, done.stderr
    assert "From the wheel." in (tmp_path / "site/build.html").read_text(encoding="utf-8")
    files = [file for file in demo_site.glob("downloads/*") if file.name != "build.json"]
    ours = tmp_path / "site/downloads"
    assert len(files) > 20
    assert [
        file.name for file in files if file.read_bytes() != (ours / file.name).read_bytes()
    ] == []
