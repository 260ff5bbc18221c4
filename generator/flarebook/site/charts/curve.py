"""One light curve with its flares, and its SHAP waterfall: for pages and notebooks alike."""

from typing import Any

import numpy as np
import pandas as pd

from flarebook.run.cache import cached
from flarebook.site.charts.flare_lines import flare_line, flare_views
from flarebook.site.charts.kit import Chart, Trace, plain
from flarebook.site.charts.templates import CURVE, WATERFALL, rate_title
from flarebook.site.glossary import label_of
from flarebook.stellar.curves import Curves
from flarebook.stellar.search.drawing import at_width, baselines

_KILOSECOND = 1000.0
# Bins further apart than this many widths have a gap between them.
_GAP_WIDTHS = 1.5


def light_curve(
    curve: Curves,
    flares: pd.DataFrame | None = None,
    baseline: pd.DataFrame | None = None,
    *,
    origin: float | None = None,
) -> Chart:
    """The bins of one curve, with its `flares` on their `baseline` (`time` and `level`).

    Time counts from `origin`, or else from the first bin.
    """
    names = ("time", "rate", "error", "background")
    bins = pd.DataFrame({name: getattr(curve, name) for name in names})
    facts = curve.info.iloc[0]
    origin = curve.time[0] if origin is None else origin
    traces = [_measured(bins, origin)]
    layout = _merged(CURVE["layout"], {"yaxis": {"title": {"text": rate_title(facts["unit"])}}})
    if baseline is not None and len(baseline):
        nodes, levels = baseline["time"].to_numpy(), baseline["level"].to_numpy()
        traces.append(_trace("baseline", nodes, levels, origin))
        if flares is not None and len(flares):
            span = (
                curve.time[0] - facts["bin_seconds"] / 2,
                curve.time[-1] + facts["bin_seconds"] / 2,
            )
            traces.append(_trace("flares", *flare_line(flares, nodes, levels, span), origin))
            layout = _merged(layout, _around_flares(flares, span, origin))
    if bins["background"].notna().any():
        gaps = 1 + np.flatnonzero(np.diff(curve.time) > _GAP_WIDTHS * facts["bin_seconds"])
        time, rate = (np.insert(values, gaps, np.nan) for values in (curve.time, curve.background))
        traces.append(_trace("background", time, rate, origin))
        layout = _merged(layout, CURVE["background_layout"])
    return Chart(traces, layout, bins.dropna(axis="columns", how="all"), height=340)


def with_flares(curve: Curves, flares: pd.DataFrame, bin_seconds: float | None = None) -> Chart:
    """A curve's flares on their baseline, by default in bins that show the leading one."""
    if bin_seconds is None and len(flares):
        bin_seconds = opening_bin(curve, flares)
    shown = curve if bin_seconds is None else at_width(curve, bin_seconds)
    return light_curve(shown, flares, cached(baselines, curve), origin=curve.time[0])


def opening_bin(curve: Curves, flares: pd.DataFrame) -> float:
    """The width of bin that shows the leading one of a curve's flares."""
    duration = np.ptp(curve.time) + curve.info["bin_seconds"].iloc[0]
    return float(flare_views(flares, duration).query("is_leading")["view_bin"].iloc[0])


def shap_table(shap: pd.Series, values: pd.Series) -> pd.DataFrame:
    """`feature`, `label`, `value` and `shap` of one curve: the base value, then the largest."""
    order = shap.drop("base_value").abs().sort_values(ascending=False, kind="stable").index
    names = ["base_value", *order]
    return pd.DataFrame(
        {
            "feature": names,
            "label": ["Base value", *map(label_of, order)],
            "value": values.reindex(names).to_numpy(float),
            "shap": shap[names].to_numpy(float),
        }
    )


def waterfall(shap: pd.Series, values: pd.Series) -> Chart:
    """From `base_value` to the log-odds, by each feature's `shap`. `values` are the features."""
    rows = shap_table(shap, values)
    shown, others = rows[1 : 1 + WATERFALL["steps"]], rows[1 + WATERFALL["steps"] :]
    labels = [
        plain(f"{label} is missing" if np.isnan(value) else f"{label} = {value:.3g}")
        for label, value in zip(shown["label"], shown["value"], strict=True)
    ]
    steps = shown["shap"].tolist()
    if len(others):
        labels.append(f"{len(others)} other features" if len(others) > 1 else "1 other feature")
        steps.append(float(others["shap"].sum()))
    trace = WATERFALL["trace"] | {"base": float(shap["base_value"]), "x": steps, "y": labels}
    return Chart([trace], WATERFALL["layout"], rows, height=80 + 26 * len(steps))


def _measured(bins: pd.DataFrame, origin: float) -> Trace:
    trace = _trace("measured", bins["time"].to_numpy(), bins["rate"].to_numpy(), origin)
    dense = {"marker": CURVE["dense_marker"]} if len(bins) > CURVE["dense_points"] else {}
    return _merged(trace, {"error_y": {"array": bins["error"].to_numpy()}}) | dense


def _trace(kind: str, time: np.ndarray, rate: np.ndarray, origin: float) -> Trace:
    return {**CURVE["traces"][kind], "x": (time - origin) / _KILOSECOND, "y": rate}


def _around_flares(
    flares: pd.DataFrame, span: tuple[float, float], origin: float
) -> dict[str, Any]:
    """A band over each flare, and a close-up if the leading one is too brief to see."""

    def clock(time: float) -> float:
        return float(np.clip(time, *span) - origin) / _KILOSECOND

    starts, ends = flares["t_start"].fillna(span[0]), flares["t_end"].fillna(span[1])
    shapes = [
        _merged(CURVE["flare_span"], {"label": {"text": str(number)}})
        | {"x0": clock(start), "x1": clock(end)}
        for number, start, end in zip(flares["flare_number"], starts, ends, strict=True)
    ]
    view = flare_views(flares, span[1] - span[0]).query("is_leading").iloc[0]
    close_up = {"range": [clock(view["view_start"]), clock(view["view_end"])]}
    return {"shapes": shapes, "xaxis": close_up if view["is_brief"] else {}}


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with the changes, which add to its dictionaries and replace its other values."""
    return base | {
        key: base.get(key, {}) | value if isinstance(value, dict) else value
        for key, value in changes.items()
    }
