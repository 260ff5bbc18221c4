"""The flare frequency distributions of the archive's inputs, and of its most active objects."""

from collections.abc import Callable, Iterator

import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.run.arrays import Ints
from flarebook.stellar.curves import Curves
from flarebook.stellar.ffd.distribution import distribution
from flarebook.stellar.ffd.sizes import choose_size, size_scale
from flarebook.stellar.listing.energetics import band_facts
from flarebook.stellar.match import object_names
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.results import Frequency

FEWEST_FLARES = 10
_MOST_OF_A_KIND = 4
_NEEDED = [
    *("curve_id", "input", "object", "star_name", "ra", "dec", "flags", "n_flares", "n_bins"),
    *("bin_seconds", "unit", "band", "distance", "distance_error", "flux_factor", "noise", "label"),
    *("exposure", "mean_rate", "start", "duration", "mjd_zero", "t0", "obs_id", "unmeasured"),
]


def frequencies(
    take: Callable[[Ints], Curves],
    catalog: pd.DataFrame,
    flares: pd.DataFrame,
    stars: Ints,
    model: FlareModel,
    threshold: float,
    seed: int,
) -> tuple[Frequency, ...] | None:
    """None if no input and no object has enough flares.

    `catalog` also has each curve's `noise`, `start`, `mjd_zero`, and why it is `unmeasured`.
    Copies of a curve count once, and a curve in which reviewers see no flare has none.
    """
    catalog, results = catalog.filter(_NEEDED).assign(object_number=stars), []
    if "label" in catalog:
        is_rejected = ~catalog["label"].fillna(True).astype(bool)
        flares = flares[~flares["curve_id"].isin(catalog["curve_id"][is_rejected])]
        catalog["n_flares"] = catalog["n_flares"].mask(is_rejected, 0)
    for name, rows in _samples(catalog[~has_flag(catalog, "duplicate")], stars):
        sample = catalog.loc[rows]
        size, why_fluence = choose_size(sample)
        scale = size_scale(sample, size)
        table, used, left_out = distribution(
            sample, take, flares, scale, model=model, threshold=threshold, seed=seed
        )
        if table["flares_above"].any():
            flaring = used[used["counted_flares"] > 0]
            notes = [*scale.left_out, *left_out]
            band = band_facts(used)["band"]
            whose = len(used), len(flaring), _sources(flaring)
            results.append(Frequency(name, table, *whose, band, why_fluence, notes))
    return tuple(results) or None


def _samples(catalog: pd.DataFrame, stars: Ints) -> Iterator[tuple[str, Ints]]:
    """The name and rows of each sample: the inputs, and then the objects, with the most flares.
    A sample with the same curves as an earlier one is skipped."""
    seen = set()
    for is_input, groups in ((True, catalog["input"]), (False, stars[catalog.index])):
        flares = catalog["n_flares"].groupby(groups).sum()
        for group in flares[flares >= FEWEST_FLARES].nlargest(_MOST_OF_A_KIND).index:
            rows = catalog[groups == group]
            if (key := rows.index.to_numpy().tobytes()) not in seen:
                seen.add(key)
                name = f"The input {group}" if is_input else f"The source {_name_of(rows)}"
                yield name, rows.index.to_numpy()


def _sources(flaring: pd.DataFrame) -> pd.DataFrame:
    """The objects that flare, the most active first."""
    curves = flaring.sort_values("counted_flares", ascending=False)
    objects = curves.groupby("object_number").agg(
        curve_id=("curve_id", "first"), flares=("counted_flares", "sum")
    )
    names = object_names(curves, curves["object_number"])
    objects.insert(0, "name", names.fillna("the object of curve " + objects["curve_id"]))
    return objects.sort_values("flares", ascending=False, kind="stable", ignore_index=True)


def _name_of(rows: pd.DataFrame) -> str:
    return str(object_names(rows, rows["object_number"]).fillna(rows["curve_id"].iloc[0]).item())
