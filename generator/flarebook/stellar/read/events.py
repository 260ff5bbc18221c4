"""From a list of photons to bins of counts and exposure."""

from dataclasses import replace

import numpy as np
import pandas as pd

from flarebook.run import provenance
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.errors import InputError
from flarebook.stellar.curves import Events, GoodTimes, Photons, offsets_of
from flarebook.stellar.read import good_times, limits
from flarebook.stellar.read.raw_table import Sheet

Band = tuple[float, float]

USUAL_BAND_KEV: dict[str, Band] = {
    "CHANDRA": (0.5, 7.0),
    "XMM": (0.2, 12.0),
    "EROSITA": (0.2, 5.0),
    "SWIFT": (0.3, 10.0),
    "NICER": (0.3, 12.0),
    "NUSTAR": (3.0, 79.0),
}
# Energy in keV = offset + gain × PI.
_PI_SCALE = {
    "XMM": (0.0, 1e-3),
    "EROSITA": (0.0, 1e-3),
    "SWIFT": (0.0, 0.01),
    "NICER": (0.0, 0.01),
    "NUSTAR": (1.6, 0.04),
}


def is_event_list(sheet: Sheet) -> bool:
    if "time" not in sheet or "rate" in sheet or "counts" in sheet:
        return False
    is_bare = {*sheet.table} <= {"time", "timedel", "curve_id"} and bool(sheet.good_times)
    return is_bare or "energy" in sheet or "pi" in sheet


def bin_events(sheet: Sheet, bin_seconds: float, band_kev: Band | None) -> Sheet:
    """A sheet of `time`, `counts` and `exposure`. Time outside the good intervals is a gap."""
    time = sheet.numbers("time")
    owner, curves = sheet.split(["curve_id"])
    is_timed = np.isfinite(time) & (owner >= 0)
    provenance.dropped(sheet.path, "photon without a time or a curve", (~is_timed).sum())
    if not is_timed.any():
        raise InputError(sheet.path, "the event list holds no photons", "Check how it was filtered")
    chips = np.nan_to_num(sheet.numbers("ccd_id" if "ccd_id" in sheet else "ccdnr"), nan=-1)
    photons = pd.DataFrame({"time": time, "chip": chips, "wanted": _wanted(sheet, band_kev)})
    energy = _energy_kev(sheet, sheet.facts.get("mission", "").upper())
    photons["energy"] = np.nan if energy is None else energy
    parts, lists = [], []
    for number, own in photons[is_timed].groupby(owner[is_timed]):
        bins = _bin_photons(sheet, own, bin_seconds)
        lists.append(_events(sheet, own))
        parts.append(bins.assign(**curves.iloc[number]))
    facts = sheet.facts | ({} if sheet.good_times else {"flags": "no_good_times"})
    table = pd.concat(parts, ignore_index=True)
    return replace(sheet, table=table, facts=facts, good_times={}, events=Events.concat(lists))


def _events(sheet: Sheet, photons: pd.DataFrame) -> Events:
    seen = photons["time"]
    tables = sheet.good_times or {0: np.array([[seen.min(), seen.max()]])}
    intervals = good_times.union(tables.values())
    is_good = good_times.contains(intervals, seen.to_numpy())
    kept = photons[photons["wanted"] & is_good].sort_values("time")
    source = Photons(
        offsets_of([len(kept)]), *(np.array(kept[n], float) for n in ("time", "energy"))
    )
    live = np.full(len(intervals), sheet.facts.get("live_fraction", 1.0))
    spans = GoodTimes(offsets_of([len(live)]), *intervals.T.copy(), live)
    return replace(Events.empty(1), source=source, good_times=spans)


def _wanted(sheet: Sheet, band_kev: Band | None) -> Bools:
    mission = sheet.facts.get("mission", "").upper()
    wanted = np.ones(len(sheet.table), dtype=bool)
    if "tg_m" in sheet:
        wanted &= np.abs(sheet.numbers("tg_m")) <= 1
        reason = "photon of a high or unknown grating order, which is mostly background"
        provenance.dropped(sheet.path, reason, (~wanted).sum())
    energy = _energy_kev(sheet, mission)
    if energy is None and band_kev is not None:
        cause = "its photons have no energies that `band_kev` could select"
        raise InputError(sheet.path, cause, "Add an `energy` column, or leave `band_kev` out")
    if energy is not None and (band := band_kev or USUAL_BAND_KEV.get(mission)):
        in_band = (energy >= band[0]) & (energy <= band[1])
        reason = f"photon outside {band[0]:g} to {band[1]:g} keV"
        provenance.dropped(sheet.path, reason, (wanted & ~in_band).sum())
        wanted &= in_band
    return wanted


def _energy_kev(sheet: Sheet, mission: str) -> Floats | None:
    if "energy" in sheet:
        energy, unit = sheet.numbers("energy"), sheet.units["energy"]
        # Focusing telescopes see from 100 eV to 100 keV, so the two units do not overlap.
        in_ev = unit == "ev" or (unit != "kev" and pd.Series(energy).median() > 100)
        return energy / 1000 if in_ev else energy
    if "pi" in sheet and mission in _PI_SCALE:
        offset, gain = _PI_SCALE[mission]
        return offset + gain * sheet.numbers("pi")
    return None


def _bin_photons(sheet: Sheet, photons: pd.DataFrame, bin_seconds: float) -> pd.DataFrame:
    seen = photons["time"]
    tables = sheet.good_times or {0: np.array([[seen.min(), seen.max()]])}
    anywhere = good_times.union(tables.values())
    if not len(anywhere):
        raise InputError(sheet.path, "its good-time tables are empty", "Check how it was filtered")
    origin = anywhere[0, 0]
    cells = _cells_touched((anywhere - origin) / bin_seconds, sheet)
    start = origin + cells * bin_seconds
    counts, exposure = np.zeros(len(cells)), np.zeros(len(cells))
    # Each chip has its own good times, and counts for its share of the photons.
    photons = photons[photons["wanted"]]
    by_chip = {chip: own["time"].to_numpy() for chip, own in photons.groupby("chip")}
    for chip, time in (by_chip or {-1: np.empty(0)}).items():
        intervals = good_times.union([tables[chip]]) if chip in tables else anywhere
        good = time[good_times.contains(intervals, time)]
        provenance.dropped(sheet.path, "photon outside the good times", len(time) - len(good))
        counts += np.bincount(np.searchsorted(start, good, "right") - 1, minlength=len(cells))
        share = len(time) / len(photons) if len(photons) else 1.0
        exposure += share * good_times.overlap(intervals, start, start + bin_seconds)
    exposure *= sheet.facts.get("live_fraction", 1.0)
    bins = {"time": start + bin_seconds / 2, "counts": counts, "exposure": exposure}
    return pd.DataFrame(bins).assign(timedel=bin_seconds)[exposure > 0]


def _cells_touched(intervals: Floats, sheet: Sheet) -> Ints:
    """The numbers of the bins that hold any good time, without a grid across the gaps."""
    first = np.floor(intervals[:, 0])
    lengths = np.maximum(np.ceil(intervals[:, 1]) - first, 1)
    limits.check_bins(min(lengths.sum(), intervals[-1, 1]), sheet.path.name, sheet.path)
    offsets = offsets_of(lengths.astype(np.int64))
    return np.unique(np.repeat(first - offsets[:-1], np.diff(offsets)) + np.arange(offsets[-1]))
