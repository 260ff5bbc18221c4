"""The sentences that state a result. Each is computed from the numbers that it reports.

Only `verdict` decides whether a method wins, loses or ties. All other sentences call it.
"""

from collections.abc import Iterable

import pandas as pd

from flarebook.learn.bootstrap import FEWEST_EVENT_UNITS
from flarebook.learn.methods import FAMILIES, describe_method
from flarebook.learn.split_forecasts import is_split_unknown
from flarebook.learn.splits import PROTOCOLS
from flarebook.site.glossary import target_label

_WHERE = {
    "rows": "On random rows as in the paper",
    "regions": "With whole regions held out",
    "future": "Tested on the future",
    "fixed": "On your split",
}


def pick(rows: pd.DataFrame, /, **wanted: object) -> pd.DataFrame:
    """The rows whose columns have these values."""
    for name, value in wanted.items():
        rows = rows[rows[name] == value]
    return rows


def listed(names: Iterable[str]) -> str:
    """The names as in a sentence: "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def verdict(
    first: str,
    second: str | Iterable[str],
    low: float,
    high: float,
    *,
    too_few: bool = False,
    lower_is_better: bool = False,
) -> str:
    """A clause that compares methods, which are given by name or by label.

    `low` and `high` are the interval of the first method's score minus the second's. If the
    interval holds zero, the methods tie. If it is missing, no comparison is made.
    """
    one = _label(first)
    other = listed(map(_label, [second] if isinstance(second, str) else second))
    if too_few or pd.isna(low) or pd.isna(high):
        return f"there are too few events to compare {one} with {other}"
    if low <= 0 <= high:
        return f"{one} cannot be told apart from {other}"
    return f"{one} {'beats' if (low > 0) != lower_is_better else 'loses to'} {other}"


def compare(
    first: str,
    second: str,
    difference: float,
    low: float,
    high: float,
    score: str = "Brier skill score",
    *,
    too_few: bool = False,
    lower_is_better: bool = False,
) -> str:
    """The `verdict` as a sentence, with the difference that it rests on."""
    if too_few or pd.isna(low) or pd.isna(high):
        return verdict(first, second, low, high, too_few=True).replace("there", "There", 1) + "."
    clause = verdict(first, second, low, high, lower_is_better=lower_is_better)
    digits = digits_to_show(low, high)
    value, lowest, highest = (_number(each, digits, "+") for each in (difference, low, high))
    return f"{clause}: the difference in {score} is {value} (95% interval {lowest} to {highest})."


def leader(scores: pd.DataFrame, value: str = "bss", score: str = "a Brier skill score") -> str:
    """A sentence that names the first method of a ranking, and the methods that tie with it."""
    ranked = scores[~scores["method"].map(is_split_unknown)]
    first, rest = ranked.iloc[0], ranked.iloc[1:]
    if first.get("too_few_events", False):
        return (
            f"Too few events to rank the methods: that takes {FEWEST_EVENT_UNITS} independent "
            "cases with a flare among those tested."
        )
    sentence = f"{_label(first['method'])} ranks first, with {score} of {_number(first[value])}"
    if pd.notna(low := first[f"{value}_low"]):
        sentence += f" (95% interval {_number(low)} to {_number(first[f'{value}_high'])})"
    if rest.empty:
        return f"{sentence}."
    tied = rest["method"][rest["tied"].astype(bool)]
    if len(tied):
        return f"{sentence}. {verdict('It', tied, 0, 0)}."
    others = "every other method" + " that is ranked" * (len(ranked) < len(scores))
    return f"{sentence}. {verdict('It', others, 1, 1)}."


def families(scores: pd.DataFrame, target: str) -> str:
    """A sentence for each protocol that compares machine learning with statistics."""
    sentences, winners = [], {}
    for protocol, where in _WHERE.items():
        rows = pick(scores, target=target, protocol=protocol)
        if (best := _best_with_a_rival(rows)) is None:
            continue
        if best["margin_low"] > 0:
            winners[protocol] = describe_method(best["method"]).family
        reverses = protocol == "regions" and len(set(winners.values())) == 2
        sentences.append(
            f"{where}{' the order reverses:' if reverses else ','} {_family_verdict(best, rows)}."
            + _own_method(rows)
        )
    if not sentences:
        return ""
    first, *others = sentences
    return " ".join([f"For {target_label(target)} flares, {first[0].lower()}{first[1:]}", *others])


def compare_families(scores: pd.DataFrame) -> str:
    """A sentence that compares the best methods of machine learning and of statistics."""
    if (best := _best_with_a_rival(scores)) is None:
        return ""
    one, other = (_of_family(best[side], scores) for side in ("method", "rival"))
    gap = best[["margin", "margin_low", "margin_high"]]
    sentence = compare(one, other, *gap, too_few=best["too_few_events"])
    return sentence[0].upper() + sentence[1:] + _own_method(scores)


def candidate_verdict(rows: pd.DataFrame) -> str:
    """Which methods one candidate helps, among its rows for one target and protocol."""
    name, helped = rows["candidate"].iloc[0], rows[rows["helps"]]
    if rows["too_few_events"].any():
        return f"There are too few events to tell whether {name} helps."
    if helped.empty:
        best = rows.loc[rows["bss_difference"].idxmax()]
        sentence = f"{name} helps no method by more than chance. The largest gain is {_gain(best)}."
        caveat = " That is too little beside the control, or as the best of several methods."
        return sentence + (caveat if best["bss_difference_low"] > 0 else "")
    # A gain for a weak method may only restore what the strongest knows already.
    best = rows.loc[rows["bss_without"].idxmax()]
    which = "every method" if len(helped) == len(rows) else listed(map(_label, helped["method"]))
    return (
        f"{name} helps {which}. For the method that is best without it, the gain is {_gain(best)}."
    )


def against_rival(differences: pd.DataFrame, target: str, protocol: str) -> str:
    """A sentence that compares Flarebook's forecaster with a logit on the same inputs."""
    row = pick(differences, target=target, protocol=protocol, method="logit_history").iloc[0]
    gap = row[["difference", "difference_low", "difference_high"]]
    where = f"{target_label(target)}, {PROTOCOLS[protocol].label.lower()}"
    return f"{where}. {compare('flarebook', 'logit_history', *gap)}"


def unconverged(scores: pd.DataFrame) -> str:
    """A sentence that names the methods whose solvers did not converge, or "" if all did."""
    rows = scores[scores["unconverged"] > 0]
    if rows.empty:
        return ""
    counts = (
        f"{_label(row.method)} on {row.unconverged} split{'s' * (row.unconverged > 1)}"
        for row in rows.itertuples()
    )
    return f"Stopped before converging, and scored as they stood: {listed(counts)}."


def correlation(one: pd.Series, other: pd.Series) -> str:
    """Pearson's r as text, or "" if a series has fewer than three distinct values."""
    both = pd.concat([one, other], axis="columns").dropna()
    return _number(one.corr(other)) if both.nunique().min() > 2 else ""


def _gain(row: pd.Series) -> str:
    ends = row["bss_difference_low"], row["bss_difference_high"]
    value, low, high = (
        _number(x, digits_to_show(*ends), "+") for x in (row["bss_difference"], *ends)
    )
    return f"{value} in Brier skill score ({_label(row['method'])}; 95% interval {low} to {high})"


def _own_method(scores: pd.DataFrame) -> str:
    """A sentence that compares the user's best method with the best built-in one, or ""."""
    rows = scores[_is_contributed(scores)].dropna(subset="rival")
    if rows.empty or rows["too_few_events"].any():
        return ""
    best = rows.loc[rows["bss"].idxmax()]
    own = f"{best['method']} ({_number(best['bss'])})"
    clause = verdict(own, best["rival"], best["margin_low"], best["margin_high"])
    return f" Of the methods that were added to those, {clause}."


def _is_contributed(scores: pd.DataFrame) -> pd.Series:
    return scores["method"].map(lambda name: describe_method(name).family).eq("contributed")


def _best_with_a_rival(scores: pd.DataFrame) -> pd.Series | None:
    """The row of the best built-in method, or None unless both families are in the ranking."""
    rows = (
        scores[~_is_contributed(scores)].dropna(subset="rival") if "rival" in scores else scores[:0]
    )
    return rows.loc[rows["bss"].idxmax()] if len(rows) else None


def _family_verdict(best: pd.Series, scores: pd.DataFrame) -> str:
    one, other = (_of_family(best[side], scores) for side in ("method", "rival"))
    return verdict(
        one, other, best["margin_low"], best["margin_high"], too_few=best["too_few_events"]
    )


def _of_family(method: str, scores: pd.DataFrame) -> str:
    declared, row = describe_method(method), pick(scores, method=method).iloc[0]
    family = FAMILIES[declared.family].label.lower()
    return (
        family if row["too_few_events"] else f"{family} ({declared.label}: {_number(row['bss'])})"
    )


def _label(method: str) -> str:
    return describe_method(method).label


def _number(value: float, digits: int = 2, sign: str = "") -> str:
    return f"{value:{sign}z.{digits}f}".replace("-", "−")


def digits_to_show(low: float, high: float, least: int = 3) -> int:
    """The number of decimals at which neither end of an interval is rounded to zero."""
    nearest = min(abs(low), abs(high))
    needed = (digits for digits in range(least, least + 4) if round(nearest, digits))
    return next(needed, least)
