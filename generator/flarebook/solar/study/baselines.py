"""The baselines' forecasts for the test rows of each split, to pair with a model from elsewhere."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from flarebook.solar.study.entrants import Comparison

BASELINES = ("flarebook", "logit_history", "logit", "persistence", "climatology")


def baseline_table(labelled: pd.DataFrame, comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """`method`, `repeat`, the sample's `labelled` rows and `p_<target>`, under one protocol.

    `comparisons` has one for each target.
    """
    first = comparisons[0].trials
    methods = [
        name
        for name in BASELINES
        if all(name in each.trials[0].probabilities for each in comparisons)
    ]
    rows = np.concatenate([trial.rows for trial in first])
    repeats = np.repeat(np.arange(len(first), dtype=np.int32), [len(t.rows) for t in first])
    whose = {
        "method": pd.Categorical(methods, BASELINES).repeat(len(rows)),
        "repeat": np.tile(repeats, len(methods)),
    }
    chances = {
        f"p_{each.target}": np.concatenate(
            [trial.probabilities[name] for name in methods for trial in each.trials]
        )
        for each in comparisons
    }
    named = labelled.drop(columns="t_rec", errors="ignore").take(np.tile(rows, len(methods)))
    return pd.DataFrame(whose).join(named.reset_index(drop=True)).assign(**chances)
