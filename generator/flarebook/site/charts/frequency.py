"""Charts of one sample's flare frequency distribution. Figures for papers share their titles."""

import numpy as np
import pandas as pd

from flarebook.io.export.number_text import plain
from flarebook.io.export.units import filled_in
from flarebook.site.charts import kit
from flarebook.site.charts.kit import Chart, Trace, axis
from flarebook.site.glossary import unit_text, with_unit
from flarebook.stellar.columns import FLARE_TABLE_COLUMNS

_BAND = "rgba(42, 133, 200, 0.18)"
# Beyond this many decades, an axis has room only for the powers of ten.
_FEW_DECADES = 2


def frequency(rows: pd.DataFrame) -> Chart:
    size, size_title, rate_title = titles(rows)
    fitted = rows.dropna(subset="fitted_rate")
    edge = {"x": fitted[size], "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    edge["showlegend"] = False
    points = {"x": rows[size], "mode": "markers"}
    traces: list[Trace] = [
        edge | {"y": fitted["fitted_rate_low"]},
        edge | {"y": fitted["fitted_rate_high"], "fill": "tonexty", "fillcolor": _BAND},
        {"x": fitted[size], "y": fitted["fitted_rate"], "name": "Power law", "mode": "lines"}
        | {"line": {"color": kit.BLUE}},
        points
        | {"y": rows["observed_rate"], "name": "Observed"}
        | {"marker": {"color": kit.GREY, "symbol": "circle-open"}},
        points
        | {"y": rows["corrected_rate"], "name": "Corrected"}
        | {"marker": {"color": kit.ORANGE}, "error_y": kit.bars(rows, "corrected_rate")},
    ]
    rates = rows.filter(like="_rate").stack()
    layout = {"xaxis": _log_axis(size_title, rows[size]), "yaxis": _log_axis(rate_title, rates)}
    return Chart(traces, layout, rows, 380)


def recovery(rows: pd.DataFrame) -> Chart:
    size, size_title, _ = titles(rows)
    line = {"x": rows[size], "y": rows["completeness"], "mode": "lines"}
    layout = {
        "xaxis": _log_axis(size_title, rows[size]),
        "yaxis": axis("Share found", range=[0, 1.02], tickformat=".0%"),
    }
    shown = rows.filter([size, "unit", "completeness"])
    return Chart([line | {"line": {"color": kit.BLUE}}], layout, shown, 380)


def titles(rows: pd.DataFrame) -> tuple[str, str, str]:
    """The column of the size, the title of its axis, and that of the rate's."""
    size, title = "energy", with_unit("energy", "Energy")
    if "energy" not in rows:
        unit = filled_in(FLARE_TABLE_COLUMNS["fluence"].row_unit, rows["unit"].iloc[0])
        size, title = "fluence", f"Fluence ({unit_text(unit) if unit else 'no unit stated'})"
    return size, title, f"Flares per day above this {size}"


def _log_axis(title: str, values: pd.Series) -> dict:
    """A logarithmic axis. The ticks are set here, because Plotly writes 2×10³ with the letter x."""
    low, high = np.log10(values[values > 0].agg(["min", "max"]))
    steps = (1, 2, 5) if high - low < _FEW_DECADES else (1,)
    powers = range(int(np.floor(low)) - 1, int(np.ceil(high)) + 1)
    ticks = [float(f"{step}e{power}") for power in powers for step in steps]
    texts = [plain(tick).replace("1×", "") for tick in ticks]
    return axis(title, type="log", tickvals=ticks, ticktext=texts)
