"""The rankings and tests of Florios et al. (2018), appendix D and section 4.7."""

from collections.abc import Sequence

import pandas as pd
from scipy.stats import ttest_ind_from_stats

from flarebook.learn import bootstrap
from flarebook.learn.comparison import mean_of_known
from flarebook.learn.methods import METHODS, describe_method
from flarebook.learn.scores import says_yes
from flarebook.learn.trials import Trial
from flarebook.run.arrays import Floats

_CRITERIA = ["acc", "tss", "hss"]


def composite_ranking(skill: pd.DataFrame) -> pd.DataFrame:
    """Rank each method at each threshold by the mean of ACC, TSS and HSS, each scaled to 0–1."""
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
            draws = {
                name: _draws(trials, resamples, name, metric, threshold) for name in pair.index
            }
            gap = bootstrap.paired(pair[metric], pd.DataFrame(draws), best, "difference")
            samples = [
                (*pair.loc[name, [metric, f"{metric}_std"]], len(trials)) for name in pair.index
            ]
            p_value = ttest_ind_from_stats(*samples[0], *samples[1], equal_var=False).pvalue
            names = {"metric": metric, "threshold": threshold, "best": best, "second": second}
            tests.append(names | {"p_value": p_value} | gap.loc[second].to_dict())
    return pd.DataFrame(tests)


def family_margins(bss: pd.Series, draws: pd.DataFrame) -> pd.DataFrame:
    """For methods of ML and of statistics: the other family's best `rival`, and the `margin`."""
    family = bss.index.map(lambda name: describe_method(name).family)
    parts = []
    for own, other in (("ml", "statistics"), ("statistics", "ml")):
        if own in family and other in family:
            rival, names = bss[family == other].idxmax(), bss.index[family == own]
            margin = bootstrap.interval(draws[names].sub(draws[rival], axis="index"), "margin")
            parts.append(margin.assign(rival=rival, margin=bss[names] - bss[rival]))
    columns = ["rival", "margin", "margin_low", "margin_high"]
    return (pd.concat(parts) if parts else pd.DataFrame()).reindex(index=bss.index, columns=columns)


def _draws(
    trials: Sequence[Trial],
    resamples: bootstrap.Resamples,
    method: str,
    metric: str,
    threshold: float,
) -> Floats:
    draws = []
    for trial in trials:
        yes = says_yes(trial.probabilities[method], threshold)
        draws.append(resamples.categorical_scores(trial.rows, yes, trial.outcomes)[metric])
    return mean_of_known(draws)
