"""The features against a loop over `curve_fit`, and against the `light-curve` package."""

from dataclasses import replace

import light_curve
import numpy as np
import pandas as pd
from benchmarks.harness import Row, timed
from tests.curve_fit_baseline import baseline_chi2, published_chi2
from tests.curve_shapes import mixed, with_counts

from flarebook.stellar.features.fits import fit_flare, fit_polynomial
from flarebook.stellar.features.measure import measure
from flarebook.stellar.features.models import MODELS
from flarebook.stellar.features.statistics import statistics
from flarebook.stellar.numerics.scaled import scale as scaled
from flarebook.stellar.pipeline import find_flares

PAPER_CURVES = 31_832
BAZIN_SETTINGS = [
    ("lmsder", {}),
    ("lmsder", {"lmsder_niter": 100}),
    ("ceres", {"ceres_niter": 100}),
    ("mcmc-lmsder", {"mcmc_niter": 8, "lmsder_niter": 30}),
    ("mcmc-lmsder", {"mcmc_niter": 32, "lmsder_niter": 30}),
    ("mcmc-lmsder", {}),
]


def run(scale: float = 1.0) -> list[Row]:
    find_flares(mixed(8, seed=0))  # compiles
    measure(mixed(8, seed=0))
    cases = (all_features, flare_fit, shared_features, growth, false_flares)
    return [case(scale) for case in cases]


def all_features(scale: float) -> Row:
    curves = mixed(max(int(PAPER_CURVES * scale), 16), seed=11)
    _, ours = timed(lambda: [measure(batch) for batch in curves.batches(2000)])
    sample = curves.take(range(max(int(240 * scale), 16)))
    table, jobs = measure(sample), [(k, name) for k in range(len(sample)) for name in MODELS]
    theirs, eight = timed(lambda: [baseline_chi2(sample, *job, starts=8) for job in jobs])
    _, one = timed(lambda: [baseline_chi2(sample, *job, starts=1) for job in jobs])
    loss = np.array([published_chi2(sample, table, *job) for job in jobs]) - theirs
    baseline, as_good = eight * len(curves) / len(sample), np.mean(loss < 0.1)
    agreement = (
        f"χ² as good as the best of eight starts on {as_good:.1%} of {len(jobs):,} fits, and "
        f"better by 1 on {np.mean(loss < -1):.0%}; one start takes {baseline * one / eight:.0f} s"
    )
    met = bool(baseline > 100 * ours and as_good >= 0.99)
    work = f"All features of {len(curves):,} simulated curves of 100 bins"
    return Row(work, ours, "100×, as good on 99%", met, baseline, agreement=agreement)


def flare_fit(scale: float) -> Row:
    """Against the fastest setting that comes within 10% of the best χ² of any, 9 times in 10."""
    curves = mixed(max(int(500 * scale), 40), seed=12, kinds=[0])
    fit, ours = timed(lambda: fit_flare(scaled(curves)))
    bins = map(curves.bins, range(len(curves)))
    columns = [(curves.time[each], curves.rate[each], curves.error[each]) for each in bins]

    def attempt(algorithm: str, options: dict[str, int]) -> tuple[list[float], float]:
        bazin = light_curve.BazinFit(algorithm, **options)
        return timed(lambda: [bazin(*each, sorted=True, check=False)[-1] for each in columns])

    chi2, seconds = map(np.array, zip(*(attempt(*each) for each in BAZIN_SETTINGS), strict=True))
    converged = np.mean(chi2 < 1.1 * np.nanmin(chi2, axis=0), axis=1)
    chosen = np.where(converged >= min(0.9, converged.max()), seconds, np.inf).argmin()
    each = 1000 / len(curves)
    agreement = (
        f"median reduced χ² {np.median(fit.chi2) / 95:.2f} against {np.median(chi2[chosen]):.2f} "
        f"({BAZIN_SETTINGS[chosen][0]}); Bazin at its fastest takes {seconds.min() * each:.2f} ms "
        f"and converges on {converged[seconds.argmin()]:.0%}"
    )
    met = bool(seconds[chosen] > 2 * ours)
    return Row(
        "The flare fit alone", ours * each, "2×", met, seconds[chosen] * each, "ms", agreement
    )


def shared_features(scale: float) -> Row:
    """Those that are the same quantity in both, with equal exposures and the same errors.

    Ours come with some thirty other statistics, which are timed too.
    """
    curves = mixed(max(int(5000 * scale), 40), seed=15)
    bins = scaled(replace(curves, exposure=np.ones(len(curves.time))))
    (found, line), ours = timed(lambda: (statistics(bins), fit_polynomial(bins, 1)))
    extract = light_curve.Extractor(
        light_curve.StandardDeviation(),
        light_curve.Skew(),
        light_curve.Kurtosis(),
        light_curve.Amplitude(),
        light_curve.MedianAbsoluteDeviation(),
        light_curve.LinearFit(),
    )
    columns = [(curves.time[each], bins.y[each], bins.error[each]) for each in bins.each]
    values, theirs = timed(lambda: extract.many(columns, sorted=True, check=False, n_jobs=1))
    other, n = pd.DataFrame(values, columns=extract.names), found["N_BINS"]
    # Their moments are corrected for the size of the sample, and the paper's are not.
    pairs = {
        "standard_deviation": found["STDEV"] * np.sqrt(n / (n - 1)),
        "skew": found["SKEW"] * np.sqrt(n * (n - 1)) / (n - 2),
        "kurtosis": ((n + 1) * found["KURT"] + 6) * (n - 1) / ((n - 2) * (n - 3)),
        "amplitude": found["AMPLIT"],
        "median_absolute_deviation": found["MEDABSDEV"],
        "linear_fit_slope": line.values[1],
        "linear_fit_slope_sigma": line.errors[1],
        "linear_fit_reduced_chi2": line.chi2 / (n - 2),
    }
    gaps = {
        name: np.abs(own - other[name]).max() / other[name].abs().median()
        for name, own in pairs.items()
    }
    agreement = "largest difference over the median size: " + ", ".join(
        f"{name} {gap:.0e}" for name, gap in gaps.items()
    )
    each, work = 1000 / len(curves), f"The {len(pairs)} features that `light-curve` has too"
    met = max(gaps.values()) < 1e-5  # our fits round their inputs
    return Row(work, ours * each, "the same to 1e-5", met, theirs * each, "ms", agreement)


def growth(scale: float) -> Row:
    bins = max(int(100_000 * scale), 1000)
    short, long = mixed(8 * bins // 100, seed=13), mixed(8, seed=13, n_bins=bins)
    (_, many), (_, few) = timed(lambda: measure(short)), timed(lambda: measure(long))
    work = f"Features of a curve of {bins:,} bins, against as many bins in curves of 100"
    return Row(work, few / 8, "under twice the time", few < 2 * many, many / 8)


def false_flares(scale: float) -> Row:
    """The simulation behind the flare finder's threshold."""
    rng, count = np.random.default_rng(14), max(int(20_000 * scale), 1000)
    levels, rates = np.geomspace(0.2, 500, count)[:, None], {}
    for bins in (10, 30, 100, 300):
        found = find_flares(with_counts(rng.poisson(levels, (count, bins))))
        rates[bins] = 1000 * found["curve_id"].nunique() / count
    mean = float(np.mean(list(rates.values())))
    agreement = ", ".join(f"{rate:.2f} at {bins} bins" for bins, rate in rates.items())
    work = "Simulated constant curves with a false flare"
    return Row(work, mean, "at most 1", mean <= 1, unit="in 1,000", agreement=agreement)


if __name__ == "__main__":
    for row in run():
        print(row.markdown())
