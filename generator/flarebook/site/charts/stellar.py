"""Charts of the X-ray archive and of the flare classifier. Each takes the rows that it shows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.site.charts import kit
from flarebook.site.charts.kit import Chart, Series, Trace, axis, line_traces, plain
from flarebook.site.glossary import label_of, with_unit
from flarebook.stellar.columns import VARIANTS
from flarebook.stellar.curves import Curves

_CATALOG = "stellar/catalog.html"
_OUTCOMES = {
    "true_negative": Series("Rightly passed over", kit.GREY),
    "true_positive": Series("Flare found", kit.BLUE),
    "false_positive": Series("False alarm", "#E69F00"),
    "false_negative": Series("Flare missed", "#C43C5C"),
}
_CLASSES = {
    "other": Series("Not variable", kit.GREY),
    "variable": Series("Variable", kit.BLUE),
    "candidate": Series("Flare candidate", kit.ORANGE),
}


def histogram(rows: pd.DataFrame, by: str, names: list[str], title: str, scale: str) -> Chart:
    """`names` are those of the false and the true class."""
    styles = {False: Series(names[0], kit.BLUE), True: Series(names[1], kit.ORANGE)}
    layout = {
        "xaxis": axis(title, type=scale),
        "yaxis": axis("Share of the class", tickformat=".0%", rangemode="tozero"),
    }
    return Chart(kit.steps(rows, by, styles), layout, rows, 300)


def precision_recall(curves: pd.DataFrame, comparison: pd.DataFrame) -> Chart:
    chosen = line_traces(comparison, "recall", "precision", "variant", VARIANTS, marks=True)
    dots = [
        trace | {"showlegend": False, "marker": {"size": 11, "color": trace["line"]["color"]}}
        for trace in chosen
    ]
    layout = {
        "xaxis": axis("Recall: share of flares found", range=[0, 1.02]),
        "yaxis": axis("Precision: share of finds that are flares", range=[0, 1.02]),
    }
    traces = line_traces(curves, "recall", "precision", "variant", VARIANTS) + dots
    return Chart(traces, layout, curves, 460)


def by_feature(rows: pd.DataFrame, value: str, title: str) -> Chart:
    """The leading fifteen; the download has them all."""
    shown = rows.head(15)
    styles = [Series(label_of(name), kit.BLUE) for name in shown["feature"]]
    chart = kit.ranked(shown, value, styles, title, rangemode="tozero")
    return replace(chart, data=rows, height=90 + 30 * len(shown))


def beeswarm(points: pd.DataFrame) -> Chart:
    row, features = pd.factorize(points["feature"])
    # Spread by the golden ratio, which is even and needs no seed.
    spread = (np.arange(len(points)) * 0.618034 % 1 - 0.5) * 0.6
    colourbar = {"tickvals": [0.05, 0.95], "ticktext": ["Low", "High"], "thickness": 10}
    trace = _sources(points, points["shap"], row + spread) | {
        "marker": {
            "size": 4,
            "color": points["quantile"].fillna(0.5),
            "colorscale": kit.SEQUENTIAL,
            "colorbar": colourbar,
        }
    }
    names = kit.top_down([plain(label_of(name)) for name in features])
    layout = {
        "xaxis": axis("SHAP value (log-odds)", zerolinecolor=kit.GREY),
        "yaxis": names | {"type": "linear", "tickvals": range(len(features)), "zeroline": False},
    }
    return Chart([trace], layout, points, 90 + 36 * len(features), _CATALOG)


def ice(rows: pd.DataFrame) -> Chart:
    """One feature's curves, joined into a trace for each class with a gap after each curve."""
    gaps = rows.drop_duplicates("curve_id", keep="last").assign(value=np.nan, probability=np.nan)
    joined = pd.concat([rows, gaps]).sort_values("curve_id", kind="stable")
    styles = {False: Series("No flare", kit.GREY), True: Series("Flare", kit.ORANGE)}
    traces = [
        trace | {"line": trace["line"] | {"width": 1}, "opacity": 0.55, "hoverinfo": "skip"}
        for trace in line_traces(joined, "value", "probability", "flare", styles)
    ]
    layout = {
        "xaxis": axis(with_unit(rows["feature"].iloc[0]), type=_scale_of(rows["value"])),
        "yaxis": axis("Probability", range=[-0.02, 1.02]),
    }
    return Chart(traces, layout, rows, 280)


def feature_map(points: pd.DataFrame, colour: str) -> Chart:
    """The UMAP map, coloured by `class`, by `outcome`, or by a feature."""
    traces: list[Trace]
    if colour in ("class", "outcome"):
        is_variable = points["variable"].fillna(False).astype(bool)
        kinds = np.select([points["candidate"], is_variable], ["candidate", "variable"], "other")
        groups, styles = (kinds, _CLASSES) if colour == "class" else (points["outcome"], _OUTCOMES)
        traces = [
            _sources(own, own["x"], own["y"])
            | {"name": style.label, "marker": {"size": 4 + order, "color": style.colour}}
            for order, (name, style) in enumerate(styles.items())
            if len(own := points[pd.Series(groups, points.index).isin([name])])
        ]
    else:
        ticks = np.linspace(0.05, 0.95, 4)
        values = [f"{value:.2g}" for value in points[colour].quantile(ticks)]
        marker = {
            "size": 5,
            "color": points[colour].rank(pct=True).fillna(0.5),
            "colorscale": kit.SEQUENTIAL,
            "colorbar": {"tickvals": ticks, "ticktext": values, "thickness": 10},
        }
        traces = [_sources(points, points["x"], points["y"]) | {"marker": marker}]
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    layout = {"xaxis": axis("UMAP 1 (no unit)", **bare), "yaxis": axis("UMAP 2 (no unit)", **bare)}
    return Chart(traces, layout, points, 480, _CATALOG)


def completeness(rows: pd.DataFrame) -> Chart:
    grid = rows.pivot_table("completeness", "amplitude", "duration", dropna=False)
    trace = {
        "type": "heatmap",
        "z": grid.to_numpy(),
        "x": [f"{seconds:,.0f}" for seconds in grid.columns],
        "y": [f"{ratio:g}" for ratio in grid.index],
        "zmin": 0,
        "zmax": 1,
        "colorscale": "Cividis",
        "showscale": False,
        "texttemplate": "%{z:.0%}",
        "hoverinfo": "skip",
    }
    layout = {
        "xaxis": axis("Decay time (s)", type="category"),
        "yaxis": axis("Flare's peak ÷ mean rate", type="category"),
    }
    return Chart([trace], layout, rows, 320)


def light_curve(curves: Curves, index: int) -> Chart:
    bins = curves.bins(index)
    rows = pd.DataFrame({name: getattr(curves, name)[bins] for name in ("time", "rate", "error")})
    trace = {
        "x": (rows["time"] - rows["time"].iloc[0]) / 1000,
        "y": rows["rate"],
        "mode": "markers",
        "marker": {"size": 4, "color": kit.BLUE},
        "error_y": {"array": rows["error"], "thickness": 0.7, "width": 0},
    }
    return Chart([trace], {"xaxis": axis("Time (ks)"), "yaxis": axis("Rate or flux")}, rows, 220)


def _sources(points: pd.DataFrame, x: pd.Series, y: pd.Series | np.ndarray) -> Trace:
    return {
        "x": x,
        "y": y,
        "mode": "markers",
        "customdata": points["curve_id"],
        "hovertext": points["curve_id"].map(plain),
        "hoverinfo": "text",
    }


def _scale_of(values: pd.Series) -> str:
    return "log" if values.min() > 0 and values.max() > 100 * values.min() else "linear"
