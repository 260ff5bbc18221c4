"""The SHAP waterfall of one excess or curve: for pages and notebooks alike."""

import math
import textwrap

import pandas as pd

from flarebook.site.charts.kit import Chart, plain
from flarebook.site.charts.templates import WATERFALL, named_steps
from flarebook.site.glossary import describe_stellar, label_of, unit_text

# A longer label takes two lines, so that a phone has room for the bars.
_LABEL_LETTERS, _HOVER_LETTERS = 36, 45
_LINE_PIXELS, _ROW_SPACE = 14, 7


def shap_table(shap: pd.Series, values: pd.Series, usual: pd.DataFrame | None) -> pd.DataFrame:
    """`feature`, `label`, `value`, what is usual, and `shap`: the base value, then the largest.

    `usual` is that of a `FlareModel`.
    """
    order = shap.drop("base_value").abs().sort_values(ascending=False, kind="stable").index
    names = ["base_value", *order]
    known = pd.DataFrame(usual, columns=["low", "median", "high"], dtype=float).reindex(names)
    return pd.DataFrame(
        {
            "feature": names,
            "label": ["Base value", *map(label_of, order)],
            "value": values.reindex(names).to_numpy(float),
            **{f"usual_{name}": known[name].to_numpy() for name in known},
            "shap": shap[names].to_numpy(float),
        }
    )


def waterfall(shap: pd.Series, values: pd.Series, usual: pd.DataFrame | None = None) -> Chart:
    """From `base_value` to the log-odds, by each feature's `shap`. `values` are the features."""
    rows = shap_table(shap, values, usual)
    end = 1 + named_steps(len(rows) - 1)
    shown, others = rows[1:end], rows[end:]
    labels = [
        f"{_lines(row['label'], _LABEL_LETTERS)}<br>{plain(_value_words(row))}"
        for _, row in shown.iterrows()
    ]
    meanings = [_meaning(name) for name in shown["feature"]]
    steps = shown["shap"].tolist()
    if len(others):
        labels.append(f"{len(others)} other features" if len(others) > 1 else "1 other feature")
        meanings.append("The sum of the smaller SHAP values.")
        steps.append(float(others["shap"].sum()))
    base = float(shap["base_value"])
    trace = WATERFALL["trace"] | {"base": base, "x": steps, "y": labels, "hovertext": meanings}
    title = "Log-odds<br>" + f"{base:+.1f} to {base + sum(steps):+.1f}".replace("-", "−")
    xaxis = WATERFALL["layout"]["xaxis"] | {"title": {"text": title}}
    layout = WATERFALL["layout"] | {"xaxis": xaxis}
    data = rows.dropna(axis="columns", how="all")
    row_pixels = _ROW_SPACE + _LINE_PIXELS * max(1 + label.count("<br>") for label in labels)
    return Chart([trace], layout, data, height=100 + row_pixels * len(steps))


def usual_range(name: str, low: float, high: float) -> str:
    """What is usual for flares, with its unit. Empty if that is not known."""
    if math.isnan(low + high):
        return ""
    ends = dict.fromkeys(_rounded(end, 2) for end in (low, high))
    return f"{' to '.join(ends)} {_unit(name)}".strip()


def _value_words(row: pd.Series) -> str:
    name, value = row["feature"], row["value"]
    words = "not measured" if math.isnan(value) else f"{_rounded(value)} {_unit(name)}".strip()
    usual = usual_range(name, row["usual_low"], row["usual_high"])
    return f"{words} (flares: {usual})" if usual else words


def _rounded(value: float, digits: int = 3) -> str:
    """A ratio just above 1, as an optical flare has, gets two digits of its excess over 1."""
    if 1 < value < 1.1:
        digits = min(2 - math.floor(math.log10(value - 1)), 6)
    return f"{float(f'{value:.{digits}g}'):zg}".replace("inf", "∞").replace("-", "−")


def _unit(name: str) -> str:
    declared = describe_stellar(name)
    return unit_text(declared.unit) if declared and declared.unit else ""


def _meaning(name: str) -> str:
    declared = describe_stellar(name)
    return _lines(declared.meaning.replace("`", "") if declared else "", _HOVER_LETTERS)


def _lines(text: str, letters: int) -> str:
    return "<br>".join(map(plain, textwrap.wrap(text, letters, break_on_hyphens=False)))
