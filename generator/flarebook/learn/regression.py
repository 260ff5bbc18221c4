"""Linear, probit and logit regression, and the penalised logistic fit that others build on."""

import numpy as np
from scipy.special import expit, log_ndtr, ndtr

from flarebook.run.arrays import Bools, Floats

# Too small to change a fit, but it keeps one finite when a plane separates the classes.
_RIDGE = 1e-6
_MAX_STEPS = 50


def linear(train: Floats, labels: Bools, test: Floats, rng: np.random.Generator) -> Floats:
    design = with_intercept(train)
    ridge = _RIDGE * np.eye(design.shape[1])
    coefficients = np.linalg.solve(design.T @ design + ridge, design.T @ labels)
    return np.clip(with_intercept(test) @ coefficients, 0, 1)


def logit(train: Floats, labels: Bools, test: Floats, rng: np.random.Generator) -> Floats:
    return expit(with_intercept(test) @ fit_binary(with_intercept(train), labels))


def probit(train: Floats, labels: Bools, test: Floats, rng: np.random.Generator) -> Floats:
    return ndtr(with_intercept(test) @ fit_binary(with_intercept(train), labels, normal=True))


def with_intercept(features: Floats) -> Floats:
    return np.column_stack([np.ones(len(features)), features])


def fit_binary(
    design: Floats, outcomes: Bools | Floats, penalty: Floats | float = 0.0, *, normal: bool = False
) -> Floats:
    """Maximise the likelihood less half of `penalty` × each squared coefficient, by Newton's rule.

    The link is logistic, for which `outcomes` may be fractions, unless it is `normal`.
    """
    terms = _probit_terms if normal else _logit_terms
    wanted = outcomes.astype(float)
    coefficients = np.zeros(design.shape[1])
    ridge = coefficients + penalty + _RIDGE
    loss, slope, curvature = terms(design @ coefficients, wanted)
    for _ in range(_MAX_STEPS):
        scaled = design * np.sqrt(curvature)[:, None]
        gradient = slope @ design + ridge * coefficients
        step = np.linalg.solve(scaled.T @ scaled + np.diag(ridge), gradient)
        before = loss + ridge @ coefficients**2 / 2
        while step @ gradient > 1e-9 * (1 + before):
            trial = coefficients - step
            loss, slope, curvature = terms(design @ trial, wanted)
            if loss + ridge @ trial**2 / 2 < before:
                break
            step /= 2
        else:
            return coefficients - step
        coefficients = trial
    return coefficients


def cross_entropy(log_odds: Floats, outcomes: Floats) -> float:
    """The negative log-likelihood, in a form that cannot overflow."""
    softened = np.log1p(np.exp(-np.abs(log_odds))) + np.maximum(log_odds, 0)
    return float(np.sum(softened - outcomes * log_odds))


def _logit_terms(score: Floats, outcomes: Floats) -> tuple[float, Floats, Floats]:
    """The negative log-likelihood, and its first two derivatives by each row's score."""
    chance = expit(score)
    return cross_entropy(score, outcomes), chance - outcomes, chance * (1 - chance)


def _probit_terms(score: Floats, outcomes: Floats) -> tuple[float, Floats, Floats]:
    sign = 2 * outcomes - 1
    margin = sign * score
    log_chance = log_ndtr(margin)
    hazard = np.exp(-(margin**2) / 2 - log_chance) / np.sqrt(2 * np.pi)
    return -log_chance.sum(), -sign * hazard, np.abs(hazard * (hazard + margin))
