"""Charts of a region's magnetogram, and of its predictors through time."""

import pandas as pd

from flarebook.site.charts import kit
from flarebook.site.charts.kit import Chart, Series, axis, line_traces
from flarebook.site.glossary import unit_text
from flarebook.solar.archive.examples import Picture, ShownRegion
from flarebook.solar.predictors.florios import QUANTITIES

_SATURATION_GAUSS = 1000
_FIELDS = {"blos": Series("Line of sight", kit.BLUE), "br": Series("Radial", kit.GREEN)}


def magnetogram(picture: Picture) -> Chart:
    step = picture.pixel_mm
    height, width = (side * step for side in picture.image.shape)
    image = {
        "type": "heatmap",
        "z": picture.image,
        **{"x0": step / 2, "dx": step, "y0": step / 2, "dy": step},
        **{"zmin": -_SATURATION_GAUSS, "zmax": _SATURATION_GAUSS},
        "colorscale": [[0, "#000"], [1, "#fff"]],
        "showscale": False,
        "hovertemplate": "%{z} G<extra></extra>",
    }
    outlines = {
        **picture.outlines.to_dict("series"),
        "name": "Partitions",
        "mode": "lines",
        "line": {"color": "#56B4E9", "width": 1},
        "hoverinfo": "skip",
    }
    lines = {
        **picture.lines.to_dict("series"),
        "name": "Strong inversion lines",
        "mode": "markers",
        "marker": {"color": "#E69F00", "size": 3.5},
        "hoverinfo": "skip",
    }
    frame = {"showgrid": False, "zeroline": False, "constrain": "domain"}
    layout = {
        "xaxis": axis("West (Mm)", range=[0, width], **frame),
        "yaxis": axis("North (Mm)", range=[0, height], scaleanchor="x", **frame),
        "showlegend": True,
    }
    parts = {"inversion line": picture.lines, "partition": picture.partitions}
    data = pd.concat(parts, names=["what"]).reset_index("what")
    return Chart([image, outlines, lines], layout, data, 400)


def quantities(region: ShownRegion) -> list[str]:
    """The predictors that were measured, on the line-of-sight field or on the radial one."""
    measured = region.course.dropna(axis="columns", how="all")
    parts = (name.rpartition("_") for name in measured)
    return list(dict.fromkeys(quantity for quantity, _, field in parts if field in _FIELDS))


def label(quantity: str) -> str:
    return QUANTITIES[quantity].label


def meaning(quantity: str) -> str:
    return QUANTITIES[quantity].meaning


def course(region: ShownRegion, quantity: str) -> Chart:
    columns = {f"{quantity}_{field}": field for field in _FIELDS}
    rows = region.course[["time", *columns]].rename(columns=columns)
    rows = rows.melt("time", var_name="field", value_name=quantity).dropna()
    traces = line_traces(rows, "time", quantity, "field", _FIELDS, marks=True)
    flares = region.flares
    traces.append(
        {
            "x": flares["peak"],
            "y": [0.5] * len(flares),
            "yaxis": "y2",
            "name": "Flares",
            "mode": "markers",
            "hovertext": flares["goes_class"],
            "hoverinfo": "x+text",
            "marker": {
                "symbol": "line-ns-open",
                "color": kit.ORANGE,
                "size": [{"X": 20, "M": 11}.get(name[0], 4) for name in flares["goes_class"]],
            },
        }
    )
    unit = QUANTITIES[quantity].unit
    title = f"{label(quantity)} ({unit_text(unit)})" if unit else label(quantity)
    layout = {
        "xaxis": axis("Time (UTC)"),
        "yaxis": axis(title, domain=[0, 0.84], exponentformat="power"),
        "yaxis2": {"domain": [0.85, 1], "visible": False, "range": [0, 1]},
    }
    return Chart(traces, layout, rows, 280)
