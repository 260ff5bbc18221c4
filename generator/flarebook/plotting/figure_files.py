"""Panels as a file: a page each in a PDF, and one below the other in an SVG or a PNG."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from flarebook.io.writing import drafting
from flarebook.plotting.style import DOTS_PER_INCH, HEIGHT, RC, WIDTH, add_axes
from flarebook.run.errors import ConfigError

Panel = Callable[[Axes], None]

# Without a date, equal figures make equal files.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
_MOST_IN_ONE_PICTURE = 50


def write_panels(panels: Iterable[Panel], path: Path) -> None:
    """The name is checked before the first panel is made, and the file is replaced only whole."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        cure = "End the name in .pdf, .svg or .png"
        raise ConfigError(path, "the extension names no format of figures", cure)
    with matplotlib.style.context(["default", RC]), drafting(path) as draft:
        if kind == "pdf":
            with PdfPages(draft, metadata=_METADATA[kind]) as pages:
                for panel in panels:
                    pages.savefig(_figure([panel]))
            return
        stacked = list(islice(panels, _MOST_IN_ONE_PICTURE + 1))
        if len(stacked) > _MOST_IN_ONE_PICTURE:
            cause = f"one picture cannot hold more than {_MOST_IN_ONE_PICTURE} curves and flares"
            raise ConfigError(path, cause, "Write a .pdf, which has a page for each")
        _figure(stacked).savefig(draft, format=kind, dpi=DOTS_PER_INCH, metadata=_METADATA[kind])


def _figure(panels: Sequence[Panel]) -> Figure:
    figure = Figure((WIDTH, HEIGHT * len(panels)))
    for place, panel in enumerate(panels):
        panel(add_axes(figure, place, len(panels)))
    return figure
