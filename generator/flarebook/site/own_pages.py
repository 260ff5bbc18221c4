"""The user's own Markdown pages, and the pictures and files that they link to."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from markdown import markdown
from mkdocs.utils.meta import get_data

from flarebook.io.files import require_present
from flarebook.io.tables import read_text
from flarebook.run.errors import ConfigError
from flarebook.site.navigation import Page, heading_of, report_pages
from flarebook.site.settings import SiteSettings

OPENING = "index.md"
_SUFFIXES = (".md", ".markdown")
# The build writes these names itself, so a user's page cannot have them.
_RESERVED = ("assets", "downloads", "figures", "manual", "search", "solar", "stellar", "404.md")
_BEFORE_DOWNLOADS = 70


@dataclass(frozen=True)
class OwnPages:
    opening: str = ""
    """The text of `index.md`, which opens the overview."""
    pages: list[Page] = field(default_factory=list)
    files: dict[str, str | bytes] = field(default_factory=dict)
    """The other pages and all that they link to, by path within the site."""


def read_own_pages(settings: SiteSettings) -> OwnPages:
    """Read the pages of `site.pages`. Subfolders are kept, so that links between pages work."""
    sources = _sources(settings)
    if not sources:
        return OwnPages()
    root = Path(os.path.commonpath([folder for folder, _ in sources]))
    texts = {file.relative_to(root).as_posix(): read_text(file) for _, file in sources}
    linked = {
        path: (root / path).read_bytes()
        for page, text in texts.items()
        for path in _linked(page, text, root)
    }
    _refuse_clashes([*texts, *linked], root)
    opening = get_data(texts.pop(OPENING, ""))[0]
    pages = [_page(path, text, is_alone=len(texts) == 1) for path, text in texts.items()]
    return OwnPages(opening, pages, {**texts, **linked})


def _sources(settings: SiteSettings) -> list[tuple[Path, Path]]:
    """Each page, as the folder in which it was found and its file."""
    sources = []
    for given in settings.pages:
        paths = [Path(os.path.normpath(path.absolute())) for path in require_present(Path(given))]
        found = [
            (path if path.is_dir() else path.parent, file)
            for path in paths
            for file in (_files_in(path) if path.is_dir() else [path])
            if file.suffix in _SUFFIXES
        ]
        if not found:
            raise ConfigError(given, "no Markdown page is here", "End each page's name in .md")
        sources += found
    return sources


def _files_in(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return [file for file in files if not _is_hidden(file.relative_to(folder))]


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


class _Links(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.addresses: list[str] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.addresses += [value for name, value in attrs if value and name in ("href", "src")]


def _linked(page: str, text: str, root: Path) -> Iterator[str]:
    """The files that a page links to. Other files in its folder are not published."""
    for address in _Links(markdown(text, extensions=["extra"])).addresses:
        parts = urlsplit(address)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(parts.path)))
        is_within = not (parts.scheme or parts.netloc or path[0] == "/" or _is_hidden(Path(path)))
        if is_within and not path.endswith(_SUFFIXES) and (root / path).is_file():
            yield path


def _refuse_clashes(paths: list[str], root: Path) -> None:
    taken = {*_RESERVED, *(page.path for page in report_pages())} - {OPENING}
    for path in paths:
        if (first := path.partition("/")[0]).lower() in taken:
            cause = f"the site has a `{first}` of its own"
            raise ConfigError(root / path, cause, f"Give your `{first}` another name")


def _page(path: str, text: str, *, is_alone: bool) -> Page:
    """A page's place in the navigation: that of its front matter, or else the tab About."""
    body, declared = get_data(text)
    title = str(declared.get("title") or heading_of(body) or Path(path).stem)
    nav: tuple[str, ...] = (title,) if is_alone else ("About", title)
    if "nav" in declared:
        nav = tuple(str(declared["nav"]).split(" / "))
    return Page(path, nav, _order(path, declared.get("order", _BEFORE_DOWNLOADS)))


def _order(path: str, order: Any) -> float:
    if not isinstance(order, int | float):
        raise ConfigError(path, f"`order: {order}` is no number", "Write, for example, `order: 5`")
    return order
