"""Data flows one way, as the architecture page says."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import flarebook

MAY_IMPORT = {
    "run": set(),
    "io": {"run"},
    "learn": {"run", "io"},
    "solar": {"run", "io", "learn"},
    "stellar": {"run", "io", "learn"},
    "site": {"run", "io", "learn", "solar", "stellar", "config"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below(layer):
    sources = (Path(flarebook.__file__).parent / layer).rglob("*.py")
    code = "".join(source.read_text(encoding="utf-8") for source in sources)
    imported = set(re.findall(r"^\s*(?:from|import) flarebook\.(\w+)", code, re.MULTILINE))
    assert imported and imported - {layer} <= MAY_IMPORT[layer]


def test_solar_folders_import_only_those_before():
    order = [
        "magnetogram",
        "predictors",
        "read",
        "fetch",
        "archive",
        "forecast",
        "scoreboard",
        "study",
        "service",
    ]
    for place, folder in enumerate(order):
        sources = (Path(flarebook.__file__).parent / "solar" / folder).glob("*.py")
        code = "".join(source.read_text(encoding="utf-8") for source in sources)
        imported = set(re.findall(r"^\s*from flarebook\.solar\.(\w+)", code, re.MULTILINE))
        assert imported and not imported.intersection(order[place + 1 :]), folder


def test_help_loads_no_numerical_library():
    probe = "import sys, flarebook.cli.app; sys.exit('numpy' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", probe]) == 0
