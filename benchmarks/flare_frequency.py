"""How often the intervals of `flarebook.ffd` hold the truth, in simulated surveys.

python -m benchmarks flare_frequency [--surveys N] [--seed N] [--curves N]
"""

import argparse
import logging
from functools import partial

import numpy as np
import pandas as pd
from benchmarks.harness import timed
from tests.flare_surveys import RATE_PER_DAY, REFERENCE_COUNTS, survey

import flarebook

INDICES = (1.6, 1.8, 2.0, 2.2, 2.4)


def trial(index: float, curves: int, seed: int, number: int) -> dict[str, float]:
    counts = survey(index, np.random.default_rng([seed, round(10 * index), number]), curves)
    table, seconds = timed(partial(flarebook.ffd, counts, seed=number))
    fit = table.dropna(subset="fitted_rate")
    # The row nearest to the reference fluence that the fit covers.
    row = fit.iloc[np.abs(np.log(fit["fluence"] / REFERENCE_COUNTS)).argmin()]
    rate = RATE_PER_DAY * (row["fluence"] / REFERENCE_COUNTS) ** (1 - index)
    return {
        "index": index,
        "flares fitted": row["flares_fitted"],
        "index found": row["index"],
        "interval's width": row["index_high"] - row["index_low"],
        "holds the index": not (index < row["index_low"] or index > row["index_high"]),
        "rate found ÷ true": row["fitted_rate"] / rate,
        "observed ÷ true": row["observed_rate"] / rate,
        "holds the rate": row["fitted_rate_low"] <= rate <= row["fitted_rate_high"],
        "CPU seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=16, help="for each index")
    parser.add_argument("--curves", type=int, default=20, help="in each survey")
    parser.add_argument("--seed", type=int, default=2028)
    options = parser.parse_args()
    logging.disable()
    with flarebook.workers(1):
        trials = pd.DataFrame(
            trial(index, options.curves, options.seed, number)
            for index in INDICES
            for number in range(options.surveys)
        ).astype(float)
    means = trials.groupby("index").mean()
    means.loc["all"] = trials.drop(columns="index").mean()
    print(means.round(3).to_string())


if __name__ == "__main__":
    main()
