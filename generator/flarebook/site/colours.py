"""The colour of each method and family, which is the same in every figure and table.

All colours have a medium lightness, so they show on light and on dark pages. Machine learning has
warm colours, and statistics has cool ones.
"""

import zlib

BLUE, ORANGE, GREEN, GREY = "#2A85C8", "#D55E00", "#009E73", "#8C8C8C"
_FAMILIES = {"ml": ORANGE, "statistics": BLUE, "baseline": GREY, "contributed": "#E0529C"}
_METHODS = {
    "mlp": "#E69F00",
    "svm": "#CC79A7",
    "svm_weighted": "#AA4499",
    "rf": ORANGE,
    "boosting": "#C43C5C",
    "lm": "#44AA99",
    "probit": "#56B4E9",
    "logit": BLUE,
    "additive": "#7B6FDE",
    "persistence": "#999933",
    "climatology": GREY,
    "recent_climatology": "#7F8FA6",
    "NOAA": BLUE,
    "flarebook": GREEN,
    "logit_history": "#A67C52",
}
_X_RAY_VARIANTS = {
    "catalog": BLUE,
    "all": "#C43C5C",
    "model_independent": "#E69F00",
    "leading": "#A67C52",
    "smote": "#7B6FDE",
    "cut": GREY,
}
_NAMED = _FAMILIES | _METHODS | _X_RAY_VARIANTS
_SPARE = ("#E4572E", "#6A9F1F", "#B05CE0", "#E0529C", "#B8860B", "#5C7CFA")


def colour_of(name: str) -> str:
    """A user's own method gets a spare colour, which its name alone decides.

    A tuned method shares the colour of its plain form.
    """
    name = name.removesuffix("_tuned")
    return _NAMED.get(name) or _SPARE[zlib.crc32(name.encode()) % len(_SPARE)]
