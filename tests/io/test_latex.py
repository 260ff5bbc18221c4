"""A LaTeX table can be pasted into a manuscript as it is."""

import re

import numpy as np
import pandas as pd
import pytest

import flarebook
from commands import flarebook_command
from flare_surveys import survey
from flarebook.io.export.number_text import with_error, with_interval
from typesetting import assert_fits

NAMES = [
    "ο Cet",
    "π¹ UMa",
    "Ross 154 (Åström’s)",
    "Łódź_#1 & 5% $x$ ~{^}\\",
    "[CPH93] 天狼",
    "* ΑΩ",
]


def latex(table, folder):
    flarebook.write_table(table, folder / "table.tex")
    return (folder / "table.tex").read_text("utf-8")


def printed(text):
    return re.sub(r"(?m)^%.*\n", "", text)


@pytest.fixture(scope="module")
def curves():
    counts = survey(1.6, np.random.default_rng(0), curves=len(NAMES))
    counts["curve_id"] = counts["curve_id"].map({f"s{n}": it for n, it in enumerate(NAMES)})
    return counts.assign(time=counts["time"] + 6.4e8)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (8.297, 0.002, "8.2970 ± 0.0020"),
        (69735.4, 1234, "69700 ± 1200"),
        (640012345.678, 35.2, "640012346 ± 35"),
        (-0.0004, 0.0996, "0.00 ± 0.10"),
        (-0.763, 0.026, "−0.763 ± 0.026"),
        (1.2342e32, 5.1e30, "(1.234 ± 0.051)×10³²"),
        (4.06e-12, 2.9e-13, "(4.06 ± 0.29)×10⁻¹²"),
    ],
)
def test_a_value_ends_at_the_second_digit_of_its_error(value, error, text):
    assert with_error(value, error) == text


def test_an_interval_may_be_open():
    assert with_interval(2.1834, 1.571, 3.004) == "2.18 (1.57 to 3.00)"
    assert with_interval(2.1834, 1.571, np.nan) == "2.18 (1.57 to …)"


def test_heads_are_words_and_errors_and_limits_join_their_values(tmp_path):
    rows = {"t_peak": [8.297, 20.5], "t_peak_err": [0.002, np.nan], "rise": [280.3, 512.3]}
    rows |= {"rise_err": [np.nan, 41.0], "amplitude": [1.5, 0.12345]}
    rows["flags"] = ["rise_upper_limit", "cut_end,amplitude_lower_limit"]
    text = printed(latex(pd.DataFrame(rows), tmp_path))
    assert r"Peak time & Rise time & Amplitude & Flags \\" in text and "(s) & (s) &  & " in text
    assert r"$8.2970 \pm 0.0020$ & $< 280$ & 1.5 &  \\" in text
    assert r"20.5 & $512 \pm 41$ & $> 0.123$ & cut end \\" in text


def test_a_power_of_ten_goes_into_the_unit_and_shared_flags_into_the_caption(tmp_path):
    rows = {"luminosity": [2.861e28, 4.38e29], "luminosity_err": [np.nan, 1.9e28]}
    rows["flags"] = ["curve_edited,amplitude_lower_limit,cut_start", "curve_edited"]
    text = printed(latex(pd.DataFrame(rows), tmp_path))
    assert "(10$^{28}$ erg s$^{-1}$)" in text and "Flags of every row: curve edited." in text
    assert r"$> 2.86$ & cut start \\" in text and r"$43.8 \pm 1.9$ &  \\" in text


def test_the_flares_of_one_star_make_one_block(curves, tmp_path):
    sources = pd.DataFrame({"curve_id": NAMES, "distance": 10, "flux_factor": 1e-12})
    flares = flarebook.flares(curves, sources=sources)
    own = flares[flares["curve_id"] == flares["curve_id"].mode()[0]].assign(flags="")
    text = printed(latex(own, tmp_path))
    assert text.count(r"\begin{tabular}") == 1 and "Energy" in text and "not stated" not in text


def test_an_error_in_another_unit_than_its_value_stays_apart(tmp_path):
    table = flarebook.to_table(pd.DataFrame({"curve_id": ["a"], "decay": 600.0, "decay_err": 30.0}))
    assert r"Decay time \\" in latex(table, tmp_path)
    table["decay"] = table["decay"].to("min")
    assert r"a & 10 & 30 \\" in latex(table, tmp_path)


def test_the_command_prints_every_flare_with_its_errors(curves, tmp_path):
    curves.to_csv(tmp_path / "curves.csv", index=False)
    flarebook_command("flares", tmp_path / "curves.csv", "--out", tmp_path / "t.tex")
    text = (tmp_path / "t.tex").read_text("utf-8")
    pairs = np.array(re.findall(r"\$([\d.]+) \\pm ([\d.]+)\$", text), float)
    flares = flarebook.flares(curves)
    for value, error in flares[["fluence", "fluence_err"]].to_numpy():
        assert (np.abs(pairs - [value, error]) < 0.051 * error).all(axis=1).any()
    assert len(flares) > 10 and "_err" not in printed(text) and printed(text).isascii()
    assert r"\textit{o} Cet" in text and "U+5929" in text


def test_a_wide_table_loses_no_column_and_each_part_names_its_rows(tmp_path):
    rows = pd.DataFrame(np.arange(1000, 1090).reshape(3, 30)).add_prefix("band ")
    rows.insert(0, "curve_id", ["one", "two", "three"])
    text = printed(latex(rows.assign(mission="XMM"), tmp_path))
    assert all(f" {value} " in text for value in range(1000, 1090))
    assert text.count("\nthree & ") == text.count(r"\begin{tabular}") > 1
    assert text.count("XMM") == 1 and "Mission: XMM" in text


def test_tables_compile_and_fit_the_page(curves, tmp_path, program):
    sources = pd.DataFrame({"curve_id": NAMES, "distance": 10, "flux_factor": 1e-12})
    flares = flarebook.flares(curves, sources=sources, all=True)
    tables = [
        flares,
        flares[:1],
        flares[:0],
        pd.concat([flares] * 4),
        flares[["t_peak", "decay", "decay_err", "energy"]],
        flares[["curve_id", "summary"]].assign(curve_id="W" * 70),
        flarebook.score(curves),
        flarebook.features(curves),
        flarebook.ffd(curves, sources=sources, injections=100),
    ]
    assert_fits([latex(table, tmp_path) for table in tables], tmp_path, program)
