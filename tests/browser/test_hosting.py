"""A user's own site under a sub-path, with its large downloads hosted beside it."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import flarebook
from catalog_files import opened
from small_archives import write_solar

PAGES = {
    "index.md": "# Our Sun\n\nMade by [us](team.md), with {{ 6 * 7 }} cups of tea.\n",
    "team.md": "# The team\n\n![A square](square.svg)\n\nSee the [ranking](solar/ranking.md).\n",
    "square.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
}


@pytest.fixture(scope="module")
def site(tmp_path_factory, served):
    folder = tmp_path_factory.mktemp("hosting")
    address = served(folder / "site")
    (folder / "pages").mkdir()
    for name, text in PAGES.items():
        (folder / "pages" / name).write_text(text)
    (folder / "flarebook.toml").write_text(
        f"{write_solar(folder)}window_hours = 12\n"
        f'[site]\nurl = "{address}"\ndownloads_url = "{address[:-1]}-downloads"\n'
        'pages = "pages"\nauthors = ["A <b>team</b>"]\n'
    )
    flarebook.build(folder / "flarebook.toml", folder / "site", jobs=1)
    return folder / "site"


def test_the_users_words_open_the_overview_and_lead_to_their_page(visit, served, site):
    page = visit(served(site))
    expect(page.locator("h1")).to_have_text("Our Sun")
    expect(page.locator("article")).to_contain_text("{{ 6 * 7 }} cups")
    expect(page.locator("article")).to_contain_text("60 active regions")
    expect(page.locator("article")).to_contain_text("from 4 January 2012")
    expect(page.locator(".md-copyright")).to_contain_text("A <b>team</b>")
    page.locator(".md-tabs").get_by_role("link", name="The team").click()
    expect(page.get_by_alt_text("A square")).to_have_js_property("naturalWidth", 9)
    expect(page.locator("link[rel=canonical]")).to_have_attribute("href", page.url)


def test_every_download_is_where_its_link_says(visit, served, site):
    page = visit(served(site) + "downloads.html")
    addresses = page.locator("a[download]").evaluate_all("links => links.map(link => link.href)")
    assert served(site)[:-1] + "-downloads/solar-forecasts.fits" in addresses
    assert served(site) + "downloads/solar-scores.csv" in addresses
    assert all(page.request.head(address).ok for address in addresses)
    assert f'href="{served(site)}"' in (site / "404.html").read_text()


def test_the_citation_is_copied_whole(visit, served, site):
    page = visit(served(site) + "cite.html")
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_title("Copy to clipboard").first.click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("@misc{") and f"\n  url = {{{served(site)}}},\n" in copied


def test_every_download_explains_itself(site):
    bulk = site.with_name("site-downloads")
    files = [*bulk.glob("*.parquet"), *site.glob("downloads/*.ecsv")]
    names = {file.stem.removeprefix("solar-") for file in files}
    assert {"forecasts", "flares", "inputs", "shap", "splits", "scores"} <= names
    for file in files:
        table = opened(file)
        unexplained = [one.name for one in table.itercols() if "Copied" in one.description]
        assert not unexplained, file.name
        assert "as NOAA reported" in table.meta["flux_scale"], file.name
        assert file.stem == "solar-flares" or "12 h" in table.meta["window"], file.name
    first = pd.read_csv(bulk / "solar-forecasts.csv").iloc[0]
    assert list(first[["window_hours", "flux_scale", "time_scale"]]) == [12, "as reported", "UTC"]
