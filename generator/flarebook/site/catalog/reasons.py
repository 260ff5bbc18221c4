"""SHAP values, for the viewer's waterfall."""

import numpy as np
import pandas as pd

from flarebook.site.catalog.shards import single

LEADING = 10
SHAP_STEP = 1 / 512
"""Log-odds in whole steps: finer than the hundredths shown, and 16 bits reach ±64."""
_ROWS_AT_ONCE = 20_000
_SHOWN_BITS = np.uint32(0xFFFFFC00)
"""Of single precision, the sign, the exponent and four digits: one more than the viewer shows."""


def explained_features(shap: pd.DataFrame) -> list[str]:
    return [name for name in shap if name not in ("curve_id", "base_value")]


def every_reason(shap: pd.DataFrame) -> dict[str, np.ndarray]:
    """All SHAP values in steps of `SHAP_STEP`, and each row's log-odds before and after them."""
    values = shap[explained_features(shap)].to_numpy(float, na_value=np.nan)
    limits = np.iinfo(np.int16)
    steps = np.clip(np.round(np.nan_to_num(values) / SHAP_STEP), limits.min, limits.max)
    return {
        "shap": steps.astype(np.int16),
        "base": single(shap["base_value"]),
        "total": single(shap["base_value"] + values.sum(axis=1)),
    }


def shown_digits(inputs: pd.DataFrame) -> np.ndarray:
    """A model's inputs without the digits that no waterfall shows, and that would not deflate."""
    values = single(inputs.to_numpy(float, na_value=np.nan))
    return (values.view(np.uint32) & _SHOWN_BITS).view(np.float32)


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
