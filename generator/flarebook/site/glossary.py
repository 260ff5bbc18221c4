"""What each name on a page or in a file means, gathered from the studies' declarations."""

import pandas as pd

from flarebook.io.columns import Column, by_name
from flarebook.io.export.table import Describe
from flarebook.learn.columns import SCORE_COLUMNS
from flarebook.solar import columns as solar
from flarebook.solar.goes import CLASS_MEANING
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
    Column(
        "composite_index",
        "Composite index",
        "The mean of ACC, TSS and HSS, after each is scaled from 0 to 1 over all the methods and "
        "thresholds.",
    ),
    Column("umap", "UMAP", "A flat map on which curves with similar features lie close together."),
    Column("ks", "KS", "Kolmogorov–Smirnov: the largest gap between two cumulative distributions."),
    Column("roc", "ROC", "Hits against false alarms, as the threshold falls from 1 to 0."),
    Column("data_origin", "Origin", "Whether the row comes from simulated data."),
    Column("window_hours", "Window", "How long after its time a forecast holds.", "h"),
    Column("flux_scale", "Flux scale", f"{CLASS_MEANING}."),
    Column("time_scale", "Time scale", "The time scale of the row's times.", ucd="time.scale"),
)

_ROW_NAMES = ("curve_id", "harpnum", "time", "row", "target")


def describe_solar(name: str) -> Column | None:
    return solar.describe(name) or _TERMS.get(name)


def describe_stellar(name: str) -> Column | None:
    return stellar.COLUMNS.get(name) or _TERMS.get(name) or SCORE_COLUMNS.get(name)


def describer_of(rows: pd.DataFrame) -> Describe:
    """The function that describes the columns of a table.

    A few names, such as `time`, have different meanings in the solar and the stellar study. The
    study that declares more of the columns is used for all of them.
    """
    fitting = max(
        (describe_solar, describe_stellar),
        key=lambda study: sum(study(str(name)) is not None for name in rows),
    )
    return for_shap(rows, describe_stellar if "curve_id" in rows else fitting)


def for_shap(rows: pd.DataFrame, study: Describe) -> Describe:
    """Adapt a study's descriptions to a table of SHAP values, if `rows` is one.

    Such a table's columns are named after features, but hold SHAP values, which have no unit.
    """
    shares = rows.dtypes.drop([*_ROW_NAMES, "data_origin", "base_value"], errors="ignore")
    if "base_value" not in rows or any(dtype.kind != "f" for dtype in shares):
        return study

    def describe_share(name: str) -> Column | None:
        declared = study(name)
        if name not in shares:
            return declared
        label = declared.label if declared else name
        return Column(name, label, f"SHAP value of `{name}` ({label}): its share of the log-odds.")

    return describe_share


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


def unit_text(unit: str) -> str:
    """A unit as it is printed: `count s⁻¹` for `count/s`."""
    # This imports astropy, which is slow, and a command that prints CSV does not need it.
    from flarebook.io.export import units

    return units.unit_text(unit)


def target_label(target: str) -> str:
    return f"{target.upper()}+"
