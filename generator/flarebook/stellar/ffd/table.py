"""The function behind `flarebook ffd`."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity
from flarebook.io.files import Tables, TableSource
from flarebook.run.errors import ConfigError
from flarebook.run.provenance import reported, rows_left_out, summed
from flarebook.stellar.curves import Curves
from flarebook.stellar.ffd.description import in_words
from flarebook.stellar.ffd.distribution import distribution
from flarebook.stellar.ffd.sizes import Size, choose_size, size_scale
from flarebook.stellar.listing.curve_facts import summarise
from flarebook.stellar.listing.energetics import band_facts
from flarebook.stellar.match import MATCH_ARCSEC, objects
from flarebook.stellar.model.classifier import CANDIDATE_PROBABILITY, FlareModel
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.resolution import finest
from flarebook.stellar.pipeline import chosen_model, find_flares
from flarebook.stellar.read.raw import Band
from flarebook.stellar.read.reading import Reading

FEWEST_INJECTIONS = 100
_MOST_INJECTIONS = 1_000_000


@checks_types
def ffd(
    paths: Tables,
    *,
    size: Size | None = None,
    by: str | None = None,
    sources: Tables = (),
    region: Path | str | None = None,
    background: TableSource | None = None,
    gti: TableSource | None = None,
    edits: Tables = (),
    model: FlareModel | Path | str | None = None,
    threshold: float = CANDIDATE_PROBABILITY,
    injections: int | None = None,
    seed: int = 0,
    bin_seconds: float | Quantity = 500,
    band_kev: Band | None = None,
    columns: Mapping[str, str] | None = None,
    strict: bool = False,
) -> pd.DataFrame:
    """The flare frequency distribution: one row for each step of energy or fluence.

    Each row has the rate of flares above that size, for each day that one source is watched: as
    observed, corrected by injecting flares into these curves and searching them again, and by
    the power law of greatest likelihood. `index` is that law's, with its 95% interval. A sample
    without flares has one row, with a size and the `rate_limit` above it. The time watched is
    exposure, counted once for each object. `attrs["description"]` has the result in words.

    Args:
        paths: The light curves of one source or of a sample, as for `flares`.
        size: `energy` or `fluence`. By default energy, if the curves and `sources` allow it.
        by: A column of `sources`, or `curve_id`: one distribution for each of its values.
        sources: Tables joined on `curve_id`, with `distance` (pc) and `flux_factor`.
        region: A region file that cuts event lists.
        background: As for `features`.
        gti: As for `features`.
        edits: As for `flares`. Ignored time does not count as watched.
        model: A built site or its model file, in place of the shipped model.
        threshold: The probability above which an excess is a flare.
        injections: How many flares to inject. By default 600 to 3,000, as the sample needs.
        seed: The seed of the injections.
        bin_seconds: The bin that finer curves are joined to for the paper's features.
        band_kev: The energies of the photons to take from event lists.
        columns: Flarebook's name for a column, to its name in the files.
        strict: Stop at a file that cannot be read.

    >>> import flarebook
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(1)
    >>> time = np.arange(0, 1e6, 500)
    >>> since = time[:, None] - rng.uniform(0, 1e6, 40)
    >>> fluence = 100 / rng.random(40)  # a simulated power law of index 2
    >>> flares = np.exp(-abs(since) / np.where(since < 0, 250, 1000)) @ (fluence / 1250)
    >>> curve = pd.DataFrame({"time": time, "counts": rng.poisson(500 * (0.02 + flares))})
    >>> fit = flarebook.ffd(curve, injections=200).iloc[0]
    >>> bool(fit["index_low"] < 2 < fit["index_high"])
    True
    """
    if size not in (None, "energy", "fluence"):
        raise ConfigError("size", f"flares have no size called {size}", "Give energy or fluence")
    if injections is not None and not FEWEST_INJECTIONS <= injections <= _MOST_INJECTIONS:
        cure = f"Give {FEWEST_INJECTIONS} to {_MOST_INJECTIONS:,}"
        raise ConfigError("injections", f"{injections:,} are out of range", cure)
    chosen = chosen_model(model)
    reading = Reading(bin_seconds, band_kev, columns, sources, region, background, gti, edits)
    curves, left_out = reading.whole(paths)
    names = _sample_names(curves, by)
    left_out += rows_left_out("curves", f"it has no `{by}`", names.isna().sum())
    summary = summarise(curves)
    is_copy = summary.assign(sample=names).duplicated(["sample", "checksum"])
    is_copy &= summary["checksum"].notna()
    left_out += rows_left_out("curves", "an earlier curve has the same bins", is_copy.sum())
    listing = curves.info.assign(**summary, unmeasured=why_unmeasured(finest(curves)))
    named = listing.reindex(columns=["ra", "dec", "object", "obs_id", "src_num"])
    listing["object_number"] = objects(named, MATCH_ARCSEC)
    listing = listing[names.notna() & ~is_copy]
    size, why_fluence = choose_size(listing, size)
    flares = find_flares(curves, chosen, threshold)
    tables, sentences, used = [], [], []
    for name, rows in listing.groupby(names):
        scale = size_scale(rows, size)
        used.append(rows[scale.per_fluence.notna()])
        table, _, omitted = distribution(
            rows,
            curves.take,
            flares,
            scale,
            model=chosen,
            threshold=threshold,
            seed=seed,
            injections=injections,
        )
        sentences.append(f"{name}: {in_words(table)}" if by else in_words(table))
        if by:
            table.insert(0, "sample", name)
        tables.append(table)
        left_out += scale.left_out + omitted
    result = pd.concat(tables, ignore_index=True)
    result.attrs["description"] = "\n".join([*sentences, why_fluence]).strip()
    result.attrs["facts"] = band_facts(pd.concat(used))
    return reported(result, summed(left_out), strict=strict)


def _sample_names(curves: Curves, by: str | None) -> pd.Series:
    if by is None:
        return pd.Series("", curves.info.index)
    names = curves.info.get(by.lower(), curves.info.get(by))
    if names is None or names.isna().all():
        raise ConfigError("by", f"no curve has a `{by}`", "Name a column of the sources table")
    return names.astype("str")
