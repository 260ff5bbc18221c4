"""The commands that make a table, and `serve`."""

import io
import subprocess
from urllib.request import urlopen

import pandas as pd
import pytest
from astropy.table import Table

import flarebook
from commands import PROGRAM, flarebook_command, flarebook_process
from small_archives import write_curves


@pytest.fixture
def curves(tmp_path):
    write_curves(tmp_path / "curves.csv", ["007", "steady"])
    return tmp_path / "curves.csv"


def piped(*arguments, run=flarebook_command):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), dtype={"curve_id": str})


def test_score_pipes_what_the_function_returns(curves):
    table = piped("score", curves.parent, "--jobs", 1, run=flarebook_process)
    assert table[["curve_id", "candidate"]].values.tolist() == [["007", True], ["steady", False]]
    assert table["probability"].tolist() == pytest.approx(flarebook.score(curves)["probability"])


def test_a_sites_model_scores_from_its_folder(curves, demo_site):
    assert piped("score", curves, "--model", demo_site)["candidate"].tolist() == [True, False]


def test_out_writes_the_format_of_its_name(curves, tmp_path):
    assert flarebook_command("flares", curves, "--out", tmp_path / "new/f.fits").stdout == ""
    flares = Table.read(tmp_path / "new/f.fits")
    assert flares["t_peak"].unit == "s" and flares["t_peak"][0] == pytest.approx(10_000, abs=500)


def test_a_column_map_covers_other_names(curves):
    expected = piped("features", curves)
    curves.write_text(curves.read_text().replace("counts", "Photonen"))
    pd.testing.assert_frame_equal(
        piped("features", curves, "--column-map", "counts=Photonen"), expected
    )


def test_verify(tmp_path):
    (tmp_path / "f.csv").write_text("seen,sure,unsure\n" + "1,1,0.5\n0,0,0.5\n" * 20)
    table = piped("verify", tmp_path / "f.csv", "--observed", "seen")
    assert table[["method", "n", "bss"]].values.tolist() == [["sure", 40, 1], ["unsure", 40, 0]]


def test_the_demos_forecaster_is_refused_for_other_data(tmp_path, demo_site):
    rows = pd.DataFrame({"HARPNUM": [1], "T_REC": ["2012.01.01_00:00:00_TAI"], "logr_blos": [4.0]})
    rows.to_csv(tmp_path / "sharp.csv", index=False)
    done = flarebook_command("forecast", tmp_path / "sharp.csv", "--model", demo_site)
    assert done.returncode == 1 and "trained on simulated" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["score", "absent.csv"], "absent.csv: no such file"),
        (["score", "curves.csv", "--out", "table.xlsx"], "names no table format"),
        (["score", "curves.csv", "--out", "curves.csv"], "one of the inputs"),
        (["score", "curves.csv", "--model", "curves.csv"], "curves.csv"),
        (["score", "curves.csv", "--jobs", "0"], "--jobs"),
        (["score", "curves.csv", "--bin-seconds", "0"], "bin"),
        (["features", "damaged.fits"], "damaged.fits"),
        (["features", ".", "--strict"], "damaged.fits"),
        (["build", "--out", "."], "did not make"),
        (["serve"], "flarebook build"),
    ],
)
def test_bad_input_gives_a_message_and_harms_nothing(curves, arguments, named):
    (curves.parent / "damaged.fits").write_text("SIMPLE")
    before = curves.read_bytes()
    done = flarebook_command(*arguments, cwd=curves.parent)
    assert done.returncode == 1 and named in done.stderr and "Traceback" not in done.stderr
    assert curves.read_bytes() == before


def test_a_fault_ends_the_process_with_its_message(tmp_path):
    done = flarebook_process("serve", cwd=tmp_path)
    assert done.returncode == 1 and done.stderr.startswith("Error: ") and not done.stdout


def test_serve(demo_site):
    command = [*PROGRAM, "serve", demo_site, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split(" at ")[1].split()[0]
            assert address.startswith("http://127.0.0.1:")
            with urlopen(address) as reply:
                assert reply.read() == (demo_site / "index.html").read_bytes()
        finally:
            server.kill()
