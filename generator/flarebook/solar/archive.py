"""From a configuration's files to one labelled table of active regions through time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from flarebook.io.files import Paths, find_files
from flarebook.io.flags import has_flag
from flarebook.io.tables import plain_name
from flarebook.run import provenance
from flarebook.run.cache import cached
from flarebook.run.errors import ConfigError, InputError
from flarebook.solar import goes, labels, records
from flarebook.solar.magnetogram.examples import Showcase, make_showcase
from flarebook.solar.magnetogram.frames import find_frames, is_image
from flarebook.solar.magnetogram.table import measure_frames
from flarebook.solar.read.bulletins import BULLETIN_SUFFIXES, read_summaries
from flarebook.solar.read.flares import FLARE_SUFFIXES, FlareList, no_flares, read_flares
from flarebook.solar.read.sharp import SHARP_SUFFIXES, read_sharp
from flarebook.solar.settings import SolarSettings

# How long before its first record a region may have been flaring: half a turn of the Sun.
_HISTORY = pd.Timedelta(days=14)


@dataclass(frozen=True)
class Archive:
    rows: pd.DataFrame
    """One row for each HARP and time, in that order, with a plain range as its index.

    `harpnum`; `time` (UTC); `record_time` (the record's own clock, for cadence and midnight);
    `noaa_ars` (text, `11429,11430` or empty); `group` (equal for HARPs that share a NOAA number);
    the raw predictors; `observed_<target>` (nullable boolean); `flags` (names, comma-separated).
    A ready table without regions lacks `harpnum`, `noaa_ars` and `group`, and one without times
    lacks `time` and `record_time`.
    """
    predictors: tuple[str, ...]
    flares: pd.DataFrame
    """One row for each flare and HARP: `harpnum`, `start`, `peak`, `end`, `goes_class`, `flux`."""
    all_flares: pd.DataFrame
    """Every flare of the rows' period, once: `start`, `peak`, `end`, `goes_class`, `flux` (W/m²),
    `noaa_ar`, `lat`, `lon`, `assigned`, and `assigned_by` (`number`, `position` or empty)."""
    coverage: pd.DataFrame
    """When the lists were watching: `start`, `end`, and `min_flux`, the least that they record.

    Empty without a flare list. Ask it through `solar.coverage.is_covered`.
    """
    flux_scale: str | None
    """`operational` (as GOES 8–15 reported) or `true` (GOES 16 on); None without a flare list."""
    simulated: bool
    """Whether the files say that they are simulated."""
    showcase: Showcase | None = None
    """The most flare-active regions among the magnetograms, if there are any."""


@dataclass(frozen=True)
class _Request:
    """All that an archive depends on but magnetograms, so that it can key the cache."""

    sharp: list[Path]
    flares: list[Path]
    regions: list[Path]
    summaries: list[Path]
    columns: dict[str, str]
    predictors: tuple[str, ...]
    labels: dict[str, str]
    targets: tuple[str, ...]
    window_hours: float
    flux_scale: str | None = None


def load_archive(settings: SolarSettings) -> Archive:
    """Read, measure and label everything that the `[solar]` section names."""
    ours = {plain_name(theirs): plain_name(name) for name, theirs in settings.columns.items()}

    def renamed(name: str) -> str:
        return ours.get(plain_name(name), plain_name(name))

    request = _Request(
        sharp=find_files(settings.sharp, SHARP_SUFFIXES),
        flares=find_files(settings.flares, FLARE_SUFFIXES),
        regions=find_files(settings.regions, SHARP_SUFFIXES),
        summaries=find_files(settings.summaries, BULLETIN_SUFFIXES),
        columns={plain_name(name): theirs for name, theirs in settings.columns.items()},
        predictors=tuple(map(renamed, settings.predictors)),
        labels={target: renamed(name) for target, name in settings.labels.items()},
        targets=settings.targets,
        window_hours=settings.window_hours,
    )
    if leaks := set(request.predictors) & set(request.labels.values()):
        cause = f"`{min(leaks)}` is both a predictor and a label"
        raise ConfigError("solar.predictors", cause, "Take it out of the predictors")
    if settings.labels and not settings.sharp:
        raise ConfigError("solar.labels", "magnetograms have no label columns", "Give `flares`")
    if not settings.magnetograms:
        return cached(_assemble, request, None)[0]
    frames = find_frames(settings.magnetograms)
    measured = measure_frames(frames)
    archive, listed = cached(_assemble, request, measured)
    with provenance.recording():  # what the same lists leave out has just been counted
        measured, their_flares = cached(_placed, request, measured, listed)
    return replace(archive, showcase=make_showcase(frames, measured, their_flares))


def load_rows(
    paths: Paths,
    predictors: Sequence[str],
    flares: Paths | None = None,
    regions: Paths | None = None,
    *,
    flux_scale: str | None = None,
    columns: dict[str, str] | None = None,
) -> Archive:
    """New rows to forecast, from SHARP tables or FITS patches, without labels.

    Give the model's `flux_scale`, so that past flares mean what they meant in its training.
    """
    files = find_files(paths, SHARP_SUFFIXES)
    images = [file for file in files if is_image(file)]
    request = _Request(
        sharp=sorted(set(files) - set(images), key=files.index),
        flares=find_files(flares or (), FLARE_SUFFIXES),
        regions=find_files(regions or (), SHARP_SUFFIXES),
        summaries=[],
        columns=columns or {},
        predictors=tuple(predictors),
        labels={},
        targets=(),
        window_hours=0,
        flux_scale=flux_scale,
    )
    return _assemble(request, measure_frames(find_frames(images)) if images else None)[0]


def _assemble(request: _Request, measured: pd.DataFrame | None) -> tuple[Archive, FlareList]:
    tables = None
    if request.sharp:
        tables = read_sharp(request.sharp, request.columns, request.predictors, request.labels)
    source = request.sharp[0] if request.sharp else "magnetograms"
    rows, predictors = records.combine(tables, measured, request.predictors, source)
    rows = records.with_regions(rows, request.regions, for_flares=bool(request.flares))
    if request.flares:
        records.check_can_take_flares(rows, source)
        listed = _on_one_scale(read_flares(request.flares, request.columns), rows, request)
        ties, all_flares = _assigned(listed, rows, request)
        records.check_numbering(rows, all_flares, source)
    else:
        listed = no_flares()
        ties, all_flares = labels.unassigned(listed.flares)
    rows = _labelled(rows, ties, listed, request)
    archive = Archive(
        rows=records.in_archive_order(rows, predictors),
        predictors=predictors,
        flares=ties,
        all_flares=all_flares,
        coverage=listed.coverage,
        flux_scale=listed.scale,
        simulated=bool(has_flag(rows, "simulated").any()),
    )
    return archive, listed


def _placed(
    request: _Request, measured: pd.DataFrame, listed: FlareList
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The magnetograms with their regions, and their flares, whether or not they are studied."""
    measured = records.with_regions(measured, request.regions, for_flares=bool(request.flares))
    return measured, _assigned(listed, measured, request)[0]


def _period(flares: pd.DataFrame, rows: pd.DataFrame, request: _Request) -> pd.DataFrame:
    """The flares that can be a row's history or its label."""
    last = rows["time"].max() + pd.Timedelta(hours=request.window_hours)
    return flares[flares["start"].between(rows["time"].min() - _HISTORY, last)]


def _on_one_scale(listed: FlareList, rows: pd.DataFrame, request: _Request) -> FlareList:
    """Only the flares that bear on the rows decide whether the archive mixes the two scales."""
    scales = set(_period(listed.flares, rows, request)["scale"])
    if request.flux_scale or len(scales) == 1:
        scale = request.flux_scale or scales.pop()
    else:
        # A list cut at an operational C1 lacks the true C1.0 to C1.4, but the reverse is safe.
        scale = goes.OPERATIONAL if listed.coverage["min_flux"].any() else goes.TRUE
    return FlareList(goes.to_scale(listed.flares, scale), listed.coverage, scale)


def _assigned(
    listed: FlareList, rows: pd.DataFrame, request: _Request
) -> tuple[pd.DataFrame, pd.DataFrame]:
    flares = _period(listed.flares, rows, request).drop(columns="scale").reset_index(drop=True)
    summaries = read_summaries(request.summaries) if request.summaries else None
    return labels.assign_flares(flares, rows, summaries, pd.Timedelta(hours=request.window_hours))


def _labelled(
    rows: pd.DataFrame, ties: pd.DataFrame, listed: FlareList, request: _Request
) -> pd.DataFrame:
    window = pd.Timedelta(hours=request.window_hours)
    for target in request.targets:
        if target in request.labels:
            continue
        if not request.flares:
            cure = f"Add it to `labels`, or set `targets` to {list(request.labels)}"
            raise ConfigError("solar.targets", f"no column is named as the label of {target}", cure)
        if (listed.coverage["min_flux"] > goes.class_flux(target)).all():
            lowest = goes.flux_class(listed.coverage["min_flux"].min())
            cause = f"it lists no flare below {lowest}, so it cannot label {target.upper()}"
            cure = f"Give a complete list, or leave {target} out of `targets`"
            raise InputError(request.flares[0], cause, cure)
        seen = labels.observed(rows, ties, listed.coverage, target, window)
        rows = rows.assign(**{f"observed_{target}": seen.mask(has_flag(rows, "unmapped"))})
    return labels.nested(rows, list(request.labels))
