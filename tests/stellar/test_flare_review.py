"""Edits and labels as the truth about single flares."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from flarebook.site.stellar_findings import reviewed_flares, weighted_recall
from flarebook.stellar.results import FlareReview
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import catalog as catalogs
from flarebook.stellar.study.archive import load_archive
from flarebook.stellar.study.flare_review import GROUPS, _weighted_recall, flare_review
from flarebook.stellar.study.flares import flare_tables
from flarebook.stellar.study.scoring import score_archive
from xray_files import counts_table, write

PEAKS = {
    "right": [40],
    "one_false": [40, 140],
    "merged": [40, 80, 160],
    "no_flare": [40],
    "unseen": [40],
    "missed": [],
    "not_drawn": [],
}
EDITS = """curve_id,start (ks),stop (ks),action
one_false,69,72,reject
merged,18,48,add
missed,30,40,add
unseen,90,95,ignore
"""
LABELS = "curve_id,flare\nright,1\none_false,1\nno_flare,0\nmissed,1\nnot_drawn,1\n"


def test_each_kind_of_edit_and_label_is_counted(tmp_path):
    rng, bins = np.random.default_rng(0), np.arange(200)[:, None]
    curves = []
    for name, peaks in PEAKS.items():
        flares = 300 * np.exp(-abs(bins - peaks) / np.where(bins < peaks, 0.5, 3)).sum(axis=1)
        curves.append(counts_table(rng.poisson(40 + flares), curve_id=name))
    pd.concat(curves).to_csv(tmp_path / "curves.csv", index=False)
    settings = StellarSettings(
        curves=tmp_path / "curves.csv",
        edits=write(tmp_path, EDITS, "edits.csv"),
        labels=write(tmp_path, LABELS, "labels.csv"),
    )
    archive, objects = load_archive(settings), np.arange(len(PEAKS))
    scored = score_archive(archive.features, archive.verdicts, objects, 0, archive.excesses, 0.5)
    flares, _ = flare_tables(archive, scored, 0.5)
    catalog = catalogs.complete(catalogs.describe(archive), archive, scored, flares, settings, 0)

    review = flare_review(archive, catalog, scored, 0.5, 0)
    assert review.groups.set_index("group").T.to_dict("list") == {
        "Candidates": [5, 4, 7, 2, 4, 0],
        "Other variable curves": [0, 0, 0, 0, 0, 0],
        "Steady curves": [2, 2, 0, 0, 0, 2],
    }
    for share, (some, total) in ((review.precision, (5, 7)), (review.recall, (4, 6))):
        assert share == pytest.approx((some / total, *binomtest(some, total).proportion_ci()))
    assert review.unmarked == 1
    assert "precision of 71% (95% interval 29% to 96%)" in reviewed_flares(review)
    assert "To review" in weighted_recall(review)


def test_the_weighted_recall_holds_that_of_the_whole_archive():
    rng, held, plain = np.random.default_rng(0), 0, []
    for _ in range(100):
        found, missed = 1 + rng.poisson(0.5, 80), rng.poisson([0.1] * 80 + [0.3] * 200)
        counts = {"listed": [found[:40].sum(), 0], "missed": [sum(missed[:40]), sum(missed[-20:])]}
        groups = pd.DataFrame({"curves": [80, 200], "reviewed": [40, 20]} | counts)
        groups["found"] = groups["listed"]
        weighted = _weighted_recall(groups, rng)
        held += weighted[1] <= found.sum() / (found.sum() + missed.sum()) <= weighted[2]
        plain.append(groups["found"].sum() / groups[["found", "missed"]].sum(axis=None))
    assert held >= 90 and np.mean(plain) > 0.8  # the truth is about 0.64
    review = FlareReview(groups.assign(group=GROUPS[:2]), None, (0.8, 0.7, 0.9), 0, weighted)
    assert f"variable curves is {weighted[0]:.0%} (95%" in weighted_recall(review)
    assert _weighted_recall(groups.assign(reviewed=[40, 9]), rng) is None
