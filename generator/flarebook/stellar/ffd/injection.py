"""The response of the search: flares of known size, added to the user's curves and sought again."""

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
from flarebook.stellar.ffd.watch import Watch, stretches
from flarebook.stellar.listing import rows as listing
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.pipeline import classified_batch
from flarebook.stellar.simulate.inject import add_flares

# A flare measured at more than this times an injected one is mostly something else.
_MOST_OVERMEASURED = 3.0
# Injected sizes reach the largest found, within these multiples of the median.
_REACH_ABOVE = np.array([100.0, 3000.0])
# A flare that peaks unseen, up to this many decay times before a stretch, can still be found.
_DECAYS_SEEN = 2.5
# One copy of a curve takes several flares only if that hardly changes how crowded it is.
_CROWDING = 0.25
# Dead time hides no flare. But bins that are exposed for less than this share are brief visits.
_LEAST_LIVE_SHARE = 0.5
_ROWS_AT_ONCE = 1_000_000
_COPIES_AT_ONCE = 200


def measure_response(
    watch: Watch,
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
    """Inject flares with sizes from below `lowest_cut` up to `largest`.

    Each curve gets its share of them beside the `flares` that it has, whose `curve` is its row. So
    the response includes blending with those. The second result is the curve of each.
    """
    smallest = lowest_cut / _MOST_OVERMEASURED
    # Even steps through the time and through the sizes scatter less than free draws.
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
    plan["t_peak"], reach = _peak_times(curves.native, plan, watch, rng)
    room = np.maximum(_CROWDING * np.bincount(flares["curve"], minlength=len(shares)), 1)
    plan["copy"] = _copies(plan, room.astype(int))

    recover = partial(_recovered_fluences, model, threshold)
    own = flares.assign(host=pd.Index(hosts).get_indexer(flares["curve"]))
    tasks = _tasks(curves, plan.assign(fluence=fluence), own, rng)
    results = list(cached_map(recover, tasks, "Injecting flares", threads=True))
    *fluences, probability, seconds = np.concatenate(results).T
    measured, rival = np.array(fluences) * size_per_fluence[plan["curve"]]
    days = reach / DAY / shares[plan["curve"]] / injections * np.log(largest / smallest)
    sizes, curve = plan["size"].to_numpy(), plan["curve"].to_numpy()
    response = Response(
        *(sizes, measured, rival, days, smallest, largest, lowest_cut, probability),
        stretch=durations.stretch(sizes, (plan["rise"] + plan["decay"]).to_numpy()),
        measured_stretch=durations.stretch(measured, seconds),
    )
    return response, curve


def largest_to_inject(sizes: Floats) -> float:
    return float(np.clip(sizes.max(), *np.median(sizes) * _REACH_ABOVE))


def _peak_times(
    curves: Curves, plan: pd.DataFrame, watch: Watch, rng: np.random.Generator
) -> Floats:
    """A moment for each flare from which it could be seen, and how many such seconds there are."""
    table, decays = np.empty((2, len(plan))), plan["decay"].to_numpy()
    for (host, curve), rows in plan.groupby(["host", "curve"]).indices.items():
        repeated = watch.repeated_in(curve)
        starts, stops = stretches(curves, host, repeated).T
        # A flare that peaks in an earlier stretch, or in a better curve's time, is counted there.
        ends = np.sort(np.concatenate([[-np.inf], stops, repeated[:, 1]]))
        earliest = np.minimum(ends[ends.searchsorted((starts + stops) / 2) - 1], starts)
        exposed = watch.seconds[curve] / np.sum(stops - starts)
        share = exposed if exposed < _LEAST_LIVE_SHARE else 1.0
        for row in rows:
            reach = np.cumsum(stops - np.maximum(starts - _DECAYS_SEEN * decays[row], earliest))
            place = rng.random() * reach[-1]
            stretch = reach.searchsorted(place)
            table[:, row] = stops[stretch] - (reach[stretch] - place), reach[-1] * share
    return table


def _copies(plan: pd.DataFrame, room: Ints) -> Ints:
    """For each flare, the copy of its curve that it goes into. They come by curve and size.

    Those that share one are of like size and far apart. Large flares are injected far more often
    than they happen, and would hide the small ones.
    """
    copies, peaks = np.empty(len(plan), int), plan["t_peak"].to_numpy()
    curves, reach = plan["curve"].to_numpy(), _DECAYS_SEEN * plan["decay"].to_numpy()
    number, held = -1, list[int]()
    for row in range(len(plan)):
        is_apart = np.abs(peaks[held] - peaks[row]) > reach[held] + reach[row]
        has_room = 0 < len(held) < room[curves[row]] and curves[held[0]] == curves[row]
        if not (has_room and is_apart.all()):
            number, held = number + 1, []
        held.append(row)
        copies[row] = number
    return copies


def _tasks(
    curves: Curves, plan: pd.DataFrame, flares: pd.DataFrame, rng: np.random.Generator
) -> Iterator[tuple[Curves, pd.DataFrame, pd.DataFrame, int]]:
    """Hosts, what to add to them, the flares that they have, and a seed; a memory's worth each."""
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
        matched.reindex(added["number"]).fillna({"rival": 0.0, "probability": 0.0}).to_numpy(float)
    )


def match_injected(present: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """By their `number`, the injected flares that were found: `measured`, `rival` and `found`.

    `found` is the place of the found flare, and `measured` its fluence.
    A curve's own flares are `present` too, with the number -1. The `rival` is the fluence of what
    else the found flare holds, or 0. Of injected flares that blend, only the largest is found.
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
    # A long flare's fluence holds all that peaks within it, even if another's peak is nearer.
    is_within = begun["t_peak"] <= begun["t_end"]
    pairs = pd.concat([begun[is_within], nearest[~is_within]]).sort_index()
    offset = (pairs["found_peak"] - pairs["t_peak"]).abs()
    is_near = offset <= _DECAYS_SEEN * pairs["decay"].fillna(np.inf) + pairs["slack"]
    pairs = pairs[is_near | is_within]
    is_own = pairs["number"] < 0
    rival = pairs["fluence"].where(is_own, 0.0).groupby(pairs["found"]).transform("max")
    blend = pairs.groupby("found")["fluence"].transform("sum")
    is_mostly_other = pairs["measured"] > _MOST_OVERMEASURED * blend
    pairs = pairs.assign(rival=rival.mask(is_mostly_other, pairs["measured"] - pairs["fluence"]))
    largest = pairs[~is_own].sort_values("fluence").drop_duplicates("found", keep="last")
    return largest.set_index("number")[["measured", "rival", "found"]]
