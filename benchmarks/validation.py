"""The checks on the manual's validation page, with the model that ships in the package.

python -m benchmarks.validation DATA [CHECK...]
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve
from tests import unseen_curves as unseen
from tests.sgra_flares import check_sgra

from flarebook.run.parallel import parallel_map
from flarebook.stellar.classifier import CANDIDATE_PROBABILITY, load_model
from flarebook.stellar.curves import Curves
from flarebook.stellar.read.load import read_curves
from flarebook.stellar.score import BATCH_CURVES, all_features
from flarebook.stellar.study.sample import simulated_sample
from flarebook.stellar.training import training_curves

SEED = 2026
PAPER_SHARE, PAPER_PRECISION, PAPER_RECALL = 0.07, 0.334, 0.895


def judged(curves: Curves) -> pd.DataFrame:
    """The curves' `info`, with the verdicts of the model and of the simple cut."""
    batches = list(curves.batches(BATCH_CURVES))
    features = pd.concat(parallel_map(all_features, batches, "", threads=True), ignore_index=True)
    probability = np.where(features["N_BINS"].notna(), load_model().probability(features), np.nan)
    return curves.info.assign(
        variable=features["variable"],
        cut=features["F_NSIGMA_FLCON"] > 5,
        probability=probability,
        candidate=probability > CANDIDATE_PROBABILITY,
        unfamiliar=load_model().unfamiliar(features),
    )


def listing(*parts: Curves) -> str:
    table = judged(Curves.concat(parts))
    names = ["curve_id", "variable", "cut", "probability", "unfamiliar"]
    total = f"{table['candidate'].sum()} candidates of {len(table)}; the cut {table['cut'].sum()}"
    return f"{table[names].round(2).to_string(index=False)}\n{total}"


def pye(data: Path) -> str:
    return listing(read_curves(data / "xmm-pye2015" / "*.fits"))


def hard_negatives(data: Path) -> str:
    folder = data / "hard-negatives"
    finely_binned = read_curves(folder / "*.qdp", bin_seconds=100)
    return listing(read_curves([folder, folder / "GSN069"]), finely_binned)


def flare_stars(data: Path) -> str:
    folder = data / "flare-stars"
    return listing(
        read_curves([folder / "EVLac_*_src_*.fits", folder / "COUP551.dat"]),
        read_curves(folder / "TIC277539431", columns={"rate": "events_minus_bkg", "error": "std"}),
    )


def chandra(data: Path) -> str:
    folder = data / "chandra-galaxies"
    table = judged(read_curves(folder / "curves.parquet", sources=folder / "sources.parquet"))
    totals = table[["variable", "candidate", "unfamiliar"]].sum().to_dict()
    top = table.nlargest(50, "probability")[["curve_id", "obs_id", "variable", "probability"]]
    scored = f"{table['probability'].count()} of {len(table)} scored"
    return f"{top.round(2).to_string(index=False)}\n{scored}: {totals}"


def sgra(data: Path) -> str:
    found = check_sgra(data / "chandra-sgra")
    bright, reported = found.published.query("bright")["found"], found.reported["published"]
    return (
        f"found {bright.sum()} of {len(bright)} bright published flares; "
        f"{reported.sum()} of {len(reported)} reported are published"
    )


def constants(_: Path) -> str:
    table = judged(unseen.constant_curves(100_000, SEED))
    return f"of {len(table)}: {table[['variable', 'candidate']].sum().to_dict()}"


def simulator(_: Path) -> str:
    """Fresh variable curves of the training population: each kind, and the calibration."""
    table = judged(training_curves(12_000, seed=SEED)).query("variable")
    kinds = table.groupby("kind")["candidate"].agg(["size", "mean"])
    bins = table.groupby(pd.cut(table["probability"], [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]))
    reliability = bins[["probability", "flare"]].mean().assign(curves=bins.size())
    return f"{kinds.round(3)}\n{reliability.round(3)}"


def thinned_simulator(_: Path) -> str:
    """The training population, thinned until the cut scores as in the paper."""
    sample = simulated_sample(12_000, SEED)
    probability = load_model().probability(sample.features)
    precision, recall, _ = precision_recall_curve(sample.flare, probability)
    hits = (sample.flare & (probability > CANDIDATE_PROBABILITY)).sum()
    return (
        f"candidates: precision {hits / (probability > CANDIDATE_PROBABILITY).sum():.3f}, "
        f"recall {hits / sample.flare.sum():.3f}; precision at {PAPER_RECALL} recall: "
        f"{precision[recall >= PAPER_RECALL][-1]:.3f}"
    )


def unseen_shapes(_: Path) -> str:
    """Variable curves, weighted to 7% flares and to the paper's rate of false alarms by the cut."""
    families = ((unseen.flaring,), unseen.FOOL_THE_CUT, unseen.SPARE_THE_CUT)
    flares, hard, easy = (
        judged(unseen.unseen_curves(n, SEED + n, sources)).query("variable")
        for n, sources in zip((3000, 8000, 5000), families, strict=True)
    )
    false_alarms = PAPER_SHARE * PAPER_RECALL * (1 / PAPER_PRECISION - 1) / (1 - PAPER_SHARE)
    mix = (false_alarms - easy["cut"].mean()) / (hard["cut"].mean() - easy["cut"].mean())
    kinds = pd.concat([flares, hard, easy]).groupby("kind")["candidate"].agg(["size", "mean"])
    return "\n".join(
        [str(kinds.round(3)), *(_scores(flares, hard, easy, share) for share in (mix, 1.0))]
    )


def _scores(flares: pd.DataFrame, hard: pd.DataFrame, easy: pd.DataFrame, mix: float) -> str:
    shares = (PAPER_SHARE, (1 - PAPER_SHARE) * mix, (1 - PAPER_SHARE) * (1 - mix))
    parts = zip((flares, hard, easy), shares, strict=True)
    table = pd.concat(part.assign(weight=share / len(part)) for part, share in parts)
    is_flare, weight = table["kind"] == "flaring", table["weight"]
    lines = [f"with {mix:.1%} of the non-flares of the kinds that fool the cut:"]
    for name in ("cut", "candidate"):
        hits, chosen = weight[table[name] & is_flare].sum(), weight[table[name]].sum()
        lines.append(f"  {name}: precision {hits / chosen:.3f}, recall {hits / PAPER_SHARE:.3f}")
    precision, recall, _ = precision_recall_curve(
        is_flare, table["probability"], sample_weight=weight
    )
    lines.append(
        f"  precision at {PAPER_RECALL} recall: {precision[recall >= PAPER_RECALL][-1]:.3f}"
    )
    return "\n".join(lines)


CHECKS = {
    check.__name__: check
    for check in (
        *(pye, hard_negatives, flare_stars, sgra, chandra),
        *(simulator, thinned_simulator, unseen_shapes, constants),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds `xray`")
    parser.add_argument("checks", nargs="*", help=f"any of {', '.join(CHECKS)} (default: all)")
    arguments = parser.parse_args()
    logging.getLogger("flarebook").setLevel(logging.ERROR)
    for name in arguments.checks or CHECKS:
        print(f"## {name}\n{CHECKS[name](arguments.data / 'xray')}\n", flush=True)
