"""Driving the catalog viewer as a reader does."""

import re
import shutil

import pandas as pd

from flarebook.site.catalog.stellar import write_stellar_catalog
from flarebook.stellar.study.labels import read_marks
from report_pages import partial_report, site_of

CATALOG_PAGE = "stellar/catalog.html"


def catalog_site(results, folder, *, pages=None, budget=10**9):
    """A site of the stellar catalog alone. It is quicker to copy another site's `pages`."""
    if pages is None:
        site_of(partial_report(stellar=results, simulated=True), folder, "stellar/catalog.md")
    elif pages != folder:
        shutil.copytree(pages, folder, ignore=shutil.ignore_patterns("data"))
    write_stellar_catalog(results, folder, simulated=True, budget_bytes=budget)
    return folder


def settle(page):
    """Wait until the viewer shows what was last asked for."""
    page.evaluate("new Promise((resolve) => setTimeout(resolve))")
    page.wait_for_selector("#fb-viewer[aria-busy=false]")
    return page


def listed(page):
    return settle(page).locator("#fb-results tbody th:visible").all_text_contents()


def search(page, text):
    page.fill("#fb-query", text)
    page.press("#fb-query", "Enter")
    return listed(page)


def follow(page, fragment):
    page.evaluate(
        """(fragment) => new Promise((resolve) => {
          if (location.hash === `#${fragment}`) resolve(); // then no event would come
          addEventListener("hashchange", () => resolve(), {once: true});
          location.hash = fragment;
        })""",
        fragment,
    )
    return settle(page)


def traces(page, plot):
    """A Plotly plot's traces, by name."""
    page.wait_for_selector(f"{plot} .trace", state="attached")
    return {trace["name"]: trace for trace in page.locator(plot).evaluate("(plot) => plot.data")}


def axis_range(page, plot, axis="xaxis"):
    return page.locator(plot).evaluate(f"(plot) => plot.layout.{axis}.range")


def status(page):
    return settle(page).text_content("#fb-status")


def drag(page, target, start, end):
    """From one pixel of an element to another."""
    page.locator(target).scroll_into_view_if_needed()
    box = page.locator(target).bounding_box()
    page.mouse.move(box["x"] + start[0], box["y"] + start[1])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0], box["y"] + end[1], steps=3)
    page.mouse.up()


def log_odds(page):
    """The waterfall's base, its steps and its total."""
    rows = page.locator("#fb-waterfall tbody tr")
    return rows.evaluate_all("(rows) => rows.map((row) => Number(row.dataset.logOdds))")


def shapes(page, plot):
    """The bands of a plot that have a name in its legend, as their start and end."""
    drawn = page.locator(plot).evaluate("(plot) => plot.layout.shapes")
    return {shape["name"]: [shape["x0"], shape["x1"]] for shape in drawn if "name" in shape}


def assert_plain_words(page, part):
    """No name from the code in the text or its tooltips, and no tooltip that leans on another."""
    titles = page.locator(f"{part} [title]").evaluate_all("(all) => all.map((it) => it.title)")
    assert titles
    for text in (page.locator(part).inner_text(), *titles):
        assert not re.search(r"\w_\w|`|^The same|\b(those changes|of the same\.|that level)", text)


def download(page, group, folder, format="csv"):
    with page.expect_download() as started:
        page.click(f"#fb-save-{group} [data-format={format}]")
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def read_csv(path):
    """With the units taken off the header, and kept in `attrs`."""
    table = pd.read_csv(path, dtype={"curve_id": "str", "obs_id": "str"})
    parts = [re.fullmatch(r"(.*?)(?: \[(.*)\])?", head).groups() for head in table]
    table.columns, table.attrs = [name for name, _ in parts], dict(parts)
    return table


def verdicts_in(path):
    """A saved labels file, as a build reads it."""
    marks, _ = read_marks(path)
    return marks.set_index("curve_id")["flare"].to_dict()
