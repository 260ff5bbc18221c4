"""What the outlook sees at each time of issue: only what was public by then."""

from functools import cached_property

import numpy as np
import pandas as pd

from flarebook.io.columns import Column, by_name
from flarebook.io.flags import has_flag
from flarebook.solar.archive.observations import Observations
from flarebook.solar.forecast.days import LEADS
from flarebook.solar.forecast.disk_flares import (
    RATE_INPUTS,
    RECENT_INPUTS,
    RETURNING,
    RecentFlares,
    facing,
    falls_silent,
    rate_inputs,
)
from flarebook.solar.forecast.forecaster import Forecaster
from flarebook.solar.forecast.history import HISTORY_INPUTS, HOUR
from flarebook.solar.forecast.regions_on_disk import (
    Regions,
    harp_regions,
    is_in_a_harp,
    summary_regions,
)
from flarebook.solar.forecast.spots import DAY, SPOT_INPUTS, newest_issue

SHARP_DELAY = 3 * HOUR
"""JSOC publishes a near-real-time record within about this time (Bobra et al. 2014)."""
_LEAST_FLARES = 0.005  # expected M flares, added so that a spotless Sun has a logarithm

_SUMMARY_INPUTS = by_name(
    Column("disk_spots", "Sunspots on the disk", "The log of 1 plus the summary's count of spots."),
    Column(
        "regions_flares",
        "Flares expected of the regions",
        "The log of the M flares that the regions' forecasts expect, less those that will set.",
    ),
)
_SHARP_INPUTS = by_name(
    Column("has_sharp", "SHARP records", "1 if any region has a SHARP record of the last day."),
    Column("sharp_update", "News in SHARP records", "What they add to the log of expected flares."),
)
DISK_INPUTS = RECENT_INPUTS | RATE_INPUTS | by_name(RETURNING) | _SUMMARY_INPUTS | _SHARP_INPUTS
_WITHOUT_SHARP = {
    "summary,flares": [*RECENT_INPUTS, *RATE_INPUTS, RETURNING.name, *_SUMMARY_INPUTS],
    "flares": [*RECENT_INPUTS, *RATE_INPUTS],
    "summary": [*RATE_INPUTS, *_SUMMARY_INPUTS],
    "climate": [*RATE_INPUTS],
}
MODELS = {
    prefix + name: [*inputs, *further]
    for name, inputs in _WITHOUT_SHARP.items()
    for prefix, further in (("sharp,", _SHARP_INPUTS), ("", ()))
}
"""Each model's inputs, by the sources that it needs. A forecast takes the first that it can."""


class DiskData:
    """All that the observations say at these times of issue, before any model is applied."""

    def __init__(self, seen: Observations, issues: pd.Series) -> None:
        self.issues, self.listed = issues, seen.of_disk
        self.seen = seen
        self._flares = RecentFlares(self.listed, issues, seen.summaries)
        self._plain, self._rates = self._flares.inputs(), rate_inputs(self.listed, issues)
        none = pd.Series(pd.NaT, issues.index, dtype=issues.dtype)
        newest = newest_issue(issues, seen.summaries) if seen.summaries else none
        is_doubtful = newest.isna() & falls_silent(self.listed, issues)
        # The spotless days after a table's last row are only inferred.
        stated = newest.clip(upper=seen.summaries.last_stated) if seen.summaries else none
        self.has_old_summary = issues - stated > DAY
        self.has = pd.DataFrame(
            {
                "sharp": issues.isin(self._harps.rows["time"] if self._harps else []),
                "summary": newest.notna(),
                "flares": self._plain.notna().any(axis="columns") & ~is_doubtful,
                "climate": self._rates.notna().any(axis="columns"),
            }
        )

    def can_use(self, model: str) -> pd.Series:
        return self.has[model.split(",")].all(axis="columns")

    def can_teach(self, model: str) -> pd.Series:
        """Days without SHARP records teach the other weights of a model that uses them."""
        return self.can_use(model.removeprefix("sharp,"))

    def inputs(self, model: str, regions: Forecaster) -> dict[int, pd.DataFrame]:
        """For each lead, what a model sees: no source but its own."""
        has_regions = "sharp" in model or "summary" in model
        expected = self._expected_flares(model, regions) if has_regions else {}
        tables = {}
        for lead in LEADS:
            flares = self._of_lead[lead] if "summary,flares" in model else self._plain
            table = flares.join(self._rates).assign(
                disk_spots=self._spots, **expected.get(lead, {})
            )
            tables[lead] = table[MODELS[model]]
        return tables

    @cached_property
    def _of_lead(self) -> dict[int, pd.DataFrame]:
        return {n: self._flares.inputs(n).join(self._flares.returning(n)) for n in LEADS}

    @cached_property
    def _groups(self) -> Regions | None:
        if not (summaries := self.seen.summaries):
            return None
        return summary_regions(self.issues, summaries, self.seen.listed)

    @cached_property
    def _harps(self) -> Regions | None:
        if not (archive := self.seen.archive):
            return None
        rows, inputs = harp_regions(self.issues, archive, self.seen.summaries, delay=SHARP_DELAY)
        is_usable = inputs[list(archive.predictors)].notna().any(axis="columns")
        # A HARP whose regions are unknown would be counted again among those of the summary.
        is_usable &= ~has_flag(rows, "unmapped") | (self.seen.summaries is None)
        return Regions(rows[is_usable], inputs[is_usable])

    @cached_property
    def _spots(self) -> pd.Series:
        if not self._groups:
            return pd.Series(np.nan, self.issues.index)
        counts, times = self._groups.inputs["spot_count"], self._groups.rows["time"]
        return np.log1p(self._by_issue(counts.groupby(times).sum(skipna=False)))

    def _expected_flares(self, model: str, regions: Forecaster) -> dict[int, dict[str, pd.Series]]:
        sources = {"flares": HISTORY_INPUTS, "summary": tuple(SPOT_INPUTS)}
        hidden = [
            name for source, names in sources.items() if source not in model for name in names
        ]
        groups = _with_rates(self._groups if "summary" in model else None, regions, hidden)
        harps = _with_rates(self._harps if "sharp" in model else None, regions, hidden)
        updated = pd.concat([harps, groups[~is_in_a_harp(groups, harps)]]) if len(harps) else groups
        has_sharp = self.has["sharp"].astype(float)
        expected = {}
        for lead in LEADS:
            before, after = (self._log_total(rows, lead) for rows in (groups, updated))
            expected[lead] = {
                "regions_flares": before,
                "has_sharp": has_sharp,
                "sharp_update": (after - before) * has_sharp,
            }
        return expected

    def _log_total(self, rows: pd.DataFrame, lead: int) -> pd.Series:
        lon, lat = (rows[name].to_numpy(float) for name in ("lon", "lat"))
        seen = rows["rate"].astype(float) * np.nan_to_num(facing(lon, lat, lead), nan=1)
        # HARPs that share a NOAA number are trained on the same flares, so they count once.
        totals = seen.groupby([rows["time"], rows["group"]]).max().groupby(level=0).sum()
        return np.log(self._by_issue(totals) + _LEAST_FLARES)

    def _by_issue(self, values: pd.Series) -> pd.Series:
        return values.reindex(self.issues, fill_value=0).set_axis(self.issues.index).astype(float)


def _with_rates(regions: Regions | None, model: Forecaster, hidden: list[str]) -> pd.DataFrame:
    """The regions' rows, with the `rate` of M flares in a day that each one's chance implies."""
    if regions is None:
        return pd.DataFrame(columns=["time", "noaa_ars", "group", "lat", "lon", "rate"])
    chance = model.probability(regions.inputs.drop(columns=hidden, errors="ignore"), "m1")
    return regions.rows.assign(rate=-np.log1p(-chance))
