"""The table of edits: added, merged and rejected flares, and ignored time."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from astropy.time import Time

import flarebook
from commands import flarebook_command
from flarebook import InputError
from flarebook.io.flags import has_flag
from xray_files import counts_table, fits_table, good_time_table, rate_columns, write, write_fits

WIDTH, QUIET = 100.0, 50.0
TIME = WIDTH * (np.arange(1000) + 0.5)
FLARES = {20_000: 500, 50_000: 400, 58_000: 300}


def flare(peak, height, rise=150, decay=900):
    return height * np.exp(-abs(TIME - peak) / np.where(peak > TIME, rise, decay))


def curve(name, expected, seed=0):
    counts = np.random.default_rng(seed).poisson(expected + 0 * TIME)
    return counts_table(counts, WIDTH, curve_id=name)


def edits(*rows, columns=("start", "stop")):
    return pd.DataFrame(rows, columns=["curve_id", *columns, "action"])


def excess_counts(table, name, start, stop):
    """The counts above the true quiet level."""
    rows = table[(table["curve_id"] == name) & table["time"].between(start, stop)]
    return (rows["counts"] - QUIET).sum()


@pytest.fixture(scope="module")
def table():
    """Three flares; a plateau, which is no flare to the model; and a steady curve."""
    active = curve("active", QUIET + sum(flare(*each) for each in FLARES.items()), 3)
    plateau = curve("plateau", QUIET + 30 * (abs(TIME - 50_000) < 15_000), 1)
    return pd.concat([active, plateau, curve("steady", QUIET, 2)], ignore_index=True)


@pytest.fixture(scope="module")
def found(table):
    rows = flarebook.flares(table)
    assert rows["t_peak"].tolist() == pytest.approx([*FLARES], abs=100)
    return rows


def test_without_edits_every_flare_and_peak_says_that_it_was_found(table, found):
    assert {*found["origin"], *flarebook.flares(table, peaks=True)["origin"]} == {"found"}


def test_an_added_flare_is_summed_over_a_level_that_leaves_it_out(table, found):
    rows = flarebook.flares(table, edits=edits(("plateau", 34_000, 66_000, "add")))
    pd.testing.assert_frame_equal(rows[:3], found)
    row = rows.iloc[3]
    assert (row["origin"], row["probability"], row["flare_number"]) == ("added", 1, 1)
    assert (row["t_start"], row["t_end"]) == (34_000, 66_000)
    assert row["baseline"] == pytest.approx(QUIET / WIDTH, rel=0.02)
    expected = excess_counts(table, "plateau", 34_000, 66_000)
    assert row["fluence"] == pytest.approx(expected, abs=2 * row["fluence_err"])
    assert row["fluence_err"] < 0.03 * expected and "An edit adds it" in row["summary"]


def test_a_flare_that_is_added_again_has_the_shape_that_was_simulated(table, found):
    again = edits(("active", *found.loc[0, ["t_start", "t_end"]], "add"))
    row = flarebook.flares(table, edits=again).iloc[0]
    counts = excess_counts(table, "active", row["t_start"], row["t_end"])
    assert row["fluence"] == pytest.approx(counts, rel=0.005)
    for name, true in {"t_peak": 20_000, "amplitude": 5, "rise": 150, "decay": 900}.items():
        assert row[name] == pytest.approx(true, abs=3 * row[f"{name}_err"])
        assert row[f"{name}_err"] == pytest.approx(found[f"{name}_err"][0], rel=0.2)


def test_a_brief_flare_that_is_added_to_a_wandering_curve_stands_on_the_local_level():
    level = 2000 * (1 + 0.1 * np.sin(TIME / 8000))
    wandering = curve("star", level + 40 * (abs(TIME - 12_500) < 300))
    rows = flarebook.flares(wandering, edits=edits(("star", 12_200, 12_800, "add")))
    (row,) = rows.query("origin == 'added'").itertuples()
    assert row.baseline == pytest.approx(2200 / WIDTH, rel=0.01)


@pytest.mark.parametrize(
    "path", ["optical/native/ktwo211117077-c04_llc.fits", "optical/guenther-2020/curves/*540_S02*"]
)
def test_real_flares_that_are_added_again_keep_their_fluence(real_data, path):
    """The level of these stars varies, and fitting it again would move a fluence by up to 6σ."""
    found = flarebook.flares(real_data / path)
    again = found[["curve_id", "t_start", "t_end"]].assign(action="add")
    added = flarebook.flares(real_data / path, edits=again)
    assert len(found) > 5 and (added["origin"] == "added").all()
    assert added["fluence"].tolist() == pytest.approx(found["fluence"].tolist(), nan_ok=True)


def test_adding_an_interval_over_two_flares_merges_them_and_keeps_both_peaks(table, found):
    merge = edits(("active", 49_000, 64_000, "add"))
    rows = flarebook.flares(table, edits=merge)
    assert rows[["origin", "n_peaks"]].to_numpy().tolist() == [["found", 1], ["added", 2]]
    assert rows["fluence"][0] == found["fluence"][0]
    assert rows["fluence"][1] == pytest.approx(700 * 1050 / WIDTH, rel=0.05)
    peaks = flarebook.flares(table, edits=merge, peaks=True)
    assert peaks["t_peak"].tolist() == pytest.approx([*FLARES], abs=100)
    assert peaks["flare_number"].tolist() == [1, 2, 2] and peaks["origin"][2] == "added"


def test_a_flare_added_on_the_decay_of_another_shortens_it(table):
    rows = flarebook.flares(table, edits=edits(("active", 21_000, 26_000, "add")))
    assert rows["origin"].tolist() == ["shortened", "added", "found", "found"]
    assert rows["t_end"][0] == rows["t_start"][1] == 21_000
    for row in rows[:2].itertuples():
        expected = excess_counts(table, "active", row.t_start, row.t_end)
        offset = (row.baseline - QUIET / WIDTH) * row.duration
        assert row.fluence + offset == pytest.approx(expected, abs=10)


def test_noise_that_is_added_is_listed_without_a_size(table):
    rows = flarebook.flares(table, edits=edits(("steady", 30_010, 30_020, "add")))
    row = rows.iloc[3]
    assert 30_010 <= row["t_peak"] <= 30_020 and np.isnan(row["fluence"])
    assert "low_significance" in row["flags"]


def test_a_rejected_flare_is_only_among_all_excesses(table, found):
    reject = edits(("active", 49_900, 50_100, "reject"))
    rows = flarebook.flares(table, edits=reject)
    assert rows["flare_number"].tolist() == [1, 2]
    assert rows["fluence"].tolist() == found["fluence"][[0, 2]].tolist()
    (row,) = flarebook.flares(table, edits=reject, all=True).query("origin != 'found'").itertuples()
    assert (row.origin, row.probability, row.t_peak) == ("rejected", 0, found["t_peak"][1])
    assert "not_candidate" in row.flags


def test_a_rejection_that_misses_every_peak_says_so(table, caplog):
    assert len(flarebook.flares(table, edits=edits(("active", 21_000, 22_000, "reject")))) == 3
    assert "active: no flare peaks from 21000 to 22000 s" in caplog.text


def test_ignoring_time_is_the_same_as_deleting_its_rows(table):
    rows = flarebook.flares(table, edits=edits(("active", 45_000, 56_000, "ignore")))
    is_cut = (table["curve_id"] == "active") & table["time"].between(45_000, 56_000)
    expected = flarebook.flares(table[~is_cut])
    assert len(rows) == 2 and has_flag(rows, "curve_edited").all()
    pd.testing.assert_frame_equal(rows.drop(columns="flags"), expected.drop(columns="flags"))


def test_an_event_list_is_edited_at_the_times_given(tmp_path):
    rng = np.random.default_rng(0)
    burst = rng.uniform(7030, 7060, 60)
    time = np.sort(np.r_[rng.uniform(0, 20_000, 4000), burst, rng.uniform(15_000, 15_500, 900)])
    events = fits_table("EVENTS", {"TIME": time})
    path = write_fits(tmp_path / "a.evt", events, good_time_table([[0, 20_000]]))
    given = edits(("a", 7025, 7065, "add"), ("a", 14_990.5, 15_510, "ignore"))
    light_curve = flarebook.read(path, edits=given)
    bins, (row,) = light_curve.to_table(), light_curve.flares().itertuples()
    assert bins["exposure"].sum() == pytest.approx(20_000 - 519.5)
    assert bins["counts"].sum() == np.sum((time < 14_990.5) | (time > 15_510))
    assert row.net_counts == pytest.approx(np.sum(abs(time - 7045) < 20) - 0.2 * 40, abs=2)


def test_the_score_keeps_the_probability_and_follows_the_edits(table):
    given = edits(("active", 0, 1e5, "reject"), ("steady", 1000, 3000, "add"))
    before, after = flarebook.score(table), flarebook.score(table, edits=given)
    assert before["candidate"].tolist() == [True, False, False]
    assert after["candidate"].tolist() == [False, False, True]
    assert after["probability"].equals(before["probability"])
    assert has_flag(after, "curve_edited").tolist() == [True, False, True]
    assert after["summary"][2].endswith("and edits add 1 flare.")


def test_a_plot_draws_the_level_on_which_an_added_flare_was_measured(table):
    given = edits(("plateau", 34_000, 66_000, "add"))
    figure = flarebook.read(table, "plateau", edits=given).plot()
    (level,) = (trace for trace in figure.data if trace.name == "Quiescent level")
    assert np.asarray(level.y) == pytest.approx(QUIET / WIDTH, rel=0.03)


def test_the_frequency_distribution_counts_the_edited_flares_in_the_time_left(table):
    given = edits(
        ("active", 19_000, 21_000, "reject"),
        ("plateau", 34_000, 66_000, "add"),
        ("plateau", 5000, 9000, "add"),
        ("steady", 0, 50_000, "ignore"),
    )
    plain, edited = (flarebook.ffd(table, injections=100, edits=each) for each in ((), given))
    assert plain["fluence"].max() == 5000 and edited["fluence"].max() == 8000
    assert edited["flares_above"][0] == 3
    assert plain["days_watched"][0] - edited["days_watched"][0] == pytest.approx(50_000 / 86_400)


@pytest.fixture(scope="module")
def dated(tmp_path_factory, table):
    """The active curve on the clock of XMM-Newton, from the mission time 6e8."""
    columns = rate_columns(table["counts"][:1000].to_numpy(), WIDTH, 6e8)
    rates = fits_table("RATE", columns, MJDREF=50814.0, TIMESYS="TT", TIMEDEL=WIDTH)
    return write_fits(tmp_path_factory.mktemp("dated") / "active.lc", rates)


SECONDS = 6e8 + np.array([80_000.0, 83_000.0])
DATES = Time(50814, SECONDS / 86_400, format="mjd", scale="tt")


@pytest.mark.parametrize(
    ("columns", "times"),
    [
        (("t_start", "t_end"), SECONDS),
        (("Start (ks)", "Stop (ks)"), SECONDS / 1000),
        (("mjd_start", "mjd_end"), DATES.mjd),
        (("start [MJD UTC]", "stop [MJD UTC]"), DATES.utc.mjd),
        (("start_jd", "stop_jd"), DATES.jd),
        (("start", "stop"), DATES.utc.isot),
        (("start (TT)", "stop (TT)"), DATES.iso),
    ],
)
def test_times_may_have_a_unit_or_be_dates(dated, tmp_path, columns, times):
    edits(("active", *times, "Add"), columns=columns).to_csv(tmp_path / "e.csv", index=False)
    row = flarebook.flares(dated, edits=tmp_path / "e.csv").iloc[-1]
    assert [row["t_start"], row["t_end"]] == pytest.approx(SECONDS, abs=0.01)


@pytest.mark.parametrize("suffix", [".csv", ".fits", ".ecsv", ".vot"])
def test_rows_of_a_saved_list_become_edits_with_a_column_of_actions(dated, tmp_path, suffix):
    listed = flarebook.flares(dated)
    flarebook.write_table(listed[1:2].assign(action="reject"), tmp_path / f"e{suffix}")
    rows = flarebook.flares(dated, edits=tmp_path / f"e{suffix}")
    assert rows["t_peak"].tolist() == listed["t_peak"][[0, 2]].tolist()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("active,1,9,add\nactiv,1,9,add", r"row 2 \(add, activ\) names no curve.*such as active"),
        ("active,1,9,merge", r"row 1 \(merge, active\) has no known action"),
        ("active,1,,add", "row 1 .* lacks its curve_id, start or stop"),
        ("active,1,soon,add", "'soon' in column `stop`, row 1, is not a number"),
        ("active,9,1,add", "row 1 .* does not stop after it starts"),
        ("active,2e5,3e5,reject", "from 200000 to 300000 s, but its curve from 0 to 100000 s"),
        ("active,100,900,add\nactive,800,950,add", "row 2 .* overlaps the flare that row 1 adds"),
        ("active,0,900,ignore\nactive,100,800,add", "row 2 .* lies in a gap or in ignored time"),
        ("active,2020-01-01,2020-01-02,add", "gives dates, but its curve has none"),
        ("active,110,120,add\nactive,130,140,add", "curve active has too few bins"),
    ],
)
def test_an_edit_that_cannot_be_applied_is_an_error_that_names_it(table, tmp_path, rows, message):
    path = write(tmp_path, f"curve_id,start,stop,action\n{rows}\n", "edits.csv")
    with pytest.raises(InputError, match=message):
        flarebook.flares(table, edits=path)


def test_a_table_without_rows_changes_nothing(table, found, tmp_path):
    path = write(tmp_path, "curve_id,start,stop,action\n", "edits.csv")
    pd.testing.assert_frame_equal(flarebook.flares(table, edits=path), found)


def test_the_command_and_a_build_list_the_flares_of_the_function(table, tmp_path):
    table.to_csv(tmp_path / "curves.csv", index=False)
    given = edits(("active", 0, 1e5, "reject"), ("plateau", 34_000, 66_000, "add"))
    given.to_csv(tmp_path / "edits.csv", index=False)
    expected = flarebook.flares(table, edits=given)
    assert expected[["curve_id", "origin"]].to_numpy().tolist() == [["plateau", "added"]]

    arguments = ("curves.csv", "--edits", "edits.csv", "--out", "flares.fits")
    assert flarebook_command("flares", *arguments, cwd=tmp_path).returncode == 0
    assert [*Table.read(tmp_path / "flares.fits")["fluence"]] == [*expected["fluence"]]

    settings = '[stellar]\ncurves = "curves.csv"\nedits = "edits.csv"\nmethods = ["logit"]\n'
    results = flarebook.build(write(tmp_path, settings, "f.toml"), out=tmp_path / "site", jobs=1)
    pd.testing.assert_frame_equal(results.stellar.flares, expected)
    catalog, flares = (
        pd.read_csv(tmp_path / f"site/downloads/stellar-{name}.csv")
        for name in ("catalog", "flares")
    )
    assert flares[["curve_id", "origin"]].to_numpy().tolist() == [["plateau", "added"]]
    assert catalog["candidate"].tolist() == [False, True, False]
    assert catalog["model_candidate"].tolist() == [True, False, False]
    assert catalog["n_flares"].tolist() == [0, 1, 0]
    assert catalog["duty_cycle"].tolist() == [0, 0.32, 0]
    archive = (tmp_path / "site/stellar/archive.html").read_text(encoding="utf-8")
    assert "kept 0 of the 3 flares" in archive and "found 0 of the 1 flares" in archive
    assert "2 have an edit but no verdict" in archive
