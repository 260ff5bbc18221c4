"""How often the paired tests are right, in simulations whose truth is known.

python3 run.py benchmark paired_tests coverage useless useful
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from flarebook.learn import ablation, bootstrap, ranking, splits
from flarebook.learn.comparison import score_table
from flarebook.learn.fitting import Learner, Task
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Floats
from flarebook.run.parallel import workers

SEED = 90210
"""The tests' rules were designed on other seeds. Change it after any change to them."""
ROWS_A_REGION = 30
CANDIDATE_ROWS = 12
LEARNERS = {
    "logit": Learner.of("logit"),
    "boosting": Learner.of("boosting"),
    "rf": Learner.of("rf", {"trees": 100}),
    "mlp": Learner.of("mlp", {"size": 4, "decay": 0.1}),
}

Series = Callable[[float], Floats]
"""Makes a correlated series with about this deviation."""


def of_regions(rng: np.random.Generator, count: int, rows: int = ROWS_A_REGION) -> Series:
    """Each region has a level of its own, from which it drifts."""

    def series(spread: float) -> Floats:
        drift = rng.normal(0, 0.12 * spread, (count, rows)).cumsum(axis=1)
        return (rng.normal(0, spread, (count, 1)) + drift).ravel()

    return series


def of_days(rng: np.random.Generator, count: int) -> Series:
    """Each day keeps 0.9 of the last one's departure."""
    return lambda spread: spread * lfilter([0.436], [1, -0.9], rng.normal(size=count + 99))[99:]


def two_forecasters(rng: np.random.Generator, series: Series, base: float, shared: int) -> Trial:
    """Both see a part of the odds, and one sees more. `shared` rows in a run share their luck."""
    seen, half_seen, hidden = base + series(1.2), series(0.7), series(0.6)
    outcomes = rng.random(len(seen) // shared).repeat(shared) < expit(seen + half_seen + hidden)
    forecasts = {"keen": expit(seen + half_seen), "dull": expit(seen + 0.2 + series(0.3))}
    return Trial(np.arange(len(seen)), outcomes, forecasts)


def coverage(runs: int = 1000) -> None:
    """The share of 95% intervals that hold the difference in a very large sample."""
    print("sample, units with an event, and the coverage of BSS, TSS and AUC")
    for kind, count, base in [
        *(("regions", *case) for case in ((30, -4.0), (100, -4.5), (250, -4.5), (40, -2.0))),
        *(("days", *case) for case in ((100, -1.5), (365, -3.5), (1460, -2.0))),
    ]:
        rng, threshold = splits.stream(SEED, kind, count), expit(base + 1)
        make, shared, vast = (
            (of_regions, 3, 200_000) if kind == "regions" else (of_days, 1, 4 * 10**6)
        )
        whole = score_table([two_forecasters(rng, make(rng, vast), base, shared)], threshold[None])
        truth = -whole[list(ranking.PAIRED_SCORES)].diff().iloc[1].to_numpy()
        if kind == "regions":
            resamples = bootstrap.resample_groups(np.arange(count).repeat(ROWS_A_REGION), rng)
        else:
            resamples = bootstrap.resample_blocks(count, min(27, count // 10), rng)
        results = []
        for _ in range(runs):
            trial = two_forecasters(rng, make(rng, count), base, shared)
            if not (found := ranking.evaluate([trial], resamples, threshold)).too_few_events:
                _, low, high = (
                    found.paired_differences(["keen"], ["dull"]).to_numpy().reshape(3, 3).T
                )
                results.append([found.event_units, *((low <= truth) & (truth <= high))])
        print(f"{count} {kind}", np.mean(results, axis=0).round(3), flush=True)


def tried(run: int, weight: float, repeats: int, regions: int) -> pd.DataFrame:
    """One candidate with this weight in the log-odds. Every third is constant in each region."""
    rng = splits.stream(SEED, "candidate", run, repeats, regions)
    series = of_regions(rng, regions, CANDIDATE_ROWS)
    groups = np.arange(regions).repeat(CANDIDATE_ROWS)
    known = np.column_stack([series(1) for _ in range(4)])
    kinds = (series(1), rng.normal(size=regions)[groups], rng.normal(size=len(groups)))
    new = kinds[run % 3]
    odds = known @ [1, 0.6, 0.3, 0] + weight * new + series(0.6) - 2
    task = Task(known, rng.random(len(groups) // 2).repeat(2) < expit(odds), groups)
    drawn = [splits.halves(groups, rng) for _ in range(repeats)]
    fitted = ablation.fit_arms(LEARNERS, task, ablation.Candidate("new", new, True), drawn)
    return ablation.summary([fitted], task, drawn).assign(run=run)


def _report(weight: float, repeats: int, runs: int, regions: int = 120) -> None:
    with workers(1):
        rows = pd.concat(
            [tried(run, weight, repeats, regions) for run in range(runs)], ignore_index=True
        )
    # The mean over the runs is what a method gains from any training sample of this size.
    mean = rows.groupby("method")["bss_difference"].transform("mean")
    rows["above_zero"] = rows["bss_difference_low"] > 0
    rows["holds_mean"] = mean.between(rows["bss_difference_low"], rows["bss_difference_high"])
    in_any = rows.groupby("run")[["helps", "above_zero"]].any().mean().round(3).to_dict()
    print(f"Weight {weight}, {regions} regions, {repeats} split(s), {runs} runs. In any: {in_any}")
    shown = ["bss_difference", "helps", "above_zero", "holds_mean"]
    print(rows.groupby("method")[shown].mean().round(3), flush=True)


def useless() -> None:
    _report(0, 1, 200)
    _report(0, 5, 100)


def useful() -> None:
    _report(1, 1, 60)
    _report(1, 5, 40)
    _report(1, 1, 30, regions=480)


def main() -> None:
    for name in sys.argv[1:]:
        {"coverage": coverage, "useless": useless, "useful": useful}[name]()


if __name__ == "__main__":
    main()
