"""The age and the health of each input at each time of issue, and how to say what is wrong."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from flarebook.solar.archive import gaps
from flarebook.solar.archive.coverage import GRACE, is_current
from flarebook.solar.archive.flare_list import LONGEST_GAP
from flarebook.solar.archive.observations import Observations
from flarebook.solar.flags import add_flags
from flarebook.solar.forecast.disk_inputs import SHARP_DELAY, has_unexplained_silence
from flarebook.solar.forecast.history import HOUR
from flarebook.solar.forecast.now_regions import OLD_RECORD
from flarebook.solar.forecast.spots import DAY, newest_issue, spot_groups
from flarebook.solar.goes import class_flux
from flarebook.solar.read.summaries import Summaries

INPUTS = {"flares": "Flare list", "summaries": "Region summaries", "sharp": "SHARP records"}
STATES = {
    "sound": "up to date",
    "not_given": "not given",
    "stale": "no longer up to date",
    "gap": "some of the last four days are missing",
    "silent": "silent for so long that flares may be missing",
    "no_small_flares": "hardly any flare below M1 is listed",
    "broken": "cannot be read",
}
SOUND_STATES = ("sound", "not_given")
_SUMMARY_DUE = DAY + HOUR  # they are daily, and may come a little late
_RECORDS_DUE = SHARP_DELAY + 5 * HOUR  # eclipses of SDO cost up to four records in a row
# One flare can double a forecast, so a list that lags by more than this many hours is flagged.
_LONGEST_LAG = 0.25
_FLAG_OF_FLARE_STATE = {
    "stale": "flare_gap",
    "gap": "flare_gap",
    "silent": "long_silence",
    "no_small_flares": "no_small_flares",
}
_Health = tuple[Any, Any]  # a state and an age in hours: each one value, or one for each time


def health_at(
    observations: Observations, broken: Mapping[str, str], times: pd.Series, delay: pd.Timedelta
) -> pd.DataFrame:
    """For each time `issued`, `<input>_health` and `<input>_age_hours`."""
    found: dict[str, _Health] = dict.fromkeys(INPUTS, ("not_given", np.nan))
    found |= dict.fromkeys(broken, ("broken", np.nan))
    if len(observations.listed.as_read):
        found["flares"] = _of_flares(observations, times)
    if observations.summaries:
        found["summaries"] = _of_summaries(observations.summaries, times)
    if observations.archive:
        found["sharp"] = _of_records(observations, times, delay)
    columns = {"issued": times}
    for name, (state, age) in found.items():
        columns |= {f"{name}_health": state, f"{name}_age_hours": np.round(age, 2)}
    return pd.DataFrame(columns)


def with_health(
    forecasts: pd.DataFrame, health: pd.DataFrame, observations: Observations
) -> pd.DataFrame:
    """Every row of an issue carries its inputs' health, and a flag for each fault."""
    table = forecasts.merge(health, on="issued")
    flags = table["flares_health"].map(_FLAG_OF_FLARE_STATE).astype("str")
    times, is_sound = table["issued"], table["flares_health"] == "sound"
    # A storm that went unlisted still shows in the fading sums of a sound list after a week.
    flags = flags.mask(
        is_sound & gaps.has_gap(observations.listed, times, 2 * LONGEST_GAP), "flare_gap"
    )
    is_lagging = gaps.has_current_file(observations.listed, times)
    is_lagging &= (table["flares_age_hours"] > _LONGEST_LAG).to_numpy()
    is_summary_late = (table["summaries_health"] == "stale") | (table["summaries_age_hours"] > 24)
    is_record_late = table["sharp_age_hours"] > OLD_RECORD / HOUR
    follows_gap = _follows_gap_in_records(observations, times) & (table["sharp_health"] == "sound")
    return add_flags(
        table,
        **{flag: flags == flag for flag in dict.fromkeys(_FLAG_OF_FLARE_STATE.values())},
        old_summary=is_summary_late,
        provisional=is_lagging,
        old_sharp=(table["sharp_health"] == "stale") | is_record_late,
        sharp_gap=follows_gap,
        broken_input=(table[[f"{name}_health" for name in INPUTS]] == "broken").any(axis="columns"),
    )


def is_degraded(rows: pd.DataFrame) -> pd.Series:
    """Whether any input of each row is stale or broken."""
    return ~rows[[f"{name}_health" for name in INPUTS]].isin(SOUND_STATES).all(axis="columns")


def faults_in_words(row: Mapping[str, Any], broken: Mapping[str, str] | None = None) -> list[str]:
    """A sentence or two for each input of a row that is not sound."""
    sentences = []
    for name, title in INPUTS.items():
        state, age = row[f"{name}_health"], row[f"{name}_age_hours"]
        if state in SOUND_STATES:
            continue
        detail = (broken or {}).get(name, "")
        # A file that is still being rewritten can be silent too, and its age then says nothing.
        if state == "stale" or (state == "silent" and age > GRACE / HOUR):
            detail = "All its data are later." if pd.isna(age) else _how_old(age)
        sentences.append(f"{title}: {STATES[state]}. {detail}".strip())
    return sentences


def _how_old(hours: float) -> str:
    age = f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
    return f"The newest data are {age} old."


def _of_flares(observations: Observations, times: pd.Series) -> _Health:
    listed, judged = observations.listed, observations.of_disk
    faults = {
        "stale": ~gaps.reaches(listed, times),
        "no_small_flares": gaps.lacks_small_flares(listed, times),
        "gap": gaps.has_gap(listed, times) | ~is_current(listed.as_read, times, class_flux("c1")),
        "silent": has_unexplained_silence(observations, times)
        | ~is_current(judged.coverage, times, class_flux("c1")),
    }
    return np.select([*faults.values()], [*faults], "sound"), gaps.age_in_hours(listed, times)


def _of_summaries(summaries: Summaries, times: pd.Series) -> _Health:
    # The spotless days after a table's last row are only inferred.
    age = _since_last(summaries.issued[summaries.issued <= summaries.last_stated], times)
    return np.where(age <= _SUMMARY_DUE, "sound", "stale"), age / HOUR


def _of_records(observations: Observations, times: pd.Series, delay: pd.Timedelta) -> _Health:
    assert observations.archive
    usable = observations.archive.rows.dropna(
        subset=list(observations.archive.predictors), how="all"
    )
    age = _since_last(usable["time"], times - delay) + delay
    is_sound = age <= _RECORDS_DUE
    if observations.summaries:  # a spotless Sun may have no HARP to record
        issued = newest_issue(times, observations.summaries)
        is_sound |= issued.notna() & ~issued.isin(spot_groups(observations.summaries)["issued"])
    return np.where(is_sound, "sound", "stale"), age / HOUR


def _follows_gap_in_records(observations: Observations, times: pd.Series) -> pd.Series:
    """Whether the records resumed so lately that their trends over a day are not yet whole."""
    if observations.archive is None:
        return pd.Series(False, times.index)
    stamps = observations.archive.rows["time"].drop_duplicates().sort_values()
    return _since_last(stamps[stamps.diff() > _RECORDS_DUE], times - SHARP_DELAY) <= 2 * DAY


def _since_last(events: pd.Series, times: pd.Series) -> pd.Series:
    events = events.sort_values(ignore_index=True)
    return times - events.reindex(events.searchsorted(times, "right") - 1).to_numpy()
