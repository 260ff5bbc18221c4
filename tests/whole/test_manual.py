"""The manual and the docstrings: their tables are current, and their examples run."""

import doctest
import inspect
import re
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flarebook
from flarebook.cli.app import app
from toy_archive import toy_tables, write_toy

ROOT = Path(__file__).parents[2]
FUNCTIONS = [name for name in flarebook.__all__ if not inspect.isclass(getattr(flarebook, name))]


def blocks_of(page, language):
    text = (ROOT / f"site_src/manual/{page}.md").read_text(encoding="utf-8")
    guide = text.partition("<!-- generated")[0]
    return re.findall(rf"```{language}\n(.*?)```", guide, re.DOTALL)


def python_of(page):
    return blocks_of(page, "python")


def words_and_numbers(text):
    number = r"\d[\d,]*(?:\.\d+)?"
    numbers = [float(one.replace(",", "")) for one in re.findall(number, text)]
    return re.sub(number, "", text).split(), numbers


def test_the_reference_tables_are_current():
    script = runpy.run_path(ROOT / "scripts/write_reference.py")
    pages = list(script["MANUAL"].glob("*.md"))
    stale = [page.name for page in pages if script["refreshed"](page) != page.read_text("utf-8")]
    assert pages and not stale, "run: python3 run.py manual"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_documents_every_parameter(name):
    function = getattr(flarebook, name)
    documented = set(re.findall(r"^    (\w+): ", inspect.getdoc(function), re.MULTILINE))
    assert set(inspect.signature(function).parameters) <= documented


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if not name.startswith("fetch_")])
def test_a_public_function_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(getattr(flarebook, name))
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_the_short_guides_show_what_the_program_prints(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "88")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    curve = {}
    exec(python_of("start")[0], curve)
    columns = np.c_[curve["time"] / 10, curve["counts"], np.sqrt(curve["counts"])] / 100
    sheet = pd.DataFrame(columns, columns=["Time (ks)", "Net rate (count/s)", "Error (count/s)"])
    rows = sheet.round(3).to_csv(sep=";", decimal=",", index=False)
    Path("sheet.csv").write_text(f"Simulated curve of my star\n{rows}")

    sessions = [*blocks_of("start", "console"), *blocks_of("files", "console")]
    steps = [step.partition("\n") for step in "".join(sessions).split("$ flarebook ")[1:]]
    assert len(steps) == 5
    for command, _, shown in steps:
        app(shlex.split(command), standalone_mode=False)
        words, numbers = words_and_numbers(shown)
        printed = words_and_numbers(capsys.readouterr().out)
        assert printed == (words, pytest.approx(numbers, rel=0.1)), command
    examples = "".join([*blocks_of("files", "pycon"), *blocks_of("api", "pycon")])
    parsed = doctest.DocTestParser().get_doctest(examples, {}, "guides", None, 0)
    failed, attempted = doctest.DocTestRunner().run(parsed)
    assert attempted > 10 and not failed


def test_the_tutorial_finds_the_energy_that_it_put_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(python_of("tutorial")), names)
    fluence, metres = 4e-12 * (200 + 1500), 25 * 3.0857e18
    assert names["flares"]["energy"][0] == pytest.approx(4 * 3.1416 * metres**2 * fluence, rel=0.1)
    assert "energy" in (tmp_path / "flares.tex").read_text().lower()


def test_the_solar_tutorial_goes_from_a_dataset_to_paired_differences(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_toy(tmp_path, *toy_tables(200))
    settings = 'sharp = "sharp.csv"\nflares = "flares.csv"\ncadence_hours = 6\nrepeats = 2'
    Path("flarebook.toml").write_text(f"[solar]\n{settings}")
    names = {}
    with flarebook.workers(1):
        exec("\n".join(python_of("fair-test")), names)
    scores = names["scores"].set_index("method")
    own = scores.loc["my_network"]
    assert own["auc"] > 0.7 and own["rank"] < scores.loc["persistence", "rank"]
    assert own["bss_difference"] == pytest.approx(own["bss"] - scores.loc["logit", "bss"])
    assert own["bss_difference_low"] < own["bss_difference"] < own["bss_difference_high"]
    assert "network" in Path("differences.tex").read_text() and Path("differences.png").is_file()


def test_the_recipes_declare_what_they_say():
    names = {}
    exec("\n".join(python_of("extending")), names)
    assert names["DECLARED"][0].name == "bayes" and names["FORMAT"].name == "MySat"
    assert names["neighbours"]().n_neighbors == 50 and names["FAMILY"].derive
