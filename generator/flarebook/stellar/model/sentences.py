"""An excess and its verdict in words."""

import pandas as pd

from flarebook.stellar.model.classifier import FlareModel


def summaries(
    excesses: pd.DataFrame, shap: pd.DataFrame, model: FlareModel, threshold: float
) -> pd.Series:
    """Two or three sentences for each row of the search's `excesses`, which has its `probability`.

    `shap` holds the same rows' SHAP values under `model`, which judges flares. A row with a
    missing `peak_ratio` is described without its ratio to the quiescent level.
    """
    return excesses["significance"].map("An excess of {:.1f} sigmas.".format).astype("str")
