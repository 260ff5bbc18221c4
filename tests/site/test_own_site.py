"""The user's own pages, credits and citations, and the files that go to CDS."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from catalog_files import opened, read_in_astropy
from flarebook.io.columns import Column
from flarebook.io.export.formats import encode
from flarebook.io.export.rounding import rounded
from flarebook.io.export.table import prepare
from flarebook.run.errors import ConfigError
from flarebook.site import navigation
from flarebook.site.citations import citations
from flarebook.site.downloads import Download
from flarebook.site.html_tables import number
from flarebook.site.mkdocs_site import run_mkdocs
from flarebook.site.own_pages import read_own_pages
from flarebook.site.pages import pages_of
from flarebook.site.readme import readme
from flarebook.site.settings import SiteSettings
from report_pages import markdown_of, partial_report


def own_pages(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return read_own_pages(SiteSettings(pages=str(folder)))


def test_pages_take_their_places_and_bring_only_what_they_link_to(tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    files = {
        "index.md": "---\ntitle: x\n---\nWelcome. ![](img/a%20b.svg)",
        "team.md": "# The team\n[up](../outside.txt) <a href='.env'>x</a>",
        "notes/cuts.md": "---\nnav: Methods / Cuts\norder: 5\n---\n[table](../cuts.csv)",
        **dict.fromkeys(["img/a b.svg", "cuts.csv", "unlinked.csv", ".env", ".git/x.md"], "-"),
    }
    own = own_pages(tmp_path / "pages", files)
    assert own.opening.startswith("Welcome")
    assert set(own.files) == {"team.md", "notes/cuts.md", "img/a b.svg", "cuts.csv"}
    assert navigation.as_mkdocs_nav(own.pages) == [
        {"Methods": [{"Cuts": "notes/cuts.md"}]},
        {"About": [{"The team": "team.md"}]},
    ]


@pytest.mark.parametrize("name", ["downloads.md", "manual/start.md", "Build.md"])
def test_a_page_cannot_replace_one_of_the_sites(tmp_path, name):
    with pytest.raises(ConfigError, match="another name"):
        own_pages(tmp_path, {name: "# Mine"})


def test_a_broken_link_is_a_warning_on_the_users_page_and_an_error_on_ours(
    tmp_path, caplog, monkeypatch
):
    (tmp_path / "no_manual").mkdir()
    monkeypatch.setattr("flarebook.site.mkdocs_site.SITE_SOURCES", tmp_path / "no_manual")
    pages, options = {"team.md": "[x](gone.md)"}, {"title": "T", "simulated": False}
    run_mkdocs(pages, tmp_path / "site", own=["team.md"], **options)
    assert "Your page 'team.md' contains a link 'gone.md'" in caplog.text
    with pytest.raises(RuntimeError, match="gone"):
        run_mkdocs(pages, tmp_path / "site", **options)


def test_a_page_is_added_in_one_file(tmp_path, monkeypatch):
    (tmp_path / "pages").mkdir()
    header = "{#---\nnav: More / Seed\norder: 3\nwhen: seed > 5\n---#}\n"
    (tmp_path / "pages/seed.md.j2").write_text(header + "# Seed {{ seed }}\n")
    for module in ("navigation", "templating"):
        monkeypatch.setattr(f"flarebook.site.{module}.TEMPLATES", tmp_path)
    assert navigation.as_mkdocs_nav(navigation.report_pages()) == [{"More": [{"Seed": "seed.md"}]}]
    assert markdown_of(partial_report(seed=7), "seed.md") == "# Seed 7\n"
    assert pages_of(partial_report(seed=1)) == []


def test_citations_name_only_whom_the_user_named():
    site = SiteSettings(authors=("R&D Team",), year=2027, url="https://example.org/a_b/")
    cited = citations(partial_report(site=site, title="50% Flares", stellar=SimpleNamespace()))
    assert [one.subject for one in cited] == ["This site", "The software", "The X-ray method"]
    for line in (r"author = {R\&D Team}", r"{{50\% Flares}}", "url = {https://example.org/a_b/}"):
        assert line in cited[0].bibtex
    assert cited[2].url == "https://doi.org/10.1051/0004-6361/202553826"
    assert "author" not in citations(partial_report())[0].bibtex


def test_astropy_opens_a_dat_file_by_its_readme_to_the_same_values(tmp_path):
    random = np.random.default_rng(1)
    rows = pd.DataFrame(
        {
            "id": ["0722360301", "π¹ UMa", "two words", "#4"],
            "flux": [1.234567891e-13, np.nan, -3e-120, 0],
            "mjd": 58000 + random.random(4),
            "count": pd.array([-12, None, 999999, 0], "Int64"),
            "candidate": [True, False, False, True],
            "flags": ["", "a,b", "", ""],
            "empty": np.nan,
        }
    )
    # Wrapped just so, such words would read as the bytes, format and unit of another column.
    meaning = "The peak of " + "all 24 a s flares " * 8

    def describe(name):
        return Column(name, name, meaning, {"flux": "erg/s/cm2", "mjd": "d"}.get(name, ""))

    export = rounded(prepare("stellar-flares", "Flares.", rows, describe))
    listed = [(Download(export.name, "", rows, describe, (".fits", ".dat")), export)]
    (tmp_path / "ReadMe").write_text(readme(partial_report(), listed), encoding="ascii")
    for suffix in (".fits", ".dat"):
        (tmp_path / f"stellar-flares{suffix}").write_bytes(encode(export, suffix))
    dat = tmp_path / "stellar-flares.dat"
    expected = read_in_astropy(dat.with_suffix(".fits"))
    pd.testing.assert_frame_equal(read_in_astropy(dat), expected, check_exact=True)
    assert opened(dat)["flux"].unit == "mW/m2"
    assert opened(dat)["flux"].description == meaning.strip()
    [length] = {len(line) for line in dat.read_text().splitlines()}
    summary = (tmp_path / "ReadMe").read_text().splitlines()
    assert ["stellar-flares.dat", str(length), "4"] in [line.split()[:3] for line in summary]
    assert max(map(len, summary)) <= 80


def test_numbers_on_a_page_claim_no_more_than_they_hold():
    shares = [number(share, percent=True) for share in (0, 0.0003, 0.5, 0.9999, 1)]
    assert shares == ["0.0%", "<0.1%", "50.0%", ">99.9%", "100.0%"]
    values = [number(value) for value in (-0.25, 1234.5, 3.2e-14, 4.56e31)]
    assert values == ["−0.250", "1,234", "3.20×10⁻¹⁴", "4.56×10³¹"]
