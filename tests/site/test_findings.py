"""No sentence may name a winner that the numbers do not."""

import pandas as pd

from flarebook.site import findings


def scores(**by_protocol):
    return pd.DataFrame(
        {"target": "m1", "protocol": protocol, "method": method, "bss": bss}
        for protocol, pair in by_protocol.items()
        for method, bss in zip(("rf", "logit"), pair, strict=True)
    )


def test_a_reversal_is_told_only_when_there_is_one():
    reversed_ = findings.families(scores(rows=(0.5, 0.3), regions=(0.2, 0.29)), "m1")
    assert "reverses: statistics (Logit, 0.29) leads" in reversed_
    assert reversed_.endswith("(Random forest, 0.20).")
    held = findings.families(scores(rows=(0.5, 0.3), regions=(0.6, 0.29)), "m1")
    assert "holds: machine learning" in held
    assert "held out" not in findings.families(scores(rows=(0.1, 0.3)), "m1")


def test_a_tie_is_told():
    rows = scores(regions=(0.3, 0.29)).assign(bss_low=0.2, bss_high=0.4)
    assert "cannot tell it apart from Logit" in findings.leader(rows.assign(tied=True))
    assert "ahead of every other" in findings.leader(rows.assign(tied=[True, False]))


def test_a_loss_is_told():
    row = {"target": "c1", "protocol": "future", "method": "logit_history", "tied": False}
    row |= {"difference": -0.02, "difference_low": -0.03, "difference_high": -0.01}
    assert "loses to" in findings.against_rival(pd.DataFrame([row]), "c1", "future")
