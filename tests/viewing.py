"""Driving the catalog viewer as a reader does."""

import pandas as pd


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


def log_odds(page):
    """The waterfall's base, its steps and its total."""
    rows = page.locator("#fb-waterfall tbody tr")
    return rows.evaluate_all("(rows) => rows.map((row) => Number(row.dataset.logOdds))")


def download(page, button, folder):
    with page.expect_download() as started:
        page.click(button)
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def read_csv(path):
    return pd.read_csv(path, dtype={"curve_id": "str", "obs_id": "str"})
