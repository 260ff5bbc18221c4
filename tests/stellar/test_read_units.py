"""One curve, however its units are stated, and from whatever object."""

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import QTable, Table
from astropy.time import Time
from astropy.timeseries import BinnedTimeSeries, TimeSeries

from flarebook.run.errors import InputError
from flarebook.stellar.read.stars import load_stars
from xray_files import counts_table, read_curves

TIME = np.array([250.0, 750, 1250, 1750])
RATE = np.array([0.11, 0.52, 0.33, 0.14])
ERROR = np.array([0.02, 0.03, 0.04, 0.05])
MJD = 58000 + TIME / 86400


def read(tmp_path, table, **options):
    pd.DataFrame(table).to_csv(tmp_path / "c.csv", index=False)
    return read_curves(tmp_path / "c.csv", **options)


def assert_is_the_curve(curve, scale=1.0):
    np.testing.assert_allclose(curve.time - curve.time[0], TIME - 250, atol=1e-4)
    np.testing.assert_allclose([curve.rate, curve.error], [RATE * scale, ERROR * scale])


def assert_is_dated(curve, scale):
    np.testing.assert_allclose(
        curve.info["mjd_zero"][0] + curve.time / 86400, MJD, rtol=0, atol=1e-8
    )
    assert (
        curve.info.reindex(columns=["time_scale"]).astype(object).fillna("")["time_scale"][0]
        == scale
    )


@pytest.mark.parametrize(
    ("header", "seconds"), [("Time (ks)", 1e3), ("Elapsed (ms)", 1e-3), ("T [Ms]", 1e6)]
)
def test_a_mapped_time_keeps_its_unit(tmp_path, header, seconds):
    table = {header: TIME / seconds, "rate": RATE, "error": ERROR}
    assert_is_the_curve(read(tmp_path, table, columns={"time": header}))


@pytest.mark.parametrize("kind", ["votable", "ascii.ecsv", "ascii.mrt", "ascii.ipac", "fits"])
def test_a_format_states_the_units_whatever_the_extension(tmp_path, kind):
    columns = {"time": TIME / 86400, "rate": RATE * 1000, "error": ERROR}
    units = {"time": "d", "rate": "ct/ks", "error": "ct/s"}
    Table(columns, units=units).write(tmp_path / "curve.any", format=kind)
    curve = read_curves(tmp_path)
    assert_is_the_curve(curve)
    assert curve.info["unit"][0] == "count/s"


@pytest.mark.parametrize(
    ("header", "cells", "scale"),
    [
        ("MJD", MJD, ""),
        ("MJD (UTC)", MJD, "UTC"),
        ("BJD", MJD + 2400000.5, "TDB"),
        ("Time (BJD - 2457000)", MJD - 56999.5, "TDB"),
        ("Date", Time(MJD, format="mjd").isot, "UTC"),
        ("Date (TAI)", Time(MJD, format="mjd").isot, "TAI"),
    ],
)
@pytest.mark.parametrize("is_mapped", [False, True])
def test_days_and_dates_keep_their_scale(tmp_path, header, cells, scale, is_mapped):
    table = {header: cells, "rate": RATE, "error": ERROR}
    curve = read(tmp_path, table, columns={"time": header} if is_mapped else None)
    assert_is_the_curve(curve)
    assert_is_dated(curve, scale)


@pytest.mark.parametrize(
    ("columns", "unit", "scale"),
    [
        ({"flux (1e-9 erg/s/cm2)": RATE, "flux_err": ERROR}, "erg/s/cm2", 1e-9),
        ({"flux [W m^-2]": RATE, "flux_err [mW/m2]": 1e3 * ERROR}, "erg/s/cm2", 1e3),
        ({"flux (1e28 erg/s)": RATE, "flux_err": ERROR}, "erg/s", 1e28),
        ({"rate": RATE, "error (%)": 100 * ERROR / RATE}, "", 1),
        ({"Rate": RATE, "e_Rate": ERROR - 0.01, "E_Rate": ERROR + 0.01}, "", 1),
        ({"counts (1/s)": RATE, "error": ERROR}, "count/s", 1),
        ({"rate (cts/s, 0.5-7 keV)": RATE, "error": ERROR}, "count/s", 1),
        ({"flux (arbitrary units)": RATE, "error": ERROR}, "", 1),
        ({"flux (mJy)": RATE, "error (uJy)": 1e3 * ERROR}, "", 1),
        (
            {"flux (mag)": -2.5 * np.log10(RATE), "error": 2.5 / np.log(10) * ERROR / RATE},
            "",
            (0.14 * 0.33) ** -0.5,
        ),
    ],
)
def test_brightness_is_converted(tmp_path, columns, unit, scale):
    curve = read(tmp_path, {"time": TIME} | columns)
    assert_is_the_curve(curve, scale)
    assert curve.info["unit"][0] == unit


@pytest.mark.parametrize(
    ("rate", "error", "named"),
    [
        ("rate (kg)", "error", "kg"),
        ("flux (log erg/s)", "error", "log"),
        ("rate (ct/s)", "error (m)", "m"),
    ],
)
def test_what_is_no_brightness_is_refused_by_name(tmp_path, rate, error, named):
    with pytest.raises(InputError, match=f"the unit '{named}"):
        read(tmp_path, {"time": TIME, rate: RATE, error: ERROR})


@pytest.mark.parametrize(
    "sources",
    [
        pd.DataFrame(
            {"curve_id": ["x"], "ra": 90.0, "dec": -45.0, "distance": 10.0, "distance_err": 1.0}
        ),
        pd.DataFrame(
            {"curve_id": ["x"], "RA (J2000)": "06:00:00", "Dec": "-45 00 00"}
            | {"distance (kpc)": 0.01, "distance_error": 0.001}
        ),
        QTable(
            {"curve_id": ["x"], "ra": [np.pi / 2] * u.rad, "dec": [-np.pi / 4] * u.rad}
            | {"distance": [0.01] * u.kpc, "distance_error": [1] * u.pc}
        ),
        Table(
            {"curve_id": ["x"], "where": SkyCoord([90], [-45], unit="deg").galactic}
            | {"distance": [10], "distance_error": [1]}
        ),
    ],
)
def test_sources_in_any_unit(sources):
    info = read_curves(counts_table([1, 2], curve_id="x"), sources=sources).info
    np.testing.assert_allclose(
        info[["ra", "dec", "distance", "distance_error"]], [[90, -45, 10, 1]]
    )


def test_time_series_and_frames_indexed_by_date():
    columns = {"rate": RATE * u.ct / u.s, "error": ERROR * u.ct / u.s}
    time = Time(MJD, format="mjd", scale="tdb")
    frame = pd.DataFrame({"rate": RATE, "error": ERROR}, index=time.datetime64)
    binned = BinnedTimeSeries(
        time_bin_start=time[0] - 250 * u.s, time_bin_size=500 * u.s, data=columns
    )
    for given, scale in (
        (TimeSeries(time=time, data=columns), "TDB"),
        (binned, "TDB"),
        (frame, "UTC"),
    ):
        curve = read_curves(given)
        assert_is_the_curve(curve)
        assert_is_dated(curve, scale)


@pytest.mark.parametrize("kind", ["fits", "ascii.ecsv", "parquet"])
def test_times_that_astropy_saved(tmp_path, kind):
    time = Time(MJD, format="mjd", scale="tdb")
    QTable({"time": time, "rate": RATE, "error": ERROR}).write(tmp_path / "t", format=kind)
    assert_is_the_curve(curve := read_curves(tmp_path))
    assert_is_dated(curve, "TDB")


@pytest.mark.filterwarnings("ignore")
def test_stingrays_objects():
    from stingray import EventList, Lightcurve

    counted = Lightcurve(
        TIME, [3, 0, 5, 2], dt=500, mjdref=58000.0, gti=[[0, 2000]], skip_checks=True
    )
    for given in (counted, counted.to_astropy_table()):
        curve = read_curves(given)
        np.testing.assert_array_equal([curve.counts, curve.exposure], [[3, 0, 5, 2], [500] * 4])
        assert_is_dated(curve, "")
    assert_is_the_curve(
        read_curves(Lightcurve(TIME, RATE, ERROR, input_counts=False, err_dist="gauss"))
    )
    events = EventList(TIME, energy=[1.0, 2, 9, 3], gti=[[0, 1000], [1500, 2000]])
    curve = read_curves(events, band_kev=(1.5, 10))
    np.testing.assert_array_equal([curve.time, curve.counts], [TIME[[0, 1, 3]], [0, 1, 1]])


def test_what_is_no_table_is_named():
    with pytest.raises(InputError, match="the type dict"):
        read_curves({"time": TIME})


def test_simbads_types_of_stars():
    stars = [
        "TT?",
        "Er?",
        "BY?",
        "RS?",
        "LM?",
        "EB?",
        "EllipVar",
        "HotSubdwarf",
        "YSO_Candidate",
        "PM*",
    ]
    others = ["Cl*", "OpC", "SN*", "N*?", "G", "QSO", "X", "PN", "As*"]
    table = pd.DataFrame({"main_id": [*stars, *others, "HX?"], "ra": 1.0, "dec": 2.0})
    found, left_out = load_stars(table.assign(otype=table["main_id"]))
    assert [*found["name"]] == [*stars, "HX?"]
    assert [*found["is_binary"]] == [False] * len(stars) + [True]
    assert left_out[0].rows == len(others)


def test_a_band_in_the_sources_keeps_its_unit_and_its_column():
    sources = pd.DataFrame({"curve_id": ["x"], "band_kev": "0.5-7"})
    info = read_curves(counts_table([1, 2], curve_id="x"), sources=sources).info
    assert [*info.loc[0, ["band", "band_kev"]]] == ["0.5-7 keV", "0.5-7"]
