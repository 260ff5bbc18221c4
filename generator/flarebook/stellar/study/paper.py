"""The figures of Pasquato et al. 2026 (sections 2, 4.1 and 5), from their own labelled curves."""

import numpy as np
import pandas as pd

CUT_FEATURE = "F_NSIGMA_FLCON"
CUT_SIGMA = 5.0
CUT_PRECISION, CUT_RECALL = 0.334, 0.895
FLARE_SHARE = 953 / 13_851

PUBLISHED = pd.DataFrame(
    [
        ("all", 0.971, 0.824, 0.733, 0.660),
        ("cut", np.nan, CUT_PRECISION, CUT_RECALL, CUT_PRECISION),
    ],
    columns=["variant", "accuracy", "precision", "recall", "precision_at_cut"],
)
