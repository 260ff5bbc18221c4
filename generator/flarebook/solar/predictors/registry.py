"""Every predictor that Flarebook knows, and the scale on which models see them."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module

import numpy as np
import pandas as pd

from flarebook.solar import predictors
from flarebook.solar.predictors.family import Family, Predictor


def _families() -> list[Family]:
    names = sorted(module.name for module in pkgutil.iter_modules(predictors.__path__))
    modules = [import_module(f"{predictors.__name__}.{name}") for name in names]
    return sorted((m.FAMILY for m in modules if hasattr(m, "FAMILY")), key=lambda f: f.order)


FAMILIES = _families()
PREDICTORS: dict[str, Predictor] = {p.name: p for family in FAMILIES for p in family.predictors}
MEASURED = [p.name for family in FAMILIES if family.measure for p in family.predictors]
"""The names of those that are computed from magnetograms."""


def with_derived(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, with the predictors that they lack but that follow from those that they have."""
    for family in FAMILIES:
        if family.derive:
            derived = family.derive(rows.reindex(columns=list(PREDICTORS)).astype(float))
            new = {name: x for name, x in derived.items() if name not in rows and x.notna().any()}
            rows = rows.assign(**{name: x.where(np.isfinite(x)) for name, x in new.items()})
    return rows


def to_model_scale(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The named predictors, with a signed logarithm of those that span decades.

    Nothing is learnt from the data, so each row's values depend on that row alone.
    """
    values = rows[list(names)].astype(float).to_numpy(copy=True)
    for place, name in enumerate(names):
        if name in PREDICTORS and (negligible := PREDICTORS[name].negligible):
            column = values[:, place]
            values[:, place] = np.sign(column) * np.log10(1 + np.abs(column) / negligible)
    return pd.DataFrame(values, rows.index, list(names), copy=False)
