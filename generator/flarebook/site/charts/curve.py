"""One light curve with its flares: for pages and notebooks alike."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from flarebook.site.charts.flare_lines import FINEST_BINS, flare_line, flare_views, quiescent_line
from flarebook.site.charts.kit import Chart, Trace
from flarebook.site.charts.templates import CURVE, rate_title
from flarebook.stellar.curves import Curves
from flarebook.stellar.search.drawing import MOST_BINS, at_width
from flarebook.stellar.search.fitted_curve import FittedCurve

_KILOSECOND = 1000.0
# Bins further apart than this many widths have a gap between them.
_GAP_WIDTHS = 1.5
# Seven digits are needed for an optical flux that varies in its fifth digit, and for bins of 20 s
# over a month.
_DIGITS = 7

Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Marks:
    """What a plot shows over one curve's bins. Times are the input's own."""

    flares: pd.DataFrame = field(default_factory=pd.DataFrame)
    peaks: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The fitted peaks of `flares`."""
    deciding: Span | None = None
    """The start and end of the excess that gave the curve its probability."""
    true_flares: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The flares that were simulated, with `t_start` and `t_end`."""


def light_curve(curve: Curves) -> Chart:
    """The bins of one curve as they are, with nothing over them."""
    return _chart(curve, _bins(curve), [], {})


def with_flares(curve: Curves, marks: Marks, bin_seconds: float | None = None) -> Chart:
    """A curve with its quiescent level and `marks`, by default in bins that show its leading flare.

    It opens close up on that flare if it is brief, unless there are true flares to show too.
    """
    half = curve.info["bin_seconds"].iloc[0] / 2
    span, origin = (curve.time[0] - half, curve.time[-1] + half), curve.time[0]
    flares, close_up = marks.flares, None
    bins = _bins(curve if bin_seconds is None else at_width(curve, bin_seconds, FINEST_BINS))
    if len(flares):
        flares = flares.join(flare_views(flares, span[1] - span[0]))
        view = flares.query("is_leading").iloc[0]
        if view["is_brief"] and marks.true_flares.empty:
            close_up = (view["view_start"], view["view_end"])
        if bin_seconds is None:
            bins = _opening_bins(curve, view)
    lines = []
    if fit := FittedCurve.of(curve, marks.peaks):
        nodes = fit.nodes, fit.levels
        lines.append(_trace("baseline", *quiescent_line(*nodes, curve.time), origin))
        if len(marks.peaks):
            lines.append(_trace("flares", *flare_line(fit.peaks, *nodes, span), origin))

    def clock(*times: float) -> list[float]:
        return ((np.clip(times, *span) - origin) / _KILOSECOND).tolist()

    def band(style: dict[str, Any], start: float, end: float) -> dict[str, Any]:
        return style | dict(zip(("x0", "x1"), clock(start, end), strict=True))

    shapes = [
        band(_numbered(flare, is_close=close_up is not None), flare["t_start"], flare["t_end"])
        for flare in flares.fillna({"t_start": span[0], "t_end": span[1]}).to_dict("records")
    ]
    shapes += [
        band(CURVE["true_span"] | {"showlegend": number == 0}, true["t_start"], true["t_end"])
        for number, true in enumerate(marks.true_flares.to_dict("records"))
    ]
    if marks.deciding:
        shapes.append(band(CURVE["deciding_span"], *marks.deciding))
    layout: dict[str, Any] = {"shapes": shapes}
    if close_up:
        view_ks = clock(*close_up)
        heights = _heights_within(view_ks, [_measured(bins, origin), *lines])
        layout |= {"xaxis": {"range": view_ks}, "yaxis": {"range": heights}}
    return _chart(curve, bins, lines, layout)


def _bins(curve: Curves) -> pd.DataFrame:
    names = ("time", "rate", "error", "background")
    columns = {name: getattr(curve, name) for name in names}
    return pd.DataFrame(columns).assign(bin_seconds=curve.info["bin_seconds"].iloc[0])


def _opening_bins(curve: Curves, view: pd.Series) -> pd.DataFrame:
    """Bins that show the flare. If they are too many to draw, only its close-up has them."""
    fine = _bins(at_width(curve, view["view_bin"], FINEST_BINS))
    if len(fine) <= MOST_BINS:
        return fine
    wide = _bins(at_width(curve, view["view_bin"]))
    is_near, is_covered = (
        each["time"].between(view["view_start"], view["view_end"]) for each in (fine, wide)
    )
    return pd.concat([fine[is_near], wide[~is_covered]]).sort_values("time", ignore_index=True)


def _chart(curve: Curves, bins: pd.DataFrame, lines: list[Trace], marks: dict[str, Any]) -> Chart:
    origin, title = curve.time[0], {"text": rate_title(curve.info["unit"].iloc[0])}
    traces = [_measured(bins, origin), *lines]
    layout = _merged(_merged(CURVE["layout"], {"yaxis": {"title": title}}), marks)
    if len(bins) > CURVE["dense_points"] and "range" not in layout["xaxis"]:
        traces[0]["marker"] = CURVE["dense_marker"]
    if bins["background"].notna().any():
        widths = bins["bin_seconds"].rolling(2).max()
        gaps = np.flatnonzero(bins["time"].diff() > _GAP_WIDTHS * widths)
        time, rate = (np.insert(bins[name], gaps, np.nan) for name in ("time", "background"))
        traces.append(_trace("background", time, rate, origin))
        layout = _merged(layout, CURVE["background_layout"])
    return Chart(traces, layout, bins.dropna(axis="columns", how="all"), 340, digits=_DIGITS)


def _measured(bins: pd.DataFrame, origin: float) -> Trace:
    trace = _trace("measured", bins["time"].to_numpy(), bins["rate"].to_numpy(), origin)
    return _merged(trace, {"error_y": {"array": bins["error"].to_numpy()}})


def _trace(kind: str, time: np.ndarray, rate: np.ndarray, origin: float) -> Trace:
    return {**CURVE["traces"][kind], "x": (time - origin) / _KILOSECOND, "y": rate}


def _numbered(flare: dict[Any, Any], *, is_close: bool) -> dict[str, Any]:
    text = str(flare["flare_number"]) if is_close or flare["is_apart"] else ""
    return _merged(CURVE["flare_span"], {"label": {"text": text}})


def _heights_within(view: list[float], traces: list[Trace]) -> list[float]:
    """The range of the vertical axis in a close-up. Plotly would use the range of the whole
    curve, where another flare may be much larger."""
    heights = np.concatenate(
        [
            (trace["y"] + sign * trace.get("error_y", {}).get("array", 0))[
                (trace["x"] >= view[0]) & (trace["x"] <= view[1])
            ]
            for trace in traces
            for sign in (-1, 1)
        ]
    )
    low, high = float(np.nanmin(heights)), float(np.nanmax(heights))
    return [low - 0.05 * (high - low), high + 0.05 * (high - low)]


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with the changes, which add to its dictionaries and replace its other values."""
    return base | {
        key: base.get(key, {}) | value if isinstance(value, dict) else value
        for key, value in changes.items()
    }
