"""One light curve in a notebook: it scores, explains and plots itself."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from flarebook.io.files import Tables, TableSource
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.provenance import LeftOut, announce
from flarebook.site.charts.curve import Marks, with_flares
from flarebook.site.charts.kit import Chart, plain
from flarebook.site.charts.waterfall import shap_table, waterfall
from flarebook.stellar import pipeline
from flarebook.stellar.curves import Curves
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY, FlareModel
from flarebook.stellar.read.raw import Band
from flarebook.stellar.read.reading import Reading
from flarebook.stellar.score import chosen_model
from flarebook.stellar.search.drawing import at_width, checked_width
from flarebook.stellar.search.fitted_curve import FittedCurve, bin_widths

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.axes import Axes
    from plotly.graph_objects import Figure

_IDS_NAMED = 5
_TITLE_LETTERS, _TITLE_LINE_PIXELS = 80, 18
# OGIP's names, which FITS keeps and every X-ray tool knows.
_KEYWORDS = {
    "mjd_zero": "MJDREF",
    "time_scale": "TIMESYS",
    "ra": "SRC_RA",
    "dec": "SRC_DEC",
    "mission": "TELESCOP",
    "obs_id": "OBS_ID",
}


def read(
    source: Tables,
    curve_id: str | int | None = None,
    *,
    model: FlareModel | Path | str | None = None,
    threshold: float = CANDIDATE_PROBABILITY,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    background: TableSource | None = None,
    gti: TableSource | None = None,
    edits: Tables = (),
) -> LightCurve:
    """Read one light curve, as a `LightCurve`.

    Args:
        source: A file, an astropy table or time series, a data frame, or a Stingray light curve
            or event list. Several files of one source's XMM-Newton cameras are merged.
        curve_id: Which curve to take, if the source holds several.
        model: As for `score`.
        threshold: As for `score`.
        bin_seconds: As for `features`.
        band_kev: As for `features`.
        columns: As for `features`.
        sources: As for `features`.
        region: As for `features`.
        background: As for `features`.
        gti: As for `features`.
        edits: As for `flares`.

    >>> import flarebook
    >>> from astropy import units as u
    >>> from astropy.table import QTable
    >>> counts = [9, 11, 10, 8, 95, 60, 35, 22, 14, 12, 9, 10, 11, 9, 10]
    >>> table = QTable({"time": range(0, 150, 10) * u.min, "counts": counts})
    >>> curve = flarebook.read(table)
    >>> bool(curve.score()["candidate"]), len(curve.flares())
    (True, 1)
    """
    reading = Reading(bin_seconds, band_kev, columns, sources, region, background, gti, edits)
    curves, left_out = reading.whole(source)
    name = source if isinstance(source, Path | str) else "source"
    chosen = curves.take([_position(curves.info["curve_id"], curve_id, name)])
    announce(left_out)
    return LightCurve(chosen, chosen_model(model), pipeline.checked(threshold), left_out)


@dataclass(frozen=True, eq=False, repr=False)
class LightCurve:
    """What `read` gives. Its answers are those of `flarebook.score` and `flarebook.flares`.

    `info` holds what is known of it, such as its unit and position, and `left_out` lists the rows
    that reading set aside, with the reasons.
    """

    _curve: Curves
    model: FlareModel
    threshold: float
    left_out: LeftOut

    def __repr__(self) -> str:
        return f"<LightCurve {self.info['curve_id']!r}: {self._curve.native.n_bins[0]:,} bins>"

    @property
    def info(self) -> pd.Series:
        return self._curve.info.iloc[0].dropna().rename(None)

    def score(self) -> pd.Series:
        """Its `probability`, `candidate`, `variable`, `reasons`, `summary` and `flags`."""
        return self._score.copy()

    def flares(self, *, all: bool = False, peaks: bool = False) -> pd.DataFrame:
        """Its flares, one row each. `flarebook.to_table` adds their units.

        Args:
            all: As for `flarebook.flares`.
            peaks: As for `flarebook.flares`.
        """
        part = pipeline.flare_part(self._batch, self.threshold, all=all, peaks=peaks)
        return pipeline.joined([part])

    def explain(self) -> pd.DataFrame:
        """The SHAP values of its most probable excess: `feature`, `label`, `value` and `shap`.

        The base value comes first, then the largest. `shap` sums to the probability's log-odds.
        `usual_low`, `usual_median` and `usual_high` are the 10th, 50th and 90th percentiles among
        the flares that the model learned from. A model of an earlier release has none.
        """
        return shap_table(*self._shap_and_features, self.model.usual)

    def waterfall(self) -> Figure:
        """Its SHAP values as a Plotly figure, from the base value to the log-odds."""
        return self._figure(waterfall(*self._shap_and_features, self.model.usual))

    def plot(
        self, bin_seconds: float | None = None, *, ax: Axes | None = None, flare: int | None = None
    ) -> Figure | Axes:
        """A Plotly figure of its bins, flares, deciding excess, quiescent level and background.

        Args:
            bin_seconds: The width of the bins drawn. Default: one that shows the leading flare.
            ax: Draw on these matplotlib axes instead, as `flarebook.plot` does, and return them.
            flare: With `ax`, draw only the flare of this number, with its fit. The residuals take
                the lower part of the axes.
        """
        if not self._curve.n_bins[0]:
            raise self._unusable("it has no bins to draw")
        if ax is not None:
            return self._drawn_on(ax, flare, checked_width(bin_seconds))
        if flare is not None:
            raise ConfigError("flare", "one flare is drawn only with matplotlib", "Give `ax` too")
        deciding = self._batch.classified.deciding[["t_start", "t_end"]].to_numpy().tolist()
        span = tuple(deciding[0]) if deciding and self.model.judges_flares else None
        marks = Marks(self.flares(), self.flares(peaks=True), span)
        return self._figure(with_flares(self._curve, marks, checked_width(bin_seconds)))

    def to_table(self, bin_seconds: float | None = None) -> Table:
        """Its bins as an astropy table with units, which `flarebook.read` takes back.

        `baseline` is the quiescent level. `model` is that plus the fitted peaks of the listed
        flares, averaged over each bin. A curve that is too short to search has neither.

        Args:
            bin_seconds: The width of the bins. Default: the input's own, or for an event list
                the `bin_seconds` of `read`.
        """
        from astropy.table import Table

        from flarebook.io.export.units import parsed

        width = checked_width(bin_seconds)
        bins = self._curve.native if width is None else at_width(self._curve, width)
        rate = parsed(self.info["unit"]) if self.info["unit"] else None
        units = {"time": "s", "rate": rate, "error": rate, "exposure": "s"}
        units |= {"counts": "count", "background": rate}
        known = [name for name in units if name == "time" or np.isfinite(getattr(bins, name)).any()]
        values = {name: getattr(bins, name) for name in known}
        if fit := FittedCurve.of(self._curve, self.flares(peaks=True)):
            values["baseline"] = fit.baseline(bins.time)
            values["model"] = fit.model(bins.time, bin_widths(bins))
        return Table(
            values,
            units={name: units.get(name, rate) for name in values},
            meta={
                _KEYWORDS[name]: value
                for name, value in self._curve.info.dropna(axis=1).to_dict("records")[0].items()
                if name in _KEYWORDS
            },
        )

    @cached_property
    def _batch(self) -> pipeline.Batch:
        return pipeline.classified_batch(self._curve, self.model)

    @cached_property
    def _score(self) -> pd.Series:
        part = pipeline.score_part(self._batch, self.threshold)
        return pipeline.joined([part]).iloc[0].rename(None)

    @cached_property
    def _shap_and_features(self) -> tuple[pd.Series, pd.Series]:
        if pd.isna(self._score["probability"]):
            raise self._unusable("it has no probability to explain")
        classified = self._batch.classified
        return classified.shap.iloc[0], classified.inputs.iloc[0]

    def _drawn_on(self, ax: Axes, flare: int | None, width: float | None) -> Axes:
        from flarebook.plotting.curves import CurveFigures

        figures = CurveFigures(self._curve, self.flares(), self.flares(peaks=True), width)
        if flare is None:
            figures.draw_curve(ax)
        elif flare in figures.flares["flare_number"].tolist():
            figures.draw_flare(ax, flare)
        else:
            raise ConfigError("flare", f"the curve has no flare {flare}", "Give a `flare_number`")
        return ax

    def _figure(self, chart: Chart) -> Figure:
        from plotly.graph_objects import Figure

        figure = Figure(chart.traces, chart.layout)
        summary = textwrap.wrap(
            self._score.dropna().get("summary", ""), _TITLE_LETTERS, break_on_hyphens=False
        )
        lines = [f"<b>{plain(self.info['curve_id'])}</b>", *map(plain, summary)]
        title = {"text": "<br>".join(lines), "font": {"size": 13}, "x": 0.02, "yanchor": "top"}
        top = 30 + _TITLE_LINE_PIXELS * len(lines)
        height = chart.height + top + 40
        return figure.update_layout(
            template="plotly_white",
            title=title | {"y": 1 - 20 / height},
            height=height,
            margin_t=top,
        )

    def _unusable(self, cause: str) -> InputError:
        cure = f"The manual's Columns page explains its flags: {self._score['flags']}"
        return InputError(self.info["curve_id"], cause, cure)


def _position(ids: pd.Series, wanted: str | int | None, source: Path | str) -> int:
    found = np.flatnonzero(ids.notna() if wanted is None else ids == str(wanted))
    if len(found) == 1:
        return int(found[0])
    cause = f"it holds {len(ids):,} curves" if wanted is None else f"it has no curve {wanted}"
    named = ", ".join(ids.head(_IDS_NAMED)) + (", ..." if len(ids) > _IDS_NAMED else "")
    raise InputError(source, cause, f"Give one of these as curve_id: {named}")
