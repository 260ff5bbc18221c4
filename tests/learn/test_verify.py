import numpy as np
import pandas as pd
import pytest
import xarray as xr
from astropy.table import Table
from scores.categorical import BinaryContingencyManager
from scores.probability import brier_score
from sklearn.metrics import roc_auc_score

from flarebook.learn.verify import verify
from flarebook.run.errors import ConfigError, InputError


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    chance = rng.beta(0.5, 1, 400)
    columns = {
        "date": pd.date_range("2020-01-01", periods=400),
        "good": chance.round(3),
        "twin": (chance + rng.normal(0, 0.01, 400)).clip(0, 1).round(3),
        "poor": rng.random(400).round(3),
        "flare": (rng.random(400) < chance) * 1,
    }
    return pd.DataFrame(columns)


def write_each(table, folder):
    for method in ("good", "twin", "poor"):
        own = pd.DataFrame(
            {"Valid date": table["date"] + pd.Timedelta("30min"), "P": table[method]}
        )
        own.sample(frac=1, random_state=0).to_csv(folder / f"{method}.csv", index=False)
    table[["date", "flare"]].to_csv(folder / "events.txt", header=False, index=False)
    return folder / "events.txt"


def test_the_ranking_says_which_methods_cannot_be_told_apart(table):
    found = verify(table, "flare").set_index("method")
    assert found["tied"].to_dict() == {"good": True, "twin": True, "poor": False}
    assert found.loc["poor", "rank"] == 3
    assert found["bss"].between(found["bss_low"], found["bss_high"]).all()


def test_a_file_for_each_method_gives_the_same_as_one_table(table, tmp_path):
    found = verify(tmp_path, column="P", events=write_each(table, tmp_path))
    pd.testing.assert_frame_equal(found, verify(table, "flare"))


def test_a_table_as_people_save_it_gives_the_same(table, tmp_path):
    saved = table.assign(station=40123, note="quiet").sample(frac=1, random_state=0)
    saved.reset_index(drop=True).rename(columns=str.upper).to_csv(tmp_path / "all.csv", sep=";")
    expected = verify(table.rename(columns=str.upper), "flare")
    pd.testing.assert_frame_equal(verify(tmp_path / "all.csv", "Flare"), expected)


def test_methods_keep_their_names(table, tmp_path):
    named = table.rename(columns={"good": "Met Office", "twin": "MAG4-W"})
    named.to_csv(tmp_path / "all.csv", index=False)
    for given in (named, tmp_path / "all.csv"):
        assert set(verify(given, "flare")["method"]) == {"Met Office", "MAG4-W", "poor"}
        assert verify(given, "flare", column="met office")["method"].item() == "Met Office"


def test_empty_and_negative_values_are_no_forecast(table):
    table.loc[:49, "good"], table.loc[390:, "poor"], table["silent"] = -1, np.nan, -1.0
    found = verify(table, "flare")
    assert list(found["n"]) == [340] * 3
    assert {(each.source, each.rows) for each in found.attrs["left_out"]} == {
        ("silent", None),
        ("table", 60),
    }
    own_days = verify(table, "flare", common=False).set_index("method")["n"]
    assert own_days.to_dict() == {"good": 350, "twin": 400, "poor": 390}


def test_percentages_are_never_guessed(table):
    scaled = table.assign(**{name: table[name] * 100 for name in ("good", "twin", "poor")})
    with pytest.raises(InputError, match="`percent`"):
        verify(scaled, "flare")
    pd.testing.assert_frame_equal(verify(scaled, "flare", percent=True), verify(table, "flare"))


def test_a_column_that_says_percent_needs_no_option(table, tmp_path):
    expected = verify(table, "flare")["bss"]
    signed = table.assign(good=[f"{100 * value:g} %" for value in table["good"]])
    headed = table.assign(good=100 * table["good"]).rename(columns={"good": "good (%)"})
    with_unit = Table.from_pandas(table.assign(good=100 * table["good"]), units={"good": "%"})
    signed.to_csv(tmp_path / "signed.csv", index=False)
    for given in (tmp_path / "signed.csv", headed, with_unit):
        np.testing.assert_allclose(verify(given, "flare")["bss"], expected)


def test_percent_beside_fractions_is_refused(table):
    with pytest.raises(InputError, match="`twin` never exceeds 1"):
        verify(table.assign(good=100 * table["good"]), "flare", percent=True)
    with pytest.raises(InputError, match="some values have a percent sign"):
        verify(table.assign(good=["5%", *table["good"][1:].astype(str)]), "flare")


def test_no_method_vanishes_for_its_name_or_its_gaps(table):
    gappy = [*table["twin"][:150].astype(str), *["n/a"] * 250]
    named = table.rename(columns={"good": "observed_rate_27d"}).assign(twin=gappy, observed_c=1)
    found = verify(named, "flare")
    assert set(found["method"]) == {"observed_rate_27d", "twin", "poor"}
    assert "observed_c" in str(found.attrs["left_out"])
    assert "`blank`" in str(verify(table.assign(blank=np.nan), "flare").attrs["left_out"])
    with pytest.raises(InputError, match="observed_c"):
        verify(named, "flare", strict=True)


def test_what_may_be_another_outcome_is_asked_about_but_a_yes_or_no_forecast_is_ranked(table):
    both = table.assign(c_flare=table["flare"] | (table["poor"] > table["poor"].median()))
    with pytest.raises(InputError, match=r"`c_flare` may be .* with `column`"):
        verify(both, "flare")
    assert len(verify(both, "flare", column=["good", "c_flare"])) == 2
    alarms = table.assign(alarm=(table["good"] > 0.3).astype(int))
    assert "alarm" in set(verify(alarms, "flare")["method"])


def test_a_day_counts_once_unless_it_has_several_forecasts(table):
    pasted_twice = pd.concat([table, table[100:150]], ignore_index=True)
    found = verify(pasted_twice.reset_index(), "flare")
    pd.testing.assert_frame_equal(found, verify(table, "flare"))
    assert [each.rows for each in found.attrs["left_out"]] == [50]
    revised = pd.concat([table, table[:3].assign(good=0.5)])
    with pytest.raises(InputError, match="two different forecasts for 2020-01-01"):
        verify(revised, "flare")
    assert verify(revised.assign(region=[11158] * 400 + [11159] * 3), "flare")["n"][0] == 403
    assert verify(table.assign(date=table["date"][::4].repeat(4).array), "flare")["n"][0] == 400


def test_files_may_name_their_forecasts_differently(table, tmp_path):
    events = table[["date", "flare"]]
    for name, column in (("good", "p_m1"), ("poor", "M1+(0-24hr)"), ("twin", "chance")):
        table.set_index("date")[name].rename(column).to_csv(tmp_path / f"{name}.csv")
    found = verify(tmp_path, column=["M1+(0-24hr)", "chance"], events=events)
    pd.testing.assert_frame_equal(found, verify(table, "flare"))
    [skipped] = verify(tmp_path, column="p_m1", events=events).attrs["left_out"]
    assert skipped.source == "twin.csv"
    assert "Give `column` once more" in skipped.reason


def test_tables_in_memory_give_the_same_as_files(table):
    expected = verify(table, "flare")
    for given in (Table.from_pandas(table), table.set_index("date"), [table[:99], table[99:]]):
        pd.testing.assert_frame_equal(verify(given, "flare"), expected)
    each = {name: table.assign(p=table[name]) for name in ("good", "twin", "poor")}
    pd.testing.assert_frame_equal(verify(each, "flare", column="p", events=table), expected)


def test_three_events_tell_no_methods_apart(table):
    found = verify(table.assign(flare=table["good"].rank() > 397), "flare")
    assert found[["too_few_events", "tied"]].all(axis=None)
    assert found["bss_low"].isna().all()


def test_faults_are_named(table, tmp_path):
    with pytest.raises(InputError, match="no column named `event`"):
        verify(table, "event")
    with pytest.raises(ConfigError, match="`observed`"):
        verify(table)
    with pytest.raises(InputError, match="both an event and a non-event"):
        verify(table.assign(flare=0), "flare")
    with pytest.raises(InputError, match=r"'O\.3' in column `good`"):
        verify(table.assign(good=["O.3", *table["good"][1:].astype(str)]), "flare")
    events = write_each(pd.concat([table, table.head(1).assign(good=0.123)]), tmp_path)
    with pytest.raises(InputError, match="two different forecasts for 2020-01-01"):
        verify(tmp_path / "good.csv", column="p", events=events)


@pytest.mark.parametrize(("flare_class", "event_days"), [("M", 26), ("C", 188)])
def test_the_leka_benchmark_against_the_scores_package(real_data, flare_class, event_days):
    folder, column = real_data / "solar/leka-2019-benchmark", f"{flare_class}1+(0-24hr)"
    events = next(folder.glob(f"*_{flare_class}10min_*"))
    found = verify(folder / "*_release.csv", column=column, events=events).set_index("method")
    assert "ASSA_release" in found.index  # whose dates have lost their days

    def by_date(path, **options):
        return pd.read_csv(path, index_col=0, parse_dates=True, **options)

    others = found.index.drop("ASSA_release")
    issued = pd.DataFrame({name: by_date(folder / f"{name}.csv")[column] for name in others})
    issued["ASSA_release"] = pd.read_csv(folder / "ASSA_release.csv")[column].to_numpy()
    outcomes = by_date(events, header=None)[1].reindex(issued.index)
    assert outcomes.sum() == event_days
    common = (issued >= 0).all(axis="columns")
    observed = xr.DataArray(outcomes[common].to_numpy(float))
    assert len(found) >= 10
    for method, row in found.iterrows():
        forecast = xr.DataArray(issued.loc[common, method].to_numpy())
        brier = brier_score(forecast, observed).item()
        table = BinaryContingencyManager((forecast >= 0.5) * 1.0, observed)
        assert row["n"] == common.sum()
        assert row["bs"] == pytest.approx(brier)
        assert row["bss"] == pytest.approx(1 - brier / observed.var().item())
        assert row["auc"] == pytest.approx(roc_auc_score(observed, forecast))
        assert row["tss"] == pytest.approx(table.peirce_skill_score().item())
