"""The settings and the published results of Florios et al. (2018), Solar Physics 293, 28."""

from itertools import product
from pathlib import Path

import pandas as pd

from flarebook.solar.goes import class_flux

Settings = dict[str, dict[str, float]]
"""For each method, its settings by name."""

WINDOW_HOURS = 24
RANKED = ("mlp", "lm", "probit", "logit", "rf", "svm")
"""The six methods of its rankings, three of each family, in the order of its tables."""
IMPORTANCE_CORRELATIONS = {"m1": 0.7535, "c1": 0.7441}
"""Between the Fisher scores and the Gini importances of its predictors (appendix A)."""
CLASS_WEIGHTS = (1, 2, 15, 20)
SPLIT_FEATURES = 3
TUNING_FOLDS = 10
GRIDS: dict[str, list[dict[str, float]]] = {
    "mlp": [{"size": s, "decay": d} for s, d in product((4, 13, 26), (0.001, 0.01, 0.1))],
    "svm": [
        {"gamma": gamma, "cost": cost}
        for gamma, cost in product((1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1), (10, 100))
    ],
}

# Its Tables 5 and 6: means and deviations over 200 random halves of 23,134 rows.
_PUBLISHED = [
    ("m1", "mlp", 0.9301, 0.0067, 0.0324, 0.0013, 0.2903, 0.0267),
    ("m1", "svm", 0.8320, 0.0168, 0.0327, 0.0012, 0.2829, 0.0159),
    ("m1", "svm_weighted", 0.9175, 0.0059, 0.0357, 0.0011, 0.2181, 0.0154),
    ("m1", "rf", 0.9556, 0.0035, 0.0266, 0.0008, 0.4163, 0.0126),
    ("m1", "lm", 0.9278, 0.0043, 0.0331, 0.0008, 0.2745, 0.0117),
    ("m1", "probit", 0.9392, 0.0033, 0.0305, 0.0008, 0.3323, 0.0128),
    ("m1", "logit", 0.9391, 0.0033, 0.0302, 0.0008, 0.3375, 0.0134),
    ("c1", "mlp", 0.8731, 0.0029, 0.1167, 0.0014, 0.3940, 0.0069),
    ("c1", "svm", 0.8466, 0.0033, 0.1226, 0.0015, 0.3636, 0.0063),
    ("c1", "rf", 0.8927, 0.0026, 0.1074, 0.0012, 0.4426, 0.0056),
    ("c1", "lm", 0.8638, 0.0029, 0.1292, 0.0012, 0.3293, 0.0052),
    ("c1", "probit", 0.8665, 0.0027, 0.1201, 0.0012, 0.3767, 0.0055),
    ("c1", "logit", 0.8669, 0.0027, 0.1191, 0.0012, 0.3818, 0.0058),
]


def published_scores(window_hours: float = WINDOW_HOURS) -> pd.DataFrame:
    """Its Tables 5 and 6. Empty for another window, of which they say nothing."""
    columns = ["target", "method", "auc", "auc_std", "bs", "bs_std", "bss", "bss_std"]
    table = pd.DataFrame(_PUBLISHED, columns=columns)
    return table if window_hours == WINDOW_HOURS else table[:0]


def published_skill(window_hours: float = WINDOW_HOURS) -> pd.DataFrame:
    """Its Tables 2 and 3 (`times` is `all`), C3 and C4 (`midnight`). Empty for another window."""
    table = pd.read_csv(Path(__file__).with_name("florios_skill.csv"), comment="#")
    return table if window_hours == WINDOW_HOURS else table[:0]


def settings_for(target: str, tuned: Settings | None = None) -> Settings:
    """Its seven methods, set as for M1 if the target is M or X and otherwise as for C1.

    It weighted the SVM for M1 alone. For C1 we take its ratio nearest to that of the classes.
    """
    is_rare = class_flux(target) >= class_flux("m1")
    chosen: Settings = {
        "mlp": {"size": 26 if is_rare else 4, "decay": 0.1},
        "svm": {"gamma": 0.1, "cost": 10} if is_rare else {"gamma": 0.001, "cost": 100},
    }
    chosen |= tuned or {}
    return chosen | {
        "svm": chosen["svm"] | {"event_weight": 1},
        "svm_weighted": chosen["svm"] | {"event_weight": 20 if is_rare else 2},
        "rf": {"trees": 500, "split_features": SPLIT_FEATURES},
        "lm": {},
        "probit": {},
        "logit": {},
    }


def settings_table(settings: Settings, *, tuned: bool) -> pd.DataFrame:
    """One row for each method's each setting."""
    searched = {name for grid in GRIDS.values() for name in grid[0]} if tuned else set()
    records = [
        (method, name, float(value), name in searched)
        for method, own in settings.items()
        for name, value in own.items()
    ]
    return pd.DataFrame(records, columns=["method", "setting", "value", "tuned"])
