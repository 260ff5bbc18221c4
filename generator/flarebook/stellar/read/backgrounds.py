"""Joining a source's curve or photons with those of its background, from a file of its own."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.run.errors import InputError
from flarebook.stellar.curves import DAY, UNKNOWN_UNIT
from flarebook.stellar.read import good_times
from flarebook.stellar.read.events import photons_within, with_events
from flarebook.stellar.read.parts import Part
from flarebook.stellar.read.raw import RawCurves
from flarebook.stellar.read.region_files import read_apertures
from flarebook.stellar.read.sky import spatial_selections

_SAME_WAY = "Extract the source and its background in the same way, from the same observation"
_LEAST_COVERED, _LEAST_COVERED_BY_EVENTS = 0.5, 0.9
# The radii of a circle or an annulus, as SAS and CIAO record them.
_ROUND_REGION = re.compile(r"(?i)(?:circle|annulus)\s*\([^,]+,[^,]+,([\d. ]+)(?:,([\d. ]+))?\)")
_ANY_SHAPE = re.compile(r"(?i)(?:circle|annulus|ellipse|box|polygon|rectangle|region|pie)\s*\(")


def area_ratio(source: RawCurves, background: RawCurves) -> float:
    """The source's area over the background's: by BACKSCAL, or by their regions; or else NaN."""
    ratio = _backscal(source) / _backscal(background)
    return ratio if np.isfinite(ratio) else _region_area(source) / _region_area(background)


def is_subtracted(source: RawCurves) -> bool:
    """Whether the header or the column's name says that the rate is a net one."""
    keywords, header = source.table.keywords, source.table.spelled.get("rate", "").lower()
    return keywords.get("HDUCLAS2") == "NET" or header.startswith("net")


def with_background(source: Part, around: Part, ratio: float, *, is_net: bool) -> Part:
    """The source's curve with its background, which is scaled by the `ratio` of their areas.

    If the source's counts are known, the background is stored beside them and is not subtracted,
    because the search needs Poisson counts. From any other rate it is subtracted, unless that rate
    `is_net` already.
    """
    if not len(around.bins["time"]):
        raise InputError(around.source, "it has no measured bin", _SAME_WAY)
    if (source.events is None) != (around.events is None):
        cause = "of a source and its background, only one is an event list"
        raise InputError(around.source, cause, _SAME_WAY)
    if source.events is None and np.isfinite(source.bins["background"]).any():
        cause = "the file of its source has a background of its own"
        raise InputError(around.source, cause, "Leave this one out")
    if len({source.column("unit")[0], around.column("unit")[0]} - {UNKNOWN_UNIT}) > 1:
        raise InputError(around.source, "its unit is not that of its source", _SAME_WAY)
    if np.isnan(ratio):
        flags = f"{source.column('flags')[0]},background_unscaled".lstrip(",")
        source, ratio = replace(source, info=source.info | {"flags": flags}), 1.0
    shift = np.nan_to_num(around.column("mjd_zero")[0] - source.column("mjd_zero")[0]) * DAY
    if source.events is not None:
        return _with_photons(source, around, ratio, shift)
    rate, error = (ratio * column for column in _in_bins_of(source, around, shift))
    bins = source.bins | {"background": rate}
    if not is_net and np.isnan(bins["counts"]).any():
        bins |= {"rate": bins["rate"] - rate, "error": np.hypot(bins["error"], error)}
    return replace(source, bins=bins)


def _with_photons(source: Part, around: Part, ratio: float, shift: float) -> Part:
    """The source's events, with the photons of `around` as their background.

    `ratio` is the source's area over the background's. Adding `shift` seconds puts the background's
    times on the source's clock.
    """
    assert source.events is not None and around.events is not None
    good, other = (each.good_times for each in (source.events, around.events))
    intervals = np.column_stack([good.start, good.stop])
    shared = good_times.overlap(intervals, other.start + shift, other.stop + shift).sum()
    # Time that the background's list lacks would look like zero background.
    _require_coverage(shared / np.diff(intervals).sum(), around, _LEAST_COVERED_BY_EVENTS)
    photons = replace(around.events.source, time=around.events.source.time + shift)
    events = replace(
        source.events, background=photons_within(photons, intervals), area_ratio=np.array([ratio])
    )
    flags = ",".join(flag for flag in source.info["flags"].split(",") if flag != "no_background")
    return with_events(replace(source, info=source.info | {"flags": flags}), events)


def _in_bins_of(source: Part, around: Part, shift: float) -> tuple[Floats, Floats]:
    """The background's rate and error in each bin of the source. Holes are interpolated."""
    time, other = source.bins["time"], around.bins["time"] + shift
    width, other_width = (each.column("bin_seconds")[0] for each in (source, around))
    ours: Ints
    theirs: Ints
    if other_width < 0.9 * width:
        theirs, ours = np.arange(len(other)), _nearest(time, other)
    else:
        ours, theirs = np.arange(len(time)), _nearest(other, time)
    is_near = np.abs(time[ours] - other[theirs]) <= 0.51 * max(width, other_width)
    ours, theirs = ours[is_near], theirs[is_near]
    rate, error, weight = (around.bins[name][theirs] for name in ("rate", "error", "exposure"))
    known, place = np.unique(ours, return_inverse=True)
    _require_coverage(len(known) / len(time), around)
    exposure = np.bincount(place, weight)
    rate = np.bincount(place, rate * weight) / exposure
    # A wide bin is used for several bins of the source. Their joint error must be its own.
    variance = np.bincount(place, (error * weight) ** 2) / exposure**2 * max(other_width / width, 1)
    return np.interp(time, time[known], rate), np.interp(time, time[known], np.sqrt(variance))


def _nearest(centres: Floats, time: Floats) -> Ints:
    return ((centres[1:] + centres[:-1]) / 2).searchsorted(time)


def _require_coverage(share: float, around: Part, least: float = _LEAST_COVERED) -> None:
    if share < least:
        cause = f"it covers only {share:.0%} of the time of its source"
        raise InputError(around.source, cause, _SAME_WAY)


def _backscal(raw: RawCurves) -> float:
    stated = raw.table.numbers("backscal")[0] if "backscal" in raw.table else None
    stated = raw.table.keywords.get("BACKSCAL", stated)
    return float(stated) if isinstance(stated, int | float) and stated > 0 else np.nan


def _region_area(raw: RawCurves) -> float:
    """In square pixels, if the header records the region."""
    selections = spatial_selections(raw.table.keywords)
    for text in (str(raw.table.keywords.get("SLCTEXPR", "")), " ".join(selections)):
        is_one = len(_ANY_SHAPE.findall(text)) == 1
        if is_one and (shape := _ROUND_REGION.search(text)):
            radii = [0.0, *(float(radius) for radius in shape.groups() if radius)]
            return np.pi * (radii[-1] ** 2 - radii[-2] ** 2) or np.nan
    if "TABLE" not in selections or not isinstance(raw.source, Path):
        return np.nan
    try:
        areas = [area for _, area in read_apertures(raw.source, None).sources]
    except InputError:  # a shape that is not known here
        return np.nan
    return sum(area.size() for area in areas) or np.nan
