"""The leading SHAP values of each row, for the viewer's waterfall."""

import numpy as np
import pandas as pd

from flarebook.site.catalog.shards import single

LEADING = 10
_ROWS_AT_ONCE = 20_000


def explained_features(shap: pd.DataFrame) -> list[str]:
    return [name for name in shap if name not in ("curve_id", "base_value")]


def leading_reasons(
    shap: pd.DataFrame, inputs: pd.DataFrame, *, every: bool
) -> dict[str, np.ndarray]:
    """Arrays by row: the places of the largest SHAP values, those values, and the inputs there.

    Unless `every` value is kept, `rest` sums the others, so a waterfall ends at the log-odds.
    """
    names = explained_features(shap)
    count = len(names) if every else LEADING
    parts = []
    for start in range(0, max(len(shap), 1), _ROWS_AT_ONCE):
        values, given = (
            table.iloc[start : start + _ROWS_AT_ONCE][names].to_numpy(float, na_value=np.nan)
            for table in (shap, inputs)
        )
        places = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :count]
        leading = np.take_along_axis(values, places, axis=1)
        parts.append(
            {
                "feature": places.astype(np.uint16),
                "shap": single(leading),
                "input": single(np.take_along_axis(given, places, axis=1)),
                "rest": single(values.sum(axis=1) - leading.sum(axis=1)),
            }
        )
    reasons = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return {**reasons, "base": single(shap["base_value"])}
