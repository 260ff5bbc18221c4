"""Solar Region Summaries and issued forecasts."""

import numpy as np
import pandas as pd
import pytest

from flarebook.run.errors import InputError
from flarebook.solar.archive.flare_list import read_flares
from flarebook.solar.read.issued import read_issued
from flarebook.solar.read.summaries import read_summaries
from solar_files import SWPC_LIST, report_text, summary_text, write

DAY = pd.Timestamp("2014-01-05")


def test_a_summary_gives_spots_plages_and_returning_regions(tmp_path):
    text = summary_text(
        DAY,
        "1944 S09E38   101  1280 FKC  21   52 BETA-GAMMA-DELTA",
        plages="1941  S13W75   212",
        returning="1930 N15    030",
    )
    regions = read_summaries(write(tmp_path / "srs.txt", text)).regions.set_index("noaa_ar")
    assert regions.loc[11944].tolist() == [
        *(DAY + pd.Timedelta(minutes=30), DAY, "spots", -9, -38, 101, 1280, 21, 52),
        *("Fkc", "beta-gamma-delta"),
    ]
    assert regions.loc[11941, ["kind", "lon", "hale"]].tolist() == ["plage", 75, ""]
    assert regions.loc[11930].dropna().tolist()[2:5] == ["returning", 15, 30]


def test_a_summary_that_is_cut_short_is_not_a_spotless_sun(tmp_path):
    cut = summary_text(DAY).partition("None")[0]
    with pytest.raises(InputError, match="cut short"):
        read_summaries(write(tmp_path / "cut.txt", cut))
    both = read_summaries(write(tmp_path / "both.txt", cut, summary_text(DAY.replace(day=6))))
    assert both.issued.dt.day.tolist() == [6] and both.regions.empty and len(both.left_out) == 1


def test_a_day_absent_from_a_table_is_spotless_only_after_a_fading_sun():
    rows = [(1, "S09E38", 900, "βγ"), (4, "S09W85", 800, "BGD"), (7, "N10E10", 300, "Alpha")]
    table = pd.DataFrame(rows, columns=["day", "location", "area", "mag_type"])
    days = [DAY.replace(day=day) for day in table.pop("day")]
    summaries = read_summaries(table.assign(date=days, noaa_number=1944))
    assert summaries.issued.dt.day.tolist() == [1, 4, 5, 6, 7]
    assert summaries.regions["hale"].tolist() == ["beta-gamma", "beta-gamma-delta", "alpha"]


def test_a_tables_units_fill_values_and_conflicts(tmp_path):
    lines = ["date,noaa_number,location,area (Mm2),nn", "2014-01-05,1944,S09E38,3043.7,-99"]
    summaries = read_summaries(path := write(tmp_path / "srs.csv", *lines))
    assert summaries.regions["area"].item() == pytest.approx(1000)
    assert summaries.regions["spots"].isna().all() and "`spots`" in summaries.left_out[0].reason
    with pytest.raises(InputError, match="two different rows for region 11944 on 2014-01-05"):
        read_summaries(write(path, *lines, "2014-01-05,1944,S09E38,30,2"))


def test_noaas_text_agrees_with_an_independent_table_of_it(real_data):
    text = read_summaries(real_data / "solar/swpc-srs/201[249]*").regions
    table = read_summaries(real_data / "solar/srs-1996-2023/*.csv").regions
    ours = text[text["kind"] == "spots"].drop(columns="issued")
    assert len(ours) > 3500 and len(ours.merge(table)) > 0.999 * len(ours)


def test_both_of_noaas_forecast_products_give_three_days(tmp_path):
    daypre = [
        ":Product: 3-day Space Weather Predictions daypre.txt",
        ":Issued: 2013 Dec 31 2200 UTC",
        ":Prediction_dates:   2014 Jan 01   2014 Jan 02   2014 Jan 03",
        ":Whole_Disk_Flare_Prob:",
        "Class_M                  40            35            30",
        "Class_X                   5             5             1",
    ]
    report = report_text(pd.Timestamp("2013-12-31"), "40/35/30", "05/05/01")
    table, _ = read_issued(write(tmp_path / "rsga.txt", report))
    assert table.equals(read_issued(write(tmp_path / "daypre.txt", *daypre))[0])
    assert table["date"].tolist() == pd.date_range("2014-01-01", periods=3).tolist()
    expected = [[1, 0.4, 0.05], [2, 0.35, 0.05], [3, 0.3, 0.01]]
    assert table[["lead_days", "p_m1", "p_x1"]].to_numpy().tolist() == expected


def test_a_users_table_in_percent_and_with_days_off(tmp_path):
    path = write(tmp_path / "ours.csv", "Date,p_m1 (%)", "2014-01-05,40", "2014-01-06,-1")
    table, _ = read_issued(path)
    assert table["p_m1"].fillna(-1).tolist() == [0.4, -1] and set(table["method"]) == {"ours"}
    with pytest.raises(InputError, match="no probability"):
        read_issued(write(path, "date,p_m1", "2014-01-05,40"))
    with pytest.raises(InputError, match="two different forecasts for 2014-01-05"):
        read_issued(write(path, "date,p_m1", "2014-01-05,0.4", "2014-01-05,0.1"))


def test_noaas_real_reports_and_flares_agree_with_leka_et_al(real_data):
    folder = real_data / "solar/leka-2019-benchmark"
    reports = real_data / "solar/swpc-rsga/201[567]*"
    table, _ = read_issued([reports, folder / "*_release.csv"])
    assert table["method"].nunique() == 20
    chances = table[table["lead_days"] == 1].pivot(index="date", columns="method", values="p_m1")
    both = chances[["NOAA", "NOAA (Leka et al.)"]].dropna()
    same = [np.isclose(both["NOAA"].shift(days), both.iloc[:, 1]).mean() for days in (-1, 0, 1)]
    assert len(both) > 725 and max(same) == same[1] > 0.9 and chances["ASSA"].count() > 700
    flares = read_flares(real_data / SWPC_LIST).flares.query("flux >= 1e-5")
    days = flares["start"].dt.normalize().drop_duplicates()
    assert days.dt.year.isin([2016, 2017]).sum() == pytest.approx(26, abs=1)
