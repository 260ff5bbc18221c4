"""The few kinds of chart that the pages are made of.

Traces are plain dictionaries: `plotly.graph_objects` would spend seconds validating them on
every build, which the tests do once instead.
"""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd

from flarebook.site import colours

Trace = dict[str, Any]
BLUE, ORANGE, GREEN, GREY = colours.BLUE, colours.ORANGE, colours.GREEN, colours.GREY
SEQUENTIAL = [[0, BLUE], [0.5, "#B9A9A0"], [1, ORANGE]]
# Lines also differ in their dashes and symbols, for readers who cannot tell colours apart.
_DASHES = {"statistics": "dash", "baseline": "dot"}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "cross", "star")


class Declared(Protocol):
    """A method, a family or a variant, which takes its colour from its name."""

    @property
    def name(self) -> str: ...
    @property
    def label(self) -> str: ...


@dataclass(frozen=True)
class Series:
    label: str
    colour: str


Style = Series | Declared


def colour(style: Style) -> str:
    return style.colour if isinstance(style, Series) else colours.colour_of(style.name)


@dataclass(frozen=True)
class Chart:
    traces: list[Trace]
    layout: dict[str, Any]
    data: pd.DataFrame
    """The table behind the link "Download the data"."""
    height: int = 400
    opens: str = ""
    """The viewer in which a click opens the point's `customdata`."""
    digits: int = 5
    """The significant digits of each plotted number. More would only make the page larger."""
    views: Mapping[str, Any] = field(default_factory=dict)
    """Other versions of the chart, by name, which the page's script can switch to."""


def plain(text: object) -> str:
    """Escape a text for Plotly, which would read HTML tags in a label."""
    return html.escape(str(text), quote=False)


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": plain(title)}, **options}


def guide(x: Iterable[float], y: Iterable[float]) -> Trace:
    """A line to compare against, such as the diagonal."""
    line = {"color": GREY, "width": 1, "dash": "dot"}
    return {"x": x, "y": y, "mode": "lines", "line": line, "showlegend": False, "hoverinfo": "skip"}


def bars(rows: pd.DataFrame, value: str) -> dict[str, Any]:
    """Error bars for a column's interval."""
    above, below = rows[f"{value}_high"] - rows[value], rows[value] - rows[f"{value}_low"]
    return {"array": above, "arrayminus": below, "thickness": 0.7, "width": 0}


def line_traces(
    rows: pd.DataFrame, x: str, y: str, by: str, styles: Mapping[Any, Style], *, marks: bool = False
) -> list[Trace]:
    """A line for each value of `by`, in the order of `styles`; with `marks`, its deviation too."""
    traces = []
    for number, (name, style) in enumerate(styles.items()):
        own = rows[rows[by] == name]
        if own.empty:
            continue
        dash = _DASHES.get(getattr(style, "family", ""), "solid")
        trace: Trace = {
            "x": own[x],
            "y": own[y],
            "name": plain(style.label),
            "mode": "lines+markers" if marks else "lines",
            "line": {"color": colour(style), "dash": dash, "width": 2},
            "marker": {"symbol": _SYMBOLS[number % len(_SYMBOLS)], "size": 7},
        }
        if not isinstance(style, Series):
            # With this name, hiding a method in one legend hides it in every figure.
            trace["meta"] = style.name
        if marks and f"{y}_std" in own:
            trace["error_y"] = {"array": own[f"{y}_std"], "thickness": 0.7, "width": 0}
        traces.append(trace)
    return traces


def ranked(
    rows: pd.DataFrame, value: str, styles: Iterable[Style], title: str, **x_options: Any
) -> Chart:
    """A dot for each row, the first on top, with its interval or else its deviation."""
    styles = list(styles)
    labels = [plain(style.label) for style in styles]
    above = below = rows.get(f"{value}_std")
    if f"{value}_low" in rows:
        above, below = rows[f"{value}_high"] - rows[value], rows[value] - rows[f"{value}_low"]
    trace: Trace = {
        "x": rows[value],
        "y": labels,
        "mode": "markers",
        "marker": {"color": [colour(style) for style in styles], "size": 12},
        "hovertemplate": "%{y}: %{x:.3g}<extra></extra>",
    }
    if above is not None:
        trace["error_x"] = {"array": above, "arrayminus": below, "color": GREY, "thickness": 1.3}
    layout = {"xaxis": axis(title, **x_options), "yaxis": top_down(labels)}
    return Chart([trace], layout, rows, height=90 + 26 * len(rows))


def top_down(labels: list[str]) -> dict[str, Any]:
    """An axis of names, with long ones on two lines so that a phone has room for the data."""
    return {
        "type": "category",
        "range": [len(labels) - 0.4, -0.6],
        "tickvals": labels,
        "ticktext": [wrapped(label) for label in labels],
        "tickfont": {"size": 11},
    }


def wrapped(label: str) -> str:
    if len(label) < 26 or " " not in label:
        return label
    spaces = [place for place, character in enumerate(label) if character == " "]
    middle = min(spaces, key=lambda place: abs(place - len(label) / 2))
    return f"{label[:middle]}<br>{label[middle + 1 :]}"


def steps(rows: pd.DataFrame, by: str, styles: Mapping[Any, Style]) -> list[Trace]:
    """Outlines of histograms whose rows have `low`, `high` and `share`."""
    edges = rows.melt([by, "share"], ["low", "high"], value_name="edge", ignore_index=False)
    return line_traces(edges.sort_index(kind="stable"), "edge", "share", by, styles)
