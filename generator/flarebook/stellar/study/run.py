"""The stellar study, step by step."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from flarebook.learn.embedding import FEWEST_POINTS
from flarebook.run import disk
from flarebook.run.arrays import Ints
from flarebook.run.cache import cached
from flarebook.run.progress import stage
from flarebook.stellar import match
from flarebook.stellar.model import paper
from flarebook.stellar.read.stars import load_stars
from flarebook.stellar.results import StellarResults
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import catalog as catalogs
from flarebook.stellar.study import (
    completeness,
    demographics,
    distributions,
    frequency,
    overview,
    review,
    shift,
)
from flarebook.stellar.study.archive import Archive, load_archive
from flarebook.stellar.study.comparison import compare
from flarebook.stellar.study.flare_review import flare_review
from flarebook.stellar.study.flares import flare_tables
from flarebook.stellar.study.sample import Sample, labelled_sample, simulated_sample
from flarebook.stellar.study.scoring import Scored, score_archive

Tables = dict[str, Any]
# Selecting rows copies them, so a step gets only the columns that it needs.
_PLACE, _CLASS = ["ra", "dec", "mjd_start"], ["variable", "candidate"]


@dataclass(frozen=True)
class _Effort:
    """The sizes of the simulations. A small archive gets small ones, so that it builds quickly."""

    largest_archive: float
    simulated_curves: int
    injections_per_cell: int


_EFFORTS = (_Effort(500, 1000, 10), _Effort(10_000, 4000, 20), _Effort(np.inf, 12_000, 50))

_NO_CURVES = "A ready feature table has no light curves."
_WHY_OMITTED = {
    ("curves", "flares", "peaks"): _NO_CURVES,
    ("histograms",): "The feature table does not give the number of bins.",
    ("brightness", "brightness_test"): "Nothing tells bright curves from faint ones.",
    ("matching",): "Matching needs a table of stars, and curves with positions.",
    ("embedding",): f"A map needs at least {FEWEST_POINTS} scored curves.",
    ("example",): "An example needs a candidate with a light curve.",
    ("frequencies",): (
        f"A frequency distribution needs {frequency.FEWEST_FLARES} flares in one input."
    ),
    ("distributions",): "Too few curves vary to compare their distributions.",
    ("cut_false_alarms",): "The simple cut raises no false alarm on this sample.",
    ("reviewed", "disagreements"): "No curve is labelled.",
    ("flare_review",): "A precision and recall of single flares needs reviewed light curves.",
    ("completeness",): (
        f"Injection needs {completeness.FEWEST_HOSTS} light curves of similar brightness "
        "that have counts and are not candidates."
    ),
    ("latitude", "latitude_test"): (
        f"A test of Galactic latitude needs {demographics.FEWEST_CANDIDATES} candidates with "
        f"positions, in an archive that covers {demographics.FEWEST_FIELDS} separate fields of "
        "the sky."
    ),
    ("shift", "shift_test"): (
        f"A check for shift needs {shift.FEWEST_COMPARED} variable objects without a label, "
        "and as many in the sample."
    ),
}


def run_study(settings: StellarSettings, *, seed: int, simulated: bool) -> StellarResults:
    """Read, measure and score the archive, then compare and explain the methods."""
    known_stars, left_out = load_stars(settings.stars) if settings.stars else (None, [])
    archive = load_archive(settings)
    effort = next(each for each in _EFFORTS if len(archive.info) <= each.largest_archive)

    with stage("Scoring light curves"):
        catalog = catalogs.describe(archive)
        if known_stars is not None:
            catalog = catalog.join(
                match.nearest_stars(catalog[_PLACE], known_stars, settings.match_arcsec)
            )
        stars = match.objects(catalog.join(archive.info.filter(["object"])), settings.match_arcsec)
        scored = score_archive(
            archive.features, archive.verdicts, stars, seed, archive.excesses, settings.threshold
        )
        archive = replace(archive, features=scored.features, excesses=None)
        listed = flare_tables(archive, scored, settings.threshold)
        flares, peaks = listed
        catalog = catalogs.complete(catalog, archive, scored, flares, settings, seed)

    with stage("Comparing flare classifiers"):
        sample = labelled_sample(archive, stars) or simulated_sample(
            effort.simulated_curves, scored.model, seed
        )
        # A ready table may lack features, and the models must use only those that it has.
        sample = replace(sample, features=sample.features.filter(archive.features.columns))

    with stage("Surveying the X-ray archive"):
        tables: Tables = {}
        if known_stars is not None and catalog["star"].notna().any():
            tables["matching"] = match.matching_check(
                catalog[[*_PLACE, "star", "star_separation", "candidate"]],
                known_stars,
                settings.match_arcsec,
            )
        tables["histograms"] = demographics.histograms(archive, catalog, sample)
        tables |= _contents(catalog, stars) | _review(archive, catalog, scored, settings)
        tables["flare_review"] = flare_review(archive, catalog, scored, settings.threshold, seed)
        tables |= _reasons(archive, catalog, scored, settings, seed)
        tables |= _shift(archive, scored, stars, sample, seed)
        tables["completeness"] = completeness.completeness(
            archive, catalog, scored.model, settings.threshold, effort.injections_per_cell, seed
        )
        if archive.curves is not None and flares is not None:
            facts = archive.summary[["noise", "start", "unmeasured"]]
            listing = catalog.assign(**facts, **archive.info.filter(["mjd_zero", "object"]))
            tables["frequencies"] = frequency.frequencies(
                archive.curves.take, listing, flares, stars, scored.model, settings.threshold, seed
            )

    # This runs last, because the memory of its worker processes would add to that of the steps
    # above.
    with stage("Comparing flare classifiers"):
        compared, failed_methods = compare(sample, archive, scored, listed, settings, seed)

    shap = pd.concat([archive.features["curve_id"], scored.shap], axis="columns")
    results = StellarResults(
        settings=settings,
        simulated=simulated,
        trained_on=scored.model.trained_on,
        model=scored.model,
        curves=archive.curves,
        catalog=catalog,
        features=archive.features.reset_index(drop=True),
        shap=shap.reset_index(drop=True),
        flares=flares,
        peaks=peaks,
        left_out=[*left_out, *archive.left_out, *failed_methods],
        **compared,
        **tables,
    )
    reasons = {name: why for names, why in _WHY_OMITTED.items() for name in names}
    absent = [field.name for field in fields(results) if getattr(results, field.name) is None]
    return replace(results, omitted={name: reasons[name] for name in absent})


def _contents(catalog: pd.DataFrame, stars: Ints) -> Tables:
    """The tables that say what the catalog holds."""
    return {
        "inputs": demographics.inputs(catalog, stars),
        "flaring_objects": demographics.flaring_objects(catalog, stars),
        "expected": review.expected_flares(
            catalog, demographics.repeated_candidates(catalog, stars)
        ),
        "flag_counts": demographics.flag_counts(catalog),
        **demographics.latitudes(catalog[["ra", "dec", "probability", "candidate"]], stars),
    }


def _review(
    archive: Archive, catalog: pd.DataFrame, scored: Scored, settings: StellarSettings
) -> Tables:
    """The tables about the threshold and the reviewers' labels."""
    tables: Tables = {
        "trade": review.threshold_trade(catalog["probability"], settings.threshold),
    }
    if len(archive.labels):
        differing = archive.labels.index[archive.labels["differs"]]
        tables["disagreements"] = catalog.loc[
            differing, ["curve_id", "verdicts", "label", "probability"]
        ].reset_index(drop=True)
        tables["reviewed"] = review.reviewed_groups(catalog, archive.labels)
        tables["labels_outcome"] = scored.training.outcome
    return tables


def _reasons(
    archive: Archive, catalog: pd.DataFrame, scored: Scored, settings: StellarSettings, seed: int
) -> Tables:
    """The tables that explain the model's probabilities in the archive."""
    notable = catalog.index[catalog[_CLASS].any(axis="columns")].intersection(scored.shap.index)
    shap = disk.rows_at(scored.shap, notable) if len(notable) else scored.shap
    tables: Tables = overview.shap_tables(catalog, archive.features, shap, seed)
    leading = tables["shap_summary"]["feature"].head(paper.LEADING).tolist()
    tables["leading"] = tuple(leading)
    mapped = archive.features.filter(list({*leading, "variability_sigma"}))
    tables["embedding"] = overview.embedding(catalog, mapped, leading, settings, seed)
    tables["distributions"] = distributions.of_the_classes(catalog[_CLASS], archive.features)
    known = archive.features.reindex(columns=[paper.CUT_FEATURE])[paper.CUT_FEATURE].dropna()
    candidates = known[catalog["candidate"][known.index]]
    if archive.curves is not None and len(candidates):
        curve = archive.curves.take([int(candidates.idxmax())])
        features = disk.rows_at(archive.features, [candidates.idxmax()]).iloc[0]
        tables["example"] = distributions.example(curve, features)
    return tables


def _shift(archive: Archive, scored: Scored, stars: Ints, sample: Sample, seed: int) -> Tables:
    """The comparison of the archive's unlabelled variable curves with those of the sample."""
    names = list(scored.model.names)
    variable = archive.features.index[archive.features["variable"]]
    others = disk.rows_at(archive.features, variable.difference(archive.labels.index), names)
    if sample.rows is None:
        tested, tested_stars = sample.features, stars.max() + 1 + sample.stars
    else:
        is_variable = np.isin(sample.rows, variable)
        tested, tested_stars = sample.features[is_variable], sample.stars[is_variable]
    groups = (tested_stars, stars[others.index])
    tables = cached(shift.distribution_shift, tested[names], others, groups, seed)
    if tables:
        counts = {"unfamiliar": scored.rows["unfamiliar"].sum(), "scored": len(scored.rows)}
        tables["shift_test"] = tables["shift_test"].assign(**counts)
    return tables
