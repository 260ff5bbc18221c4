"""No sentence may name a winner that the numbers do not."""

import numpy as np
import pandas as pd
import pytest

from flarebook.learn import ranking
from flarebook.site import findings, html_tables
from flarebook.solar.study.compare import family_margins

NOISE = np.random.default_rng(0).normal(0, 0.01, (1000, 3))


def ranked(forest, logit, event_units=50, **others):
    bss = pd.Series({"rf": forest, "logit": logit} | others, name="bss")
    draws = pd.DataFrame(NOISE[:, : len(bss)] + bss.to_numpy(), columns=bss.index)
    evaluation = ranking.Evaluation(bss.to_frame(), {}, event_units, 1).with_score(
        "bss", bss, draws
    )
    return evaluation.ranking().join(family_margins(bss, draws), on="method")


def families(**by_protocol):
    tables = [ranked(*pair).assign(protocol=name) for name, pair in by_protocol.items()]
    return findings.families(pd.concat(tables, ignore_index=True).assign(target="c1"), "c1")


@pytest.mark.parametrize(
    ("low", "high", "options", "clause"),
    [
        (0.01, 0.03, {}, "Random forest beats my_net"),
        (-0.03, -0.01, {}, "Random forest loses to my_net"),
        (-0.03, -0.01, {"lower_is_better": True}, "Random forest beats my_net"),
        (0, 0.03, {}, "Random forest cannot be told apart from my_net"),
        (0.01, 0.03, {"too_few": True}, "too few events to compare Random forest with my_net"),
        (np.nan, np.nan, {}, "too few events"),
    ],
)
def test_a_verdict_follows_the_interval(low, high, options, clause):
    assert clause in findings.verdict("rf", "my_net", low, high, **options)
    assert clause in findings.compare("rf", "my_net", (low + high) / 2, low, high, **options)


def test_an_interval_that_leaves_out_zero_is_not_rounded_to_it():
    assert "+0.0002 to +0.0100" in findings.compare("rf", "logit", 0.005, 0.0002, 0.01)


def test_a_reversal_is_told_only_when_both_orders_are_clear():
    assert families(rows=(0.5, 0.3), regions=(0.2, 0.29)).endswith(
        "reverses: statistics (Logit: 0.29) beats machine learning (Random forest: 0.20)."
    )
    tie = families(rows=(0.5, 0.3), regions=(0.419, 0.421))
    assert "statistics (Logit: 0.42) cannot be told apart from machine learning" in tie
    for sentence in (tie, families(rows=(0.301, 0.3), regions=(0.2, 0.3))):
        assert "reverses" not in sentence
    assert "held out" not in families(rows=(0.1, 0.3))


def test_the_leader_is_told_with_its_ties():
    assert findings.leader(ranked(0.3, 0.295)).endswith("cannot be told apart from Logit.")
    assert findings.leader(ranked(0.3, 0.1)).endswith("beats every other method.")


def test_too_few_events_name_no_winner():
    rows = ranked(0.5, 0.1, event_units=1)
    assert findings.leader(rows).startswith("Too few events to rank")
    assert rows[["rank", "bss_low"]].isna().all(axis=None)
    assert findings.compare_families(rows) == (
        "There are too few events to compare machine learning with statistics."
    )


def test_the_forecasters_rival_is_named_in_full():
    row = {"target": "c1", "protocol": "future", "method": "logit_history", "tied": False}
    row |= {"difference": -0.02, "difference_low": -0.03, "difference_high": -0.01}
    sentence = findings.against_rival(pd.DataFrame([row]), "c1", "future")
    assert "Flarebook loses to Logit with history" in sentence


def test_the_verdict_on_the_families_names_the_users_best_method():
    sentence = findings.compare_families(ranked(0.2, 0.3, my_net=0.4))
    assert sentence.startswith("Statistics (Logit: 0.30) beats machine learning")
    assert sentence.endswith("my_net (0.40) beats Logit.")


def test_a_table_shows_on_which_side_of_zero_an_interval_ends():
    rows = pd.DataFrame({"gap": 0.003, "gap_low": [0.0002, -0.0002], "gap_high": [0.007, 0.004]})
    shown = html_tables.table(rows, "", gap="Gap")
    assert "(0.0002 to 0.0070)" in shown and "(−0.0002 to 0.0040)" in shown


def test_low_thresholds_keep_their_digits():
    thresholds = pd.DataFrame({"threshold": [0.016, 0.0185, 0.0005, 0.1, 0.0, 1.0]})
    shown = html_tables.table(thresholds, "", threshold="Threshold")
    for text in ("0.016", "0.0185", "0.0005", "0.10", "0.00", "1.00"):
        assert f">{text}</td>" in shown
