"""What the models of the whole disk see at each time of issue: only what was public by then."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from flarebook.io.columns import Column, by_name
from flarebook.io.flags import has_flag
from flarebook.run.arrays import Bools
from flarebook.solar.archive.gaps import has_long_silence, has_stopped
from flarebook.solar.archive.observations import Observations
from flarebook.solar.flags import LIMB_DEGREES
from flarebook.solar.forecast.days import LEADS, days_to_noon
from flarebook.solar.forecast.disk_flares import (
    RATE_INPUTS,
    RECENT_INPUTS,
    RETURNING,
    RecentFlares,
    rate_inputs,
    visible_share,
)
from flarebook.solar.forecast.forecaster import Forecaster
from flarebook.solar.forecast.history import HISTORY_INPUTS, HOUR
from flarebook.solar.forecast.regions_on_disk import (
    Regions,
    harp_regions,
    is_in_a_harp,
    summary_regions,
)
from flarebook.solar.forecast.spots import (
    DAY,
    SPOT_INPUTS,
    longitude_after,
    newest_issue,
    spot_groups,
)

SHARP_DELAY = 3 * HOUR
"""JSOC publishes a near-real-time record within about this time (Bobra et al. 2014)."""
LIMB_REGIONS = "limb_regions"
"""The log of the share of `regions_flares` that is expected of regions at the limb."""
# With no sunspot group large enough for a C flare a day (in millionths), a silence is believed. In
# 2011 to 2019 that left 0.4% of the hours in doubt. 78% of the M flares came with such a group.
_CALM_AREA = 270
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


def has_unexplained_silence(observations: Observations, issues: pd.Series) -> Bools:
    """Whether the flare list has a long silence that the newest summary does not explain."""
    is_silent = has_long_silence(observations.listed, issues)
    if observations.summaries is None:
        return is_silent
    largest = spot_groups(observations.summaries).groupby("issued")["area"].max()
    newest = newest_issue(issues, observations.summaries)
    is_calm = newest.notna() & ~newest.isin(largest.index[~(largest < _CALM_AREA)])
    return is_silent & ~is_calm.to_numpy()


class DiskData:
    """The inputs of the disk's models at these times of issue, and which sources each time has."""

    def __init__(self, observations: Observations, issues: pd.Series) -> None:
        self.issues, self.listed = issues, observations.of_disk
        self.observations = observations
        self.flares = RecentFlares(self.listed, issues, observations.summaries)
        self._by_days_ahead: dict[float, pd.DataFrame] = {}
        self._plain, self._rates = self.flares.inputs(), rate_inputs(self.listed, issues)
        none = pd.Series(pd.NaT, issues.index, dtype=issues.dtype)
        newest = newest_issue(issues, observations.summaries) if observations.summaries else none
        is_doubtful = newest.isna() & has_stopped(self.listed, issues)
        # The spotless days after a table's last row are only inferred.
        stated = (
            newest.clip(upper=observations.summaries.last_stated)
            if observations.summaries
            else none
        )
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

    def can_train(self, model: str) -> pd.Series:
        """A model that uses SHARP records is also trained on the days without any."""
        return self.can_use(model.removeprefix("sharp,"))

    def inputs(self, model: str, regions: Forecaster) -> dict[int, pd.DataFrame]:
        """For each lead of the outlook, what a model sees: no source but its own."""
        tables = self.inputs_ahead(model, regions, [*map(days_to_noon, LEADS)])
        return {lead: table[MODELS[model]] for lead, table in zip(LEADS, tables, strict=True)}

    def inputs_ahead(
        self, model: str, regions: Forecaster, days_ahead: Sequence[float]
    ) -> list[pd.DataFrame]:
        """A model's inputs and some more, for windows whose middle is that many days away."""
        has_regions = "sharp" in model or "summary" in model
        expected = self._expected_flares(model, regions, days_ahead) if has_regions else {}
        tables = []
        for days in days_ahead:
            flares = self._ahead(days) if "summary,flares" in model else self._plain
            table = flares.join(self._rates).assign(disk_spots=self._spots)
            tables.append(table.assign(**expected.get(days, {})))
        return tables

    def _ahead(self, days: float) -> pd.DataFrame:
        if days not in self._by_days_ahead:
            self._by_days_ahead[days] = self.flares.inputs(days).join(self.flares.returning(days))
        return self._by_days_ahead[days]

    @cached_property
    def groups(self) -> Regions | None:
        if not (summaries := self.observations.summaries):
            return None
        return summary_regions(self.issues, summaries, self.observations.listed)

    @cached_property
    def _harps(self) -> Regions | None:
        if not (archive := self.observations.archive):
            return None
        rows, inputs = harp_regions(
            self.issues, archive, self.observations.summaries, delay=SHARP_DELAY
        )
        is_usable = inputs[list(archive.predictors)].notna().any(axis="columns")
        # A HARP whose regions are unknown would be counted again among those of the summary.
        is_usable &= ~has_flag(rows, "unmapped") | (self.observations.summaries is None)
        return Regions(rows[is_usable], inputs[is_usable])

    @cached_property
    def _spots(self) -> pd.Series:
        if not self.groups:
            return pd.Series(np.nan, self.issues.index)
        counts, times = self.groups.inputs["spot_count"], self.groups.rows["time"]
        return np.log1p(self._by_issue(counts.groupby(times).sum(skipna=False)))

    def _expected_flares(
        self, model: str, regions: Forecaster, days_ahead: Sequence[float]
    ) -> dict[float, dict[str, pd.Series]]:
        sources = {"flares": HISTORY_INPUTS, "summary": tuple(SPOT_INPUTS)}
        hidden = [
            name for source, names in sources.items() if source not in model for name in names
        ]
        groups = _with_rates(self.groups if "summary" in model else None, regions, hidden)
        harps = _with_rates(self._harps if "sharp" in model else None, regions, hidden)
        updated = pd.concat([harps, groups[~is_in_a_harp(groups, harps)]]) if len(harps) else groups
        has_sharp = self.has["sharp"].astype(float)
        expected = {}
        for days in days_ahead:
            before, after = (self._log_total(rows, days) for rows in (groups, updated))
            turned = longitude_after(groups[["lon", "lat"]].astype(float), days * DAY)
            expected[days] = {
                "regions_flares": before,
                LIMB_REGIONS: self._log_total(groups[np.abs(turned) > LIMB_DEGREES], days) - before,
                "has_sharp": has_sharp,
                "sharp_update": (after - before) * has_sharp,
            }
        return expected

    def _log_total(self, rows: pd.DataFrame, days: float) -> pd.Series:
        lon, lat = (rows[name].to_numpy(float) for name in ("lon", "lat"))
        rates = rows["rate"].astype(float) * np.nan_to_num(visible_share(lon, lat, days), nan=1)
        # HARPs that share a NOAA number are trained on the same flares, so they count once.
        totals = rates.groupby([rows["time"], rows["group"]]).max().groupby(level=0).sum()
        return np.log(self._by_issue(totals) + _LEAST_FLARES)

    def _by_issue(self, values: pd.Series) -> pd.Series:
        return values.reindex(self.issues, fill_value=0).set_axis(self.issues.index).astype(float)


def _with_rates(regions: Regions | None, model: Forecaster, hidden: list[str]) -> pd.DataFrame:
    """The regions' rows, with the expected M flares in a day: `rate` = −ln(1 − p)."""
    if regions is None:
        return pd.DataFrame(columns=["time", "noaa_ars", "group", "lat", "lon", "rate"])
    chance = model.probability(regions.inputs.drop(columns=hidden, errors="ignore"), "m1")
    return regions.rows.assign(rate=-np.log1p(-chance))
