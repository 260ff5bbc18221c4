"""Bad input is never a quiet Sun: silences in flare lists, and values that are not the Sun's."""

import numpy as np
import pandas as pd
import pytest

from flarebook.io.flags import has_flag
from flarebook.run.errors import InputError
from flarebook.solar.archive.assemble import load_rows
from flarebook.solar.archive.coverage import (
    activity_of_summaries,
    is_covered,
    is_current,
    watched_hours,
)
from flarebook.solar.archive.flare_list import read_flares
from flarebook.solar.clock import is_at_cadence
from flarebook.solar.read.summaries import read_summaries
from solar_files import SWPC_LIST, archive_of

HOUR, DAY, C1 = pd.Timedelta(hours=1), pd.Timedelta(days=1), 1e-6
NOW = pd.Timestamp("2014-01-15")
GREAT_REGION = {"usflux": 3e22, "totusjz": 6e13, "totusjh": 3000.0, "r_value": 4.85}
GREAT_REGION |= {"meangam": 60.0, "meangbt": 97.0, "meanpot": 15e3}


def records(hours=96, **values):
    times = pd.date_range(end=NOW, periods=hours, freq="h")
    return pd.DataFrame({"harpnum": 7, "time": times, "noaa_ars": 11944} | GREAT_REGION | values)


def busy_list(first="2014-01-01", last="2014-01-20", step="4h"):
    starts = pd.date_range(first, last, freq=step) + HOUR / 2
    classes = np.resize(["C2.0", "B5.0"], len(starts))
    return pd.DataFrame({"start": starts, "goes_class": classes, "noaa_ar": 11944})


def history_is_known(rows, flares):
    archive = load_rows(rows, (), flares)
    return is_current(archive.coverage, archive.rows["time"], C1)


def spoilt_lists():
    flares = busy_list()
    start, older = flares["start"], flares[flares["start"] < NOW - 3 * DAY]
    return {
        "hole": flares[~start.between(NOW - 3 * DAY, NOW + DAY)],
        "hole that has just closed": flares[~start.between(NOW - 3 * DAY, NOW - 5 * HOUR)],
        "ends 19 hours earlier": flares[start < NOW - 19 * HOUR],
        "a typo in the last year": pd.concat(
            [older, flares.tail(1).assign(start=NOW + 3650 * DAY)]
        ),
        "no numbers": flares.assign(noaa_ar=0),
        "no numbers lately": flares.assign(noaa_ar=flares["noaa_ar"].where(start < NOW - DAY)),
        "positions alone": flares.drop(columns="noaa_ar").assign(location="S20W04"),
    }


@pytest.mark.parametrize("fault", spoilt_lists())
def test_a_silence_under_a_great_region_is_no_history(fault):
    assert history_is_known(records(), busy_list()).all()
    assert not history_is_known(records(), spoilt_lists()[fault])[-1]


def test_a_busy_list_with_no_small_flares_is_judged_as_strictly():
    flares = spoilt_lists()["ends 19 hours earlier"].assign(goes_class="C2.0")
    assert history_is_known(records(), flares)[[-12, -1]].tolist() == [True, False]


def test_history_resumes_with_the_flare_that_ends_a_silence_too_short_for_a_hole():
    flares = busy_list()
    flares = flares[~flares["start"].between(NOW - 27 * HOUR, NOW - 5 * HOUR)]
    assert history_is_known(records(), flares)[[-6, -1]].tolist() == [False, True]


def test_the_same_silence_is_believed_of_a_small_region():
    assert history_is_known(records(r_value=3.0), spoilt_lists()["ends 19 hours earlier"]).all()


def test_a_run_of_unnumbered_flares_is_no_history_whatever_the_region():
    rows, flares = records().drop(columns="r_value"), busy_list(step="1h")
    assert not history_is_known(rows, flares.assign(noaa_ar=0)).any()
    flares.loc[flares["start"] > NOW - DAY, "noaa_ar"] = 0
    assert history_is_known(rows, flares)[[-12, -1]].tolist() == [True, False]


def test_unnumbered_flares_still_count_for_the_whole_disk():
    archive = load_rows(records(), (), spoilt_lists()["no numbers"])
    assert is_current(archive.listed.coverage, archive.rows["time"], C1).all()


def test_labels_are_withheld_in_a_hole_of_days_or_of_a_year(tmp_path):
    records().to_csv(sharp := tmp_path / "sharp.csv")

    def labels(flares):
        flares.to_csv(tmp_path / "flares.csv")
        return archive_of(sharp=sharp, flares=tmp_path / "flares.csv")[0].rows["observed_c1"]

    assert labels(busy_list()).all(skipna=False)
    holed = labels(spoilt_lists()["hole"])
    assert holed.iloc[-72:].isna().all() and holed.dropna().all()
    # The year's neighbours are too quiet to show by themselves that anything is missing.
    sparse = [busy_list(f"{year}-01-01", f"{year}-12-31", "120h") for year in (2012, 2015)]
    assert labels(pd.concat(sparse)).isna().all()
    with pytest.raises(InputError, match="no flare can be tied to a region"):
        labels(spoilt_lists()["no numbers"])


def test_summaries_tell_a_hole_from_a_spotless_sun():
    listed = read_flares(spoilt_lists()["hole"])
    days = pd.date_range("2014-01-01", "2014-01-20")
    summary = pd.DataFrame({"date": days, "noaa_number": 1944, "location": "S09E10"})
    for area, is_believed in ((20, True), (1200, False)):
        judged = listed.judged(
            activity_of_summaries(read_summaries(summary.assign(area=area)).regions)
        )
        now = pd.Series([NOW])
        assert is_current(judged.coverage, now, C1).item() == is_believed
        assert is_covered(judged.coverage, now - DAY, now, C1).item() == is_believed


def test_nothing_later_decides_whether_a_list_was_current():
    random = np.random.default_rng(0)
    flares = busy_list("2013-12-20", step="2h")
    is_silent = np.convolve(random.random(len(flares)) < 0.02, np.ones(14), "same") > 0
    flares.loc[random.random(len(flares)) < 0.2, "noaa_ar"] = 0
    flares.loc[:180, "goes_class"] = "C2.0"
    flares, rows = flares[~is_silent], records(24 * 20)
    rows["r_value"] = 4.6 + 0.4 * np.sin(np.arange(len(rows)) / 40)

    def judgement(rows, flares):
        coverage, times = load_rows(rows, (), flares).coverage, rows["time"]
        return np.c_[
            is_current(coverage, times, C1), watched_hours(coverage, times - 9 * DAY, times, C1)
        ]

    whole = judgement(rows, flares)
    changes = np.flatnonzero(np.diff(whole[:, 0]))
    assert len(changes) >= 4
    for last in [*changes[:6], *(changes[:6] + 1), len(rows) - 1]:
        known = judgement(rows[: last + 1], flares[flares["start"] <= rows["time"][last]])
        np.testing.assert_allclose(known[-1], whole[last])


def test_no_true_silence_since_1996_is_taken_for_a_hole(real_data):
    lists = [real_data / SWPC_LIST, real_data / "solar/goes-swpc-1996-2018/*.csv"]
    summaries = read_summaries(real_data / "solar/srs-1996-2023/*.csv")
    coverage = read_flares(lists).judged(activity_of_summaries(summaries.regions)).coverage
    days = pd.Series(pd.date_range("1996-09-01", "2019-12-31"))
    assert is_covered(coverage, days, days + DAY, C1).all()
    assert is_current(coverage, days, C1).mean() > 0.99


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.assign(usflux=rows["usflux"] / 1e22),
        lambda rows: rows.assign(meangam=np.radians(rows["meangam"])),
        lambda rows: rows.assign(totusjz=np.log10(rows["totusjz"])),
        lambda rows: rows.assign(meangbt=np.linspace(-1.7, 1.7, len(rows))),
    ],
    ids=["scaled", "radians", "logarithm", "standardised"],
)
def test_a_column_in_other_units_is_refused(change):
    with pytest.raises(InputError, match="where the Sun's lie between"):
        load_rows(change(records()), ())


def test_fill_values_are_set_aside_and_an_empty_patch_is_not():
    rows = records(4)
    rows.loc[1, "meangbt"] = -9999
    rows.loc[2, list(GREAT_REGION)] = 0
    empty = {"harpnum": 8, "time": NOW, "usflux": 0, "totusjz": 0, "totusjh": 0, "r_value": 0}
    found = load_rows(pd.concat([rows, pd.DataFrame([empty])]), ()).rows
    assert has_flag(found, "out_of_range").tolist() == [False, True, True, False, False]
    assert found[list(GREAT_REGION)].count(axis="columns").tolist() == [7, 6, 0, 7, 4]


def test_a_jump_is_judged_from_earlier_records_alone():
    rows = records(12)
    rows.loc[8, "totusjz"] *= 7
    for known in (rows, rows[:9]):
        found = load_rows(known, ()).rows
        assert found.index[has_flag(found, "sudden_jump")].tolist() == [8]
        assert found.loc[8, list(GREAT_REGION)].isna().all()
    growth = 1.2 ** np.arange(-11, 1)
    emerging = records(12, usflux=3e22 * growth, totusjz=6e13 * growth, totusjh=3000 * growth)
    assert not has_flag(load_rows(emerging, ()).rows, "sudden_jump").any()


def test_two_different_rows_for_one_time_are_refused():
    rows = records(3)
    rounded, other = (rows.tail(1).assign(usflux=flux) for flux in (3.001e22, 1e20))
    assert len(load_rows(pd.concat([rows, rounded]), ()).rows) == 3
    with pytest.raises(InputError, match=r"two different rows for HARP 7 at 2014-01-15.*`usflux`"):
        load_rows(pd.concat([rows, other]), ())
    reprocessed = pd.concat([rows.assign(quality=0), other.assign(quality=0x10400)])
    assert load_rows(reprocessed, ()).rows["usflux"].tolist() == [3e22] * 3


def test_the_nearest_sound_record_stands_in_for_a_bad_one():
    times = pd.date_range("2014-01-05", "2014-01-05 21:00", freq="12min")
    is_bad = times.strftime("%H:%M").isin(["05:48", "06:00", "18:00"]) | (times.hour == 12)
    is_bad |= (times.hour == 11) & (times.minute > 12)
    table = pd.DataFrame(
        {"harpnum": 7, "t_rec": times, "quality": 0x10400 * is_bad, "usflux": 1e22}
    )
    rows = load_rows(table, ()).rows
    chosen = rows.loc[is_at_cadence(rows, 6), "record_time"].dt.strftime("%H:%M")
    assert chosen.tolist() == ["00:00", "06:12", "12:00", "17:48"]
