"""Reading light curves from any of the formats that Flarebook knows."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from flarebook.io.arguments import bin_width, energy_band
from flarebook.io.files import (
    PathLike,
    Tables,
    TableSource,
    attempt,
    find_tables,
    origin,
    skipped_files,
)
from flarebook.io.values import plain_ids
from flarebook.run.arrays import Bools
from flarebook.run.batch_sizes import batch_sizes
from flarebook.run.cache import cached, cached_items, cached_stream, is_caching, lasting_batches
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out, summed
from flarebook.stellar.curves import FLUX, LUMINOSITY, UNKNOWN_UNIT, Curves
from flarebook.stellar.read import cameras, large_tables
from flarebook.stellar.read.background_files import sources_and_backgrounds, with_named_background
from flarebook.stellar.read.corrections import Corrections
from flarebook.stellar.read.formats.table import raw_curves
from flarebook.stellar.read.one_file import parts_of, read_parts
from flarebook.stellar.read.parts import Part, gathered, unmeasured
from flarebook.stellar.read.raw import Band, Options
from flarebook.stellar.read.region_files import catalog_partner
from flarebook.stellar.read.sources import join_sources, load_sources

CURVE_SUFFIXES = None
"""For `find_files`: a light curve may have any extension."""

# Starting workers costs as much as reading a thousand small files.
_FILES_WORTH_WORKERS = 2000
# A larger file counts as several small ones. A compressed file counts at its likely full size.
_SMALL_FILE_BYTES, _PACKING = 100_000, {".gz": 10, ".parquet": 20}
_READERS_OWN = ["channels", "live_fraction", "cut_from", "source_row"]


def load_curves(source: Tables, **options: Any) -> tuple[Curves, LeftOut]:
    """All that `stream_batches` gives with these options, as one batch."""
    batches = list(stream_batches(source, **options))
    left_out = _summed([omission for _, omissions in batches for omission in omissions])
    filled = [curves for curves, _ in batches if len(curves)]
    return Curves.concat(filled or [batches[0][0]]), left_out


def stream_batches(
    source: Tables,
    *,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: PathLike | None = None,
    background: TableSource | None = None,
    gti: TableSource | None = None,
    edits: Tables = (),
) -> Iterator[tuple[Curves, LeftOut]]:
    """Light curves from files or objects, rebinned and merged, and what was left out of them.

    `band_kev` selects the photons of event lists. `columns` maps Flarebook's names for columns to
    the files' own. `sources` are tables of positions and other facts, joined on `curve_id`.
    Event lists are cut by the file `region`, and those of whole fields else by the positions.
    `background` is that of a single source; other files are paired by their names. Each curve
    carries its `edits`, and has lost the time that they ignore or that lies outside `gti`.

    They come a batch at a time, so that memory need not hold them all.
    Small files are gathered. A large Parquet or text table comes in parts, if it keeps each
    curve's rows together. The last batch may have no curves.
    """
    bin_seconds = bin_width(bin_seconds)
    band_kev = None if band_kev is None else energy_band(band_kev)
    if region is not None and not Path(region).is_file():
        raise InputError(Path(region), "no such file", "Check the path of the region")
    facts, left_out = load_sources(sources, columns) if find_tables(sources) else (None, [])
    positions = None
    if facts is not None and {"ra", "dec"} <= {*facts}:
        known = facts.filter(["ra", "dec", "obs_id", "extraction_radius"])
        positions = known.dropna(subset=["ra", "dec"])
    path = None if region is None else Path(region)
    options = Options(bin_seconds, band_kev, dict(columns or {}), path, positions)
    options = replace(options, needs_background=background is not None)
    waiting: list[Part] = []
    used = np.zeros(0 if facts is None else len(facts), bool)
    n_curves = n_bins = 0
    file_names = {} if facts is None else cameras.file_names_among(facts.index)
    make = partial(_batch, options=options, facts=facts, file_names=file_names, used=used)
    corrections = Corrections(edits, gti)
    inputs = _inputs(source, background, options, left_out)
    for group in _with_unique_ids(_groups(inputs, options, left_out)):
        waiting += group
        n_curves += len(group[0])
        n_bins += sum(map(_size, group))
        if n_curves >= batch_sizes().curves or n_bins >= batch_sizes().bins:
            yield corrections.applied(waiting, make), _summed(left_out)
            left_out.clear()
            waiting, n_curves, n_bins = [], 0, 0
    last = corrections.applied(waiting, make)
    left_out += corrections.finish()
    if facts is not None:
        left_out += rows_left_out("sources", "no curve has this curve_id", np.sum(~used))
    yield last, _summed(left_out)


def curve_names(files: Sequence[Path]) -> dict[Path, str]:
    """The name of each file without its extension, or its relative path where names collide."""
    stems = list(map(_stem, files))
    uses = Counter(stems)
    clashing = [f.absolute().parent for f, stem in zip(files, stems, strict=True) if uses[stem] > 1]
    root = Path(os.path.commonpath(clashing)) if clashing else Path()
    names = [
        stem if uses[stem] == 1 else file.absolute().relative_to(root).as_posix()
        for file, stem in zip(files, stems, strict=True)
    ]
    return dict(zip(files, plain_ids(pd.Series(names, dtype="str")), strict=True))


def _stem(path: Path) -> str:
    name = path.name[:-3] if path.suffix.lower() == ".gz" else path.name
    return Path(name).stem


class Input(NamedTuple):
    source: TableSource
    name: str
    """The `curve_id` of its curve, unless the table gives one."""
    background: TableSource | None


def _inputs(
    given: Tables, background: TableSource | None, options: Options, left_out: LeftOut
) -> list[Input]:
    found = find_tables(given, CURVE_SUFFIXES)
    if not found:
        raise InputError("curves", "no light curve was given", "Give a file or a table")
    files = [each for each in found if isinstance(each, Path)]
    repeated = cameras.repeated_by_others(files)
    reason = "multi-band X000 file, whose photons are read from its exposures' own files"
    left_out += rows_left_out("curves", reason, len(repeated))
    regions = {*map(catalog_partner, files)}
    if options.region is not None:
        regions |= {
            f for f in files if f.name == options.region.name and f.samefile(options.region)
        }
    tables = found[len(files) :]
    files = [file for file in files if file not in repeated and file not in regions]
    if background is None:
        files, backgrounds = sources_and_backgrounds(files, left_out)
    else:
        files, background = with_named_background(files, len(tables), background)
        backgrounds = dict.fromkeys(files, background)
    numbers = [""] if len(tables) == 1 else [f"-{n + 1}" for n in range(len(tables))]
    return [
        *(Input(file, name, backgrounds.get(file)) for file, name in curve_names(files).items()),
        *(Input(table, f"table{n}", background) for table, n in zip(tables, numbers, strict=True)),
    ]


def _groups(inputs: list[Input], options: Options, left_out: LeftOut) -> Iterator[list[Part]]:
    """The parts of each curve, once all its cameras have been read.

    What reading leaves out is appended to `left_out`.
    """
    waiting = cameras.CameraGroups([each.source for each in inputs])
    failures: list[InputError] = []
    cut_at_positions: list[Part] = []
    for (source, name, _), outcome in zip(inputs, _outcomes(inputs, options), strict=True):
        parts: Any = outcome
        if isinstance(outcome, InputError):
            failures.append(outcome)
            if len(failures) == len(inputs):
                raise failures[0]
            left_out += skipped_files([outcome], len(inputs))
            parts = []
        elif outcome is None:
            parts = cached_items(_large_parts, source, name, replace(options, positions=None))
        for part in parts:
            part.source = origin(source)  # It may have been cached from another folder.
            left_out += part.left_out
            if "cut_from" in part.info:
                cut_at_positions.append(part)
            elif not waiting.holds(part):
                yield [part]
        yield from waiting.released_after(source)
    uses = Counter(part.info["curve_id"] for part in cut_at_positions)
    for part in cut_at_positions:
        name = part.info["source_row"] = part.info["curve_id"]
        if uses[name] > 1:  # several cameras or observations saw it
            part.info["curve_id"] = f"{name}/{part.info['cut_from']}"
        yield [part]


Outcome = list[Part] | InputError | None
"""None stands for a table that is to be read in parts."""


Task = list[tuple[Input, Path | None]]
"""Inputs, each with the region file beside it, which must be part of the cache's key."""


def _outcomes(inputs: list[Input], options: Options) -> Iterator[Outcome]:
    """The outcome of reading each input, in order. Files are read and cached in batches."""
    # Most files are not cut by positions. They are read without them, so that their cached results
    # stay valid when a position is added.
    general = replace(options, positions=None) if is_caching() else options
    sizes = [_rough_bytes(each.source) for each in inputs]
    weights = np.clip(np.array(sizes) / _SMALL_FILE_BYTES, 1, batch_sizes().files)
    names = pd.Series([f"{each.name}/{size}" for each, size in zip(inputs, sizes, strict=True)])
    batches = sorted(lasting_batches(names, batch_sizes().files, "files", weights), key=np.min)
    tasks = (
        [(inputs[at], catalog_partner(inputs[at].source)) for at in batch] for batch in batches
    )
    each = 0 if weights.sum() < _FILES_WORTH_WORKERS else 20 if weights.max() < 2 else 3
    read = partial(_read_some, options=general)
    results = cached_stream(read, tasks, "Reading curves", len(batches), each=each)
    following, ready = iter(batches), dict[int, Outcome]()
    for at, given in enumerate(inputs):
        if at not in ready:
            ready.update(zip(next(following).tolist(), next(results), strict=True))
        outcome = ready.pop(at)
        if general.positions is not options.positions and _is_whole_field(outcome):
            (outcome,) = cached(_read_some, [(given, None)], options)
        yield outcome
    next(results, None)  # lets the progress bar finish


def _rough_bytes(source: TableSource) -> int:
    return source.stat().st_size * _PACKING.get(source.suffix, 1) if isinstance(source, Path) else 0


def _is_whole_field(outcome: Outcome) -> bool:
    parts = outcome if isinstance(outcome, list) else []
    return any("whole_field" in part.column("flags")[:1].tolist() for part in parts)


def _read_some(task: Task, options: Options) -> list[Outcome]:
    return [
        attempt(partial(_read, name=name, background=background, options=options), source)
        for (source, name, background), _ in task
    ]


def _large_parts(path: Path, name: str, options: Options) -> Iterator[Part]:
    for table in large_tables.whole_curves(path, options.wanted):
        yield from parts_of(raw_curves(table), name, options)


def _read(
    source: TableSource, name: str, background: TableSource | None, options: Options
) -> list[Part] | None:
    is_file = isinstance(source, Path) and background is None
    if is_file and large_tables.can_be_read_in_parts(source, options.wanted):
        return None
    return read_parts(source, name, options, background)


def _with_unique_ids(groups: Iterator[list[Part]]) -> Iterator[list[Part]]:
    """Pass the groups on, and refuse a `curve_id` that has come before."""
    seen: dict[str, Path | str] = {}
    for group in groups:
        ids, source = group[0].column("curve_id").tolist(), group[0].source
        if (taken := next((name for name in ids if name in seen), None)) is not None:
            cause = f"curve {taken} is also in {Path(seen[taken]).name}"
            cure = "Keep a curve's rows in one table, and give each its own id"
            raise InputError(source, cause, cure)
        seen.update(dict.fromkeys(ids, source))
        yield group


def _size(part: Part) -> int:
    photons = 0 if part.events is None else len(part.events.source.time)
    return len(part.bins["time"]) + photons


def _batch(
    parts: list[Part],
    options: Options,
    facts: pd.DataFrame | None,
    file_names: dict[str, str],
    used: Bools,
) -> Curves:
    """The parts as one batch, joined with the sources table. `used` marks the rows that match."""
    for part in parts:
        part.info = {"unit": UNKNOWN_UNIT, "flags": "", "file": str(part.source)} | part.info
    none = {"curve_id": "", "bin_seconds": 1.0, "unit": "", "flags": ""}
    curves = gathered(parts or [unmeasured("", none, 0)], options.bin_seconds)
    info = curves.info
    keys = info["source_row"].fillna(info["curve_id"]) if "source_row" in info else info["curve_id"]
    if facts is not None:
        if file_names:  # a row may name an XMM-Newton curve by one of its files
            keys = keys.where(keys.isin(facts.index), keys.map(file_names.get).fillna(keys))
        rows = facts.index.get_indexer(keys)
        rows = np.unique(rows[rows >= 0])
        used[rows], facts = True, facts.take(rows)
    info = join_sources(info.drop(columns=_READERS_OWN, errors="ignore"), facts, keys)
    if info["unit"].isin([FLUX, LUMINOSITY]).any():  # these need no factor of the user's
        given = info.reindex(columns=["flux_factor"])["flux_factor"]
        info["flux_factor"] = given.mask(info["unit"] == LUMINOSITY).mask(info["unit"] == FLUX, 1.0)
    return replace(curves, info=info)


def _summed(left_out: LeftOut) -> LeftOut:
    """The omissions, with the rows of one source and reason added together."""
    skipped = [omission for omission in left_out if omission.rows is None]
    return [*skipped, *summed([omission for omission in left_out if omission.rows is not None])]
