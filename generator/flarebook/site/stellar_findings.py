"""The sentences of the stellar pages. Each is computed from the results that it states."""

import pandas as pd

from flarebook.site import findings
from flarebook.site.charts.waterfall import usual_range
from flarebook.site.findings import pick
from flarebook.stellar.columns import COLUMNS, PROTOCOLS, VARIANTS
from flarebook.stellar.curves import ELECTRON_RATE
from flarebook.stellar.ffd.description import in_words
from flarebook.stellar.read.optical import MISSIONS as OPTICAL_MISSIONS
from flarebook.stellar.results import FlareReview, StellarResults

MODELS = {name: VARIANTS[name].label for name in ("catalog", "all")}
"""The labels of the two models whose SHAP values the pages show."""
PROTOCOL_LABELS = {name: protocol.label for name, protocol in PROTOCOLS.items()}
_MISSIONS = {r"\bXMM\b(?!-)": "XMM-Newton", "CHANDRA": "Chandra", "SWIFT": "Swift"}

USUAL_MEANING = (
    "The range in brackets holds the middle 80% of the flares that the model learned from."
)

frequency_in_words = in_words


def band_word(stellar: StellarResults) -> str:
    """What titles call these flares: "X-ray", unless some of the curves are optical."""
    known = stellar.catalog.reindex(columns=["unit", "mission"])
    is_optical = known.isin([ELECTRON_RATE, *(mission.name for mission in OPTICAL_MISSIONS)])
    return "Stellar" if is_optical.any(axis=None) else "X-ray"


def quantities(stellar: StellarResults) -> pd.DataFrame:
    """The model's inputs, the most important first: `label`, `usual` for flares, and `meaning`."""
    usual = stellar.model.usual
    assert usual is not None
    rows = [
        (COLUMNS[name].label, usual_range(name, low, high) or "–", COLUMNS[name].meaning)
        for name, low, high in usual.loc[
            pick(stellar.shap_summary)["feature"], ["low", "high"]
        ].itertuples()
    ]
    table = pd.DataFrame(rows, columns=["label", "usual", "meaning"])
    return table.assign(meaning=table["meaning"].str.replace("`", ""))


def against_cut(stellar: StellarResults, protocol: str = "stars") -> str:
    """Sentences that compare the catalog's model with the simple cut."""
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


def false_alarms(stellar: StellarResults) -> str:
    """How many of the cut's false alarms the catalog's model rejects, and how many it adds."""
    added = stellar.added_false_alarms
    own = f"{added:,} false alarm{'s' * (added != 1)}" if added else "no false alarm"
    if stellar.cut_false_alarms is None:
        return f"The catalog's model raises {own}."
    raised, rejected = stellar.cut_false_alarms[["false_alarms", "rejected"]].sum()
    return (
        f"The cut raises {raised:,} false alarm{'s' * int(raised != 1)}, of which the catalog's "
        f"model rejects {rejected:,}. The model adds {own} of its own, so it raises "
        f"{raised - rejected + added:,} in all."
    )


def reviewed_flares(review: FlareReview) -> str:
    """The precision and the recall of single flares, in the reviewed curves."""
    counts = review.groups.sum(numeric_only=True)
    curves, listed, found = counts[["reviewed", "listed", "found"]]
    sentences = [f"Reviewers looked at {curves:,} curve{'s' * int(curves != 1)}."]
    if review.precision:
        sentences.append(
            f"They kept {listed - counts['rejected']:,} of the {listed:,} flares that the model "
            f"lists there, which is a precision of {_with_interval(*review.precision)}."
        )
    if review.recall:
        sentences.append(
            f"The model found {found:,} of the {found + counts['missed']:,} flares that they see, "
            f"which is a recall of {_with_interval(*review.recall)}."
        )
    return " ".join(sentences)


def weighted_recall(review: FlareReview) -> str:
    """The recall that is estimated for the whole archive; "" if every curve was reviewed."""
    notable = review.groups[:2]  # These are the candidates and the other variable curves.
    if not review.recall or notable["reviewed"].equals(notable["curves"]):
        return ""
    if not review.weighted_recall:
        return (
            "The recall of the whole archive may differ, since a review holds few of the curves in "
            "which the model lists nothing. To estimate it, mark the curves under “To review”."
        )
    return (
        "If the marked curves that the review offered stand for the rest of their group, the "
        "recall in all candidates and variable curves is "
        f"{_with_interval(*review.weighted_recall)}."
    )


def _with_interval(share: float, low: float, high: float) -> str:
    return f"{share:.0%} (95% interval {low:.0%} to {high:.0%})"


def settlement(label: object) -> str:
    """A sentence that says which label a curve finally got."""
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
