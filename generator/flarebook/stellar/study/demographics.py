"""What the catalog holds: how many flares, in what curves, and where on the sky."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.match import galactic_latitude
from flarebook.stellar.study.archive import Archive
from flarebook.stellar.study.sample import Sample

FEWEST_CANDIDATES = 20
FEWEST_FIELDS = 50
_FIELD_DEGREES = 2
_HISTOGRAM_BINS = 24
_LATITUDE_EDGES = np.arange(0, 91, 5)


def expected_flares(catalog: pd.DataFrame, flare_share: float) -> pd.DataFrame:
    """The true flares among the candidates: by their labels if enough have one."""
    candidates = catalog[catalog["candidate"]]
    labels = candidates.reindex(columns=["label"])["label"].dropna().astype(bool)
    unknown = candidates["probability"].drop(labels.index)
    if len(labels) >= FEWEST_CANDIDATES:
        # Beta-binomial: the scatter of the count, and the doubt about the precision itself.
        precision, weight = (labels.sum() + 0.5) / (len(labels) + 1), len(labels) + 1
        mean = len(unknown) * precision
        variance = mean * (1 - precision) * (weight + len(unknown)) / (weight + 1)
        basis = (
            "That counts labelled flares, and the other candidates at the out-of-fold precision. "
            "It assumes that the labelled curves are typical."
        )
    else:
        mean, variance = unknown.sum(), (unknown * (1 - unknown)).sum()
        basis = (
            "That is the sum of their probabilities. It assumes that the archive resembles the "
            f"training curves, with {flare_share:.0%} flares; its error leaves that doubt out."
        )
    row = {
        "curves": len(catalog),
        "scored": catalog["probability"].count(),
        "variable": catalog["variable"].sum(),
        "candidates": len(candidates),
        "expected": labels.sum() + mean,
        "expected_std": np.sqrt(variance),
        "basis": basis,
    }
    return pd.DataFrame([row])


def histograms(archive: Archive, catalog: pd.DataFrame, sample: Sample) -> pd.DataFrame | None:
    scored = archive.features
    candidate = catalog["candidate"].to_numpy()[scored.index]
    quantities = {}
    if "N_BINS" in scored:
        quantities["n_bins"] = (scored["N_BINS"], sample.features["N_BINS"])
    if archive.curves is not None:
        quantities["mean_counts"] = (archive.brightness[scored.index], sample.brightness)
    tables = []
    for quantity, both in quantities.items():
        values = np.concatenate(both)
        low, high = values[values > 0].min(initial=1), np.nanmax(values, initial=2)
        edges = np.geomspace(low, high, _HISTOGRAM_BINS + 1)
        if quantity == "n_bins":  # whole edges, or some bins would hold more integers by chance
            edges = np.unique(np.geomspace(np.nanmin(values), high + 1, len(edges)).round())
        for population, own, flare in zip(
            ("archive", "sample"), both, (candidate, sample.flare), strict=True
        ):
            table = _histogram(np.clip(np.asarray(own), low, None), flare, edges, "flare")
            tables.append(table.assign(population=population, quantity=quantity))
    return pd.concat(tables, ignore_index=True) if tables else None


def latitudes(catalog: pd.DataFrame, stars: Ints) -> dict[str, pd.DataFrame]:
    """`latitude` and `latitude_test`, or nothing if there are too few fields or candidates.

    Each object counts once, since repeated observations of it are no further evidence.
    """
    placed = catalog.assign(star=stars).dropna(subset=["ra", "dec", "probability"])
    objects = placed.groupby("star").agg({"ra": "first", "dec": "first", "candidate": "any"})
    fields = (objects[["ra", "dec"]] // _FIELD_DEGREES).drop_duplicates()
    candidate = objects["candidate"].to_numpy(bool)
    if len(fields) < FEWEST_FIELDS or min(candidate.sum(), (~candidate).sum()) < FEWEST_CANDIDATES:
        return {}
    from scipy.stats import ks_2samp  # slow to import

    latitude = np.abs(galactic_latitude(objects))
    test = ks_2samp(latitude[candidate], latitude[~candidate], method="asymp")
    row = {
        "candidates": candidate.sum(),
        "others": (~candidate).sum(),
        "median_candidates": np.median(latitude[candidate]),
        "median_others": np.median(latitude[~candidate]),
        "statistic": test.statistic,
        "p_value": test.pvalue,
    }
    histogram = _histogram(latitude, candidate, _LATITUDE_EDGES, "candidate")
    return {"latitude": histogram, "latitude_test": pd.DataFrame([row])}


def _histogram(values: Floats, classes: Bools, edges: Floats | Ints, name: str) -> pd.DataFrame:
    tables = []
    for member in (False, True):
        count = np.histogram(values[(classes == member) & np.isfinite(values)], edges)[0]
        columns = {name: member, "low": edges[:-1], "high": edges[1:], "count": count}
        tables.append(pd.DataFrame(columns).assign(share=count / max(count.sum(), 1)))
    return pd.concat(tables, ignore_index=True)
