"""Real Chromium. Any console error, or any request beyond the site, fails the test."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from flarebook.site.bundle import SITE_SOURCES
from viewing import follow, settle

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format, *args):
        pass


@pytest.fixture(scope="session")
def browser(program):
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def served():
    """Serves a site from a sub-path, as GitHub Pages does, and gives its address."""
    servers = {}

    def serve(site):
        if site not in servers:
            handler = partial(QuietHandler, directory=str(site.parent))
            servers[site] = ThreadingHTTPServer(("127.0.0.1", 0), handler)
            threading.Thread(target=servers[site].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[site].server_port}/{site.name}/"

    yield serve
    for server in servers.values():
        server.shutdown()
        server.server_close()


@pytest.fixture
def complaints():
    """What the test's pages did wrong. A test that provokes something removes it."""
    found = []
    yield found
    assert found == []


def open_page(browser, complaints, address, *, theme="light", width=1366):
    context = browser.new_context(color_scheme=theme, viewport={"width": width, "height": 900})
    home = urlsplit(address).netloc

    def refuse(route):
        complaints.append(f"outside request: {route.request.url}")
        route.abort()

    context.route(lambda url: urlsplit(url).netloc not in ("", home), refuse)
    page = context.new_page()
    page.on("pageerror", lambda error: complaints.append(error.stack or error.message))
    page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
    page.goto(address)
    return page


@pytest.fixture
def visit(browser, complaints):
    """Opens an address in a fresh profile, and gives the page."""
    pages = []

    def open_fresh(address, **options):
        pages.append(open_page(browser, complaints, address, **options))
        return pages[-1]

    yield open_fresh
    for page in pages:
        page.context.close()


@pytest.fixture(scope="module")
def open_viewers(browser):
    """Pages by their address, each with its complaints."""
    opened = {}
    yield opened
    for page, _ in opened.values():
        page.context.close()


@pytest.fixture
def revisit(browser, open_viewers, complaints):
    """Like `visit` for a catalog, but in a tab that a module's tests share: loading one is slow."""

    def turn_to(address, fragment="page=1"):
        if address not in open_viewers:
            open_viewers[address] = open_page(browser, own := [], address), own
        page = settle(open_viewers[address][0])
        page.evaluate(
            "localStorage.clear(); sessionStorage.clear(); history.pushState(0, '', '#-')"
        )
        return follow(page, fragment)

    yield turn_to
    for _, own in open_viewers.values():
        complaints += own
        own.clear()


@pytest.fixture(scope="session")
def call(browser):
    """Evaluates an expression of `x` among those of the viewer's scripts that need no page."""
    page = browser.new_page()
    page.evaluate("window.Flarebook = {catalog: {}}")
    for name in ("page", "sky", "positions", "lists", "filters", "curves", "projection"):
        page.add_script_tag(path=SITE_SOURCES / f"assets/catalog/{name}.js")
    scope = "const {sky, curves, filters, Projection, parsePosition, readList} = Flarebook.catalog"
    yield lambda code, x: page.evaluate(f"(x) => {{ {scope}; return {code} }}", x)
    page.close()


@pytest.fixture(scope="session")
def axe(program):
    """Gives axe-core's serious and critical findings on a page."""
    program("npm")
    assert AXE.is_file(), "run `npm ci` first"

    def findings(page):
        # Colours are judged at rest, not halfway through a fade.
        page.add_style_tag(content="* { transition: none !important }")
        page.evaluate(AXE.read_text(encoding="utf-8"))
        violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        return [
            f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]

    return findings
