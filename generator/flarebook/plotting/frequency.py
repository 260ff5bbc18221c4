"""A flare frequency distribution, from the table that `flarebook.ffd` gives."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatterSciNotation

from flarebook.io.export.number_text import with_interval
from flarebook.plotting.figures import set_title
from flarebook.site.charts.frequency import titles
from flarebook.site.colours import BLUE, GREY, ORANGE


def draw_frequency(ax: Axes, rows: pd.DataFrame, name: str) -> None:
    """Draw the distribution of one sample. The error bars and the band are 95% intervals."""
    size, size_title, rate_title = titles(rows)
    ax.set(xscale="log", yscale="log", xlabel=size_title, ylabel=rate_title)
    set_title(ax, name)
    if len(seen := rows[rows["flares_above"] > 0]):
        ax.plot(
            seen[size],
            seen["observed_rate"],
            "o",
            color=GREY,
            mfc="none",
            ms=3,
            mew=0.6,
            label="Observed",
        )
    if len(fit := rows.dropna(subset="fitted_rate")):
        index = with_interval(*fit[["index", "index_low", "index_high"]].iloc[0])
        ax.plot(fit[size], fit["fitted_rate"], color=BLUE, lw=0.9, label=f"Index {index}")
        ends = fit["fitted_rate_low"], fit["fitted_rate_high"]
        ax.fill_between(fit[size], *ends, color=BLUE, alpha=0.18, linewidth=0)
    if len(known := rows.dropna(subset="corrected_rate")):
        rate = known["corrected_rate"]
        bars = rate - known["corrected_rate_low"], known["corrected_rate_high"] - rate
        ax.errorbar(
            known[size], rate, bars, fmt="o", color=ORANGE, ms=2.5, lw=0.5, label="Corrected"
        )
    if len(limit := rows.reindex(columns=[size, "rate_limit"]).dropna()):
        ax.plot(limit[size], limit["rate_limit"], "v", color=ORANGE, label="95% upper limit")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_minor_formatter(LogFormatterSciNotation(minor_thresholds=(1, 0)))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, loc="lower left")
