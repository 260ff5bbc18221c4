"""SHAP values, for the viewer's waterfall."""

import numpy as np
import pandas as pd

from flarebook.site.catalog.shards import single
from flarebook.site.charts.templates import named_steps

SHAP_STEP = 1 / 512
"""SHAP values are stored as multiples of this. The viewer shows hundredths; 16 bits hold ±64."""
_ROWS_AT_ONCE = 20_000
_SHOWN_BITS = np.uint32(0xFFFFFC00)
"""The mask that keeps four significant digits of a 32-bit float. The viewer shows three."""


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


def shown_digits(inputs: pd.DataFrame | np.ndarray) -> np.ndarray:
    """A model's inputs, cut to four significant digits so that they compress well."""
    values = single(pd.DataFrame(inputs).to_numpy(float, na_value=np.nan))
    return (values.view(np.uint32) & _SHOWN_BITS).view(np.float32)


def leading_reasons(
    shap: pd.DataFrame, inputs: pd.DataFrame, *, in_full: bool
) -> dict[str, np.ndarray]:
    """The largest SHAP values of each row, with the numbers and the values of their features.

    Unless `in_full`, only the features and the digits that a waterfall shows are kept. `rest` is
    the sum of the other SHAP values, so that the waterfall still ends at the log-odds.
    """
    names = explained_features(shap)
    count = len(names) if in_full else named_steps(len(names))
    parts = []
    for start in range(0, max(len(shap), 1), _ROWS_AT_ONCE):
        values, given = (
            table.iloc[start : start + _ROWS_AT_ONCE][names].to_numpy(float, na_value=np.nan)
            for table in (shap, inputs)
        )
        places = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :count]
        # The order of the features compresses better than that of the values. The viewer sorts by
        # value itself.
        places.sort(axis=1)
        leading, given = (np.take_along_axis(each, places, axis=1) for each in (values, given))
        if not in_full:
            leading, given = np.round(leading / SHAP_STEP) * SHAP_STEP, shown_digits(given)
        parts.append(
            {
                "feature": places.astype(np.uint16),
                "shap": single(leading),
                "input": single(given),
                "rest": single(values.sum(axis=1) - leading.sum(axis=1)),
            }
        )
    reasons = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return {**reasons, "base": single(shap["base_value"])}
