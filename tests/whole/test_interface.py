"""What holds for every public function and command: arguments, errors, help and printed tables."""

import inspect
import pickle
import re
import sys
from datetime import timedelta
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
import typer
from astropy import units as u
from astropy.time import TimeDelta
from pydantic import TypeAdapter

import flarebook
from flarebook.cli.app import app, main
from flarebook.cli.screen_table import screen_table
from flarebook.config import SECTIONS
from flarebook.io.export.formats import SUFFIXES
from flarebook.stellar.settings import StellarSettings
from small_archives import write_curves
from xray_files import counts_table

CURVE = counts_table(np.full(40, 9), 100.0)
PHOTONS = pd.DataFrame({"time": np.arange(400.0) * 10, "energy": np.tile([0.7, 1.5, 3, 9], 100)})
FUNCTIONS = {
    name: one for name in flarebook.__all__ if inspect.isfunction(one := getattr(flarebook, name))
}
WITH_UNIT = {"bin_seconds", "band_kev", "every_hours", "cadence_hours", "days", "block_days"}
WITH_UNIT |= {"history", "step"}


@pytest.mark.parametrize("width", [1 * u.ks, "1 ks", timedelta(seconds=1000), TimeDelta(1 * u.ks)])
def test_a_width_may_be_a_quantity(width):
    assert flarebook.read(CURVE, bin_seconds=width).info["bin_seconds"] == 1000


@pytest.mark.parametrize("band", [[1000, 5000] * u.eV, (1 * u.keV, 5), [2.5, 12.4] * u.AA])
def test_a_band_may_be_quantities(band):
    assert flarebook.read(PHOTONS, band_kev=band).counts.sum() == 200


def test_good_times_and_settings_may_be_quantities():
    assert len(flarebook.read(CURVE, gti=[[1, 2]] * u.ks)) == 10
    given = {"bin_seconds": "1 ks", "band_kev": [500, 7000] * u.eV, "match_arcsec": 0.1 * u.arcmin}
    settings = StellarSettings(curves="a.csv", **given)
    assert (settings.bin_seconds, settings.band_kev, settings.match_arcsec) == (1000, (0.5, 7), 6)


def test_every_setting_that_has_a_unit_in_its_name_takes_a_quantity():
    in_other_unit = {"hours": 120 * u.min, "seconds": 0.002 * u.ks, "gb": 2000 * u.Mbyte}
    checked = 0
    for section in SECTIONS.values():
        for name, field in section.model_fields.items():
            if (quantity := in_other_unit.get(name.rpartition("_")[2])) is not None:
                setting = TypeAdapter(Annotated[field.annotation, *field.metadata])
                assert setting.validate_python(quantity) == 2, name
                checked += 1
    assert checked >= 7


def test_the_blocks_of_verify_may_be_a_quantity():
    rng = np.random.default_rng(0)
    days = pd.DataFrame({"flare": rng.integers(2, size=200), "p": rng.random(200)})
    plain, in_weeks, other = (
        flarebook.verify(days, "flare", block_days=n) for n in (7, u.wk * 1, 1)
    )
    assert in_weeks.equals(plain) and not other.equals(plain)
    with pytest.raises(ValueError, match=r"^block_days: "):
        flarebook.verify(days, "flare", block_days=3 * u.m)


@pytest.mark.parametrize(
    ("argument", "value", "kind"),
    [
        ("bin_seconds", 0, ValueError),
        ("bin_seconds", "wide", ValueError),
        ("bin_seconds", 1 * u.m, ValueError),
        ("bin_seconds", None, TypeError),
        ("band_kev", (7, 2), ValueError),
        ("band_kev", (1, 2, 3), ValueError),
        ("band_kev", 2, TypeError),
        ("bands", "soft", ValueError),
        ("threshold", 50, ValueError),
        ("threshold", "high", TypeError),
        ("columns", "rate=net", TypeError),
        ("model", 3, TypeError),
        ("region", 3, TypeError),
    ],
)
def test_a_bad_argument_is_named_in_a_standard_error(argument, value, kind):
    with pytest.raises(kind, match=f"^{argument}: ") as raised:
        flarebook.flares(CURVE, **{argument: value})
    assert isinstance(raised.value, flarebook.FlarebookError) and "--" not in str(raised.value)


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"workers", "to_table", "write_table"}))
def test_every_argument_of_the_wrong_type_is_named_before_any_work(name):
    """The required arguments are left out, so no call can go on to its work."""
    for argument in inspect.signature(FUNCTIONS[name]).parameters.keys() - WITH_UNIT:
        with pytest.raises(flarebook.ArgumentTypeError, match=f"^{argument}: .* Give "):
            FUNCTIONS[name](**{argument: object()})


@pytest.mark.parametrize("table", [np.arange(9.0), CURVE["counts"], {"distance": 5}, 0.5])
def test_what_is_no_table_is_refused_with_what_to_give(table):
    with pytest.raises(TypeError, match=r"^sources: .* Give a path, or a list of files, or a"):
        flarebook.score(CURVE, sources=table)
    with pytest.raises(TypeError, match=r"^table: "):
        flarebook.to_table(table)


def test_a_public_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(flarebook.score)) is flarebook.score


def test_a_message_names_the_option_in_a_command_and_the_argument_in_python(tmp_path, monkeypatch):
    CURVE.rename(columns={"counts": "photons"}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match=r"map them with `columns`\.$"):
        flarebook.score(tmp_path / "a.csv")
    monkeypatch.setattr(sys, "argv", ["flarebook", "score", str(tmp_path / "a.csv")])
    with pytest.raises(SystemExit, match=r"map them with --column-map\.$"):
        main()


def test_every_class_of_ours_that_a_function_returns_is_exported_and_documented():
    returned = [inspect.signature(one).return_annotation for one in FUNCTIONS.values()]
    ours = {kind for kind in returned if getattr(kind, "__module__", "").startswith("flarebook")}
    assert len(ours) >= 3
    for kind in ours:
        assert getattr(flarebook, kind.__name__) is kind and "\n\n" in kind.__doc__


def test_help_describes_every_option_and_format_in_whole_sentences():
    program = typer.main.get_command(app)
    for command in (program, *program.commands.values()):
        assert not re.search(
            r"[a-z,]\.\.\.$", command.get_help(typer.Context(command)), re.MULTILINE
        )
        assert all(option.help for option in command.params if option.opts[0].startswith("--"))
    (out,) = (option for option in program.commands["score"].params if option.name == "out")
    assert set(re.findall(r"\.[a-z]+", out.help)) == {*SUFFIXES, ".json"}


def test_a_terminal_shows_the_leading_columns_of_flares(tmp_path, monkeypatch, capsys):
    write_curves(tmp_path / "curves.csv", ["007", "steady"])
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    app(["flares", str(tmp_path / "curves.csv"), "--bin-seconds", "1ks"], standalone_mode=False)
    printed = capsys.readouterr()
    heads, _, row, *_ = lines = printed.out.splitlines()
    assert heads.split()[:5] == ["curve_id", "probability", "t_peak", "fluence", "decay"]
    assert row.startswith("007") and max(map(len, lines)) <= 80 and "--out FILE" in printed.err


def test_a_terminal_shows_units_limits_and_the_digits_that_matter():
    flares = pd.DataFrame(
        {
            "probability": [0.98675, 2e-5],
            "t_peak": [612345678.912, 612349999.4],
            "energy": np.nan,
            "rise": [212.534, 280.3],
            "rise_err": [28.19, np.nan],
            "flags": ["", "cut_by_gap,rise_upper_limit"],
        }
    )
    assert screen_table(flares, [], 80)[0].splitlines() == [
        "probability         t_peak      rise",
        "                         s         s",
        "      0.987  612345678.912  213 ± 28",
        "      0.000    612349999.4     < 280",
        "    Flags: cut_by_gap, rise_upper_limit",
    ]


def test_a_terminal_shows_a_day_without_a_time():
    days = pd.DataFrame({"date": pd.to_datetime(["2024-05-10"]), "p_m1": 0.9})
    assert screen_table(days, [], 80)[0].split() == ["date", "p_m1", "2024-05-10", "0.900"]
