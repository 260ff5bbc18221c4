"""Charts of forecasts for the whole disk. Each takes the rows that it shows."""

import pandas as pd

from flarebook.site.charts import kit
from flarebook.site.charts.kit import Chart, axis, line_traces
from flarebook.site.charts.solar import method_styles
from flarebook.site.glossary import target_label
from flarebook.solar.goes import class_flux

_YEARS = {"tickformat": "d", "separatethousands": False}
# The axis is limited, because the wide intervals of years with few flares would hide the others.
_WIDEST_GAIN = 0.6


def gain_by_year(scores: pd.DataFrame, rival: str) -> Chart:
    """Flarebook's gain over one rival in each year that has an interval."""
    rows = scores.dropna(subset="gain_low")
    trace = {
        "x": rows["period"].astype(int),
        "y": rows["gain"],
        "mode": "markers",
        "marker": {"color": kit.GREEN, "size": 9},
        "error_y": {
            "array": rows["gain_high"] - rows["gain"],
            "arrayminus": rows["gain"] - rows["gain_low"],
            "color": kit.GREY,
            "thickness": 1.3,
            "width": 0,
        },
        "hovertemplate": "%{x}: %{y:.1%}<extra></extra>",
    }
    reach = min(_WIDEST_GAIN, rows[["gain_low", "gain_high"]].abs().max(axis=None))
    reach = 1.08 * max(reach, rows["gain"].abs().max())
    title = f"Brier score below {rival}'s by"
    layout = {
        "xaxis": axis("Year", dtick=max(1, len(scores) // 6), **_YEARS),
        "yaxis": axis(title, tickformat=".0%", range=[-reach, reach], zerolinecolor=kit.GREY),
    }
    return Chart([trace], layout, rows, 340)


def skill_by_year(scores: pd.DataFrame) -> Chart:
    rows = scores.assign(year=scores["period"].astype(int))
    # A year with too few flares has no skill to speak of, and the lines must break there.
    rows["bss"] = rows["bss"].mask(rows["too_few_events"])
    traces = line_traces(rows, "year", "bss", "method", method_styles(rows["method"]), marks=True)
    layout = {
        "xaxis": axis("Year", dtick=max(1, rows["year"].nunique() // 6), **_YEARS),
        "yaxis": axis("Brier skill score within the year", zerolinecolor=kit.GREY),
    }
    return Chart(traces, layout, scores, 380)


def archive_days(days: pd.DataFrame, flares: pd.DataFrame, target: str) -> Chart:
    """The regions' combined forecast, under a mark for each day with a flare anywhere."""
    # A day without regions has no forecast, and the line must break there.
    calendar = days.set_index("date")[[f"p_{target}"]].asfreq("D")
    large = flares[flares["flux"] >= class_flux(target)]
    calendar["flare_listed"] = calendar.index.isin(large["start"].dt.normalize())
    flaring = calendar.index[calendar["flare_listed"]]
    traces = [
        {
            "x": calendar.index,
            "y": calendar[f"p_{target}"],
            "name": "Forecast",
            "mode": "lines",
            "line": {"color": kit.GREEN, "width": 1},
        },
        {
            "x": flaring,
            "y": [1.04] * len(flaring),
            "name": f"A day with a flare of {target_label(target)}",
            "mode": "markers",
            "marker": {"symbol": "line-ns-open", "color": kit.ORANGE, "size": 9},
        },
    ]
    layout = {"xaxis": axis("Date (UTC)"), "yaxis": axis("Probability", range=[0, 1.08])}
    return Chart(traces, layout, calendar.reset_index(), 340)
