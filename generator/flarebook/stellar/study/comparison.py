"""The catalog's model beside the paper's, on the sample: their scores, reasons and mistakes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from flarebook.learn.boosting import BoostedTrees
from flarebook.run import disk
from flarebook.run.cache import cached
from flarebook.run.provenance import LeftOut
from flarebook.stellar.columns import VARIANTS
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.results import Mistake
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import explanation, paper, variants
from flarebook.stellar.study.archive import Archive
from flarebook.stellar.study.explanation import Explained
from flarebook.stellar.study.ranking import rank
from flarebook.stellar.study.sample import Sample, folds
from flarebook.stellar.study.scoring import Scored
from flarebook.stellar.verdict import find_flares


def compare(
    sample: Sample,
    archive: Archive,
    scored: Scored,
    flares: pd.DataFrame | None,
    settings: StellarSettings,
    seed: int,
) -> tuple[dict[str, Any], LeftOut]:
    """The fields of `StellarResults` that are about the sample, and the methods that failed."""
    fits = variants.fit_variants(sample, folds(sample, seed))
    models = {
        "catalog": _catalogs_model(sample, scored, settings.threshold),
        "all": _papers_model(sample, fits[0]),
    }
    scores = variants.pooled(fits).assign(catalog=models["catalog"].probability)
    sizes = {variant: len(names) for variant, names in fits[0].features.items()}
    sizes["catalog"] = len(scored.model.names)
    tested = {"stars": scores.index.to_numpy(), "split": fits[0].split.test}
    by_protocol = {
        protocol: cached(
            _scores,
            scores.loc[rows],
            sizes,
            sample.flare[rows],
            sample.stars[rows],
            settings.threshold,
            seed,
        )
        for protocol, rows in tested.items()
    }
    effects = {
        variant: cached(explanation.feature_effects, sample, model, seed)
        for variant, model in models.items()
    }
    # So that the ranking's first is also the best of the comparison.
    others = scores.filter(["catalog", "flarebook"])
    extra = {VARIANTS[name].label: others[name].to_numpy() for name in others}
    ranking, left_out = rank(sample, fits, settings.methods, seed, extra)
    rows = {
        "curve_id": sample.ids,
        "flare": sample.flare,
        "test": scores.index.isin(tested["split"]),
        "probability": scores["all"],
        "catalog_probability": scores["catalog"],
    }
    tables = {
        "sample_simulated": sample.simulated,
        "sample": pd.DataFrame(rows),
        "published": paper.PUBLISHED,
        "ranking": ranking,
        "cut_false_alarms": explanation.cut_false_alarms(sample, models["catalog"]),
        **_stacked(by_protocol, "protocol"),
        **_stacked(effects, "variant"),
        **cached(explanation.brightness, sample, models["catalog"], fits[0], seed),
        **_mistakes(sample, archive, flares, scored.model, models),
    }
    return tables, left_out


def _catalogs_model(sample: Sample, scored: Scored, threshold: float) -> Explained:
    if sample.rows is None:
        trees, features = scored.model.trees, sample.features
        return Explained(
            trees,
            np.arange(len(features)),
            pd.Series(cached(BoostedTrees.probability, trees, features)),
            cached(BoostedTrees.shap, trees, features),
            threshold,
            float(logit(sample.flare.mean()) - logit(scored.model.flare_share)),
        )
    own = scored.rows.loc[sample.rows].reset_index(drop=True)
    fold = own["fold"].min()
    return Explained(
        scored.training.models[fold].trees,
        np.flatnonzero(own["fold"] == fold),
        own["probability"],
        disk.rows_at(scored.shap, sample.rows).reset_index(drop=True),
        threshold,
    )


def _papers_model(sample: Sample, fit: variants.Fitted) -> Explained:
    shap = cached(BoostedTrees.shap, fit.model, sample.features.iloc[fit.split.test])
    return Explained(fit.model, fit.split.test, fit.scores["all"], shap, paper.THRESHOLD)


def _scores(
    scores: pd.DataFrame,
    sizes: dict[str, int],
    flare: np.ndarray,
    stars: np.ndarray,
    threshold: float,
    seed: int,
) -> dict[str, pd.DataFrame]:
    comparison, curves = variants.comparison_tables(scores, sizes, flare, threshold)
    differences = variants.differences(scores, flare, stars, seed)
    return {"comparison": comparison, "precision_recall": curves, "differences": differences}


def _mistakes(
    sample: Sample,
    archive: Archive,
    flares: pd.DataFrame | None,
    catalogs_model: FlareModel,
    models: dict[str, Explained],
) -> dict[str, Any]:
    tables = {variant: explanation.mistakes(sample, model) for variant, model in models.items()}
    rows = np.unique(np.concatenate([table.index for table in tables.values()]))
    curves = None
    if sample.curves is not None and len(rows):
        curves = sample.curves.take(rows)
        flares = cached(find_flares, curves, catalogs_model, models["catalog"].threshold)
    elif sample.rows is not None and archive.curves is not None:
        curves = archive.curves.take(sample.rows[rows])
    shown = [
        Mistake(
            models[variant].shap.loc[row],
            sample.features.loc[row],
            None if curves is None else curves.take([rows.searchsorted(row)]),
            None if flares is None else flares[flares["curve_id"] == sample.ids[row]],
        )
        for variant, table in tables.items()
        for row in table.index
    ]
    stacked = _stacked({variant: {"mistakes": rows} for variant, rows in tables.items()}, "variant")
    return stacked | {"mistake_details": tuple(shown)}


def _stacked(groups: dict[str, dict[str, pd.DataFrame]], key: str) -> dict[str, pd.DataFrame]:
    """The groups' tables of each name, one below the other, with the group in the column `key`."""
    return {
        name: pd.concat({group: own[name] for group, own in groups.items()}, names=[key])
        .reset_index(key)
        .reset_index(drop=True)
        for name in next(iter(groups.values()))
    }
