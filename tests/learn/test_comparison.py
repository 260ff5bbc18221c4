import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from flarebook.learn import bootstrap, comparison, ranking, splits
from flarebook.learn.fitting import Learner, Task, run_trials
from flarebook.learn.scores import probability_scores
from flarebook.learn.trial import Trial
from flarebook.run.cache import caching
from flarebook.run.parallel import workers

RNG = np.random.default_rng(0)
GROUPS = np.arange(1200) // 12 * 7
HOURS = GROUPS * 3.0 + np.arange(1200) % 12 * 24
FEATURES = RNG.normal(size=(1200, 3))
LABELS = FEATURES[:, 0] + RNG.normal(size=1200) > 1


def test_halves_keep_groups_whole():
    split = splits.halves(GROUPS, splits.stream(0, "a"))
    assert len(set(GROUPS[split.train])) == len(set(GROUPS[split.test])) == 50
    assert sorted([*split.train, *split.test]) == list(range(1200))


@pytest.mark.parametrize("repeat", range(5))
def test_the_future_follows_a_gap_and_shares_no_group(repeat):
    split = splits.past_and_future(GROUPS, HOURS, 24, splits.stream(0, repeat))
    assert HOURS[split.test].min() > HOURS[split.train].max() + 24
    assert not set(GROUPS[split.train]) & set(GROUPS[split.test])


def test_folds_keep_groups_whole_and_spread_rare_events():
    folds = splits.stratified_folds(GROUPS < 70, 5, splits.stream(0), GROUPS)
    assert (pd.Series(folds).groupby(GROUPS).nunique() == 1).all()
    assert list(np.bincount(folds, GROUPS < 70)) == [24] * 5


def test_results_do_not_depend_on_workers_or_the_cache(tmp_path):
    field = {name: Learner.of(name) for name in ("rf", "svm", "mlp", "boosting_tuned")}
    task = Task(FEATURES, LABELS, GROUPS)
    drawn = [splits.halves(GROUPS, splits.stream(0, repeat)) for repeat in range(3)]

    def scores(jobs, folder, count=3):
        with workers(jobs), caching(folder):
            return comparison.score_table(run_trials(field, task, drawn[:count], ""))

    scores(1, tmp_path, count=1)
    pd.testing.assert_frame_equal(scores(2, tmp_path), scores(1, None), check_exact=True)


def test_a_draw_has_the_same_digits_whatever_the_threads_and_the_other_methods():
    resamples, rows = bootstrap.resample_groups(GROUPS, splits.stream(0)), np.arange(1200)
    errors = np.random.default_rng(0).random((13, 1200))
    with threadpool_limits(1):
        together = resamples.totals(rows, errors)
    with threadpool_limits(2):
        np.testing.assert_array_equal(resamples.totals(rows, errors), together)
        np.testing.assert_array_equal(resamples.totals(rows, errors[-1:]), together[-1:])
    exact = errors @ resamples.weights[resamples.units]
    np.testing.assert_allclose(together, exact, rtol=1e-11)


def test_a_draw_is_the_score_of_the_resampled_rows():
    resamples = bootstrap.resample_groups(GROUPS, splits.stream(0))
    rows, chances = np.arange(0, 1200, 2), np.random.default_rng(1).random(600)
    draws = resamples.brier_skill(rows, chances[None], LABELS[rows])
    again = np.repeat(np.arange(600), resamples.weights[resamples.units[rows], 3].astype(int))
    expected = probability_scores(chances[again], LABELS[rows][again])["bss"]
    assert draws[0, 3] == pytest.approx(expected)


def test_repeating_each_row_within_its_group_does_not_narrow_the_interval():
    def width(copies):
        rows = np.repeat(np.arange(300), copies)
        trial = Trial(
            np.arange(len(rows)), LABELS[rows], {"any": 0.1 + 0.4 * (FEATURES[rows, 0] > 0)}
        )
        resamples = bootstrap.resample_groups(rows, splits.stream(0))
        draws = ranking.evaluate([trial], resamples).draws["bss"]
        return np.ptp(bootstrap.interval(draws, "bss").to_numpy())

    assert width(16) == pytest.approx(width(1))


def test_blocks_give_the_standard_error_of_a_correlated_series():
    noise = np.random.default_rng(0).normal(size=4004)
    series = np.convolve(noise, np.ones(5), "valid")  # its mean has a variance of 5² / 4000
    resamples = bootstrap.resample_blocks(4000, 40, splits.stream(0))
    means = resamples.totals(np.arange(4000), series[None])[0] / 4000
    assert means.std() == pytest.approx(5 / np.sqrt(4000), rel=0.15)
