"""The rankings and tests of Florios et al. (2018), appendix D and section 4.7."""

from collections.abc import Sequence

import pandas as pd
from scipy.stats import ttest_ind_from_stats

from flarebook.learn import bootstrap
from flarebook.learn.methods import METHODS
from flarebook.learn.ranking import evaluate
from flarebook.learn.trial import Trial

_CRITERIA = ["acc", "tss", "hss"]


def composite_ranking(skill: pd.DataFrame) -> pd.DataFrame:
    """Rank each method at each threshold by the paper's composite index (its equation D.1).

    The index is the mean of (x − min x) / (max x − min x) for x = ACC, TSS and HSS. The minimum and
    maximum are over all methods and thresholds.
    """
    criteria = skill[_CRITERIA]
    scaled = (criteria - criteria.min()) / (criteria.max() - criteria.min())
    families = [METHODS[method].family for method in skill["method"]]
    table = skill.assign(family=families, index=scaled.mean(axis="columns"))
    table = table.sort_values("index", ascending=False, kind="stable", ignore_index=True)
    table["rank"] = table.index + 1
    return table[["rank", "method", "family", "threshold", "index", *_CRITERIA]]


def top_shares(ranking: pd.DataFrame, by: str = "family") -> pd.DataFrame:
    """The share of each family, or each method, among the first `top` places, for every `top`."""
    top = ranking["rank"]
    shares = pd.get_dummies(ranking[by]).cumsum().div(top, axis="index")
    shares = shares.assign(top=top, percentile=100 * top / len(top))
    return shares.melt(["top", "percentile"], var_name=by, value_name="share")


def best_against_second(
    skill: pd.DataFrame, trials: Sequence[Trial], resamples: bootstrap.Resamples
) -> pd.DataFrame:
    """Test the two best methods in `skill`, in TSS and HSS, at the thresholds where each peaks."""
    tests = []
    for threshold in dict.fromkeys(skill["threshold"][skill[["tss", "hss"]].idxmax()]):
        for metric in ("tss", "hss"):
            pair = skill[skill["threshold"] == threshold].set_index("method").nlargest(2, metric)
            best, second = pair.index
            gap = _gap(trials, resamples, pair[metric], threshold)
            samples = [
                (*pair.loc[name, [metric, f"{metric}_std"]], len(trials)) for name in pair.index
            ]
            p_value = ttest_ind_from_stats(*samples[0], *samples[1], equal_var=False).pvalue
            names = {"metric": metric, "threshold": threshold, "best": best, "second": second}
            tests.append(names | {"p_value": p_value} | gap.to_dict())
    return pd.DataFrame(tests)


def _gap(
    trials: Sequence[Trial], resamples: bootstrap.Resamples, pair: pd.Series, threshold: float
) -> pd.Series:
    """The first method's score less the second's, with its interval. `pair` has the two scores."""
    metric, (best, second) = str(pair.name), pair.index
    both = evaluate([trial.only(pair.index) for trial in trials], resamples, threshold, [metric])
    return bootstrap.paired(pair, both.draws[metric], best, "difference").loc[second]
