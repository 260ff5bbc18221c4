import gzip

import numpy as np
import pytest
from astropy.io import fits

from flarebook.io.tables import read_table
from flarebook.run.errors import InputError
from xray_files import (
    fits_table,
    good_time_table,
    rate_columns,
    read_counted,
    read_curves,
    write_fits,
)

FLAT = {"RATE": np.full(6, 2.0), "ERROR": np.full(6, 0.13)}
STEPS = 500.0 * np.arange(6)


def read_rates(folder, columns, *others, **keywords):
    table = fits_table("RATE", columns, **keywords)
    return read_curves(write_fits(folder / "curve.fits", table, *others))


@pytest.mark.parametrize(
    ("columns", "keywords", "first"),
    [
        ({"TIME": STEPS}, {"TIMEDEL": 500}, 0),
        ({"TIME": STEPS}, {"TIMEDEL": 500, "TIMEPIXR": 0}, 250),
        ({"TIME": STEPS, "TIMEDEL": np.full(6, 500.0)}, {"TIMEPIXR": 1}, -250),
        ({"TIME": STEPS}, {"TIMEDEL": 500, "TIMEZERO": 1e8}, 1e8),
        ({"TIME": STEPS}, {"TIMEZERI": 100, "TIMEZERF": 0.5}, 100.5),
        (
            {"TIME": STEPS / 86400},
            {"TIMEUNIT": "d", "TIMEDEL": 500 / 86400, "TIMEZERO": 2.0, "TIMEPIXR": 0},
            2 * 86400 + 250,
        ),
        ({}, {"TIMEDEL": 500, "TIMEZERO": 7}, 7),
    ],
)
def test_keywords_move_the_time_axis(tmp_path, columns, keywords, first):
    curve = read_rates(tmp_path, columns | FLAT, **keywords)
    np.testing.assert_allclose(curve.time, first + STEPS, atol=1e-6)
    np.testing.assert_allclose(curve.exposure, 500)


def test_the_reference_date_may_be_split(tmp_path):
    curve = read_rates(tmp_path, {"TIME": STEPS} | FLAT, MJDREFI=49353, MJDREFF=0.25)
    assert curve.info["mjd_zero"][0] == 49353.25


def test_empty_fine_bins_are_measurements(tmp_path):
    counts = np.random.default_rng(0).poisson(0.02, 1000)
    curve = read_rates(tmp_path, rate_columns(counts, 10.0), TIMEDEL=10)
    expected = counts.reshape(-1, 50).sum(axis=1)
    assert (expected == 0).any()
    np.testing.assert_array_equal(curve.counts, expected)
    np.testing.assert_allclose(curve.rate, expected / 500)
    np.testing.assert_allclose(curve.error, np.sqrt(np.maximum(expected, 1)) / 500)


def test_counts_are_recovered_from_under_a_subtracted_background(tmp_path):
    counts = np.random.default_rng(1).poisson(1.0, 40)
    columns = rate_columns(counts, 500.0) | {"BACKV": np.full(40, 1e-3), "BACKE": np.full(40, 2e-4)}
    columns |= {"RATE": columns["RATE"] - 1e-3, "ERROR": np.hypot(columns["ERROR"], 2e-4)}
    curve = read_rates(tmp_path, columns)
    np.testing.assert_array_equal(curve.counts, counts)
    np.testing.assert_allclose(curve.rate, columns["RATE"])
    assert curve.error.min() >= 1 / 500


def test_nan_rates_and_fractions_above_one_spoil_nothing(tmp_path):
    columns = {"TIME": STEPS, "FRACEXP": [1.0001, 1, 0, 1, 1, 1]} | FLAT
    curve = read_rates(tmp_path, columns | {"RATE": [2, 2, 0, np.nan, 2, 2]})
    np.testing.assert_array_equal(curve.time, STEPS[[0, 1, 4, 5]])
    np.testing.assert_array_equal(curve.exposure, 500)


@pytest.mark.parametrize("is_corrected", [True, False])
def test_half_an_edge_bin_is_no_dip_whichever_the_tool(tmp_path, is_corrected):
    counts, fraction = np.array([100, 100, 100, 100, 50]), np.array([1, 1, 1, 1, 0.5])
    columns = rate_columns(counts, 500.0, fraction=fraction if is_corrected else 1.0)
    np.testing.assert_allclose(read_rates(tmp_path, columns | {"FRACEXP": fraction}).rate, 0.2)
    del columns["FRACEXP"]
    np.testing.assert_allclose(
        read_rates(tmp_path, columns, good_time_table([(0, 2250)])).rate, 0.2
    )


@pytest.mark.parametrize(("width", "joined"), [(101, 505), (199, 597), (499, 499), (997, 997)])
def test_extras_curves_are_fluxes_in_bins_of_their_own(tmp_path, width, joined):
    columns = {"TIME": width * np.arange(30.0), "FLUX": [2e-13] * 30, "FLUX_ERR": [3e-14] * 30}
    curve = read_rates(tmp_path, columns, units={"FLUX": "erg / (s cm2)"})
    assert (curve.info["bin_seconds"][0], curve.info["flux_factor"][0]) == (joined, 1)
    np.testing.assert_allclose(curve.rate, 2e-13)
    np.testing.assert_allclose(curve.error, 3e-14 * (width / joined) ** 0.5)


def test_a_column_map_carries_the_unit(tmp_path):
    columns = {"WHEN": STEPS / 1000, "TIME": -STEPS} | FLAT
    path = write_fits(tmp_path / "c.fits", fits_table("RATE", columns, units={"WHEN": "ks"}))
    np.testing.assert_allclose(read_curves(path, columns={"time": "When"}).time, STEPS)


def test_the_pointing_is_not_the_source(tmp_path):
    pointing = {"OBJECT": "M31", "RA_OBJ": 10.0, "DEC_OBJ": 41.0, "RA_PNT": 10.1, "DEC_PNT": 41.1}
    info = read_rates(tmp_path, {"TIME": STEPS} | FLAT, **pointing).info
    assert info["curve_id"][0] == "curve"
    assert "ra" not in info


def write_camera(folder, camera, rate, width, start):
    columns = rate_columns(np.full(round(5000 / width), rate * width), width, start)
    keywords = {"OBS_ID": "0722360301", "SRCNUM": 5, "SRC_RA": 1.5, "SRC_DEC": -2.5}
    table = fits_table("RATE", columns, TIMEDEL=width, INSTRUME=camera, **keywords)
    plain = write_fits(folder / "draft", table)
    (folder / f"{camera}.FTZ").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()


def test_the_pipeline_files_of_one_source_merge(tmp_path):
    write_camera(tmp_path, "EPN", 0.9, 10.0, start=1200.0)
    write_camera(tmp_path, "EMOS1", 0.3, 20.0, start=0.0)
    curve = read_curves(tmp_path)
    facts = curve.info.iloc[0][["curve_id", "obs_id", "src_num", "ra", "dec", "camera"]]
    assert [*facts] == ["0722360301/5", "0722360301", "5", 1.5, -2.5, "EMOS1+EPN"]
    np.testing.assert_allclose(curve.rate, 0.9, rtol=1e-6)  # no step where a camera starts
    assert curve.counts.sum() == 6000


def test_two_exposures_of_one_camera_keep_their_own_levels(tmp_path):
    write_camera(tmp_path, "EPN", 0.3, 10.0, start=0.0)
    (tmp_path / "EPN.FTZ").rename(tmp_path / "earlier.FTZ")
    write_camera(tmp_path, "EPN", 0.9, 10.0, start=6000.0)
    np.testing.assert_allclose(read_curves(tmp_path).rate, np.repeat([0.3, 0.9], 10))


def test_two_copies_of_one_camera_stay_apart(tmp_path):
    write_camera(tmp_path, "EPN", 0.9, 10.0, start=0.0)
    (tmp_path / "copy.fits").write_bytes((tmp_path / "EPN.FTZ").read_bytes())
    assert [*read_curves(tmp_path).info["curve_id"]] == ["EPN", "copy"]


def test_a_vector_of_bands_gives_the_widest_or_the_one_asked_for(tmp_path):
    columns = {
        "TIME": STEPS,
        "RATE": np.tile([1.0, 3.0], (6, 1)),
        "RATE_ERR": np.full((6, 2), 0.13),
    }
    bands = {"E_MIN1": 0.2, "E_MAX1": 2.3, "E_MIN2": 0.2, "E_MAX2": 5.0}
    assert (read_rates(tmp_path, columns, **bands).rate == 3).all()
    assert (read_curves(tmp_path, band_kev=(0.2, 2.3)).rate == 1).all()
    with pytest.raises(InputError, match=r"0\.2 to 5 keV.*band_kev"):
        read_curves(tmp_path, band_kev=(1, 2))


def write_events(folder, columns, *good_times, **keywords):
    events = fits_table("EVENTS", columns, **{"TELESCOP": "CHANDRA"} | keywords)
    return write_fits(folder / "events.fits", events, *good_times)


def test_time_outside_the_chips_good_intervals_is_a_gap(tmp_path):
    time = np.array([10.0, 20, 600, 1700, 2600])
    path = write_events(
        tmp_path,
        {"time": time, "energy": np.full(5, 2000.0), "ccd_id": np.full(5, 7)},
        good_time_table([(0, 9000)], CCD_ID=3),
        good_time_table([(0, 750), (2000, 3000)], CCD_ID=7),
        DTCOR=0.98,
    )
    curve, dropped = read_counted(path)
    np.testing.assert_array_equal(curve.time, [250, 750, 2250, 2750])
    np.testing.assert_array_equal(curve.counts, [2, 1, 0, 1])
    np.testing.assert_allclose(curve.exposure, 0.98 * np.array([500, 250, 500, 500]))
    assert dropped == {"photon outside the good times": 1}


def test_high_orders_and_other_energies_are_left_out(tmp_path):
    photons = {
        "time": np.arange(6.0),
        "energy": [1e3, 1e3, 3e3, 9e3, 1e3, 1e3],
        "tg_m": [0, -1, 1, 0, 2, 99],
    }
    path = write_events(tmp_path, photons, good_time_table([(0, 500)]))
    assert read_curves(path).counts.sum() == 3
    assert read_curves(path, band_kev=(2, 10)).counts.sum() == 2


@pytest.mark.parametrize("start", [0.0, 1e8])
def test_good_times_line_up_with_or_without_the_events_offset(tmp_path, start):
    photons = {"TIME": [100.0, 700.0], "PI": [1000, 50]}
    good = good_time_table([(start, start + 1000)])
    curve = read_curves(write_events(tmp_path, photons, good, TELESCOP="XMM", TIMEZERO=1e8))
    np.testing.assert_array_equal(curve.time, [1e8 + 250, 1e8 + 750])
    np.testing.assert_array_equal(curve.counts, [1, 0])


def test_photons_may_be_arrays_in_one_row(tmp_path):
    photons = {"TIME_SEC": [np.arange(0.0, 1001, 10)], "ENERGY_KEV": [np.linspace(1, 2, 101)]}
    curve = read_curves(write_fits(tmp_path / "row.fits", fits_table("SRCEVT", photons)))
    np.testing.assert_array_equal(curve.counts, [50, 51])
    assert curve.info["flags"][0] == "no_good_times"


def test_one_wrong_time_stamp_allocates_nothing(tmp_path):
    photons = {"time": [0.0, 10, 5e14], "energy": [1e3] * 3}
    with pytest.raises(InputError, match="past the limit of 200,000"):
        read_curves(write_events(tmp_path, photons))
    assert read_curves(write_events(tmp_path, photons, good_time_table([(0, 500)]))).counts == [2]


def test_the_pipelines_multi_band_files_add_no_curve(tmp_path):
    for camera, code, rate in (("EPN", "PN", 0.9), ("EMOS1", "M1", 0.3), ("EMOS2", "M2", 0.3)):
        write_camera(tmp_path, camera, rate, 10.0, start=0.0)
        file = (tmp_path / f"{camera}.FTZ").rename(
            tmp_path / f"P0722360301{code}X000SRCTSR8005.FTZ"
        )
        if code != "M2":  # which has only its multi-band file
            (tmp_path / file.name.replace("X000", "S001")).write_bytes(file.read_bytes())
    curves, left_out = read_counted(tmp_path)
    assert [*curves.info["curve_id"]] == ["0722360301/5"]
    assert curves.counts.sum() == curves.native.counts.sum() == 7500
    np.testing.assert_allclose(curves.native.rate, 0.9, rtol=1e-6)
    assert [rows for reason, rows in left_out.items() if "X000" in reason] == [2]


def test_every_rate_table_of_a_file_is_a_curve(tmp_path):
    second = fits_table("RATE", {"TIME": STEPS} | FLAT | {"RATE": np.full(6, 5.0)})
    curves = read_rates(tmp_path, {"TIME": STEPS} | FLAT, second)
    assert [*curves.info["curve_id"]] == ["curve/1", "curve/2"]
    np.testing.assert_array_equal(curves.rate, np.repeat([2, 5], 6))


@pytest.mark.parametrize(("key", "size"), [("NAXIS2", -120), ("PCOUNT", -4320), ("TFIELDS", 10**9)])
def test_a_header_with_an_impossible_size_is_named_and_skipped(tmp_path, key, size):
    whole = write_fits(tmp_path / "a.fits", fits_table("RATE", {"TIME": STEPS} | FLAT)).read_bytes()
    at = whole.index(key.encode())
    (tmp_path / "b.fits").write_bytes(whole[: at + 10] + b"%20d" % size + whole[at + 30 :])
    curves, left_out = read_counted(tmp_path)
    assert [*curves.info["curve_id"]] == ["a"]
    assert f"{key} = {size}" in next(iter(left_out))


def test_bands_that_adjoin_are_added_and_bins_without_errors_are_kept(tmp_path):
    counts = np.tile([2, 6], (6, 1))
    columns = {"TIME": STEPS, "COUNTS": counts, "RATE": (counts - 1) / 250}
    columns |= {"RATE_ERR": np.full((6, 2), np.nan), "FRACEXP": np.full((6, 2), 0.5)}
    bands = {"E_MIN1": 0.2, "E_MAX1": 0.6, "E_MIN2": 0.6, "E_MAX2": 2.3}
    curve = read_rates(tmp_path, columns, units={"RATE": "ct/s"}, **bands)
    assert curve.info["band"][0] == "0.2-2.3 keV"
    np.testing.assert_allclose([curve.rate, curve.error], [[6 / 250] * 6, [8**0.5 / 250] * 6])


def test_a_model_curve_has_no_bins(tmp_path):
    columns = {"Time": STEPS, "Minus_3Sig": STEPS, "Plus_3Sig": STEPS} | FLAT
    curve = read_rates(tmp_path, columns)
    assert (curve.n_bins[0], curve.info["flags"][0]) == (0, "model_curve")


def test_the_time_scale_the_band_and_the_extractions_position_are_kept(tmp_path):
    keywords = {"TELESCOP": "CHANDRA", "INSTRUME": "ACIS", "TIMESYS": "TDB", "MJDREF": 50814.0}
    keywords |= {"RA_NOM": 10.0, "DEC_NOM": 0.0, "DSTYP1": "energy", "DSVAL1": "500:7000"}
    keywords |= {"DSTYP2": "sky(x,y)", "DSVAL2": "Circle(4196.5,4296.5,2)"}
    info = read_rates(tmp_path, {"TIME": STEPS} | FLAT, **keywords).info.iloc[0]
    assert (info["time_scale"], info["band"]) == ("TDB", "0.5-7 keV")
    assert (info["ra"], info["dec"]) == pytest.approx((10 - 49.2 / 3600, 98.4 / 3600), abs=1e-7)


@pytest.mark.parametrize(
    ("format", "dtype", "null", "keywords"),
    [
        ("B", "u1", 255, {"null": 255}),
        ("I", "i2", 9999, {"null": 9999}),
        ("I", "u2", 65535, {"null": 32767, "bzero": 32768}),
        ("I", "u2", 65535, {"null": 65535, "bzero": 32768}),
        ("J", "u4", 2**32 - 1, {"null": 2**31 - 1, "bzero": 2**31}),
    ],
)
def test_null_integers_are_missing_whatever_their_type(tmp_path, format, dtype, null, keywords):
    counts = np.array([5, 6, null, 7, 8, 9], dtype)
    columns = [fits.Column("TIME", "D", array=STEPS)]
    columns.append(fits.Column("COUNTS", format, array=counts, **keywords))
    path = write_fits(tmp_path / "a.fits", fits.BinTableHDU.from_columns(columns, name="RATE"))
    assert read_curves(path).counts.tolist() == [5, 6, 7, 8, 9]
    assert read_table(path)["counts"].isna().tolist() == (counts == null).tolist()


def test_a_scaled_column_keeps_the_value_that_equals_its_null(tmp_path):
    column = fits.Column("N", "I", array=np.array([32767, 65535], "u2"), bzero=32768, null=32767)
    path = write_fits(tmp_path / "a.fits", fits.BinTableHDU.from_columns([column]))
    assert read_table(path)["n"].dropna().tolist() == [32767]


def test_a_selection_that_goes_on_in_another_card_gives_the_position(tmp_path):
    keywords = {"REFXCRVL": 10.0, "REFXCRPX": 25921, "REFXCDLT": -0.05 / 3600}
    keywords |= {"REFYCRVL": 0.0, "REFYCRPX": 25921, "REFYCDLT": 0.05 / 3600}
    # The first card ends inside the number 27921.
    selection = "(PATTERN<=4)&&(PI>200)&&(FLAG==0)&&((X,Y)_in_circle(25921.00000,27921.0,600))"
    path = write_fits(tmp_path / "a.fits", fits_table("RATE", {"TIME": STEPS} | FLAT, **keywords))
    fits.setval(path, "SLCTEXPR", value=selection, ext=1)
    path.write_bytes(path.read_bytes().replace(b"_in_", b" in "))
    assert b",279&'" in path.read_bytes()
    assert read_curves(path).info["dec"][0] == pytest.approx(100 / 3600)


def test_a_table_that_only_describes_the_good_times_is_passed_over(tmp_path):
    photons = fits_table("EVENTS", {"TIME": np.arange(0.0, 1000, 7)})
    described = fits_table("GTIDesc", {"ID": [0, 1], "GTIID": [0, 0]})
    path = write_fits(tmp_path / "a.fits", photons, good_time_table([(0, 800)], "GTI0"), described)
    assert read_curves(path).exposure.sum() == 800


@pytest.mark.parametrize("reference", [{}, {"MJDREFI": 55197, "MJDREFF": 0.0007}])
def test_xronos_counts_truncated_julian_days(tmp_path, reference):
    keywords = {"CONTENT": "XRONOS OUTPUT", "TIMEUNIT": "d", "TIMEZERI": 16122, "TIMEZERF": 0.25}
    curve = read_rates(
        tmp_path, {"TIME": STEPS} | FLAT, units={"TIME": "s"}, **keywords | reference
    )
    assert curve.info["mjd_zero"][0] + curve.time[0] / 86400 == pytest.approx(56122.25, abs=1e-8)


@pytest.mark.parametrize("lost", [2880, 2880 + 1000])
def test_a_file_that_is_cut_within_its_good_times_is_refused(tmp_path, lost):
    photons = fits_table("EVENTS", {"TIME": np.arange(0.0, 1000, 7)})
    path = write_fits(tmp_path / "a.fits", photons, good_time_table([(0, 800)]))
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match="cut short"):
        read_curves(path)
