"""The report pages of the demo, as a reader meets them."""

import pytest
from playwright.sync_api import expect

from flarebook.site.navigation import report_pages

# The catalogs have tests of their own, and the demo has no forecast for today.
REPORT = sorted(
    page.path.removesuffix(".md")
    for page in report_pages()
    if page.template.startswith("pages/") and page.when != "today"
)
ON_A_PHONE = [(name, "dark", 390) for name in [*REPORT, "manual/commands"]]
ON_A_DESK = [(name, "light", 1366) for name in ("index", "solar/ranking", "manual/configuration")]
RANKING = ".fb-panel:visible table >> nth=0"


@pytest.mark.parametrize(("name", "theme", "width"), ON_A_PHONE + ON_A_DESK)
def test_a_page_draws_fits_and_is_accessible(visit, served, axe, demo_site, name, theme, width):
    page = visit(f"{served(demo_site)}{name}.html", theme=theme, width=width)
    expect(page.locator(".fb-simulated")).to_be_visible()
    for figure in page.locator("[data-figure]:visible").all():
        figure.scroll_into_view_if_needed()
        expect(figure.locator(".main-svg").first).to_be_attached(timeout=30_000)
    assert "`" not in page.locator("article").inner_text() or name.startswith("manual")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.evaluate("scrollTo(0, 0)")
    assert axe(page) == []


def test_the_switches_work_from_a_disk_and_live_in_the_address(visit, demo_site):
    page = visit((demo_site / "solar/ranking.html").as_uri())
    expect(page.locator(RANKING)).to_contain_text("M1+, unseen regions")
    page.get_by_text("C1+", exact=True).first.click()
    page.get_by_role("radio", name="Unseen regions").press("ArrowRight")
    expect(page.locator(RANKING)).to_contain_text("C1+, random rows")
    expect(visit(page.url).locator(RANKING)).to_contain_text("C1+, random rows")


def test_a_ranking_sorts_and_explains_its_terms(visit, served, demo_site):
    page = visit(served(demo_site) + "solar/ranking.html")
    table = page.locator(RANKING)
    table.get_by_role("button", name="AUC").press("Enter")
    expect(page.locator(".fb-tip")).to_contain_text("ROC")
    values = table.locator("tbody td:nth-child(5)").evaluate_all(
        "cells => cells.map(cell => Number(cell.dataset.value))"
    )
    assert len(values) > 9 and values == sorted(values)


def test_rankings_read_without_javascript(browser, demo_site):
    context = browser.new_context(java_script_enabled=False)
    page = context.new_page()
    page.goto((demo_site / "solar/ranking.html").as_uri())
    for protocol in ("unseen regions", "random rows", "the future"):
        table = page.get_by_role("table", name=f"C1+, {protocol}: means")
        expect(table).to_contain_text("Random forest")
        expect(table).to_be_visible()
    context.close()


def test_a_point_of_the_map_opens_its_source(visit, served, demo_site):
    page = visit(served(demo_site) + "stellar/reasons.html")
    figure = page.locator("[data-colour=class] [data-figure]")
    figure.scroll_into_view_if_needed()
    figure.locator(".scatterlayer .point").last.hover(force=True)
    expect(figure.locator(".hovertext")).to_be_attached()
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#fb-curve .main-svg").first).to_be_attached(timeout=30_000)
