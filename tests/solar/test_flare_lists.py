"""Flare lists, as their services publish them."""

import tarfile

import pandas as pd
import pytest
from astropy import units
from astropy.table import QTable
from astropy.time import Time

from flarebook.run.errors import InputError
from flarebook.solar.archive.coverage import is_covered
from flarebook.solar.archive.flare_list import read_flares
from flarebook.solar.goes import class_flux, flux_class
from solar_files import SWPC_LIST, write

HEADER = "start_time,peak_time,end_time,goes_class,noaa_ar"
REAL_LISTS = {
    SWPC_LIST: 30_407,
    "solar/goes-located-2010-2018/*.csv": 8_606,
    "solar/goes-hek-2010-2019/*.csv": 8_029,
    "solar/goes-ngdc-reports/*.txt": 12_929,
    "solar/moswoc-swpc-forecasts/MX_list.txt": 356,
}


def events(folder, day, *lines, created="2026 Mar 01 0357"):
    head = [f":Product: 202602{day}events.txt", f":Created: {created} UT", f":Date: 2026 02 {day}"]
    return write(folder / f"202602{day}events.txt", *head, "# Missing data: ////", "", *lines)


def described(flare):
    times = [f"{flare[name]:%d %H:%M}" for name in ("start", "peak", "end")]
    return [*times, flare["goes_class"], flare["noaa_ar"]]


@pytest.mark.parametrize("pattern", REAL_LISTS)
def test_every_real_list_reads_whole(real_data, pattern):
    listed = read_flares(real_data / pattern)
    flares = listed.flares
    assert len(flares) + sum(each.rows for each in listed.left_out) == REAL_LISTS[pattern]
    assert len(flares) > 0.99 * REAL_LISTS[pattern]
    first, last = (flares["start"].iloc[[place]].reset_index(drop=True) for place in (0, -1))
    assert is_covered(listed.coverage, first, last, 1e-5).item() or "ngdc" in pattern
    assert (flares["peak"] - flares["start"]).between(pd.Timedelta(0), pd.Timedelta("1D")).all()
    assert flares["noaa_ar"].dropna().between(11000, 14400).all()
    largest = flares[flares["start"].dt.strftime("%Y-%m") == "2014-02"].nlargest(1, "flux").iloc[0]
    assert described(largest) == ["25 00:39", "25 00:49", "25 01:03", "X4.9", 11990]


def test_overlapping_real_lists_count_each_flare_once(real_data):
    files = [file for pattern in REAL_LISTS for file in sorted(real_data.glob(pattern))]
    flares = read_flares(files).flares
    of_2014 = flares[flares["start"].dt.year == 2014]
    assert (of_2014["flux"] >= 1e-4).sum() == 16
    assert len(flares) < 1.01 * REAL_LISTS[SWPC_LIST]
    located = flares[flares["peak"] == "2012-03-07 00:24"].iloc[0]
    assert located[["goes_class", "lat", "lon"]].tolist() == ["X5.4", 18, -31]  # the second list's


def test_real_daily_events(real_data):
    listed = read_flares(sorted(real_data.glob("solar/swpc-daily-events/*.txt")))
    assert len(listed.flares) == 27 and listed.flares["noaa_ar"].isna().sum() == 11
    assert described(listed.flares.iloc[0]) == ["14 02:15", "14 02:29", "14 02:43", "B8.0", 14377]
    assert listed.flares[["lat", "lon"]].dropna().iloc[0].tolist() == [8, 8]
    assert listed.flares["true_flux"].equals(listed.flares["flux"])


def test_daily_events_cover_their_own_days_only(tmp_path):
    late = "6910 +    B2350   ////     A0012  G18  5   XRA  1-8A      M1.0    1.2E-03   4377"
    files = [events(tmp_path, 10, late), events(tmp_path, 11), events(tmp_path, 13)]
    files += [events(tmp_path, 14, created="2026 Feb 14 0600"), events(tmp_path, 15)]
    listed = read_flares(files)
    assert described(listed.flares.iloc[0]) == ["10 23:50", "11 00:12", "11 00:12", "M1.0", 14377]
    starts = pd.Series(pd.to_datetime([f"2026-02-{day} 05:00" for day in range(10, 16)]))
    covered = is_covered(listed.coverage, starts, starts + pd.Timedelta(days=1), 1e-6)
    assert covered.tolist() == [True, False, False, True, False, False]
    with tarfile.open(tmp_path / "2026_events.tar.gz", "w:gz") as archive:
        for file in files:
            archive.add(file, file.name)
    packed = read_flares([tmp_path / "2026_events.tar.gz"])
    assert packed.flares.equals(listed.flares) and packed.coverage.equals(listed.coverage)
    with pytest.raises(InputError, match="cut short"):
        read_flares([events(tmp_path, 10, late[:48])])


def test_yearly_reports_give_end_before_peak_and_may_run_together(tmp_path):
    first = "31777031028  0951 1124 1110 S16E084B                       X172    GOES 1.8E+00 10486"
    second = "31777031231  2350 0010 0002                                C 21    G12  1.0E-03"
    flares = read_flares([write(tmp_path / "report.txt", first + second)]).flares
    assert described(flares.iloc[0]) == ["28 09:51", "28 11:10", "28 11:24", "X17.2", 10486]
    assert flares.loc[0, ["lat", "lon"]].tolist() == [-16, -8]
    assert flares.loc[1, "peak"] == pd.Timestamp("2004-01-01 00:02")


def test_dates_in_mixed_spellings_that_forget_midnight(tmp_path):
    lines = [
        "2024/02/21 23:58,2024-02-21 00:14:00,2024/02/21 00:31,m1.5,3590",
        "2001-04-02T21:32:00,2001-04-02T21:51:00,2001-04-02T22:03:00,X20,9393",
    ]
    flares = read_flares([write(tmp_path / "list.csv", HEADER, *lines)]).flares
    assert described(flares.iloc[0]) == ["02 21:32", "02 21:51", "02 22:03", "X20", 9393]
    assert described(flares.iloc[1]) == ["21 23:58", "22 00:14", "22 00:31", "M1.5", 13590]


def test_a_date_column_with_times_of_day(tmp_path):
    path = write(
        tmp_path / "a.csv", "Date,Start,End,Peak,Class,AR", "2014-01-01,905,1003,0930,M1,1936"
    )
    flare = read_flares([path]).flares.iloc[0]
    assert described(flare) == ["01 09:05", "01 09:30", "01 10:03", "M1", 11936]


def test_peak_and_end_without_a_date_follow_the_start(tmp_path):
    lines = "Start,Stop,Peak,Class,AR", "2014/01/01 23:50:00,00:20:00,23:58:00,M1,1936"
    flare = read_flares([write(tmp_path / "a.csv", *lines)]).flares.iloc[0]
    assert described(flare) == ["01 23:50", "01 23:58", "02 00:20", "M1", 11936]


def test_repeats_merge_and_different_flares_do_not(tmp_path):
    def line(peak, goes_class, region):
        return f"2014-01-05 {peak[:-2]}00,2014-01-05 {peak},,{goes_class},{region}"

    first = [line("01:10", "C1.0", 0), line("01:10", "C1.1", 11944), line("03:10", "C2.0", 0)]
    first += [line("05:10", "C1.0", 11944), line("05:10", "C1.0", 11946)]
    first += [line("07:10", "C1.0", 11944), line("07:11", "M1.0", 11944)]
    second = [line("01:11", "C1.5", 11946), line("03:12", "C2.1", 11946)]
    files = write(tmp_path / "a.csv", HEADER, *first), write(tmp_path / "b.csv", HEADER, *second)
    flares = (listed := read_flares(files)).flares
    assert flares["goes_class"].tolist() == ["C1.1", "C2.0", "C1.0", "C1.0", "C1.0", "M1.0"]
    assert flares["noaa_ar"].tolist()[:2] == [11944, 11946]
    assert [each.rows for each in listed.left_out] == [3]
    write(files[0], HEADER, *first[::-1])
    assert read_flares(files).flares.equals(flares)


def test_a_class_is_as_noaa_reported_it_and_the_true_flux_stands_beside_it():
    table = pd.DataFrame(
        [
            ("2014-01-05", "C7.0", "G15", None),
            ("2014-01-06", "M1.0", None, "true"),
            ("2014-01-07", "M1.5", None, "True"),
            ("2020-01-24", "C7.0", "G15", None),
            ("2021-05-07", "C7.0", None, None),
        ],
        columns=["start", "goes_class", "satellite", "scale"],
    )
    flares = read_flares(table).flares
    assert flares["goes_class"].tolist() == ["C7.0", "C7.0", "M1.0", "C7.0", "C7.0"]
    assert flares["flux"].tolist() == [7e-6, 7e-6, 1e-5, 7e-6, 7e-6]
    assert flares["true_flux"].tolist() == pytest.approx([1e-5, 1e-5, 1.5e-5, 1e-5, 7e-6])


def test_nceis_reports_give_positions_from_either_source(tmp_path):
    where = [f"flare_loc_{by}_hgs_{axis}" for by in ("swpc", "xrs") for axis in ("lon", "lat")]
    lines = [
        ",".join(["time,start_time,xrsb_irrad,flare_class,active_region", *where]),
        "2017-09-06 12:02:00,2017-09-06 11:53:00,1.47e-3,X14.7,2673,33,-9,35.5,-8.2",
        "2017-09-07 10:15:00,2017-09-07 10:11:00,1e-4,X1.0,,,,46.5,-7.5",
        "2017-09-08 07:49:00,2017-09-08 07:40:00,1e-4,X1.0,,,,,",
    ]
    flares = read_flares(write(tmp_path / "flrpt.csv", *lines)).flares
    assert flares[["lat", "lon"]].fillna(0).to_numpy().tolist() == [[-9, 33], [-7.5, 46.5], [0, 0]]
    assert flares["goes_class"].tolist() == ["X10.2", "M7.0", "M7.0"]


def test_a_saturated_flare_and_one_that_has_not_ended_are_read(tmp_path):
    lines = [
        "8080 +     1929   1953      2006  G12  5   XRA  1-8A      X28+    2.3E+00   0486",
        "8090       2140   2151            G12  5   XRA  1-8A      M2.0              0486",
        "8100       2230   2241      ////  G12  5   XRA  1-8A      M3.0    ////      0488",
        "8110       2350                   G12  5   XRA  1-8A      C4.0",
    ]
    flares = read_flares(events(tmp_path, 10, *lines)).flares
    assert flares["flux"].tolist() == [2.8e-3, 2e-5, 3e-5, 4e-6]
    assert flares["peak"].dt.strftime("%H%M").tolist() == ["1953", "2151", "2241", "2350"]
    assert flares["noaa_ar"].tolist() == [10486, 10486, 10488, pd.NA]


def test_an_astropy_table_with_radians_and_peak_times_alone():
    table = QTable({"peak_time": Time(["2014-01-07T18:32"]), "goes_class": ["X1.2"]})
    table["lat"], table["lon"] = ([-15, 11] * units.deg).to(units.rad)[:, None]
    flare = read_flares(table).flares.iloc[0]
    assert flare["start"] == flare["peak"] == pd.Timestamp("2014-01-07 18:32")
    assert flare[["lat", "lon"]].tolist() == pytest.approx([-15, 11])


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([HEADER, "2014-01-05,,,big,11944"], "'big' in column `goes_class` is not a GOES class"),
        ([HEADER, "2003-10-28,,,X172,10486"], "'X172' in column `goes_class` is not a class"),
        ([HEADER, "2014-01-05,,,M1.0,-3"], "`noaa_ar` is not a whole number"),
        ([HEADER, "1840,1852,1903,M1.0,11944"], "no column named `day`"),
        (["end_time,goes_class", "2014-01-05,M1.0"], "no column named `start`"),
        (["2014 01 01 1840 1852 1903 M9.9 1936", "2014 01 02 0224"], "is not a flare"),
    ],
)
def test_a_bad_list_names_its_fault(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        read_flares([write(tmp_path / "list.csv", *lines)])


def test_classes_and_fluxes():
    assert class_flux("C10") == class_flux("m1") == class_flux("M") == 1e-5
    classes = [f"{letter}{tenths / 10}" for letter in "ABCMX" for tenths in range(10, 100)]
    assert [flux_class(class_flux(name)) for name in classes] == classes
    assert flux_class(9.99e-6) == "C9.9"
