"""From curves to the table of features."""

import numpy as np
import pandas as pd

from flarebook.run.arrays import Floats
from flarebook.stellar.curves import Curves
from flarebook.stellar.features import eclipses, fits
from flarebook.stellar.features.declarations import FEATURES, VARIABLE_SIGMA
from flarebook.stellar.features.models import F_TESTS, MODELS, Fit, error_name
from flarebook.stellar.features.periods import TIE_BREAKER, periodic_boxes
from flarebook.stellar.features.statistics import statistics
from flarebook.stellar.numerics.measurable import why_unmeasured
from flarebook.stellar.numerics.scaled import Scaled, scale
from flarebook.stellar.numerics.significance import chi2_log_tail, f_test_log_tail, to_sigma
from flarebook.stellar.numerics.variability import constant_sigmas


def measure(curves: Curves, *, breaks_ties: bool = True) -> pd.DataFrame:
    """One row a curve: `curve_id` and the columns of `FEATURES`.

    A curve's row does not depend on the others in the batch. One that cannot be measured has NaN
    throughout, and is not `variable`. Without `breaks_ties`, rounding chooses among eclipses that
    fit equally well, as it did in the curves that version 1 models learned from.
    """
    usable = np.flatnonzero(why_unmeasured(curves) == "")
    names = [name for name in FEATURES if name != "variable"]
    values = np.full((len(names), len(curves)), np.nan)
    if len(usable):
        found = _features(scale(curves.bins_only().take(usable)), breaks_ties)
        values[:, usable] = [found[name] for name in names]
    table = pd.DataFrame(values.T, columns=names)
    table.insert(
        list(FEATURES).index("variable"), "variable", table["variability_sigma"] >= VARIABLE_SIGMA
    )
    table.insert(0, "curve_id", curves.info["curve_id"].array)
    return table


def fit_all(curves: Scaled, breaks_ties: bool = True) -> dict[str, Fit]:
    """The fit of each of `MODELS`."""
    dip, flare = fits.fit_dip(curves), fits.fit_flare(curves)
    dithered, tie_breaker = (
        (eclipses.dithered(curves), TIE_BREAKER) if breaks_ties else (curves, 0.0)
    )
    boxes, candidates = eclipses.single_boxes(dithered), periodic_boxes(dithered, tie_breaker)
    return {
        "constant": fits.fit_polynomial(curves, 0),
        "linear": fits.fit_polynomial(curves, 1),
        "quadratic": fits.fit_polynomial(curves, 2),
        "exponential": fits.fit_exponential(curves),
        "dip": dip,
        "periodic_dip": fits.fit_periodic_dip(curves, dip, flare, candidates),
        "eclipse": eclipses.fit_eclipse(curves, boxes),
        "periodic_eclipse": eclipses.fit_periodic_eclipse(curves, boxes, candidates, tie_breaker),
        "flare": flare,
    }


def _features(curves: Scaled, breaks_ties: bool) -> dict[str, Floats]:
    """The statistics, the parameters of each fit, and the χ² tests and F-tests in sigmas."""
    found = statistics(curves) | {"t_first": curves.t_first, "flux_unit": curves.flux_unit}
    fitted, n_bins = fit_all(curves, breaks_ties), found["N_BINS"]
    found["unconverged_fits"] = np.zeros(len(n_bins))
    for fit in fitted.values():
        found["unconverged_fits"] += np.logical_not(fit.converged)
    for name, model in MODELS.items():
        fit, dof = fitted[name], np.maximum(n_bins - len(model.parameters), 1)
        found[model.goodness] = to_sigma(chi2_log_tail(fit.chi2, dof))
        found.update(zip(model.parameters, fit.values, strict=True))
        found.update(zip(map(error_name, model.parameters), fit.errors, strict=True))
    for test, (fuller, simpler) in F_TESTS.items():
        size, base = (len(MODELS[name].parameters) for name in (fuller, simpler))
        log_p = f_test_log_tail(
            fitted[simpler].chi2, fitted[fuller].chi2, size - base, n_bins - size
        )
        found[test] = to_sigma(log_p)
    # Where the counts are known, the constant has a better test than χ².
    found["CON_NSIGMA"], found["variability_sigma"] = constant_sigmas(curves)
    return found
