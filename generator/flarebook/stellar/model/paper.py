"""The choices of Pasquato et al. 2026, and its figures (sections 2, 4.1 and 5)."""

import numpy as np
import pandas as pd

CUT_FEATURE = "F_NSIGMA_FLCON"
CUT_SIGMA = 5.0
CUT_PRECISION, CUT_RECALL = 0.334, 0.895
FLARE_SHARE = 953 / 13_851
THRESHOLD = 0.5
FOLDS = 5
"""Each is a fifth, like the paper's test side."""
LEADING = 6
"""The features that the paper found important."""
SMOTE_SHARE = 0.2

_TREES = 1000
# A small sample is fitted perfectly long before the last tree, and the rest only cost time.
_CURVES_PER_TREE = 4
_FEWEST_TREES = 100

PUBLISHED = pd.DataFrame(
    [
        ("all", 0.971, 0.824, 0.733, 0.660),
        ("cut", np.nan, CUT_PRECISION, CUT_RECALL, CUT_PRECISION),
    ],
    columns=["variant", "accuracy", "precision", "recall", "precision_at_cut"],
)


def trees_for(curves: int) -> int:
    """The paper's number of trees, or fewer for fewer training curves."""
    return int(np.clip(curves // _CURVES_PER_TREE, _FEWEST_TREES, _TREES))
