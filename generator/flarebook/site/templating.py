"""The Jinja environment for Markdown pages. It escapes every value that a template prints."""

import re
from pathlib import PurePosixPath
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from flarebook.site.bundle import TEMPLATES

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_{}\[\]|\r\n]")


def as_text(value: Any) -> Markup:
    """Escape a value for HTML and for Markdown, unless it is already markup."""
    if isinstance(value, Markup):
        return value
    return Markup(_MARKDOWN_SYNTAX.sub(lambda match: f"&#{ord(match[0])};", escape(value)))


def environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def root_from(page: str) -> str:
    """The relative address of the site's root from a page, ending in a slash."""
    return "../" * (len(PurePosixPath(page).parts) - 1) or "./"
