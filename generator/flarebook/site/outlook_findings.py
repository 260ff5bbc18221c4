"""The sentences of the scoreboard. Each is computed from the numbers that it reports."""

import pandas as pd

from flarebook.learn.methods import describe_method
from flarebook.site.findings import digits_to_show, listed, pick, verdict
from flarebook.site.glossary import target_label
from flarebook.solar.scoreboard.baselines import CLIMATOLOGY
from flarebook.solar.scoreboard.decisions import NEXT
from flarebook.solar.scoreboard.run import OutlookResults
from flarebook.solar.scoreboard.scores import FLAREBOOK, LAST_DESIGN_YEAR

DESIGN_YEARS = f"the years up to {LAST_DESIGN_YEAR}"
LEAD_WORDS = {1: "the next day", 2: "two days ahead", 3: "three days ahead"}


def years_text(period: str) -> str:
    return period.replace("-", "–")


def label(method: str) -> str:
    return describe_method(method).label


def rival_among(scores: pd.DataFrame, outlook: OutlookResults) -> str:
    """The main rival if it has a row among these scores, or else climatology."""
    return outlook.rival if (scores["method"] == outlook.rival).any() else CLIMATOLOGY


def headline(outlook: OutlookResults) -> str:
    """The main result in one sentence: M1+ on the next day, over the first range of years."""
    rows = pick(outlook.scores, target="m1", lead_days=1, period=outlook.runs[0])
    if rows.empty:
        return "The flare lists leave no day on which to score a forecast of M1+."
    found = compare_with_rival(rows, rival_among(rows, outlook))
    return (
        f"For a flare of {target_label('m1')} anywhere on the Sun on {LEAD_WORDS[1]}, i{found[1:]}"
    )


def compare_with_rival(scores: pd.DataFrame, rival: str) -> str:
    """A sentence that compares Flarebook with a rival, on the days that both forecast."""
    row = pick(scores, method=rival).iloc[0]
    opening = f"In {years_text(row['period'])}"
    clause = verdict(FLAREBOOK, rival, row["gain_low"], row["gain_high"])
    if pd.isna(row["gain_low"]):
        return f"{opening} {clause}."
    digits = digits_to_show(100 * row["gain_low"], 100 * row["gain_high"], 1)
    low, high = (f"{row[end]:+.{digits}%}".replace("-", "−") for end in ("gain_low", "gain_high"))
    side = "below" if row["gain"] >= 0 else "above"
    return (
        f"{opening} {clause}: its Brier score of {row['flarebook_bs']:.4f} is "
        f"{abs(row['gain']):.1%} {side} {row['own_bs']:.4f} "
        f"(95% interval of the gain {low} to {high}).{_lack_of_skill(scores, rival)}"
    )


def _lack_of_skill(scores: pd.DataFrame, rival: str) -> str:
    """A caution if Flarebook or the rival is no better than climatology, or else ""."""
    by_method = scores.set_index("method")
    both = list(dict.fromkeys([FLAREBOOK, rival]))
    behind = [name for name in both if by_method["bs"][name] > by_method["bs"][CLIMATOLOGY]]
    unskilled = [name for name in both if by_method["bss"][name] <= 0 and name != CLIMATOLOGY]
    if behind and rival != CLIMATOLOGY:
        subject = "both are" if len(behind) > 1 else f"{label(behind[0])} is"
        return f" But {subject} behind recent climatology, which only counts recent flare days."
    if unskilled:
        subject = "neither has" if len(unskilled) > 1 else f"{label(unskilled[0])} has no"
        return f" But {subject} skill: always forecasting the period's own rate would do as well."
    return ""


def years_won(years: pd.DataFrame) -> str:
    """Sentences that say in which years Flarebook scored better than one rival."""
    years = years.dropna(subset="gain")
    if years.empty:
        return ""
    wins = (years["gain"] > 0).sum()
    sentences = [f"Flarebook has the lower Brier score in {wins} of the {len(years)} years."]
    clear = {"better": years["gain_low"] > 0, "worse": years["gain_high"] < 0}
    told = [
        f"{word} in {listed(years['period'][rows])}" for word, rows in clear.items() if rows.any()
    ]
    if years["gain_low"].notna().any():
        ending = f"It is {', and '.join(told)}" if told else "In no year do the two differ"
        sentences.append(f"{ending} by more than the interval.")
    unjudged = years[years["gain_low"].isna()]
    is_quiet = unjudged["event_days"] <= unjudged["days"] / 2
    for lack, rows in (("with", unjudged[is_quiet]), ("without", unjudged[~is_quiet])):
        if len(lost := rows["period"][rows["gain"] < 0]):
            ending = f"; Flarebook has the higher Brier score in {listed(lost)}."
        else:
            ending = "."
        if len(rows):
            subject = f"{listed(rows['period'])} {'have' if len(rows) > 1 else 'has'}"
            sentences.append(f"{subject} too few days {lack} a flare for an interval{ending}")
    return " ".join(sentences[len(years) == 1 :])


def advice(outlook: OutlookResults, target: str) -> str:
    """A sentence with the advised warning threshold, and the years that it was chosen on."""
    advised = pick(outlook.thresholds, target=target, period=NEXT).iloc[0]
    if pd.isna(advised["threshold"]):
        return ""
    sentence = (
        f"If you do not know your costs, warn at {100 * advised['threshold']:.3g}% or above. "
        f"Over {years_text(advised['chosen_on'])}, that gives Flarebook its highest TSS."
    )
    shown = pick(outlook.decisions, target=target, method=FLAREBOOK).set_index("threshold")["tss"]
    if shown.isna().all() or shown.max() <= shown[advised["threshold"]]:
        return sentence
    return (
        f"{sentence} In {years_text(outlook.rivals_period)} alone, which the figures above show, "
        f"it gives a TSS of {shown[advised['threshold']]:.3f}, and the highest is "
        f"{shown.max():.3f} at {100 * shown.idxmax():.3g}%."
    )


def runs_of(scores: pd.DataFrame, outlook: OutlookResults) -> list[str]:
    """The ranges of years to show for one method.

    They are the years of the main rival, and the part of those after the forecaster was designed.
    """
    own = outlook.runs[: outlook.runs.index(outlook.rivals_period) + 1]
    return [period for period in own if (scores["period"] == period).any()]


def runs_to_rank(scores: pd.DataFrame, outlook: OutlookResults) -> list[str]:
    """The ranges of years that get a ranking.

    A range is left out if all its methods are in an earlier one, unless it is the main rival's.
    """
    shown: list[str] = []
    seen: set[str] = set()
    for period in outlook.runs:
        methods = set(pick(scores, period=period)["method"])
        if methods - seen or (methods and period == outlook.rivals_period):
            shown.append(period)
        seen |= methods
    return shown
