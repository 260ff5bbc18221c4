"""The manual's way from an event list to a paper, followed step by step on its simulated files."""

import re
import shlex
import subprocess

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.table import Table

import flarebook
from commands import flarebook_command
from flarebook.site.bundle import SITE_SOURCES

PAGE = (SITE_SOURCES / "manual/first-paper.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r'```(\w+)(?: title="(.*?)")?\n(.*?)```', PAGE, re.DOTALL)


def test_the_steps_give_what_was_simulated(tmp_path, monkeypatch, program):
    monkeypatch.chdir(tmp_path)
    truth = {}
    exec(BLOCKS[-1][2], truth)
    for language, name, text in BLOCKS:
        if name:
            (tmp_path / name).write_text(text)
        for line in text.splitlines() if language == "sh" else ():
            fewer = ["--injections", 100] * line.startswith("flarebook ffd")  # to save a minute
            done = flarebook_command(*shlex.split(line)[1:], *fewer)
            assert done.returncode == 0, done.stderr

    options = {"background": "background.fits", "edits": "edits.csv", "sources": "sources.csv"}
    flares = flarebook.flares("star.fits", **options)
    counts = [*truth["counts"][:2], sum(truth["counts"][2:4]), *truth["counts"][4:]]
    erg_per_count = 1e-11 * 4 * np.pi * (5.05 * u.pc).to_value(u.cm) ** 2
    assert flares["origin"].tolist() == ["found"] * 2 + ["added"] + ["found"] * 4
    assert (
        abs(flares["energy"] - erg_per_count * np.array(counts)) < 3 * flares["energy_err"]
    ).all()

    quiet, flaring = (Table.read(f"times/star.{it}.gti", "GTI") for it in ("quiet", "flares"))
    assert sum(np.sum(it["STOP"] - it["START"]) for it in (quiet, flaring)) == pytest.approx(94_000)
    assert [*flaring[2]] == [600_030_000, 600_042_000]
    first = pd.read_csv("ffd.csv").iloc[0]
    assert (first["flares_above"], first["days_watched"]) == (7, pytest.approx(94 / 86.4))

    command = [program("pdflatex"), "-interaction=nonstopmode", "paper.tex"]
    assert subprocess.run(command, capture_output=True).returncode == 0
    assert "Overfull" not in (tmp_path / "paper.log").read_text("utf-8", "replace")
