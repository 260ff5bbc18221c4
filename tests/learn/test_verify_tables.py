"""`verify` on tables of several methods, leads and splits, which its other readers take too."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from flarebook.cli.app import app
from flarebook.learn.verify import verify
from flarebook.run.errors import ConfigError, InputError
from flarebook.solar.read.issued import read_issued

RNG = np.random.default_rng(0)
CHANCE = RNG.beta(0.6, 1.2, 360)
WIDE = pd.DataFrame(
    {
        "date": pd.date_range("2023-01-01", periods=360),
        "good": CHANCE.round(3),
        "poor": RNG.random(360).round(3),
        "observed": 1 * (RNG.random(360) < CHANCE),
    }
)
LONG = WIDE.melt(["date", "observed"], var_name="method", value_name="p_m1")
EVENTS = WIDE[["date", "observed"]]


def skill(chances, outcomes):
    return 1 - brier_score_loss(outcomes, chances) / np.var(outcomes)


def test_a_column_of_methods_gives_the_same_as_a_column_for_each():
    expected = verify(WIDE, "observed", against="poor")
    shuffled = LONG.sample(frac=1, random_state=0)
    for given in (
        shuffled,
        shuffled.rename(columns={"method": "Model"}).assign(repeat=0, side="test"),
        {
            "all": LONG.query("method == 'good'"),
            "poor": LONG.query("method == 'poor'")[["date", "p_m1"]],
        },
    ):
        pd.testing.assert_frame_equal(verify(given, "observed", against="Poor"), expected)
    found = verify(shuffled.drop(columns="observed"), events=EVENTS, against="poor")
    pd.testing.assert_frame_equal(found, expected)
    in_order = verify(LONG.drop(columns="date"), "observed")
    np.testing.assert_allclose(in_order["bss"], expected["bss"])


def test_a_difference_is_the_methods_score_less_the_rivals():
    found = verify(WIDE, "observed", against="poor", threshold=0.3).set_index("method")
    aucs = [roc_auc_score(WIDE["observed"], WIDE[name]) for name in ("good", "poor")]
    assert found.loc["good", "auc_difference"] == pytest.approx(aucs[0] - aucs[1])
    assert found.loc["good", "tss_difference"] == pytest.approx(-found["tss"].diff().iloc[1])
    assert found.loc["good", "bss_difference_low"] == pytest.approx(found.loc["poor", "behind_low"])
    assert (found.loc["good"].filter(like="difference") > 0).all()
    assert (found.loc["poor"].filter(like="difference") == 0).all()
    with pytest.raises(ConfigError, match=r"no method `NOAA`. Give one of `good`, `poor`"):
        verify(WIDE, "observed", against="NOAA")


def test_a_terminal_shows_the_differences_first(tmp_path, monkeypatch, capsys):
    WIDE.to_csv(path := str(tmp_path / "days.csv"), index=False)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    app(["verify", path, "--observed", "observed", "--against", "poor"], standalone_mode=False)
    assert capsys.readouterr().out.split()[:3] == ["method", "bss_difference", "bss_difference_low"]


def test_without_common_days_a_difference_is_still_on_the_days_that_both_have():
    gappy = WIDE.assign(poor=WIDE["poor"].mask(WIDE.index < 100))
    found = verify(gappy, "observed", against="poor", common=False).iloc[0]
    both = WIDE[100:]
    expected = skill(both["good"], both["observed"]) - skill(both["poor"], both["observed"])
    assert (found["n"], found["bss_difference"]) == (360, pytest.approx(expected))


def test_copies_of_a_row_within_its_group_do_not_narrow_a_difference():
    def width(copies, **options):
        rows = WIDE.drop(columns="date").assign(star=[f"s{n}" for n in range(360)])
        rows = pd.concat([rows] * copies).sample(frac=1, random_state=0, ignore_index=True)
        found = verify(rows, "observed", against="poor", **options).iloc[0]
        return found["bss_difference_high"] - found["bss_difference_low"]

    assert width(9, group="Star") == pytest.approx(width(1, group="star"))
    assert width(9) < 0.6 * width(9, group="star")
    with pytest.raises(InputError, match="no table has a column named `region`"):
        width(1, group="region")


def test_each_lead_is_scored_apart():
    leads = LONG.assign(lead_days=LONG["method"].map({"good": 1, "poor": 2})).drop(columns="method")
    expected = [skill(WIDE[name], WIDE["observed"]) for name in ("good", "poor")]
    for found in (verify(leads, "observed"), verify(leads, column="p_m1", events=EVENTS)):
        assert list(found["lead_days"]) == [1, 2]
        np.testing.assert_allclose(found["bss"], expected)


@pytest.mark.parametrize("shift", ["-37s", "-2h", "30min", "12h"])
def test_a_forecast_is_for_the_day_that_it_mostly_covers_in_every_reader(shift):
    stamped = pd.DataFrame({"time": WIDE["date"] + pd.Timedelta(shift), "p_m1": WIDE["good"]})
    found = verify(stamped, column="p_m1", events=EVENTS)
    assert found["bss"].item() == pytest.approx(skill(WIDE["good"], WIDE["observed"]))
    assert list(read_issued(stamped)[0]["date"]) == list(WIDE["date"])


def test_repeats_are_averaged_and_a_forecast_without_a_split_is_not_ranked():
    rows = LONG.rename(columns={"date": "time"}).assign(harpnum=LONG.index % 360 // 6)
    tests = [rows[rows["harpnum"] % step == 0] for step in (2, 3)]
    splits = pd.concat(
        test.assign(protocol="regions", repeat=at, p_m1=test["p_m1"] * (1 - at / 50))
        for at, test in enumerate(tests)
    )
    # The same moments, as a record's own clock is written in UTC.
    oracle = rows[:360].assign(time=WIDE["date"] - pd.Timedelta("37s"), p_m1=WIDE["observed"] * 0.9)
    given = {"ours": splits, "oracle": oracle[["harpnum", "time", "p_m1"]]}
    found = verify(given, "observed", against="good").set_index("method")
    assert list(found.index) == ["good", "poor", "oracle (split unknown)"]
    assert found["rank"].fillna(0).tolist() == [1, 2, 0] and found["bss"].idxmax() == found.index[2]
    own = splits.query("method == 'good'").groupby("repeat")
    expected = np.mean([skill(each["p_m1"], each["observed"]) for _, each in own])
    assert (found["repeats"].iloc[0], found["bss"].iloc[0]) == (2, pytest.approx(expected))


@pytest.mark.parametrize("header", ["side", "Split", "set"])
def test_rows_that_a_model_learned_from_are_left_out_and_counted(header):
    sides = np.repeat(["Train", "val", "test"], 120)
    found = verify(WIDE.assign(**{header: sides}), "observed")
    assert found["bss"].iloc[0] == pytest.approx(skill(WIDE["good"][240:], WIDE["observed"][240:]))
    assert [each.rows for each in found.attrs["left_out"]] == [240]


def test_a_lead_in_hours_and_a_valid_date_mean_the_same_in_every_reader():
    table = pd.DataFrame({"date": WIDE["date"] - pd.Timedelta("2D"), "valid_date": WIDE["date"]})
    table = table.assign(p_m1=WIDE["good"], lead_hours=48)
    issued = read_issued(table)[0]
    assert list(issued["date"]) == list(WIDE["date"]) and set(issued["lead_days"]) == {2}
    with_short_lead = pd.concat([table, table.assign(lead_hours=6)])
    found = verify(with_short_lead, events=EVENTS)
    assert list(found["lead_days"]) == [0.25, 2]
    np.testing.assert_allclose(found["bss"], skill(WIDE["good"], WIDE["observed"]))
    with pytest.raises(InputError, match="not a whole number of days"):
        read_issued(with_short_lead)


def test_the_outcomes_name_tells_which_class_is_meant():
    both = LONG.rename(columns={"observed": "observed_m1"}).assign(p_c1=0.9, observed_c1=1)
    pd.testing.assert_frame_equal(
        verify(both, "observed_m1", strict=True), verify(LONG, "observed")
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LONG.assign(p_c1=0.9), "which of `p_m1`, `p_c1`.* with `column`"),
        (WIDE.rename(columns={"good": "p_m1", "poor": "p_x1"}), "which of `p_m1`, `p_x1`"),
        (LONG.rename(columns={"method": "source"}), "If `source` tells them apart, rename it"),
        (LONG.assign(method=["goood", *LONG["method"][1:]]), "`goood` has the fewest forecasts: 1"),
        (LONG.assign(method=["Good", *LONG["method"][1:]]), "whether `Good` and `good` are one"),
        (LONG.rename(columns={"method": "code"}).drop(columns="date"), "If `code` tells them"),
        (
            pd.concat([WIDE.assign(size="C"), WIDE.assign(size="M", observed=1 * (CHANCE > 0.8))]),
            "If `size` tells them apart",
        ),
        (WIDE.assign(good=WIDE["good"] - 0.05), "`good` has -0.0.*Clip"),
        (LONG.drop(columns="method"), "nothing tells whose they are"),
        (
            LONG.assign(observed=np.roll(LONG["observed"], 1) * (LONG.index > 9)),
            "different outcomes",
        ),
    ],
)
def test_an_ambiguous_table_is_asked_about(table, message):
    with pytest.raises(InputError, match=message):
        verify(table, "observed")
