"""The figures of a site. Each is written as a script for its page, and as a CSV of its data."""

import json
import math
import re
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from flarebook.io.columns import Column
from flarebook.io.export.formats import encode
from flarebook.io.export.rounding import Precision, rounded
from flarebook.io.export.table import prepare
from flarebook.site.charts.kit import Chart
from flarebook.site.downloads import marked_simulated

# All of a chart's data is rounded to ten digits, which is enough for an MJD to the second.
_DATA_PRECISION = Precision(10, {})


@dataclass
class Figures:
    simulated: bool
    charts: dict[str, Chart] = field(default_factory=dict)

    def add(self, chart: Chart, title: str) -> str:
        """Add a chart, and return the name of its files. Simulated data is marked as such."""
        stem = re.sub(r"[^a-z0-9]+", "-", title.lower())[:70].strip("-")
        name, number = stem, 1
        while name in self.charts:
            number += 1
            name = f"{stem}-{number}"
        if self.simulated or "simulated" in title:
            chart = replace(chart, data=marked_simulated(chart.data))
        self.charts[name] = chart
        return name

    def write(self, folder: Path) -> None:
        folder.mkdir()
        for name, chart in self.charts.items():
            script = f'Flarebook.figures["{name}"] = {to_json(chart)};\n'
            (folder / f"{name}.js").write_text(script, encoding="ascii")
            export = rounded(prepare(name, "", chart.data, _plain_column), _DATA_PRECISION)
            (folder / f"{name}.csv").write_bytes(encode(export, ".csv"))


def _plain_column(name: str) -> Column:
    return Column(name, name, "")


def to_json(chart: Chart) -> str:
    figure = {"data": chart.traces, "layout": chart.layout}
    figure |= {"views": chart.views} if chart.views else {}
    return json.dumps(figure, default=partial(_as_list, digits=chart.digits), separators=(",", ":"))


def _as_list(values: Any, digits: int) -> Any:
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return np.datetime_as_string(array, "m").tolist()
    if array.dtype.kind == "f":
        return np.vectorize(_short, otypes=[object])(array.astype(object), digits).tolist()
    return array.tolist()


def _short(value: float, digits: int) -> float | None:
    return float(f"{value:.{digits}g}") if math.isfinite(value) else None
