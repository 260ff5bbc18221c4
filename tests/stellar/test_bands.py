"""Flares in energy bands, and a source's duty cycle and waiting times."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import flarebook
from commands import flarebook_command
from flarebook.stellar.columns import COLUMNS, FLAGS
from xray_files import counts_table, fits_table, good_time_table, write_fits

BANDS = "0.5-2,2-8"
# The photons of each flare and its decay time, in the soft band and in the hard one.
FLARES = {15_000: ((1000, 1200), (3000, 500)), 40_000: ((1500, 900), (0, 900))}


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """A soft source, with a hard flare and one that has no hard photon."""
    rng, rows = np.random.default_rng(0), []
    for band, (limits, quiet) in enumerate((((0.5, 2), 9000), ((2, 8), 1000))):
        times = [rng.uniform(0, 60_000, quiet)]
        for peak, (count, decay) in ((peak, own[band]) for peak, own in FLARES.items()):
            rising = rng.binomial(count, 150 / (150 + decay))
            times += [peak - rng.exponential(150, rising)]
            times += [peak + rng.exponential(decay, count - rising)]
        time = np.concatenate(times)
        rows.append(pd.DataFrame({"TIME": time, "ENERGY": rng.uniform(*limits, len(time))}))
    columns = pd.concat(rows).sort_values("TIME").to_dict("list")
    table = fits_table("EVENTS", columns, {"ENERGY": "keV"}, TELESCOP="CHANDRA", MJDREF=50814.0)
    path = tmp_path_factory.mktemp("bands") / "star.evt"
    return write_fits(path, table, good_time_table([[0, 60_000]]))


def test_the_same_flares_have_their_own_fluence_and_decay_in_each_band(events):
    listed, rows = flarebook.flares(events), flarebook.flares(events, bands=BANDS)
    assert rows["band"].tolist() == ["0.5-2 keV", "2-8 keV"] * 2
    same = ["curve_id", "flare_number", "probability", "t_start", "t_end", "mjd_start"]
    assert rows[same].equals(listed.loc[[0, 0, 1, 1], same].reset_index(drop=True))
    simulated = [band for flare in FLARES.values() for band in flare]
    # The hard band reaches past the 7 keV at which Chandra's default band ends.
    for row, (count, decay) in zip(rows[:3].itertuples(), simulated, strict=False):
        assert row.fluence == pytest.approx(count, abs=2 * row.fluence_err)
        assert row.decay == pytest.approx(decay, abs=3 * row.decay_err)
    assert np.isnan(rows["fluence"][3]) and "low_significance" in rows["flags"][3]
    assert {*rows} <= {*COLUMNS}


def test_the_hardness_of_a_flare_leaves_out_the_quiet_emission(events):
    rows = flarebook.flares(events, bands=[(2, 8), (0.5, 2)])[::2]
    errors = rows["flare_hardness_err"].to_numpy()
    assert (abs(rows["flare_hardness"] - [0.5, -1]) < 2 * errors).all() and (errors < 0.04).all()
    assert flarebook.flares(events)["hardness"][0] < 0.3
    assert flarebook.flares(events, bands="0.5-4,2-8")["flare_hardness"].isna().all()


def test_a_band_without_photons_keeps_its_rows(events):
    rows = flarebook.flares(events, bands="0.5-2, 20-30 keV")
    assert rows["fluence"].isna().tolist() == [False, True] * 2
    assert rows["flags"][1] == "no_counts" and "no_counts" in FLAGS


def test_the_command_measures_edited_flares_in_bands(events, tmp_path):
    (tmp_path / "e.csv").write_text("curve_id,start,stop,action\nstar,14000,46000,add\n")
    options = ("--bands", BANDS, "--edits", "e.csv", "--out", "f.fits")
    done = flarebook_command("flares", events, *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    rows = Table.read(tmp_path / "f.fits")
    assert [*rows["origin"]] == ["added"] * 2
    assert (abs(rows["fluence"] - [2500, 3000]) < 2 * rows["fluence_err"]).all()


def test_a_source_without_flares_gives_the_columns(events):
    rows = flarebook.flares(events, bands=BANDS, gti=[[0.0, 10_000.0]])
    assert rows.empty and [*rows] == [*flarebook.flares(events, bands=BANDS)]


def flaring_bins():
    time = np.arange(1000) + 0.5
    shapes = [np.exp(-abs(time - at) / np.where(time < at, 1.5, 9)) for at in (200, 400, 850)]
    return counts_table(np.random.default_rng(0).poisson(50 + 400 * sum(shapes)), 100.0)


def test_bins_of_one_band_cannot_be_measured_in_others(events):
    with pytest.raises(flarebook.InputError, match=r"no curve can be measured in 0\.5-2 keV"):
        flarebook.flares(flaring_bins(), bands=BANDS)
    rows = flarebook.flares([events, flaring_bins()], bands=BANDS)
    assert {*rows["curve_id"]} == {"star"}
    assert [omission.rows for omission in rows.attrs["left_out"]][-2:] == [3, 3]


@pytest.mark.parametrize("bands", ["", "2-0.5", "soft,hard", "0,5-2,2-8", (0.5, 2), [(1, 2, 3)]])
def test_bands_that_make_no_sense_are_refused(events, bands):
    with pytest.raises(flarebook.ConfigError, match="is no list of bands"):
        flarebook.flares(events, bands=bands)


def test_the_bands_of_a_real_event_list_add_up(real_data):
    path = real_data / "xray/flare-stars/EVLac_10679_src_dispersed_time_energy_wvl.fits"
    whole = flarebook.flares(path, band_kev=(0.3, 7))
    rows = flarebook.flares(path, band_kev=(0.3, 7), bands="0.3-1.5,1.5-7")
    sums = rows.groupby("flare_number")["fluence"].sum(min_count=2).to_numpy()
    is_sized = np.isfinite(sums)
    assert is_sized.sum() >= 3
    assert (abs(sums - whole["fluence"]) < 2 * whole["fluence_err"])[is_sized].all()


def test_the_duty_cycle_and_the_waits_allow_for_gaps():
    rows = flarebook.flares(flaring_bins().drop(range(600, 700)))
    assert rows["waiting_time"].tolist() == pytest.approx([np.nan, 20e3, 45e3], abs=60, nan_ok=True)
    assert rows["waiting_coverage"][1:].tolist() == pytest.approx([1, 35 / 45], abs=0.001)
    duty_cycle = rows["duration"].sum() / 90_000
    assert rows["duty_cycle"].tolist() == pytest.approx([duty_cycle] * 3)


def test_a_rejected_flare_ends_no_wait():
    edits = pd.DataFrame({"curve_id": ["table"], "start": 39e3, "stop": 41e3, "action": "reject"})
    rows = flarebook.flares(flaring_bins(), edits=edits, all=True).query("significance > 10")
    waits = [np.nan, np.nan, 65e3]
    assert rows["waiting_time"].tolist() == pytest.approx(waits, abs=60, nan_ok=True)
    assert rows["duty_cycle"].iloc[1] == pytest.approx(rows["duration"].iloc[::2].sum() / 1e5)
