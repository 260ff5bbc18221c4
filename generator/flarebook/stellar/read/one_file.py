"""From one file or object to its curves, whatever its format."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from flarebook.io.files import TableSource, origin
from flarebook.io.tables import MAP_COLUMNS, Table, reading
from flarebook.run.errors import InputError
from flarebook.run.provenance import file_skipped
from flarebook.stellar.read import backgrounds, limits, optical
from flarebook.stellar.read.binned import binned_curves
from flarebook.stellar.read.brightness import convert_brightness
from flarebook.stellar.read.events import event_curves, is_event_list
from flarebook.stellar.read.formats import Given, format_of
from flarebook.stellar.read.keywords import stated_facts
from flarebook.stellar.read.parts import Part, unmeasured
from flarebook.stellar.read.raw import Options, RawCurves, detection_ids
from flarebook.stellar.read.times import convert_times

_COULD_NAME_CURVES = re.compile(
    r"(?:(?:source|src|object|obj|target|star|curve|lc)_?)?(?:id|name)?|designation|main_id"
)


# Rows without exposure cause divisions by zero before they are left out.
@np.errstate(all="ignore")
def read_parts(
    source: TableSource, name: str, options: Options, background: TableSource | None = None
) -> list[Part]:
    """A curve that its table does not name is `name`, or `name/2` in a file's second table."""
    tables = _raw_curves(source, options)
    names = [name] if len(tables) == 1 else [f"{name}/{n + 1}" for n in range(len(tables))]
    parts = [part for pair in zip(tables, names, strict=True) for part in parts_of(*pair, options)]
    if background is None or not any(len(part.bins["time"]) for part in parts):
        return parts
    try:
        return [_with_background(parts, tables[0], background, options)]
    except InputError as error:
        if options.needs_background:
            raise
        # The background was only paired by its file name, so the source is read without it.
        reason = f"not used as the background of {name}: {error.cause}. {error.cure}"
        parts[0].left_out += file_skipped(origin(background), reason)
        return parts


def _raw_curves(source: TableSource, options: Options) -> list[RawCurves]:
    given = Given(source)
    format = format_of(given)
    with reading(origin(source), format.name):
        return list(format.read(given, options))


def _with_background(
    parts: list[Part], raw: RawCurves, background: TableSource, options: Options
) -> Part:
    options = replace(options, region=None, positions=None, is_background=True)
    tables = _raw_curves(background, options)
    around = [part for table in tables for part in parts_of(table, "background", options)]
    if sum(map(len, [*parts, *around])) > 2:
        cause = "it or the file of its source holds several curves"
        raise InputError(origin(background), cause, "Give each curve a column `background`")
    ratio, is_net = backgrounds.area_ratio(raw, tables[0]), backgrounds.is_subtracted(raw)
    return backgrounds.with_background(parts[0], around[0], ratio, is_net=is_net)


@np.errstate(all="ignore")
def parts_of(raw: RawCurves, name: str, options: Options) -> list[Part]:
    """Convert the times and units of a table, and make its curves from its bins or photons."""
    with reading(raw.source, "a light curve"):  # a keyword may be no number
        mission = optical.apply_mission_rules(raw, options)
        raw.facts = stated_facts(raw.table.keywords) | raw.facts
        convert_times(raw)
        if mission is not None:
            optical.count_from_epoch(raw, mission)
    if "object" in raw.facts and not isinstance(raw.source, Path):
        name = raw.facts["object"] + name.removeprefix("table")
    if "curve_id" not in raw.table:
        _find_ids(raw.table)
    if "model_curve" in raw.flags:
        raw.leave_out("a Gregory-Loredo model is no measurement: give the events", len(raw.table))
        info = {"curve_id": name, "bin_seconds": options.bin_seconds, "flags": "model_curve"}
        parts = [unmeasured(raw.source, raw.facts | info)]
    elif is_event_list(raw):
        parts = event_curves(raw, options, name)
    else:
        convert_brightness(raw)
        parts = [binned_curves(raw)]
        parts[0].info.setdefault("curve_id", name)
    for part in parts:
        limits.check(part, options.bin_seconds)
    parts[0].left_out = raw.left_out
    return parts


def _find_ids(table: Table) -> None:
    """Look for ids under other names. Otherwise several sources would be read as one long curve."""
    if "src_num" in table:
        ids = Table(
            table.source, {n: table.columns[n] for n in ("obs_id", "src_num") if n in table}
        )
        if len(ids.frame.drop_duplicates()) > 1:
            table.columns["curve_id"] = detection_ids(ids.frame)
            return
    for name in filter(_COULD_NAME_CURVES.fullmatch, table.columns):
        if 1 < (count := table.series(name).nunique()) <= len(table) / 2:
            cause = f"there is no `curve_id`, but `{name}` could name {count:,} curves"
            cure = f"Map curve_id={name} {MAP_COLUMNS}; if this is one curve, delete that column"
            raise InputError(table.source, cause, cure)
