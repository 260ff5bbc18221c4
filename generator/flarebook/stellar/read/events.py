"""From a list of photons to the curves of its sources."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io.tables import Table
from flarebook.run.arrays import Bools, Floats, Ints
from flarebook.run.errors import InputError
from flarebook.stellar.curves import (
    BIN_FIELDS,
    COUNT_RATE,
    Events,
    GoodTimes,
    Photons,
    offsets_of,
)
from flarebook.stellar.read import good_times, limits
from flarebook.stellar.read.binned import first_row_facts
from flarebook.stellar.read.fields import Cut, Field
from flarebook.stellar.read.keywords import PI_SCALE, band_text
from flarebook.stellar.read.parts import Part, unmeasured
from flarebook.stellar.read.raw import Band, Options, RawCurves, split
from flarebook.stellar.read.repeats import repeated_photons

USUAL_BAND_KEV: dict[str, Band] = {
    "CHANDRA": (0.5, 7.0),
    "XMM": (0.2, 12.0),
    "EROSITA": (0.2, 5.0),
    "SWIFT": (0.3, 10.0),
    "NICER": (0.3, 12.0),
    "NUSTAR": (3.0, 79.0),
}
# XMM-Newton's standard screening: the highest PATTERN that is an X-ray, and the FLAG bits that
# reject a photon.
_EPIC_SCREENING = {"EPN": (4, 0xFFFFFFFF), "EMOS1": (12, 0x766BA000), "EMOS2": (12, 0x766BA000)}
_OF_ANY_TABLE = {"time", "timedel", "curve_id", "obs_id", "src_num", "camera"}
# Focusing telescopes cover 100 eV to 100 keV, so larger energies without a unit are in eV.
_HIGHEST_KEV = 100


def is_event_list(raw: RawCurves) -> bool:
    """Whether each row is a photon: by the header, by the columns, or by the spacing in time."""
    table = raw.table
    if "time" not in table or "rate" in table or "counts" in table:
        return False
    if str(table.keywords.get("HDUCLAS1", "")).startswith("EVENT") or table.title == "EVENTS":
        return True
    if any(name in table for name in ("energy", "pi", "pha")):
        return True
    others = table.columns.keys() - _OF_ANY_TABLE
    if (others and not ({"x", "y"} <= others or {"ra", "dec"} <= others)) or "error" in others:
        return False
    # Photons arrive at random times. Even steps mean a binned curve whose rates were not found.
    waits = np.diff(np.sort(table.numbers("time")))
    is_even = not len(waits) or np.mean(np.isclose(waits, np.nanmedian(waits), rtol=0.01)) > 0.9
    return bool(raw.good_times) or not is_even


@dataclass(frozen=True)
class _PhotonList:
    raw: RawCurves
    time: Floats
    energy: Floats
    chip: Floats
    rejected: dict[str, Bools]


def event_curves(raw: RawCurves, options: Options, name: str) -> list[Part]:
    """A curve for each source. Time outside the good intervals is a gap."""
    if (is_copy := repeated_photons(raw.table)).any():
        raw.leave_out("photon that repeats an earlier row", is_copy.sum())
        raw.table = raw.table.rows(~is_copy)
    table = raw.table
    time = table.numbers("time")
    owner, names = split(table, ["curve_id"])
    is_timed = np.isfinite(time) & (owner >= 0)
    raw.leave_out("photon without a time or a curve", (~is_timed).sum())
    if not is_timed.any():
        raise InputError(raw.source, "the event list holds no photons", "Check how it was filtered")
    info = raw.facts | {"curve_id": name, "unit": COUNT_RATE, "bin_seconds": options.bin_seconds}
    if len(ids := names.get("curve_id", np.empty(0))) == 1:
        info["curve_id"] = name = ids[0]
    elif names:
        order = np.flatnonzero(is_timed)[np.argsort(owner[is_timed], kind="stable")]
        names |= first_row_facts(table, owner[order], order, len(names["curve_id"]))
        photons = _screened(raw, options, info, is_raw=False)
        groups = np.split(order, np.flatnonzero(np.diff(owner[order])) + 1)
        facts = [{key: column[owner[rows[0]]] for key, column in names.items()} for rows in groups]
        return [_curve(photons, info | own, rows) for own, rows in zip(facts, groups, strict=True)]
    field = Field(raw)
    if options.is_background:  # it has been cut already, to a region that may be wide
        field.is_whole = False
    cuts = field.cuts(options, name)
    if cuts is None and field.is_whole:
        reason = "a whole field is not one source: give a region, or positions in `sources`"
        raw.leave_out(reason, len(table))
        return [unmeasured(raw.source, info | {"flags": "whole_field"})]
    photons = _screened(raw, options, info, is_raw=field.is_whole)
    if cuts is None:
        first = np.flatnonzero(is_timed)[:1]
        own = {key: value[0] for key, value in first_row_facts(table, first * 0, first, 1).items()}
        return [_curve(photons, own | field.position() | info, np.flatnonzero(is_timed))]
    is_used = np.any([cut.source for cut in cuts], axis=0)
    if not is_used.any() and all(cut.background is None for cut in cuts):
        cause = "no photon falls in or around the region"
        raise InputError(raw.source, cause, "Check the region's coordinates")
    raw.leave_out("photon outside the sources' regions", (is_timed & ~is_used).sum())
    return [
        _curve(photons, info | cut.facts, np.flatnonzero(cut.source & is_timed), cut)
        for cut in cuts
    ]


def _screened(
    raw: RawCurves, options: Options, info: dict[str, Any], *, is_raw: bool
) -> _PhotonList:
    """The photons, with the reasons to reject some. The band goes into `info`."""
    table, mission, rejected = raw.table, raw.facts.get("mission", "").upper(), {}
    if "tg_m" in table:
        reason = "photon of a high or unknown grating order, which is mostly background"
        rejected[reason] = ~(np.abs(table.numbers("tg_m")) <= 1)
    if is_raw and (screening := _EPIC_SCREENING.get(raw.facts.get("camera", ""))):
        flags = np.nan_to_num(table.numbers("flag")).astype(np.int64)
        is_bad = (table.numbers("pattern") > screening[0]) | (flags & screening[1] != 0)
        rejected["photon that the standard PATTERN and FLAG screening rejects"] = is_bad
    energy = _energy_kev(table, mission)
    if energy is None and options.band_kev is not None:
        cause = "its photons have no energies that `band_kev` could select"
        raise InputError(raw.source, cause, "Add an `energy` column, or leave `band_kev` out")
    if energy is not None and (band := options.band_kev or USUAL_BAND_KEV.get(mission)):
        in_band = (energy >= band[0]) & (energy <= band[1])
        rejected[f"photon outside {band[0]:g} to {band[1]:g} keV"] = ~in_band
        info["band"] = band_text(*band)
    chip = np.nan_to_num(table.numbers("ccd_id" if "ccd_id" in table else "ccdnr"), nan=-1)
    energy = np.full(len(table), np.nan) if energy is None else energy
    return _PhotonList(raw, table.numbers("time"), energy, chip, rejected)


def _energy_kev(table: Table, mission: str) -> Floats | None:
    if "energy" in table:
        energy = table.numbers("energy", "keV")
        in_ev = not table.units.get("energy") and pd.Series(energy).median() > _HIGHEST_KEV
        return energy / 1000 if in_ev else energy
    if "pi" in table and mission in PI_SCALE:
        offset, gain = PI_SCALE[mission]
        return offset + gain * table.numbers("pi")
    return None


def _curve(photons: _PhotonList, info: dict[str, Any], rows: Ints, cut: Cut | None = None) -> Part:
    """One curve from these rows of the photons: screened, cut to the good times, and binned."""
    raw, flags = photons.raw, list(photons.raw.flags)
    tables = raw.good_times
    if not tables:
        # The whole list shows when the detector was on, better than one of its sources does.
        seen = np.sort(photons.time[np.isfinite(photons.time)] if cut else photons.time[rows])
        tables = {-1: good_times.inferred(seen)}
        is_whole = np.array_equal(tables[-1], [[seen[0], seen[-1]]])
        flags += ["no_good_times"] if is_whole else ["no_good_times", "gaps_inferred"]
    anywhere = good_times.union(tables.values())
    if not len(anywhere):
        raise InputError(raw.source, "its good-time tables are empty", "Check how it was filtered")
    for reason, is_rejected in photons.rejected.items():
        raw.leave_out(reason, is_rejected[rows].sum())
        rows = rows[~is_rejected[rows]]
    # Each chip has its own good times, weighted by its share of the photons.
    chips, is_good, shares = photons.chip[rows], np.zeros(len(rows), dtype=bool), []
    for chip in np.unique(chips):
        intervals = good_times.union([tables[chip]]) if chip in tables else anywhere
        is_good |= (chips == chip) & good_times.contains(intervals, photons.time[rows])
        shares.append((intervals, np.mean(chips == chip)))
    raw.leave_out("photon outside the good times", (~is_good).sum())
    start, stop, live = good_times.weighted(shares or [(anywhere, 1.0)])
    live = live * info.get("live_fraction", 1.0)
    spans = GoodTimes(offsets_of([len(live)]), start, stop, live)
    events = replace(Events.empty(1), source=_in_order(photons, rows[is_good]), good_times=spans)
    if cut is not None and cut.background is not None:
        is_kept = ~np.any([~cut.background, *photons.rejected.values()], axis=0)
        is_kept &= good_times.contains(np.column_stack([start, stop]), photons.time)
        around = _in_order(photons, np.flatnonzero(is_kept))
        events = replace(events, background=around, area_ratio=np.array([cut.area_ratio]))
    elif cut is not None:
        flags.append("no_background")
    if cut is not None and cut.overlaps_another:
        flags.append("overlapping_region")
    info = info | {"flags": ",".join(flags)}
    return _binned(events, info, info["bin_seconds"], raw.source, origin=anywhere[0, 0])


def with_events(part: Part, events: Events) -> Part:
    """One event list's curve with other photons or good times, on the same grid of bins."""
    width = part.info["bin_seconds"]
    binned = _binned(events, part.info, width, part.source, part.bins["time"][0] - width / 2)
    return replace(binned, left_out=part.left_out)


def photons_within(photons: Photons, intervals: Floats) -> Photons:
    """Of one curve."""
    is_kept = good_times.contains(intervals, photons.time)
    return Photons(offsets_of([is_kept.sum()]), photons.time[is_kept], photons.energy[is_kept])


def _in_order(photons: _PhotonList, rows: Ints) -> Photons:
    rows = rows[np.argsort(photons.time[rows], kind="stable")]
    return Photons(offsets_of([len(rows)]), photons.time[rows], photons.energy[rows])


def _binned(
    events: Events,
    info: dict[str, Any],
    width: float,
    source: Path | str,
    origin: float | None = None,
) -> Part:
    """One curve's photons in bins that count from `origin`."""
    spans, info = events.good_times, info | {"bin_seconds": float(width), "one_count": 1.0}
    if not len(spans.start):
        return unmeasured(source, info)
    intervals = np.column_stack([spans.start, spans.stop])
    origin = spans.start[0] if origin is None else origin
    start = origin + width * _cells_touched((intervals - origin) / width, info["curve_id"], source)
    exposure = good_times.overlap(intervals, start, start + width, spans.live)

    def counted(photons: Photons) -> Floats:
        cell = np.maximum(np.searchsorted(start, photons.time, "right") - 1, 0)
        return np.bincount(cell, minlength=len(start))[exposure > 0].astype(float)

    counts, around = counted(events.source), counted(events.background) * events.area_ratio[0]
    time, exposure = start[exposure > 0] + width / 2, exposure[exposure > 0]
    columns = (time, counts / exposure, counts**0.5 / exposure, exposure, counts, around / exposure)
    bins = dict(zip(BIN_FIELDS, columns, strict=True))
    return Part(source, info, offsets_of([len(time)]), bins, events)


def _cells_touched(intervals: Floats, curve_id: str, source: Path | str) -> Ints:
    """The numbers of the bins that hold any good time, without a grid across the gaps."""
    first = np.floor(intervals[:, 0])
    lengths = np.maximum(np.ceil(intervals[:, 1]) - first, 1)
    limits.check_bins(min(lengths.sum(), intervals[-1, 1]), curve_id, source)
    offsets = offsets_of(lengths.astype(np.int64))
    return np.unique(np.repeat(first - offsets[:-1], np.diff(offsets)) + np.arange(offsets[-1]))
