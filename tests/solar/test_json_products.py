"""SWPC's and DONKI's files of today, and flare tables in other spellings."""

import json

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table
from astropy.time import Time

from fake_services import event_list
from flarebook import InputError
from flarebook.solar.archive.flare_list import read_flares
from flarebook.solar.read.issued import read_issued
from flarebook.solar.read.summaries import read_summaries

START = pd.Timestamp("2024-03-01 21:41")
MINUTE = pd.Timedelta(minutes=1)


def saved(path, records):
    path.write_text(json.dumps(records, indent=1))
    return path


def test_swpcs_real_files_agree_with_each_other(real_data):
    folder = real_data / "solar/swpc-json"
    events = read_flares(folder / "edited_events_20260627.json").flares
    records = json.loads((folder / "edited_events_20260627.json").read_text())
    assert len(events) == len({each["bin"] for each in records if each["type"] == "XRA"})
    assert events.iloc[-1][["goes_class", "noaa_ar", "lon"]].tolist() == ["C3.9", 14475, 18]
    goes = read_flares(folder / "xray-flares-7-day_20260703.json").flares
    both = events.merge(goes, on="peak")
    assert len(both) >= 8 and np.allclose(both["flux_x"], both["flux_y"], rtol=0.06)

    summaries = read_summaries(folder / "solar_regions_20260703.json")
    assert summaries.last_stated == pd.Timestamp("2026-07-03 00:30")
    # Located flares lie where the summary of their day has their region, within a day's turn.
    located = events.dropna(subset=["lon", "noaa_ar"]).assign(time=events["start"].dt.normalize())
    pairs = located.merge(summaries.regions, on=["time", "noaa_ar"])
    turned = 13.3 * (pairs["start"] - pairs["time"]) / pd.Timedelta(days=1)
    assert len(pairs) > 30 and abs((pairs["lon_x"] - pairs["lon_y"] - turned).median()) < 2

    text = read_issued(folder / "3-day-forecast.2026_08_01.txt")[0]
    assert text["date"].dt.day.tolist() == [1, 2, 3] and set(text["p_m1"]) == {0.35}
    chances = read_issued(folder / "noaa_solar_probabilities_202510.json")[0]
    first = chances.set_index(["date", "lead_days"]).loc[pd.Timestamp("2025-10-21"), 1]
    assert first[["method", "p_c1", "p_m1", "p_x1"]].tolist() == ["NOAA", 0.8, 0.15, 0.01]
    with pytest.raises(InputError, match="list of regions"):
        read_flares(folder / "solar_regions_20251024.json")


def test_donkis_flares_are_read_from_a_folder(tmp_path):
    flare = {"beginTime": "2024-03-01T21:41Z", "peakTime": "2024-03-01T21:50Z", "endTime": None}
    flare |= {"classType": "M1.2", "sourceLocation": "N10E20", "activeRegionNum": 13600}
    saved(tmp_path / "flr.json", [flare | {"instruments": [{"displayName": "GOES-P"}]}])
    found = read_flares(tmp_path).flares.iloc[0]
    assert found[["start", "flux", "noaa_ar", "lon"]].tolist() == [START, 1.2e-5, 13600, -20]


@pytest.mark.parametrize(
    ("content", "message"),
    [('[{"beginTime": "2024', "JSON"), ("[]", "no records"), ('[{"a": 1}]', "none of the JSON")],
)
def test_json_that_is_no_list_of_flares_is_named(tmp_path, content, message):
    (path := tmp_path / "flares.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read_flares(path)


def test_flares_are_found_in_the_x_ray_flux(tmp_path):
    minutes = np.arange(200)
    rise, decay = (minutes - 50) / 10, np.exp(-(minutes - 60) / 14)
    flux = 1e-6 + 2.45e-5 * np.minimum(rise.clip(0), decay)
    flux[-6:] *= np.geomspace(1, 4.5, 6)  # a second flare, still rising when the file was written
    records = [
        {"time_tag": f"{START + minute * MINUTE:%FT%TZ}", "flux": value * share, "energy": band}
        for minute, value in enumerate(flux.tolist())
        for band, share in (("0.1-0.8nm", 1), ("0.05-0.4nm", 9))
        if not 130 < minute < 160
    ]
    listed = read_flares(saved(tmp_path / "xrays.json", records))
    first = ((listed.flares[["start", "peak", "end"]] - START) / MINUTE).iloc[0].tolist()
    assert first == [50, 60, 70] and listed.flares["goes_class"].tolist() == ["M2.5", "C4.5"]
    covered = (listed.coverage[["start", "end"]] - START) / MINUTE
    assert covered.to_numpy().tolist() == [[0, 130], [160, 199]]


@pytest.mark.parametrize(
    "columns",
    [
        {"start": "2024-03-02 06:41 GMT+0900"},
        {"start": "Sat Mar 02 2024 06:41:00 GMT+0900 (Japan Standard Time)"},
        {"start": "2024-03-01 18:11 UTC-3:30"},
        {"start (UTC+9)": "2024-03-02 06:41"},
        {"start [GMT-05:00]": "2024-03-01 16:41"},
        {"start (UTC+9)": "2024-03-01T21:41Z"},
        {"date": "2024-03-02", "start (UTC+9)": "06:41", "peak (UTC+9)": "06:41"},
        {"start (UT)": "2024-03-01 21:41"},
    ],
)
def test_a_stated_zone_is_converted(tmp_path, columns):
    pd.DataFrame([columns | {"goes_class": "M1.0"}]).to_csv(tmp_path / "flares.csv", index=False)
    assert read_flares(tmp_path).flares[["start", "peak"]].iloc[0].tolist() == [START, START]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"start (JST)": START, "goes_class": "M1.0"}, "how far its times are from UTC"),
        ({"start": START, "goes_class": "M"}, "bare letters"),
        ({"start": START, "peak": START.replace(year=2025), "class": "M1"}, "within a day"),
        ({"start": START, "peak": START.replace(year=2023), "class": "M1"}, "within a day"),
    ],
)
def test_a_table_that_would_mislead_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        read_flares(pd.DataFrame([columns]))


def test_a_class_may_come_as_a_letter_and_a_number():
    table = pd.DataFrame(
        {"start": [START, START + 60 * MINUTE], "class": "M", "magnitude": [8.7, 1]}
    )
    assert read_flares(table).flares["flux"].tolist() == [8.7e-5, 1e-5]


def test_a_table_with_several_columns_of_coordinates_is_read():
    """As sunpy's `HEKTable` has them. Its frames name their angles `lon` and `lat` too."""
    place = SkyCoord([41], [-26], unit="deg", frame="barycentricmeanecliptic")
    table = Table({"event_starttime": Time([START]), "fl_goescls": ["M1.0"], "ar_noaanum": [13600]})
    table["event_coord"] = table["hpc_coord"] = table["hgs_coord"] = place
    found = read_flares(table).flares.iloc[0]
    assert found[["start", "noaa_ar", "lat", "lon"]].tolist() == [START, 13600, -26, 41]


def test_one_damaged_daily_file_costs_no_other(tmp_path):
    for day in pd.date_range("2024-03-01", periods=3):
        content = event_list(day, [(day + 60 * MINUTE, "M1.0", 13600)])
        (tmp_path / f"{day:%d}events.txt").write_bytes(content[:-28] if day.day == 2 else content)
    listed = read_flares(tmp_path)
    assert listed.flares["start"].dt.day.tolist() == [1, 3]
    assert [each.source for each in listed.left_out] == ["02events.txt"]
