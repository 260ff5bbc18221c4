"""Figures for a paper show the listed flares, and the same lines as the site."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import flarebook
from commands import flarebook_command, flarebook_process
from flare_surveys import survey
from flarebook.plotting.frequency import draw_frequency

QUIET, BIN = 2.0, 200
# The second rises within a second, which the bins cannot resolve.
FLARES = ((15_000, 10.0, 300.0, 1500.0), (45_130, 40.0, 1.0, 800.0))
TIME = np.arange(0, 70_000, BIN) + BIN / 2


def true_rate():
    seconds = np.arange(70_000) + 0.5
    rate = QUIET + sum(
        amplitude * np.exp(-np.abs(seconds - peak) / np.where(seconds < peak, rise, decay))
        for peak, amplitude, rise, decay in FLARES
    )
    return rate.reshape(-1, BIN).mean(axis=1)


def counts(name="flaring", rate=None):
    drawn = np.random.default_rng(0).poisson(BIN * (true_rate() if rate is None else rate))
    return pd.DataFrame({"curve_id": name, "time": TIME, "counts": drawn})


@pytest.fixture(scope="module")
def curve():
    return flarebook.read(counts())


def lines_of(ax):
    return {line.get_label(): line.get_xydata().T for line in ax.lines}


def points_of(ax):
    [points] = [line.get_xydata().T for line in ax.lines if line.get_marker() == "o"]
    return points


def words_of(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def test_the_table_has_the_level_and_a_model_that_leaves_only_noise(curve):
    table = curve.to_table()
    assert table["model"].unit == table["baseline"].unit == table["rate"].unit
    assert np.allclose(table["baseline"], QUIET, rtol=0.03)
    assert np.allclose(table["model"], true_rate(), rtol=0.1)
    residuals = (table["rate"] - table["model"]) / table["error"]
    assert np.std(residuals) == pytest.approx(1, abs=0.1) and np.abs(residuals).max() < 4
    wide = curve.to_table(2000)
    assert wide["model"].mean() == pytest.approx(true_rate().mean(), rel=0.01)


def test_a_curve_on_your_axes_has_the_lines_of_the_sites_plot(curve):
    ax = Figure().add_subplot()
    assert curve.plot(ax=ax) is ax
    site = {trace.name: trace for trace in curve.plot().data}
    for name in ("Quiescent level", "Listed flares"):
        time, rate = lines_of(ax)[name]
        np.testing.assert_array_equal(rate, site[name].y)
        np.testing.assert_allclose(time - time[0], site[name].x - site[name].x[0], atol=1e-9)
    assert [text.get_text() for text in ax.texts] == ["1", "2"]
    assert [text.get_position()[0] for text in ax.texts] == pytest.approx([15, 45.13], abs=0.1)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Time since 0 s (ks)", "Rate (count/s)")


def test_a_flares_residuals_are_those_of_the_table(curve):
    figure = Figure()
    curve.plot(BIN, ax=figure.add_subplot(), flare=2)
    (since, rate), (_, residuals) = map(points_of, figure.axes)
    table = curve.to_table().to_pandas().set_index("time")
    rows = table.loc[np.round(1000 * since + curve.flares()["t_peak"][1])]
    assert rate.max() == table["rate"].max() and len(rows) < len(table) / 4
    np.testing.assert_allclose(residuals, rows.eval("(rate - model) / error"))
    with pytest.raises(flarebook.ConfigError, match="no flare 3"):
        curve.plot(ax=figure.add_subplot(), flare=3)


def test_the_command_writes_a_page_of_a_columns_width_for_each_curve_and_flare(tmp_path):
    steady = counts("steady", np.full(len(TIME), QUIET))
    pd.concat([counts(), steady, counts("brief")[:2]]).to_csv(tmp_path / "curves.csv", index=False)
    done = flarebook_process("plot", tmp_path / "curves.csv", "--out", tmp_path / "first.pdf")
    assert done.returncode == 0, done.stderr
    content = (tmp_path / "first.pdf").read_bytes()
    points = [float(width) for width in re.findall(rb"/MediaBox \[ 0 0 ([\d.]+)", content)]
    assert np.multiply(points, 25.4 / 72) == pytest.approx([88] * 5)
    assert b"/Type3" not in content
    assert flarebook.plot(tmp_path / "curves.csv", tmp_path / "again.pdf").read_bytes() == content


def test_a_picture_holds_every_panel_and_a_name_stays_text(tmp_path):
    name = r"$\bad$ <ο Cet>"
    words = words_of(flarebook.plot(counts(name), tmp_path / "flares.svg"))
    assert f"{name}, flare 2" in words and words.count("Residual") == 2
    height, width, _ = imread(flarebook.plot(counts(), tmp_path / "flares.png")).shape
    assert (width, height) == pytest.approx((88 * 300 / 25.4, 3 * 66 * 300 / 25.4), abs=1)


def test_only_the_flares_above_the_threshold_are_drawn(tmp_path):
    steady = counts("steady", np.full(len(TIME), QUIET))
    listed = flarebook.flares(steady, threshold=1e-9)
    words = words_of(flarebook.plot(steady, tmp_path / "noise.svg", threshold=1e-9))
    assert words.count("Residual") == len(listed) > 0
    assert "Residual" not in words_of(flarebook.plot(steady, tmp_path / "noise.svg"))


def test_the_command_draws_the_edited_list(tmp_path):
    counts().to_csv(tmp_path / "curve.csv", index=False)
    rows = [(14_000, 17_000, "reject"), (30_000, 32_000, "add"), (60_000, 62_000, "add")]
    edits = pd.DataFrame(rows, columns=["start", "stop", "action"]).assign(curve_id="flaring")
    edits.to_csv(tmp_path / "edits.csv", index=False)
    options = "--edits", tmp_path / "edits.csv", "--out", tmp_path / "flares.svg"
    done = flarebook_command("plot", tmp_path / "curve.csv", *options)
    assert done.returncode == 0, done.stderr
    peaks = re.findall(r"peak at ([\d.]+) s", words_of(tmp_path / "flares.svg"))
    assert np.array(peaks, float) == pytest.approx([31_000, 45_130, 61_000], abs=1000)


def test_a_figure_that_cannot_be_written_says_why_and_spares_the_old_file(tmp_path):
    with pytest.raises(flarebook.ConfigError, match=r"\.pdf, \.svg or \.png"):
        flarebook.plot(counts(), tmp_path / "flares.csv")
    (tmp_path / "old.png").write_text("old")
    with pytest.raises(flarebook.ConfigError, match=r"Write a \.pdf"):
        flarebook.plot(pd.concat(counts(str(n)) for n in range(17)), tmp_path / "old.png")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.fixture(scope="module")
def distribution():
    flaring = survey(1.8, np.random.default_rng(0), curves=12)
    curves = pd.concat([flaring, counts("steady", np.full(len(TIME), QUIET))])
    sources = curves[["curve_id"]].drop_duplicates()
    sources["kind"] = np.where(sources["curve_id"] == "steady", "calm", "active")
    return flarebook.ffd(curves, sources=sources, by="kind", injections=200)


def test_a_distribution_is_drawn_with_its_fit(distribution):
    ax, rows = Figure().add_subplot(), distribution.query("sample == 'active'")
    draw_frequency(ax, rows, "")
    lines = lines_of(ax)
    np.testing.assert_array_equal(lines["Observed"], rows[["fluence", "observed_rate"]].T)
    [fit] = [line for name, line in lines.items() if name.startswith("Index")]
    assert np.polyfit(*np.log(fit), 1)[0] == pytest.approx(1 - rows["index"].iloc[0])


@pytest.mark.parametrize("suffix", [".csv", ".fits", ".parquet"])
def test_a_saved_distribution_gives_a_figure_for_each_sample(distribution, tmp_path, suffix):
    flarebook.write_table(distribution, tmp_path / f"ffd{suffix}")
    words = words_of(flarebook.plot(tmp_path / f"ffd{suffix}", tmp_path / "ffd.svg"))
    assert words.count("Fluence (count)") == 2
    assert all(word in words for word in ("active", "calm", "Corrected", "95% upper limit"))


def test_drawing_leaves_the_users_matplotlib_as_it_was(tmp_path):
    counts().to_csv(tmp_path / "curve.csv", index=False)
    probe = (
        "import sys, flarebook, matplotlib as m; m.rc('font', size=20);"
        "old = [*dict.items(m.rcParams)];"
        "flarebook.plot('curve.csv', 'curve.pdf');"
        "sys.exit([*dict.items(m.rcParams)] != old or 'matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.call([sys.executable, "-c", probe], cwd=tmp_path) == 0
