"""The inputs of a model that judges whole curves."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import FEATURES
from flarebook.stellar.features.measure import measure
from flarebook.stellar.stored_models.version_1.declarations import FURTHER_FEATURES
from flarebook.stellar.stored_models.version_1.measure import measure_further
from flarebook.stellar.stored_models.version_2.declarations import EVIDENCE
from flarebook.stellar.stored_models.version_2.measure import measure_evidence


def whole_curve_features(curves: Curves, names: Collection[str]) -> pd.DataFrame:
    """One row a curve, with these columns. Only the groups that they belong to are measured."""
    needs_paper, needs_further, needs_evidence = (
        not group.keys().isdisjoint(names) for group in (FEATURES, FURTHER_FEATURES, EVIDENCE)
    )
    parts = [pd.DataFrame(index=np.arange(len(curves)))]
    if needs_paper:
        is_version_1 = needs_further and not needs_evidence
        parts.append(measure(curves, breaks_ties=not is_version_1))
    if needs_further:
        parts.append(measure_further(curves))
    if needs_evidence:
        parts.append(measure_evidence(curves))
    return pd.concat(parts, axis=1).filter(list(names))
