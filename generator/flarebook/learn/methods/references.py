"""The baselines and Flarebook's own forecasters, with which other methods are compared."""

from sklearn.dummy import DummyClassifier

from flarebook.learn.method import Method

DAILY_ONLY = ("recent_climatology",)
"""For a series of days, and so not for the rows of a study."""
DECLARED = [
    Method(
        "climatology",
        "Climatology",
        "baseline",
        "Always forecasts the rate of events among the training rows.",
        DummyClassifier,
    ),
    Method(
        "recent_climatology",
        "Recent climatology",
        "baseline",
        "The share of days with an event among the last 120.",
    ),
    Method(
        "persistence",
        "Persistence",
        "baseline",
        "Forecasts an event with certainty if the last window had one, and none otherwise.",
    ),
    Method(
        "flarebook",
        "Flarebook",
        "flarebook",
        "The project's own forecaster, which also uses past events and trends.",
    ),
    Method(
        "logit_history",
        "Logit with history",
        "flarebook",
        "Logistic regression on the same inputs as Flarebook's forecaster: its fair rival.",
    ),
]
