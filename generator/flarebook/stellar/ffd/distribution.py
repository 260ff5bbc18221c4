"""The frequency distribution of one sample of curves, from the flares found in them."""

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
from flarebook.stellar.ffd.power_law import (
    FEWEST_FITTED,
    RESAMPLES,
    PowerLaw,
    corrected_rates,
    rough_index,
)
from flarebook.stellar.ffd.response import ASSUMED_INDEX, Response
from flarebook.stellar.ffd.sizes import SizeScale
from flarebook.stellar.ffd.time_watched import TimeWatched
from flarebook.stellar.listing.declarations import INHERITED_FLAGS, LEAST_SIZED_SIGMA
from flarebook.stellar.model.classifier import FlareModel

# With this many injections, their sampling noise is small beside that of the real flares.
_INJECTIONS_PER_FLARE, _INJECTIONS_PER_GROUP = 10, 400
_INJECTIONS = (600, 3000)
# The fit leaves out this share of the found flares. The smallest are found only when noise raises
# them, so injecting flares that small would waste time.
_FAINTEST_SHARE = 0.1
_STEPS_IN_A_DECADE = (1, 1.3, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)
_NEEDED_TO_SEARCH = ["curve_id", "bin_seconds", "flags", "unit"]


class Distribution(NamedTuple):
    table: pd.DataFrame
    """One row for each step of size. It has the size, and all `FFD_COLUMNS` except `sample`."""
    curves: pd.DataFrame
    """The curves that add to the time watched, with the number of their `counted_flares`."""
    left_out: LeftOut


def distribution(
    listing: pd.DataFrame,
    take: Callable[[Ints], Curves],
    flares: pd.DataFrame,
    scale: SizeScale,
    *,
    model: FlareModel,
    threshold: float,
    seed: int,
    injections: int | None = None,
) -> Distribution:
    """The observed, corrected and fitted rates of the curves in `listing`.

    `listing` has a row for each curve: its `info`, the columns of `summarise`, the reason if it is
    `unmeasured`, and its `object_number`. `take` loads curves by the index of `listing`, so only
    the curves that get injections are in memory. `flares` were found with `model` and `threshold`,
    and may include flares of other curves. A sample without flares gets one row with an upper
    limit.
    """
    listing = listing[scale.per_fluence[listing.index].notna()]
    is_searched = listing["unmeasured"] == ""
    reason = "it is too short or too empty to show a flare"
    left_out = rows_left_out("curves", reason, np.sum(~is_searched))
    listing = listing[is_searched]
    per_fluence = scale.per_fluence[listing.index].to_numpy()

    def hosts(rows: Ints) -> Curves:
        curves = take(listing.index.to_numpy()[rows])
        return replace(curves, info=curves.info.filter(_NEEDED_TO_SEARCH))

    flares = flares.assign(curve=pd.Index(listing["curve_id"]).get_indexer(flares["curve_id"]))
    flares = flares[flares["curve"] >= 0]
    reason = f"it is under {LEAST_SIZED_SIGMA:g} sigmas, so it has no size"
    left_out += rows_left_out("flares", reason, flares["fluence"].isna().sum())
    flares = flares[flares["fluence"] > 0]
    flares = flares.assign(size=flares["fluence"] * per_fluence[flares["curve"]])

    # Keep the flares that are the source's own, and count each of them once.
    watched = TimeWatched.of(listing, hosts, flares)
    is_background = np.any([has_flag(flares, name) for name in INHERITED_FLAGS], axis=0)
    reason = "the background or the whole field rose with it"
    left_out += rows_left_out("flares", reason, is_background.sum())
    own = flares[~is_background & ~watched.is_repeat].sort_values("size")
    own = own.fillna({"probability": 1.0})
    sizes, probabilities = own["size"].to_numpy(), own["probability"].to_numpy()
    steps, days = _steps(sizes), watched.seconds.sum() / DAY

    # The observed rates.
    table = pd.DataFrame({scale.size: steps, "days_watched": days})
    table["flares_above"] = len(sizes) - sizes.searchsorted(steps)
    table["weighted_flares"] = (sizes >= steps[:, None]) @ probabilities
    table["observed_rate"] = table["weighted_flares"] / days
    table["objects"] = listing["object_number"].nunique()
    table["repeated_days"] = (listing["exposure"].to_numpy() - watched.seconds).clip(0).sum() / DAY

    # The corrected rates, or the upper limit. Both need injected flares.
    if days:
        noise = listing["noise"].to_numpy() * per_fluence
        group = group_numbers(noise)
        group_of_flare = group[own["curve"]]
        wanted = max(
            _INJECTIONS_PER_FLARE * len(sizes), _INJECTIONS_PER_GROUP * len(set(group_of_flare))
        )
        inject = partial(
            measure_response,
            watched,
            injection_shares(watched.seconds, group, own["curve"].to_numpy()),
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
            own["duration_z"] = durations.z_score(sizes, np.add(*time_scales(own)))
            lowest_cut = steps[steps <= np.quantile(sizes, _FAINTEST_SHARE)][-1]
            response, host = inject(durations=durations, lowest_cut=lowest_cut, largest=largest)
            log_noise = np.log(noise) - np.average(np.log(noise), weights=watched.seconds)
            groups = _groups(response, host, own, group, log_noise)
            rng = stream(seed, "durations")
            groups = with_fitted_durations(groups, rough_index(groups), RESAMPLES, rng)
            table = table.join(cached(_corrected, groups, steps, seed))
            response = _reweighted(response, group[host], groups)
        else:
            durations, ends = assumed_flares(listing, per_fluence)
            response = inject(durations=durations, lowest_cut=ends[0], largest=ends[1])[0]
            table[[scale.size, "rate_limit"]] = upper_limit(response, _steps(ends), days)
        completeness = response.completeness(table[scale.size].to_numpy())
        table["completeness"] = np.minimum(completeness * response.total_days() / days, 1)

    table = table.reindex(columns=[scale.size, *FFD_COLUMNS]).drop(columns="sample")
    if scale.size == "fluence":
        table.insert(1, "unit", scale.unit)
    table = table.fillna({"flares_fitted": 0}).astype({"flares_fitted": int})
    table["rates_differ"] = table["rates_differ"].eq(True)
    counted = listing.assign(counted_flares=np.bincount(own["curve"], minlength=len(listing)))
    return Distribution(table, counted[watched.seconds > 0], left_out)


def _groups(
    response: Response, host: Ints, flares: pd.DataFrame, group: Ints, log_noise: Floats
) -> list[Group]:
    """Divide the injected and the real flares into groups of curves with like noise.

    `group` and `log_noise` have a value for each curve. `host` is the curve of each injected flare.
    """
    response, groups = replace(response, log_noise=log_noise[host]), []
    for number in np.unique(group[host]):
        part, own = response.of(group[host] == number), flares[group[flares["curve"]] == number]
        sizes, probabilities, duration_z = (
            own[["size", "probability", "duration_z"]].to_numpy(float).T
        )
        groups.append(
            Group(sizes, part, part.cut(), probabilities, log_noise[own["curve"]], duration_z)
        )
    return groups


def _reweighted(response: Response, number: Ints, groups: list[Group]) -> Response:
    """The response of the whole sample, with the weights that its groups were given for duration.

    `number` is the group of each injected flare.
    """
    days = np.empty_like(response.days)
    days[np.argsort(number, kind="stable")] = np.concatenate([it.response.days for it in groups])
    return replace(response, days=days)


def _steps(sizes: Floats) -> Floats:
    """Round sizes, ten in a decade, from just below the smallest flare to just below the
    largest."""
    if not len(sizes):
        return np.array([np.nan])
    decades = range(int(np.floor(np.log10(sizes[0]))) - 1, int(np.ceil(np.log10(sizes[-1]))) + 1)
    steps = np.array([float(f"{step}e{power}") for power in decades for step in _STEPS_IN_A_DECADE])
    return steps[steps.searchsorted(sizes[0], "right") - 1 : steps.searchsorted(sizes[-1], "right")]


def _corrected(groups: list[Group], steps: Floats, seed: int) -> pd.DataFrame:
    """The columns that come from the fit: the index, and the fitted and corrected rates."""
    table, rng = pd.DataFrame(index=np.arange(len(steps))), stream(seed, "power law")
    index, cut = ASSUMED_INDEX, min(group.cut for group in groups)
    has_enough = sum(len(group.counted()) for group in groups) >= FEWEST_FITTED
    law = PowerLaw.fit(groups, rng) if has_enough else None
    if law:
        cut, table["rates_differ"] = law.cut, law.rates_differ
    if law and law.is_measured:
        low, high = law.index_interval()
        # Flares of nearly one size, such as periodic eruptions, give a very steep and unbounded
        # index. The correction would then take them for small flares that noise has raised.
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
