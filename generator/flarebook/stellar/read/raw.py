"""What a format returns: a table with Flarebook's column names, and what its file says of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.tables import Table, Wanted
from flarebook.run.arrays import Floats, Ints
from flarebook.run.provenance import LeftOut, rows_left_out

Band = tuple[float, float]

ID_COLUMNS = ("curve_id", "obs_id", "src_num", "camera")
DAY_COLUMNS = (
    *("mjd", "bmjd", "mjd_utc", "mjd_tt", "mjd_tdb", "bjd", "bjd_tdb", "hjd", "jd"),
    *("btjd", "bkjd"),
)
_FLUX_ERRORS = ("flux_err", "flux_error", "e_flux")

ALIASES = {
    "curve_id": (),
    "obs_id": ("obsid", "observation_id"),
    "src_num": ("srcnum",),
    "camera": ("instrument",),
    "time": ("t", "times", "met", "mjd", "date", *DAY_COLUMNS[1:], "time_bin_start"),
    "timedel": ("bin_width", "bin_seconds", "dt", "time_bin_size"),
    "rate": ("net_rate", "count_rate", "countrate", "rate1", "flux", "luminosity"),
    "error": (
        *("err_rate", "count_rate_err", "countrate_err", "rate_err", "rate_error", "error1"),
        *("e_rate", *_FLUX_ERRORS, "luminosity_err", "err", "errors", "sigma", "uncertainty"),
    ),
    "counts": ("count", "cts"),
    "counts_error": ("counts_err",),
    "exposure": ("livetime", "exptime"),
    "fracexp": ("frac_exp",),
    "background": ("backv", "bgrate", "bkg_rate", "background_rate", "bkg"),
    "background_error": ("backe", "bgerr"),
    "upper_limit": (
        *("is_upper_limit", "upperlimit", "upper_limit_flag", "ul", "is_ul", "ul_flag", "ulim"),
        *("uplim", "limit", "is_limit", "l_rate", "l_flux"),
    ),
    "ecf": (),
    "energy": ("ener",),
}
SOURCE_ALIASES = {
    "obs_id": ALIASES["obs_id"],
    "src_num": ALIASES["src_num"],
    "ra": ("ra_deg", "ra_icrs", "raj2000", "ra_j2000", "sc_ra"),
    "dec": ("dec_deg", "de_icrs", "dej2000", "decj2000", "dec_j2000", "sc_dec", "de"),
    "t0": (),
    "distance": (),
    "distance_error": ("distance_err", "e_distance"),
}
_OF_CURVES = ("ra", "dec", "t0", "distance", "distance_error")


@dataclass(frozen=True)
class Options:
    """What the user chose, as `stream_batches` describes it."""

    bin_seconds: float = 500
    band_kev: Band | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    region: Path | None = None
    positions: pd.DataFrame | None = None
    needs_background: bool = False
    """Whether the user named the background, so that a fault in it stops the reading."""
    is_background: bool = False
    """Whether it is the background's file that is being read."""

    @cached_property
    def wanted(self) -> Wanted:
        of_curves = dict.fromkeys(_OF_CURVES, ()) | {"distance_error": ("distance_err",)}
        return Wanted(aliases=ALIASES | of_curves, columns=self.columns, text=ID_COLUMNS)


@dataclass
class RawCurves:
    """Bins or photons, of one curve or of those that `curve_id` tells apart.

    `table` has been named by `Options.wanted`. Its stated units and its OGIP keywords are applied
    afterwards, so a format converts nothing.
    """

    table: Table
    facts: dict[str, Any] = field(default_factory=dict)
    """What the file says of all its curves, as columns of `Curves.info`."""
    good_times: dict[int, Floats] = field(default_factory=dict)
    """Rows of start and stop in seconds, by the number of the chip. The key −1 is for all chips."""
    good_times_are_final: bool = True
    """False if the file does not say whether the table's TIMEZERO applies to them too."""
    is_optical: bool = False
    """Whether the table is known to hold fluxes from a CCD, which are not Poisson counts."""
    flags: list[str] = field(default_factory=list)
    left_out: LeftOut = field(default_factory=list)

    @property
    def source(self) -> Path | str:
        return self.table.source

    def leave_out(self, reason: str, rows: Any) -> None:
        self.left_out += rows_left_out(self.source, reason, rows)


def split(table: Table, names: list[str]) -> tuple[Ints, dict[str, np.ndarray]]:
    """Group the rows by these columns.

    Returns the group of each row, which is −1 without a `curve_id`, and each group's values.
    """
    groups: dict[str, np.ndarray] = {}
    owner: Ints = np.zeros(len(table), dtype=np.int64)
    for name in (name for name in names if name in table):
        codes, labels = _ordered_codes(table.series(name), keep_missing=name != "curve_id")
        if groups:
            pairs = np.where(owner < 0, np.nan, owner * len(labels) + codes)
            owner, used = pd.factorize(pairs, sort=True)
            earlier, picks = np.divmod(used.astype(np.int64), len(labels))
            groups = {key: known[earlier] for key, known in groups.items()} | {name: labels[picks]}
        else:
            owner, groups = codes, {name: labels}
    return owner, groups


def _ordered_codes(column: pd.Series, *, keep_missing: bool) -> tuple[Ints, np.ndarray]:
    # Only the distinct values are converted to text, which is much faster for millions of rows.
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    text = values.plain_ids(pd.Series(distinct))
    text = text.fillna("") if keep_missing else text
    labels = text.dropna().drop_duplicates().sort_values()
    if labels.str.isdigit().all():
        labels = labels.sort_values(key=lambda ids: ids.str.len(), kind="stable")
    return pd.Index(labels).get_indexer(text)[codes], labels.to_numpy(object)


def detection_ids(table: pd.DataFrame) -> pd.Series:
    """Names such as `0722360301/5`, from `src_num` and, if there is one, `obs_id`."""
    number = values.clean_text(table["src_num"])
    return values.clean_text(table["obs_id"]) + "/" + number if "obs_id" in table else number
