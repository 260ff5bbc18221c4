"""TESS, Kepler and K2: their files, lightkurve's objects and its CSV files."""

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.time import Time
from astropy.timeseries import TimeSeries

from flarebook.io.export.units import filled_in, spelled
from flarebook.run.errors import InputError
from flarebook.stellar.curves import DAY
from xray_files import fits_table, read_counted, read_curves, write_fits

N = 200
FLUX = 1000 + np.random.default_rng(0).normal(size=N)
# Keywords, the epoch, the first day, the cadence, the bits of faults, and those set on flares.
MISSIONS = {
    "TESS": ({"TELESCOP": "TESS"}, 2457000, 1400.0, 120.0, [1, 16, 128, 2048], [64, 512, 1024]),
    "Kepler": ({"TELESCOP": "Kepler"}, 2454833, 400.0, 58.85, [2, 64, 256], [128, 2048, 8192]),
    "K2": ({"TELESCOP": "Kepler", "MISSION": "K2"}, 2454833, 2300.0, 1765.5, [2**20], [128, 2048]),
}


def days(first=1400.0, cadence=120.0):
    return first + np.arange(N) * cadence / DAY


def quality(*flags):
    return np.array([*flags, *[0] * (N - len(flags))])


def mission_file(path, mission="TESS", header=(), **columns):
    keywords, epoch, first, cadence, faults, harmless = MISSIONS[mission]
    fluxes = {"SAP_FLUX": FLUX / 2, "SAP_FLUX_ERR": np.full(N, 0.5)}
    fluxes |= {"PDCSAP_FLUX": FLUX, "PDCSAP_FLUX_ERR": np.ones(N)}
    flags = {"QUALITY" if mission == "TESS" else "SAP_QUALITY": quality(*faults, *harmless)}
    columns = {"TIME": days(first, cadence)} | fluxes | flags | columns
    table = fits_table("LIGHTCURVE", {k: v for k, v in columns.items() if v is not None})
    table.header.update(BJDREFI=epoch, TIMEUNIT="d", TIMESYS="TDB", TIMEDEL=cadence / DAY)
    table.header.update(keywords | {"OBJECT": "Star 1", "RA_OBJ": 10.0, "DEC_OBJ": 60.0})
    table.header.update(dict(header), DEADC=0.792, TUNIT1=f"BJD - {epoch}, days")
    for number, name in enumerate(table.columns.names, 1):
        if "FLUX" in name:
            table.header[f"TUNIT{number}"] = "e-/s"
    return write_fits(path / "star.fits", table)


def light_curve(time=None, **meta):
    """What lightkurve makes of a file: an astropy time series with the file's keywords."""
    unit = u.electron / u.s
    time = Time(2457000, days() if time is None else time, format="jd", scale="tdb")
    columns = {"flux": FLUX * unit, "flux_err": np.ones(N) * unit, "quality": quality(32, 512)}
    columns |= {"sap_flux": FLUX / 2 * unit, "sap_flux_err": np.full(N, 0.5) * unit}
    meta = {"MISSION": "TESS", "OBJECT": "TIC 1", "TIMEDEL": 120 / DAY, "PMRA": None} | meta
    return TimeSeries(time=time, data=columns, meta=meta)


@pytest.mark.parametrize("mission", MISSIONS)
def test_a_file_reads_as_it_comes(tmp_path, mission):
    _, epoch, first, cadence, faults, _ = MISSIONS[mission]
    curves, left_out = read_counted(mission_file(tmp_path, mission))
    curve, info = curves.native, curves.native.info.iloc[0]
    np.testing.assert_allclose(curve.rate, FLUX[len(faults) :])
    np.testing.assert_allclose(curve.error, 1)
    np.testing.assert_allclose(curve.exposure, cadence)
    np.testing.assert_allclose(curve.time / DAY, days(first, cadence)[len(faults) :], 0, 1e-8)
    assert np.isnan(curve.counts).all()
    assert sum(left_out.values()) == len(faults)
    assert [*info[["mjd_zero", "time_scale", "unit"]]] == [epoch - 2400000.5, "TDB", "electron/s"]
    assert [*info[["mission", "object", "ra", "dec", "flags"]]] == [mission, "Star 1", 10, 60, ""]
    assert "obs_id" not in info


def test_without_pdcsap_the_aperture_flux_is_read_with_its_own_errors(tmp_path):
    empty = read_curves(mission_file(tmp_path, PDCSAP_FLUX=np.full(N, np.nan)))
    mapped = read_curves(mission_file(tmp_path), columns={"rate": "SAP_FLUX"})
    of_object = read_curves(light_curve(), columns={"rate": "sap_flux"})
    for curve in (empty, mapped, of_object):
        np.testing.assert_allclose(curve.native.rate[-9:], FLUX[-9:] / 2)
        np.testing.assert_allclose(curve.native.error, 0.5)


@pytest.mark.parametrize(("flux", "bit"), [("KSPSAP_FLUX", 4096), ("DET_FLUX", 2**30)])
@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_bump_in_flagged_rows_of_qlp_is_left_out(tmp_path, flux, bit, is_mapped):
    flags = quality(0, 0, bit, bit)
    columns = dict.fromkeys(["PDCSAP_FLUX", "PDCSAP_FLUX_ERR", "SAP_FLUX_ERR"])
    columns |= dict.fromkeys(["SAP_FLUX", flux], FLUX + 100 * (flags > 0))
    path = mission_file(tmp_path, QUALITY=flags, **columns, **{f"{flux}_ERR": np.full(N, 2.0)})
    curve = read_curves(path, columns={"rate": flux, "error": f"{flux}_ERR"} if is_mapped else None)
    np.testing.assert_allclose(curve.native.rate, FLUX[flags == 0])
    np.testing.assert_allclose(curve.native.error, 2)


def test_a_file_of_faulty_rows_only_is_refused(tmp_path):
    with pytest.raises(InputError, match="every row has a quality flag"):
        read_curves(mission_file(tmp_path, QUALITY=np.full(N, 2)))


@pytest.mark.parametrize(("mission", "motion", "years"), [("TESS", 1e3, 18.77), ("K2", 1, 15.3)])
def test_the_position_is_that_at_the_time_of_the_observation(tmp_path, mission, motion, years):
    info = read_curves(mission_file(tmp_path, mission, {"PMRA": motion, "PMDEC": -motion})).info
    moved = 3600 * (info.loc[0, ["ra", "dec"]].to_numpy(float) - [10, 60])
    np.testing.assert_allclose(moved, [2 * years, -years], rtol=2e-3)


@pytest.mark.parametrize("mission", MISSIONS)
@pytest.mark.parametrize("notation", ["{:d}", "{:b}", "{:b}.0"])
def test_a_csv_file_from_lightkurve_tells_its_mission_by_its_cadence(tmp_path, mission, notation):
    _, epoch, first, cadence, faults, harmless = MISSIONS[mission]
    flags = [notation.format(flag) for flag in quality(*faults, *harmless)[:-1]] + ["-"]
    table = {"time": days(first, cadence), "flux": FLUX, "flux_err": 1.0, "quality": flags}
    pd.DataFrame(table).to_csv(tmp_path / "c.csv", index=False)
    curve = read_curves(tmp_path / "c.csv").native
    np.testing.assert_allclose(curve.rate, FLUX[len(faults) :])
    np.testing.assert_allclose(curve.exposure, cadence)
    assert [*curve.info.loc[0, ["mission", "mjd_zero"]]] == [mission, epoch - 2400000.5]


@pytest.mark.parametrize("first", [0.0, 1622.0])
def test_times_without_a_unit_are_days_at_the_cadence_of_a_mission(first):
    curve = read_curves(pd.DataFrame({"time": days(first), "flux": FLUX, "flux_err": 1.0})).native
    np.testing.assert_allclose(np.diff(curve.time), 120)
    assert "mjd_zero" not in curve.info


def test_other_short_steps_without_a_unit_are_refused_with_the_cure():
    table = pd.DataFrame({"time": days(cadence=420), "flux": FLUX, "flux_err": 1.0})
    with pytest.raises(InputError, match=r"days or seconds.*`time_days`"):
        read_curves(table)
    for name, zero in [("btjd", 56999.5), ("bkjd", 54832.5)]:
        curve = read_curves(table.rename(columns={"time": name}))
        assert curve.info["mjd_zero"][0] + curve.time[0] / DAY == pytest.approx(zero + 1400)


def test_the_quality_of_an_x_ray_table_is_not_read_as_bits():
    table = {"time": 200.0 * np.arange(N), "flux": FLUX, "flux_err": 1.0, "quality": 1}
    assert len(read_curves(pd.DataFrame(table)).native.time) == N


def test_an_object_of_lightkurve_reads_like_its_file():
    curve = read_curves(light_curve()).native
    np.testing.assert_allclose([curve.time / DAY, curve.rate], [days()[1:], FLUX[1:]], 0, 1e-8)
    np.testing.assert_allclose(curve.exposure, 120, rtol=1e-6)
    assert [*curve.info.loc[0, ["curve_id", "unit", "mjd_zero"]]] == [
        "TIC 1",
        "electron/s",
        56999.5,
    ]


def test_a_collection_gives_a_curve_for_each_member():
    class LightCurveCollection:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return [light_curve(), light_curve(OBJECT="TIC 2")][index]

    assert [*read_curves(LightCurveCollection()).info["curve_id"]] == ["TIC 1/1", "TIC 2/2"]


def test_stitched_cadences_do_not_take_the_width_of_the_first():
    widths = np.repeat([120.0, 600.0], N // 2)
    stitched = light_curve(1400 + (np.cumsum(widths) - widths / 2) / DAY)
    stitched["flux_err"] *= np.sqrt(120 / widths)
    curve = read_curves(stitched).native
    np.testing.assert_allclose(curve.exposure, widths[1:], rtol=1e-6)


def test_a_binned_curve_in_a_csv_file_has_the_width_of_its_steps():
    table = {"time": days(cadence=420), "flux": FLUX, "flux_err": 1.0, "cadenceno": 1}
    curve = read_curves(pd.DataFrame(table | {"time_bin_size": 7.0}))
    np.testing.assert_allclose(curve.exposure, 420)


def test_plain_numbers_that_lightkurve_took_for_julian_dates_are_days():
    columns = {"flux": FLUX, "flux_err": np.ones(N)}
    curve = read_curves(TimeSeries(time=Time(days(), format="jd"), data=columns)).native
    np.testing.assert_allclose(curve.time / DAY, days())


def test_missing_errors_are_the_scatter_between_neighbours():
    given = light_curve()
    given["flux_err"] *= np.nan
    curve = read_curves(given).native
    np.testing.assert_allclose(curve.error, 1, rtol=0.15)
    assert curve.info["flags"][0] == "errors_from_scatter"


def test_a_precise_flux_is_not_taken_for_counts():
    table = {"bjd": 2457000 + days(), "flux": FLUX / 1000, "error": 5e-4}
    assert np.isnan(read_curves(pd.DataFrame(table)).counts).all()


def test_fluxes_of_either_sign_without_an_error_are_left_out():
    flux, error = np.append(FLUX[2:], [9e5, -9e5]), np.append(np.ones(N - 2), [0, 0])
    table = pd.DataFrame({"bjd": 2457000 + days(), "flux": flux, "error": error})
    assert read_counted(table)[1] == {"no error": 2}


@pytest.mark.parametrize(
    ("name", "error", "scale"),
    [
        ("mag", "mag_err", 1),
        ("Magnitude", "error", 1),
        ("mag (mmag)", "e_mag", 1e3),
        ("Vmag", "err", 1),
    ],
)
def test_magnitudes_are_not_read_upside_down(name, error, scale):
    table = {"btjd": days(), name: -2.5 * scale * np.log10(FLUX / 1000), error: 0.001 * scale}
    curve = read_curves(pd.DataFrame(table), columns={"rate": name} if name == "Vmag" else None)
    np.testing.assert_allclose(curve.native.rate, FLUX / np.median(FLUX))
    np.testing.assert_allclose(curve.native.error, 0.00092, rtol=0.01)


@pytest.mark.parametrize("unit", ["%", "ppt", "ppm"])
def test_a_relative_flux_about_zero_keeps_its_errors(unit):
    table = {"btjd": days(), f"flux ({unit})": FLUX - 1000, f"flux_err ({unit})": 1.0}
    curve = read_curves(pd.DataFrame(table)).native
    np.testing.assert_allclose([curve.rate, curve.error], [FLUX - 1000, np.ones(N)])
    assert curve.info["flags"][0] == "mean_subtracted"


def test_electrons_are_counts_in_the_formats_that_lack_them():
    assert filled_in("{unit} s", "electron/s") == "electron"
    assert u.Unit(filled_in("{unit}", "electron/s")) == u.electron / u.s
    assert [spelled("electron", kind) for kind in ("fits", "cds")] == ["count", "ct"]


def test_real_files_keep_the_rows_that_are_flagged_only_as_outliers(real_data):
    paths = sorted((real_data / "optical" / "native").iterdir())
    assert len(paths) == 5
    for path in paths:
        rows = Table(fits.getdata(path, 1))
        flags = rows["QUALITY" if "QUALITY" in rows.colnames else "SAP_QUALITY"]
        outliers = 64 | 512 | 1024 if path.name.startswith("tess") else 128 | 2048 | 8192
        wanted = rows[(flags & ~outliers == 0) & np.isfinite(rows["PDCSAP_FLUX"])]
        curve = read_curves(path).native
        assert np.isin(wanted["PDCSAP_FLUX"], curve.rate).all()
        assert len(curve.rate) <= np.isfinite(rows["PDCSAP_FLUX"]).sum()
