"""Which pages a site has. Each declares its own place, at the top of its file:

    nav: Solar forecasts / Ranking    its section and its name there
    order: 30                         a section stands where its first page does
    when: solar                       a template only: the Jinja expression under which it exists
    path: solar/regions.md            a template outside `pages/` only: where it is published

A template does so between `{#---` and `---#}`, and a page of the manual in its front matter.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from mkdocs.utils.meta import get_data

from flarebook.site.bundle import SITE_SOURCES, TEMPLATES

_DECLARATION = re.compile(r"\{#(---\n.*?\n---)#\}", re.DOTALL)
_LAST = 1000


@dataclass(frozen=True)
class Page:
    path: str
    nav: tuple[str, ...]
    order: float
    template: str = ""
    when: str = "true"


def report_pages() -> Iterator[Page]:
    """Every page that a template makes, whether or not a given report has it."""
    for file in sorted(TEMPLATES.rglob("*.md.j2")):
        template = file.relative_to(TEMPLATES).as_posix()
        found = _DECLARATION.match(file.read_text(encoding="utf-8"))
        if not found:
            raise ValueError(f"{template} does not begin by declaring its place")
        declared = get_data(found[1] + "\n")[1]
        path = declared.get("path", template.removeprefix("pages/").removesuffix(".j2"))
        nav = tuple(declared["nav"].split(" / "))
        yield Page(path, nav, declared["order"], template, declared.get("when", "true"))


def manual_pages() -> Iterator[Page]:
    for file in sorted(SITE_SOURCES.glob("manual/*.md")):
        text, declared = get_data(file.read_text(encoding="utf-8"))
        nav = declared.get("nav", heading_of(text) or file.stem).split(" / ")
        yield Page(f"manual/{file.name}", ("Manual", *nav), _LAST + declared.get("order", _LAST))


def heading_of(markdown: str) -> str | None:
    found = re.search(r"^# +(.+?)[ #]*$", markdown, re.MULTILINE)
    return found[1] if found else None


def as_mkdocs_nav(pages: Iterable[Page]) -> list[Any]:
    nav: list[Any] = []
    sections: dict[tuple[str, ...], list[Any]] = {(): nav}
    for page in sorted(pages, key=lambda page: page.order):
        for depth in range(1, len(page.nav)):
            if (section := page.nav[:depth]) not in sections:
                sections[section] = []
                sections[section[:-1]].append({section[-1]: sections[section]})
        sections[page.nav[:-1]].append({page.nav[-1]: page.path})
    return nav
