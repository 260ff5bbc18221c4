"""A user's own columns: as predictors, as candidates, and unnamed."""

import numpy as np
import pandas as pd
import pytest

from flarebook.run.errors import ConfigError, InputError
from flarebook.run.parallel import workers
from flarebook.solar.columns import describe
from flarebook.solar.study.plan import plan_study
from flarebook.solar.study.run import run_solar_study
from report_pages import markdown_of, partial_report
from toy_archive import HOUR, toy_tables, write_toy

RECORDS, FLARES = toy_tables()
RNG = np.random.default_rng(0)
COMING = RECORDS.merge(FLARES, left_on="NOAA_ARS", right_on="noaa_ar")
COMING = COMING[(COMING["start"] - COMING["T_REC"]).between(0 * HOUR, 24 * HOUR)]
FLARES_NEXT = RECORDS.set_index(["HARPNUM", "T_REC"]).index.isin(
    COMING.set_index(["HARPNUM", "T_REC"]).index
)
OWN = RECORDS.assign(
    seer=FLARES_NEXT + RNG.normal(0, 0.5, len(RECORDS)),
    noise=np.where(RECORDS["HARPNUM"] % 6, RNG.normal(size=len(RECORDS)), np.nan),
)


def plan(folder, records=OWN, **given):
    settings = write_toy(
        folder, records, FLARES, targets=["c1"], methods=["logit", "logit_history"], **given
    )
    return plan_study(settings, seed=0, simulated=False)


def study(folder, **given):
    with workers(1):
        return run_solar_study(plan(folder, **given))


@pytest.fixture(scope="module")
def tried(tmp_path_factory):
    return study(tmp_path_factory.mktemp("tried"), candidates=["Seer", "noise", "R_VALUE"])


def test_a_useful_candidate_helps_and_a_useless_one_does_not(tried):
    helps = tried.candidates.groupby("candidate")["helps"].mean()
    assert (helps["seer"], helps["noise"]) == (1, 0)
    assert set(tried.candidates["protocol"]) == {"regions", "future"}
    assert set(tried.candidates["method"]) == {"logit", "logit_history"}
    assert not [name for name in tried.candidates if describe(name) is None]
    page = markdown_of(partial_report(solar=tried), "solar/ranking.md")
    assert "seer helps every method" in page and "noise helps no method" in page


def test_each_side_of_the_test_is_the_ranked_method_if_it_has_the_same_inputs(tried):
    both = tried.candidates.merge(tried.scores, on=["protocol", "method"]).set_index("candidate")
    np.testing.assert_allclose(both.loc["seer", "bss_without"], both.loc["seer", "bss"])
    known = both.loc["r_value"].query("method == 'logit'")
    np.testing.assert_allclose(known["bss_with"], known["bss"], atol=1e-6)
    assert (known["bss_without"] != known["bss"]).all()


def test_a_candidate_with_gaps_is_tried_on_the_rows_that_have_it(tried):
    rows = tried.candidates.query("protocol == 'regions'").groupby("candidate")["rows"].max()
    assert rows["seer"] == len(OWN) and rows["noise"] == OWN["noise"].count()
    assert {each.source: each.rows for each in tried.left_out}["test of `noise`"] == 240


def test_the_baselines_do_not_get_a_users_predictor(tried, tmp_path):
    added = study(tmp_path, predictors=[*tried.archive.predictors, "seer"])
    before, after = (
        each.scores.set_index(["method", "protocol"])["bss"] for each in (tried, added)
    )
    for method in ("flarebook", "logit_history"):
        pd.testing.assert_series_equal(before[method], after[method])
    assert (after["logit"] > after["flarebook"] + 0.1).all()
    [unused] = [each for each in added.left_out if "`predictors`" in each.reason]
    assert unused.source == "column `noise` of solar.sharp"
    assert not [each for each in tried.left_out if "`predictors`" in each.reason]


def test_a_candidate_may_come_in_a_table_of_its_own(tmp_path):
    settings = write_toy(tmp_path, RECORDS, FLARES, candidates=["seer"])
    OWN[["HARPNUM", "T_REC", "seer"]][::-1].to_parquet(tmp_path / "mine.parquet")
    both = settings.model_copy(update={"sharp": (*settings.sharp, str(tmp_path / "mine.parquet"))})
    found = plan_study(both, seed=0, simulated=False)
    np.testing.assert_array_equal(found.candidates["seer"], OWN["seer"])


def test_a_candidate_that_cannot_be_tried_is_refused(tmp_path):
    with pytest.raises(InputError, match="no column named `sear`"):
        plan(tmp_path, candidates=["sear"])
    with pytest.raises(ConfigError, match="`seer` has one value"):
        plan(tmp_path, OWN.assign(seer=1.0), candidates=["seer"])
