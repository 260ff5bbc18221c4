"""A perceptron with one hidden layer, with the objective and the defaults of R's `nnet`."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from flarebook.learn.regression import cross_entropy, with_intercept
from flarebook.run.arrays import Bools, Floats

ITERATIONS = 100
_START_RANGE = 0.7


def network(
    train: Floats,
    labels: Bools,
    test: Floats,
    rng: np.random.Generator,
    *,
    size: int = 4,
    decay: float = 0.1,
) -> Floats:
    """Minimise the cross-entropy plus `decay` × the sum of squared weights, by L-BFGS."""
    fitted = minimize(
        _objective,
        starting_weights(train.shape[1], size, rng),
        args=(_as_columns(train), labels.astype(float), size, decay),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": ITERATIONS},
    )
    return expit(_forward(fitted.x, _as_columns(test), size)[1])


def starting_weights(features: int, size: int, rng: np.random.Generator) -> Floats:
    """The output's bias and weights, then those of each hidden unit."""
    return rng.uniform(-_START_RANGE, _START_RANGE, 1 + size + size * (1 + features))


def _as_columns(features: Floats) -> Floats:
    return np.ascontiguousarray(with_intercept(features).T, np.float32)


def _forward(weights: Floats, inputs: Floats, size: int) -> tuple[Floats, Floats]:
    """Each hidden unit's value as tanh(a/2) = 2·logistic(a) − 1, which is quicker; the log-odds."""
    halves = (weights[1:] / 2).astype(np.float32)
    hidden = halves[size:].reshape(size, -1) @ inputs
    np.tanh(hidden, out=hidden)
    return hidden, (halves[:size] @ hidden).astype(float) + weights[0] + halves[:size].sum()


def _objective(
    weights: Floats, inputs: Floats, labels: Floats, size: int, decay: float
) -> tuple[float, Floats]:
    hidden, score = _forward(weights, inputs, size)
    loss = cross_entropy(score, labels)
    error = ((1 + np.tanh(score / 2)) / 2 - labels).astype(np.float32)
    by_output = (hidden @ error + error.sum()) / 2
    np.subtract(1, np.square(hidden, out=hidden), out=hidden)
    hidden *= error
    by_hidden = hidden @ inputs.T * weights[1 : 1 + size, None] / 4
    gradient = np.concatenate([[error.sum()], by_output, by_hidden.ravel()])
    return loss + decay * float(weights @ weights), gradient + 2 * decay * weights
