"""Rendering a report's templates to Markdown, and then to HTML."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from jinja2 import Environment

from flarebook import __version__
from flarebook.learn.splits import PROTOCOLS
from flarebook.site import findings, html_tables
from flarebook.site.figures import Figures
from flarebook.site.glossary import label_of, target_label
from flarebook.site.mkdocs_site import run_mkdocs
from flarebook.site.navigation import Page, as_mkdocs_nav, manual_pages, report_pages
from flarebook.site.own_pages import OPENING, OwnPages
from flarebook.site.report import Report
from flarebook.site.stellar_findings import band_word
from flarebook.site.templating import environment, root_from
from flarebook.solar.goes import CLASS_MEANING


def write_pages(
    report: Report, own: OwnPages, site: Path, only: Collection[str] = (), **context: Any
) -> None:
    """Write the pages and their figures into the folder `site`, emptying it first.

    With `only`, such as `["solar/ranking.md"]`, write just those, and check no links.
    """
    figures = Figures(report.simulated)
    pages = pages_of(report, only)
    with_manual = not (only or report.is_today_alone)
    context |= {"figures": figures, "opening": own.opening}
    run_mkdocs(
        own.files | {page.path: render_page(report, page, **context) for page in pages},
        site,
        title=report.title,
        simulated=report.simulated,
        nav=as_mkdocs_nav([*pages, *own.pages, *(manual_pages() if with_manual else [])]),
        settings=report.site,
        own=[*own.files, *([OPENING] if own.opening else [])],
        whole=not only,
        with_manual=with_manual,
    )
    figures.write(site / "figures")


def pages_of(report: Report, only: Collection[str] = ()) -> list[Page]:
    holds = environment().compile_expression
    wanted = (page for page in report_pages() if not only or page.path in only)
    word = band_word(report.stellar) if report.stellar else "X-ray"
    return [
        replace(page, nav=(_section(page.nav[0], word, report), *page.nav[1:]))
        for page in wanted
        if holds(page.when)(vars(report))
    ]


def _section(name: str, band: str, report: Report) -> str:
    return "About" if name == "Downloads" and report.is_today_alone else name.replace("X-ray", band)


def render_page(report: Report, page: Page, **context: Any) -> str:
    """A page's Markdown. Its template sees `report`, each field of that, and `context`."""
    template = page_environment().get_template(page.template)
    return template.render(vars(report) | context, report=report, root=root_from(page.path))


def page_environment() -> Environment:
    jinja = environment()
    jinja.globals.update(
        version=__version__,
        PROTOCOLS=PROTOCOLS,
        CLASS_MEANING=CLASS_MEANING,
        module=lambda name: import_module(f"flarebook.site.{name}"),
        findings=findings,
        frame=pd.DataFrame,
        pick=findings.pick,
        table=html_tables.table,
        term=html_tables.term,
        label_of=label_of,
        zip=zip,
    )
    jinja.filters.update(
        number=html_tables.number,
        percent=partial(html_tables.number, percent=True),
        protocol=lambda name: PROTOCOLS[name].label,
        quoted=partial(quote, safe=""),
        target=target_label,
    )
    return jinja
