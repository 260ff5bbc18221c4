"""The validation against flares that people vetted. Each check takes the `xray` folder."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score
from tests import real_flares as real

from flarebook.stellar.curves import Curves, offsets_of
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.features.measure import measure
from flarebook.stellar.model import paper, real_sets
from flarebook.stellar.study.variants import fit_papers_model

# The paper's features describe a whole curve, so each candidate gets one of this many bins.
_CUT_OUT_BINS = 100
_PROBABILITY_EDGES = [-1, 0.1, 0.5, 0.9, 1]
_ANY_PROBABILITY = 1e-9
_RESAMPLES = 1000


def _on_both_sides(check: Callable[[bool], str]) -> str:
    return f"Development: {check(False)}\nHeld out: {check(True)}"


def _count(is_true: pd.Series) -> str:
    return f"{is_true.sum()} of {len(is_true)}"


def tess(data: Path) -> str:
    def check(is_held_out: bool) -> str:
        vetted = real_sets.tess_dwarfs(data.parent, is_held_out=is_held_out)
        marks, reports = real.matched(vetted, real.TESS_SLACK)
        marks = marks.dropna(subset="flare").astype({"flare": bool})
        found, is_large = marks["rows"] > 0, marks["flare"] & (marks["peak_sigma"] > 30)
        return (
            f"accepted {_count(found[marks['flare']])}, rejected {_count(found[~marks['flare']])}, "
            f"accepted above 30σ {_count(found[is_large])}; {len(reports)} reports, "
            f"{real.reports_upside_down(vetted)} upside down"
        )

    return _on_both_sides(check)


def guenther(data: Path) -> str:
    def check(is_held_out: bool) -> str:
        vetted = real.guenther(data.parent, is_held_out)
        marks, reports = real.matched(vetted, real.GUENTHER_SLACK)
        flipped = real.reports_upside_down(vetted)
        return f"found {_count(marks['rows'] > 0)}; {len(reports)} reports, {flipped} upside down"

    return _on_both_sides(check)


def minbar(data: Path) -> str:
    def check(is_held_out: bool) -> str:
        vetted = real_sets.minbar_bursts(data.parent, is_held_out=is_held_out)
        marks, reports = real.matched(vetted, real.MINBAR_SLACK)
        every = real.matched(vetted, real.MINBAR_SLACK, all=True)[1]
        table = _calibration(every["probability"], every["marked"])
        return f"one row {_count(marks['rows'] == 1)}; {len(reports)} reports\n{table}"

    return _on_both_sides(check)


def sgra(data: Path) -> str:
    def check(is_held_out: bool) -> str:
        hard = real.sgr_a_star(data.parent, (2.0, 8.0), is_held_out)[0].query("bright")
        marks, reports = real.sgr_a_star(data.parent, None, is_held_out)
        found = marks["rows"] > 0
        return (
            f"in 2–8 keV, one row of the right size {_count(hard['right'])}; in the default band, "
            f"bright {_count(found[marks['bright']])}, short {_count(found[marks['short']])}, "
            f"reports that are published {_count(reports['marked'])}"
        )

    return _on_both_sides(check)


def ranking(data: Path) -> str:
    """The model, the paper's trees and its cut, on the candidates of held-out TESS stars."""
    training, test = (_candidates(data.parent, is_held_out) for is_held_out in (False, True))
    trees = fit_papers_model(training[list(PAPER_FEATURES)], training["flare"].to_numpy(), 0)
    methods = {
        "Flarebook": (test["probability"].to_numpy(), 0.5),
        "The paper's trees": (trees.probability(test), paper.THRESHOLD),
        "The paper's cut": (np.nan_to_num(test[paper.CUT_FEATURE]), paper.CUT_SIGMA),
    }
    flare, rng = test["flare"].to_numpy(), np.random.default_rng(0)
    stars = list(test.groupby("star").indices.values())
    draws = [
        np.concatenate([stars[k] for k in rng.integers(len(stars), size=len(stars))])
        for _ in range(_RESAMPLES)
    ]
    rows = {}
    for name, (score, threshold) in methods.items():
        resampled = [average_precision_score(flare[rows], score[rows]) for rows in draws]
        low, high = np.quantile(resampled, [0.025, 0.975])
        rows[name] = {
            "average precision": average_precision_score(flare, score),
            "low": low,
            "high": high,
            "AUC": roc_auc_score(flare, score),
            "accepted found": (score > threshold)[flare].sum(),
            "rejected found": (score > threshold)[~flare].sum(),
        }
    counts = f"{flare.sum()} accepted and {np.sum(~flare)} rejected, of {len(stars)} stars"
    table = pd.DataFrame(rows).T.round(3).to_string()
    return f"{counts}\n{table}\n{_calibration(test['probability'], test['flare'])}"


def _calibration(probability: pd.Series, flare: pd.Series) -> pd.DataFrame:
    table = pd.DataFrame({"probability": probability, "flare": flare})
    bins = table.groupby(pd.cut(probability, _PROBABILITY_EDGES))
    return bins.mean().assign(rows=bins.size()).round(3)


def _candidates(data: Path, is_held_out: bool) -> pd.DataFrame:
    """Each vetted candidate's verdict, its probability, and the paper's features around it."""
    vetted = real_sets.tess_dwarfs(data, is_held_out=is_held_out)
    marks = real.matched(vetted, real.TESS_SLACK, threshold=_ANY_PROBABILITY)[0]
    marks = marks.dropna(subset="flare").astype({"flare": bool}).reset_index(drop=True)
    curves, rows = vetted.curves, []
    owners = pd.Index(curves.info["curve_id"]).get_indexer(marks["curve_id"])
    for owner, peak in zip(owners, marks["peak"], strict=True):
        bins = curves.bins(owner)
        first = bins.start + curves.time[bins].searchsorted(peak) - _CUT_OUT_BINS // 2
        rows.append(
            np.clip(first, bins.start, bins.stop - _CUT_OUT_BINS) + np.arange(_CUT_OUT_BINS)
        )
    info = curves.info.iloc[owners].reset_index(drop=True)
    columns = (column[np.concatenate(rows)] for column in curves.columns())
    cut_outs = Curves(info, offsets_of([_CUT_OUT_BINS] * len(marks)), *columns)
    features = measure(cut_outs).drop(columns="curve_id")
    return marks.assign(star=info["object"]).join(features)
