"""Where the templates, the site's sources and `mkdocs.yml` are."""

from pathlib import Path

_IN_WHEEL = Path(__file__).parents[1] / "bundled"
BUNDLE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3]
TEMPLATES = BUNDLE / "templates"
SITE_SOURCES = BUNDLE / "site_src"
