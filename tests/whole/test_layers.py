"""Data flows one way, as the architecture page says."""

import ast
import subprocess
import sys
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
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
# Each of these imports only those before it.
ORDERS = {
    "stellar": "curves numerics read fetch features search stored_models simulate model listing "
    "editing pipeline spectra score ffd study",
    "solar": "magnetogram predictors read fetch archive forecast scoreboard study service",
}
PACKAGE = Path(flarebook.__file__).parent


@cache
def imports():
    """Each import within the package, as two tuples of names such as ("io", "tables", "fits")."""
    found = []
    for file in PACKAGE.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("flarebook."):
                importer = file.relative_to(PACKAGE).with_suffix("").parts
                found += [(importer, (*node.module.split(".")[1:], n.name)) for n in node.names]
    return found


def imports_within(*folder):
    """For each file or subfolder of a folder, the others that it imports."""
    graph, depth = defaultdict(set), len(folder)
    for importer, imported in imports():
        is_within = importer[:depth] == imported[:depth] == folder and len(imported) > depth
        if is_within and importer[depth] != imported[depth]:
            graph[importer[depth]].add(imported[depth])
    return graph


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below(layer):
    assert any(importer[0] == layer for importer, _ in imports())
    assert imports_within()[layer] <= MAY_IMPORT[layer]


@pytest.mark.parametrize("folder", ORDERS)
def test_subfolders_import_only_those_before(folder):
    order, graph = ORDERS[folder].split(), imports_within(folder)
    assert {file.parent.name for file in PACKAGE.glob(f"{folder}/*/__init__.py")} <= {*order}
    for place, name in enumerate(order):
        assert not graph[name].intersection(order[place:]), name


def test_no_folder_has_a_cycle_of_imports():
    folders = [file.parent.relative_to(PACKAGE) for file in PACKAGE.glob("*/**/__init__.py")]
    assert len(folders) > 20
    for folder in folders:
        TopologicalSorter(imports_within(*folder.parts)).prepare()  # It raises a CycleError.


def test_help_loads_no_numerical_library():
    probe = "import sys, flarebook.cli.app; sys.exit('numpy' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", probe]) == 0
