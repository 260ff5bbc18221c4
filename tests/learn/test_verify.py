import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scores.categorical import BinaryContingencyManager
from scores.probability import brier_score
from sklearn.metrics import roc_auc_score

from flarebook.learn.verify import verify
from flarebook.run import provenance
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
    with provenance.recording() as entries:
        assert list(verify(table, "flare")["n"]) == [340] * 3
    assert {(each.source, each.rows) for each in entries.omissions} == {
        ("silent", None),
        ("table", 60),
    }
    own_days = verify(table, "flare", common=False).set_index("method")["n"]
    assert own_days.to_dict() == {"good": 350, "twin": 400, "poor": 390}


def test_percentages_are_never_guessed(table):
    scaled = table.assign(**{name: table[name] * 100 for name in ("good", "twin", "poor")})
    with pytest.raises(InputError, match="--percent"):
        verify(scaled, "flare")
    pd.testing.assert_frame_equal(verify(scaled, "flare", percent=True), verify(table, "flare"))


def test_faults_are_named(table, tmp_path):
    with pytest.raises(InputError, match="no column named `event`"):
        verify(table, "event")
    with pytest.raises(ConfigError, match="--observed"):
        verify(table)
    with pytest.raises(InputError, match="both an event and a non-event"):
        verify(table.assign(flare=0), "flare")
    with pytest.raises(InputError, match=r"'O\.3' in column `good`"):
        verify(table.assign(good=["O.3", *table["good"][1:].astype(str)]), "flare")
    events = write_each(pd.concat([table, table.head(1).assign(good=0.123)]), tmp_path)
    with pytest.raises(InputError, match="two different values for 2020-01-01"):
        verify(tmp_path / "good.csv", column="p", events=events)


@pytest.mark.parametrize(("flare_class", "event_days"), [("M", 26), ("C", 188)])
def test_the_leka_benchmark_against_the_scores_package(real_data, flare_class, event_days):
    folder, column = real_data / "solar/leka-2019-benchmark", f"{flare_class}1+(0-24hr)"
    events = next(folder.glob(f"*_{flare_class}10min_*"))
    with provenance.recording() as entries:
        found = verify(folder / "*_release.csv", column=column, events=events).set_index("method")
    assert "is not a date" in next(e.reason for e in entries.omissions if "ASSA" in e.source)

    def by_date(path, **options):
        return pd.read_csv(path, index_col=0, parse_dates=True, **options)

    issued = pd.DataFrame({name: by_date(folder / f"{name}.csv")[column] for name in found.index})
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
