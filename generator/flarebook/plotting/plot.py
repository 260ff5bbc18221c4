"""The function behind `flarebook plot`."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity
from flarebook.io.files import Tables, TableSource, find_tables, origin
from flarebook.io.tables import read_table
from flarebook.plotting.curves import CurveFigures
from flarebook.plotting.figures import Panel, write_panels
from flarebook.plotting.frequency import draw_frequency
from flarebook.run.errors import InputError
from flarebook.run.progress import track
from flarebook.run.provenance import LeftOut, announce, rows_left_out
from flarebook.stellar import pipeline
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY, FlareModel
from flarebook.stellar.pipeline import chosen_model
from flarebook.stellar.read.raw import Band
from flarebook.stellar.read.reading import Reading
from flarebook.stellar.search.drawing import checked_width

_OF_A_DISTRIBUTION = {"flares_above", "observed_rate", "corrected_rate", "fitted_rate"}
# A larger file cannot be a result of `ffd`, so it is not read to check that.
_LARGEST_DISTRIBUTION_BYTES = 5_000_000
_READING_BIN_SECONDS = 500


@checks_types
def plot(
    paths: Tables,
    out: Path | str,
    *,
    model: FlareModel | Path | str | None = None,
    threshold: float = CANDIDATE_PROBABILITY,
    bin_seconds: float | Quantity | None = None,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    background: TableSource | None = None,
    gti: TableSource | None = None,
    edits: Tables = (),
    strict: bool = False,
) -> Path:
    """Draw each curve, and each of its flares with its fit and residuals, for a journal's column.

    Args:
        paths: The light curves, as for `flares`. Or one result of `ffd`, as a table or as its
            file: then each sample's frequency distribution is drawn.
        out: A `.pdf` has a page for each figure. An `.svg` or a `.png` holds up to 50, one below
            the other.
        model: As for `score`.
        threshold: As for `score`.
        bin_seconds: The width of the bins drawn. Default: one that suits each figure.
        band_kev: As for `features`.
        columns: As for `features`.
        sources: As for `features`.
        region: As for `features`.
        background: As for `features`.
        gti: As for `features`.
        edits: As for `flares`.
        strict: As for `features`.

    >>> import flarebook, pandas as pd
    >>> counts = [9, 11, 10, 8, 95, 60, 35, 22, 14, 12, 9, 10, 11, 9, 10]
    >>> curve = pd.DataFrame({"time": range(0, 7500, 500), "counts": counts, "exposure": 500})
    >>> flarebook.plot(curve, "flares.pdf").name
    'flares.pdf'
    """
    paths = list(paths) if isinstance(paths, Iterator) else paths
    given, width = find_tables(paths), checked_width(bin_seconds)
    if (distribution := _distribution_in(given)) is not None:
        panels = _distribution_panels(distribution)
    else:
        reading = Reading(
            _READING_BIN_SECONDS, band_kev, columns, sources, region, background, gti, edits
        )
        verdict = chosen_model(model), pipeline.checked(threshold)
        panels = _curve_panels(paths, reading, *verdict, width, strict=strict)
    write_panels(track(panels, "Drawing figures"), Path(out))
    return Path(out)


def _curve_panels(
    paths: Tables,
    reading: Reading,
    model: FlareModel,
    threshold: float,
    width: float | None,
    *,
    strict: bool,
) -> Iterator[Panel]:
    left_out: LeftOut = []
    drawn = 0
    for read, omitted in reading.batches(paths):
        left_out += omitted + rows_left_out("curves", "it has no bins", np.sum(read.n_bins == 0))
        for curves in read.take(np.flatnonzero(read.n_bins)).batches(pipeline.BATCH_CURVES):
            batch = pipeline.classified_batch(curves, model)
            tables = [pipeline.flare_part(batch, threshold, peaks=it).table for it in (False, True)]
            for row, name in enumerate(curves.info["curve_id"]):
                flares, peaks = (table[table["curve_id"] == name] for table in tables)
                figures = CurveFigures(curves.take([row]), flares, peaks, width)
                yield figures.draw_curve
                yield from (partial(figures.draw_flare, number=n) for n in flares["flare_number"])
            drawn += len(curves)
    announce(left_out, strict=strict)
    if not drawn:
        raise InputError("paths", "no curve has any bins to draw", "Check the files")


def _distribution_in(given: list[Tables]) -> pd.DataFrame | None:
    """If the only input is a table that `ffd` wrote, return it. Otherwise return None."""
    if len(given) != 1:
        return None
    [source] = given
    if isinstance(source, Path) and source.stat().st_size > _LARGEST_DISTRIBUTION_BYTES:
        return None
    try:
        table = read_table(source, text=["sample", "unit"])
    except InputError:  # the readers of curves know more formats, and say what is wrong
        return None
    if not set(table) >= _OF_A_DISTRIBUTION:
        return None
    if table.filter(["energy", "fluence"]).isna().all(axis=None):
        raise InputError(origin(source), "it has no rate and no limit", "Give `ffd` more curves")
    return table.fillna({"unit": ""})


def _distribution_panels(table: pd.DataFrame) -> Iterator[Panel]:
    names = table.reindex(columns=["sample"])["sample"].astype("str").fillna("")
    for name, rows in table.groupby(names, sort=False):
        yield partial(draw_frequency, rows=rows, name=str(name))
