"""Markdown pages to a site, by MkDocs in strict mode."""

import html
import logging
import shutil
import tempfile
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from mkdocs.commands.build import build
from mkdocs.config import load_config

from flarebook import __version__
from flarebook.site.bundle import BUNDLE, SITE_SOURCES, TEMPLATES


def run_mkdocs(
    pages: Mapping[str, str],
    site: Path,
    *,
    title: str,
    simulated: bool,
    nav: list[Any] | None = None,
    url: str | None = None,
    whole: bool = True,
) -> None:
    """Build `site_src` and `pages` (path to Markdown) into the folder `site`, emptying it first.

    Unless the site is to be `whole`, the manual is left out and no link is checked.
    """
    with tempfile.TemporaryDirectory(dir=site.parent) as scratch:
        sources = Path(scratch)
        # Not copy2: the bundle's files may be read-only.
        shutil.copytree(SITE_SOURCES, sources, dirs_exist_ok=True, copy_function=shutil.copyfile)
        if not whole:
            shutil.rmtree(sources / "manual")
        for name, markdown in pages.items():
            (sources / name).parent.mkdir(parents=True, exist_ok=True)
            (sources / name).write_text(markdown, encoding="utf-8")
        config = load_config(
            str(BUNDLE / "mkdocs.yml"),
            site_name=html.escape(title),  # the theme prints it unescaped
            site_url=url,
            nav=nav,
            docs_dir=str(sources.resolve()),
            site_dir=str(site.resolve()),
            copyright=f"Built by Flarebook {__version__}" + " from simulated data" * simulated,
        )
        if not whole:
            config.validation.links.not_found = logging.DEBUG
        config.theme.dirs.insert(0, str(TEMPLATES / "theme"))
        config.extra["simulated"] = simulated
        build(config)
    # The theme ships its search engine's dictionaries and source maps whether used or not.
    shutil.rmtree(site / "assets/javascripts/lunr")
    for source_map in site.glob("assets/**/*.map"):
        source_map.unlink()
    (site / "assets/vendor").mkdir(exist_ok=True)
    plotly = files("plotly") / "package_data/plotly.min.js"
    (site / "assets/vendor/plotly.min.js").write_bytes(plotly.read_bytes())
