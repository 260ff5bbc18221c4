"""Charts of the comparison of solar forecasts. Each takes the rows that it shows."""

import pandas as pd

from flarebook.learn.methods import FAMILIES, METHODS
from flarebook.learn.splits import PROTOCOLS
from flarebook.site.charts import kit
from flarebook.site.charts.kit import Chart, Series, axis, guide, line_traces
from flarebook.site.glossary import label_of, target_label

_UNIT_RANGE = [-0.02, 1.02]
_BSS = "Brier skill score"
_TALL = 460


def across_protocols(scores: pd.DataFrame) -> Chart:
    """Each method's skill under each protocol, the paper's first."""
    order = [name for name in ("rows", "regions", "future") if name in set(scores["protocol"])]
    rows = scores[scores["method"].map(lambda name: METHODS[name].family != "baseline")]
    rows = rows.sort_values("protocol", key=lambda names: names.map(order.index), kind="stable")
    shown = rows[["method", "bss"]].assign(split=[PROTOCOLS[p].label for p in rows["protocol"]])
    traces = line_traces(shown, "split", "bss", "method", METHODS, marks=True)
    return Chart(traces, {"xaxis": axis("Tested on"), "yaxis": axis(_BSS)}, rows, _TALL)


def by_method(rows: pd.DataFrame, value: str, title: str) -> Chart:
    return kit.ranked(rows, value, rows["method"].map(METHODS), title, zerolinecolor=kit.GREY)


def top_shares(shares: pd.DataFrame) -> Chart:
    by, styles = ("method", METHODS) if "method" in shares else ("family", FAMILIES)
    layout = {
        "xaxis": axis("Places counted from the top"),
        "yaxis": axis("Share of those places", tickformat=".0%", range=_UNIT_RANGE),
    }
    return Chart(line_traces(shares, "top", "share", by, styles), layout, shares, 340)


def profile(skill: pd.DataFrame, score: str) -> Chart:
    layout = {"xaxis": axis("Probability threshold"), "yaxis": axis(label_of(score))}
    return Chart(line_traces(skill, "threshold", score, "method", METHODS), layout, skill, _TALL)


def roc(rows: pd.DataFrame) -> Chart:
    traces = [guide([0, 1], [0, 1]), *line_traces(rows, "pofd", "pod", "method", METHODS)]
    layout = {
        "xaxis": axis("Share of quiet windows with an alarm", range=_UNIT_RANGE),
        "yaxis": axis("Share of flares forecast", range=_UNIT_RANGE),
    }
    return Chart(traces, layout, rows, _TALL)


def reliability(rows: pd.DataFrame) -> Chart:
    shown = rows[rows["count"] >= 5].drop(columns="observed_std")
    traces = line_traces(shown, "forecast", "observed", "method", METHODS, marks=True)
    layout = {
        "xaxis": axis("Forecast probability", range=_UNIT_RANGE),
        "yaxis": axis("Share followed by a flare", range=_UNIT_RANGE),
    }
    return Chart([guide([0, 1], [0, 1]), *traces], layout, rows, _TALL)


def importance(rows: pd.DataFrame, measure: str) -> Chart:
    rows = rows.sort_values(measure, ascending=False)
    styles = [Series(label_of(name), kit.BLUE) for name in rows["predictor"]]
    return kit.ranked(rows, measure, styles, label_of(measure), rangemode="tozero")


def skill_against(rows: pd.DataFrame, x: str, score: str, title: str, scale: str) -> Chart:
    traces = line_traces(rows.sort_values(x), x, score, "method", METHODS, marks=True)
    layout = {"xaxis": axis(title, type=scale), "yaxis": axis(label_of(score))}
    return Chart(traces, layout, rows, _TALL)


def full_disk(days: pd.DataFrame, target: str) -> Chart:
    flaring = days[days[f"observed_{target}"].fillna(False).astype(bool)]
    # A day without regions has no forecast, and the line must break there.
    calendar = days.set_index("date")[f"p_{target}"].asfreq("D")
    traces = [
        {
            "x": calendar.index,
            "y": calendar,
            "name": "Forecast",
            "mode": "lines",
            "line": {"color": kit.GREEN, "width": 1},
        },
        {
            "x": flaring["date"],
            "y": [1.04] * len(flaring),
            "name": f"A day with a flare of {target_label(target)}",
            "mode": "markers",
            "marker": {"symbol": "line-ns-open", "color": kit.ORANGE, "size": 9},
        },
    ]
    layout = {"xaxis": axis("Date (UTC)"), "yaxis": axis("Probability", range=[0, 1.08])}
    return Chart(traces, layout, days, 340)
