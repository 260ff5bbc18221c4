"""Logistic regression with a separate ridge penalty on each coefficient."""

import numpy as np

from flarebook.run.arrays import Bools, Floats

LEAST_PENALTY = 1e-4
"""Too small to change a fit, but it keeps one finite when a plane separates the classes."""
# Many rows are fitted from the solution for some of them, which saves over half of Newton's steps.
_MANY_ROWS, _THINNING = 10_000, 7


def with_intercept(features: Floats) -> Floats:
    return np.column_stack([np.ones(len(features)), features])


def fit_binary(design: Floats, outcomes: Bools | Floats, penalty: Floats | float = 0.0) -> Floats:
    """The coefficients β that maximise ln L(β) − ½ Σ penalty · β², for p = expit(design · β).

    `outcomes` may be fractions, as in Platt scaling.
    """
    from sklearn.linear_model import LogisticRegression  # applying a model must not wait for it

    # scikit-learn has one penalty for all columns, so each column is scaled by 1 / √penalty.
    scale = 1 / np.sqrt(np.zeros(design.shape[1]) + penalty + LEAST_PENALTY)
    weights = None
    if outcomes.dtype != bool or outcomes.all() or not outcomes.any():
        # A fraction is a row of each outcome, and scikit-learn wants both outcomes to occur.
        design, weights = np.vstack([design, design]), np.r_[outcomes, 1.0 - outcomes]
        outcomes = np.arange(len(design)) < len(outcomes)
    design = design * scale
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky", warm_start=True)
    few = slice(None, None, _THINNING)
    if weights is None and len(design) > _MANY_ROWS and 0 < outcomes[few].mean() < 1:
        model.set_params(C=_THINNING).fit(design[few], outcomes[few])
    model.set_params(C=1, tol=1e-8).fit(design, outcomes, sample_weight=weights)
    return model.coef_[0] * scale
