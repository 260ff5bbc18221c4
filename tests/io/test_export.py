import time

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits, votable
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog_files import assert_valid, opened, read_in_astropy, read_in_stilts
from flarebook.io.columns import Column, by_name
from flarebook.io.export.formats import SUFFIXES, encode
from flarebook.io.export.table import prepare
from flarebook.io.tables import read_table

EXACT = [suffix for suffix in SUFFIXES if suffix != ".tex"]
DECLARED = by_name(
    Column("ra", "RA", "Right ascension.", "deg", "pos.eq.ra;meta.main"),
    Column("dec", "Dec", "Declination.", "deg", "pos.eq.dec;meta.main"),
    Column("time", "Time", "When, within 1σ. " + "A long meaning. " * 8, ucd="time.epoch"),
)
ROWS = pd.DataFrame(
    {
        "obs_id": ["0722360301", None, "0000110101"],
        "name": ["a<b>&", "{{ x }}", 'say "hi", twice'],
        "ra": [0.1 + 0.2, np.nan, 359.99999999999994],
        "dec": [-90.0, np.nan, 1e-300],
        "candidate": [True, False, False],
        "observed": pd.array([True, None, False], dtype="boolean"),
        "src_num": pd.array([999999, None, -1], dtype="Int64"),
        "time": pd.to_datetime(["2014-10-24 21:07:05", None, "2010-05-01 00:00:00"]),
        "from_gaia": pd.Series([None, "A", None], dtype=object),
    }
)
EXPECTED = ROWS.assign(
    obs_id=["0722360301", "", "0000110101"],
    candidate=[1.0, 0.0, 0.0],
    observed=[1.0, np.nan, 0.0],
    src_num=[999999.0, np.nan, -1.0],
    time=["2014-10-24T21:07:05", "", "2010-05-01T00:00:00"],
    from_gaia=["", "A", ""],
)


def write(folder, suffix, rows=ROWS):
    export = prepare("test-table", "A table.", rows, DECLARED.get, {"seed": "7", "title": "π"})
    path = folder / f"table{suffix}"
    path.write_bytes(encode(export, suffix))
    return path


@pytest.mark.parametrize("suffix", EXACT)
def test_astropy_reads_every_value_and_every_gap(tmp_path, suffix):
    found = read_in_astropy(write(tmp_path, suffix), text=["obs_id"])
    pd.testing.assert_frame_equal(found, EXPECTED, check_exact=True)


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".csv"])
def test_stilts_reads_the_same(tmp_path, suffix, program):
    found = read_in_stilts(write(tmp_path, suffix), program)
    # CSV has no types, and STILTS takes even quoted digits for a number.
    compared = EXPECTED.columns.drop("obs_id") if suffix == ".csv" else EXPECTED.columns
    pd.testing.assert_frame_equal(found[compared], EXPECTED[compared])


@pytest.mark.parametrize("suffix", [".fits", ".vot"])
@pytest.mark.parametrize("rows", [ROWS.assign(star="π¹ UMa"), ROWS[:0]], ids=["full", "empty"])
def test_validators_find_nothing(tmp_path, suffix, rows, program):
    assert_valid(write(tmp_path, suffix, rows), program)


@pytest.mark.parametrize("suffix", [".fits", ".vot", ".parquet", ".ecsv", ".mrt"])
def test_units_and_meanings_arrive(tmp_path, suffix):
    path = write(tmp_path, suffix)
    assert opened(path)["ra"].unit == "deg"
    assert b"Right ascension." in path.read_bytes()


def test_votable_names_its_position_and_clock(tmp_path):
    document = votable.parse(write(tmp_path, ".vot"))
    ra, moment = (document.get_field_by_id_or_name(name) for name in ("ra", "time"))
    assert ra.ucd == "pos.eq.ra;meta.main"
    assert document.get_coosys_by_id(ra.ref).system == "ICRS"
    assert document.get_timesys_by_id(moment.ref).timescale == "UTC"


def test_fits_has_checksums_systems_and_provenance(tmp_path):
    with fits.open(write(tmp_path, ".fits")) as units:
        assert [(u.verify_checksum(), u.verify_datasum()) for u in units] == [(1, 1), (1, 1)]
        header = units[1].header
    assert (header["RADESYS"], header["TIMESYS"], header["SEED"]) == ("ICRS", "UTC", "7")


def test_files_do_not_depend_on_the_clock(tmp_path):
    first = [write(tmp_path, suffix).read_bytes() for suffix in SUFFIXES]
    time.sleep(1.1)
    assert first == [write(tmp_path, suffix).read_bytes() for suffix in SUFFIXES]


def test_names_outside_ascii_are_kept_or_reversibly_escaped(tmp_path):
    rows = pd.DataFrame({"name": ["π¹ UMa"], "flux (0.2–12 keV)": [1.5], "2mass": [2.5]})
    for suffix in (".vot", ".csv", ".parquet"):
        assert read_in_astropy(write(tmp_path, suffix, rows))["name"][0] == "π¹ UMa"
    table = read_in_astropy(write(tmp_path, ".fits", rows))
    assert table["name"][0].encode().decode("unicode_escape") == "π¹ UMa"
    assert list(table) == ["name", "flux__0_2_12_keV_", "col_2mass"]


def test_csv_holds_no_formula_and_keeps_leading_zeros(tmp_path):
    names = ["=1+1", "@SUM(A1)", "+1", "-1", "'=x", "007"]
    path = write(tmp_path, ".csv", pd.DataFrame({"name": names, "rate": -1.5}))
    cells = pd.read_csv(path, dtype=str)
    assert not cells["name"].str[0].isin(list("=+-@")).any()
    assert set(cells["rate"]) == {"-1.5"}
    assert list(read_table(path, text=["name"])["name"]) == names


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.floats(allow_infinity=False), st.none() | st.integers(-(2**50), 2**50)),
        min_size=1,
        max_size=6,
    )
)
def test_numbers_survive_every_format(tmp_path_factory, cells):
    floats, integers = zip(*cells, strict=True)
    rows = pd.DataFrame({"row": range(len(cells)), "x": floats, "n": pd.array(integers, "Int64")})
    for suffix in EXACT:
        found = read_in_astropy(write(tmp_path_factory.mktemp("numbers"), suffix, rows))
        pd.testing.assert_frame_equal(found, rows.astype(float), check_exact=True)
