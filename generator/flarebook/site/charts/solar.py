"""Charts of the comparison of solar forecasts. Each takes the rows that it shows."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from flarebook.learn.method import Method
from flarebook.learn.methods import FAMILIES, METHODS, describe_method
from flarebook.site.charts import kit
from flarebook.site.charts.kit import Chart, Series, Trace, axis, guide, line_traces
from flarebook.site.glossary import label_of

_UNIT_RANGE = [-0.02, 1.02]
_BSS = "Brier skill score"
_THRESHOLD = "Probability threshold"
_TALL = 520
_FEWEST_IN_A_BIN = 5
_PANELS_IN_A_ROW, _PANEL_HEIGHT = 3, 170
_TITLE_LETTERS = 16  # as many as a panel on a phone has room for
_SCORE_STYLES = {"acc": (kit.GREY, "dot"), "tss": (kit.BLUE, "solid"), "hss": (kit.ORANGE, "dash")}
_DIFFERENCE_STYLES = {
    "bss": (kit.BLUE, "circle"),
    "tss": (kit.ORANGE, "square"),
    "auc": (kit.GREEN, "diamond"),
}


def method_styles(names: Iterable[str]) -> dict[str, Method]:
    """The built-in methods among these in their usual order, and then any others."""
    names = dict.fromkeys(names)
    return {name: describe_method(name) for name in [*METHODS, *names] if name in names}


def across_protocols(scores: pd.DataFrame, labels: Mapping[str, str]) -> Chart:
    """Each method's skill under each protocol, the paper's first."""
    order = sorted(labels, key=lambda name: name != "rows")
    rows = scores[scores["method"].map(lambda name: describe_method(name).family != "baseline")]
    rows = rows.sort_values("protocol", key=lambda names: names.map(order.index), kind="stable")
    shown = rows[["method", "bss"]].assign(split=[kit.wrapped(labels[p]) for p in rows["protocol"]])
    traces = _lines(shown, "split", "bss", marks=True)
    return Chart(traces, {"xaxis": axis("Tested on"), "yaxis": axis(_BSS)}, rows, _TALL)


def by_method(rows: pd.DataFrame, value: str, title: str) -> Chart:
    styles = map(describe_method, rows["method"])
    return kit.ranked(rows, value, styles, title, zerolinecolor=kit.GREY)


def differences(rows: pd.DataFrame, title: str) -> Chart:
    """For each method, its paired differences of BSS, TSS and AUC with their intervals."""
    labels = [kit.plain(describe_method(name).label) for name in rows["method"]]
    traces = []
    for place, (score, (colour, symbol)) in enumerate(_DIFFERENCE_STYLES.items()):
        bars = kit.bars(rows, f"{score}_difference") | {"color": colour, "thickness": 1.3}
        traces.append(
            {
                "x": rows[f"{score}_difference"],
                "y": np.arange(len(rows)) + 0.24 * (place - 1),
                "text": labels,
                "name": label_of(score),
                "mode": "markers",
                "marker": {"color": colour, "symbol": symbol, "size": 7},
                "error_x": bars,
                "hovertemplate": "%{text}: %{x:+.3f}",
            }
        )
    names = kit.top_down(labels) | {"type": "linear", "tickvals": list(range(len(rows)))}
    layout = {
        "xaxis": axis(title, zerolinecolor=kit.GREY, rangemode="tozero"),
        "yaxis": names | {"showgrid": False, "zeroline": False},
    }
    return Chart(traces, layout, rows, height=120 + 36 * len(rows))


def top_shares(shares: pd.DataFrame) -> Chart:
    by, styles = ("method", METHODS) if "method" in shares else ("family", FAMILIES)
    layout = {
        "xaxis": axis("Places counted from the top"),
        "yaxis": axis("Share of those places", tickformat=".0%", range=_UNIT_RANGE),
    }
    return Chart(line_traces(shares, "top", "share", by, styles), layout, shares, 340)


def profile(skill: pd.DataFrame, score: str) -> Chart:
    layout = {"xaxis": axis(_THRESHOLD), "yaxis": axis(label_of(score))}
    return Chart(_lines(skill, "threshold", score), layout, skill, _TALL)


def profile_panels(skill: pd.DataFrame) -> Chart:
    """A panel for each method, with its ACC, TSS and HSS, as in the paper's figures."""
    styles = method_styles(skill["method"]).values()
    methods = [method for method in styles if method.family != "baseline"]
    rows = -(-len(methods) // _PANELS_IN_A_ROW)
    grid = {"rows": rows, "columns": _PANELS_IN_A_ROW, "pattern": "independent"}
    layout: dict[str, Any] = {"grid": grid | {"xgap": 0.12, "ygap": 0.35}, "annotations": []}
    traces = []
    for place, method in enumerate(methods):
        own, number = skill[skill["method"] == method.name], place + 1 if place else ""
        traces += [
            {
                "x": own["threshold"],
                "y": own[score],
                "error_y": {"array": own[f"{score}_std"], "thickness": 0.6, "width": 0},
                "name": label_of(score),
                "legendgroup": score,
                "showlegend": not place,
                "mode": "lines",
                "line": {"color": colour, "dash": dash, "width": 1.5},
                "xaxis": f"x{number}",
                "yaxis": f"y{number}",
            }
            for score, (colour, dash) in _SCORE_STYLES.items()
        ]
        is_lowest, is_first = place >= len(methods) - _PANELS_IN_A_ROW, not place % _PANELS_IN_A_ROW
        ticks = {"range": _UNIT_RANGE, "tickvals": [0, 0.5, 1]}
        layout[f"xaxis{number}"] = axis("Threshold" * is_lowest, showticklabels=is_lowest, **ticks)
        layout[f"yaxis{number}"] = axis("Score" * is_first, showticklabels=is_first, **ticks)
        layout["annotations"].append(
            {
                "text": "<br>".join(map(kit.plain, textwrap.wrap(method.label, _TITLE_LETTERS))),
                "font": {"size": 11},
            }
            | {"xref": f"x{number} domain", "yref": f"y{number} domain", "x": 0.5, "y": 1}
            | {"yanchor": "bottom", "showarrow": False}
        )
    height = 110 + _PANEL_HEIGHT * rows
    return Chart(traces, layout | {"legend": {"y": 1 + 36 / height}}, skill, height)


def roc(rows: pd.DataFrame) -> Chart:
    hover = "At a threshold of %{customdata[0]:.3f}: %{y:.1%} of flares, %{x:.1%} of quiet windows"
    traces = [guide([0, 1], [0, 1]), *_lines(rows, "pofd", "pod", ["threshold"], hover)]
    layout = {
        "xaxis": axis("Share of quiet windows with an alarm", range=_UNIT_RANGE),
        "yaxis": axis("Share of flares forecast", range=_UNIT_RANGE),
    }
    return Chart(traces, layout, rows, _TALL)


def decisions(rows: pd.DataFrame, count: str) -> Chart:
    """One of `hits`, `misses` and `false_alarms` at every threshold. Each point tells all three."""
    counts = ["hits", "misses", "false_alarms"]
    told = (
        f"%{{customdata[{at}]:,.0f}} {label_of(name).lower()}" for at, name in enumerate(counts)
    )
    traces = _lines(rows, "threshold", count, counts, f"At %{{x}}: {', '.join(told)}")
    layout = {"xaxis": axis(_THRESHOLD, type="log"), "yaxis": axis(label_of(count))}
    return Chart(traces, layout, rows[["method", "threshold", *counts]], _TALL)


def value(rows: pd.DataFrame) -> Chart:
    layout = {
        "xaxis": axis("Cost of protecting ÷ loss prevented", type="log"),
        # A poor forecast can lose many times what a perfect one saves.
        "yaxis": axis("Share of a perfect forecast's saving", range=[-0.1, 1]),
    }
    return Chart(_lines(rows, "cost_loss", "relative_value"), layout, rows, _TALL)


def reliability(rows: pd.DataFrame) -> Chart:
    shown = rows[rows["count"] >= _FEWEST_IN_A_BIN].drop(columns="observed_std", errors="ignore")
    traces = _lines(shown, "forecast", "observed", marks=True)
    layout = {
        "xaxis": axis("Forecast probability", range=_UNIT_RANGE),
        "yaxis": axis("Share followed by a flare", range=_UNIT_RANGE),
    }
    return Chart([guide([0, 1], [0, 1]), *traces], layout, rows, _TALL)


def importance(rows: pd.DataFrame, measure: str) -> Chart:
    rows = rows.sort_values(measure, ascending=False)
    styles = [Series(label_of(name), kit.BLUE) for name in rows["predictor"]]
    return kit.ranked(rows, measure, styles, label_of(measure), rangemode="tozero")


def fisher_against_gini(rows: pd.DataFrame) -> Chart:
    trace = {
        "x": rows["fisher"],
        "y": rows["gini"],
        "text": [kit.plain(label_of(name)) for name in rows["predictor"]],
        "mode": "markers",
        "marker": {"color": kit.BLUE, "size": 9},
        "hovertemplate": "%{text}: %{x:.3g}, %{y:.3g}<extra></extra>",
    }
    layout = {
        f"{side}axis": axis(label_of(name), rangemode="tozero")
        for side, name in (("x", "fisher"), ("y", "gini"))
    }
    return Chart([trace], layout, rows, 340)


def skill_against(rows: pd.DataFrame, x: str, score: str, title: str, scale: str) -> Chart:
    traces = _lines(rows.sort_values(x), x, score, marks=True)
    ticks = {"tickvals": sorted(set(rows[x]))[::-2]} if scale == "log" else {}
    layout = {"xaxis": axis(title, type=scale, **ticks), "yaxis": axis(label_of(score))}
    return Chart(traces, layout, rows, 460)


def _lines(
    rows: pd.DataFrame,
    x: str,
    y: str,
    details: list[str] | None = None,
    hover: str = "",
    *,
    marks: bool = False,
) -> list[Trace]:
    """A line for each method. `hover` may name the `details` of a point, as its `customdata`."""
    styles = method_styles(rows["method"])
    traces = line_traces(rows, x, y, "method", styles, marks=marks)
    for trace, (name, style) in zip(traces, styles.items(), strict=True):
        if style.is_tuned:
            trace["line"]["dash"] = "dashdot"
        if details:
            own = rows.loc[rows["method"] == name, details]
            trace |= {"customdata": own.to_numpy(float), "hovertemplate": hover}
    return traces
