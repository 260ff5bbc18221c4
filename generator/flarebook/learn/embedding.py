"""A flat map of points in a few dimensions, by UMAP (McInnes, Healy and Melville 2018)."""

import warnings
from functools import partial

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.run.compiled import compile_on_first_use
from flarebook.run.parallel import in_own_process

FEWEST_POINTS = 200
"""With fewer, a point's neighbours are a large share of all, and the map shows no structure."""


def umap(points: Floats, *, neighbours: int, min_dist: float, rng: np.random.Generator) -> Floats:
    """Two coordinates for each point."""
    task = partial(_umap, points, neighbours, min_dist, int(rng.integers(2**31)))
    # Importing UMAP would compile for half a minute, nearly all of it code that is not used here.
    return in_own_process(task, first=compile_on_first_use)


def _umap(points: Floats, neighbours: int, min_dist: float, seed: int) -> Floats:
    from sklearn.neighbors import NearestNeighbors

    # Exact neighbours are quick in a few dimensions, and spare compiling the approximate search.
    neighbours = min(neighbours, len(points) - 1)
    distances, nearest = NearestNeighbors(n_neighbors=neighbours).fit(points).kneighbors(points)
    # It warns that TensorFlow is missing, and that such a map cannot take new points.
    with warnings.catch_warnings(action="ignore"):
        from umap import UMAP

        place = UMAP(
            neighbours,
            min_dist=min_dist,
            init="pca" if np.linalg.matrix_rank(points - points[0]) > 1 else "random",
            precomputed_knn=(nearest, distances.astype(np.float32)),
            force_approximation_algorithm=True,
            random_state=seed,
        ).fit_transform(points)
    return (place - place.mean(axis=0)).astype(float)
