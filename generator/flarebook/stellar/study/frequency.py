"""The flare frequency distributions of the archive's inputs, and of its most active objects."""

from collections.abc import Callable, Iterator

import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.run.arrays import Ints
from flarebook.stellar.curves import Curves
from flarebook.stellar.ffd.distribution import distribution
from flarebook.stellar.ffd.measure import choose_size, measure_of
from flarebook.stellar.listing.energetics import band_facts
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.results import Frequency

FEWEST_FLARES = 10
_MOST_OF_A_KIND = 4
_NEEDED = [
    *("curve_id", "input", "object", "star_name", "flags", "n_flares", "n_bins", "bin_seconds"),
    *("unit", "band", "distance", "distance_error", "flux_factor", "noise", "label"),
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
    """None if no input and no object has enough flares. `catalog` also has each curve's `noise`.

    Copies of a curve count once, and a curve in which reviewers see no flare has none.
    """
    catalog, results = catalog.filter(_NEEDED), []
    if "label" in catalog:
        is_rejected = ~catalog["label"].fillna(True).astype(bool)
        flares = flares[~flares["curve_id"].isin(catalog["curve_id"][is_rejected])]
        catalog["n_flares"] = catalog["n_flares"].mask(is_rejected, 0)
    for name, rows in _samples(catalog[~has_flag(catalog, "duplicate")], stars):
        sample = catalog.loc[rows]
        size, why_fluence = choose_size(sample)
        measure = measure_of(sample, size)
        table, left_out = distribution(
            sample, take, flares, measure, model=model, threshold=threshold, seed=seed
        )
        if table["flares_above"].any():
            used = sample[measure.per_fluence.notna()]
            notes = [*measure.left_out, *left_out]
            band = band_facts(used)["band"]
            results.append(Frequency(name, table, len(used), band, why_fluence, notes))
    return tuple(results) or None


def _samples(catalog: pd.DataFrame, stars: Ints) -> Iterator[tuple[str, Ints]]:
    seen = set()
    for is_input, groups in ((True, catalog["input"]), (False, stars[catalog.index])):
        flares = catalog["n_flares"].groupby(groups).sum()
        for group in flares[flares >= FEWEST_FLARES].nlargest(_MOST_OF_A_KIND).index:
            rows = catalog[groups == group]
            if (key := rows.index.to_numpy().tobytes()) not in seen:
                seen.add(key)
                name = f"The input {group}" if is_input else f"The source {_name_of(rows)}"
                yield name, rows.index.to_numpy()


def _name_of(rows: pd.DataFrame) -> str:
    names = pd.concat(
        column for _, column in rows.filter(["object", "star_name", "curve_id"]).items()
    )
    return str(names.dropna().iloc[0])
