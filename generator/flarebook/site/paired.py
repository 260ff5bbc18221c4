"""The ranking page's paired differences: a figure and a table against each method in turn."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from markupsafe import Markup

from flarebook.learn.methods import describe_method
from flarebook.learn.split_forecasts import is_split_unknown
from flarebook.site.charts.kit import Chart
from flarebook.site.charts.solar import differences
from flarebook.site.colours import colour_of
from flarebook.site.html_tables import interval_text, number, table

_HEADS = {
    "bss_difference": "Difference in BSS",
    "tss_difference": "Difference in TSS",
    "auc_difference": "Difference in AUC",
}


@dataclass(frozen=True)
class Paired:
    chart: Chart
    table: Markup
    """Both are against the first of the `choices`. The chart's `views` hold them against each."""
    choices: dict[str, str]
    """Each method's label, by its name."""


def against_each(pairs: pd.DataFrame, where: str) -> Paired:
    """From the rows of `SolarResults.pairs` for one target and protocol."""
    methods = sorted(pairs["against"].unique(), key=lambda name: name != "flarebook")
    choices = {name: describe_method(name).label for name in methods}
    views = [_against(pairs, name, label, where) for name, label in choices.items()]
    chart, rows, caption = views[0]
    for_script = {name: _for_script(*view) for name, view in zip(choices, views, strict=True)}
    first = table(rows, caption, method="Method", **_HEADS)
    return Paired(replace(chart, data=pairs, views=for_script), first, choices)


def _against(
    pairs: pd.DataFrame, against: str, label: str, where: str
) -> tuple[Chart, pd.DataFrame, str]:
    """The figure, and the table's rows and caption."""
    rows = pairs[pairs["against"] == against].sort_values("bss_difference", ascending=False)
    rows = rows.sort_values("method", key=lambda names: names.map(is_split_unknown), kind="stable")
    # The baselines are so far behind that they would squeeze the others together.
    is_baseline = rows["method"].map(lambda name: describe_method(name).family == "baseline")
    drawn = rows[~is_baseline & ~rows["method"].map(is_split_unknown)]
    chart = differences(drawn if len(drawn) else rows, f"Score minus that of {label}")
    return chart, rows, f"{where}, against {label}: paired differences, with 95% intervals."


def _for_script(chart: Chart, rows: pd.DataFrame, caption: str) -> dict[str, Any]:
    lines = [
        {
            "label": describe_method(row["method"]).label,
            "colour": colour_of(row["method"]),
            "cells": [_cell(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in _HEADS],
        }
        for row in rows.to_dict("records")
    ]
    figure = {"data": chart.traces, "layout": chart.layout, "height": chart.height}
    return figure | {"caption": caption, "rows": lines}


def _cell(value: float, low: float, high: float) -> dict[str, Any]:
    values = {"value": f"{value:.7g}", "low": f"{low:.7g}", "high": f"{high:.7g}"}
    return {"text": number(value), "interval": interval_text(low, high), "values": values}
