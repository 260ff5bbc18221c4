import gzip

import numpy as np
import pandas as pd
import pytest
from astropy.table import MaskedColumn, Table
from hypothesis import given, settings
from hypothesis import strategies as st

from flarebook.io.tables import content, open_table, read_table
from flarebook.io.values import numbers, times, truths
from flarebook.run.errors import InputError

CLEAN = "curve_id,time,rate\n007,250,0.5\nb c,750,1.25e-3\nd,1250,\n"
EXPECTED = pd.DataFrame(
    {"curve_id": ["007", "b c", "d"], "time": [250, 750, 1250], "rate": [0.5, 1.25e-3, None]}
)
AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": 'curve_id   time rate\n 007 250 0.5\n"b c" 750  1.25e-3\nd 1250 NaN\n',
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal comma": 'curve_id,time,rate\n007,250,"0,5"\nb c,750,"1,25e-3"\nd,1250,\n',
    "letter case": CLEAN.replace("curve_id,time,rate", "Curve ID,TIME,Rate"),
    "stray spaces": CLEAN.replace(",", " , "),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Rate against time, 2024\n\n" + CLEAN,
    "padded title": "My curves,,\n,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "comments": "# made by hand\n# " + CLEAN.replace("\nd,", "\n# a, note, in, the, way\nd,"),
    "markdown": f"```csv\n{CLEAN}```\n",
    "joined files": CLEAN.replace("\nd,", "\ncurve_id,time,rate\nd,"),
    "row of units": CLEAN.replace("rate\n", "rate\n,s,ct/s\n"),
    "vizier": "#RESOURCE=yCat\n\n" + CLEAN.replace("rate\n", "rate\n,s,ct/s\n---,---,-\n"),
    "markdown table": "|"
    + CLEAN.replace("rate\n", "rate\n---,---,---\n").replace(",", "|").replace("\n", "|\n|"),
    "word for missing": CLEAN.replace("1250,", "1250,N/A"),
}


def read(tmp_path, content, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode())
    return read_table(path, **options)


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_every_form_gives_the_clean_table(tmp_path, form):
    table = read(tmp_path, AS_PEOPLE_SAVE_IT[form], required=["time", "rate"], text=["curve_id"])
    pd.testing.assert_frame_equal(table, EXPECTED)


def test_gzip_and_parquet(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    EXPECTED.assign(spectrum=[[1, 2]] * len(EXPECTED)).to_parquet(tmp_path / "t.parquet")
    for name in ("t.csv.gz", "t.parquet"):
        pd.testing.assert_frame_equal(read_table(tmp_path / name, text=["curve_id"]), EXPECTED)


def test_a_table_without_a_header_loses_no_row(tmp_path):
    table = read(tmp_path, "# time rate\n1,5 2\n2,5 3\n".replace(",", "."))
    assert table.to_dict("list") == {"col1": [1.5, 2.5], "col2": [2, 3]}


@pytest.mark.parametrize("separator", [";", ",", "  "])
def test_units_in_the_header_do_not_hide_the_separator(tmp_path, separator):
    content = "Time (ks);Rate [ct/s];Error\n1;2;3\n".replace(";", separator)
    assert read(tmp_path, content, units={"time": "s"}).values.tolist() == [[1000, 2, 3]]


def test_the_users_map_beats_aliases_and_namesakes(tmp_path):
    text = "time,t,flux\n1,2,3\n"
    table = read(tmp_path, text, aliases={"rate": ["flux"]}, columns={"time": "T"})
    assert (table["time"][0], table["rate"][0]) == (2, 3)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "empty"),
        ("a,b\n1,2\n", "no column named `time`"),
        ("time,TIME\n1,2\n", "two columns"),
        ("time,b\n1,2\n1,2\n3,4,5\n", "row 3 has more cells"),
    ],
)
def test_faults_are_named(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, text, required=["time"])


def test_a_small_file_may_not_unpack_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MAX_UNPACKED_BYTES", 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 1000))
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "t.csv.gz")


@pytest.mark.parametrize(
    "spelling",
    [
        "2014-10-24 21:07:00",
        "2014-10-24T21:07:00Z",
        "2014-10-24T23:07:00+02:00",
        "2014/10/24 21:07",
        "2014.10.24_21:07:00_TAI",
        "24.10.2014 21:07",
        "10/24/2014 9:07 PM",
        "24-Oct-2014 21:07",
        "October 24, 2014 21:07",
        "20141024T210700",
    ],
)
def test_date_spellings(spelling):
    assert times(pd.Series([spelling], name="t"), "file")[0] == pd.Timestamp("2014-10-24 21:07")


@pytest.mark.parametrize("cells", [["01/02/2014"], ["13/01/2014", "01/13/2014"], ["01/02/14"]])
def test_day_and_month_are_never_guessed(cells):
    with pytest.raises(InputError, match="2014-10-24"):
        times(pd.Series(cells, name="t"), "file")


def test_one_clear_date_settles_its_column():
    assert times(pd.Series(["01/02/2014", "25/02/2014"], name="t"), "file")[0].month == 2


def test_a_bad_cell_is_named():
    with pytest.raises(InputError, match="'abc' in column `rate`, row 2"):
        numbers(pd.Series(["1", "abc"], name="rate"), "file")
    with pytest.raises(InputError, match="'maybe'"):
        truths(pd.Series(["Y", "maybe"], name="flare"), "file")


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("28,303;0,5", 28.303),
        ("28,303;0.5", 28303),
        ("28.303;0,5", 28303),
        ("28.303;5", 28.303),
        ("1.028,3;5", 1028.3),
        ("1,028.3;5", 1028.3),
    ],
)
def test_the_whole_file_tells_its_decimal_mark(tmp_path, row, expected):
    assert read(tmp_path, f"a;b\n{row}\n")["a"].item() == expected


def test_a_comma_in_doubt_matters_only_in_a_column_that_is_used(tmp_path):
    table = read(tmp_path, "a;b\n1,234;2\n")
    with pytest.raises(InputError, match="could be decimal or not"):
        numbers(table["a"], "file")


def test_points_in_one_column_do_not_turn_decimal_commas_into_thousands(tmp_path):
    table = read(tmp_path, "a;b;c\n6.7e+20;28,303;156,4\n")
    assert table.values.tolist() == [[6.7e20, 28.303, 156.4]]
    table = read(tmp_path, "a;b;c\n6.7;28,303;156,4\n")
    assert [numbers(table[name], "file").item() for name in "ac"] == [6.7, 156.4]
    with pytest.raises(InputError, match="could be decimal or not"):
        numbers(table["b"], "file")


def test_labels():
    labels = truths(pd.Series(["Y", "no", "1.0", "FALSE", "-"], name="flare"), "file")
    assert labels.tolist() == [True, False, True, False, pd.NA]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.binary(max_size=40) | st.text('time,;\t |"#\n\r01.-e/:', max_size=60).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_bytes(content)
    try:
        table = read_table(path, text=["time"])
        assert table.columns.is_unique
        for name in table:
            assert len(times(table[name], path)) == len(table)
    except InputError as error:
        assert "fuzzed.csv" in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["Boötes", "é", "5° – µ"])
def test_encodings(tmp_path, encoding, name):
    (tmp_path / "t.txt").write_bytes(f"name\tn\n{name}\t1\n".encode(encoding))
    assert read_table(tmp_path / "t.txt").values.tolist() == [[name, 1]]


@pytest.mark.parametrize(
    "kind", ["fits", "votable", "ascii.ecsv", "ascii.mrt", "ascii.ipac", "parquet"]
)
def test_astropys_formats_are_known_by_content_and_keep_their_units(tmp_path, kind):
    table = Table(
        {"Dist": MaskedColumn([0.25, 9.0], mask=[0, 1]), "n": [1, 2]}, units={"Dist": "kpc"}
    )
    table.write(tmp_path / "t.data", format=kind)
    for source in (tmp_path / "t.data", table):
        found = read_table(source, units={"dist": "pc"})
        np.testing.assert_allclose(found[["dist", "n"]], [[250, 1], [np.nan, 2]])


@pytest.mark.parametrize(
    ("header", "wanted", "value"),
    [
        ("USFLUX (Wb)", "Mx", 2e8),
        ("usflux [1e22 Mx]", "Mx", 2e22),
        ("usflux (x10^-3 Tesla)", "G", 20),
        ("usflux (erg/(s cm2))", "W/m2", 2e-3),
        ("usflux (Counts per sec)", "count/ks", 2000),
        ("usflux_kpc", "pc", 2000),
    ],
)
@pytest.mark.parametrize("separator", [",", " "])
def test_a_unit_in_a_header_is_converted(tmp_path, header, wanted, value, separator):
    table = read(tmp_path, f"a{separator}{header}\n1{separator}2\n", units={"usflux": wanted})
    assert table["usflux"].item() == pytest.approx(value)


def test_a_unit_that_cannot_be_converted_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"'kg' of `D \(kg\)` cannot be converted to pc"):
        read(tmp_path, "D (kg)\n2\n", columns={"distance": "D (kg)"}, units={"distance": "pc"})


def test_spaces_between_thousands_leave_the_comma_decimal(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("start;stop\n1\u00a0000,5;2\u00a0500,125\n6\u00a0000;7\u00a0000\n", "utf-8")
    assert read_table(path).to_numpy().tolist() == [[1000.5, 2500.125], [6000, 7000]]


def test_a_workbook_gives_the_sheet_with_the_columns_and_refuses_two(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["made by hand"]}).to_excel(book, sheet_name="About", index=False)
        EXPECTED.to_excel(book, sheet_name="Rates", index=False, startrow=2)
    pd.testing.assert_frame_equal(read_table(path, required=["time"], text=["curve_id"]), EXPECTED)
    with pd.ExcelWriter(path, mode="a") as book:
        EXPECTED.to_excel(book, sheet_name="More", index=False)
    with pytest.raises(InputError, match="Rates, More"):
        open_table(path, required=["time"])


def test_a_list_in_a_cell_does_not_turn_decimals_into_thousands(tmp_path):
    assert read(tmp_path, 'rate,ccds\n22.296,"3,4"\n', required=["rate"])["rate"].item() == 22.296
    with pytest.raises(InputError, match="could be decimal or not"):
        read(tmp_path, "rate;ccds\n22.296;3,4\n", required=["rate"])


def test_a_number_that_a_workbook_stores_as_text_may_be_in_doubt(tmp_path):
    pd.DataFrame({"time": ["750", "1.250"], "rate": 1.5}).to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(InputError, match=r"'1\.250' could have"):
        read_table(tmp_path / "t.xlsx")


def test_thousands_may_be_set_apart_by_a_fixed_space(tmp_path):
    assert read(tmp_path, "a;b\n750,5;2\n1\u00a0250,5;3\n")["a"].tolist() == [750.5, 1250.5]
