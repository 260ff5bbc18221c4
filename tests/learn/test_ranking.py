"""Paired differences: their draws are the scores of resampled rows, and their intervals hold."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from flarebook.learn import bootstrap, ranking
from flarebook.learn.comparison import score_table
from flarebook.learn.trial import Trial

ROWS = 20


def simulated_regions(rng, count):
    """Regions whose odds drift slowly, and two forecasters who each see a part of them."""

    def drifting(spread):
        steps = rng.normal(0, spread / 8, (count, ROWS)).cumsum(axis=1)
        return (rng.normal(0, spread, (count, 1)) + steps).ravel()

    seen, half_seen, hidden = drifting(1.2) - 2.5, drifting(0.7), drifting(0.6)
    outcomes = rng.random(count * ROWS // 2).repeat(2) < expit(seen + half_seen + hidden)
    forecasts = {"keen": expit(seen + half_seen), "dull": expit(seen + drifting(0.3)).round(2)}
    return Trial(np.arange(count * ROWS), outcomes, forecasts)


def test_the_draws_of_auc_and_tss_are_those_of_the_resampled_rows():
    rng = np.random.default_rng(0)
    trial, groups = simulated_regions(rng, 200), np.arange(200).repeat(ROWS)
    resamples, chances = bootstrap.resample_groups(groups, rng), trial.probabilities["dull"]
    weights = resamples.weights[resamples.units, :40].T
    exact = np.array([roc_auc_score(trial.outcomes, chances, sample_weight=w) for w in weights])
    found = resamples.area_under_roc(trial.rows, chances[None], trial.outcomes)[0, :40]
    assert np.std(found - exact) < 0.1 * np.std(exact)
    yes = chances >= 0.1
    tss = resamples.categorical_scores(trial.rows, yes[None], trial.outcomes)["tss"][0, 0]
    # For a forecast of yes or no, AUC = (TSS + 1) / 2.
    assert tss == pytest.approx(
        2 * roc_auc_score(trial.outcomes, yes, sample_weight=weights[0]) - 1
    )


def test_the_interval_of_a_difference_holds_the_truth_with_few_flaring_regions():
    rng = np.random.default_rng(0)
    population = score_table([simulated_regions(rng, 30_000)], [0.15]).set_index("method")
    truth = (population.loc["keen"] - population.loc["dull"])[list(ranking.PAIRED_SCORES)]
    resamples, held = bootstrap.resample_groups(np.arange(30).repeat(ROWS), rng), []
    for _ in range(120):
        found = ranking.evaluate([simulated_regions(rng, 30)], resamples, 0.15)
        low, high = (found.differences("dull").loc["keen"].filter(like=e) for e in ("low", "high"))
        held.append((low.to_numpy() <= truth.to_numpy()) & (truth.to_numpy() <= high.to_numpy()))
    assert np.mean(held, axis=0).min() >= 0.9


def test_a_widened_interval_ends_at_a_perfect_score():
    outcomes = np.arange(100) % 20 == 0
    nearly_perfect = np.where(outcomes, [0.5] + [1.0] * 99, 0.0)
    resamples = bootstrap.resample_groups(np.arange(100), np.random.default_rng(0))
    found = ranking.evaluate([Trial(np.arange(100), outcomes, {"a": nearly_perfect})], resamples)
    assert found.draws["bss"]["a"].quantile(0.975) > 1 == found.ranking()["bss_high"].item()


def test_the_widening_turns_the_bootstraps_interval_of_a_mean_into_students():
    assert bootstrap.widening(10, 10) == pytest.approx(2.262 / 1.960 * np.sqrt(10 / 9), abs=1e-3)
