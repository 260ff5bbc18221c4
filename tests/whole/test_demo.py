"""The site and the files that `flarebook build` gives."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy.special import expit

from catalog_files import assert_valid, read_in_astropy, read_in_stilts

ALL, WIDE = ("fits", "vot", "csv", "parquet"), ("fits", "parquet")
TESTED = "target protocol method"
PUBLISHED = {
    "stellar-catalog": (ALL, "curve_id obs_id src_num ra dec variable probability candidate flags"),
    "stellar-features": (WIDE, "curve_id F_NSIGMA_FLCON FLUX_P17_5"),
    "stellar-shap": (WIDE, "curve_id red_noise_significance base_value"),
    "stellar-flares": (ALL, "curve_id t_start t_peak t_end mjd_peak amplitude rise decay"),
    "solar-forecasts": (ALL, "harpnum time p_m1 p_c1 observed_m1 observed_c1"),
    "solar-full-disk": (ALL, "date p_m1 p_c1"),
    "solar-skill": (("csv",), f"{TESTED} threshold acc tss hss acc_std tss_std hss_std"),
    "solar-scores": (("csv",), f"{TESTED} auc bs bss auc_std bs_std bss_std"),
    "solar-ranking": (("csv",), f"{TESTED} rank threshold index"),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_every_format_holds_the_same_declared_columns(demo_site, name):
    formats, columns = PUBLISHED[name]
    paths = [demo_site / f"downloads/{name}.{extension}" for extension in formats]
    first = read_in_astropy(paths[0])
    assert len(first) and set(columns.split()) <= set(first)
    text = list(first.select_dtypes("str"))
    for path in paths[1:]:
        pd.testing.assert_frame_equal(read_in_astropy(path, text), first, check_exact=True)
    if name != "stellar-catalog":  # which also has the sources table's own columns
        assert b"Copied from the input" not in paths[0].read_bytes()


@pytest.mark.parametrize("name", [name for name in PUBLISHED if "fits" in PUBLISHED[name][0]])
def test_validators_find_nothing(demo_site, name, program):
    for extension in {"fits", "vot"} & set(PUBLISHED[name][0]):
        assert_valid(demo_site / f"downloads/{name}.{extension}", program)


@pytest.mark.parametrize(
    "file", ["stellar-catalog.fits", "stellar-catalog.vot", "solar-forecasts.csv"]
)
def test_stilts_and_astropy_agree(demo_site, file, program):
    path = demo_site / "downloads" / file
    theirs = read_in_stilts(path, program)
    theirs = theirs.dropna(axis="columns", how="all")  # an empty CSV column has no type
    ours = read_in_astropy(path, list(theirs.select_dtypes("str")))
    pd.testing.assert_frame_equal(theirs, ours[theirs.columns])


def test_shap_values_sum_to_each_published_probability(demo_site):
    shap, catalog = (
        pd.read_parquet(demo_site / f"downloads/stellar-{name}.parquet").set_index("curve_id")
        for name in ("shap", "catalog")
    )
    probability = catalog["probability"].dropna()
    assert list(shap.index) == list(probability.index)
    np.testing.assert_allclose(expit(shap.sum(axis=1)), probability, atol=1e-5)
    assert (catalog["candidate"] == (catalog["probability"] > 0.5)).all()


def test_every_page_and_file_says_simulated(demo_site):
    pages = set(demo_site.rglob("*.html")) - {demo_site / "404.html"}
    files = [*demo_site.glob("downloads/*"), *demo_site.glob("figures/*.csv")]
    assert len(pages) > 20 and len(files) > 50
    for page in pages:
        says_so = b"All data on this page are simulated" in page.read_bytes()
        assert says_so == (page.parent.name != "manual"), page  # the manual quotes real results
    assert [path for path in files if b"simulated" not in path.read_bytes()] == []


def test_every_link_leads_to_a_file(demo_site):
    for page in set(demo_site.rglob("*.html")) - {demo_site / "404.html"}:
        for link in re.findall(r'(?:href|src)="([^"#?]+)', page.read_text(encoding="utf-8")):
            assert link.startswith("https://") or (page.parent / link).exists(), (page, link)


def test_every_figure_is_valid_plotly_with_a_labelled_axis(demo_site):
    scripts = list(demo_site.glob("figures/*.js"))
    assert len(scripts) > 50
    for script in scripts:
        figure = go.Figure(json.loads(script.read_text().partition(" = ")[2].rstrip(";\n")))
        assert figure.data and any(axis.title.text for axis in figure.select_xaxes()), script.name


def test_the_record_is_whole_and_names_no_folder_of_this_machine(demo_site):
    text = (demo_site / "downloads/build.json").read_text(encoding="utf-8")
    record = json.loads(text)
    assert record["versions"]["numpy"] == np.__version__
    assert record["seconds"] and record["settings"]["stellar"]["bin_seconds"] == 500
    assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in record["inputs"].values())
    assert not re.search(r'"/\w', text) and str(Path.home()) + "/" not in text
