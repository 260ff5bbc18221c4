"""Which rows are positive, negative or without a label."""

import numpy as np
import pandas as pd
import pytest
from astropy.time import Time
from astropy.utils import iers

from flarebook.io.flags import has_flag
from flarebook.run.errors import InputError
from flarebook.solar.archive import labels
from flarebook.solar.archive.flare_list import read_flares
from flarebook.solar.clock import tai_to_utc, utc_to_tai
from flarebook.solar.forecast.history import HISTORY, history_inputs
from flarebook.solar.position import locate, patches_of_summaries
from flarebook.solar.read.summaries import read_summaries
from solar_files import HARP_MAP, HOURLY, SWPC_LIST, archive_of, flare_list, write

NA = pd.NA


@pytest.fixture
def label(tmp_path):
    """The archive of `harpnum, time, regions` rows and some flares."""

    def build(rows, *flares, header="harpnum;time;noaa_ars", span=(), **settings):
        lines = [";".join(map(str, [*row, 1e22])) for row in rows]
        sharp = write(tmp_path / "sharp.csv", f"{header};usflux", *lines)
        listed = flare_list(tmp_path / "flares.csv", *flares, **dict(span))
        return archive_of(**{"sharp": sharp, "flares": listed} | settings)[0]

    return build


@pytest.fixture(scope="module")
def real(real_data):
    names = {"sharp": HOURLY, "flares": SWPC_LIST, "regions": HARP_MAP}
    return archive_of(**{key: real_data / name for key, name in names.items()})[0]


def test_counts_of_the_real_archive(real):
    """Counted apart from Flarebook, on TAI taken for UTC: 34,107 and 5,667, less 6 and 3."""
    assert len(real.rows) == 180_590 and has_flag(real.rows, "incomplete").sum() == 651 + 24
    assert real.rows[["observed_c1", "observed_m1"]].sum().tolist() == [34_101, 5_664]
    on_tai = real.rows.assign(time=real.rows["record_time"])
    for target, everywhere, in_sample in (("c1", 34_107, 5_777), ("m1", 5_667, 974)):
        seen = labels.observed(on_tai, real.flares, real.coverage, target, pd.Timedelta(days=1))
        is_sampled = on_tai["time"].between("2012-10-01", "2016-01-14", inclusive="left")
        is_sampled &= (on_tai["time"].dt.hour % 3 == 0) & (on_tai["flags"] != "incomplete")
        assert (seen.sum(), is_sampled.sum()) == (everywhere, 26_011)
        assert seen[is_sampled].sum() == in_sample


def test_real_spikes_of_current_are_set_aside(real):
    jumps = real.rows[has_flag(real.rows, "sudden_jump")]
    found = set(zip(jumps["harpnum"], jumps["record_time"].astype(str), strict=True))
    assert {(4817, "2014-11-23 23:00:00"), (4851, "2014-11-23 11:00:00")} <= found
    assert jumps["totusjz"].isna().all()


def test_a_real_harp_has_no_flares_of_a_region_from_months_before(real):
    own = real.flares[real.flares["harpnum"] == 4817]
    assert (len(own), own["flux"].max()) == (38, 5.7e-5)


def test_a_flare_counts_only_while_its_region_is_in_the_harp(label):
    rows = [(1, "2014-01-20", 11944), (1, "2014-01-21", "11944,11946"), (1, "2014-01-22", 11946)]
    days = ["02", "18", "20", "21", "22"]
    flares = [
        (f"2014-01-{day} {hour}:00", "M1.0", region)
        for day in days
        for hour, region in ((10, 11944), (11, 11946))
    ]
    tied = label(rows, *flares).flares["start"].dt.strftime("%d %H").tolist()
    assert tied == ["18 10", "20 10", "21 10", "21 11", "22 11"]


def test_a_flare_before_its_harp_is_numbered_is_history_only_from_then(label):
    rows = [(1, f"2014-01-{day}", own) for day, own in ((19, 0), (20, 0), (21, 0), (22, 11944))]
    archive = label(rows, ("2014-01-20 10:00", "M1.0", 11944))
    assert archive.rows["observed_m1"].tolist() == [False, True, False, False]
    index = history_inputs(archive.rows, archive.flares, HISTORY)["flare_index_24h"]
    assert index.tolist() == pytest.approx([0, 0, 0, 10 * np.exp(-(38 - 5 / 60) / 24)], rel=1e-4)


def test_tai_agrees_with_astropy_around_every_leap_second():
    leaps = pd.to_datetime(["2009-01-01", "2012-07-01", "2015-07-01", "2017-01-01"])
    tai = pd.Series([leap + pd.Timedelta(seconds=s) for leap in leaps for s in (0, 30, 40, 10**7)])
    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        expected = pd.to_datetime(Time(tai.to_numpy(), scale="tai").utc.isot)
    assert tai_to_utc(tai).tolist() == expected.tolist()
    assert utc_to_tai(tai_to_utc(tai)).equals(tai)


def test_the_window_is_open_at_t_and_closed_at_its_end(label):
    times = ["2014-01-04 11:59", "2014-01-04 12:00", "2014-01-05 11:59", "2014-01-05 12:00"]
    rows = [(1, time, 11944) for time in times]
    flare = ("2014-01-05 12:00", "C9.9", 11944)
    assert label(rows, flare).rows["observed_c1"].tolist() == [False, True, True, False]
    assert not label(rows, flare).rows["observed_m1"].any()
    shorter = label(rows, flare, window_hours=12, targets=["c5"]).rows
    assert shorter["observed_c5"].tolist() == [False, False, True, False]


def test_midnight_tai_is_the_day_before_in_utc(label):
    rows = [(1, "2014.01.05_00:00:00_TAI", 11944), (2, "2014-01-05T00:00:00", 11944)]
    flare = ("2014-01-05 00:00", "M1.0", 11944)
    found = label(rows, flare, header="HARPNUM;T_REC;NOAA_ARS").rows
    assert set(found["time"].astype(str)) == {"2014-01-04 23:59:25"}
    assert set(found["record_time"]) == {pd.Timestamp("2014-01-05")}
    assert found["observed_m1"].all()


def test_regions_and_harps_are_many_to_many(label):
    regions = ["11944,11946", "1946", "11946,11947", "11947", "11950", "0", ""]
    rows = [(harp, "2014-01-05", own) for harp, own in enumerate(regions, 1)]
    archive = label(rows, ("2014-01-05 10:00", "M1.0", 1946), ("2014-01-05 12:00", "X1.0", 0))
    assert archive.rows["observed_m1"].tolist() == [True] * 3 + [False] * 4
    assert archive.rows["group"].tolist() == [1, 1, 1, 1, 5, 6, 7]
    assert archive.flares["harpnum"].tolist() == [1, 2, 3]
    assert archive.all_flares["assigned"].tolist() == [False, True, False]


def test_no_label_where_the_list_was_not_watching(label, tmp_path):
    days = ["2013-12-30", "2014-01-30", "2014-01-31 12:00", "2014-02-10", "2014-03-05"]
    rows = [(1, day, 11944) for day in days]
    flare = ("2014-01-31 20:00", "M1.0", 11944)
    assert label(rows, flare).rows["observed_m1"].tolist() == [NA, False, NA, NA, NA]
    march = flare_list(tmp_path / "march.csv", first="2014-03-01", last="2014-04-01")
    both = label(rows, flare, flares=[tmp_path / "flares.csv", march])
    assert both.rows["observed_m1"].tolist() == [NA, False, NA, NA, False]
    february = flare_list(tmp_path / "february.csv", first="2014-02-02 09:00", last="2014-03-02")
    joined = label(rows, flare, flares=[tmp_path / "flares.csv", february, march])
    assert joined.rows["observed_m1"].tolist() == [NA, False, True, False, False]


def test_a_month_cut_out_of_a_busy_list_is_not_a_quiet_month(label):
    hours = pd.date_range("2014-01-01", "2014-04-01", freq="6h")
    flares = [(hour, "B5.0", 11944) for hour in hours if hour.month != 2]
    rows = [(1, f"2014-{month}-15", 11944) for month in (1, 2, 3)]
    archive = label(rows, *flares, span={"last": "2014-04-02"})
    assert archive.rows["observed_c1"].tolist() == [False, NA, False]


def test_a_list_of_large_flares_cannot_label_small_ones(label, real_data):
    rows, large = [(1, "2014-01-07", 11944)], real_data / "solar/moswoc-swpc-forecasts/MX_list.txt"
    assert label(rows, flares=large, targets=["x1"]).rows["observed_x1"].item()
    with pytest.raises(InputError, match=r"no flare below M1\.0, so it cannot label C1"):
        label(rows, flares=large)


def test_a_label_means_the_class_as_noaa_reported_it(label):
    flares = ("2019-11-06 05:00", "C8.0", 12750, "G15"), ("2020-01-07 19:00", "M1.0", 12755, "G16")
    rows = [(1, "2019-11-06", 12750), (2, "2020-01-07", 12755)]
    archive = label(rows, *flares, span={"first": "2019-11-01", "last": "2020-02-01"})
    assert archive.rows["observed_m1"].tolist() == [False, True]
    assert archive.flares["true_flux"].tolist() == pytest.approx([8e-6 / 0.7, 1e-5])


def test_a_flare_without_a_number_is_placed_after_rotation(label):
    header = "harpnum;time;noaa_ars;lat_min;lat_max;lon_min;lon_max"
    rows = [(1, "2014-01-05", "", 10, 20, -5, 5), (2, "2014-01-05", 11944, 10, 20, 8, 18)]

    def placed(*flare):
        archive = label(rows, ("2014-01-05 23:00", "M1.0", *flare), header=header)
        return archive.rows["observed_m1"].tolist(), archive.all_flares["assigned_by"].iloc[-1]

    assert placed(0, "", 15, 13) == ([True, False], "position")
    assert placed(0, "", 15, 26) == ([False, True], "position")
    assert placed(0, "", -15, 13) == placed(0, "", 15, 1) == ([False, False], "")
    assert placed(11944, "", 15, 13) == ([False, True], "number")


def test_the_centre_of_the_disk_means_unknown(label):
    rows, header = [(1, "2014-01-05", "", 2, -1)], "harpnum;time;noaa_ars;lat_fwt;lon_fwt"
    for lat, expected in ((0, False), (1, True)):
        flares = ("2014-01-05 01:00", "M1.0", 0, "", lat, 0), ("2014-01-09", "C1.0", 11950)
        archive = label(rows, *flares, header=header)
        assert archive.rows["observed_m1"].item() == expected


def test_summaries_place_a_flare_in_its_harp(label, real_data):
    rows, flare = [(1449, "2012-03-07", 11429)], ("2012-03-07 00:02", "X5.4", 0, "", 17, -27)
    span = {"first": "2012-03-01", "last": "2012-03-09"}
    with pytest.raises(InputError, match="no flare can be tied to a region"):
        label(rows, flare, span=span)
    summary = real_data / "solar/swpc-srs/20120307SRS.txt"
    assert label(rows, flare, span=span, summaries=summary).rows["observed_m1"].item()


def test_position_finds_the_region_that_noaa_named(real_data):
    flares = read_flares(sorted(real_data.glob("solar/goes-ngdc-reports/*.txt"))).flares.dropna()
    summaries = read_summaries(sorted(real_data.glob("solar/swpc-srs/*.tar.gz")))
    found = locate(flares, patches_of_summaries(summaries.regions), pd.Timedelta(days=2))
    agree = np.mean(found == flares.loc[found.index, "noaa_ar"])
    assert len(found) > 0.9 * len(flares) and agree > 0.97
