from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr, ttest_ind

from flarebook.learn import bootstrap, comparison
from flarebook.learn.composite import best_against_second, composite_ranking, top_shares
from flarebook.learn.scores import skill_profile
from flarebook.learn.trial import Trial
from flarebook.solar.study.paper import published_skill

PUBLISHED = pd.read_csv(Path(__file__).with_name("florios_tables.csv"), comment="#")
PUBLISHED = published_skill().query("times == 'all'").merge(PUBLISHED)


@pytest.mark.parametrize("target", ["m1", "c1"])
def test_tables_2_and_3_give_tables_d1_and_d2(target):
    paper = PUBLISHED[PUBLISHED["target"] == target]
    ranking = composite_ranking(paper.drop(columns=["index", "rank"]))
    both = ranking.merge(paper, on=["method", "threshold"], suffixes=("", "_paper"))
    assert len(both) == 126
    # The paper's scores are printed to two decimals, and its index is from the unrounded ones.
    np.testing.assert_allclose(both["index"], both["index_paper"], atol=0.01)
    assert spearmanr(both["rank"], both["rank_paper"]).statistic > 0.998
    assert list(ranking["method"][:5]) == ["rf"] * 5


@pytest.mark.parametrize(("target", "share"), [("m1", 0.62), ("c1", 0.71)])
def test_the_published_ranking_gives_the_published_shares(target, share):
    ranking = PUBLISHED[PUBLISHED["target"] == target].sort_values("rank")
    ranking = ranking.assign(family=ranking["method"].isin(["mlp", "svm", "rf"]))
    families = top_shares(ranking).set_index(["top", "family"])["share"]
    methods = top_shares(ranking, by="method").set_index(["top", "method"])["share"]
    assert families[21, True] == pytest.approx(share, abs=0.005)
    assert methods[21, "rf"] == pytest.approx(7 / 21)


def test_the_t_test_is_scipys_and_the_interval_tells_a_clear_winner():
    rng = np.random.default_rng(0)
    outcomes = rng.random(2000) < 0.3
    trials = []
    for _ in range(6):
        rows = np.sort(rng.choice(2000, 1000, replace=False))
        noises = {"lm": 0.35, "rf": 0.2, "svm": 0.9}
        forecasts = {m: rng.normal(outcomes[rows], noise).clip(0, 1) for m, noise in noises.items()}
        trials.append(Trial(rows, outcomes[rows], forecasts))
    resamples = bootstrap.resample_groups(np.arange(2000) // 10, rng)
    tests = best_against_second(comparison.skill_table(trials), trials, resamples)
    assert set(tests["metric"]) == {"tss", "hss"}
    for test in tests.itertuples():
        at = round(test.threshold * 20)
        best, second = (
            [skill_profile(t.probabilities[m], t.outcomes)[test.metric][at] for t in trials]
            for m in ("rf", "lm")
        )
        assert (test.best, test.second, test.tied) == ("rf", "lm", False)
        assert test.p_value == pytest.approx(ttest_ind(best, second, equal_var=False).pvalue)
        assert test.difference_low < np.mean(best) - np.mean(second) < test.difference_high
