"""Injection and recovery: add flares of known size to the user's curves, and search again."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats, Ints
from flarebook.run.cache import cached_map
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.ffd.durations import Durations, time_scales
from flarebook.stellar.ffd.response import Response
from flarebook.stellar.ffd.time_watched import TimeWatched, observed_intervals
from flarebook.stellar.listing import rows as listing
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.pipeline import classified_batch
from flarebook.stellar.simulate.inject import add_flares

# If a found flare is this many times larger than an injected one, it is mostly something else.
_MOST_OVERMEASURED = 3.0
# The largest injected size is the largest found, kept within these multiples of the median.
_REACH_ABOVE = np.array([100.0, 3000.0])
# A flare can still be found if it peaks up to this many decay times before an observed interval.
_DECAYS_SEEN = 2.5
# A copy of a curve takes this many injected flares for each of its real flares, and at least one.
_INJECTED_PER_REAL = 0.25
# A small loss of exposure is dead time, which hides no flare. Bins that are exposed for less than
# this share are brief visits, and flares between the visits are not seen.
_LEAST_LIVE_SHARE = 0.5
_ROWS_AT_ONCE = 1_000_000
_COPIES_AT_ONCE = 200


def measure_response(
    watched: TimeWatched,
    shares: Floats,
    size_per_fluence: Floats,
    take: Callable[[Ints], Curves],
    flares: pd.DataFrame,
    *,
    durations: Durations,
    lowest_cut: float,
    largest: float,
    model: FlareModel,
    threshold: float,
    injections: int,
    rng: np.random.Generator,
) -> tuple[Response, Ints]:
    """Inject flares with sizes from below `lowest_cut` up to `largest`, and measure them again.

    Each curve gets its share of the injections. Its real `flares` stay in it, so the response
    includes blending with them. Their column `curve` is the curve's place in `shares`.

    Returns the response, and the curve of each injected flare.
    """
    smallest = lowest_cut / _MOST_OVERMEASURED
    # Stratified sampling of the curves and the sizes has less noise than independent draws.
    steps = (np.arange(injections) + rng.random()) / injections
    plan = pd.DataFrame(
        {
            "curve": np.searchsorted(np.cumsum(shares), steps * shares.sum()),
            "size": smallest * (largest / smallest) ** rng.permutation(steps),
        }
    ).sort_values(["curve", "size"], ignore_index=True)
    plan["rise"], plan["decay"] = durations.draw(plan["size"].to_numpy(), rng)
    fluence = plan["size"] / size_per_fluence[plan["curve"]]
    plan["amplitude"] = fluence / (plan["rise"] + plan["decay"])
    hosts, plan["host"] = np.unique(plan["curve"], return_inverse=True)
    curves = take(hosts)
    plan["t_peak"], reach = _peak_times(curves.native, plan, watched, rng)
    capacity = np.maximum(
        _INJECTED_PER_REAL * np.bincount(flares["curve"], minlength=len(shares)), 1
    )
    plan["copy"] = _copies(plan, capacity.astype(int))

    recover = partial(_recovered_fluences, model, threshold)
    own = flares.assign(host=pd.Index(hosts).get_indexer(flares["curve"]))
    tasks = _tasks(curves, plan.assign(fluence=fluence), own, rng)
    results = list(cached_map(recover, tasks, "Injecting flares", threads=True))
    *fluences, probability, seconds = np.concatenate(results).T
    measured, blended_with = np.array(fluences) * size_per_fluence[plan["curve"]]
    # Importance weights: the time that a flare was drawn from, over the density of the draws.
    days = reach / DAY / shares[plan["curve"]] / injections * np.log(largest / smallest)
    sizes, curve = plan["size"].to_numpy(), plan["curve"].to_numpy()
    response = Response(
        *(sizes, measured, blended_with, days, smallest, largest, lowest_cut, probability),
        duration_z=durations.z_score(sizes, (plan["rise"] + plan["decay"]).to_numpy()),
        measured_duration_z=durations.z_score(measured, seconds),
    )
    return response, curve


def largest_to_inject(sizes: Floats) -> float:
    return float(np.clip(sizes.max(), *np.median(sizes) * _REACH_ABOVE))


def _peak_times(
    curves: Curves, plan: pd.DataFrame, watched: TimeWatched, rng: np.random.Generator
) -> Floats:
    """Two rows: a random peak time for each flare, and the length of time it was drawn from.

    That time includes the moments shortly before each observed interval, since the decay of a flare
    that peaks there can still be found.
    """
    table, decays = np.empty((2, len(plan))), plan["decay"].to_numpy()
    for (host, curve), rows in plan.groupby(["host", "curve"]).indices.items():
        repeated = watched.repeated_in(curve)
        starts, stops = observed_intervals(curves, host, repeated).T
        # A flare that peaks in an earlier interval, or in a better curve's time, is counted there.
        ends = np.sort(np.concatenate([[-np.inf], stops, repeated[:, 1]]))
        earliest = np.minimum(ends[ends.searchsorted((starts + stops) / 2) - 1], starts)
        exposed = watched.seconds[curve] / np.sum(stops - starts)
        share = exposed if exposed < _LEAST_LIVE_SHARE else 1.0
        for row in rows:
            reach = np.cumsum(stops - np.maximum(starts - _DECAYS_SEEN * decays[row], earliest))
            place = rng.random() * reach[-1]
            interval = reach.searchsorted(place)
            table[:, row] = stops[interval] - (reach[interval] - place), reach[-1] * share
    return table


def _copies(plan: pd.DataFrame, capacity: Ints) -> Ints:
    """For each injected flare, the number of the copy of its curve that it is added to.

    `plan` is sorted by curve and size. Flares share a copy only if they are neighbours in size and
    far apart in time. Otherwise the large flares, which are injected far more often than they
    happen, would hide the small ones. `capacity` is the most that a copy of each curve takes.
    """
    copies, peaks = np.empty(len(plan), int), plan["t_peak"].to_numpy()
    curves, reach = plan["curve"].to_numpy(), _DECAYS_SEEN * plan["decay"].to_numpy()
    number, held = -1, list[int]()
    for row in range(len(plan)):
        is_apart = np.abs(peaks[held] - peaks[row]) > reach[held] + reach[row]
        has_capacity = 0 < len(held) < capacity[curves[row]] and curves[held[0]] == curves[row]
        if not (has_capacity and is_apart.all()):
            number, held = number + 1, []
        held.append(row)
        copies[row] = number
    return copies


def _tasks(
    curves: Curves, plan: pd.DataFrame, flares: pd.DataFrame, rng: np.random.Generator
) -> Iterator[tuple[Curves, pd.DataFrame, pd.DataFrame, int]]:
    """Batches that fit in memory: the curves, the flares to add, their real flares, and a seed."""
    hosts = plan.groupby("copy")["host"].first().to_numpy()
    batch = np.cumsum(np.maximum(curves.loads[hosts] / _ROWS_AT_ONCE, 1 / _COPIES_AT_ONCE)).astype(
        int
    )
    for _, added in plan.groupby(batch[plan["copy"]]):
        rows = np.unique(added["host"])
        own = flares.loc[flares["host"].isin(rows), ["host", "t_peak", "decay", "fluence"]]
        yield (
            curves.take(rows),
            added.assign(host=rows.searchsorted(added["host"])),
            own.assign(host=rows.searchsorted(own["host"])),
            int(rng.integers(2**31)),
        )


def _recovered_fluences(
    model: FlareModel, threshold: float, task: tuple[Curves, pd.DataFrame, pd.DataFrame, int]
) -> Floats:
    """Run one task. Each injected flare gets a row: its measured fluence, the fluence that it
    blended with, its probability, and its measured duration."""
    hosts, added, own, seed = task
    added = added.assign(copy=added["copy"] - added["copy"].min(), number=np.arange(len(added)))
    host_of_copy = added.groupby("copy")["host"].first()
    copies = hosts.take(host_of_copy.to_numpy())
    copies = replace(copies, info=copies.info.assign(curve_id=host_of_copy.index.astype("str")))
    flaring = add_flares(copies, added.assign(curve=added["copy"]), seed)
    listed = listing.selected(flaring, classified_batch(flaring, model).classified, threshold)
    # A flare that has no size, or that rises with the background, would be in no distribution.
    listed = listed[~listed["background_rise"]]
    found = listing.flare_rows(flaring, listed, summary="").query("fluence > 0")
    found = found.assign(copy=found["curve_id"].astype("int64"))
    present = pd.concat([added, own.merge(host_of_copy.reset_index()).assign(number=-1)])
    slack = copies.native.info["bin_seconds"].to_numpy(float) * ~copies.has_events
    matched = match_injected(present.assign(slack=slack[present["copy"]]), found)
    rows = found.iloc[matched.pop("found").astype(int)]
    matched["probability"] = rows["probability"].to_numpy()
    matched["seconds"] = np.add(*time_scales(rows))
    return (
        matched.reindex(added["number"])
        .fillna({"blended_with": 0.0, "probability": 0.0})
        .to_numpy(float)
    )


def match_injected(present: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """Match the injected flares to the flares that the search found.

    `present` has the injected flares with their `number`, and the real flares with the number -1.
    The result has a row for each injected flare that was found, indexed by its number. `found` is
    the place of its row in `found`, and `measured` is the fluence of that row. `blended_with` is
    the fluence of any real flare in the same row, or 0. If several injected flares blend, only the
    largest counts as found.
    """
    found = found[["copy", "t_start", "t_end"]].assign(
        found=np.arange(len(found)), found_peak=found["t_peak"], measured=found["fluence"]
    )
    present = present.sort_values("t_peak")
    nearest, begun = (
        pd.merge_asof(
            present, found.sort_values(on), left_on="t_peak", right_on=on, by="copy", direction=way
        )
        for on, way in (("found_peak", "nearest"), ("t_start", "backward"))
    )
    # A flare that peaks inside a found flare is part of its fluence, even if another peak is
    # nearer.
    is_within = begun["t_peak"] <= begun["t_end"]
    pairs = pd.concat([begun[is_within], nearest[~is_within]]).sort_index()
    offset = (pairs["found_peak"] - pairs["t_peak"]).abs()
    is_near = offset <= _DECAYS_SEEN * pairs["decay"].fillna(np.inf) + pairs["slack"]
    pairs = pairs[is_near | is_within]
    is_own = pairs["number"] < 0
    blended_with = pairs["fluence"].where(is_own, 0.0).groupby(pairs["found"]).transform("max")
    blend = pairs.groupby("found")["fluence"].transform("sum")
    is_mostly_other = pairs["measured"] > _MOST_OVERMEASURED * blend
    pairs = pairs.assign(
        blended_with=blended_with.mask(is_mostly_other, pairs["measured"] - pairs["fluence"])
    )
    largest = pairs[~is_own].sort_values("fluence").drop_duplicates("found", keep="last")
    return largest.set_index("number")[["measured", "blended_with", "found"]]
