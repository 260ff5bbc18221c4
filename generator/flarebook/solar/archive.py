"""From a configuration's files to one labelled table of active regions through time."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Archive:
    rows: pd.DataFrame
    """One row for each HARP and time, in that order, with a plain range as its index.

    `harpnum`; `time` (UTC); `record_time` (the record's own clock, for cadence and midnight);
    `noaa_ars` (text, `11429,11430` or empty); `group` (equal for HARPs that share a NOAA number);
    the raw predictors; `observed_<target>` (nullable boolean); `flags` (names, comma-separated).
    A ready table without regions lacks `harpnum`, `noaa_ars` and `group`, and one without times
    lacks `time` and `record_time`.
    """
    predictors: tuple[str, ...]
    flares: pd.DataFrame
    """One row for each flare and HARP: `harpnum`, `start`, `peak`, `end`, `goes_class`, `flux`."""
    all_flares: pd.DataFrame
    """Every flare of the rows' period, once: `start`, `peak`, `end`, `goes_class`, `flux` (W/m²),
    `noaa_ar`, `lat`, `lon`, `assigned`, and `assigned_by` (`number`, `position` or empty)."""
    coverage: pd.DataFrame
    """When the lists were watching: `start`, `end`, and `min_flux`, the least that they record.

    Empty without a flare list. Ask it through `labels.is_covered`.
    """
    flux_scale: str | None
    """`operational` (as GOES 8–15 reported) or `true` (GOES 16 on); None without a flare list."""
    simulated: bool
    """Whether the files say that they are simulated."""
