"""The size and style of a journal's figure, and the writing of panels to a file.

A PDF has a page for each panel. An SVG or a PNG has one panel below the other.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import ScalarFormatter

from flarebook.io.export.number_text import in_powers
from flarebook.io.writing import drafting
from flarebook.run.errors import ConfigError

Panel = Callable[[Axes], None]

_MM = 1 / 25.4
# A&A's column, which MNRAS and the AAS journals match within 5%.
_WIDTH, _HEIGHT = 88 * _MM, 66 * _MM
"""In inches."""
_DOTS_PER_INCH = 300

_RC: dict[Any, Any] = {
    **{"font.size": 7.5, "axes.titlesize": 7.5, "legend.fontsize": 6.5, "axes.linewidth": 0.6},
    **{"xtick.direction": "in", "ytick.direction": "in", "xtick.top": True, "ytick.right": True},
    **{"axes.formatter.useoffset": False, "axes.formatter.limits": (-3, 5)},
    # Journals refuse Type 3 fonts. The other two keep an SVG's text editable and its ids
    # repeatable.
    **{"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "flarebook"},
}
# The files hold no date, so that the same figure always gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
_MOST_IN_ONE_PICTURE = 50


def write_panels(panels: Iterable[Panel], path: Path) -> None:
    """Draw the panels into a file. The extension is checked first, and an existing file is
    replaced only when the new one is complete."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        cure = "End the name in .pdf, .svg or .png"
        raise ConfigError(path, "the extension names no format of figures", cure)
    with matplotlib.style.context(["default", _RC]), drafting(path) as draft:
        if kind == "pdf":
            with PdfPages(draft, metadata=_METADATA[kind]) as pages:
                for panel in panels:
                    pages.savefig(_figure([panel]))
            return
        stacked = list(islice(panels, _MOST_IN_ONE_PICTURE + 1))
        if len(stacked) > _MOST_IN_ONE_PICTURE:
            cause = f"one picture cannot hold more than {_MOST_IN_ONE_PICTURE} curves and flares"
            raise ConfigError(path, cause, "Write a .pdf, which has a page for each")
        _figure(stacked).savefig(draft, format=kind, dpi=_DOTS_PER_INCH, metadata=_METADATA[kind])


def _figure(panels: Sequence[Panel]) -> Figure:
    figure = Figure((_WIDTH, _HEIGHT * len(panels)))
    for place, panel in enumerate(panels):
        panel(_add_axes(figure, place, len(panels)))
    return figure


class _PowerFormatter(ScalarFormatter):
    """Writes 1e−12 as ×10⁻¹² in plain text. With mathtext, drawing would take half as long
    again."""

    def get_offset(self) -> str:
        return in_powers(super().get_offset().replace("−", "-")).removeprefix("1")


def _add_axes(figure: FigureBase, place: int, count: int) -> Axes:
    """The axes of one of `count` panels, from the top. Fixed margins are far quicker than a layout
    engine, and make the panels of a paper line up."""
    ax = figure.add_axes((0.165, (count - 1 - place + 0.14) / count, 0.795, 0.77 / count))
    ax.yaxis.set_major_formatter(_PowerFormatter())
    return ax


def set_title(ax: Axes, text: str) -> None:
    """The title is on the right, because a power of ten may stand on the left. It is never
    parsed as TeX."""
    ax.set_title(text, loc="right", y=1.0, pad=4, parse_math=False, usetex=False)
