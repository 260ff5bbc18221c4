"""What a found flare means physically: its luminosity, energy, equivalent duration and hardness."""

import numpy as np
import pandas as pd

from flarebook.io.columns import Column, by_name
from flarebook.io.flags import has_flag
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.stellar.curves import COUNT_RATE, LUMINOSITY, UNKNOWN_UNIT, Curves, Events, Photons
from flarebook.stellar.features.declarations import error_column

PARSEC_CM = 3.0856775814913673e18
SPLIT_KEV = 2.0
"""The usual border between soft and hard X-rays."""
# With less of a curve's photons on one side, the ratio would be pinned at 1 or -1.
_LEAST_BAND_SHARE = 0.1
# In erg/cm² for each count. Telescopes have 1e-12 to 1e-8, and the mission's own factors are often
# the inverse of that, or that in units of 1e11.
_LARGEST_COUNT_FACTOR = 0.01
# A ratio to a quiescent level that is not this many errors above zero could be any number.
_LEAST_LEVEL_SIGMA = 3.0
_FACTOR_OF_A_COUNT = "flux_factor in erg/cm2 for each count"

_MEASURED = (
    Column(
        "luminosity",
        "Peak luminosity",
        "The amplitude as isotropic luminosity in the curve's band, not corrected for absorption.",
        "erg/s",
        "phys.luminosity",
    ),
    Column(
        "energy",
        "Energy",
        "The fluence as isotropic energy in the curve's band: of a flare that is cut, only the "
        "part seen. The error holds the distance's, if that is given.",
        "erg",
        "phys.energy",
    ),
    Column(
        "equivalent_duration",
        "Equivalent duration",
        "How long the source takes to give the flare's fluence at its quiescent level. "
        "Missing if that level is not significantly above zero.",
        "s",
        "time.duration",
    ),
    Column(
        "hardness",
        "Hardness",
        "(hard − soft) / (hard + soft) of the source's counts from the flare's start to its end, "
        "its quiet emission included.",
        ucd="phot.color;em.X-ray",
    ),
    Column(
        "quiet_hardness",
        "Quiet hardness",
        "The hardness ratio outside all of the curve's flares.",
        ucd="phot.color;em.X-ray",
    ),
)
ENERGETICS_COLUMNS = by_name(
    *(column for measured in _MEASURED for column in (measured, error_column(measured))),
    Column("hardness_split", "Soft below", "Where the hard band begins.", "keV", "em.energy"),
    Column(
        "energy_missing",
        "Energy needs",
        "What the sources table must give for an energy: distance, flux_factor, or both.",
        ucd="meta.note",
    ),
)
OF_THE_SOURCE = ("ra", "dec", "unit", "band", "time_scale")
"""The columns that each flare takes from its curve."""

_HARDNESS = ["hardness", "hardness_err", "quiet_hardness", "quiet_hardness_err", "hardness_split"]


def with_energetics(
    curves: Curves, flares: pd.DataFrame, listed: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Flares or peaks of these curves, with `ENERGETICS_COLUMNS` and `OF_THE_SOURCE`.

    The quiet time is that outside the `listed` flares, which by default are the rows themselves.
    """
    owners = pd.Index(curves.info["curve_id"]).get_indexer(flares["curve_id"])
    info = curves.info.iloc[owners].set_axis(flares.index)
    factor, factor_error = luminosity_factor(info)
    added = _hardness(curves, flares, owners, flares if listed is None else listed)
    # A row without a fluence is too weak to have any size.
    sized = factor.where(flares["fluence"].notna())
    for name, measured in (("luminosity", "amplitude"), ("energy", "fluence")):
        added[name] = flares[measured] * sized
        added[f"{name}_err"] = np.hypot(
            flares[f"{measured}_err"] * sized, flares[measured] * factor_error
        )
    quiet = flares["baseline"]
    quiet_error = flares.get("baseline_err", 0.0)
    is_known = (quiet > _LEAST_LEVEL_SIGMA * quiet_error) & ~has_flag(flares, "mean_subtracted")
    quiet = quiet.where(is_known)
    duration = added["equivalent_duration"] = flares["fluence"] / quiet
    added["equivalent_duration_err"] = (
        np.hypot(flares["fluence_err"], duration * quiet_error) / quiet
    )
    added["energy_missing"] = missing_for_energy(info)
    source = info.reindex(columns=OF_THE_SOURCE)
    source = source.astype({"unit": "str", "band": "str", "time_scale": "str"})
    source = source.fillna({"unit": UNKNOWN_UNIT})
    own = flares.drop(columns=[*added, *source, "flags"], errors="ignore")
    return pd.concat([own, added[list(ENERGETICS_COLUMNS)], source, flares["flags"]], axis=1)


def band_facts(rows: pd.DataFrame) -> dict[str, str]:
    """The rows' energy bands, for a file's header."""
    bands = rows.reindex(columns=["band"])["band"].astype("str").fillna("")
    bands = bands.replace("", "not stated by the input")
    names = sorted(bands.unique())
    return {"band": f"each curve's own ({'; '.join(names)})" if len(names) > 1 else "".join(names)}


def luminosity_factor(info: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """What turns each curve's rate into erg/s, and its error; NaN where that is not known."""
    known = _positive(info)
    factor = 4 * np.pi * (known["distance"] * PARSEC_CM) ** 2 * known["flux_factor"]
    error = 2 * factor * known["distance_error"].fillna(0) / known["distance"]
    return factor.mask(_is_luminosity(info), 1.0), error.mask(_is_luminosity(info), 0.0)


def missing_for_energy(info: pd.DataFrame) -> pd.Series:
    """For each curve, the names of what it lacks for an energy, or ""."""
    lacks = _positive(info)[["distance", "flux_factor"]].isna()
    factor = np.where(_is_impossible_factor(info), _FACTOR_OF_A_COUNT, "flux_factor")
    names = np.select(
        [_is_luminosity(info), lacks.all(axis=1), lacks["distance"], lacks["flux_factor"]],
        ["", np.char.add("distance and ", factor), "distance", factor],
        "",
    )
    return pd.Series(names, info.index, dtype="str")


def hardness_ratio(
    soft: Floats, hard: Floats, soft_variance: Floats, hard_variance: Floats
) -> tuple[Floats, Floats]:
    """(H − S) / (H + S), and its error 2 √(H² var S + S² var H) / (H + S)²."""
    total = np.where(soft + hard > 0, soft + hard, np.nan)
    error = 2 * np.sqrt(hard**2 * soft_variance + soft**2 * hard_variance) / total**2
    return (hard - soft) / total, error


def _positive(info: pd.DataFrame) -> pd.DataFrame:
    known = info.reindex(columns=["distance", "distance_error", "flux_factor"]).astype(float)
    known["flux_factor"] = known["flux_factor"].mask(_is_impossible_factor(info))
    return known.where(known > 0)


def _is_impossible_factor(info: pd.DataFrame) -> pd.Series:
    known = info.reindex(columns=["unit", "flux_factor"])
    is_large = known["flux_factor"].astype(float) > _LARGEST_COUNT_FACTOR
    return known["unit"].isin([COUNT_RATE]) & is_large


def _is_luminosity(info: pd.DataFrame) -> pd.Series:
    return info.reindex(columns=["unit"])["unit"].isin([LUMINOSITY])


def _hardness(
    curves: Curves, flares: pd.DataFrame, owners: Ints, listed: pd.DataFrame
) -> pd.DataFrame:
    table = np.full((len(flares), len(_HARDNESS)), np.nan)
    if curves.events is not None:
        spans, flaring = (rows[["t_start", "t_end"]].to_numpy(float) for rows in (flares, listed))
        of_listed = pd.Index(curves.info["curve_id"]).get_indexer(listed["curve_id"])
        for index in np.unique(owners[curves.has_events[owners]]):
            table[owners == index] = _hardness_of_curve(
                curves.events, index, spans[owners == index], flaring[of_listed == index]
            )
    return pd.DataFrame(table, flares.index, _HARDNESS)


def _hardness_of_curve(
    events: Events, index: int, spans: Floats, flaring: Floats
) -> Floats | float:
    energy = events.source.energy[events.source.of(index)]
    energy = energy[np.isfinite(energy)]
    if not len(energy):
        return np.nan
    is_balanced = _LEAST_BAND_SHARE <= np.mean(energy >= SPLIT_KEV) <= 1 - _LEAST_BAND_SHARE
    split = SPLIT_KEV if is_balanced else float(f"{np.median(energy):.2g}")
    source = _band_counts(events.source, index, spans, flaring, split)
    background = _band_counts(events.background, index, spans, flaring, split)
    area_ratio = np.nan_to_num(events.area_ratio[index])
    soft, hard = source - area_ratio * background
    soft_variance, hard_variance = np.maximum(source + area_ratio**2 * background, 1)
    ratio, error = hardness_ratio(soft, hard, soft_variance, hard_variance)
    return np.column_stack(np.broadcast_arrays(ratio[:-1], error[:-1], ratio[-1], error[-1], split))


def _band_counts(
    photons: Photons, index: int, spans: Floats, flaring: Floats, split: float
) -> Floats:
    """[soft or hard, interval]: the photons in each span, and last those outside `flaring`."""
    time, energy = photons.time[photons.of(index)], photons.energy[photons.of(index)]
    first, last = time.searchsorted(spans[:, 0]), time.searchsorted(spans[:, 1], "right")
    is_quiet = np.ones(len(time), bool)
    for start, stop in flaring:
        is_quiet[time.searchsorted(start) : time.searchsorted(stop, "right")] = False

    def counts(in_band: Bools) -> Floats:
        running = np.append(0, np.cumsum(in_band))
        return np.append(running[last] - running[first], np.sum(in_band & is_quiet))

    return np.array([counts(energy < split), counts(energy >= split)], dtype=float)
