from datetime import date

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from flarebook.run.errors import ConfigError, InputError
from flarebook.run.parallel import workers
from flarebook.solar.settings import SolarSettings
from flarebook.solar.study.plan import plan_study
from flarebook.solar.study.run import run_solar_study
from report_pages import markdown_of, partial_report
from toy_archive import HOUR, toy_tables, write_toy

RECORDS, FLARES = toy_tables()
CUT = pd.Timestamp("2013-03-10")


def plan(folder, split, **given):
    if isinstance(split, pd.DataFrame):
        split.to_csv(folder / "sides.csv", index=False)
        split = str(folder / "sides.csv")
    settings = write_toy(folder, RECORDS, FLARES, split=split, targets=["c1"], **given)
    return plan_study(settings, seed=0, simulated=False)


def crossing(found):
    return sum(each.rows for each in found.left_out if "crosses the cut" in each.reason)


def test_no_label_and_no_history_crosses_a_date(tmp_path):
    found = plan(tmp_path, CUT.date(), history_hours=12, methods=["logit"], repeats=1)
    [split], times = found.splits["fixed"], RECORDS["T_REC"]
    assert list(split.train) == list(times.index[times <= CUT - 24 * HOUR])
    assert list(split.test) == list(times.index[times >= CUT + 12 * HOUR])
    assert crossing(found) == len(RECORDS) - len(split.train) - len(split.test) > 0
    shared = {*RECORDS["HARPNUM"][split.train]} & {*RECORDS["HARPNUM"][split.test]}
    with workers(1):
        results = run_solar_study(found)
    assert results.protocols == ("regions", "rows", "future", "fixed")
    assert set(results.scores.query("protocol == 'fixed'")["shared_regions"]) == {len(shared)}
    page = markdown_of(partial_report(solar=results), "solar/ranking.md")
    assert f"puts {len(shared)} regions on both" in page
    assert "C1+, your split (regions on both sides): one split" in page


def test_periods_may_come_in_any_order_and_have_a_validation_side(tmp_path):
    periods = {"test": ["2013-01-01", "2013-02-10"], "train": ["2013-02-20", "2013-04-10"]}
    found = plan(tmp_path, periods | {"validation": ["2013-04-11", "2013-06-01"]})
    times, fixed = RECORDS["T_REC"], found.fixed
    assert times[fixed.split.test].max() == pd.Timestamp("2013-02-10 18:00")
    assert times[fixed.validation].min() == pd.Timestamp("2013-04-12")
    assert set(fixed.validation) < set(fixed.split.train) and not fixed.caution


def test_a_table_may_name_harps_noaa_regions_or_rows(tmp_path):
    sides = RECORDS.assign(Split=np.array(["Training", "val", "TEST"])[RECORDS["HARPNUM"] % 3])
    for keys in (["HARPNUM"], ["NOAA_ARS"], ["HARPNUM", "T_REC"]):
        found = plan(tmp_path, sides[[*keys, "Split"]].drop_duplicates()[::-1])
        assert list(found.fixed.split.test) == list(sides.index[sides["Split"] == "TEST"])
        assert list(found.fixed.validation) == list(sides.index[sides["Split"] == "val"])
        assert not found.fixed.caution and not crossing(found)


def test_a_table_that_cuts_regions_loses_the_rows_at_the_cuts_and_is_called_so(tmp_path):
    age = RECORDS.groupby("HARPNUM").cumcount()
    found = plan(tmp_path, RECORDS.assign(side=np.where(age < 12, "train", "test")))
    split = found.fixed.split
    assert (age[split.train].max(), age[split.test].min()) == (8, 16)
    assert "puts 60 regions on both" in found.fixed.caution and crossing(found) == 60 * 7
    mixed = plan(tmp_path, RECORDS.assign(side=np.where(age % 2, "train", "test")))
    assert "alternate as random rows do" in mixed.fixed.caution
    assert len(mixed.fixed.split.test) == len(RECORDS) / 2


@pytest.mark.parametrize(
    ("split", "error", "message"),
    [
        (date(2020, 1, 1), ConfigError, "0 for testing"),
        (RECORDS[["HARPNUM"]].assign(side="holdout"), InputError, "'holdout' in column"),
        (RECORDS[["HARPNUM"]].assign(side=["train", "test"] * 720), InputError, "different sides"),
        (pd.DataFrame({"harpnum": [99999], "side": "test"}), InputError, "none of its rows"),
        (RECORDS[["USFLUX"]].assign(side="train"), InputError, "which rows of the archive"),
    ],
)
def test_a_split_that_cannot_be_used_is_refused(tmp_path, split, error, message):
    with pytest.raises(error, match=message):
        plan(tmp_path, split)


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"train": ["2012-01-01", "2013-01-01"]}, "give the first day"),
        ({"training": "2012-01-01"}, "give the first day"),
        ({"train": ["2012-01-01", "2013-01-01"], "test": ["2013-01-01", "2014-01-01"]}, "overlap"),
    ],
)
def test_an_unsound_setting_is_refused(split, message):
    with pytest.raises(ValidationError, match=message):
        SolarSettings(sharp="-", flares="-", split=split)
