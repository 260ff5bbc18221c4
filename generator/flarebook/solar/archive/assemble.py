"""From a configuration's files to one labelled table of active regions through time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from flarebook.io.files import Tables, TableSource, find_tables, origin
from flarebook.io.flags import has_flag
from flarebook.io.tables import plain_name
from flarebook.run.cache import cached
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.provenance import LeftOut
from flarebook.solar import goes
from flarebook.solar.archive import coverage, labels, records
from flarebook.solar.archive.examples import Examples, choose_examples
from flarebook.solar.archive.flare_list import FlareList, no_flares, read_flares
from flarebook.solar.archive.measured import measure_frames
from flarebook.solar.read.magnetograms import find_frames, is_image
from flarebook.solar.read.products import PRODUCT_SUFFIXES
from flarebook.solar.read.regions import read_region_map
from flarebook.solar.read.sharp import SHARP_SUFFIXES, read_sharp
from flarebook.solar.read.summaries import Summaries, read_summaries
from flarebook.solar.settings import SolarSettings


@dataclass(frozen=True)
class Archive:
    rows: pd.DataFrame
    """One row for each HARP and time, in that order, with a plain range as its index.

    `harpnum`; `time` (UTC); `record_time` (the record's own clock, for cadence and midnight);
    `noaa_ars` (text, `11429,11430` or empty); `group` (equal for HARPs that share a NOAA number);
    `lat` and `lon` (missing if unknown);
    the raw predictors; `observed_<target>` (nullable boolean); `flags` (names, comma-separated).
    A ready table without regions lacks `harpnum`, `noaa_ars` and `group`, and one without times
    lacks `time` and `record_time`.
    """
    predictors: tuple[str, ...]
    flares: pd.DataFrame
    """One row for each flare and HARP: `harpnum`, `start`, `peak`, `end`, `goes_class` and `flux`
    as NOAA reported them, `true_flux`, and `tied_from`, since when it can count as history."""
    all_flares: pd.DataFrame
    """Every flare of the rows' period, once: the columns of `FlareList.flares`, `assigned`, and
    `assigned_by` (`number`, `position` or empty)."""
    coverage: pd.DataFrame
    """The periods for which the regions' flares are known, if any. See `archive.coverage`."""
    listed: FlareList
    """The lists whole, with their coverage of the whole disk."""
    summaries: Summaries | None
    simulated: bool
    """Whether the files say that they are simulated."""
    left_out: LeftOut = field(default_factory=list)
    examples: Examples | None = None
    """The most flare-active regions among the magnetograms, if there are any."""


@dataclass(frozen=True)
class _Request:
    """All that an archive depends on but magnetograms, so that it can key the cache."""

    sharp: list[TableSource]
    flares: list[TableSource]
    regions: list[TableSource]
    summaries: list[TableSource]
    columns: dict[str, str]
    predictors: tuple[str, ...]
    labels: dict[str, str] = field(default_factory=dict)
    targets: tuple[str, ...] = ()
    """Empty for rows that are only to be forecast."""
    window_hours: float = 24


def load_archive(settings: SolarSettings) -> Archive:
    """Read, measure and label everything that the `[solar]` section names."""
    ours = {plain_name(theirs): plain_name(name) for name, theirs in settings.columns.items()}

    def renamed(name: str) -> str:
        return ours.get(plain_name(name), plain_name(name))

    request = _Request(
        sharp=find_tables(settings.sharp, SHARP_SUFFIXES),
        flares=find_tables(settings.flares, PRODUCT_SUFFIXES),
        regions=find_tables(settings.regions, SHARP_SUFFIXES),
        summaries=find_tables(settings.summaries, PRODUCT_SUFFIXES),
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
    frames, unpaired = find_frames(settings.magnetograms)
    measured, unread = measure_frames(frames)
    archive, region_map = cached(_assemble, request, measured)
    # The magnetograms are shown with their flares, whether or not they are studied.
    measured = records.with_regions(measured, region_map, for_flares=bool(request.flares))
    their_flares, _ = _assigned(archive.listed, measured, archive.summaries, request)
    return replace(
        archive,
        examples=choose_examples(frames, measured, their_flares),
        left_out=unpaired + unread + archive.left_out,
    )


def load_rows(
    given: Tables,
    predictors: Sequence[str],
    flares: Tables | None = None,
    regions: Tables | None = None,
    *,
    summaries: Tables | None = None,
    columns: dict[str, str] | None = None,
) -> Archive:
    """New rows to forecast, from SHARP tables or FITS patches, without labels.

    Those of the `predictors` that the tables lack are left empty.
    """

    def found(tables: Tables | None, suffixes: Sequence[str]) -> list[TableSource]:
        return [] if tables is None else find_tables(tables, suffixes)

    sources = found(given, SHARP_SUFFIXES)
    images = {source for source in sources if isinstance(source, Path) and is_image(source)}
    request = _Request(
        sharp=[source for source in sources if not (isinstance(source, Path) and source in images)],
        flares=found(flares, PRODUCT_SUFFIXES),
        regions=found(regions, SHARP_SUFFIXES),
        summaries=found(summaries, PRODUCT_SUFFIXES),
        columns=columns or {},
        predictors=tuple(predictors),
    )
    if not images:
        return _assemble(request, None)[0]
    frames, unpaired = find_frames(sorted(images))
    measured, unread = measure_frames(frames)
    archive, _ = _assemble(request, measured)
    return replace(archive, left_out=unpaired + unread + archive.left_out)


def _assemble(request: _Request, measured: pd.DataFrame | None) -> tuple[Archive, pd.Series | None]:
    """The archive, and the map of regions if there is one."""
    source = origin(request.sharp[0]) if request.sharp else "magnetograms"
    tables = None
    left_out: LeftOut = []
    if request.sharp:
        tables, left_out = read_sharp(
            request.sharp, request.columns, request.predictors, request.labels
        )
    rows, predictors, unused = records.combine(
        tables, measured, request.predictors, source, may_lack=not request.targets
    )
    region_map, unmapped = read_region_map(request.regions) if request.regions else (None, [])
    rows = records.with_regions(rows, region_map, for_flares=bool(request.flares))
    summaries = read_summaries(request.summaries) if request.summaries else None
    listed = of_regions = no_flares()
    ties, all_flares = labels.unassigned(listed.flares)
    if request.flares:
        records.check_can_take_flares(rows, source)
        listed = read_flares(request.flares, request.columns)
        is_tied = labels.can_be_tied(listed.flares, rows, summaries is not None)
        if set(request.targets) - set(request.labels):
            records.check_names_regions(listed.flares, is_tied, origin(request.flares[0]))
        listed, of_regions = _judged(listed, is_tied, rows, summaries)
        ties, all_flares = _assigned(listed, rows, summaries, request)
        records.check_numbering(rows, all_flares, source)
    rows = _labelled(rows, ties, of_regions, request)
    left_out += unused + unmapped + listed.left_out + (summaries.left_out if summaries else [])
    archive = Archive(
        rows=records.in_archive_order(rows, predictors),
        predictors=predictors,
        flares=ties,
        all_flares=all_flares,
        coverage=of_regions.coverage,
        listed=listed,
        summaries=summaries,
        simulated=bool(has_flag(rows, "simulated").any()),
        left_out=left_out,
    )
    return archive, region_map


def _judged(
    listed: FlareList, is_tied: pd.Series, rows: pd.DataFrame, summaries: Summaries | None
) -> tuple[FlareList, FlareList]:
    """The list without its unlikely silences: for the whole disk, and for single regions."""
    of_regions, activities = listed, [coverage.activity_of_records(rows)]
    if summaries is not None:
        activities.append(coverage.activity_of_summaries(summaries.regions))
    for activity in activities:
        listed, of_regions = listed.judged(activity), of_regions.judged(activity, is_tied)
    return listed, of_regions


def _assigned(
    listed: FlareList, rows: pd.DataFrame, summaries: Summaries | None, request: _Request
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tie to the HARPs those flares that can be a row's history or its label."""
    window, flares = pd.Timedelta(hours=request.window_hours), listed.flares
    is_near = flares["start"].between(
        rows["time"].min() - labels.HISTORY, rows["time"].max() + window
    )
    regions = summaries.regions if summaries else None
    return labels.assign_flares(flares[is_near].reset_index(drop=True), rows, regions, window)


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
        if len(listed.coverage) and (listed.coverage["min_flux"] > goes.class_flux(target)).all():
            lowest = goes.flux_class(listed.coverage["min_flux"].min())
            cause = f"it lists no flare below {lowest}, so it cannot label {target.upper()}"
            cure = f"Give a complete list, or leave {target} out of `targets`"
            raise InputError(origin(request.flares[0]), cause, cure)
        flared = labels.observed(rows, ties, listed.coverage, target, window)
        rows = rows.assign(**{f"observed_{target}": flared.mask(has_flag(rows, "unmapped"))})
    return labels.nested(rows, list(request.labels))
