"""The public functions: from light curves to their features, their scores and their flares."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity
from flarebook.io.files import Tables, TableSource
from flarebook.io.flags import with_flag
from flarebook.run.errors import ConfigError
from flarebook.run.provenance import reported, rows_left_out
from flarebook.stellar import pipeline
from flarebook.stellar.listing.rows import reader_flags
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY, FlareModel
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.pipeline import by_batch, chosen_model
from flarebook.stellar.read.raw import Band
from flarebook.stellar.read.reading import Reading
from flarebook.stellar.spectra.bands import in_bands, parsed_bands


@checks_types
def features(
    paths: Tables,
    *,
    bin_seconds: float | Quantity = 500,
    band_kev: Band | Quantity | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    background: TableSource | None = None,
    gti: TableSource | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """Measure light curves: the paper's 108 features, and the quantities of the deciding excess.

    Args:
        paths: Files, globs or folders; or tables, time series, data frames or Stingray objects.
        bin_seconds: The bin width of the paper's features, in seconds or as a quantity. Finer
            curves and event lists are rebinned to it. The search for flares does not depend on it.
        band_kev: The lowest and highest energy of the photons to take from event lists, in keV or
            as quantities. Default: the instrument's usual band.
        columns: Your table's name for each of Flarebook's columns, as `{"rate": "net_rate"}`.
        sources: Tables of other facts, joined on `curve_id`. Their positions cut event lists.
        region: A region file that cuts event lists to their sources.
        background: The background's curve or events, for one source. It is scaled by `BACKSCAL`.
            Among several files, pairs such as `a_src.lc` and `a_bkg.lc` are found by their names.
        gti: A file or table of `START` and `STOP`: the good times to keep.
        strict: Stop at a file that cannot be read, and do not skip it.

    Returns:
        One row a curve. One that cannot be measured has no values, and `flags` says why. The
        deciding excess is the one that the default model finds most probable.

    >>> import flarebook, pandas as pd
    >>> counts = [9, 11, 10, 8, 95, 60, 35, 22, 14, 12, 9, 10, 11, 9, 10]
    >>> curve = pd.DataFrame({"time": range(0, 7500, 500), "counts": counts, "exposure": 500})
    >>> flarebook.features(curve)[["N_BINS", "variable"]].values.tolist()
    [[15.0, True]]
    """
    reading = Reading(bin_seconds, band_kev, columns, sources, region, background, gti)
    tables, left_out = by_batch(reading.batches(paths), None, _features, "Measuring curves")
    return reported(pd.concat(tables, ignore_index=True), left_out, strict=strict)


@checks_types
def score(
    paths: Tables,
    model: FlareModel | Path | str | None = None,
    *,
    threshold: float = CANDIDATE_PROBABILITY,
    bin_seconds: float | Quantity = 500,
    band_kev: Band | Quantity | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    background: TableSource | None = None,
    gti: TableSource | None = None,
    edits: Tables = (),
    strict: bool = False,
) -> pd.DataFrame:
    """Give each light curve the probability of its most probable flare.

    Args:
        paths: The light curves, as for `features`.
        model: A built site's folder, or its model file. The default learned from real flares
            of public surveys, flares injected into real curves, and simulations.
        threshold: The probability above which an excess is a flare, and its curve a candidate.
        bin_seconds: As for `features`. The default model's answer does not depend on it.
        band_kev: As for `features`.
        columns: As for `features`.
        sources: As for `features`.
        region: As for `features`.
        background: As for `features`.
        gti: As for `features`.
        edits: As for `flares`. They decide `candidate`, and the probability stays the model's.
        strict: As for `features`.

    Returns:
        One row a curve: `variable`, `probability`, `candidate`, `reasons`, `summary` and `flags`.
        A curve that is too short or empty has no probability, and `flags` says why. It also tells
        if a flare coincides with a rise in the background, or in the observation's other sources.

    >>> import flarebook, pandas as pd
    >>> counts = [9, 11, 10, 8, 95, 60, 35, 22, 14, 12, 9, 10, 11, 9, 10]
    >>> curve = pd.DataFrame({"time": range(0, 7500, 500), "counts": counts, "exposure": 500})
    >>> flarebook.score(curve)["candidate"].tolist()
    [True]
    """
    step = partial(pipeline.score_part, threshold=pipeline.checked(threshold))
    chosen = chosen_model(model)
    reading = Reading(bin_seconds, band_kev, columns, sources, region, background, gti, edits)
    parts, left_out = by_batch(reading.batches(paths), chosen, step, "Scoring curves")
    return reported(pipeline.joined(parts), left_out, strict=strict)


@checks_types
def flares(
    paths: Tables,
    *,
    model: FlareModel | Path | str | None = None,
    threshold: float = CANDIDATE_PROBABILITY,
    all: bool = False,
    peaks: bool = False,
    bands: str | Sequence[Band] | None = None,
    bin_seconds: float | Quantity = 500,
    band_kev: Band | Quantity | None = None,
    columns: Mapping[str, str] | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    background: TableSource | None = None,
    gti: TableSource | None = None,
    edits: Tables = (),
    strict: bool = False,
) -> pd.DataFrame:
    """Find the single flares in light curves, at whatever resolution they come.

    Args:
        paths: The light curves, as for `features`.
        model: As for `score`.
        threshold: As for `score`. Every candidate has a flare, and no other curve does.
        all: Give every significant excess too. Those that are not listed as flares have the flag
            `not_candidate`.
        peaks: Give one row for each fitted peak, with its flare's number and probability.
        bands: Energy bands in keV, as `"0.5-2,2-8"` or `[(0.5, 2), (2, 8)]`. The flares that are
            found in `band_kev` get a row for each band, with their `flare_hardness`.
        bin_seconds: As for `features`. The flares do not depend on it.
        band_kev: As for `features`.
        columns: As for `features`.
        sources: As for `features`. A `distance` there gives the flares' luminosity and energy.
        region: As for `features`.
        background: As for `features`.
        gti: As for `features`.
        edits: Tables of `curve_id`, `start`, `stop` and `action`, in the time of `t_start` unless
            a unit or dates say otherwise. `add` makes the interval one flare, in place of any that
            peak in it. `reject` removes those that peak in it. `ignore` makes it bad time.
        strict: As for `features`.

    Returns:
        One row a flare, however many peaks it has: its probability, a `summary` in words, and its
        start, peak, end, amplitude, rise, decay and fluence with their errors. An excess of under
        3 sigmas has no fluence or energy. `flags` marks limits, flares that are cut, and those
        that coincide with a rise in the background or in the observation's other sources.

    >>> import flarebook, pandas as pd
    >>> counts = [9, 11, 10, 8, 95, 60, 35, 22, 14, 12, 9, 10, 11, 9, 10]
    >>> curve = pd.DataFrame({"time": range(0, 7500, 500), "counts": counts, "exposure": 500})
    >>> flarebook.flares(curve)["t_peak"].round(-3).tolist()
    [2000.0]
    """
    if bands is not None and peaks:
        raise ConfigError("--bands", "single peaks are not measured in bands", "Leave out --peaks")
    wanted = None if bands is None else parsed_bands(bands)
    paths = list(paths) if isinstance(paths, Iterator) else paths  # each band reads them again
    step = partial(pipeline.flare_part, threshold=pipeline.checked(threshold), all=all, peaks=peaks)
    chosen = chosen_model(model)
    reading = Reading(bin_seconds, band_kev, columns, sources, region, background, gti, edits)
    parts, left_out = by_batch(reading.batches(paths), chosen, step, "Finding flares")
    unsearched = sum(part.unsearched for part in parts)
    left_out += rows_left_out("curves", pipeline.UNSEARCHED, unsearched)
    table = pipeline.joined(parts)
    if wanted:
        table, omitted = in_bands(
            table, wanted, lambda band: reading._replace(band_kev=band).whole(paths)[0]
        )
        left_out += omitted
    return reported(table, left_out, strict=strict)


def _features(batch: pipeline.Batch) -> pd.DataFrame:
    curves, table = batch.curves, pipeline.feature_table(batch)
    unit = curves.info.reindex(columns=["unit"], fill_value="")["unit"]
    flags = with_flag(reader_flags(curves), why_unmeasured(curves))
    return table.assign(
        unit=unit, flags=with_flag(flags, "fit_unconverged", table["unconverged_fits"] > 0)
    )
