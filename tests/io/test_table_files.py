"""A result keeps its units, its clock and its digits on its way into a file or a paper."""

import errno

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.io import fits, votable
from astropy.table import QTable, Table, vstack
from astropy.time import Time

import flarebook
from catalog_files import assert_valid, opened
from flarebook.io.columns import Column, by_name
from flarebook.io.export.rounding import rounded
from flarebook.io.export.table import prepare
from flarebook.io.export.units import unit_text
from flarebook.io.writing import drafting
from flarebook.run.provenance import reported, rows_left_out
from flarebook.table_files import to_table

DESCRIBED = [".fits", ".vot", ".parquet", ".ecsv", ".mrt"]
DECLARED = by_name(
    Column("amplitude", "Amplitude", "The peak.", row_unit="{unit}"),
    Column("fluence", "Fluence", "The integral.", row_unit="{unit} s"),
    Column("mjd_peak", "Peak", "When.", "d", "time.epoch"),
    Column("t0", "Zero", "When.", "s", "time.epoch"),
    Column("ra", "RA", "Where.", "deg", "pos.eq.ra"),
    Column("p", "Chance", "How likely.", ucd="stat.probability"),
    Column("x", "X", "A fit."),
)


def curves(**columns):
    rows = {"curve_id": ["007", "b"], "exposure": [500.0, np.nan], "mjd_start": [58000.5, 58001.25]}
    return pd.DataFrame(rows | columns)


def published(**columns):
    return rounded(prepare("table", "", pd.DataFrame(columns), DECLARED.get))


def test_a_result_becomes_a_table_with_units_masks_and_times():
    table = to_table(curves(time_scale="TT"))
    assert table["exposure"].quantity[0] == 0.5 * u.ks and table["exposure"].mask[1]
    assert table["curve_id"][0] == "007" and table.meta["time_scale"] == "TT"
    rows = pd.DataFrame({"harpnum": [1], "time": pd.to_datetime(["2014-10-24 21:00"]), "p_m1": 0.5})
    assert to_table(rows)["time"][0] == Time("2014-10-24 21:00", scale="utc")
    assert "M1" in to_table(rows)["p_m1"].description


@pytest.mark.parametrize("suffix", DESCRIBED)
def test_a_table_keeps_the_unit_that_its_owner_gave_it(tmp_path, suffix):
    table = QTable(to_table(curves()))
    table["exposure"] = table["exposure"].to("ks")
    table["depth"] = [1.5, 2.5] * u.mJy
    table["place"] = SkyCoord([1, 2], [3, 4], unit="deg")
    table["seen"] = Time(["2020-01-01 00:00:37"] * 2, scale="tai")
    flarebook.write_table(table, tmp_path / f"t{suffix}")
    found = opened(tmp_path / f"t{suffix}")
    assert found["exposure"].quantity[0] == 500 * u.s and found["depth"].unit == u.mJy
    assert found["seen"][0] == "2020-01-01T00:00:00"
    assert found["dec"].quantity[1] == 4 * u.deg
    assert table["seen"].scale == "tai" and "place" in table.colnames


@pytest.mark.parametrize("suffix", [*DESCRIBED, ".tex"])
def test_a_file_passed_on_alone_tells_its_facts(tmp_path, suffix):
    rows = curves(time_scale="TDB")
    rows.attrs["facts"] = {"band": "0.2–12 keV", "flux_scale": "operational"}
    flarebook.write_table(rows, tmp_path / f"t{suffix}")
    content = (tmp_path / f"t{suffix}").read_bytes()
    assert all(word in content for word in (b"keV", b"operational", b"TDB"))


@pytest.mark.parametrize(
    ("scales", "declared"),
    [(["TDB", "TDB"], "TDB"), (["TT", "UTC"], None), (["TT", None], None), ([None, None], None)],
)
def test_mjds_keep_their_time_scale(tmp_path, scales, declared, program):
    for suffix in (".fits", ".vot"):
        flarebook.write_table(curves(time_scale=scales), tmp_path / f"t{suffix}")
    assert fits.getheader(tmp_path / "t.fits", 1).get("TIMESYS") == declared
    document = votable.parse(tmp_path / "t.vot")
    clock = document.get_timesys_by_id(document.get_field_by_id_or_name("mjd_start").ref)
    assert clock.timescale == (declared or "UNKNOWN")
    assert_valid(tmp_path / "t.fits", program)


def test_joined_results_lose_a_time_scale_that_only_some_rows_have(tmp_path):
    parts = [to_table(curves(time_scale=scale)) for scale in ("TT", "TDB")]
    flarebook.write_table(vstack(parts, metadata_conflicts="silent"), tmp_path / "t.fits")
    assert "TIMESYS" not in fits.getheader(tmp_path / "t.fits", 1)


def test_a_date_keeps_its_fraction_of_a_second(tmp_path):
    flarebook.write_table(Table({"seen": Time(["2020-01-01 00:00:00.25"])}), tmp_path / "t.ecsv")
    assert opened(tmp_path / "t.ecsv")["seen"][0] == "2020-01-01T00:00:00.250000"


@pytest.mark.parametrize(("unit", "fluence"), [("count/s", u.ct), ("erg/s/cm2", u.erg / u.cm**2)])
def test_columns_take_the_unit_that_all_curves_share(unit, fluence):
    _, found, _ = published(amplitude=[1.0, 2.0], fluence=3.0, unit=unit).columns
    assert u.Unit(found.unit) == fluence


@pytest.mark.parametrize("units", [["count/s", "erg/s/cm2"], ["count/s", None]])
def test_columns_of_mixed_units_point_to_each_rows_own(units):
    amplitude = published(amplitude=[1.0, 2.0], unit=units).columns[0]
    assert amplitude.unit == "" and "the row's `unit`" in amplitude.meaning


def test_shap_values_do_not_take_their_features_units():
    table = to_table(pd.DataFrame({"curve_id": ["a"], "duration": [0.3], "base_value": [-2.0]}))
    assert table["duration"].unit is None and "log-odds" in table["duration"].description


def test_rounding_hides_the_noise_of_a_rebuild_and_prints_short():
    random = np.random.default_rng(0)
    values = random.normal(size=2000) * 10.0 ** random.integers(-40, 40, 2000)
    first, second = (published(x=values * factor).rows["x"] for factor in (1, 1 + 1e-14))
    assert list(first) == list(second) == [float(f"{value:.7g}") for value in values]


def test_rounding_spares_times_positions_odds_and_the_users_columns():
    given = {
        "mjd_peak": 58176.565416751619,
        "t0": 636265321.7906,
        "ra": 228.98854213,
        "p": 1 - 3e-9,
    }
    found = published(**given, own=[1 / 3], x=123456789.0).rows.iloc[0]
    assert abs(found["mjd_peak"] - given["mjd_peak"]) * 86400 < 1e-4
    assert (found["t0"], found["ra"]) == (given["t0"], given["ra"])
    assert 1 - found["p"] == pytest.approx(3e-9, rel=1e-6)
    assert (found["own"], found["x"]) == (1 / 3, 123456789)


def test_latex_is_escaped_rounded_and_readable(tmp_path):
    rows = curves(curve_id=["π¹ UMa_a & 5%", r"\input{x}"], probability=[0.123456, 1.5e-7])
    flarebook.write_table(rows, tmp_path / "t.tex")
    text = (tmp_path / "t.tex").read_text("utf-8")
    assert r"$\pi^{1}$ UMa\_a \& 5\% & 500 & 58000.5 & 0.1235 \\" in text
    assert r"\textbackslash{}input\{x\} & \ldots & 58001.25 & $1.5\times10^{-7}$ \\" in text
    assert " & (s) & (d) & " in text


def test_a_latex_table_longer_than_a_page_runs_on(tmp_path):
    flarebook.write_table(pd.concat([curves()] * 50), tmp_path / "t.tex")
    text = (tmp_path / "t.tex").read_text("utf-8")
    assert text.count("Continued") == 2
    assert list(Table.read(tmp_path / "t.tex")["Start (MJD)"]) == [58000.5, 58001.25] * 50


@pytest.mark.parametrize("suffix", [*DESCRIBED, ".tex", ".csv"])
def test_a_table_without_rows_is_written(tmp_path, suffix):
    flarebook.write_table(curves(unit="count/s")[:0], tmp_path / f"t{suffix}")
    assert b"exposure" in (tmp_path / f"t{suffix}").read_bytes()


def test_units_print_as_in_a_journal():
    printed = {
        "erg/s/cm2": "erg s⁻¹ cm⁻²",
        "1e-8 Wb": "Mx",
        "ct/s": "count s⁻¹",
        "s**-1": "s⁻¹",
        "1e22 Mx": "10²² Mx",
    }
    assert {unit: unit_text(unit) for unit in printed} == printed


@pytest.mark.parametrize("suffix", [*DESCRIBED, ".csv"])
def test_an_id_that_looks_like_a_comment_is_read_back(tmp_path, suffix):
    ids = ["#12", "# 13", "#", "14"]
    path = tmp_path / f"rows{suffix}"
    flarebook.write_table(pd.DataFrame({"curve_id": ids, "exposure": 1.5}), path)
    table = Table.read(path, format="ascii.mrt" if suffix == ".mrt" else None)
    assert list(table["curve_id"].astype(str)) == ids


def test_pandas_writes_a_result_that_left_rows_out(tmp_path):
    result = reported(pd.DataFrame({"a": [1]}), rows_left_out("curve.csv", "no time", 2))
    result.to_parquet(tmp_path / "result.parquet")
    left_out = pd.read_parquet(tmp_path / "result.parquet").attrs["left_out"]
    assert left_out == [["curve.csv", "no time", 2]]


def test_a_write_that_fails_names_the_file_and_keeps_the_old_one(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("old")
    with pytest.raises(OSError, match=r"No space.*rows\.csv"), drafting(path):
        raise OSError(errno.ENOSPC, "No space left on device")  # A failed write names no file.
    assert path.read_text() == "old"
    with pytest.raises(OSError, match=r"inside\.csv"):
        flarebook.write_table(pd.DataFrame({"a": [1]}), path / "inside.csv")
