"""The solar paper's tables, with a row for each threshold and three columns for each method."""

import pandas as pd
from markupsafe import Markup

from flarebook.site.html_tables import table
from flarebook.solar.study.paper import IMPORTANCE_CORRELATIONS, RANKED

__all__ = ["IMPORTANCE_CORRELATIONS", "TABLE_NUMBERS", "by_threshold"]

TABLE_NUMBERS = {"all": {"m1": "2", "c1": "3"}, "midnight": {"m1": "C3", "c1": "C4"}}
_SHORT_NAMES = {"probit": "PR", "logit": "LG"}
_SCORES = ("acc", "tss", "hss")


def by_threshold(skill: pd.DataFrame, published: pd.DataFrame, caption: str) -> Markup:
    """Our scores for the paper's methods, each with any published one in brackets."""
    ours, theirs = (
        rows.set_index(["method", rows["threshold"].round(2)]) for rows in (skill, published)
    )
    cells, heads = {}, {"threshold": "Threshold"}
    for method in (name for name in RANKED if name in ours.index):
        for score in _SCORES:
            text = _two_places(ours.loc[method, score])
            if len(theirs):
                text += "\N{NO-BREAK SPACE}(" + _two_places(theirs.loc[method, score]) + ")"
            cells[f"{method}_{score}"] = text
            heads[f"{method}_{score}"] = f"{_SHORT_NAMES.get(method, method)} {score}".upper()
    return table(pd.DataFrame(cells).reset_index(), caption, **heads) if cells else Markup()


def _two_places(values: pd.Series) -> pd.Series:
    return values.map("{:z.2f}".format).str.replace("-", "−")
