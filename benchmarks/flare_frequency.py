"""How often the intervals of `flarebook.ffd` hold the truth, in simulated surveys.

python -m benchmarks flare_frequency [--surveys N] [--seed N] [--curves N] [--stars SPREAD]
"""

import argparse
import logging
from functools import partial

import numpy as np
import pandas as pd
from benchmarks.harness import timed
from tests.flare_surveys import RATE_PER_DAY, REFERENCE_COUNTS, SLOW_COUNTS, star_survey, survey

import flarebook

INDICES = (1.6, 1.8, 2.0, 2.2, 2.4)


def trial(index: float, number: int, options: argparse.Namespace) -> dict[str, float]:
    rng = np.random.default_rng([options.seed, round(10 * index), number])
    if options.stars is None:
        counts, reference = survey(index, rng, options.curves), REFERENCE_COUNTS
    else:
        counts, reference = star_survey(index, rng, spread=options.stars), SLOW_COUNTS
    table, seconds = timed(partial(flarebook.ffd, counts, seed=number))
    fit = table.dropna(subset="fitted_rate")
    if fit.empty:
        return {"index": index, "has a fit": False, "CPU seconds": seconds}
    # The row nearest to the reference fluence that the fit covers.
    row = fit.iloc[np.abs(np.log(fit["fluence"] / reference)).argmin()]
    rate = RATE_PER_DAY * (row["fluence"] / reference) ** (1 - index)
    return {
        "index": index,
        "has a fit": True,
        "flares fitted": row["flares_fitted"],
        "index found": row["index"],
        "interval's width": row["index_high"] - row["index_low"],
        "holds the index": not (index < row["index_low"] or index > row["index_high"]),
        "rate found ÷ true": row["fitted_rate"] / rate,
        "observed ÷ true": row["observed_rate"] / rate,
        "holds the rate": row["fitted_rate_low"] <= rate <= row["fitted_rate_high"],
        "corrected holds it": row["corrected_rate_low"] <= rate <= row["corrected_rate_high"],
        "CPU seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=16, help="for each index")
    parser.add_argument("--curves", type=int, default=20, help="in each survey")
    parser.add_argument("--seed", type=int, default=2032)
    parser.add_argument(
        "--stars",
        type=float,
        metavar="SPREAD",
        help="small surveys of slow flares, whose rate grows as this power of a star's brightness",
    )
    options = parser.parse_args()
    logging.disable()
    with flarebook.workers(1):
        trials = pd.DataFrame(
            trial(index, number, options) for index in INDICES for number in range(options.surveys)
        ).astype(float)
    means = trials.groupby("index").mean()
    means.loc["all"] = trials.drop(columns="index").mean()
    print(means.round(3).to_string())


if __name__ == "__main__":
    main()
