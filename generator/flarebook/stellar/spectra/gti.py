"""The function behind `flarebook gti`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity
from flarebook.io.files import Tables, TableSource
from flarebook.io.writing import write_whole
from flarebook.run.arrays import Floats
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.provenance import reported, rows_left_out
from flarebook.stellar import pipeline
from flarebook.stellar.curves import DAY
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY, FlareModel
from flarebook.stellar.pipeline import by_batch, chosen_model
from flarebook.stellar.read import good_times
from flarebook.stellar.read.raw import Band
from flarebook.stellar.read.reading import Reading
from flarebook.stellar.spectra.declarations import GTI_COLUMNS
from flarebook.stellar.spectra.gti_files import CREATOR, GtiWriter, curve_keywords

# Other characters mean something in a path, or in the filters of SAS, CIAO and CFITSIO.
_UNSAFE = re.compile(r"[^\w.-]|^[.-]")
_OF_ONE_FLARE = re.compile(r"(.+)\.flare\d+(?:\.rise|\.decay)?\.gti")
_LONGEST_NAME = 200


class _Phase(NamedTuple):
    """The content of one good-time file."""

    name: str
    flare_number: int | None
    intervals: Floats

    @property
    def ending(self) -> str:
        if self.flare_number is None:
            return f".{self.name}.gti"
        return f".flare{self.flare_number}.{self.name}.gti".replace(".whole", "")


class _CurveTimes(NamedTuple):
    curve_id: str
    keywords: dict[str, Any]
    phases: list[_Phase]


@checks_types
def gti(
    paths: Tables,
    out: Path | str | None = None,
    *,
    model: FlareModel | Path | str | None = None,
    threshold: float = CANDIDATE_PROBABILITY,
    bin_seconds: float | Quantity = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    background: TableSource | None = None,
    gti: TableSource | None = None,
    edits: Tables = (),
    strict: bool = False,
) -> pd.DataFrame:
    """Good-time intervals of the flares and of the quiet time, for extracting spectra.

    Each curve gets the FITS files `ID.flares.gti` and `ID.quiet.gti`, and for its first flare
    `ID.flare1.gti`, `ID.flare1.rise.gti` and `ID.flare1.decay.gti`. They hold only time that was
    observed and not ignored.

    Args:
        paths: The light curves, as for `features`.
        out: The folder for the files. Without it, none is written.
        model: As for `score`.
        threshold: As for `score`.
        bin_seconds: As for `features`. The intervals do not depend on it.
        band_kev: As for `features`.
        columns: As for `features`.
        sources: As for `features`. With a `t0` there, the intervals are in mission time.
        region: As for `features`.
        background: As for `features`.
        gti: As for `features`.
        edits: As for `flares`.
        strict: As for `features`.

    Returns:
        One row for each interval of each file: `curve_id`, `flare_number`, `phase`, `gti_start`,
        `gti_stop` and `gti_file`.

    >>> import flarebook, pandas as pd
    >>> counts = [9, 11, 10, 8, 95, 60, 35, 22, 14, 12, 9, 10, 11, 9, 10]
    >>> curve = pd.DataFrame({"time": range(0, 7500, 500), "counts": counts, "exposure": 500})
    >>> flarebook.gti(curve, "times")["gti_file"].unique().tolist()[:3]
    ['table.flares.gti', 'table.quiet.gti', 'table.flare1.gti']
    """
    if out is not None and Path(out).is_file():
        raise ConfigError(out, "it is a file", "Give a folder for the good-time files")
    step = partial(_times_of_batch, threshold=pipeline.checked(threshold))
    reading = Reading(bin_seconds, band_kev, columns, sources, region, background, gti, edits)
    parts, left_out = by_batch(reading.batches(paths), chosen_model(model), step, "Finding flares")
    curves = [times for part in parts for times in part if times is not None]
    unsearched = sum(map(len, parts)) - len(curves)
    left_out += rows_left_out("curves", pipeline.UNSEARCHED, unsearched)
    named = dict(zip(_file_stems([each.curve_id for each in curves]), curves, strict=True))
    table = reported(_as_table(named), left_out, strict=strict)
    if out is not None:
        _write(named, Path(out))
    return table


def _times_of_batch(batch: pipeline.Batch, threshold: float) -> list[_CurveTimes | None]:
    flares = batch.listed(threshold)
    moments, of_curve = flares[["t_start", "t_peak", "t_end"]], flares.groupby("curve").indices
    times: list[_CurveTimes | None] = [None] * len(batch.curves)
    for index in np.flatnonzero(batch.found.curves["unmeasured"] == "").tolist():
        info = batch.curves.info.iloc[index].dropna()
        # An event list counts from the mission's zero, and a table may count from its own `t0`.
        t0 = info.get("t0", 0.0) if "mjd_zero" in info else 0.0
        own = moments.to_numpy()[of_curve.get(index, [])] + t0
        phases = list(_phases(good_times.observed(batch.curves, index) + t0, own))
        mjd_zero = round(info.get("mjd_zero", np.nan) - t0 / DAY, 11)
        times[index] = _CurveTimes(info["curve_id"], curve_keywords(dict(info), mjd_zero), phases)
    return times


def _phases(observed: Floats, moments: Floats) -> Iterator[_Phase]:
    """The files of one curve. `observed` has its good times, and `moments` has a row with the
    start, peak and end of each flare."""
    flaring = good_times.union([moments[:, ::2]])
    yield _Phase("flares", None, good_times.intersection(observed, flaring))
    yield _Phase("quiet", None, good_times.without(observed, flaring))
    for number, (start, peak, end) in enumerate(moments.tolist(), 1):
        for name, span in (
            ("whole", (start, end)),
            ("rise", (start, peak)),
            ("decay", (peak, end)),
        ):
            yield _Phase(name, number, good_times.intersection(observed, np.array([span])))


def _file_stems(ids: list[str]) -> list[str]:
    stems = [_UNSAFE.sub("_", curve_id)[:_LONGEST_NAME] for curve_id in ids]
    uses = Counter(stem.casefold() for stem in stems)  # as Windows and macOS compare names
    if alike := [name for name, stem in zip(ids, stems, strict=True) if uses[stem.casefold()] > 1]:
        cause = f"curve {alike[0]} would share the names of its files with another"
        raise InputError("curves", cause, "Give them ids that differ in a letter or a digit")
    return stems


def _as_table(named: dict[str, _CurveTimes]) -> pd.DataFrame:
    rows = [
        (curve.curve_id, phase.flare_number, phase.name, *interval, stem + phase.ending)
        for stem, curve in named.items()
        for phase in curve.phases
        for interval in phase.intervals.tolist()
    ]
    table = pd.DataFrame(rows, columns=["curve_id", "flare_number", *GTI_COLUMNS])
    return table.astype({"flare_number": "Int64"})


def _write(named: dict[str, _CurveTimes], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Remove the files of single flares that an earlier run wrote. That run may have listed more
    # flares, and their files would look current.
    for path in list(folder.iterdir()):
        name = _OF_ONE_FLARE.fullmatch(path.name)
        if name and name[1] in named and CREATOR.encode() in path.read_bytes():
            path.unlink()
    for stem, curve in named.items():
        writer = GtiWriter(curve.keywords)
        for phase in curve.phases:
            write_whole(folder / (stem + phase.ending), writer.content(phase.intervals))
