"""The files that start a site of one's own."""

import json
import textwrap
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from flarebook.config import SECTIONS
from flarebook.io.argument_types import checks_types
from flarebook.run.errors import ConfigError
from flarebook.site.bundle import TEMPLATES

# These settings are written with a value. All others are written as comments.
_STARTING = {
    "title": "My flare catalog",
    "solar.sharp": "data/sharp.csv",
    "solar.flares": "data/flares.csv",
    "solar.regions": "data/all_harps_with_noaa_ars.txt",
    "stellar.curves": "data/curves",
}


@checks_types
def init(folder: str | Path = ".") -> list[Path]:
    """Write a commented `flarebook.toml` and a GitHub Pages workflow, and return their paths.

    Args:
        folder: Where to write them. Nothing is written if any of the files exists.

    >>> import flarebook
    >>> [file.name for file in flarebook.init("my-site")]
    ['flarebook.toml', 'pages.yml', 'flarebook-requirement.txt']
    """
    contents = {
        "flarebook.toml": _configuration(),
        ".github/workflows/pages.yml": (TEMPLATES / "init/pages.yml").read_text(encoding="utf-8"),
        ".github/flarebook-requirement.txt": _requirement(),
    }
    files = {Path(folder) / name: content for name, content in contents.items()}
    for file in files:
        if file.exists():
            raise ConfigError(file, "it exists already", "Move it away, or choose another folder")
    for file, content in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, encoding="utf-8")
    return list(files)


def toml_value(value: Any) -> str:
    """A simple value in the syntax of TOML, which for these is that of JSON."""
    return json.dumps(value)


def _configuration() -> str:
    lines = [
        "# Build with: flarebook build flarebook.toml",
        "# Paths are relative to this file, and may be folders, globs or lists.",
        "# Delete [solar] or [stellar] if you need only the other.",
    ]
    for section, settings in SECTIONS.items():
        heading = f"#[{section}]" if section in ("outlook", "today") else f"[{section}]"
        lines += ["", heading] if section else [""]
        for name, field in settings.model_fields.items():
            if name in SECTIONS:
                continue
            key = f"{section}.{name}".lstrip(".")
            lines += [f"# {line}" for line in textwrap.wrap(field.description or "", 98)]
            if key in _STARTING:
                lines.append(f"{name} = {toml_value(_STARTING[key])}")
            else:
                lines.append(f"#{name} = {_example(field)}")
    return "\n".join(lines) + "\n"


def _example(field: FieldInfo) -> str:
    return field.examples[0] if field.examples else toml_value(field.default)


def _requirement() -> str:
    """Flarebook is not on PyPI, so the workflow installs it from where this copy came."""
    origin = json.loads(distribution("flarebook").read_text("direct_url.json") or "{}")
    comment = "# Where the workflow gets Flarebook: a git address, or a wheel in this repository.\n"
    address = origin.get("url", "")
    if "vcs_info" in origin and address.startswith("https://") and "@" not in address:
        return f"{comment}flarebook @ git+{address}@{origin['vcs_info']['commit_id']}\n"
    return (
        f"{comment}# As written, it expects a copy or a submodule in `flarebook/`.\n./flarebook\n"
    )
