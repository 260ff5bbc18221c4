"""The scoreboard's sentences, each worded from the numbers whichever way they fall."""

import pandas as pd

from flarebook.learn.methods import describe_method
from flarebook.site.findings import listed, pick, verdict
from flarebook.site.glossary import target_label
from flarebook.solar.scoreboard.baselines import CLIMATOLOGY
from flarebook.solar.scoreboard.run import OutlookResults
from flarebook.solar.scoreboard.scores import FLAREBOOK, LAST_DESIGN_YEAR

DESIGN_YEARS = f"the years up to {LAST_DESIGN_YEAR}"
LEAD_WORDS = {1: "the next day", 2: "two days ahead", 3: "three days ahead"}


def years_text(period: str) -> str:
    return period.replace("-", "–")


def label(method: str) -> str:
    return describe_method(method).label


def rival_among(scores: pd.DataFrame, outlook: OutlookResults) -> str:
    """The main rival, unless it forecast none of these rows' classes and leads."""
    return outlook.rival if (scores["method"] == outlook.rival).any() else CLIMATOLOGY


def headline(outlook: OutlookResults) -> str:
    """The result in one sentence: M1+ on the next day, over the first run of years."""
    rows = pick(outlook.scores, target="m1", lead_days=1, period=outlook.runs[0])
    if rows.empty:
        return "The flare lists leave no day on which to score a forecast of M1+."
    found = duel(pick(rows, method=rival_among(rows, outlook)).iloc[0])
    return (
        f"For a flare of {target_label('m1')} anywhere on the Sun on {LEAD_WORDS[1]}, i{found[1:]}"
    )


def duel(row: pd.Series) -> str:
    """Flarebook against the method of one row of scores, on the days that both forecast."""
    opening = f"In {years_text(row['period'])}"
    clause = verdict(FLAREBOOK, row["method"], row["gain_low"], row["gain_high"])
    if pd.isna(row["gain_low"]):
        return f"{opening} {clause}."
    low, high = (f"{row[end]:+.1%}".replace("-", "−") for end in ("gain_low", "gain_high"))
    side = "below" if row["gain"] >= 0 else "above"
    return (
        f"{opening} {clause}: its Brier score of {row['flarebook_bs']:.4f} is "
        f"{abs(row['gain']):.1%} {side} {row['own_bs']:.4f} "
        f"(95% interval of the gain {low} to {high})."
    )


def tally(years: pd.DataFrame) -> str:
    """In how many of these years, scored for one rival, Flarebook did better."""
    judged = years.dropna(subset="gain_low")
    if judged.empty:
        return "No single year has enough flare days to judge."
    sentence = (
        f"Flarebook has the lower Brier score in {(judged['gain'] > 0).sum()} of the "
        f"{len(judged)} years that have enough flare days to judge."
        if len(judged) > 1
        else f"Only {judged['period'].item()} has enough flare days to judge."
    )
    clear = {"better": judged["gain_low"] > 0, "worse": judged["gain_high"] < 0}
    told = [
        f"{word} in {listed(judged['period'][rows])}" for word, rows in clear.items() if rows.any()
    ]
    ending = f"It is {', and '.join(told)}" if told else "In no year do the two differ"
    return f"{sentence} {ending} by more than the interval."


def runs_of(scores: pd.DataFrame, outlook: OutlookResults) -> list[str]:
    """Among one method's rows, the main rival's years and their part since the design."""
    own = outlook.runs[: outlook.runs.index(outlook.rivals_period) + 1]
    return [period for period in own if (scores["period"] == period).any()]


def runs_to_rank(scores: pd.DataFrame, outlook: OutlookResults) -> list[str]:
    """The runs of years among these rows, less those that add no method to an earlier one."""
    shown: list[str] = []
    seen: set[str] = set()
    for period in outlook.runs:
        methods = set(pick(scores, period=period)["method"])
        if methods - seen or (methods and period == outlook.rivals_period):
            shown.append(period)
        seen |= methods
    return shown
