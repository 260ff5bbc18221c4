"""Distribution shift: how much the archive's curves differ from the sample that tests the model."""

import numpy as np
import pandas as pd

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.scores import probability_scores
from flarebook.learn.splits import stratified_folds, stream
from flarebook.run.arrays import Ints

FEWEST_COMPARED = 20
_MOST_COMPARED = 5000
_TREES = 100


def distribution_shift(
    sample: pd.DataFrame, archive: pd.DataFrame, stars: tuple[Ints, Ints], seed: int
) -> dict[str, pd.DataFrame]:
    """`shift` and `shift_test`, or nothing if either side has too few objects to compare.

    `stars` has the object of each row of the two tables, so that the folds keep it whole.
    """
    if min(len(np.unique(side)) for side in stars) < FEWEST_COMPARED:
        return {}
    rng = stream(seed, "shift")
    kept = [rng.permutation(len(side))[:_MOST_COMPARED] for side in stars]
    sample, archive = sample.iloc[kept[0]], archive.iloc[kept[1]][sample.columns]
    shift = pd.DataFrame(
        {
            "statistic": {name: _distance(sample[name], archive[name]) for name in sample},
            "median_sample": sample.median(),
            "median_archive": archive.median(),
        }
    )
    shift = shift.sort_values("statistic", ascending=False, kind="stable")

    both = pd.concat([sample, archive], ignore_index=True)
    is_archive = np.arange(len(both)) >= len(sample)
    groups = np.append(stars[0][kept[0]], stars[1][kept[1]])
    folds, guess = stratified_folds(is_archive, 2, rng, groups), np.zeros(len(both))
    for held in (folds == 0, folds == 1):
        model = BoostedTrees.fit(both[~held], is_archive[~held], seed=seed, trees=_TREES)
        guess[held] = model.probability(both[held])
    auc = probability_scores(guess, is_archive)["auc"]
    test = pd.DataFrame([{"auc": auc, "sample": len(sample), "archive": len(archive)}])
    return {"shift": shift.rename_axis("feature").reset_index(), "shift_test": test}


def _distance(first: pd.Series, second: pd.Series) -> float:
    """The Kolmogorov–Smirnov statistic, with a missing value counted as the largest."""
    from scipy.stats import ks_2samp  # slow to import

    return float(ks_2samp(first.fillna(np.inf), second.fillna(np.inf), method="asymp").statistic)
