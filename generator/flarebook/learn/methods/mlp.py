"""A perceptron with one hidden layer, with the objective and the defaults of R's `nnet`."""

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from flarebook.learn.method import Method

_NNET_ITERATIONS = 100


def network(size: int = 4, decay: float = 0.1) -> Pipeline:
    """It minimises the cross-entropy plus `decay` × the sum of squared weights."""
    perceptron = MLPClassifier(
        (size,), "logistic", solver="lbfgs", alpha=2 * decay, max_iter=_NNET_ITERATIONS
    )
    return make_pipeline(FunctionTransformer(np.float32), perceptron)  # float32 is faster


DECLARED = [
    Method(
        "mlp",
        "Neural network",
        "ml",
        "One hidden layer of logistic units with weight decay, as in R's nnet.",
        network,
        grid=tuple({"size": 4, "decay": decay} for decay in (0.3, 1, 3)),
    )
]
