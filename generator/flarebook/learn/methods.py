"""Every method that a study compares: its name in tables, its label, family and colour."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    name: str
    label: str
    colour: str


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    family: str
    colour: str
    """Of middling lightness, to show on light and dark pages: warm for ML, cool for statistics."""
    meaning: str


FAMILIES = {
    family.name: family
    for family in (
        Family("ml", "Machine learning", "#D55E00"),
        Family("statistics", "Statistics", "#2A85C8"),
        Family("baseline", "Baseline", "#8C8C8C"),
        Family("flarebook", "Flarebook", "#009E73"),
    )
}

_DECLARED = (
    ("mlp", "Neural network", "ml", "#E69F00",
     "One hidden layer of logistic units with weight decay, as in R's nnet."),
    ("svm", "SVM", "ml", "#CC79A7",
     "A support vector machine with a Gaussian kernel, and Platt scaling from five folds."),
    ("svm_weighted", "Weighted SVM", "ml", "#AA4499",
     "The same machine, with each error on an event costing several times more."),
    ("rf", "Random forest", "ml", "#D55E00",
     "The share of 500 fully grown trees that vote for an event."),
    ("boosting", "Boosted trees", "ml", "#C43C5C",
     "Shallow trees, each fitted to what those before it got wrong."),
    ("lm", "Linear", "statistics", "#44AA99",
     "Least squares on the 0 or 1 outcome, clipped to the range of a probability."),
    ("probit", "Probit", "statistics", "#56B4E9",
     "Regression through the normal distribution function, by maximum likelihood."),
    ("logit", "Logit", "statistics", "#2A85C8",
     "Logistic regression, by maximum likelihood."),
    ("additive", "Additive model", "statistics", "#7B6FDE",
     "Logistic regression on a smooth curve of each input."),
    ("persistence", "Persistence", "baseline", "#999933",
     "Forecasts an event with certainty if the last window had one, and none otherwise."),
    ("climatology", "Climatology", "baseline", "#8C8C8C",
     "Always forecasts the rate of events among the training rows."),
    ("flarebook", "Flarebook", "flarebook", "#009E73",
     "The project's own forecaster, which also uses flare history and trends."),
    ("logit_history", "Logit with history", "flarebook", "#A67C52",
     "Logistic regression on the same inputs as Flarebook's forecaster: its fair rival."),
)  # fmt: skip

METHODS = {fields[0]: Method(*fields) for fields in _DECLARED}
