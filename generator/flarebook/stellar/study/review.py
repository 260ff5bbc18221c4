"""The choice of curves to review, and the number of true flares among the candidates."""

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.learn.scores import ratio
from flarebook.stellar.listing.declarations import INHERITED_FLAGS

FEWEST_DRAWN = 10
"""The fewest curves that are drawn from the variable non-candidates, and from the steady ones."""
FEWEST_FOR_PRECISION = 20
"""With this many labelled candidates, the error of the precision is about 0.1."""

_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def random_keys(curve_ids: pd.Series, seed: int, purpose: str) -> pd.Series:
    """A pseudo-random number from 0 to 1 for each curve. It depends only on the curve's id, the
    seed and the purpose, so it stays the same when other curves are added."""
    return pd.util.hash_pandas_object(curve_ids + f" {purpose} {seed}", index=False) / 2.0**64


def offers(catalog: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """`offered` and `offer_chance`, from `model_candidate`, `variable` and `probability`.

    All candidates are offered, and `share` times as many other curves are drawn at random. Half of
    those are variable curves. Missed flares are mostly there, and a simple random sample would hold
    few of them.
    """
    is_candidate = catalog["model_candidate"]
    others = catalog["variable"][catalog["probability"].notna() & ~is_candidate]
    wanted = max(share * is_candidate.sum() / 2, FEWEST_DRAWN) if share else 0
    chance = (wanted / others.groupby(others).transform("size")).clip(upper=1)
    chance = chance.reindex(catalog.index).mask(is_candidate, 1.0)
    is_drawn = random_keys(catalog["curve_id"], seed, "review") < chance
    offered = np.select([is_candidate, is_drawn], ["candidate", "random"], "")
    return pd.DataFrame({"offered": pd.Series(offered, dtype="str"), "offer_chance": chance})


def expected_flares(catalog: pd.DataFrame, is_repeat: pd.Series | bool = False) -> pd.DataFrame:
    """One row with the counts of the catalog, and the expected number of true flares.

    That number leaves out a candidate that repeats another. It also leaves out one that rises with
    its background or its field, unless it is labelled.
    """
    flags = catalog.reindex(columns=["flags"], fill_value="")
    is_repeat = catalog["candidate"] & (has_flag(flags, "duplicate") | is_repeat)
    is_background = np.any([has_flag(flags, name) for name in INHERITED_FLAGS], axis=0)
    by_model = catalog.get("model_candidate", catalog["candidate"]) & ~is_repeat
    labels = catalog.reindex(columns=["label"])["label"][~is_repeat].dropna().astype(bool)
    checked = labels[by_model[labels.index]]
    is_unchecked = by_model & ~catalog.index.isin(checked.index)
    unchecked = catalog["probability"][is_unchecked & ~is_background]
    if len(checked) >= FEWEST_FOR_PRECISION:
        # Beta-binomial: the scatter of the count, and the uncertainty of the precision itself.
        precision, weight = (checked.sum() + 0.5) / (len(checked) + 1), len(checked) + 1
        mean = len(unchecked) * precision
        variance = mean * (1 - precision) * (weight + len(unchecked)) / (weight + 1)
        basis = (
            "That counts the labelled flares, and the other candidates at the precision of those "
            "reviewed. It assumes that the reviewed candidates are typical."
        )
    else:
        mean, variance = unchecked.sum(), (unchecked * (1 - unchecked)).sum()
        basis = (
            f"That is the sum of their probabilities{', or labels' if len(labels) else ''}. It "
            "assumes that flares are as common here as in what the model learned from; its error "
            "leaves that assumption out."
        )
    row = {
        "curves": len(catalog),
        "scored": catalog["probability"].count(),
        "variable": catalog["variable"].sum(),
        "candidates": catalog["candidate"].sum(),
        "variable_candidates": (catalog["variable"] & catalog["candidate"]).sum(),
        "expected": labels.sum() + mean,
        "expected_std": np.sqrt(variance),
        "basis": basis,
        "repeats": is_repeat.sum(),
        "background_rises": (is_unchecked & is_background).sum(),
    }
    return pd.DataFrame([row])


def threshold_trade(probability: pd.Series, threshold: float) -> pd.DataFrame:
    """What each threshold costs in curves to inspect and in flares missed, by the probabilities.

    Pasquato et al. (2026), section 5: finding M flares at precision P takes M / P inspections.
    """
    values = probability.dropna().to_numpy()
    thresholds = np.union1d(_THRESHOLDS, threshold)
    inspections = np.array([np.sum(values > level) for level in thresholds])
    found = np.array([values[values > level].sum() for level in thresholds])
    trade = {
        "threshold": thresholds,
        "chosen": thresholds == threshold,
        "inspections": inspections,
        "found": found,
        "missed": values.sum() - found,
        "inspections_per_flare": ratio(inspections, found),
    }
    return pd.DataFrame(trade)


def reviewed_groups(catalog: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """The verdicts by why each curve was offered: `offered`, `reviewed`, `flares`, `overruled`."""
    judged = labels.dropna(subset="flare").astype({"flare": bool})
    judged["overruled"] = judged["flare"] != catalog["model_candidate"][judged.index]
    counts = judged.groupby(judged["offered"].replace("", "not recorded")).agg(
        reviewed=("flare", "size"), flares=("flare", "sum"), overruled=("overruled", "sum")
    )
    return counts.reset_index()
