"""A source's background and good times in files of their own, and the names of XMM's curves."""

import shutil

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from scipy.signal import find_peaks

import flarebook
from commands import flarebook_command
from flarebook import InputError
from flarebook.io.flags import has_flag
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study.archive import load_archive
from xray_files import (
    counts_table,
    fits_table,
    good_time_table,
    rate_columns,
    read_counted,
    read_curves,
    write,
    write_fits,
)

WIDTH = 100.0
TIME = WIDTH * (np.arange(600) + 0.5)


def flare(peak, height, rise=150, decay=900):
    return height * np.exp(-abs(TIME - peak) / np.where(peak > TIME, rise, decay))


def rates(path, counts, width=WIDTH, start=0.0, **keywords):
    columns = rate_columns(np.asarray(counts, float), width, start)
    return write_fits(path, fits_table("RATE", columns, TIMEDEL=width, **keywords))


def photons(path, time, **keywords):
    events = fits_table("EVENTS", {"TIME": np.sort(time)}, **keywords)
    return write_fits(path, events, good_time_table([[0, 60_000]]))


@pytest.fixture
def pair(tmp_path):
    """A flare of the source at 15 ks, and one of the background, in 4 times the area, at 40 ks."""
    rng, background = np.random.default_rng(0), 10 + flare(40_000, 200)
    counts = rng.poisson(20 + flare(15_000, 200) + background), rng.poisson(4 * background)
    source = rates(tmp_path / "pn_src.lc", counts[0], BACKSCAL=1e6)
    return source, rates(tmp_path / "pn_bkg.lc", counts[1], BACKSCAL=4e6), counts[1]


def test_a_flare_of_the_background_is_not_the_sources(pair, tmp_path):
    source, background, counts = pair
    assert len(flarebook.flares(source)) == 2
    curve = read_curves(source, background=background).native
    np.testing.assert_allclose(curve.background, counts / 4 / WIDTH)
    rows = flarebook.flares(source, background=background)
    (own,) = rows[~has_flag(rows, "background_rise")].itertuples()
    assert own.t_peak == pytest.approx(15_000, abs=100) and own.flags == ""
    assert own.equivalent_duration == pytest.approx(200 * 1050 / 20, rel=0.1)
    pd.testing.assert_frame_equal(flarebook.flares(tmp_path), rows)
    done = flarebook_command("flares", source, background, "--background", background)
    assert done.stdout.count("pn_src") == len(rows) and "pn_bkg" not in done.stdout


@pytest.mark.parametrize(
    "names",
    [
        ("M1_lc_100_src.lc", "M1_lc_100_bgd.lc"),
        ("src.lc", "bkg.lc"),
        ("PN_source_raw.lc", "PN_background_raw.lc"),
        ("SRC1.FITS", "BKG1.FITS"),
        ("nuA01_sr.lc", "nuA01_bk.lc"),
    ],
)
def test_pairs_are_found_by_their_names(tmp_path, names):
    for name, counts in zip(names, (30, 8), strict=True):
        rates(tmp_path / name, np.full(50, counts))
    curves = read_curves(tmp_path)
    assert curves.info["curve_id"].tolist() == [names[0].partition(".")[0]]
    assert curves.background == pytest.approx(0.08)
    assert curves.info["flags"].tolist() == ["background_unscaled"]


def test_a_background_without_its_source_is_scored_only_alone(tmp_path):
    for name in ("a_bkg.lc", "b_src.lc", "c_bkg_subtracted.lc", "feedback.lc"):
        rates(tmp_path / name, np.full(50, 30))
    curves, left_out = read_counted(tmp_path)
    assert curves.info["curve_id"].tolist() == ["b_src", "c_bkg_subtracted", "feedback"]
    assert ["is a background" in reason for reason in left_out] == [True]
    assert len(read_curves(tmp_path / "a_bkg.lc")) == 1


def region_table(shape, radii):
    columns = {"SHAPE": [shape], "X": [500.0], "Y": [500.0], "R": [radii]}
    return fits_table("REG00101", columns)


@pytest.mark.parametrize(
    "keywords",
    [
        ({"SLCTEXPR": "(X,Y) in CIRCLE(9,9,20)"}, {"SLCTEXPR": "((X,Y) IN annulus(9,9,40,60))"}),
        (
            {"DSTYP1": "sky(x,y)", "DSVAL1": "Circle(9,9,20)"},
            {"DSTYP1": "sky(x,y)", "DSVAL1": "Annulus(9,9,40,60)"},
        ),
        ({"DSTYP1": "POS(X,Y)", "DSVAL1": "TABLE"},) * 2,
    ],
)
def test_without_backscal_the_regions_give_the_areas(tmp_path, keywords):
    regions = region_table("CIRCLE", [20.0, 0]), region_table("ANNULUS", [40.0, 60])
    for name, own, region in zip(("src.lc", "bkg.lc"), keywords, regions, strict=True):
        table = fits_table("RATE", rate_columns(np.full(50, 50.0), WIDTH), **own)
        write_fits(tmp_path / name, table, region)
    curves = read_curves(tmp_path)
    assert curves.background == pytest.approx(0.5 * 20**2 / (60**2 - 40**2), rel=0.005)
    assert curves.info["flags"].tolist() == [""]


@pytest.mark.parametrize("width", [20.0, 500.0])
def test_a_background_in_other_bins_keeps_its_counts(pair, tmp_path, width):
    counts = np.random.default_rng(1).poisson(width * np.linspace(0.1, 1, int(60_000 / width)))
    other = rates(tmp_path / "other.lc", counts, width, BACKSCAL=2e6)
    curve = read_curves(pair[0], background=other).native
    halves = (curve.background * WIDTH).reshape(2, -1).sum(axis=1)
    assert halves == pytest.approx(counts.reshape(2, -1).sum(axis=1) / 2)


def test_a_rate_without_counts_loses_its_background_unless_it_is_net():
    rate = np.random.default_rng(0).normal(3, 0.3, len(TIME))
    source = pd.DataFrame({"time": TIME, "rate": rate, "error": 0.3, "backscal": 1.0})
    background = pd.DataFrame({"time": TIME, "rate": 4.1, "error": 0.8, "backscal": 2.0})
    curve = read_curves(source, background=background).native
    assert curve.rate == pytest.approx(rate - 2.05) and curve.error == pytest.approx(0.5)
    net = read_curves(source.rename(columns={"rate": "net_rate"}), background=background).native
    assert net.rate == pytest.approx(rate) and net.background == pytest.approx(2.05)


def test_an_event_list_takes_the_photons_of_its_background(tmp_path):
    rng = np.random.default_rng(0)
    time = rng.uniform(0, 60_000, 3000)
    photons(tmp_path / "a_src.evt", rng.uniform(0, 60_000, 2000), BACKSCAL=1.0)
    photons(tmp_path / "a_bkg.evt", time, BACKSCAL=10.0)
    bins = flarebook.read(tmp_path).to_table()
    expected = np.histogram(time, np.arange(0, 60_001, 500))[0] / 10 / 500
    np.testing.assert_allclose(bins["background"], expected)
    assert bins["counts"].sum() == 2000


@pytest.mark.parametrize("area", [1, 8])
def test_a_raised_background_adds_nothing_to_a_fluence(area):
    rng = np.random.default_rng(0)
    background = 10 + 25 * (abs(TIME - 41_000) < 2000) + flare(52_000, 80, 600, 600)
    counts = rng.poisson(20 + flare(15_000, 200) + flare(40_000, 200) + background)
    source = counts_table(counts, WIDTH).assign(backscal=1.0)
    around = counts_table(rng.poisson(area * background), WIDTH).assign(backscal=area)
    rows = flarebook.flares(source, background=around)
    assert rows["t_peak"].to_numpy() == pytest.approx([15_000, 40_000], abs=100)
    assert (abs(rows["fluence"] - flare(15_000, 200).sum()) < 3 * rows["fluence_err"]).all()
    assert rows["baseline"].to_numpy() == pytest.approx(20 / WIDTH, rel=0.05)
    assert rows["equivalent_duration"].to_numpy() == pytest.approx(2100 / 0.2, rel=0.12)
    drawn = flarebook.read(source, background=around).to_table()
    levels = np.interp([10_000, 41_000], drawn["time"], drawn["baseline"])
    assert levels == pytest.approx([0.3, 0.55], rel=0.12)


def test_a_background_from_a_larger_region_of_unknown_size_leaves_the_flare():
    rng = np.random.default_rng(0)
    counts = rng.poisson(12 + flare(15_000, 200))
    around = counts_table(rng.poisson(100, len(TIME)), WIDTH)
    (row,) = flarebook.flares(counts_table(counts, WIDTH), background=around).itertuples()
    assert row.fluence == pytest.approx(flare(15_000, 200).sum(), abs=3 * row.fluence_err)


def test_a_named_background_must_fit_and_one_found_by_name_is_set_aside(pair, tmp_path):
    source, background, counts = pair
    faults = {
        "covers only 0%": rates(tmp_path / "late.fits", counts, start=1e6),
        "only one is an event list": photons(tmp_path / "events.fits", TIME + TIME**0.5),
        "no such file": tmp_path / "absent.lc",
    }
    for message, other in faults.items():
        with pytest.raises(InputError, match=message):
            flarebook.flares(source, background=other)
    with pytest.raises(InputError, match="one background cannot serve 2 sources"):
        flarebook.flares([source, tmp_path / "late.fits"], background=background)
    shutil.copy(tmp_path / "late.fits", background)
    curves, left_out = read_counted([source, background])
    assert len(curves) == 1 and np.isnan(curves.background).all()
    assert ["not used as the background of pn_src" in reason for reason in left_out] == [True]


def test_gsn_069_has_five_eruptions_in_each_camera(real_data):
    folder = real_data / "xray/gsn069-cameras"
    bins = fits.getdata(next(folder.glob("M1*src.lc")), "RATE")
    smoothed = np.convolve(bins["RATE"], np.ones(10) / 10, "same")
    eruptions = bins["TIME"][find_peaks(smoothed, height=0.08, distance=100)[0]]
    assert len(eruptions) == 5
    rows = flarebook.flares(folder)
    assert rows["curve_id"].str.endswith("_src").all() and rows["curve_id"].nunique() == 3
    for _, own in rows.groupby("curve_id"):
        assert len(own) == 5 and ((own["t_start"] < eruptions) & (eruptions < own["t_end"])).all()
    # The second eruption of MOS1 lies on a flare of the background, which doubles its counts.
    second = rows[rows["curve_id"].str.startswith("M1")].iloc[1]
    gross, around = (fits.getdata(next(folder.glob(f"M1*{it}.lc"))) for it in ("src", "bgd"))
    net = gross["RATE"] - around["RATE"]  # the two circles have one radius
    inside = (second["t_start"] < gross["TIME"]) & (gross["TIME"] < second["t_end"])
    expected = 100 * np.nansum(net[inside] - second["baseline"])
    assert second["fluence"] == pytest.approx(expected, rel=0.15)


GOOD = np.array([[0, 30_000.0], [50_000, 60_000]])


@pytest.mark.parametrize("kind", ["fits", "chips", "zero", "epoch", "text", "csv", "array"])
def test_good_times_keep_the_bins_within_them(pair, tmp_path, kind):
    source = rates(tmp_path / "a.lc", pair[2], MJDREF=50814.0)
    tables = {
        "fits": [fits_table("FILTER", {"TIME": np.zeros(0)}), good_time_table(GOOD)],
        "chips": [good_time_table([row], f"STDGTI0{n}") for n, row in enumerate(GOOD)],
        "zero": [good_time_table(GOOD - 7000, TIMEZERO=7000.0)],
        "epoch": [good_time_table(GOOD + 86_400, MJDREFI=50813, MJDREFF=0.0)],
    }
    texts = {"text": "0 30000\n50000 60000\n", "csv": "Start (ks),Stop (ks)\n50,60\n0,30\n"}
    gti = GOOD
    if kind in tables:
        gti = write_fits(tmp_path / "good.gti", *tables[kind])
    elif kind in texts:
        gti = write(tmp_path, texts[kind], "good.txt")
    curve = read_curves(source, gti=gti).native
    assert curve.time.tolist() == TIME[(TIME < 30_000) | (TIME > 50_000)].tolist()
    assert curve.info["flags"].tolist() == [""]


def test_good_times_cut_photons_exactly_and_leave_no_flare_outside(pair, tmp_path):
    time = np.random.default_rng(0).uniform(0, 60_000, 2000)
    curve = read_curves(photons(tmp_path / "a.evt", time), gti=[[100.5, 7777.0]])
    assert curve.exposure.sum() == pytest.approx(7676.5)
    assert curve.counts.sum() == np.sum((time > 100.5) & (time < 7777))
    gti = write_fits(tmp_path / "good.gti", good_time_table(GOOD))
    done = flarebook_command("flares", pair[0], "--gti", gti, "--out", tmp_path / "f.csv")
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "f.csv")["t_peak"].tolist() == pytest.approx([15_000], abs=100)


def test_good_times_of_another_observation_are_refused(pair, tmp_path):
    with pytest.raises(InputError, match="none of its times falls within a curve"):
        flarebook.score(pair[0], gti=GOOD + 1e6)
    late = rates(tmp_path / "late.lc", pair[2], start=1e6)
    curves, left_out = read_counted([pair[0], late], gti=GOOD + 1e6)
    assert curves.n_bins[0] == 0 and left_out == {"it has no time within the good times": 1}


def test_pipeline_curves_have_one_style_of_id_and_answer_to_their_files_names(tmp_path):
    (tmp_path / "pps").mkdir()
    for code, camera, number in (("M1", "EMOS1", 2), ("PN", "EPN", 2), ("PN", "EPN", 26)):
        path = tmp_path / f"pps/P0722360301{code}S001SRCTSR8{number:03X}.FIT"
        counts = np.random.default_rng(number).poisson(30, 100)
        rates(path, counts, OBS_ID="0722360301", SRCNUM=number, INSTRUME=camera, TELESCOP="XMM")
    old = "P0722360301PNS001SRCTSR801A"
    sources = write(tmp_path, f"curve_id,distance\n{old},12\n", "sources.csv")
    labels = write(tmp_path, f"curve_id,flare\n{old},1\n", "labels.csv")
    archive = load_archive(StellarSettings(curves=tmp_path / "pps", sources=sources, labels=labels))
    assert archive.info["curve_id"].tolist() == ["0722360301/2", "0722360301/26"]
    assert archive.info["distance"][1] == 12 and archive.verdicts["flare"].to_dict() == {1: True}
