"""The stellar study, step by step."""

from dataclasses import fields, replace
from typing import Any

import pandas as pd

from flarebook.run.cache import cached
from flarebook.run.progress import stage
from flarebook.stellar import match
from flarebook.stellar.read.stars import read_stars
from flarebook.stellar.results import StellarResults
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import catalog as catalogs
from flarebook.stellar.study import completeness, demographics, overview, paper, shift, variants
from flarebook.stellar.study.archive import Archive, load_archive
from flarebook.stellar.study.explanation import explain
from flarebook.stellar.study.ranking import rank_methods
from flarebook.stellar.study.sample import (
    Sample,
    labelled_sample,
    like_training,
    protocols,
    simulated_sample,
)
from flarebook.stellar.study.scoring import Scored, score_archive

Tables = dict[str, Any]

# A small archive gets smaller simulations, so that its build is quick too.
_SMALL_ARCHIVE = 10_000
_SAMPLE_SIZES = (4000, 12_000)
_INJECTIONS = (20, 50)

_NO_CURVES = "A ready feature table has no light curves."
_WHY_OMITTED = {
    "curves": _NO_CURVES,
    "flares": _NO_CURVES,
    "mistake_curves": _NO_CURVES,
    "histograms": "The feature table does not give the number of bins.",
    "brightness": "The feature table does not tell bright curves from faint ones.",
    "matching": "Matching needs a table of stars, and curves with positions.",
    "embedding": f"A map needs at least {overview.FEWEST_MAPPED} scored curves.",
    "completeness": (
        f"Injection needs {completeness.FEWEST_HOSTS} light curves of similar brightness "
        "that have counts and are not candidates."
    ),
    **dict.fromkeys(
        ("latitude", "latitude_test"),
        f"A test of Galactic latitude needs {demographics.FEWEST_CANDIDATES} candidates with "
        f"positions, in an archive that covers {demographics.FEWEST_FIELDS} separate fields of "
        "the sky.",
    ),
    **dict.fromkeys(
        ("shift", "shift_test"),
        f"A check for shift needs {shift.FEWEST_COMPARED} variable curves without a label.",
    ),
}


def run_study(settings: StellarSettings, *, seed: int, simulated: bool) -> StellarResults:
    """Read, measure and score the archive, then compare and explain the methods."""
    known_stars = read_stars(settings.stars) if settings.stars else None
    archive = load_archive(settings)
    labels = archive.labels[archive.labels.index.isin(archive.features.index)]
    is_large = len(archive.info) > _SMALL_ARCHIVE
    tables: Tables = {}

    with stage("Scoring light curves"):
        catalog = catalogs.describe(archive)
        if known_stars is not None:
            catalog = catalog.join(match.nearest_stars(catalog, known_stars, settings.match_arcsec))
        names = archive.info.filter(["object"])
        if archive.curves is not None:
            names = names.assign(twin=catalogs.twins(archive.curves))
        stars = match.objects(catalog.join(names), settings.match_arcsec)
        scored = score_archive(archive.features, labels, stars, seed)
        catalog = catalogs.complete(catalog, archive, scored)

    with stage("Comparing flare classifiers"):
        size = _SAMPLE_SIZES[is_large]
        sample = labelled_sample(archive, labels, stars) or simulated_sample(size, seed)
        # A ready table may lack features, and those that lead must be ones that it has.
        shared = [name for name in sample.features if name in archive.features]
        sample = replace(sample, features=sample.features[shared])
        tables |= _compare(sample, seed)

    with stage("Surveying the X-ray archive"):
        if known_stars is not None and catalog["star"].notna().any():
            tables["matching"] = match.matching_check(catalog, known_stars, settings.match_arcsec)
        leading = [*tables["leading"]]
        tables["expected"] = demographics.expected_flares(catalog, scored.model.flare_share)
        tables["histograms"] = demographics.histograms(archive, catalog, sample)
        tables |= demographics.latitudes(catalog, stars)
        tables |= overview.shap_tables(catalog, archive.features, scored.shap, seed)
        tables["embedding"] = overview.embedding(catalog, archive.features, leading, settings, seed)
        tables["completeness"] = completeness.completeness(
            archive, catalog, scored.model, _INJECTIONS[is_large], seed
        )
        if scored.model.trained_on == "labels":
            training = archive.features.loc[labels.index]
        else:
            training = like_training(size, seed)
        tables |= _shift(training, archive, scored, seed)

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
        flares=archive.flares,
        **tables,
    )
    absent = [field.name for field in fields(results) if getattr(results, field.name) is None]
    results.omitted.update({name: _WHY_OMITTED[name] for name in absent})
    return results


def _compare(sample: Sample, seed: int) -> Tables:
    fits = variants.fit_variants(sample, protocols(sample, seed))
    (paper_split,) = fits["split"]
    rows = {
        "curve_id": sample.ids,
        "flare": sample.flare,
        "test": sample.features.index.isin(paper_split.split.test),
        "probability": variants.pooled(fits["stars"])["all"],
    }
    return {
        "sample_simulated": sample.simulated,
        "sample": pd.DataFrame(rows),
        "leading": tuple(paper_split.features["leading"]),
        "published": paper.PUBLISHED,
        "ranking": rank_methods(sample, fits["stars"], seed),
        **variants.comparison_tables(fits, sample.flare),
        **cached(explain, sample, paper_split),
    }


def _shift(training: pd.DataFrame, archive: Archive, scored: Scored, seed: int) -> Tables:
    names = list(scored.model.names)
    others = archive.features.drop(archive.labels.index, errors="ignore")
    tables = cached(shift.distribution_shift, training[names], others[others["variable"]], seed)
    if tables:
        counts = {"unfamiliar": scored.rows["unfamiliar"].sum(), "scored": len(scored.rows)}
        tables["shift_test"] = tables["shift_test"].assign(**counts)
    return tables
