"""The X-ray pages' sentences. Each is worded from the numbers, whichever way they fall."""

import pandas as pd

from flarebook.site import findings
from flarebook.site.findings import pick
from flarebook.stellar.columns import PROTOCOLS, VARIANTS
from flarebook.stellar.ffd.words import in_words
from flarebook.stellar.results import StellarResults

MODELS = {name: VARIANTS[name].label for name in ("catalog", "all")}
"""The two that the pages explain."""
PROTOCOL_LABELS = {name: protocol.label for name, protocol in PROTOCOLS.items()}
_MISSIONS = {r"\bXMM\b(?!-)": "XMM-Newton", "CHANDRA": "Chandra", "SWIFT": "Swift"}

frequency_in_words = in_words


def against_cut(stellar: StellarResults, protocol: str = "stars") -> str:
    """The catalog's model against the simple cut."""
    rows = pick(stellar.comparison, protocol=protocol).set_index("variant")
    sentence = _against(stellar, protocol, "cut")
    if not rows["recall"]["cut"] > 0:
        return f"{sentence} The cut finds none of the flares."
    return (
        f"{sentence} The cut finds {rows['recall']['cut']:.0%} of the flares, at a precision of "
        f"{rows['precision']['cut']:.0%}; finding as many, the catalog's model has a precision of "
        f"{rows['precision_at_cut']['catalog']:.0%}."
    )


def against_paper(stellar: StellarResults, protocol: str = "stars") -> str:
    return _against(stellar, protocol, "all")


def _against(stellar: StellarResults, protocol: str, rival: str) -> str:
    row = pick(stellar.differences, protocol=protocol, variant=rival).iloc[0]
    names = MODELS["catalog"], VARIANTS[rival].label.lower()
    return _compared(*names, row, "average precision")


def _compared(first: str, second: str, row: pd.Series, score: str) -> str:
    difference, low, high = row[["difference", "difference_low", "difference_high"]]
    too_few = row["too_few_events"]
    return findings.compare(first, second, difference, low, high, score, too_few=too_few)


def brightness(stellar: StellarResults) -> str:
    """Whether the catalog's model finds more of the flares in bright curves."""
    row = pick(stellar.brightness_test).iloc[0]
    differs = row["difference_low"] > 0 or row["difference_high"] < 0
    answer = "Yes." if differs else "Not measurably."
    halves = "The brighter half of the sample", "the fainter half"
    detail = _compared(*halves, row, "the share of its flares that the catalog's model finds")
    return detail if row["too_few_events"] else f"{answer} {detail}"


def cut_false_alarms(stellar: StellarResults) -> str:
    rows = pick(stellar.cut_false_alarms)
    return (
        f"Of its {rows['false_alarms'].sum():,} false alarms, the catalog's model rejects "
        f"{rows['rejected'].sum():,}."
    )


def settlement(label: object) -> str:
    if label is None or label is pd.NA:
        return "Not settled."
    return f"Taken as {'a flare' if label else 'no flare'}."


def with_kinds_in_words(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(kind=rows["kind"].str.replace("_", " ").str.capitalize())


def in_whole_curves(trade: pd.DataFrame) -> pd.DataFrame:
    return trade.round({"found": 0, "missed": 0}).astype({"found": int, "missed": int})


def with_periods(inputs: pd.DataFrame) -> pd.DataFrame:
    """The inputs' `period` and `missions` as text."""
    first, last = (inputs[day].dt.strftime("%Y-%m") for day in ("first_day", "last_day"))
    period = first.where(first == last, first + " to " + last).fillna("not dated")
    missions = inputs["missions"].replace(_MISSIONS, regex=True).replace("", "not named")
    return inputs.assign(period=period, missions=missions)
