"""Charts of the stellar archive and of the flare classifier. Each takes the rows that it shows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.site.charts import curve as curve_charts
from flarebook.site.charts import kit
from flarebook.site.charts.kit import Chart, Series, Trace, axis, line_traces, plain
from flarebook.site.charts.templates import rate_title
from flarebook.site.glossary import label_of, with_unit
from flarebook.stellar.columns import VARIANTS
from flarebook.stellar.curves import Curves
from flarebook.stellar.listing.declarations import DECIDING_COLUMNS
from flarebook.stellar.results import Example, Mistake, StellarResults

_CATALOG = "stellar/catalog.html"
_OUTCOMES = {
    "true_negative": Series("Rightly passed over", kit.GREY),
    "true_positive": Series("Flare found", kit.BLUE),
    "false_positive": Series("False alarm", "#E69F00"),
    "false_negative": Series("Flare missed", "#C43C5C"),
}
_TRADED = ("catalog", "all", "cut")
_MOST_INSPECTIONS = 6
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
    layout = {
        "xaxis": axis("Recall: share of flares found", range=[0, 1.02]),
        "yaxis": axis("Precision: share of finds that are flares", range=[0, 1.02]),
    }
    return Chart(_by_threshold(curves, comparison, "recall", "precision"), layout, curves, 480)


def inspections(curves: pd.DataFrame, comparison: pd.DataFrame) -> Chart:
    curves, comparison = (
        rows[rows["variant"].isin(_TRADED)].assign(
            missed=1 - rows["recall"], inspections=1 / rows["precision"]
        )
        for rows in (curves, comparison)
    )
    layout = {
        "xaxis": axis("Share of flares missed", range=[-0.01, 1], tickformat=".0%"),
        "yaxis": axis("Curves inspected for each flare", range=[0.9, _MOST_INSPECTIONS]),
    }
    return Chart(_by_threshold(curves, comparison, "missed", "inspections"), layout, curves, 380)


def _by_threshold(curves: pd.DataFrame, in_use: pd.DataFrame, x: str, y: str) -> list[Trace]:
    """A line for each variant, and a dot at the threshold that it uses."""
    traces = []
    for name, variant in VARIANTS.items():
        own, style = curves[curves["variant"] == name], {name: variant}
        hover = {"customdata": own["threshold"], "hovertemplate": "Threshold %{customdata:.3g}"}
        for line, dot in zip(
            line_traces(own, x, y, "variant", style),
            line_traces(in_use, x, y, "variant", style, marks=True),
            strict=False,
        ):
            marker = {"size": 11, "color": line["line"]["color"]}
            group = {"legendgroup": name}
            traces += [line | hover | group, dot | group | {"showlegend": False, "marker": marker}]
    return traces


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
    feature = rows["feature"].iloc[0]
    gaps = rows.drop_duplicates("curve_id", keep="last").assign(value=np.nan, probability=np.nan)
    joined = pd.concat([rows, gaps]).sort_values("curve_id", kind="stable")
    styles = {False: Series("No flare", kit.GREY), True: Series("Flare", kit.ORANGE)}
    traces = [
        trace | {"line": trace["line"] | {"width": 1}, "opacity": 0.55, "hoverinfo": "skip"}
        for trace in line_traces(joined, "value", "probability", "flare", styles)
    ]
    layout = {
        "xaxis": axis(with_unit(feature, label_of(feature)), type=_scale_of(rows["value"])),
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


def candidate_curve(stellar: StellarResults, row: int) -> Chart:
    """The curve in this row of the catalog, with its flares."""
    assert stellar.curves is not None and stellar.flares is not None and stellar.peaks is not None
    curve_id = stellar.catalog["curve_id"].iloc[row]
    flares, peaks = (rows[rows["curve_id"] == curve_id] for rows in (stellar.flares, stellar.peaks))
    return curve_charts.with_flares(stellar.curves.take([row]), curve_charts.Marks(flares, peaks))


def mistaken_curve(mistake: Mistake, *, by_excess: bool) -> Chart:
    """With its true flares, and its deciding excess if the model that erred judges `by_excess`."""
    assert mistake.curve is not None
    start, _, end = mistake.features.reindex(list(DECIDING_COLUMNS)).astype(float)
    flares, peaks, true = map(pd.DataFrame, (mistake.flares, mistake.peaks, mistake.true_flares))
    deciding = (start, end) if by_excess and np.isfinite(start + end) else None
    return curve_charts.with_flares(
        mistake.curve, curve_charts.Marks(flares, peaks, deciding, true)
    )


def light_curve(curves: Curves, index: int) -> Chart:
    """In the bins of the paper's features, with nothing drawn over them."""
    return curve_charts.light_curve(curves.take([index]))


def cumulative(example: Example) -> Chart:
    rows, curve = example.distribution, example.curve
    styles = {
        "measured": Series("As measured", kit.ORANGE),
        "smoothed": Series("Smoothed", kit.BLUE),
    }
    measured, smoothed = line_traces(rows, "rate", "share", "line", styles)
    measured["line"] = measured["line"] | {"shape": "hv"}
    mean, median = np.average(curve.rate, weights=curve.exposure), np.median(curve.rate)
    levels = [
        kit.guide([float(level)] * 2, [0, 1])
        | {"name": name, "showlegend": True, "line": {"color": kit.GREY, "width": 1, "dash": dash}}
        for name, level, dash in (("Mean", mean, "dash"), ("Median", median, "dot"))
    ]
    marks = {
        "x": example.marks["rate"],
        "y": example.marks["share"],
        "text": example.marks["feature"],
        "mode": "markers+text",
        "textposition": ["middle right", "middle right", "bottom right", "middle right"],
        "textfont": {"size": 10},
        "marker": {"size": 7, "color": kit.GREEN},
        "showlegend": False,
    }
    layout = {
        "xaxis": axis(rate_title(curve.info["unit"].iloc[0])),
        "yaxis": axis("Share of the time below it", tickformat=".0%"),
    }
    return Chart([measured, smoothed, *levels, marks], layout, rows, 300)


def distributions(rows: pd.DataFrame) -> Chart:
    traces = []
    for candidate, own in rows.groupby("candidate"):
        style = _CLASSES["candidate" if candidate else "variable"]
        name = f"{'Candidates' if candidate else 'Other variable curves'} ({own['curves'].max():,})"
        [trace] = line_traces(
            own, "flux", "share", "candidate", {candidate: replace(style, label=name)}, marks=True
        )
        traces.append(trace | {"error_x": kit.bars(own, "flux")})
    layout = {
        "xaxis": axis("Flux, from 0 at 1% of the time to 1 at 99%", range=[0, 1]),
        "yaxis": axis("Share of the time below it", tickformat=".0%"),
    }
    return Chart(traces, layout, rows, 380)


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
    positive = values[values > 0]
    return "log" if values.min() >= 0 and positive.max() > 100 * positive.min() else "linear"
