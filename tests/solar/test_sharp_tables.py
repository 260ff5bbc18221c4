"""Tables of keywords and of ready predictors, and the map of regions."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import QTable
from astropy.time import Time

from flarebook.io.flags import has_flag
from flarebook.run.errors import ConfigError, InputError
from flarebook.solar.archive.assemble import load_rows
from flarebook.solar.predictors.registry import PREDICTORS, to_model_scale
from solar_files import SWPC_LIST, archive_of, bipole, flare_list, write, write_patch

T_REC = "2014.01.05_00:00:00_TAI"
RECORD = f"hmi.sharp_cea_720s[3563][{T_REC}]"
PLAIN = ["HARPNUM,T_REC,USFLUX", f"3563,{T_REC},2e22"]


def rows_of(path, **options):
    return load_rows(path, (), **options).rows


@pytest.fixture
def region_map(tmp_path):
    return write(tmp_path / "map.txt", "HARPNUM NOAA_ARS", "3563 11943,11944", "3600 11950")


@pytest.mark.parametrize(
    "lines",
    [
        [",HARPNUM,T_REC,USFLUX", f"0,3563,{T_REC},2e+22"],
        [",USFLUX", f"{RECORD},2e+22"],
        ["query\tUSFLUX\tR_VALUE", f"{RECORD}\t2.000000e+22\tInvalid KeyLink"],
        ["HARPNUM,T_REC,USFLUX", "3563,2014-01-05 00:00:00,2e22"],
        ["HARPNUM,TRUE_TIME,TIME,USFLUX", f"3563,{T_REC},16.8,2e22"],
        ["harpnum,time,usflux", "3563,2014-01-04T23:59:25Z,2e22"],
    ],
)
def test_exports_of_every_kind_give_the_same_row(tmp_path, lines):
    expected = rows_of(write(tmp_path / "plain.csv", *PLAIN))
    pd.testing.assert_frame_equal(rows_of(write(tmp_path / "other.txt", *lines)), expected)


def test_a_jsoc_reply_and_a_column_map_give_it_too(tmp_path):
    expected = rows_of(write(tmp_path / "plain.csv", *PLAIN))
    cells = zip(*(line.split(",") for line in PLAIN), strict=True)
    reply = {"keywords": [{"name": name, "values": [value]} for name, value in cells], "status": 0}
    assert rows_of(write(tmp_path / "reply.json", json.dumps(reply))).equals(expected)
    theirs = write(tmp_path / "theirs.csv", "Patch,When,Flux", PLAIN[1])
    columns = {"harpnum": "Patch", "time": "When", "usflux": "Flux"}
    assert rows_of(theirs, columns=columns).equals(expected)


@pytest.mark.parametrize(
    ("header", "cell"),
    [("USFLUX [1e22 Mx]", "2"), ("usflux (Wb)", "2e14"), ("USFLUX (Mx)", "2e22")],
)
def test_a_unit_in_a_header_is_converted(tmp_path, header, cell):
    path = write(tmp_path / "a.csv", f"HARPNUM,T_REC,{header}", f"3563,{T_REC},{cell}")
    assert rows_of(path)["usflux"].item() == pytest.approx(2e22)


def test_an_astropy_table_keeps_its_units_and_its_time_scale():
    when = Time(["2014-01-05T00:00:00"], scale="tai")
    table = QTable({"harpnum": [3563], "time": when, "usflux": [2e14] * units.Wb})
    table["lon_fwt"], table["meangam"] = [-np.pi / 2] * units.rad, [np.pi / 4] * units.rad
    table["shrgt45"], table["area_acr"] = [30] * units.percent, [304.37] * units.Mm**2
    row = rows_of(table).iloc[0]
    values = row[["usflux", "lon", "meangam", "shrgt45", "area_acr"]]
    assert values.tolist() == pytest.approx([2e22, -90, 45, 30, 100])
    assert (row["time"], row["flags"]) == (pd.Timestamp("2014-01-04 23:59:25"), "limb")
    table["time"] = when.tt
    assert rows_of(table)["time"].item().round("s") == row["time"]
    table["usflux"] = [2] * units.kg
    with pytest.raises(InputError, match=r"'kg' of `usflux`"):
        rows_of(table)


def test_a_table_that_lacks_a_wanted_predictor_is_flagged(tmp_path):
    path = write(tmp_path / "a.csv", *PLAIN)
    assert load_rows(path, ["usflux", "area_acr"]).rows["flags"].item() == "incomplete"
    with pytest.raises(InputError, match="no column named `area_acr`"):
        load_rows(path, ["area_acr"])


def test_a_family_of_predictors_is_added_in_one_file(tmp_path):
    (tmp_path / "added").mkdir()
    write(
        tmp_path / "added/strength.py",
        "from flarebook.solar.predictors.family import Family, Predictor",
        "FAMILY = Family(",
        "    (Predictor('peak_br', 'Peak', 'Largest |Br|.', 'G'),",
        "     Predictor('flux_density', 'Density', 'Flux over area.', negligible=1e15)),",
        "    measure=lambda image, field: {f'peak_{field}': abs(image.field).max()},",
        "    derive=lambda rows: {'flux_density': rows['usflux'] / rows['area_acr']},",
        ")",
    )
    patch = write_patch(tmp_path, bipole(), "Br")
    table = write(tmp_path / "a.csv", f"{PLAIN[0]},AREA_ACR", f"{PLAIN[1]},100")
    program = f"""
import flarebook.solar.predictors
flarebook.solar.predictors.__path__.append({str(tmp_path / "added")!r})
from flarebook.solar.archive.assemble import load_rows
from flarebook.solar.columns import COLUMNS
archive = load_rows({str(table)!r}, ())
print(flarebook.predictors({str(patch)!r})["peak_br"].item(), archive.rows["flux_density"].item())
print(archive.predictors[-1], COLUMNS["peak_br"].unit)
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    peak, density, *declared = done.stdout.split()
    assert [float(peak), float(density)] == pytest.approx([bipole().max(), 2e20], rel=1e-4)
    assert declared == ["flux_density", "G"]


def test_bad_quality_and_missing_values_are_flagged_and_kept(tmp_path):
    qualities = ["0", "0x00000400", "65535", "65536", "0x00010400", "-2147483648", "0x80000000"]
    lines = [f"{harp},{T_REC},{quality},2e22,3" for harp, quality in enumerate(qualities)]
    lines += [f"8,{T_REC},0,MISSING,3", f"9,{T_REC},0,inf,3"]
    rows = rows_of(write(tmp_path / "a.csv", "HARPNUM,T_REC,QUALITY,USFLUX,R_VALUE", *lines))
    assert has_flag(rows, "bad_quality").tolist() == [False] * 3 + [True] * 4 + [False] * 2
    assert has_flag(rows, "incomplete").tolist() == [False] * 3 + [True] * 6
    assert rows["r_value"].notna().tolist() == [True] * 3 + [False] * 4 + [True] * 2


def test_overlapping_exports_give_each_record_once(tmp_path, region_map):
    write(tmp_path / "a.csv", *PLAIN, f"3600,{T_REC},1e21", f",{T_REC},1e21")
    write(tmp_path / "b.csv", "HARPNUM,T_REC,R_VALUE", f"3563,{T_REC},4.5")
    flares = flare_list(tmp_path / "flares.txt")
    archive, left_out = archive_of(sharp=tmp_path / "*.csv", flares=flares, regions=region_map)
    assert archive.rows.loc[0, ["usflux", "r_value"]].tolist() == [2e22, 4.5]
    assert left_out == {"the HARP number or the time is missing": 1, "repeats a HARP and time": 1}


def test_a_harp_newer_than_the_map_has_no_label(tmp_path, region_map):
    sharp = write(tmp_path / "a.csv", *PLAIN, f"3570,{T_REC},1e21", f"3601,{T_REC},1e21")
    flares = flare_list(tmp_path / "flares.csv", ("2014-01-05 10:00", "M1.0", 11944))
    rows = archive_of(sharp=sharp, flares=flares, regions=region_map)[0].rows
    assert rows["observed_m1"].tolist() == [True, False, pd.NA]
    assert rows["flags"].tolist() == ["", "no_region", "unmapped"]
    with pytest.raises(InputError, match="nothing tells which NOAA regions"):
        archive_of(sharp=sharp, flares=flares)


def test_own_numbers_win_over_the_map_unless_it_extends_them(tmp_path, region_map):
    lines = [f"3563,{T_REC},11944,2e22", f"3600,{T_REC},12400,2e22"]
    sharp = write(tmp_path / "a.csv", "HARPNUM,T_REC,NOAA_AR,USFLUX", *lines)
    assert rows_of(sharp, regions=region_map)["noaa_ars"].tolist() == ["11943,11944", "12400"]


def test_near_real_time_harps_are_never_looked_up_in_the_map(tmp_path, region_map):
    flares = flare_list(tmp_path / "flares.csv")
    by_record = write(tmp_path / "a.csv", ",USFLUX", f"{RECORD.replace('720s', '720s_nrt')},2e22")
    by_name = write(tmp_path / "sharp_nrt.csv", *PLAIN)
    for sharp in (by_record, by_name):
        with pytest.raises(InputError, match="numbered differently"):
            rows_of(sharp, flares=flares, regions=region_map)
        assert len(rows_of(sharp)) == 1
    with pytest.raises(InputError, match="one HARP number for different regions"):
        rows_of([by_name, write(tmp_path / "definitive.csv", *PLAIN)])


def test_unmarked_near_real_time_harps_are_caught_by_their_dates(tmp_path, region_map):
    later = [(f"2015-08-{day}", "C1.0", 12400) for day in range(10, 25)]
    flares = flare_list(tmp_path / "flares.csv", *later, last="2016-01-01")
    sharp = write(tmp_path / "a.csv", PLAIN[0], "3563,2015.08.23_00:00:00_TAI,2e22")
    with pytest.raises(InputError, match="regions of other years"):
        archive_of(sharp=sharp, flares=flares, regions=region_map)


@pytest.mark.parametrize("cell", ["11429.1143", "11 429"])
def test_a_list_of_regions_that_a_spreadsheet_respelled_is_refused(tmp_path, cell):
    sharp = write(tmp_path / "a.csv", f"{PLAIN[0]},NOAA_ARS", f"{PLAIN[1]},{cell}")
    with pytest.raises(InputError, match="not a list of NOAA numbers"):
        rows_of(sharp)


def test_a_real_table_without_harp_numbers_agrees_with_its_own_labels(real_data):
    path = real_data / "solar/sharp-daily-located/sharp_daily_located.csv"
    archive, _ = archive_of(
        sharp=path, flares=real_data / SWPC_LIST, labels={"m2": "FlareNumber"}, window_hours=25
    )
    rows = archive.rows
    assert has_flag(rows, "noaa_as_harpnum").all() and len(archive.predictors) == 18
    assert rows.loc[rows["observed_m2"], "observed_m1"].mean() > 0.95


def test_a_headerless_table_with_its_own_labels(real_data):
    settings = {
        "sharp": real_data / "solar/florios-wp3/dataset_for_wp3_v3.txt",
        "labels": {"m1": "col16", "c1": "col17"},
    }
    with pytest.raises(InputError, match="Name its predictors"):
        archive_of(**settings)
    assert archive_of(**settings, columns={"logr_br": "col2"})[0].predictors == ("logr_br",)
    archive, _ = archive_of(**settings, columns={"logr_br": "col2"}, predictors=["col2", "COL15"])
    assert list(archive.rows)[2:] == ["logr_br", "col15", "observed_m1", "observed_c1", "flags"]
    table = np.loadtxt(settings["sharp"])
    assert archive.rows["observed_m1"].sum() == 135
    # Its second label marks C1 to C9 alone; an M flare is "C1 or above" too.
    assert archive.rows["observed_c1"].sum() == table[:, 15:17].any(axis=1).sum()
    assert archive.flares.empty
    with pytest.raises(ConfigError, match="both a predictor and a label"):
        archive_of(**settings, predictors=["col1", "col16"])


def test_model_scale_is_finite_ordered_and_row_by_row():
    values = np.array([-1e24, -1.0, 0, 1e-3, 1.0, 1e24])
    rows = pd.DataFrame(dict.fromkeys(PREDICTORS, values))
    scaled = to_model_scale(rows, list(PREDICTORS))
    assert np.isfinite(scaled).all(axis=None) and (scaled.diff().iloc[1:] >= 0).all(axis=None)
    assert scaled["usflux"].iloc[-1] == pytest.approx(5) and scaled["r_value"].equals(
        rows["r_value"]
    )
    assert to_model_scale(rows.tail(2), list(PREDICTORS)).equals(scaled.tail(2))
