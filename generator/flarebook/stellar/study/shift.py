"""How far the archive's curves lie from those that the model learned from."""

import numpy as np
import pandas as pd

from flarebook.learn.boosting import BoostedTrees
from flarebook.learn.scores import probability_scores
from flarebook.learn.splits import stratified_folds, stream
from flarebook.run.arrays import Floats

FEWEST_COMPARED = 20
_MOST_COMPARED = 5000


def distribution_shift(
    training: pd.DataFrame, archive: pd.DataFrame, seed: int
) -> dict[str, pd.DataFrame]:
    """`shift` and `shift_test`, or nothing if the archive has too few curves to compare."""
    if len(archive) < FEWEST_COMPARED:
        return {}
    rng = stream(seed, "shift")
    training, archive = (
        side.iloc[rng.permutation(len(side))[:_MOST_COMPARED]][training.columns]
        for side in (training, archive)
    )
    shift = pd.DataFrame(
        {
            "statistic": {name: _distance(training[name], archive[name]) for name in training},
            "median_training": training.median(),
            "median_archive": archive.median(),
        }
    )
    shift = shift.sort_values("statistic", ascending=False, kind="stable")

    both = pd.concat([training, archive], ignore_index=True)
    is_archive = np.arange(len(both)) >= len(training)
    folds, guess = stratified_folds(is_archive, 2, rng), np.zeros(len(both))
    for held in (folds == 0, folds == 1):
        model = BoostedTrees.fit(both[~held], is_archive[~held], seed=seed, trees=100)
        guess[held] = model.probability(both[held])
    auc = probability_scores(guess, is_archive)["auc"]
    test = pd.DataFrame([{"auc": auc, "training": len(training), "archive": len(archive)}])
    return {"shift": shift.rename_axis("feature").reset_index(), "shift_test": test}


def _distance(first: pd.Series, second: pd.Series) -> float:
    """The Kolmogorov–Smirnov statistic, with a missing value counted as the largest."""
    values = np.concatenate([first, second])

    def share_up_to(side: pd.Series) -> Floats:
        return np.searchsorted(np.sort(side.to_numpy()), values, "right") / len(side)

    return float(np.abs(share_up_to(first) - share_up_to(second)).max())
