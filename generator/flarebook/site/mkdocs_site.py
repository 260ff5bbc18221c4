"""Running MkDocs, which turns the Markdown pages into a site."""

import html
import json
import logging
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from mkdocs.commands.build import build
from mkdocs.config import load_config

from flarebook import __version__
from flarebook.io.export.latex_layout import FOR_SCRIPTS
from flarebook.run.progress import log
from flarebook.site.bundle import BUNDLE, SITE_SOURCES, TEMPLATES
from flarebook.site.settings import SiteSettings

# The theme's search cannot see the rows of the catalogs, so it shows links to them, with these
# texts.
_CATALOGS = {
    "stellar/catalog": "the catalog of light curves",
    "solar/regions": "the catalog of active regions",
}


def run_mkdocs(
    pages: Mapping[str, str | bytes],
    site: Path,
    *,
    title: str,
    simulated: bool,
    nav: list[Any] | None = None,
    settings: SiteSettings | None = None,
    own: Collection[str] = (),
    whole: bool = True,
    with_manual: bool = True,
) -> None:
    """Build `site_src` and `pages` (path to content) into the folder `site`, emptying it first.

    A broken link stops the build, unless it is on one of the user's `own` pages. Unless the site
    is to be `whole`, no link is checked.
    """
    settings = settings or SiteSettings()
    with tempfile.TemporaryDirectory(dir=site.parent) as scratch, _warnings() as warnings:
        sources = Path(scratch)
        _gather(pages, sources, with_manual=whole and with_manual)
        config = load_config(
            str(BUNDLE / "mkdocs.yml"),
            site_name=html.escape(title),  # The theme does not escape it.
            site_url=settings.url,
            repo_url=settings.repo_url,
            nav=nav,
            docs_dir=str(sources.resolve()),
            site_dir=str(site.resolve()),
            copyright=_footer(settings, simulated),
        )
        config.theme.dirs.insert(0, str(TEMPLATES / "theme"))
        catalogs = {f"{path}.html": it for path, it in _CATALOGS.items() if f"{path}.md" in pages}
        config.extra.update(simulated=simulated, latex=FOR_SCRIPTS, catalogs=catalogs)
        build(config)
        messages = [record.getMessage() for record in warnings]
    if whole:
        _check_links(messages, own)
    if whole and not with_manual:
        for folder in ("catalog", "screenshots"):
            shutil.rmtree(site / "assets" / folder)
    _trim_theme(site)
    _let_search_run_from_disk(site)
    (site / "assets/vendor").mkdir(exist_ok=True)
    plotly = files("plotly") / "package_data/plotly.min.js"
    (site / "assets/vendor/plotly.min.js").write_bytes(plotly.read_bytes())


def _gather(pages: Mapping[str, str | bytes], sources: Path, *, with_manual: bool) -> None:
    """Put the bundled sources and the pages into one folder."""
    # `copyfile` does not copy permissions. The bundled files may be read-only.
    shutil.copytree(
        SITE_SOURCES,
        sources,
        dirs_exist_ok=True,
        copy_function=shutil.copyfile,
        ignore=None if with_manual else shutil.ignore_patterns("manual"),
    )
    for name, content in pages.items():
        (sources / name).parent.mkdir(parents=True, exist_ok=True)
        (sources / name).write_bytes(content.encode() if isinstance(content, str) else content)


def _footer(settings: SiteSettings, simulated: bool) -> str:
    built = f"Built by Flarebook {__version__}" + " from simulated data" * simulated
    return " · ".join(filter(None, [html.escape(", ".join(settings.authors)), built]))


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    """Collect MkDocs's warnings. Its strict mode would also stop at a fault in a user's page."""
    logger, handler = logging.getLogger("mkdocs"), BufferingHandler(capacity=10**9)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


def _check_links(messages: list[str], own: Collection[str]) -> None:
    """Raise an error for a broken link on a built-in page. On a user's page, only warn."""
    theirs = tuple(f"Doc file '{page}'" for page in own)
    if ours := [message for message in messages if not message.startswith(theirs)]:
        raise RuntimeError("The site's pages are broken:\n" + "\n".join(ours))
    for message in messages:
        log.warning("%s", message.replace("Doc file", "Your page", 1))


def _trim_theme(site: Path) -> None:
    """Delete the theme's source maps, and its search dictionaries for other languages."""
    shutil.rmtree(site / "assets/javascripts/lunr")
    for source_map in site.glob("assets/**/*.map"):
        source_map.unlink()


def _let_search_run_from_disk(site: Path) -> None:
    """Write the search's index and worker as scripts.

    A page that is opened from a disk can load only scripts. `search.js` starts the worker from its
    text.
    """
    index = json.loads((site / "search/search_index.json").read_text(encoding="utf-8"))
    [worker] = site.glob("assets/javascripts/workers/search.*.js")
    scripts = {
        "search_index.js": f"var __index = {json.dumps(index)};\n",
        "search_worker.js": (
            f"Flarebook.searchWorkerSource = {json.dumps(worker.read_text(encoding='utf-8'))};\n"
        ),
    }
    for name, script in scripts.items():
        (site / "search" / name).write_text(script, encoding="ascii")
