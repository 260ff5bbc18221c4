"""Builds of users' own files: what goes right, and what goes wrong."""

import json
import re
import resource
import shutil
import subprocess
import time
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import flarebook
from commands import PROGRAM, flarebook_command, flarebook_process
from flarebook.site import publish
from flarebook.site.destination import DRAFT_PREFIX
from small_archives import write_curves, write_solar
from toy_archive import toy_tables

MARKUP = '<img src=x onerror=alert(1)> {{ 7*7 }} [a](b.md) *c* | "=1"'


def snapshot(folder):
    files = (file for file in folder.rglob("*") if DRAFT_PREFIX not in str(file))
    return {file: file.read_bytes() for file in files if file.is_file()}


def configure(folder, text):
    (folder / "flarebook.toml").write_text(text, encoding="utf-8")
    return folder / "flarebook.toml"


@pytest.fixture(autouse=True)
def one_process():
    """Starting workers takes longer than these builds. The demo is built on every core."""
    with flarebook.workers(1):
        yield


@pytest.fixture(scope="module")
def solar_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("solar")
    flarebook.build(configure(folder, write_solar(folder)), folder / "site", jobs=1)
    return folder / "site"


@pytest.fixture
def earlier_site(solar_site, tmp_path):
    """A site in `tmp_path` that the test must leave exactly as it was."""
    site = shutil.copytree(solar_site, tmp_path / "site")
    before = snapshot(site)
    yield site
    assert snapshot(site) == before


def test_a_site_of_real_files_does_not_call_them_simulated(solar_site):
    assert not re.search(
        r'(?i)simulated(?!": false)', (solar_site / "index.html").read_text("utf-8")
    )
    assert not (solar_site / "stellar").exists()
    scores = pd.read_csv(solar_site / "downloads/solar-scores.csv")
    assert "data_origin" not in scores
    assert scores.query("protocol == 'regions' and method == 'logit'")["auc"].min() > 0.6


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("missing file", "sharp.csv: no such file"),
        ("unknown setting", "Did you mean `solar.cadence_hours`?"),
        ("missing column", "sharp.csv: no column named"),
        ("no flares", "M1"),
    ],
)
def test_a_fault_is_named_and_spares_the_site(tmp_path, earlier_site, fault, named):
    text = write_solar(tmp_path, flaring=fault != "no flares")
    if fault == "missing file":
        (tmp_path / "sharp.csv").unlink()
    if fault == "missing column":
        pd.read_csv(tmp_path / "sharp.csv").drop(columns="T_REC").to_csv(tmp_path / "sharp.csv")
    config = configure(tmp_path, text + "cadence_hour = 6" * (fault == "unknown setting"))
    done = flarebook_command("build", config, "--out", earlier_site)
    assert done.returncode == 1 and named in done.stderr and "Traceback" not in done.stderr


def test_a_build_killed_while_it_writes_spares_the_site(tmp_path, earlier_site):
    config = configure(tmp_path, 'title = "New"\n' + write_solar(tmp_path))
    command = [*PROGRAM, "build", config, "--out", earlier_site, "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as build:
        while not any(earlier_site.glob(f"{DRAFT_PREFIX}*/site/index.html")):
            assert build.poll() is None
            time.sleep(0.01)
        build.kill()


def test_a_write_that_fails_is_told_and_spares_the_site(tmp_path, earlier_site):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    config = configure(tmp_path, 'title = "New"\n' + write_solar(tmp_path))
    done = flarebook_process("build", config, "--out", earlier_site, preexec_fn=limit_file_size)
    assert done.returncode == 1 and "free space" in done.stderr and "Traceback" not in done.stderr


def test_a_site_is_written_again_only_if_it_would_differ(tmp_path, monkeypatch):
    config, site = configure(tmp_path, write_solar(tmp_path)), tmp_path / "site"

    def is_rewritten():
        before = (site / "index.html").stat().st_ino
        flarebook.build(config, site)
        return (site / "index.html").stat().st_ino != before

    flarebook.build(config, site)
    assert not is_rewritten()
    (site / "index.html").write_text("damaged")
    assert is_rewritten() and "damaged" not in Page(site / "index.html").text
    records = pd.read_csv(tmp_path / "sharp.csv")
    records.to_csv(tmp_path / "sharp.csv", index=False, sep=";")  # the same rows, another digest
    assert is_rewritten()
    templates = shutil.copytree(publish.TEMPLATES, tmp_path / "templates")
    monkeypatch.setattr(publish, "TEMPLATES", templates)
    assert not is_rewritten()
    (templates / "pages/index.md.j2").write_text("edited")
    assert is_rewritten()


def test_downloads_can_be_hosted_elsewhere(tmp_path):
    text = write_solar(tmp_path) + '[site]\ndownloads_url = "https://example.org/files"'
    flarebook.build(configure(tmp_path, text), tmp_path / "site")
    assert (tmp_path / "site-downloads/solar-forecasts.fits").exists()
    assert not (tmp_path / "site/downloads/solar-forecasts.fits").exists()
    page = (tmp_path / "site/downloads.html").read_text(encoding="utf-8")
    assert 'href="https://example.org/files/solar-forecasts.fits"' in page


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.attributes, self.text = set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_and_a_damaged_file_is_listed(tmp_path):
    write_curves(tmp_path / "curves.csv", [MARKUP, "=SUM(A1)", "007"])
    (tmp_path / "<b>damaged_.fits").write_bytes(b"SIMPLE  = cut short")
    text = f"title = {json.dumps(MARKUP)}\n[stellar]\ncurves = ['curves.csv', '*.fits']"
    config, site = configure(tmp_path, text), tmp_path / "site"
    report = flarebook.build(config, site)
    assert report.stellar.catalog.query("candidate")["curve_id"].tolist() == [MARKUP]
    assert all("onerror" not in Page(path).attributes for path in site.rglob("*.html"))
    assert f"Candidate {MARKUP}" in Page(site / "index.html").text
    assert "<b>damaged_.fits" in Page(site / "build.html").text
    assert "'=SUM(A1)" in (site / "downloads/stellar-catalog.csv").read_text(encoding="utf-8")
    with pytest.raises(flarebook.InputError, match="damaged"):
        flarebook.build(config, site, strict=True)


def test_a_ready_solar_table_gets_the_pages_that_its_columns_allow(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.normal(size=300), MARKUP: rng.normal(size=300)})
    table.assign(flared=1 * (table["size"] + rng.normal(size=300) > 1)).to_parquet(
        tmp_path / "t.parquet"
    )
    text = "[solar]\nsharp = 't.parquet'\nlabels = { x1 = 'flared' }\nrepeats = 1\ntune = true\n"
    report = flarebook.build(
        configure(tmp_path, f"{text}predictors = {json.dumps([*table])}"), tmp_path / "site"
    )
    assert report.solar.protocols == ("rows",)
    assert "Unseen regions was not tested" in Page(tmp_path / "site/solar/ranking.html").text
    assert "every setting tried" in Page(tmp_path / "site/solar/skill.html").text
    assert "onerror" not in Page(tmp_path / "site/solar/predictors.html").attributes
    assert not (tmp_path / "site/solar/regions.html").exists()


@pytest.mark.parametrize(
    ("lacks", "protocols"),
    [
        ([], {"regions", "rows", "future"}),
        (["T_REC"], {"regions", "rows"}),
        (["HARPNUM"], {"rows", "future"}),
    ],
)
def test_a_labelled_solar_table_builds_without_a_flare_list(tmp_path, lacks, protocols):
    table = toy_tables()[0].drop(columns=["NOAA_ARS", *lacks])
    noise = np.random.default_rng(0).normal(0, 0.5, len(table))
    table.assign(flared=1 * (table["R_VALUE"] + noise > 4)).to_csv(tmp_path / "t.csv", index=False)
    text = "[solar]\nsharp = 't.csv'\nlabels = { m1 = 'flared' }\nrepeats = 1\n"
    report = flarebook.build(configure(tmp_path, text), tmp_path / "site")
    assert set(report.solar.protocols) == protocols
    assert "recent flares" not in Page(tmp_path / "site/solar/forecaster.html").text
    assert (tmp_path / "site/solar/regions.html").exists() == (not lacks)


def test_a_ready_feature_table_is_scored_and_compared_on_its_labels(tmp_path, demo_site):
    features, catalog = (
        pd.read_parquet(demo_site / f"downloads/stellar-{name}.parquet").set_index("curve_id")
        for name in ("features", "catalog")
    )
    table = features[features["variable"]].filter(regex="^[A-Z]").head(250)
    labels = catalog["simulated_kind"].eq("flare").map({True: "Y", False: "N"})
    table.assign(STAR_FLARE=labels).to_csv(tmp_path / "features.csv")
    report = flarebook.build(
        configure(tmp_path, "[stellar]\nfeatures = 'features.csv'"), tmp_path / "site"
    )
    assert report.stellar.trained_on == "labels" and not report.stellar.sample_simulated
    assert "250 labelled curves" in Page(tmp_path / "site/stellar/performance.html").text
    assert "Right or wrong" in Page(tmp_path / "site/stellar/reasons.html").text
