"""The probability of each excess, and from those the probability of each curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from flarebook.stellar.model.classifier import FEATURE_COLUMNS, FlareModel, load_model

_REASONS = 3


@dataclass(frozen=True, eq=False)
class Classified:
    """What a model makes of a batch. A table of curves is indexed by their rows in the batch."""

    model: FlareModel
    excesses: pd.DataFrame
    """The search's rows, with their `probability`."""
    deciding: pd.DataFrame
    """For each scored curve, the row of its most probable excess."""
    inputs: pd.DataFrame
    """For each scored curve, the values that `model` judged it by."""

    @cached_property
    def shap(self) -> pd.DataFrame:
        """For each scored curve, the SHAP values of `inputs`."""
        return self.model.shap(self.inputs)


def classify(
    excesses: pd.DataFrame, model: FlareModel, whole_curves: pd.DataFrame | None = None
) -> Classified:
    """Classify the search's excesses. A model of whole curves needs their features too.

    Such a model gives a curve's probability to the excess that the shipped model ranks first, and
    the others get less in proportion. So with any model, every candidate has a flare.
    """
    curve = excesses["curve"].to_numpy()
    probability = excess_model(model).probability(excesses)
    order = np.lexsort((-excesses["significance"].to_numpy(), -probability, curve))
    best = order[np.diff(curve[order], prepend=-1) > 0]
    if whole_curves is not None:
        known = whole_curves.dropna(how="all")
        of_curve = pd.Series(model.probability(known), known.index).reindex(curve).to_numpy()
        probability = of_curve * (probability / probability[best][curve[best].searchsorted(curve)])
        best = best[~np.isnan(of_curve[best])]
    excesses = excesses.assign(probability=probability)
    deciding = excesses.iloc[best].set_axis(curve[best])
    inputs = deciding if whole_curves is None else whole_curves.loc[deciding.index]
    return Classified(model, excesses, deciding, inputs[list(model.names)])


def excess_model(model: FlareModel) -> FlareModel:
    """The model that judges single excesses when `model` is the chosen one."""
    return model if model.judges_flares else load_model()


def reasons(shap: pd.DataFrame) -> pd.Series:
    """For each row of SHAP values, the largest in words: `Significance (+1.2); ...`."""
    names = shap.columns.drop("base_value")
    labels, values = [FEATURE_COLUMNS[name].label for name in names], shap[names].to_numpy()
    leading = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :_REASONS]
    sizes = np.take_along_axis(values, leading, axis=1)
    words = [
        "; ".join(f"{labels[column]} ({size:+.1f})" for column, size in zip(*row, strict=True))
        for row in zip(leading.tolist(), sizes.tolist(), strict=True)
    ]
    return pd.Series(words, shap.index, dtype="str")
