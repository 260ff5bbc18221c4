"""What the catalog holds: from which inputs, in what curves, and where on the sky."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.columns import FLAGS
from flarebook.stellar.curves import DAY
from flarebook.stellar.match import galactic_latitude, object_names
from flarebook.stellar.study.archive import Archive
from flarebook.stellar.study.sample import Sample

# With fewer candidates or fields, the latitudes show only where the telescope pointed.
FEWEST_CANDIDATES = 20
FEWEST_FIELDS = 50
_FIELD_DEGREES = 2
_MJD_ZERO = pd.Timestamp("1858-11-17")
_MJD_RANGE = (0, 100_000)  # what pandas can hold as a date
_HISTOGRAM_BINS = 24
_LATITUDE_EDGES = np.arange(0, 91, 5)


def inputs(catalog: pd.DataFrame, stars: Ints) -> pd.DataFrame:
    """For each input: its missions and dates, and its numbers of curves and candidates."""
    rows = catalog.reindex(columns=["input", "mission", "mjd_start", "probability", "candidate"])
    rows = rows.assign(
        day=_MJD_ZERO + pd.to_timedelta(rows["mjd_start"].clip(*_MJD_RANGE) // 1, "D"),
        flaring_object=pd.Series(stars).where(rows["candidate"]),
    )
    table = rows.groupby("input", sort=False, dropna=False).agg(
        missions=("mission", lambda names: ", ".join(sorted(names.dropna().unique()))),
        first_day=("day", "min"),
        last_day=("day", "max"),
        curves=("candidate", "size"),
        scored=("probability", "count"),
        candidates=("candidate", "sum"),
        candidate_objects=("flaring_object", "nunique"),
    )
    share = table["candidates"] / max(table["candidates"].sum(), 1)
    return table.assign(candidate_share=share).reset_index()


def flaring_objects(catalog: pd.DataFrame, stars: Ints) -> pd.DataFrame:
    """The objects that have candidates, those with the most first."""
    known = catalog.filter(["curve_id", "input", "probability", "object", "star_name", "ra", "dec"])
    rows = known.assign(number=stars)
    flaring = rows[np.isin(stars, stars[catalog["candidate"]])]
    names = object_names(flaring, flaring["number"])
    objects = (
        rows[catalog["candidate"]]
        .sort_values("probability", ascending=False, kind="stable")
        .groupby("number", sort=False)
        .agg(curve_id=("curve_id", "first"), input=("input", "first"), candidates=("input", "size"))
    )
    objects = objects.assign(name=names.reindex(objects.index))
    return objects.sort_values("candidates", ascending=False, kind="stable", ignore_index=True)


def repeated_candidates(catalog: pd.DataFrame, stars: Ints) -> pd.Series:
    """Mark the candidates that begin during another candidate of the same object, as those of a
    second camera do."""
    rows = catalog.reindex(columns=["mjd_start", "duration"]).astype(float).assign(number=stars)
    rows = rows[catalog["candidate"]].sort_values("mjd_start", kind="stable")
    ends = (rows["mjd_start"] + rows["duration"] / DAY).groupby(rows["number"]).cummax()
    is_during = rows["mjd_start"] < ends.groupby(rows["number"]).shift()
    return is_during.reindex(catalog.index, fill_value=False)


def flag_counts(catalog: pd.DataFrame) -> pd.DataFrame:
    combinations = catalog["flags"].value_counts()
    flags = pd.DataFrame({"flag": combinations.index.str.split(","), "curves": combinations.array})
    counts = flags.explode("flag").query("flag != ''").groupby("flag")["curves"].sum()
    counts = counts.sort_values(ascending=False, kind="stable").reset_index()
    return counts.assign(meaning=[FLAGS[name].meaning for name in counts["flag"]])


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
            edges = np.unique(np.geomspace(max(np.nanmin(values), 1), high + 1, len(edges)).round())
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
