"""A summary of the archive's SHAP values, and a UMAP embedding of its curves."""

import numpy as np
import pandas as pd

from flarebook.learn.embedding import FEWEST_POINTS, umap
from flarebook.learn.prepare import robust_scale
from flarebook.learn.splits import stream
from flarebook.run.cache import cached
from flarebook.stellar.settings import StellarSettings

_MAPPED = 5000
_SWARM_CURVES = 400
_SWARM_FEATURES = 12
_OUTCOMES = {
    (True, True): "true_positive",
    (True, False): "false_positive",
    (False, True): "false_negative",
    (False, False): "true_negative",
}


def shap_tables(
    catalog: pd.DataFrame, features: pd.DataFrame, shap: pd.DataFrame, seed: int
) -> dict[str, pd.DataFrame]:
    """`shap_summary` and `shap_points`, over the variable curves and candidates if any."""
    rows = catalog.index[catalog["variable"] | catalog["candidate"]]
    shap = shap.loc[rows if len(rows) else shap.index].drop(columns="base_value")
    sizes = shap.abs().mean().sort_values(ascending=False, kind="stable")
    shown = np.sort(stream(seed, "swarm").permutation(shap.index)[:_SWARM_CURVES])
    points = [
        {
            "feature": name,
            "curve_id": catalog["curve_id"][shown],
            "shap": shap[name][shown],
            "value": features[name][shown],
            "quantile": features[name][shown].rank(pct=True),
        }
        for name in sizes.index[:_SWARM_FEATURES]
    ]
    return {
        "shap_summary": sizes.rename_axis("feature").reset_index(name="mean_abs_shap"),
        "shap_points": pd.concat(map(pd.DataFrame, points), ignore_index=True),
    }


def embedding(
    catalog: pd.DataFrame,
    features: pd.DataFrame,
    leading: list[str],
    settings: StellarSettings,
    seed: int,
) -> pd.DataFrame | None:
    """The UMAP coordinates of up to 5,000 curves. None if there are too few."""
    if len(features) < FEWEST_POINTS:
        return None
    # Draw at random among the candidates and variable curves. If room is left, add the other curves
    # that vary most.
    is_notable = (catalog["variable"] | catalog["candidate"])[features.index]
    priority = np.where(is_notable, np.inf, features.get("variability_sigma", 0.0))
    tie_break = stream(seed, "mapped").random(len(features))
    rows = np.sort(features.index[np.lexsort((tie_break, -priority))[:_MAPPED]])
    values = features.loc[rows, leading]
    place = cached(_map, values, settings.umap_neighbors, settings.umap_min_dist, seed)
    table = catalog.loc[rows, ["curve_id", "probability", "variable", "candidate"]]
    judged = catalog.reindex(index=rows, columns=["model_candidate", "label"]).dropna()
    outcomes = {row: _OUTCOMES[yes, flare] for row, yes, flare in judged.itertuples()}
    table = table.assign(x=place[:, 0], y=place[:, 1], outcome=pd.Series(outcomes, dtype="str"))
    return table.join(values).reset_index(drop=True)


def _map(values: pd.DataFrame, neighbours: int, min_dist: float, seed: int) -> np.ndarray:
    points = robust_scale(values.to_numpy(float), values.to_numpy(float))
    return umap(points, neighbours=neighbours, min_dist=min_dist, rng=stream(seed, "map"))
