"""Which pages a site has, and their Markdown."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any
from urllib.parse import quote

import pandas as pd
from jinja2 import Environment

from flarebook import __version__
from flarebook.learn.splits import PROTOCOLS
from flarebook.site import findings, html_tables
from flarebook.site.charts import magnetograms as magnetogram_charts
from flarebook.site.charts import solar as solar_charts
from flarebook.site.charts import stellar as stellar_charts
from flarebook.site.charts import today as today_charts
from flarebook.site.glossary import label_of, target_label
from flarebook.site.report import Report
from flarebook.site.templating import environment, root_from
from flarebook.stellar import columns as stellar_columns

Navigation = Mapping[str, "str | Navigation"]

_VIEWERS = {
    "stellar/catalog.md": "catalog/stellar.md.j2",
    "solar/regions.md": "catalog/regions.md.j2",
}
_MANUAL = {
    "Start": "start",
    "Your solar data": "solar-data",
    "Your X-ray data": "stellar-data",
    "Fetching data": "fetch",
    "Configuration": "configuration",
    "Commands": "commands",
    "Python API": "api",
    "Using the catalog": "catalog",
    "Catalog columns": "columns",
    "Solar methods": "solar-methods",
    "Solar predictors": "predictors",
    "X-ray methods": "stellar-methods",
    "X-ray features": "features",
    "The flare model": "stellar-model",
    "Validation": "validation",
    "Performance": "performance",
    "Architecture": "architecture",
}


def navigation(report: Report) -> Navigation:
    sections: dict[str, str | Navigation] = {"Overview": "index.md"}
    if report.today:
        sections["Today"] = "solar/today.md"
    if report.solar:
        solar = {
            "Ranking": "solar/ranking.md",
            "Thresholds and reliability": "solar/skill.md",
            "Predictors": "solar/predictors.md",
            "Flarebook's forecast": "solar/forecaster.md",
        }
        if report.solar.showcase:
            solar["Magnetograms"] = "solar/magnetograms.md"
        sections["Solar forecasts"] = solar
        if report.solar.regions is not None:
            sections["Active regions"] = "solar/regions.md"
    if report.stellar:
        sections["X-ray flares"] = {
            "The archive": "stellar/archive.md",
            "Performance": "stellar/performance.md",
            "Reasons": "stellar/reasons.md",
        }
        sections["X-ray catalog"] = "stellar/catalog.md"
    sections["Downloads"] = {"Files": "downloads.md", "Record of the build": "build.md"}
    sections["Manual"] = {title: f"manual/{name}.md" for title, name in _MANUAL.items()}
    return sections


def as_mkdocs_nav(sections: Navigation) -> list[Any]:
    return [
        {title: entry if isinstance(entry, str) else as_mkdocs_nav(entry)}
        for title, entry in sections.items()
    ]


def render_pages(report: Report, **context: Any) -> dict[str, str]:
    """The Markdown of every page but the manual's. `context` is what the downloads add."""
    jinja = _environment()
    context |= {
        "report": report,
        "simulated": report.simulated,
        "solar": report.solar,
        "stellar": report.stellar,
        "today": report.today,
        "omissions": pd.DataFrame(map(asdict, report.omissions)).convert_dtypes(),
        "inputs": pd.DataFrame(
            [(name, digest[:16]) for name, digest in report.inputs.items()],
            columns=["file", "digest"],
        ),
        "flag_counts": _flag_counts(report.stellar.catalog) if report.stellar else None,
    }
    return {
        page: jinja.get_template(_VIEWERS.get(page, f"pages/{page}.j2")).render(
            context, root=root_from(page)
        )
        for page in _pages_in(navigation(report))
        if not page.startswith("manual/")
    }


def _pages_in(sections: Navigation) -> Iterator[str]:
    for entry in sections.values():
        yield from [entry] if isinstance(entry, str) else _pages_in(entry)


def _environment() -> Environment:
    jinja = environment()
    jinja.globals.update(
        version=__version__,
        PROTOCOLS=PROTOCOLS,
        STELLAR_PROTOCOLS=stellar_columns.PROTOCOLS,
        solar_charts=solar_charts,
        stellar_charts=stellar_charts,
        magnetogram_charts=magnetogram_charts,
        today_charts=today_charts,
        findings=findings,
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


def _flag_counts(catalog: pd.DataFrame) -> pd.DataFrame:
    counts = catalog["flags"].str.split(",").explode().value_counts().drop("", errors="ignore")
    meanings = [stellar_columns.FLAGS[name].meaning for name in counts.index]
    return pd.DataFrame({"flag": counts.index, "curves": counts.to_numpy(), "meaning": meanings})
