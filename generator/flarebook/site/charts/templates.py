"""The charts that both Python and the catalog viewer draw, as Plotly figures without their data.

A site cannot hold a figure for each of a million sources. It holds these, and the viewer fills
in the numbers, as `curve.py` does for a notebook.
"""

from typing import Any

from flarebook.site.charts.kit import Trace, axis
from flarebook.site.colours import BLUE, GREEN, GREY, ORANGE

PURPLE, GOLD = "#B052C0", "#B8860B"

_RATE_TITLES = {
    "count/s": "Rate (count/s)",
    "electron/s": "Flux (electron/s)",
    "erg/s/cm2": "Flux (erg/s/cm²)",
    "erg/s": "Luminosity (erg/s)",
    "": "Brightness (no unit stated)",
}
_MOST_NAMED = 15
# Powers of ten, because Plotly would write a flux of 5e-14 as "50f".
_POWERS = {"exponentformat": "power", "showexponent": "all"}


def rate_title(unit: str) -> str:
    """The title of a light curve's vertical axis."""
    return _RATE_TITLES.get(unit, f"Brightness ({unit})")


def named_steps(features: int) -> int:
    """How many of a model's features a waterfall names. The others are one step."""
    return features if features <= _MOST_NAMED else WATERFALL["steps"]


def _line(name: str, colour: str, **style: Any) -> Trace:
    line = {"color": colour, "width": 2, **style}
    return {"name": name, "mode": "lines", "line": line, "hoverinfo": "skip"}


def _faint(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},0.55)"


def _span(colour: str) -> dict[str, Any]:
    """A band of time over the whole height. It lacks `x0` and `x1`."""
    height = {"yref": "paper", "y0": 0, "y1": 1}
    return {**height, "layer": "below", "fillcolor": colour, "opacity": 0.13, "line": {"width": 0}}


CURVE: dict[str, Any] = {
    "traces": {
        "measured": {
            "name": "Measured",
            "mode": "markers",
            "marker": {"color": BLUE, "size": 5},
            "error_y": {"color": _faint(BLUE), "thickness": 0.8, "width": 0},
            "hovertemplate": "%{x:.3f} ks: %{y:.6~g} ± %{error_y.array:.2g}<extra></extra>",
        },
        "baseline": _line("Quiescent level", PURPLE, width=1.5),
        "flares": _line("Listed flares", GREEN, width=2.5),
        "fit": _line("Fit", ORANGE),
        "blocks": _line("Bayesian blocks", GOLD, width=2.5),
        "background": _line("Background", GREY, shape="hvh", width=1.5) | {"yaxis": "y2"},
    },
    # With more points than this, the markers are smaller, except in a close-up.
    "dense_points": 150,
    "dense_marker": {"color": BLUE, "size": 3.5},
    "layout": {
        "showlegend": True,
        # The margins are wide enough for the axes, so Plotly need not lay the figure out twice.
        "margin": {"l": 64, "r": 10, "t": 40, "b": 52},
        "xaxis": axis("Time since the first bin (ks)", zeroline=False),
        "yaxis": _POWERS,
    },
    # Merged into `layout`, axis by axis, for a curve with a background.
    "background_layout": {
        "xaxis": {"anchor": "y2"},
        "yaxis": {"domain": [0.28, 1]},
        "yaxis2": axis("Bkg", domain=[0, 0.22], rangemode="tozero", nticks=3, **_POWERS),
    },
    # The outline separates flares that touch.
    "flare_span": _span(GREEN)
    | {"line": {"color": "#000000", "width": 1}}
    | {"label": {"textposition": "top right", "padding": 5}},
    # These spans have an outline, so that even a very brief one can be seen.
    "deciding_span": _span("rgba(0, 0, 0, 0)")
    | {"name": "Deciding excess", "showlegend": True, "opacity": 1}
    | {"line": {"color": ORANGE, "width": 1.5, "dash": "dot"}},
    "edit_spans": {
        action: _span(colour)
        | {"opacity": 0.3, "line": {"color": colour, "width": 1.5}}
        | {"label": {"text": word, "textposition": "top left", "padding": 5}}
        for action, word, colour in (
            ("add", "Added", GOLD),
            ("reject", "Rejected", PURPLE),
            ("ignore", "Ignored", GREY),
        )
    },
    "true_span": _span(GOLD)
    | {"name": "True flare", "opacity": 0.25, "line": {"color": GOLD, "width": 2}},
}

WATERFALL: dict[str, Any] = {
    # It lacks `base`, the SHAP values as `x`, the features as `y`, and their `hovertext`.
    "trace": {
        "type": "waterfall",
        "orientation": "h",
        "increasing": {"marker": {"color": ORANGE}},
        "decreasing": {"marker": {"color": BLUE}},
        "connector": {"line": {"color": GREY, "width": 1}},
        "hovertemplate": "SHAP value %{delta:+.2f}<br>%{hovertext}<extra></extra>",
    },
    "layout": {
        "showlegend": False,
        "xaxis": axis("Log-odds", zerolinecolor=GREY),
        "yaxis": {"type": "category", "autorange": "reversed", "tickfont": {"size": 11}},
    },
    # The number of features that a waterfall names, if the model has many.
    "steps": 10,
}

DISTRIBUTION: dict[str, Any] = {
    "traces": {
        "gaussian": _line("A Gaussian", GREY, shape="spline", dash="dot", width=1.5),
        "curve": {
            "name": "This curve",
            "mode": "lines+markers",
            "line": {"color": BLUE, "width": 2, "shape": "spline"},
        },
    },
    "layout": {
        "xaxis": axis("Flux: 0 at 1%, 1 at 99%", hoverformat=".2f"),
        "yaxis": axis("Share of time below", range=[-0.02, 1.02], hoverformat=".2f"),
    },
}

REGION: dict[str, Any] = {
    # The colours of the targets, in order.
    "colours": [ORANGE, BLUE, GREEN, GREY],
    "traces": {
        "forecast": {
            "mode": "lines+markers",
            "line": {"width": 1.5},
            "marker": {"opacity": 1, "line": {"width": 0}},
            "hovertemplate": "%{x|%Y-%m-%d %H:%M}: %{y:.3f}",
        },
        "flares": {
            "name": "Flares",
            "mode": "markers",
            "yaxis": "y2",
            "marker": {"color": PURPLE, "symbol": "diamond", "size": 7},
            "hovertemplate": "%{x|%Y-%m-%d %H:%M}: %{text}<extra></extra>",
        },
    },
    "layout": {
        "showlegend": True,
        "xaxis": axis("Time (UTC)", type="date", anchor="y2"),
        "yaxis": axis("Probability", domain=[0.38, 1], range=[-0.03, 1.03]),
        "yaxis2": axis("GOES class", domain=[0, 0.32], type="log"),
    },
    "window": _span(GREY) | {"opacity": 0.2},
    "issued": _span(GREY) | {"type": "line", "opacity": 1, "line": {"color": GREY, "width": 1.5}},
}
