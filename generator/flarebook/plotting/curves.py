"""A light curve with its flares, and one flare with its fit and residuals."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.axes_grid1 import make_axes_locatable

from flarebook.io.export.number_text import plain
from flarebook.plotting.figures import set_title
from flarebook.run.arrays import Floats
from flarebook.site.charts.flare_lines import flare_line, flare_views, quiescent_line
from flarebook.site.charts.templates import CURVE, rate_title
from flarebook.site.colours import GREEN, GREY
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.search.drawing import at_width
from flarebook.stellar.search.fitted_curve import FittedCurve, bin_widths

# A journal's column can show about 300 bins. Above 600, error bars would hide the points.
_USUAL_BINS, _MOST_BARS = 300, 600
_FINEST_BINS = 2**20
# A flare's panel shows this share of its length on either side, and at least these bins.
_MARGIN, _MARGIN_BINS = 0.5, 6
_ROUND_WIDTHS = np.outer(10.0 ** np.arange(-6, 8), [1, 2, 5]).ravel()
# The unit of a time axis, and the span from which it is used.
_TIME_UNITS = (("d", DAY, 5 * DAY), ("ks", 1000.0, 3000.0), ("s", 1.0, 0.0))
_LONGEST_NAME = 27
_LINE_POINTS = 500
_DATA = "#222222"


@dataclass(frozen=True, eq=False)
class CurveFigures:
    """Draws one curve, which must have bins. `flares` and `peaks` are its rows of those tables."""

    curve: Curves
    flares: pd.DataFrame
    peaks: pd.DataFrame
    bin_seconds: float | None = None
    _binned: dict[float, Curves] = field(default_factory=dict)

    def draw_curve(self, ax: Axes) -> None:
        """The whole curve, with its background, its quiescent level and its flares."""
        curve, (first, last) = self.curve, self._span
        bins = self._at(self.bin_seconds) if self.bin_seconds else at_width(curve, self._overview())
        unit, seconds = _time_unit(last - first)

        def clock(time: Any) -> Any:
            return (time - first) / seconds

        _points(ax, clock(bins.time), bins.rate, bins.error)
        if np.isfinite(bins.background).any():
            background = quiescent_line(bins.time, bins.background, bins.time)
            _line(ax, "background", clock(background[0]), background[1])
        if fit := self._fit:
            time, level = quiescent_line(fit.nodes, fit.levels, curve.time)
            _line(ax, "baseline", clock(time), level)
            if len(fit.peaks):
                time, rate = flare_line(fit.peaks, fit.nodes, fit.levels, self._span)
                _line(ax, "flares", clock(time), rate)
        for flare in self._views.to_dict("records"):
            start, end = clock(flare["t_start"]), clock(flare["t_end"])
            # The outline separates flares that touch.
            ax.axvspan(start, end, color=GREEN, alpha=0.13, linewidth=0.6)
            if flare["is_apart"]:
                place: dict[str, Any] = {
                    "transform": ax.get_xaxis_transform(),
                    "ha": "center",
                    "va": "top",
                }
                # A number at the very start or end would be printed on the frame.
                at = clock(last) * np.clip(clock(flare["t_peak"]) / clock(last), 0.02, 0.98)
                ax.text(at, 0.965, flare["flare_number"], size="small", **place)
        # Room for the flares' numbers, and for the legend below them.
        _leave_room(ax, 0.0, 0.2)
        ax.set_xlim(0, clock(last))
        ax.set_xlabel(f"Time since {self._moment(first)} ({unit})")
        self._finish(ax, self._name, bins, ncols=3, loc="upper center", bbox_to_anchor=(0.5, 0.93))

    def draw_flare(self, ax: Axes, number: int) -> None:
        """One flare with its fit. The lower part of `ax` is split off for the residuals."""
        fit, flare = self._fit, self._views.set_index("flare_number").loc[number].to_dict()
        assert fit is not None
        # Round widths let many flares share one binning of the curve.
        wanted = _ROUND_WIDTHS[np.abs(np.log(_ROUND_WIDTHS / flare["view_bin"])).argmin()]
        bins = self._at(self.bin_seconds or wanted)
        start, peak, end = flare["t_start"], flare["t_peak"], flare["t_end"]
        width = bins.info["bin_seconds"].iloc[0]
        margin = max(_MARGIN * (end - start), _MARGIN_BINS * width)
        view = np.clip([start - margin, end + margin], *self._span)
        near = slice(*bins.time.searchsorted(view))
        time, rate, error = bins.time[near], bins.rate[near], bins.error[near]
        unit, seconds = _time_unit(np.ptp(view))
        since, line = (time - peak) / seconds, np.linspace(view[0], view[1], _LINE_POINTS)

        _points(ax, since, rate, error)
        _line(ax, "baseline", (line - peak) / seconds, fit.baseline(line))
        _line(ax, "fit", (line - peak) / seconds, fit.model(line, width))
        ax.axvspan((start - peak) / seconds, (end - peak) / seconds, color=GREEN, alpha=0.08, lw=0)
        ax.set_xlim(*(view - peak) / seconds)
        ax.tick_params(labelbottom=False)
        _leave_room(ax, 0.06, 0.14)
        self._finish(ax, f"{self._name}, flare {number}", bins, ncols=2, loc="upper right")

        below = make_axes_locatable(ax).append_axes("bottom", "33%", pad=0, sharex=ax)
        residuals = (rate - fit.model(time, bin_widths(bins)[near])) / error
        below.axhline(0, color=GREY, linewidth=0.6)
        _points(below, since, residuals, np.ones(len(time)))
        reach = 1.25 * np.abs(residuals).max(initial=2.0) + 1
        below.set(ylim=(-reach, reach), ylabel="Residual\n(σ)")
        below.yaxis.set_major_locator(MaxNLocator(3, integer=True, symmetric=True))
        below.set_xlabel(f"Time since the peak at {self._moment(peak)} ({unit})")

    @cached_property
    def _fit(self) -> FittedCurve | None:
        return FittedCurve.of(self.curve, self.peaks)

    @cached_property
    def _span(self) -> tuple[float, float]:
        fine = self.curve.native
        half = fine.info["bin_seconds"].iloc[0] / 2
        return fine.time[0] - half, fine.time[-1] + half

    @cached_property
    def _views(self) -> pd.DataFrame:
        return self.flares.join(flare_views(self.flares, np.ptp(self._span)))

    @property
    def _name(self) -> str:
        name = str(self.curve.info["curve_id"].iloc[0])
        half = _LONGEST_NAME // 2
        return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}"

    def _overview(self) -> float:
        """The bin width of the whole curve: as many bins as a column can show, but fine enough
        to resolve the most probable flare."""
        usual = np.ptp(self._span) / _USUAL_BINS
        if self.flares.empty:
            return max(usual, self.curve.info["bin_seconds"].iloc[0])
        flare = self._views.query("is_leading").iloc[0]
        wanted = max(flare["view_bin"], min(usual, (flare["t_end"] - flare["t_start"]) / 4))
        # Wider bins suit a slow flare, but must not hide a fast one in the same curve.
        return min(wanted, max(usual, self._views["view_bin"].min()))

    def _at(self, seconds: float) -> Curves:
        if seconds not in self._binned:
            self._binned[seconds] = at_width(self.curve, seconds, _FINEST_BINS)
        return self._binned[seconds]

    def _moment(self, time: float) -> str:
        zero = self.curve.info.reindex(columns=["mjd_zero"])["mjd_zero"].astype(float).iloc[0]
        return f"MJD {zero + time / DAY:.5f}" if np.isfinite(zero) else f"{plain(round(time, 1))} s"

    def _finish(self, ax: Axes, title: str, bins: Curves, **legend: Any) -> None:
        width = float(f"{bins.info['bin_seconds'].iloc[0]:.3g}")
        set_title(ax, f"{title}, {plain(width)} s bins")
        ax.set_ylabel(rate_title(self.curve.info["unit"].iloc[0]), parse_math=False)
        if ax.get_legend_handles_labels()[0]:
            ax.legend(frameon=False, handlelength=1.4, columnspacing=1, **legend)


def _time_unit(span: float) -> tuple[str, float]:
    return next((name, seconds) for name, seconds, least in _TIME_UNITS if span >= least)


def _leave_room(ax: Axes, below: float, above: float) -> None:
    low, high = ax.get_ylim()
    ax.set_ylim(low - below * (high - low), high + above * (high - low))


def _points(ax: Axes, time: Floats, value: Floats, error: Floats) -> None:
    is_dense = len(time) > CURVE["dense_points"]
    if len(time) <= _MOST_BARS:
        # One broken line draws far quicker than `errorbar`.
        ends = np.column_stack([value - error, value + error, np.full(len(time), np.nan)])
        ax.plot(np.repeat(time, 3), ends.ravel(), color=GREY, linewidth=0.3 if is_dense else 0.5)
    ax.plot(time, value, "o", color=_DATA, markersize=1.1 if is_dense else 2, markeredgewidth=0)


def _line(ax: Axes, kind: str, time: Floats, rate: Floats) -> None:
    """Draw a line with the name and colour that it has on the site. The dashes keep the lines
    distinct in black and white."""
    trace, dashes = CURVE["traces"][kind], {"baseline": "--", "background": ":"}.get(kind, "-")
    ax.plot(time, rate, dashes, label=trace["name"], color=trace["line"]["color"], linewidth=0.9)
