"""`build.json`: how a site was made."""

import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from flarebook import __version__
from flarebook.core.cache import NUMERIC_LIBRARIES
from flarebook.publish.report import Report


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
        "dropped": [asdict(omission) for omission in report.omissions],
        "seconds": {stage: round(taken, 2) for stage, taken in seconds.items()},
    }
    path.write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
