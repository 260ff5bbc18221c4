"""The current forecast, and replays of it."""

from pathlib import Path

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity, number_in
from flarebook.io.files import PathLike, Tables
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.progress import log as messages
from flarebook.run.provenance import refuse_skipped, reported
from flarebook.solar.forecast.disk_inputs import SHARP_DELAY
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.forecast.issue import DISK, Models, issue_forecasts
from flarebook.solar.forecast.regions import check_use
from flarebook.solar.goes import CLASS_MEANING
from flarebook.solar.service import clock
from flarebook.solar.service.clock import Moment, as_moment
from flarebook.solar.service.health import faults_in_words, health_at, is_degraded, with_health
from flarebook.solar.service.inputs import Inputs, read_inputs
from flarebook.solar.service.log import add_to_log

MOST_ISSUES = 300_000
"""In one replay: every hour of 34 years."""
_ISSUES_AT_ONCE = 10_000  # which bounds the memory that a replay takes
_FACTS = {"window": "`window_hours` from `issued`", "flux_scale": CLASS_MEANING}


@checks_types
def now(
    flares: Tables,
    summaries: Tables | None = None,
    sharp: Tables | None = None,
    *,
    at: Moment | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
    every_hours: float | Quantity | None = None,
    log: PathLike | None = None,
    model: PathLike | None = None,
    regions: Tables | None = None,
    columns: dict[str, str] | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """The chance of a flare in the next 6, 12 and 24 hours, for the whole disk and each region.

    A forecast uses only what was public at its time of issue. If an input is stale or cannot be
    read, the forecast does without what is missing, a warning is logged, and every row is flagged.

    Args:
        flares: GOES event lists. A week of them is enough, and four months are best.
        summaries: Solar Region Summaries.
        sharp: SHARP records. With `at` or `start`, each counts from three hours after its time.
        at: The time of issue, in UTC unless it has a zone. Default: the present.
        start: In place of `at`, the first time of issue of a replay.
        end: The replay's last time of issue; a date alone means its midnight. Default: the time
            of the newest data.
        every_hours: The hours between a replay's issues. Default: 1.
        log: A folder to which each issue is added, as a file that is never changed.
        model: A folder that `train_forecaster` wrote, or a built site. Default: the models that
            ship.
        regions: JSOC's map of HARPs to NOAA regions, for records without `NOAA_ARS`.
        columns: Flarebook's name for a column = its name in your tables.
        strict: Stop at a file that cannot be read, instead of doing without it.

    Returns:
        A row for each `issued`, `scope` (`disk`, or a region's number) and `window_hours`, with
        `p_c1`, `p_m1`, `p_m5`, `p_x1`, `rests_on` and `flags`. The disk's rows have `limb_share`,
        `just_set` and `due_to_return`, and the regions' have `lat`, `lon`, `harpnum` and
        `data_time`. All have each input's health and age, and the checksum of the `model`.

    >>> import flarebook, pandas as pd
    >>> starts = pd.date_range("2024-03-01", "2024-03-31 21:00", freq="5h")
    >>> flares = pd.DataFrame({"start": starts, "goes_class": "C3.0"})
    >>> found = flarebook.now(flares, at="2024-03-31 22:00")
    >>> found[["scope", "window_hours", "rests_on", "flares_health"]]
      scope  window_hours rests_on flares_health
    0  disk             6   flares         sound
    1  disk            12   flares         sound
    2  disk            24   flares         sound
    """
    first, last, step = _period(at, start, end, every_hours)
    models = Models.load(model)
    predictors = models.regions.scope.predictors
    inputs = read_inputs(flares, summaries, sharp, regions, predictors=predictors, columns=columns)
    if strict:
        refuse_skipped(inputs.left_out)
    if inputs.observations.archive or inputs.observations.summaries:
        check_use(models.regions, inputs.observations, model or "model")
    last = last or max(first, min(inputs.newest_time, clock.present()))
    if (last - first) / step > MOST_ISSUES:
        cause = f"the replay would have over {MOST_ISSUES:,} issues"
        raise ConfigError("--every-hours", cause, "Give a shorter period, or a longer step")
    times = pd.Series(pd.date_range(first, last, freq=step, unit="us"))
    table = issued_with_health(models, inputs, times, is_live=at is None and start is None)
    if start is not None and table["p_m1"].isna().all():
        cure = (
            f"The data end at {inputs.newest_time:%Y-%m-%d %H:%M}; a forecast needs a day of them"
        )
        raise InputError("now", "nothing is known of the Sun in this period", cure)
    _warn(table, inputs)
    if log is not None:
        add_to_log(table, Path(log))
    table.attrs["facts"] = _FACTS
    return reported(table, inputs.left_out)


def issued_with_health(
    models: Models, inputs: Inputs, times: pd.Series, *, is_live: bool
) -> pd.DataFrame:
    """The table of `now`, for inputs that have already been read."""
    # At the present, every record in hand is public. For earlier times that must be assumed.
    tables, delay = [], pd.Timedelta(0) if is_live else SHARP_DELAY
    for first in range(0, len(times), _ISSUES_AT_ONCE):
        some = times.iloc[first : first + _ISSUES_AT_ONCE].reset_index(drop=True)
        forecasts = issue_forecasts(models, inputs.observations, some, delay)
        health = health_at(inputs.observations, inputs.broken, some, delay)
        tables.append(with_health(forecasts, health, inputs.observations))
    return pd.concat(tables, ignore_index=True).assign(model=models.checksum)


def _period(
    at: Moment | None, start: Moment | None, end: Moment | None, every_hours: float | None
) -> tuple[pd.Timestamp, pd.Timestamp | None, pd.Timedelta]:
    """The first and the last time of issue, and the step. No forecast is issued in the future."""
    present = clock.present()
    if start is None and (end is not None or every_hours is not None):
        raise ConfigError("--start", "--end and --every-hours need it", "Give it, or use --at")
    if start is not None and at is not None:
        raise ConfigError("--at", "it cannot be given with --start", "Give one or the other")
    name, given = ("at", at) if start is None else ("start", start)
    first = present if given is None else as_moment(name, given)
    if first > present:
        raise ConfigError(f"--{name}", f"{first} UTC is in the future", "Give an earlier time")
    if start is None:
        return first, first, HOUR
    every_hours = 1 if every_hours is None else number_in("h", every_hours, "--every-hours")
    if not 1 / 60 <= every_hours <= 1e5:
        raise ConfigError("--every-hours", f"{every_hours} is no step", "Give 1 for hourly issues")
    last = None if end is None else min(as_moment("end", end), present)
    if last is not None and last < first:
        raise ConfigError("--end", "it is before --start", "Give the earlier time as --start")
    return first, last, (every_hours * HOUR).round("s")


def _warn(table: pd.DataFrame, inputs: Inputs) -> None:
    issues = table[table["scope"] == DISK].drop_duplicates("issued")
    degraded = issues[is_degraded(issues)]
    if degraded.empty:
        return
    if len(issues) > 1:
        counts = len(degraded), len(issues)
        messages.warning("Warning: %d of %d issues lack some data, and are flagged.", *counts)
        return
    row = degraded.iloc[0]
    for sentence in faults_in_words(row.to_dict(), inputs.broken):
        messages.warning("Warning: %s", sentence)
    if pd.isna(row["p_m1"]):
        newest_time = f"{inputs.newest_time:%Y-%m-%dT%H:%M}"
        messages.warning(
            "There is no forecast. For the time of the newest data, give --at %s", newest_time
        )
    else:
        messages.warning("This forecast does without what is missing. It is not an all-clear.")
