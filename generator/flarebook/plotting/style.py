"""The size and the style of a figure in a journal."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import ScalarFormatter

from flarebook.io.export.number_text import in_powers

_MM = 1 / 25.4
# A&A's column, which MNRAS and the AAS journals match within 5%.
WIDTH, HEIGHT = 88 * _MM, 66 * _MM
"""In inches."""
DOTS_PER_INCH = 300

RC: dict[Any, Any] = {
    **{"font.size": 7.5, "axes.titlesize": 7.5, "legend.fontsize": 6.5, "axes.linewidth": 0.6},
    **{"xtick.direction": "in", "ytick.direction": "in", "xtick.top": True, "ytick.right": True},
    **{"axes.formatter.useoffset": False, "axes.formatter.limits": (-3, 5)},
    # Journals refuse Type 3 fonts. Text stays text, and equal figures make equal files.
    **{"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "flarebook"},
}


class _PowerFormatter(ScalarFormatter):
    """Writes ×10⁻¹² for 1e−12 without matplotlib's formulas, which take a third of the time."""

    def get_offset(self) -> str:
        return in_powers(super().get_offset().replace("−", "-")).removeprefix("1")


def add_axes(figure: FigureBase, place: int, count: int) -> Axes:
    """The axes of one of `count` panels, from the top. Fixed margins are far quicker than a layout
    engine, and make the panels of a paper line up."""
    ax = figure.add_axes((0.165, (count - 1 - place + 0.14) / count, 0.81, 0.77 / count))
    ax.yaxis.set_major_formatter(_PowerFormatter())
    return ax


def set_title(ax: Axes, text: str) -> None:
    """On the right, since a power of ten may stand on the left. A name is never read as TeX."""
    ax.set_title(text, loc="right", y=1.0, pad=4, parse_math=False, usetex=False)
