"""The distribution of one sample of curves, from the flares that were found in them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag
from flarebook.learn.splits import stream
from flarebook.run.arrays import Floats, Ints
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.stellar.classifier import FlareModel
from flarebook.stellar.curves import DAY, UNKNOWN_UNIT, Curves
from flarebook.stellar.energetics import luminosity_factor, missing_for_energy
from flarebook.stellar.ffd.declarations import FFD_COLUMNS
from flarebook.stellar.ffd.injection import covered_seconds, measure_response
from flarebook.stellar.ffd.power_law import (
    ASSUMED_INDEX,
    FEWEST_FITTED,
    PowerLaw,
    Response,
    poisson_interval,
)

Size = Literal["energy", "fluence"]

# Enough that chance in the injections adds little to chance in the flares.
_INJECTIONS_PER_FLARE = 10
_INJECTIONS = (600, 3000)
# The faintest flares are found by chance, and injections that small would be wasted.
_FAINTEST_SHARE = 0.1
_STEPS_IN_A_DECADE = (1, 1.3, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)
_NOT_THE_SOURCES = ("background_rise", "field_rise")
_NEEDED_TO_SEARCH = ["curve_id", "bin_seconds", "flags", "unit"]


@dataclass(frozen=True)
class Measure:
    """What the flares of a set of curves are compared by."""

    size: Size
    unit: str
    """Of the curves, if the size is a fluence."""
    per_fluence: pd.Series
    """For each curve, the size of a flare of unit fluence; NaN if it has no such size."""
    left_out: LeftOut


def choose_measure(listing: pd.DataFrame, size: Size | None = None) -> Measure:
    """By default energy, if most of the time watched allows it; else the commonest fluence.

    `listing` has a row for each curve: its `info`, with `n_bins`.
    """
    covered, factor = covered_seconds(listing), luminosity_factor(listing)[0]
    has_energy = factor.notna().to_numpy()
    if size == "energy" or (size is None and covered @ has_energy > covered.sum() / 2):
        missing = missing_for_energy(listing)[~has_energy].value_counts()
        if not has_energy.any():
            cause = f"no curve gives an energy: they lack {missing.index[0]}"
            raise InputError("size", cause, "Give that in a sources table, or ask for fluence")
        left_out = [
            omission
            for lacking, count in missing.items()
            for omission in rows_left_out("curves", f"an energy needs its {lacking}", count)
        ]
        return Measure("energy", UNKNOWN_UNIT, factor, left_out)
    units = listing.reindex(columns=["unit"])["unit"].fillna(UNKNOWN_UNIT).to_numpy()
    unit = str(pd.Series(covered).groupby(units).sum().idxmax())
    reason = f"its unit differs from that of most ({unit or 'none stated'}), and so its fluences"
    left_out = rows_left_out("curves", reason, np.sum(units != unit))
    per_fluence = pd.Series(1.0, listing.index).where(units == unit)
    return Measure("fluence", unit, per_fluence, left_out)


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

    The sample is the curves of `listing`. Only those that host an injection are loaded, by `take`
    from their index there. `flares` are those that `model` and `threshold` found, in these curves
    or in more.
    """
    listing = listing[measure.per_fluence[listing.index].notna() & (listing["n_bins"] > 0)]
    covered, per_fluence = covered_seconds(listing), measure.per_fluence[listing.index].to_numpy()

    def hosts(rows: Ints) -> Curves:
        curves = take(listing.index.to_numpy()[rows])
        return replace(curves, info=curves.info.filter(_NEEDED_TO_SEARCH))

    flares = flares.assign(curve=pd.Index(listing["curve_id"]).get_indexer(flares["curve_id"]))
    flares = flares[(flares["curve"] >= 0) & (flares["fluence"] > 0)]
    flares = flares.assign(size=flares["fluence"] * per_fluence[flares["curve"]])
    is_foreign = np.any([has_flag(flares, name) for name in _NOT_THE_SOURCES], axis=0)
    reason = "the background or the whole field rose with it"
    left_out = rows_left_out("flares", reason, is_foreign.sum())
    sizes, days = np.sort(flares["size"][~is_foreign]), covered.sum() / DAY

    table = pd.DataFrame({measure.size: _steps(sizes)})
    steps = table[measure.size].to_numpy()
    table["flares_above"] = len(sizes) - sizes.searchsorted(steps)
    table["observed_rate"] = table["flares_above"] / days
    if len(sizes):
        rng = stream(seed, "flare frequency")
        response = measure_response(
            covered,
            per_fluence,
            hosts,
            flares,
            lowest_cut=steps[steps <= np.quantile(sizes, _FAINTEST_SHARE)][-1],
            model=model,
            threshold=threshold,
            injections=injections or int(np.clip(_INJECTIONS_PER_FLARE * len(sizes), *_INJECTIONS)),
            rng=rng,
        )
        completeness = response.completeness(steps) * response.total_days / days
        table["completeness"] = np.minimum(completeness, 1)
        if (cut := response.cut()) is not None:
            table = table.join(_corrected(sizes, steps, response, cut, rng))
    table = table.assign(days_watched=days).reindex(columns=[measure.size, *FFD_COLUMNS])
    table = table.drop(columns="sample")
    if measure.size == "fluence":
        table.insert(1, "unit", measure.unit)
    return table.fillna({"flares_fitted": 0}).astype({"flares_fitted": int}), left_out


def _steps(sizes: Floats) -> Floats:
    """Round sizes, from just below the smallest flare to just below the largest."""
    if not len(sizes):
        return sizes
    decades = range(int(np.floor(np.log10(sizes[0]))) - 1, int(np.ceil(np.log10(sizes[-1]))) + 1)
    steps = np.array([float(f"{step}e{power}") for power in decades for step in _STEPS_IN_A_DECADE])
    return steps[steps.searchsorted(sizes[0], "right") - 1 : steps.searchsorted(sizes[-1], "right")]


def _corrected(
    sizes: Floats, steps: Floats, response: Response, cut: float, rng: np.random.Generator
) -> pd.DataFrame:
    is_fitted = steps >= cut
    table = pd.DataFrame(index=np.arange(len(steps)))
    index = ASSUMED_INDEX
    has_enough = np.sum(sizes >= cut) >= FEWEST_FITTED
    if has_enough and (law := PowerLaw.fit(sizes, response, cut, rng)).is_measured:
        index, (low, high) = law.index, law.index_interval()
        table = table.assign(index=index, index_low=low, index_high=high, flares_fitted=law.flares)
        rates = np.where(is_fitted[:, None], [law.rate_above(step) for step in steps], np.nan)
        table[["fitted_rate", "fitted_rate_low", "fitted_rate_high"]] = rates
    # The true rate above each step, for each flare that is expected to be measured above it.
    expected = response.expected(steps, cut, np.array([index]), np.ones(len(response.true)))[0]
    per_flare = np.where(is_fitted, (steps / cut) ** (1 - index) / expected, np.nan)
    counts = len(sizes) - sizes.searchsorted(steps)
    low_counts, high_counts = poisson_interval(counts)
    return table.assign(
        corrected_rate=counts * per_flare,
        corrected_rate_low=low_counts * per_flare,
        corrected_rate_high=high_counts * per_flare,
    )
