"""Good-time files of flares and of quiet time."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from stingray import EventList
from stingray.gti import load_gtis

import flarebook
from commands import flarebook_command
from xray_files import counts_table, fits_table, good_time_table, write_fits

ZERO = 5e8
GOOD = ZERO + np.array([[0, 21_000.0], [21_600, 60_000]])
CLOCK = {"MJDREFI": 51910, "MJDREFF": 7.4287037e-4, "TIMESYS": "TT", "TIMEREF": "LOCAL"}


def intervals(path):
    rows = fits.getdata(path, 1)
    return np.column_stack([rows["START"], rows["STOP"]])


def flaring_counts():
    since = np.arange(200) - 50.0
    return np.random.default_rng(0).poisson(
        20 + 300 * np.exp(-abs(since) / (0.5 + 3 * (since > 0)))
    )


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Two flares, with a gap in the decay of the first. The file's times lack its TIMEZERO."""
    rng = np.random.default_rng(0)
    flares = [
        peak + np.r_[-rng.exponential(150, 200), rng.exponential(900, 1200)]
        for peak in (20_000, 45_000)
    ]
    time = ZERO + np.sort(np.concatenate([rng.uniform(0, 60_000, 6000), *flares]))
    time = time[((time < GOOD[0, 1]) | (time > GOOD[1, 0])) & (time < GOOD[1, 1])]
    keywords = CLOCK | {"TIMEZERO": 1000.0, "TELESCOP": "SWIFT", "INSTRUME": "XRT"}
    tables = (
        fits_table("EVENTS", {"TIME": time - 1000}, **keywords),
        good_time_table(GOOD - 1000, **keywords),
    )
    return write_fits(tmp_path_factory.mktemp("events") / "star.evt", *tables)


@pytest.fixture(scope="module")
def folder(events):
    done = flarebook_command("gti", events, "--out", events.parent / "times")
    assert done.returncode == 0 and "2 flare(s) in 1 curve(s)" in done.stderr, done.stderr
    return events.parent / "times"


def test_the_files_divide_the_good_time_at_the_listed_flares(events, folder):
    first, second = flarebook.flares(events)[["t_start", "t_peak", "t_end"]].to_numpy().tolist()
    assert first[1] == pytest.approx(ZERO + 20_000, abs=100)
    one = [[first[0], GOOD[0, 1]], [GOOD[1, 0], first[2]]]
    expected = {
        "flares": [*one, second[::2]],
        "quiet": [[ZERO, first[0]], [first[2], second[0]], [second[2], GOOD[1, 1]]],
        "flare1": one,
        "flare1.rise": [first[:2]],
        "flare1.decay": [[first[1], GOOD[0, 1]], one[1]],
        "flare2": [second[::2]],
        "flare2.rise": [second[:2]],
        "flare2.decay": [second[1:]],
    }
    written = {path.name: intervals(path).tolist() for path in folder.iterdir()}
    assert written == {f"star.{name}.gti": rows for name, rows in expected.items()}
    returned = flarebook.gti(events).groupby("gti_file")[["gti_start", "gti_stop"]]
    assert {name: rows.to_numpy().tolist() for name, rows in returned} == written


def test_a_file_states_its_clock_and_what_the_mission_programs_look_for(folder, program):
    with fits.open(folder / "star.flare1.gti") as file:
        assert [hdu.name for hdu in file] == ["PRIMARY", "GTI", "FILTER"]
        header, subspace = file[1].header, file[2].header
        assert {key: header[key] for key in CLOCK} == pytest.approx(CLOCK, abs=1e-10)
        assert (header["HDUCLASS"], header["HDUCLAS1"]) == ("OGIP", "GTI")
        assert (header["TIMEZERO"], header["TIMEUNIT"], header["TELESCOP"]) == (0, "s", "SWIFT")
        assert header["ONTIME"] == pytest.approx(header["TSTOP"] - header["TSTART"] - 600)
        assert [subspace[f"DS{key}1"] for key in ("TYP", "VAL", "REF")] == ["TIME", "TABLE", ":GTI"]
    done = subprocess.run([program("fitsverify"), "-q", *folder.iterdir()], capture_output=True)
    assert done.stdout.count(b"verification OK") == 8, done.stdout


def test_a_written_file_can_be_given_as_the_good_times(events, folder):
    quiet = flarebook.read(events, gti=folder / "star.quiet.gti")
    assert quiet.flares().empty
    assert np.sum(quiet.to_table()["exposure"]) == pytest.approx(
        np.diff(intervals(folder / "star.quiet.gti")).sum()
    )


def test_edits_change_the_files_and_those_of_a_rejected_flare_go(events, tmp_path):
    flarebook.gti(events, tmp_path)
    (tmp_path / "star.flare9.gti").write_text("the user's own")
    rows = [("star", 19_000, 21_000, "reject"), ("star", 3000.5, 4000, "ignore")]
    edits = pd.DataFrame(rows, columns=["curve_id", "start", "stop", "action"])
    edits[["start", "stop"]] += ZERO
    flarebook.gti(events, tmp_path, edits=edits)
    assert not [*tmp_path.glob("star.flare2*")] and (tmp_path / "star.flare9.gti").exists()
    assert intervals(tmp_path / "star.flare1.gti")[0, 0] > ZERO + 40_000
    quiet = intervals(tmp_path / "star.quiet.gti") - ZERO
    assert quiet[:2].tolist() == [[0, 3000.5], [4000, 21_000]]


def test_curves_in_bins_give_the_time_that_their_bins_cover(tmp_path, program):
    flaring = counts_table(flaring_counts(), curve_id="../a b/1").drop(range(100, 120))
    steady, short = (counts_table([20] * n, curve_id=name) for name, n in (("π", 50), ("x", 2)))
    sources = pd.DataFrame({"curve_id": ["π"], "t0": [6e8]})
    edits = pd.DataFrame({"curve_id": ["../a b/1"], "start": 10, "stop": 60, "action": "ignore"})
    rows = flarebook.gti(
        pd.concat([flaring, steady, short]), tmp_path, sources=sources, edits=edits
    )
    assert {*rows["curve_id"]} == {"../a b/1", "π"}
    flares, quiet = (intervals(tmp_path / f"_._a_b_1.{name}.gti") for name in ("flares", "quiet"))
    assert quiet.tolist() == [[0, 10], [60, flares[0, 0]], [flares[0, 1], 50_000], [60_000, 1e5]]
    assert intervals(tmp_path / "π.quiet.gti").tolist() == [[6e8, 6e8 + 25_000]]
    assert fits.getval(tmp_path / "π.quiet.gti", "MJDREF", 1) == 50814
    empty = tmp_path / "π.flares.gti"
    assert not len(intervals(empty))
    assert subprocess.run([program("fitsverify"), "-q", empty], capture_output=True).returncode == 0


def test_ids_that_would_share_a_file_are_refused(tmp_path):
    table = pd.concat(counts_table(flaring_counts(), curve_id=name) for name in ("a/1", "A_1"))
    with pytest.raises(flarebook.InputError, match="would share the names of its files"):
        flarebook.gti(table, tmp_path)
    assert not [*tmp_path.iterdir()]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["14392", "15042", "13851"])
def test_stingray_finds_the_listed_counts_in_real_event_lists(real_data, tmp_path, name):
    path = real_data / f"xray/chandra-sgra/events/{name}_sgra_evt2.fits"
    flarebook.gti(path, tmp_path, band_kev=(2, 8))
    curve = flarebook.read(path, band_kev=(2, 8))
    rows = fits.getdata(path, "EVENTS")
    is_used = (rows["energy"] >= 2000) & (rows["energy"] <= 8000)
    if "tg_m" in rows.names:
        is_used &= abs(rows["tg_m"]) <= 1

    def photons_and_seconds(ending):
        good = load_gtis(str(tmp_path / f"{path.stem}.{ending}.gti"))
        events = EventList(np.sort(rows["time"][is_used]), gti=good)
        return np.array([len(events.apply_gtis(inplace=False).time), np.diff(good).sum()])

    flaring, quiet = map(photons_and_seconds, ("flares", "quiet"))
    assert flaring[0] + quiet[0] == pytest.approx(np.sum(curve.to_table()["counts"]), abs=2)
    assert len(curve.flares())
    for flare in curve.flares().itertuples():
        whole, rise, decay = (
            photons_and_seconds(f"flare{flare.flare_number}{part}")
            for part in ("", ".rise", ".decay")
        )
        assert rise + decay == pytest.approx(whole)
        net_counts = whole[0] - whole[1] * quiet[0] / quiet[1]
        assert net_counts == pytest.approx(flare.net_counts, abs=flare.fluence_err)
