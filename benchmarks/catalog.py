"""The catalog viewer in Chromium, on a generated catalog of a million sources.

The site is served from localhost without compression. Every search and every source is a new one,
so its shards come from the server. Times are the slowest of their kind, up to the next frame.
"""

import re
import shutil
import tempfile
import threading
from pathlib import Path
from statistics import median
from urllib.parse import quote

import pandas as pd
from benchmarks.harness import Row, timed
from playwright.sync_api import Browser, Page, sync_playwright
from tests.generated_catalog import generated_results
from tests.report_pages import partial_report, site_of

from flarebook.site.catalog.stellar import write_stellar_catalog
from flarebook.site.serve import serve
from flarebook.site.settings import SiteSettings

SOURCES = 1_000_000
TRIALS = 20

# `settled()` gives the time of the first frame after the viewer is next done.
WATCH = """
performance.setResourceTimingBufferSize(10000);
window.settled = () => new Promise((resolve) => {
  new MutationObserver((_, observer) => {
    if (document.getElementById("fb-viewer")?.ariaBusy !== "false") return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, {subtree: true, attributeFilter: ["aria-busy"]});
});
window.firstShown = settled();
"""
FOLLOW = """async (fragment) => {
  const [start, done] = [performance.now(), settled()];
  location.hash = fragment;
  return (await done) - start;
}"""
TRANSFER = """(until) => [...performance.getEntriesByType("navigation"),
  ...performance.getEntriesByType("resource")]
  .filter((entry) => entry.startTime < until).reduce((sum, entry) => sum + entry.transferSize, 0)
"""


def run(scale: float = 1.0) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder) / "site"
        catalog, written = write_site(site, round(SOURCES * scale))
        return [written, *browse(site, catalog)]


def write_site(site: Path, count: int) -> tuple[pd.DataFrame, Row]:
    results = generated_results(count)
    site_of(partial_report(stellar=results, simulated=True), site, "stellar/catalog.md")
    (site / "index.html").touch()
    budget = round(SiteSettings().max_gb * 1e9) - _size(site)
    summary, seconds = timed(
        lambda: write_stellar_catalog(results, site, simulated=True, budget_bytes=budget)
    )
    size = _size(site) / 1e6
    note = f"{summary.curves_left_out:,} curves left out; written in {seconds:.0f} CPU s"
    work = f"Catalog of {count:,} sources: the site, without downloads"
    return results.catalog, Row(work, size, "1,000 MB", size <= 1000, unit="MB", agreement=note)


def browse(site: Path, catalog: pd.DataFrame) -> list[Row]:
    with serve(site, port=0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.add_init_script(WATCH)
        page.goto(f"http://127.0.0.1:{server.server_port}/stellar/catalog.html")
        rows = _first_rows(page, catalog) + _searches(page, catalog) + _whole_columns(page, catalog)
        resident, program = _peak_megabytes(browser)
        browser.close()
        server.shutdown()
    memory = resident - program
    note = f"the tab's peak through all of the above; {resident:.0f} MB with Chromium's shared code"
    return [*rows, Row("Catalog: memory", memory, "500 MB", memory < 500, None, "MB", note)]


def _first_rows(page: Page, catalog: pd.DataFrame) -> list[Row]:
    shown = page.evaluate("firstShown")
    megabytes = page.evaluate(TRANSFER, shown) / 1e6
    is_right = _listed(page) == catalog.nlargest(25, "probability")["curve_id"].tolist()
    page.wait_for_function("window.Plotly")
    page.wait_for_timeout(1000)  # a reader's glance at the table
    return [
        _timing("first rows", [shown], [is_right], 1500),
        Row("Catalog: transfer until then", megabytes, "2 MB", megabytes <= 2, unit="MB"),
    ]


def _searches(page: Page, catalog: pd.DataFrame) -> list[Row]:
    sample = catalog.sample(2 * TRIALS, random_state=0)
    fragments = {
        "search by id": [(f"q={it.curve_id}", it.curve_id) for it in sample[:TRIALS].itertuples()],
        "search by position": [
            (f"q={quote(f'{it.ra} {it.dec}')}", it.curve_id) for it in sample[TRIALS:].itertuples()
        ],
    }
    rows = []
    for work, trials in fragments.items():
        outcomes = [(page.evaluate(FOLLOW, text), name in _listed(page)) for text, name in trials]
        rows.append(_timing(work, *zip(*outcomes, strict=True), 200))
    outcomes = []
    for source in catalog.query("candidate").sample(TRIALS, random_state=1).itertuples():
        taken = page.evaluate(FOLLOW, f"id={source.curve_id}")
        outcomes.append((taken, page.locator("#fb-curve .point").count() == source.n_bins))
    return [*rows, _timing("a source opens", *zip(*outcomes, strict=True), 300)]


def _whole_columns(page: Page, catalog: pd.DataFrame) -> list[Row]:
    """The heaviest things that a reader can ask for, so that the memory is that of a hard visit."""
    rows, north = [], catalog.query("dec > 0")
    for work, fragment, first in (
        ("filter", "filter=star=1", catalog.query("star")["probability"].idxmax()),
        ("sort", "sort=-mean_rate", catalog["mean_rate"].idxmax()),
        ("sort by name", "sort=curve_id", _first_by_name(catalog)),
        ("sky map", "map=galactic", catalog["probability"].idxmax()),
        ("selection on the map", "map=galactic&cone=0,90,90", north["probability"].idxmax()),
    ):
        taken = page.evaluate(FOLLOW, fragment)
        is_right = _listed(page)[0] == catalog["curve_id"][first]
        rows.append(_timing(f"first {work} of every row", [taken], [is_right], None))
    return rows


def _first_by_name(catalog: pd.DataFrame) -> int:
    return catalog.query("src_num == '1'")["obs_id"].astype(int).idxmin()


def _timing(work: str, times: list[float], are_right: list[bool], target: int | None) -> Row:
    note = f"{sum(are_right)} of {len(times)} right"
    if len(times) > 1:
        note += f"; median {median(times) / 1000:.3f} s"
    met = all(are_right) and (target is None or max(times) <= target)
    goal = f"{target / 1000:g} s" if target else "the right answer"
    return Row(f"Catalog: {work}", max(times) / 1000, goal, met, agreement=note)


def _listed(page: Page) -> list[str]:
    return page.locator("#fb-results tbody th").all_text_contents()


def _peak_megabytes(browser: Browser) -> tuple[float, ...]:
    """The tab's peak resident size, and the part of it that is files which every tab shares."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    tabs = (Path(f"/proc/{it['id']}/status") for it in processes if it["type"] == "renderer")
    sizes = (re.findall(r"(?:VmHWM|RssFile):\s*(\d+)", tab.read_text()) for tab in tabs)
    return max(tuple(int(kibibytes) * 1024 / 1e6 for kibibytes in size) for size in sizes)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


if __name__ == "__main__":
    print(*(row.markdown() for row in run()), sep="\n")
