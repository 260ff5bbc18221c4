"""The comparison of the catalog's model with the paper's model, on the sample."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from flarebook.learn.boosting import BoostedTrees
from flarebook.run import disk
from flarebook.run.arrays import Floats
from flarebook.run.cache import cached
from flarebook.run.provenance import LeftOut
from flarebook.stellar import pipeline
from flarebook.stellar.columns import VARIANTS
from flarebook.stellar.curves import Curves
from flarebook.stellar.model import paper
from flarebook.stellar.model.classifier import FlareModel
from flarebook.stellar.results import Mistake
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import explanation, variants
from flarebook.stellar.study.archive import Archive
from flarebook.stellar.study.explanation import Explained
from flarebook.stellar.study.ranking import rank
from flarebook.stellar.study.sample import Sample, folds
from flarebook.stellar.study.scoring import Scored


def compare(
    sample: Sample,
    archive: Archive,
    scored: Scored,
    listed: tuple[pd.DataFrame, pd.DataFrame] | tuple[None, None],
    settings: StellarSettings,
    seed: int,
) -> tuple[dict[str, Any], LeftOut]:
    """The fields of `StellarResults` that are about the sample, and the methods that failed.

    `listed` has the archive's flares and peaks.
    """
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
    # These two models also enter the ranking, so that it agrees with the comparison.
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
        "added_false_alarms": explanation.added_false_alarms(sample, models["catalog"]),
        **_stacked(by_protocol, "protocol"),
        **_stacked(effects, "variant"),
        **cached(explanation.brightness, sample, models["catalog"], fits[0], seed),
        **_mistakes(sample, archive, listed, scored, models),
    }
    return tables, left_out


def _catalogs_model(sample: Sample, scored: Scored, threshold: float) -> Explained:
    """The catalog's model, with its probabilities for curves that it was not trained on."""
    if sample.rows is None:
        trees, features = scored.model.trees, sample.features
        return Explained(
            trees,
            np.arange(len(features)),
            pd.Series(cached(BoostedTrees.probability, trees, features)),
            cached(BoostedTrees.shap, trees, features),
            threshold,
            _shift_to_share(trees.log_odds(features), sample.flare.mean()),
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


def _shift_to_share(log_odds: Floats, share: float) -> float:
    """The constant to add to the log-odds, so that the mean probability equals `share`."""
    return round(float(brentq(lambda shift: expit(log_odds + shift).mean() - share, -50, 50)), 3)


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
    listed: tuple[pd.DataFrame, pd.DataFrame] | tuple[None, None],
    scored: Scored,
    models: dict[str, Explained],
) -> dict[str, Any]:
    """Each model's most confident mistakes, with all that a page needs to draw them."""
    tables = {variant: explanation.mistakes(sample, model) for variant, model in models.items()}
    rows = np.unique(np.concatenate([table.index for table in tables.values()]))
    curves, summary = None, pd.Series(dtype="str")
    if sample.curves is not None and len(rows):
        curves = sample.curves.take(rows)
        words, listed = cached(_published, curves, scored.model, models["catalog"].threshold)
        summary = words.set_axis(rows)
    elif sample.rows is not None and archive.curves is not None:
        curves = archive.curves.take(sample.rows[rows])
        summary = scored.rows["summary"][sample.rows[rows]].set_axis(rows)

    def own(table: pd.DataFrame | None, row: int) -> pd.DataFrame | None:
        return None if table is None else table[table["curve_id"] == sample.ids[row]]

    shown = [
        Mistake(
            shap=models[variant].shap.loc[row],
            features=pd.concat([sample.features.loc[row], sample.deciding.loc[row]]),
            curve=None if curves is None else curves.take([rows.searchsorted(row)]),
            flares=own(listed[0], row),
            peaks=own(listed[1], row),
            summary=summary.get(row, ""),
            true_flares=own(sample.true_flares, row),
        )
        for variant, table in tables.items()
        for row in table.index
    ]
    stacked = _stacked({variant: {"mistakes": rows} for variant, rows in tables.items()}, "variant")
    return stacked | {"mistake_details": tuple(shown)}


def _published(
    curves: Curves, model: FlareModel, threshold: float
) -> tuple[pd.Series, tuple[pd.DataFrame, pd.DataFrame]]:
    """The summaries of simulated curves, and their flares and peaks."""
    batch = pipeline.classified_batch(curves, model)
    flares, peaks = (pipeline.flare_part(batch, threshold, peaks=each) for each in (False, True))
    return pipeline.score_part(batch, threshold).table["summary"], (flares.table, peaks.table)


def _stacked(groups: dict[str, dict[str, pd.DataFrame]], key: str) -> dict[str, pd.DataFrame]:
    """The groups' tables of each name, one below the other, with the group in the column `key`."""
    return {
        name: pd.concat({group: own[name] for group, own in groups.items()}, names=[key])
        .reset_index(key)
        .reset_index(drop=True)
        for name in next(iter(groups.values()))
    }
