"""The archive: every curve, or every row of a ready table, measured and labelled."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import find_files
from flarebook.io.tables import TABLE_SUFFIXES
from flarebook.learn.scores import ratio
from flarebook.run import provenance
from flarebook.run.arrays import Floats
from flarebook.run.cache import cached, cached_map, lasting_batches
from flarebook.run.errors import InputError
from flarebook.run.progress import stage
from flarebook.stellar.classifier import FEATURE_COLUMNS, MODEL_FEATURES
from flarebook.stellar.curves import Curves
from flarebook.stellar.features.declarations import MIN_BINS, VARIABLE_SIGMA
from flarebook.stellar.features.measure import why_unmeasured
from flarebook.stellar.flares.background import flag_coincidences
from flarebook.stellar.flares.find import find_flares
from flarebook.stellar.read.load import CURVE_SUFFIXES, curve_names, read_curves
from flarebook.stellar.read.ready import read_feature_table
from flarebook.stellar.read.sources import join_sources, read_labels, read_sources
from flarebook.stellar.score import all_features
from flarebook.stellar.settings import StellarSettings

_BATCH = 500
_NEEDED_TO_MEASURE = ["curve_id", "bin_seconds", "flags", "mjd_zero", "distance", "flux_factor"]


@dataclass(frozen=True)
class Archive:
    """All tables but `flares` are indexed by the row of the catalog."""

    info: pd.DataFrame
    """Every row: `curve_id`, `flags`, and whatever else is known."""
    features: pd.DataFrame
    """The rows that could be measured."""
    brightness: pd.Series
    """Of every row: mean counts in a bin, or a ready table's mean flux."""
    unmeasured: pd.Series
    """For every row, the flag that says why it has no features, or ""."""
    labels: pd.Series
    """The rows that are labelled."""
    curves: Curves | None = None
    flares: pd.DataFrame | None = None


def load_archive(settings: StellarSettings) -> Archive:
    archive = _from_curves(settings) if settings.curves else _from_table(settings)
    labels = archive.labels
    if settings.labels:
        given = read_labels(settings.labels, settings.columns)
        rows = pd.Index(archive.info["curve_id"]).get_indexer(given.index)
        provenance.dropped("labels", "no curve has this curve_id", np.sum(rows < 0))
        labels = given.set_axis(rows)[rows >= 0].combine_first(labels).astype(bool).sort_index()
    usable = labels[labels.index.isin(archive.features.index)]
    provenance.dropped("labels", "the curve could not be measured", len(labels) - len(usable))
    if (settings.labels or len(labels)) and usable.nunique() < 2:
        cause = f"of the {len(usable):,} labelled curves that were measured, "
        cause += "all are flares" if usable.any() else "no curve is a flare"
        cure = "Label both flares and other curves, under the catalog's `curve_id`"
        raise InputError("stellar.labels", cause, cure)
    return replace(archive, labels=labels)


def mean_counts(curves: Curves) -> Floats:
    """Counts in a bin; where they are not known, those that would give the same errors."""

    def mean(values: Floats) -> Floats:
        return np.bincount(curves.owner, values, len(curves)) / np.maximum(curves.n_bins, 1)

    counts = mean(curves.counts)
    implied = ratio(np.maximum(mean(curves.rate), 0) ** 2, mean(curves.error**2))
    return np.where(np.isnan(counts), implied, counts)


def _from_curves(settings: StellarSettings) -> Archive:
    with stage("Reading light curves"):
        names = curve_names(find_files(settings.curves, CURVE_SUFFIXES))
        sources = find_files(settings.sources, TABLE_SUFFIXES)
        options = settings.model_dump(include={"bin_seconds", "band_kev", "columns"})
        curves = cached(_read, names, sources, options)
    with stage("Measuring light curves"):
        unmeasured = pd.Series(why_unmeasured(curves))
        rows = np.flatnonzero(unmeasured == "")
        if not len(rows):
            cause = f"none of its {len(curves):,} curves can be measured ({unmeasured.mode()[0]})"
            cure = f"Give curves of {MIN_BINS} or more bins, with counts, and with times in seconds"
            raise InputError("stellar.curves", cause, cure)
        # Without the other columns, a change to the sources table measures nothing again.
        bare = replace(curves, info=curves.info.filter(_NEEDED_TO_MEASURE))
        ids = curves.info["curve_id"]
        parts = [rows[part] for part in lasting_batches(ids.iloc[rows], _BATCH)]
        batches = map(bare.take, parts)
        measured = list(cached_map(_measure, batches, "Measuring curves", threads=True))
        features = pd.concat([features for features, _ in measured])
        features = features.set_axis(np.concatenate(parts)).sort_index()
        flares = pd.concat([flares for _, flares in measured]).sort_values(
            "curve_id", key=pd.Index(ids).get_indexer, kind="stable", ignore_index=True
        )
        flares = flag_coincidences(curves, flares)
    brightness, no_labels = pd.Series(mean_counts(curves)), pd.Series([], dtype=bool)
    return Archive(curves.info, features, brightness, unmeasured, no_labels, curves, flares)


def _read(names: dict[Path, str], sources: list[Path], options: dict) -> Curves:
    """It takes the names as well as the files because they, too, belong in the cache's key."""
    return read_curves(list(names), sources=sources, **options)


def _measure(curves: Curves) -> tuple[pd.DataFrame, pd.DataFrame]:
    return all_features(curves), find_flares(curves)


def _from_table(settings: StellarSettings) -> Archive:
    with stage("Reading the feature table"):
        table = read_feature_table(settings.features, FEATURE_COLUMNS, settings.columns)
    features = table.filter(["curve_id", *FEATURE_COLUMNS])
    if "variable" not in features:
        features["variable"] = table.get("CON_NSIGMA", np.nan) >= VARIABLE_SIGMA
    is_empty = features.filter(MODEL_FEATURES).isna().all(axis=1)
    # What an earlier run concluded is worked out afresh.
    info = table.drop(columns=[*FEATURE_COLUMNS, "label", "flags"], errors="ignore")
    info = info.rename(columns={"mjd_start": "mjd_zero"})
    sources = read_sources(settings.sources, settings.columns) if settings.sources else None
    known = table.reindex(columns=["ave", "flux_unit", "label"])
    return Archive(
        join_sources(info, sources).assign(flags=""),
        features[~is_empty].assign(variable=features["variable"].fillna(False).astype(bool)),
        known["ave"].fillna(known["flux_unit"]),
        pd.Series(np.where(is_empty, "no_data", "")),
        known["label"].dropna().astype(bool),
    )
