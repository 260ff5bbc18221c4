"""What each name on a page or in a file means, gathered from the studies' declarations."""

import re
from functools import cache

from astropy import units

from flarebook.io.columns import Column, by_name
from flarebook.solar import columns as solar
from flarebook.stellar import columns as stellar

# Words of the pages that are no column of any download.
_TERMS = by_name(
    Column("precision", "Precision", "The share of curves called flares that hold one."),
    Column("recall", "Recall", "The share of curves with a flare that are called flares."),
    Column("f1", "F1", "The harmonic mean of precision and recall."),
    Column(
        "average_precision",
        "Average precision",
        "The area under the precision–recall curve: 1 is perfect, and a guess gets the share of "
        "flares.",
    ),
    Column(
        "shap",
        "SHAP",
        "A feature's share of one prediction. The shares add up exactly to its log-odds.",
    ),
    Column(
        "ice",
        "ICE",
        "Individual conditional expectation: one curve's probability as a single feature is "
        "changed.",
    ),
    Column("umap", "UMAP", "A flat map on which curves with similar features lie close together."),
    Column("ks", "KS", "Kolmogorov–Smirnov: the largest gap between two cumulative distributions."),
    Column("roc", "ROC", "Hits against false alarms, as the threshold falls from 1 to 0."),
    Column(
        "fisher", "Fisher score", "How far one predictor parts the classes, against its spread."
    ),
    Column(
        "gini", "Gini importance", "A predictor's share of all the purity a forest's splits gain."
    ),
    Column("data_origin", "Origin", "Whether the row comes from simulated data."),
)


def describe_solar(name: str) -> Column | None:
    return _TERMS.get(name) or solar.describe(name)


def describe_stellar(name: str) -> Column | None:
    return stellar.COLUMNS.get(name) or _TERMS.get(name)


def describe(name: str) -> Column | None:
    return describe_stellar(name) or describe_solar(name)


def label_of(name: str) -> str:
    declared = describe(name)
    return declared.label if declared else name


def with_unit(name: str, text: str | None = None) -> str:
    """A column's name, or `text`, with the unit that it is declared in."""
    declared = describe(name)
    unit = f" ({unit_text(declared.unit)})" if declared and declared.unit else ""
    return (text or name) + unit


@cache
def unit_text(unit: str) -> str:
    """A unit as it is printed: `count s⁻¹` for `count/s`."""
    parsed = units.Unit(unit, parse_strict="silent")
    if isinstance(parsed, units.UnrecognizedUnit):
        return unit
    powers = sorted(zip(parsed.bases, parsed.powers, strict=True), key=lambda part: -part[1])
    scale = [] if parsed.scale == 1 else [units.Unit(parsed.scale).to_string("unicode")]
    printed = [(base**power).to_string("unicode") for base, power in powers]
    return re.sub(r"\bct\b", "count", " ".join(scale + printed))


def target_label(target: str) -> str:
    return f"{target.upper()}+"
