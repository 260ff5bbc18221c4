"""Formats know their own files."""

import sys
import zipfile

import numpy as np
import pytest
from scipy.io import netcdf_file

from flarebook.run.errors import InputError
from flarebook.stellar.read import formats
from xray_files import counts_table, read_counted, read_curves, write

NEW_FORMAT = """
import numpy as np

from flarebook.io.tables import Table
from flarebook.stellar.read.formats import Format
from flarebook.stellar.read.raw import RawCurves


def read(given, options):
    rows = np.loadtxt(given.content.splitlines()[1:])
    table = Table(given.source)
    table.add("time", rows[:, 0], "ks")
    table.add("rate", rows[:, 1], "count/s")
    table.add("error", rows[:, 2], "%")
    yield RawCurves(table, facts={"mission": "MySat"})


FORMAT = Format("MySat", lambda given: given.head.startswith(b"MYSAT"), read)
"""


@pytest.fixture
def with_new_format(tmp_path_factory, monkeypatch):
    folder = write(tmp_path_factory.mktemp("formats"), NEW_FORMAT, "mysat.py").parent
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(folder)])
    formats.formats.cache_clear()
    yield
    formats.formats.cache_clear()
    sys.modules.pop(f"{formats.__name__}.mysat")


def test_a_format_is_added_in_one_file(tmp_path, with_new_format):
    write(tmp_path, "MYSAT v1\n1 2.0 10\n2 4.0 5\n", "star.mys")
    curve = read_curves(tmp_path)
    assert [*curve.info.loc[0, ["curve_id", "mission", "unit"]]] == ["star", "MySat", "count/s"]
    np.testing.assert_allclose([curve.time, curve.error], [[1000, 2000], [0.2, 0.2]])


def test_no_file_of_a_folder_that_could_be_a_curve_is_passed_over_in_silence(tmp_path):
    counts_table([1, 2]).to_csv(tmp_path / "plain", index=False)
    write(tmp_path, "READ SERR 2\n250 1.5 0.2\n750 2.5 0.3\n", "qdp.txt")
    write(tmp_path, "about these files", "README.md")
    (tmp_path / "unknown.h5").write_bytes(b"\x89HDF\0\0")
    curves, left_out = read_counted(tmp_path)
    assert [*curves.info["curve_id"]] == ["plain", "qdp"]
    assert ["neither text nor" in reason for reason in left_out] == [True]


def test_qdp_lines_may_be_continued_without_a_space(tmp_path):
    text = "READ SERR 1 2 3\n250 250 1.5E+00-\n 2.0E-01 7 1\n750 250 2.5 0.3 NO-\n NO\n"
    curve = read_curves(write(tmp_path, text, "c.qdp"))
    np.testing.assert_allclose([curve.rate, curve.error], [[1.5, 2.5], [0.2, 0.3]])


def test_qdp_series_over_the_same_times_are_curves_and_others_continue_one(tmp_path):
    sets = ["250 1 .3\n750 2 .3\n", "250 5 .3\n750 6 .3\n", "1250 3 .3\n", "1250 7 .3\n"]
    curves = read_curves(write(tmp_path, "READ SERR 2\n" + "NO NO NO\n".join(sets), "c.qdp"))
    assert [*curves.info["curve_id"]] == ["c/1", "c/2"]
    np.testing.assert_array_equal(curves.rate, [1, 2, 3, 5, 6, 7])


def test_swifts_hardness_ratio_is_not_a_light_curve(tmp_path):
    def data_set(title, rate):
        rows = "".join(f"{time} 250 -250 {rate} 0.1\n" for time in range(0, 2000, 500))
        return f"! PC -- {title}\n!Time Err Err Rate Error\n{rows}"

    sets = [data_set("hard data", 1), data_set("soft data", 4), data_set("hardness ratio", 0.25)]
    text = "READ TERR 1\nREAD SERR 2\n" + "NO NO NO NO NO\n".join(sets)
    curves, left_out = read_counted(write(tmp_path, text, "hardrat.qdp"))
    assert curves.rate.tolist() == [1] * 4 + [4] * 4
    assert left_out == {"a hardness ratio, which is not a light curve": 4}
    with pytest.raises(InputError, match="only a hardness ratio"):
        read_curves(write(tmp_path, "READ TERR 1\nREAD SERR 2\n" + sets[2], "ratio.qdp"))


def as_netcdf(path):
    with netcdf_file(path, "w") as file:
        file.createDimension("time", 3)
        file.createVariable("time", "d", ("time",))[:] = [0, 1, 2]


def as_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.csv", "time,counts\n")


@pytest.mark.parametrize(
    ("save", "named"),
    [
        (as_netcdf, "a netCDF file"),
        (as_zip, "a zip archive"),
        (lambda path: counts_table([1, 2]).to_feather(path), "Feather"),
        (lambda path: counts_table([1, 2]).to_pickle(path), "pickle"),
        (lambda path: counts_table([1, 2]).to_csv(path, compression="bz2"), "bzip2.*Unpack"),
        (lambda path: counts_table([1, 2]).to_csv(path, compression="tar"), "tar archive"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, save, named):
    save(tmp_path / "curve")
    with pytest.raises(InputError, match=named):
        read_curves(tmp_path / "curve")
