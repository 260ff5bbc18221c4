"""Logistic regression: p = 1 / (1 + exp(−β₀ − β · x))."""

from sklearn.linear_model import LogisticRegression

from flarebook.learn.method import Method
from flarebook.learn.regression import LEAST_PENALTY


def logit() -> LogisticRegression:
    return LogisticRegression(C=1 / LEAST_PENALTY, solver="newton-cholesky", tol=1e-8)


DECLARED = [
    Method("logit", "Logit", "statistics", "Logistic regression, by maximum likelihood.", logit)
]
