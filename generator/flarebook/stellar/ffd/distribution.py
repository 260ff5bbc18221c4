"""The distribution of one sample of curves, from the flares that were found in them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.learn.splits import stream
from flarebook.run.arrays import Floats, Ints
from flarebook.run.cache import cached
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.ffd.declarations import FFD_COLUMNS
from flarebook.stellar.ffd.groups import Group, group_numbers, injection_shares
from flarebook.stellar.ffd.injection import measure_response
from flarebook.stellar.ffd.measure import Measure, covered_seconds
from flarebook.stellar.ffd.power_law import FEWEST_FITTED, PowerLaw, poisson_interval
from flarebook.stellar.ffd.response import ASSUMED_INDEX
from flarebook.stellar.listing.declarations import INHERITED_FLAGS, LEAST_SIZED_SIGMA
from flarebook.stellar.model.classifier import FlareModel

# Enough that chance in the injections adds little to chance in the flares.
_INJECTIONS_PER_FLARE, _INJECTIONS_PER_GROUP = 10, 400
_INJECTIONS = (600, 3000)
# The faintest flares are found by chance, and injections that small would be wasted.
_FAINTEST_SHARE = 0.1
_STEPS_IN_A_DECADE = (1, 1.3, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)
_NEEDED_TO_SEARCH = ["curve_id", "bin_seconds", "flags", "unit"]


def distribution(
    listing: pd.DataFrame,
    take: Callable[[Ints], Curves],
    flares: pd.DataFrame,
    measure: Measure,
    *,
    model: FlareModel,
    threshold: float,
    seed: int,
    injections: int | None = None,
) -> tuple[pd.DataFrame, LeftOut]:
    """A row for each step of size: the size, and `FFD_COLUMNS` but `sample`.

    The sample is the curves of `listing`, which has their `n_bins` and `noise`. Only those that
    host an injection are loaded, by `take` from their index there. `flares` are those that `model`
    and `threshold` found, in these curves or in more. Without any, there is one row with no size.
    """
    listing = listing[measure.per_fluence[listing.index].notna()]
    left_out = rows_left_out("curves", "it has no bins", np.sum(listing["n_bins"] == 0))
    listing = listing[listing["n_bins"] > 0]
    covered, per_fluence = covered_seconds(listing), measure.per_fluence[listing.index].to_numpy()

    def hosts(rows: Ints) -> Curves:
        curves = take(listing.index.to_numpy()[rows])
        return replace(curves, info=curves.info.filter(_NEEDED_TO_SEARCH))

    flares = flares.assign(curve=pd.Index(listing["curve_id"]).get_indexer(flares["curve_id"]))
    flares = flares[flares["curve"] >= 0]
    reason = f"it is under {LEAST_SIZED_SIGMA:g} sigmas, so it has no size"
    left_out += rows_left_out("flares", reason, flares["fluence"].isna().sum())
    flares = flares[flares["fluence"] > 0]
    flares = flares.assign(size=flares["fluence"] * per_fluence[flares["curve"]])
    is_foreign = np.any([has_flag(flares, name) for name in INHERITED_FLAGS], axis=0)
    reason = "the background or the whole field rose with it"
    left_out += rows_left_out("flares", reason, is_foreign.sum())
    own, days = flares[~is_foreign].sort_values("size"), covered.sum() / DAY
    sizes, steps = own["size"].to_numpy(), _steps(own["size"].to_numpy())

    table = pd.DataFrame({measure.size: steps, "days_watched": days})
    table["flares_above"] = len(sizes) - sizes.searchsorted(steps)
    table["observed_rate"] = table["flares_above"] / days
    if len(sizes):
        rng = stream(seed, "flare frequency")
        group = group_numbers(listing["noise"].to_numpy() * per_fluence)
        group_of_flare = group[own["curve"]]
        wanted = max(
            _INJECTIONS_PER_FLARE * len(sizes), _INJECTIONS_PER_GROUP * len(set(group_of_flare))
        )
        response, host = measure_response(
            covered,
            injection_shares(covered, group, own["curve"].to_numpy()),
            per_fluence,
            hosts,
            flares,
            lowest_cut=steps[steps <= np.quantile(sizes, _FAINTEST_SHARE)][-1],
            model=model,
            threshold=threshold,
            injections=injections or int(np.clip(wanted, *_INJECTIONS)),
            rng=rng,
        )
        completeness = response.completeness(steps) * response.total_days / days
        table["completeness"] = np.minimum(completeness, 1)
        parts = {number: response.of(group[host] == number) for number in np.unique(group)}
        groups = [
            Group(sizes[group_of_flare == number], part, cut)
            for number, part in parts.items()
            if (cut := part.cut())
        ]
        if groups:
            table = table.join(cached(_corrected, groups, steps, seed))
    table = table.reindex(columns=[measure.size, *FFD_COLUMNS]).drop(columns="sample")
    if measure.size == "fluence":
        table.insert(1, "unit", measure.unit)
    table = table.fillna({"flares_fitted": 0}).astype({"flares_fitted": int})
    return table.assign(rates_differ=table["rates_differ"].eq(True)), left_out


def _steps(sizes: Floats) -> Floats:
    """Round sizes, from just below the smallest flare to just below the largest."""
    if not len(sizes):
        return np.array([np.nan])
    decades = range(int(np.floor(np.log10(sizes[0]))) - 1, int(np.ceil(np.log10(sizes[-1]))) + 1)
    steps = np.array([float(f"{step}e{power}") for power in decades for step in _STEPS_IN_A_DECADE])
    return steps[steps.searchsorted(sizes[0], "right") - 1 : steps.searchsorted(sizes[-1], "right")]


def _corrected(groups: list[Group], steps: Floats, seed: int) -> pd.DataFrame:
    table = pd.DataFrame(index=np.arange(len(steps)))
    index, cut = ASSUMED_INDEX, min(group.cut for group in groups)
    has_enough = sum(group.count() for group in groups) >= FEWEST_FITTED
    law = PowerLaw.fit(groups, stream(seed, "power law")) if has_enough else None
    if law:
        cut, table["rates_differ"] = law.cut, law.rates_differ
    if law and law.is_measured:
        index, (low, high) = law.index, law.index_interval()
        table = table.assign(index=index, index_low=low, index_high=high, flares_fitted=law.flares)
        rates = np.where(steps[:, None] >= cut, [law.rate_above(step) for step in steps], np.nan)
        table[["fitted_rate", "fitted_rate_low", "fitted_rate_high"]] = rates
    counts, days = np.zeros(len(steps), int), np.full(len(steps), np.nan)
    for row in np.flatnonzero(steps >= cut):
        showing = [group for group in groups if group.cut <= steps[row]]
        counts[row] = sum(group.count(steps[row]) for group in showing)
        days[row] = sum(group.expected(steps[row], np.array([index]))[0] for group in showing)
    low_counts, high_counts = poisson_interval(counts)
    return table.assign(
        corrected_rate=counts / days,
        corrected_rate_low=low_counts / days,
        corrected_rate_high=high_counts / days,
    )
