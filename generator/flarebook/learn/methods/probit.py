"""Probit regression: p = Φ(β₀ + β · x), where Φ is the normal distribution function."""

import warnings

import numpy as np
from scipy.special import ndtr
from sklearn.exceptions import ConvergenceWarning

from flarebook.learn.estimator import BinaryClassifier
from flarebook.learn.method import Method
from flarebook.learn.regression import with_intercept
from flarebook.run.arrays import Bools, Floats

_ITERATIONS = 25  # as in R's glm


class Probit(BinaryClassifier):
    def _learn(self, features: Floats, labels: Bools) -> None:
        from statsmodels.discrete import discrete_model

        # statsmodels needs independent columns, so it is given an orthonormal basis of them.
        design = with_intercept(features)
        variances, directions = np.linalg.eigh(design.T @ design)
        is_spanned = variances > 1e-12 * variances.max()
        basis = directions[:, is_spanned] / np.sqrt(variances[is_spanned] / len(design))
        model = discrete_model.Probit(labels.astype(float), design @ basis, check_rank=False)
        with warnings.catch_warnings(action="ignore"):
            fitted = model.fit(method="newton", maxiter=_ITERATIONS, disp=False, skip_hessian=True)
            is_found = fitted.mle_retvals["converged"] and np.isfinite(fitted.params).all()
            if not is_found:  # Newton's method diverges where a plane separates the classes
                fitted = model.fit(method="bfgs", disp=False, skip_hessian=True)
        if not is_found:
            warnings.warn("The probit's likelihood has no maximum", ConvergenceWarning, 2)
        self.coef_ = basis @ fitted.params

    def _probability(self, features: Floats) -> Floats:
        return ndtr(with_intercept(features) @ self.coef_)


DECLARED = [
    Method(
        "probit",
        "Probit",
        "statistics",
        "Regression through the normal distribution function, by maximum likelihood.",
        Probit,
    )
]
