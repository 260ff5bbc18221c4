"""Reading light curves from any of the formats that Flarebook knows."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import Paths, find_files, format_suffix, read_each
from flarebook.io.tables import FITS_SUFFIXES, TABLE_SUFFIXES
from flarebook.run import provenance
from flarebook.run.errors import ConfigError, InputError
from flarebook.stellar.curves import COUNT_RATE, FLUX, UNKNOWN_UNIT, Curves
from flarebook.stellar.read import limits
from flarebook.stellar.read.chunks import chunking_column, chunks
from flarebook.stellar.read.events import Band, bin_events, is_event_list
from flarebook.stellar.read.native import native_curves
from flarebook.stellar.read.raw_table import (
    Sheet,
    convert_times,
    detection_ids,
    map_columns,
    name_columns,
    plain_ids,
)
from flarebook.stellar.read.rebin import finish
from flarebook.stellar.read.sources import join_sources, read_sources
from flarebook.stellar.read.text import qdp_sheet, table_sheet

CURVE_SUFFIXES = (*TABLE_SUFFIXES, ".qdp")
_SAME_SOURCE = ["obs_id", "src_num", "channels"]
_READERS_OWN = ["channels", "live_fraction", "is_whole_file"]


def read_curves(
    paths: Paths | pd.DataFrame,
    *,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Paths = (),
) -> Curves:
    """Light curves from tables, FITS curves, QDP files or event lists, rebinned and merged.

    `band_kev` selects the photons of event lists. `columns` maps Flarebook's names for columns to
    the files' own. `sources` are tables of positions and other facts, joined on `curve_id`.
    """
    parts = stream_curves(paths, bin_seconds=bin_seconds, band_kev=band_kev, columns=columns)
    curves = Curves.concat(list(parts))
    facts = read_sources(sources, columns) if sources else None
    if facts is not None:
        unused = facts.index.difference(curves.info["curve_id"])
        provenance.dropped("sources", "no curve has this curve_id", len(unused))
    return replace(curves, info=join_sources(curves.info, facts))


def stream_curves(
    paths: Paths | pd.DataFrame,
    *,
    bin_seconds: float = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
) -> Iterator[Curves]:
    """The curves of `read_curves`, a file at a time, so that memory need not hold them all.

    A large Parquet table comes in parts, if it keeps each curve's rows together.
    """
    if not 0 < bin_seconds < np.inf:
        raise ConfigError("bin_seconds", f"a bin cannot last {bin_seconds} s", "Give more than 0")
    if band_kev is not None and not 0 <= band_kev[0] < band_kev[1]:
        raise ConfigError("band_kev", f"{band_kev} is no band", "Give the lower energy first")
    reader = _Reader(bin_seconds, band_kev, columns)
    if isinstance(paths, pd.DataFrame):
        yield _tidy(reader.from_table(paths, Path("table")))
        return
    files = find_files(paths, CURVE_SUFFIXES)
    names = curve_names(files)
    seen: dict[str, Path] = {}
    cameras: dict[tuple[str, ...], list[tuple[Path, Curves]]] = defaultdict(list)
    for path, curves in read_each(reader, files, "Reading curves"):
        if isinstance(curves, str):
            for table in chunks(path, id_column=curves):
                yield _tidy(_claim_ids(reader.from_table(table, path), path, seen))
            continue
        if curves.info["is_whole_file"].all():
            curves.info["curve_id"] = names[path]
            source = curves.info.reindex(columns=[*_SAME_SOURCE, "camera"]).iloc[0]
            if source.notna().all():  # other files may hold its other cameras
                cameras[tuple(source[_SAME_SOURCE])].append((path, curves))
                continue
        yield _tidy(_claim_ids(curves, path, seen))
    for group in cameras.values():
        for path, curves in reader.merge(group):
            yield _tidy(_claim_ids(curves, path, seen))


@dataclass(frozen=True)
class _Reader:
    bin_seconds: float
    band_kev: Band | None
    columns: Mapping[str, str] | None

    # Rows with no exposure divide by zero on their way to being dropped and counted.
    @np.errstate(all="ignore")
    def __call__(self, path: Path) -> tuple[Path, Curves | str]:
        """The file's curves or, if it must be read in parts, the column that tells them apart."""
        if id_column := chunking_column(path, self.columns):
            return path, id_column
        return path, self._finish(self._native(self._sheet(path)), path)

    @np.errstate(all="ignore")
    def from_table(self, table: pd.DataFrame, path: Path) -> Curves:
        sheet = name_columns(path, map_columns(table, self.columns))
        convert_times(sheet)
        return self._finish(self._native(sheet), sheet.path)

    @np.errstate(all="ignore")
    def merge(self, group: list[tuple[Path, Curves]]) -> list[tuple[Path, Curves]]:
        """One curve from the files of one source, read again so that they share a grid."""
        if len(group) == 1 or _repeats_a_camera([curves for _, curves in group]):
            return group
        with provenance.recording():  # what they drop was counted at the first reading
            native = Curves.concat([self._native(self._sheet(path)) for path, _ in group])
        native.info["curve_id"] = detection_ids(native.info)
        return [(group[0][0], self._finish(native, group[0][0]))]

    def _sheet(self, path: Path) -> Sheet:
        if format_suffix(path) in FITS_SUFFIXES:
            from flarebook.stellar.read.ogip import fits_sheet  # astropy is slow to import

            return fits_sheet(path, self.columns, self.band_kev)
        return qdp_sheet(path) if format_suffix(path) == ".qdp" else table_sheet(path, self.columns)

    def _native(self, sheet: Sheet) -> Curves:
        if is_event_list(sheet):
            sheet = bin_events(sheet, self.bin_seconds, self.band_kev)
        curves = replace(native_curves(sheet), events=sheet.events)
        is_counted = "counts" in sheet or "c" in sheet.units.get("rate", "")
        is_flux = curves.info.reindex(columns=["flux_factor"])["flux_factor"].notna()
        curves.info["unit"] = np.where(is_flux, FLUX, COUNT_RATE if is_counted else UNKNOWN_UNIT)
        curves.info["is_whole_file"] = "curve_id" not in sheet
        if "curve_id" not in sheet:
            curves.info.insert(0, "curve_id", _stem(sheet.path))
        return curves

    def _finish(self, native: Curves, path: Path) -> Curves:
        curves = finish(native, self.bin_seconds)
        if len(curves) == len(native):
            curves = replace(curves, events=native.events)
        longest = curves.n_bins.argmax()
        limits.check_bins(curves.n_bins[longest], curves.info["curve_id"][longest], path)
        widths = curves.info["bin_seconds"] ** 2
        numbers = (
            widths,
            curves.time,
            curves.exposure**2,
            curves.rate**2,
            curves.error**2,
            curves.error**-2.0,
        )
        if not all(np.isfinite(column).all() for column in numbers):
            cause = "some of its numbers are too large or too small to compute with"
            raise InputError(path, cause, "Look for a damaged row")
        return curves


def _repeats_a_camera(parts: Sequence[Curves]) -> bool:
    """Two files of one camera and one time are two versions of a curve, not two cameras."""
    spans = sorted(
        (part.info["camera"][0], part.time[0], part.time[-1]) for part in parts if len(part.time)
    )
    return any(a[0] == b[0] and b[1] < a[2] for a, b in pairwise(spans))


def _stem(path: Path) -> str:
    name = path.name[:-3] if path.suffix.lower() == ".gz" else path.name
    return Path(name).stem


def curve_names(files: Sequence[Path]) -> dict[Path, str]:
    """Each file's name less its extension, or its relative path where names collide."""
    uses = Counter(map(_stem, files))
    clashing = [file.absolute().parent for file in files if uses[_stem(file)] > 1]
    root = Path(os.path.commonpath(clashing)) if clashing else Path()
    names = [
        _stem(file) if uses[_stem(file)] == 1 else file.absolute().relative_to(root).as_posix()
        for file in files
    ]
    return dict(zip(files, plain_ids(pd.Series(names, dtype="str")), strict=True))


def _claim_ids(curves: Curves, path: Path, seen: dict[str, Path]) -> Curves:
    ids = curves.info["curve_id"].tolist()
    if (taken := next((name for name in ids if name in seen), None)) is not None:
        cause = f"curve {taken} is also in {seen[taken].name}"
        raise InputError(path, cause, "Keep a curve's rows in one table, and give each its own id")
    seen.update(dict.fromkeys(ids, path))
    return curves


def _tidy(curves: Curves) -> Curves:
    info = curves.info.drop(columns=_READERS_OWN, errors="ignore")
    info["flags"] = info.get("flags", "")
    return replace(curves, info=join_sources(info, None))
