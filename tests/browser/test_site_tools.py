"""What every page offers, on a small site of its own: search, switches, saving, own pages."""

import io
from dataclasses import dataclass
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

from flarebook.io.export.latex_layout import Printed, laid_out
from flarebook.site import html_tables
from flarebook.site.charts import kit
from flarebook.site.figures import Figures
from flarebook.site.mkdocs_site import run_mkdocs
from flarebook.site.pages import page_environment
from flarebook.site.settings import SiteSettings
from typesetting import assert_fits

PAGE = """{% import "pages/parts.j2" as parts with context %}
# Page {{ name }}

<div class="fb-switch" hidden>{{ parts.choices("protocol", "Tested on", options) }}</div>
<div class="fb-panel" data-protocol="regions">By regions</div>
<div class="fb-panel" data-protocol="rows">By rows</div>

## Figures

{% for title in ("First", "Second") %}
{% call parts.figure(chart, title ~ " of " ~ name) %}A caption.{% endcall %}
{% endfor %}

## Scores

{{ table }}

Only here is the word {{ name }}spot. Cite the level of the {{ name }}, or give `--{{ name }}dial`.
"""
SCORES = pd.DataFrame(
    {
        "method": ["rf", "=my_net & 5%"],
        "auc": [0.91234, None],
        "bss": [0.25, -0.125],
        "bss_low": [0.2, -0.3],
        "bss_high": [0.3, 0.05],
    }
)


@dataclass
class Method:
    name: str
    label: str


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    methods = {name: Method(name, name.upper()) for name in ("rf", "svm", "mlp")}
    rows = pd.DataFrame({"method": list(methods) * 2, "n": [200] * 3 + [20_000] * 3})
    rows["flux"] = [5e-14, 6e-14, 7e-14] * 2
    layout = {"xaxis": kit.axis("Rows", type="log"), "yaxis": kit.axis("Flux (erg s⁻¹ cm⁻²)")}
    figures = Figures(simulated=True)
    context = {
        "chart": kit.Chart(
            kit.line_traces(rows, "n", "flux", "method", methods), layout, rows, 260
        ),
        "table": html_tables.table(SCORES, "Skill.", method="Method", auc="AUC", bss="BSS"),
        "options": [("regions", "Regions"), ("rows", "Rows")],
        "figures": figures,
        "simulated": True,
        "root": "./",
    }
    template = page_environment().from_string(PAGE)
    pages = {f"{name}.md": template.render(context, name=name) for name in ("index", "sun")}
    pages["manual/start.md"] = "# Start\n\n| Data | Recall |\n|---|---|\n| Real | 90% |\n"
    folder = tmp_path_factory.mktemp("tools") / "site"
    settings = SiteSettings(repo_url="https://github.com/example/flares")
    run_mkdocs(pages, folder, title="T", simulated=True, settings=settings, whole=False)
    figures.write(folder / "figures")
    return folder


def saved(page, button):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=button).first.click()
    return waiting.value.suggested_filename, waiting.value.path().read_text("utf-8")


@pytest.mark.parametrize("from_disk", [True, False])
def test_search_finds_another_page_and_asks_no_other_host(visit, served, site, from_disk):
    page = visit(
        (site / "manual/start.html").as_uri() if from_disk else served(site) + "manual/start.html"
    )
    expect(page.locator(".md-header a.md-source")).to_have_attribute(
        "href", "https://github.com/example/flares"
    )
    page.get_by_role("textbox", name="Search").press_sequentially("sunspot")
    page.locator(".md-search-result__link").last.click()
    expect(page.locator("h1")).to_have_text("Page sun")


def test_search_takes_options_phrases_and_other_forms_of_a_word(visit, served, site):
    page = visit(served(site) + "manual/start.html")
    box, links = page.get_by_role("textbox", name="Search"), page.locator(".md-search-result__link")
    for text in ("--sundial", '"level of the sun"', "“the word sunspot”", "citing", "sunspots"):
        box.fill("zzz")
        box.press("z")
        expect(page.locator(".md-search-result__meta")).to_have_text("No matching documents")
        box.fill("")
        box.press_sequentially(text)
        expect(links.and_(page.locator("[href*='sun.html#scores']"))).to_have_count(1)


def test_a_switch_holds_between_pages_and_the_address_names_what_shows(visit, served, site):
    page = visit(served(site) + "index.html")
    shown = page.locator(".fb-panel:visible")
    page.get_by_role("link", name="Scores").click()
    page.get_by_role("radio", name="Rows").check(force=True)
    assert page.url.endswith("?protocol=rows#scores")
    page.go_back()
    expect(shown).to_have_text("By regions")
    assert "protocol=rows" not in page.url
    page.go_forward()
    expect(shown).to_have_text("By rows")
    page.goto(served(site) + "sun.html")
    expect(shown).to_have_text("By rows")
    assert page.url.endswith("sun.html?protocol=rows")
    page.goto(served(site) + "index.html?protocol=regions")
    expect(shown).to_have_text("By regions")


def test_a_method_is_chosen_once_and_the_figure_saves_as_shown(visit, served, site):
    page = visit(served(site) + "index.html")
    first, second = page.locator("[data-figure]").all()
    expect(second.locator(".scatterlayer .trace")).to_have_count(3, timeout=30_000)
    assert {"200", "500", "1000"} <= set(first.locator(".xtick").all_text_contents())
    assert all("×10" in tick for tick in first.locator(".ytick").all_text_contents())
    first.locator(".legendtoggle").nth(1).click()
    expect(second.locator(".scatterlayer .trace")).to_have_count(2)
    page.goto(served(site) + "sun.html")
    expect(first.locator(".scatterlayer .trace")).to_have_count(2, timeout=30_000)

    name, content = saved(page, "Save SVG of")
    svg = ElementTree.fromstring(content)
    words = set(svg.itertext())
    assert (name, svg.get("width")) == ("simulated-first-of-sun.svg", "88mm")
    assert {"RF", "MLP", "Flux (erg s⁻¹ cm⁻²)", "Simulated data"} <= words and "SVM" not in words


def test_a_table_saves_its_values_and_its_print(visit, site):
    page = visit((site / "manual/start.html").as_uri())
    expect(page.locator(".fb-simulated")).to_contain_text("This is the manual")
    assert saved(page, "Save CSV") == ("start.csv", "Data,Recall\nReal,90%\n")
    page.goto((site / "index.html").as_uri())
    found = pd.read_csv(io.StringIO(saved(page, "Save CSV")[1]))
    expected = SCORES.assign(method=["Random forest", "'=my_net & 5%"], data_origin="simulated")
    pd.testing.assert_frame_equal(found, expected)
    row = r"=my\_net \& 5\% & -- & $-$0.125 ($-$0.300 to 0.050) \\"
    assert row in saved(page, "Save LaTeX")[1]


def test_a_wide_table_saves_as_the_commands_write_it_and_fits_a_page(
    visit, site, tmp_path, program
):
    page, rows = visit((site / "index.html").as_uri()), range(50)
    names = [f"{'ο Cet' if row % 2 else 'Åström 天'} & $5_{row // 2}" for row in rows]
    columns = [("Star", "", names, False), ("Mission", "", ["XMM"] * 50, False)]
    columns += [("Nothing", "", ["–"] * 50, True)]
    columns += [
        (f"Skill in band {band}", "s⁻¹", [f"−{row},000 ± {band}×10⁻³" for row in rows], True)
        for band in range(9)
    ]
    columns += [("Note", "", [f"A sentence on {'x' * row} and more." for row in rows], False)]
    table = {
        "caption": "Skill.",
        "columns": [{"label": it[0], "unit": it[1], "numeric": it[3]} for it in columns],
        "rows": [[it[2][row] for it in columns] for row in rows],
    }
    with page.expect_download() as waiting:
        page.evaluate("table => Flarebook.saveTable('wide', table, 'tex')", table)
    text = waiting.value.path().read_text("utf-8")
    same = [Printed((label,), *others) for label, *others in columns]
    assert text == laid_out(same, "Skill. Simulated data.")
    assert_fits([text, saved(page, "Save LaTeX")[1]], tmp_path, program)


def test_a_phone_shows_the_score_and_explains_a_name_on_a_tap(browser, site):
    with browser.new_context(has_touch=True, viewport={"width": 360, "height": 1600}) as context:
        page = context.new_page()
        page.goto((site / "index.html").as_uri())
        expect(page.locator("th:visible")).to_have_text(["Method", "BSS"])
        page.get_by_text("Random forest").tap()
        expect(page.locator(".fb-tip")).to_contain_text("trees")
        page.get_by_role("button", name="All columns").tap()
        expect(page.locator("th:visible")).to_have_count(3)


def test_the_404_page_finds_its_way_home_under_a_sub_path(visit, served, site, complaints):
    page = visit(served(site) + "manual/start.html")
    missing = served(site) + "no/such/page.html"
    page.route(missing, lambda route: route.fulfill(status=404, path=site / "404.html"))
    page.goto(missing)
    expect(page.locator("header")).to_have_css("background-color", "rgb(22, 35, 63)")
    expect(page.get_by_role("link")).to_have_attribute("href", served(site) + "index.html")
    complaints[:] = [line for line in complaints if "404" not in line]
