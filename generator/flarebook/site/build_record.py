"""How a site was made: in full in `build.json`, and as one digest."""

import json
import platform
from importlib.metadata import distributions, version
from pathlib import Path

from flarebook import __version__
from flarebook.run.cache import NUMERIC_LIBRARIES
from flarebook.run.fingerprint import fingerprint, source_files
from flarebook.site.bundle import BUNDLE, SITE_SOURCES, TEMPLATES
from flarebook.site.report import Report


def recipe_of(report: Report) -> str:
    """A digest of all that decides a site: the results, the code, and what is installed."""
    sources = source_files(Path(__file__).parents[1], TEMPLATES, SITE_SOURCES)
    installed = {f"{package.name} {package.version}" for package in distributions()}
    return fingerprint((report, sources, BUNDLE / "mkdocs.yml", BUNDLE / "CITATION.cff", installed))


def write_build_record(report: Report, seconds: dict[str, float], path: Path) -> None:
    record = {
        "format": "flarebook-build",
        "version": 1,
        "data": report.provenance()["data"],
        "versions": {"flarebook": __version__, "python": platform.python_version()}
        | {name: version(name) for name in NUMERIC_LIBRARIES},
        "seed": report.seed,
        "settings": report.settings,
        "inputs_digest": report.provenance()["inputs"],
        "inputs": report.inputs,
        "dropped": [omission._asdict() for omission in report.omissions],
        "seconds": {stage: round(taken, 2) for stage, taken in seconds.items()},
    }
    path.write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
