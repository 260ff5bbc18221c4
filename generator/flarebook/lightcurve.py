"""One light curve in Python: its bins, its flares, its explanation and its plots."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity, bin_width, number_in
from flarebook.io.files import Tables, TableSource
from flarebook.run.arrays import Floats
from flarebook.run.errors import ConfigError, InputError, wrong_type
from flarebook.run.provenance import LeftOut, announce
from flarebook.site.charts.curve import Marks, with_flares
from flarebook.site.charts.kit import Chart, plain
from flarebook.site.charts.waterfall import shap_table, waterfall
from flarebook.stellar import pipeline
from flarebook.stellar.curves import Curves
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY, FlareModel
from flarebook.stellar.pipeline import chosen_model
from flarebook.stellar.read import limits
from flarebook.stellar.read.bad_times import between
from flarebook.stellar.read.intervals import on_clock, read_good_times
from flarebook.stellar.read.raw import Band
from flarebook.stellar.read.reading import Reading
from flarebook.stellar.read.rebin import joined
from flarebook.stellar.search.drawing import at_width, checked_width
from flarebook.stellar.search.fitted_curve import FittedCurve, bin_widths

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.axes import Axes
    from plotly.graph_objects import Figure

_IDS_NAMED = 5
_MICROSECOND = 1e-6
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


@checks_types
def read(
    source: Tables,
    curve_id: str | int | None = None,
    *,
    model: FlareModel | Path | str | None = None,
    threshold: float = CANDIDATE_PROBABILITY,
    bin_seconds: float | Quantity = 500,
    band_kev: Band | Quantity | None = None,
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
    """One light curve, as `read` returns it.

    It holds the measured bins in order of time, and `len(curve)` is their number. They are the
    input's own bins, or for an event list, bins of the `bin_seconds` given to `read`. The arrays
    are read-only numpy arrays, and `to_table` gives them with units.

    `cut`, `rebin` and a slice of bins, such as `curve[10:50]`, each return a new curve. `left_out`
    lists the rows that reading left out, with the reasons.
    """

    _curve: Curves
    model: FlareModel
    threshold: float
    left_out: LeftOut

    def __repr__(self) -> str:
        return f"<LightCurve {self.info['curve_id']!r}: {len(self):,} bins>"

    def __len__(self) -> int:
        return len(self._bins.time)

    def __getitem__(self, bins: slice) -> LightCurve:
        if not isinstance(bins, slice) or bins.step not in (None, 1):
            raise wrong_type("index", bins, "a slice without a step, as in curve[10:50]")
        if not len(time := self.time[bins]):
            raise ConfigError("index", "the slice holds no bin", f"Choose among {len(self):,} bins")
        # Photons are cut at the edges of the bins. A bin is kept if its centre is.
        margin = self._bin_width / 2 if self._curve.has_events[0] else _MICROSECOND
        return self.cut(time[0] - margin, time[-1] + margin)

    @property
    def time(self) -> Floats:
        """The centre of each bin, in seconds of the input's own time."""
        return _read_only(self._bins.time)

    @property
    def rate(self) -> Floats:
        """The count rate, flux or luminosity in each bin, in `unit`."""
        return _read_only(self._bins.rate)

    @property
    def error(self) -> Floats:
        """The 1σ error of `rate`. A bin without counts has the error of one count."""
        return _read_only(self._bins.error)

    @property
    def exposure(self) -> Floats:
        """The seconds of exposure in each bin."""
        return _read_only(self._bins.exposure)

    @property
    def counts(self) -> Floats:
        """The counts in each bin, or NaN if they are not known."""
        return _read_only(self._bins.counts)

    @property
    def background(self) -> Floats:
        """The background in each bin, in `unit`, or NaN if it is not known."""
        return _read_only(self._bins.background)

    @property
    def unit(self) -> str:
        """The unit of `rate`, such as `count/s`. It is empty if the input states none."""
        return str(self.info["unit"])

    @property
    def info(self) -> pd.Series:
        """What else is known, such as `curve_id`, `ra`, `dec` and `mjd_zero` (of time 0)."""
        return self._curve.info.iloc[0].dropna().rename(None)

    def cut(
        self, start: float | Quantity | None = None, stop: float | Quantity | None = None
    ) -> LightCurve:
        """The part between two times. Photons are cut exactly, and a bin is kept if its centre is.

        Args:
            start: In the seconds of `time`, or a quantity, or an astropy `Time`. Default: the
                start of the curve.
            stop: Likewise. Default: the end of the curve.
        """
        first = -np.inf if start is None else self._own_time(start, "start")
        last = np.inf if stop is None else self._own_time(stop, "stop")
        if not first < last:
            raise ConfigError("stop", "it is not after `start`", "Give the earlier time first")
        part = between(self._measured, first, last)
        if not part.n_bins[0]:
            cause = f"the curve has no data from {first:.10g} to {last:.10g} s"
            cure = f"Give times between {self.time[0]:.10g} and {self.time[-1]:.10g} s"
            raise ConfigError("start", cause, cure)
        return replace(self, _curve=part)

    def rebin(self, bin_seconds: float | Quantity) -> LightCurve:
        """The curve in wider bins. Counts and exposure are kept.

        Only whole bins are joined, so the new width is the nearest multiple of the old one. An
        event list can take any width. The new curve is searched for flares in its new bins, so a
        brief flare is found more easily before rebinning.

        Args:
            bin_seconds: The new width, in seconds or as a quantity.
        """
        width, curve = bin_width(bin_seconds), self._measured
        if curve.has_events[0]:
            limits.check_bins(
                float(np.ptp(self.time)) / width, self.info["curve_id"], "bin_seconds"
            )
        elif (factor := round(width / self._bin_width)) < 1:
            cause = f"the curve's own bins of {self._bin_width:g} s cannot be divided"
            raise ConfigError("bin_seconds", cause, "Give a wider bin")
        else:
            width = factor * self._bin_width
        bins = replace(at_width(curve, width, most_bins=sys.maxsize), unjoined=None, events=None)
        coarse = joined(bins, self.info["bin_seconds"])
        return replace(self, _curve=replace(coarse, edits=curve.edits))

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
        self,
        bin_seconds: float | Quantity | None = None,
        *,
        ax: Axes | None = None,
        flare: int | None = None,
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

    def to_table(self, bin_seconds: float | Quantity | None = None) -> Table:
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
    def _bins(self) -> Curves:
        return self._curve.native

    @property
    def _bin_width(self) -> float:
        return float(self._bins.info["bin_seconds"].iat[0])

    @property
    def _measured(self) -> Curves:
        if not len(self):
            raise self._unusable("it has no bins")
        return self._curve

    def _own_time(self, given: Quantity, argument: str) -> float:
        """Seconds on the curve's own clock."""
        if not hasattr(given, "mjd"):
            return number_in("s", given, argument)
        from astropy.table import Table

        dates = read_good_times(Table(dict.fromkeys(["start", "stop"], given.reshape(1))))
        if np.isnan(seconds := on_clock(dates, self.info)[0, 0]):
            raise ConfigError(argument, "the curve has no dates", "Give seconds, as in `time`")
        return float(seconds)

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


def _read_only(values: Floats) -> Floats:
    """A change in place would not reach the results that the curve has computed already."""
    view = values.view()
    view.flags.writeable = False
    return view


def _position(ids: pd.Series, wanted: str | int | None, source: Path | str) -> int:
    found = np.flatnonzero(ids.notna() if wanted is None else ids == str(wanted))
    if len(found) == 1:
        return int(found[0])
    cause = f"it holds {len(ids):,} curves" if wanted is None else f"it has no curve {wanted}"
    named = ", ".join(ids.head(_IDS_NAMED)) + (", ..." if len(ids) > _IDS_NAMED else "")
    raise InputError(source, cause, f"Give one of these as curve_id: {named}")
