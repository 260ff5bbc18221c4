"""The distribution of one sample of curves, from the flares that were found in them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.learn.splits import stream
from flarebook.run.arrays import Floats, Ints
from flarebook.run.cache import cached
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.ffd.declarations import FFD_COLUMNS
from flarebook.stellar.ffd.durations import Durations, time_scales, with_fitted_durations
from flarebook.stellar.ffd.groups import Group, group_numbers, injection_shares
from flarebook.stellar.ffd.injection import largest_to_inject, measure_response
from flarebook.stellar.ffd.limit import assumed_flares, upper_limit
from flarebook.stellar.ffd.measure import Measure
from flarebook.stellar.ffd.power_law import (
    FEWEST_FITTED,
    RESAMPLES,
    PowerLaw,
    corrected_rates,
    rough_index,
)
from flarebook.stellar.ffd.response import ASSUMED_INDEX, Response
from flarebook.stellar.ffd.watch import Watch
from flarebook.stellar.listing.declarations import INHERITED_FLAGS, LEAST_SIZED_SIGMA
from flarebook.stellar.model.classifier import FlareModel

# Enough that chance in the injections adds little to chance in the flares.
_INJECTIONS_PER_FLARE, _INJECTIONS_PER_GROUP = 10, 400
_INJECTIONS = (600, 3000)
# The faintest flares are found by chance, and injections that small would be wasted.
_FAINTEST_SHARE = 0.1
_STEPS_IN_A_DECADE = (1, 1.3, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)
_NEEDED_TO_SEARCH = ["curve_id", "bin_seconds", "flags", "unit"]


class Distribution(NamedTuple):
    table: pd.DataFrame
    """A row for each step of size: the size, and `FFD_COLUMNS` but `sample`."""
    curves: pd.DataFrame
    """The rows of the listing whose time counts, with the number of their `counted_flares`."""
    left_out: LeftOut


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
) -> Distribution:
    """The sample is the curves of `listing`. Only a few are loaded, by `take` from their index.

    `listing` has their `info`, their `summarise`, why they are `unmeasured`, and their
    `object_number`. `flares` are those that `model` and `threshold` found, in these curves or in
    more. Without any, the table has one row, with an upper limit.
    """
    listing = listing[measure.per_fluence[listing.index].notna()]
    is_searched = listing["unmeasured"] == ""
    reason = "it is too short or too empty to show a flare"
    left_out = rows_left_out("curves", reason, np.sum(~is_searched))
    listing = listing[is_searched]
    per_fluence = measure.per_fluence[listing.index].to_numpy()

    def hosts(rows: Ints) -> Curves:
        curves = take(listing.index.to_numpy()[rows])
        return replace(curves, info=curves.info.filter(_NEEDED_TO_SEARCH))

    flares = flares.assign(curve=pd.Index(listing["curve_id"]).get_indexer(flares["curve_id"]))
    flares = flares[flares["curve"] >= 0]
    reason = f"it is under {LEAST_SIZED_SIGMA:g} sigmas, so it has no size"
    left_out += rows_left_out("flares", reason, flares["fluence"].isna().sum())
    flares = flares[flares["fluence"] > 0]
    flares = flares.assign(size=flares["fluence"] * per_fluence[flares["curve"]])
    watch = Watch.of(listing, hosts, flares)
    is_foreign = np.any([has_flag(flares, name) for name in INHERITED_FLAGS], axis=0)
    reason = "the background or the whole field rose with it"
    left_out += rows_left_out("flares", reason, is_foreign.sum())
    own = flares[~is_foreign & ~watch.is_repeat].sort_values("size")
    own = own.fillna({"probability": 1.0})
    sizes, chances = own["size"].to_numpy(), own["probability"].to_numpy()
    steps, days = _steps(sizes), watch.seconds.sum() / DAY

    table = pd.DataFrame({measure.size: steps, "days_watched": days})
    table["flares_above"] = len(sizes) - sizes.searchsorted(steps)
    table["weighted_flares"] = (sizes >= steps[:, None]) @ chances
    table["observed_rate"] = table["weighted_flares"] / days
    table["objects"] = listing["object_number"].nunique()
    table["repeated_days"] = (listing["exposure"].to_numpy() - watch.seconds).clip(0).sum() / DAY
    if days:
        noise = listing["noise"].to_numpy() * per_fluence
        group = group_numbers(noise)
        group_of_flare = group[own["curve"]]
        wanted = max(
            _INJECTIONS_PER_FLARE * len(sizes), _INJECTIONS_PER_GROUP * len(set(group_of_flare))
        )
        inject = partial(
            measure_response,
            watch,
            injection_shares(watch.seconds, group, own["curve"].to_numpy()),
            per_fluence,
            hosts,
            flares,
            model=model,
            threshold=threshold,
            injections=injections or int(np.clip(wanted, *_INJECTIONS)),
            rng=stream(seed, "flare frequency"),
        )
        if len(sizes):
            durations, largest = Durations.like(own), largest_to_inject(sizes)
            own["stretch"] = durations.stretch(sizes, np.add(*time_scales(own)))
            lowest_cut = steps[steps <= np.quantile(sizes, _FAINTEST_SHARE)][-1]
            response, host = inject(durations=durations, lowest_cut=lowest_cut, largest=largest)
            log_noise = np.log(noise) - np.average(np.log(noise), weights=watch.seconds)
            groups = _groups(response, host, own, group, log_noise)
            chance = stream(seed, "durations")
            groups = with_fitted_durations(groups, rough_index(groups), RESAMPLES, chance)
            table = table.join(cached(_corrected, groups, steps, seed))
            response = _reweighted(response, group[host], groups)
        else:
            durations, ends = assumed_flares(listing, per_fluence)
            response = inject(durations=durations, lowest_cut=ends[0], largest=ends[1])[0]
            table[[measure.size, "rate_limit"]] = upper_limit(response, _steps(ends), days)
        completeness = response.completeness(table[measure.size].to_numpy())
        table["completeness"] = np.minimum(completeness * response.total_days() / days, 1)
    table = table.reindex(columns=[measure.size, *FFD_COLUMNS]).drop(columns="sample")
    if measure.size == "fluence":
        table.insert(1, "unit", measure.unit)
    table = table.fillna({"flares_fitted": 0}).astype({"flares_fitted": int})
    table["rates_differ"] = table["rates_differ"].eq(True)
    counted = listing.assign(counted_flares=np.bincount(own["curve"], minlength=len(listing)))
    return Distribution(table, counted[watch.seconds > 0], left_out)


def _groups(
    response: Response, host: Ints, flares: pd.DataFrame, group: Ints, log_noise: Floats
) -> list[Group]:
    """`group` and `log_noise` are those of each curve, and `host` is each injection's curve."""
    response, groups = replace(response, log_noise=log_noise[host]), []
    for number in np.unique(group[host]):
        part, own = response.of(group[host] == number), flares[group[flares["curve"]] == number]
        sizes, chances, stretches = own[["size", "probability", "stretch"]].to_numpy(float).T
        groups.append(Group(sizes, part, part.cut(), chances, log_noise[own["curve"]], stretches))
    return groups


def _reweighted(response: Response, number: Ints, groups: list[Group]) -> Response:
    """The whole response with the weights of its groups. `number` is each injection's group."""
    days = np.empty_like(response.days)
    days[np.argsort(number, kind="stable")] = np.concatenate([it.response.days for it in groups])
    return replace(response, days=days)


def _steps(sizes: Floats) -> Floats:
    """Round sizes, from just below the smallest flare to just below the largest."""
    if not len(sizes):
        return np.array([np.nan])
    decades = range(int(np.floor(np.log10(sizes[0]))) - 1, int(np.ceil(np.log10(sizes[-1]))) + 1)
    steps = np.array([float(f"{step}e{power}") for power in decades for step in _STEPS_IN_A_DECADE])
    return steps[steps.searchsorted(sizes[0], "right") - 1 : steps.searchsorted(sizes[-1], "right")]


def _corrected(groups: list[Group], steps: Floats, seed: int) -> pd.DataFrame:
    table, rng = pd.DataFrame(index=np.arange(len(steps))), stream(seed, "power law")
    index, cut = ASSUMED_INDEX, min(group.cut for group in groups)
    has_enough = sum(len(group.counted()) for group in groups) >= FEWEST_FITTED
    law = PowerLaw.fit(groups, rng) if has_enough else None
    if law:
        cut, table["rates_differ"] = law.cut, law.rates_differ
    if law and law.is_measured:
        low, high = law.index_interval()
        # Flares of nearly one size give a very steep law, which would explain them as small ones.
        index = law.index if np.isfinite(low + high) else index
        table = table.assign(index=law.index, index_low=low, index_high=high)
        table["flares_fitted"] = law.flares
        rates = np.where(steps[:, None] >= cut, [law.rate_above(step) for step in steps], np.nan)
        table[["fitted_rate", "fitted_rate_low", "fitted_rate_high"]] = rates
    errors = np.array(
        [law.response_error(step) if law and law.is_measured else 0 for step in steps]
    )
    corrected = corrected_rates(groups, steps, index, errors, rng)
    names = ["corrected_rate", "corrected_rate_low", "corrected_rate_high"]
    table[names] = np.where(steps[:, None] >= cut, corrected, np.nan)
    return table
