"""The sentences that state a result. Each is worded from the numbers, whichever way they fall."""

from collections.abc import Iterable

import pandas as pd

from flarebook.learn.methods import METHODS
from flarebook.learn.splits import PROTOCOLS
from flarebook.site.glossary import target_label
from flarebook.stellar.columns import VARIANTS


def pick(rows: pd.DataFrame, /, **wanted: object) -> pd.DataFrame:
    """The rows whose columns have these values."""
    for name, value in wanted.items():
        rows = rows[rows[name] == value]
    return rows


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def leader(scores: pd.DataFrame, value: str = "bss", score: str = "a Brier skill score") -> str:
    """Who is first among one ranking's rows, and who cannot be told from it."""
    first, rest = scores.iloc[0], scores.iloc[1:]
    sentence = f"{_label(first)} ranks first, with {score} of {first[value]:.2f}"
    if pd.notna(first[f"{value}_low"]):
        sentence += f" (95% interval {first[f'{value}_low']:.2f} to {first[f'{value}_high']:.2f})"
    tied = [METHODS[name].label for name in rest["method"][rest["tied"].astype(bool)]]
    if tied:
        return f"{sentence}. The data cannot tell it apart from {listed(tied)}."
    return f"{sentence}, and is measurably ahead of every other method."


def families(scores: pd.DataFrame, target: str) -> str:
    """Whether the paper's protocol and held-out regions agree on ML against statistics."""
    best = {
        protocol: _best_of_each_family(rows)
        for protocol, rows in pick(scores, target=target).groupby("protocol")
    }
    opening = f"For {target_label(target)} flares"
    if "regions" not in best:
        return f"{opening}, on random rows as in the paper, {_duel(best['rows'])}."
    on_rows, on_regions = best["rows"], best["regions"]
    reverses = on_rows["family"].iloc[0] != on_regions["family"].iloc[0]
    sentence = (
        f"{opening}, on random rows as in the paper, {_duel(on_rows)}. With whole regions held "
        f"out the order {'reverses' if reverses else 'holds'}: {_duel(on_regions)}."
    )
    winner = on_rows.iloc[0]
    held_out = pick(scores, target=target, protocol="regions", method=winner["method"])[
        "bss"
    ].item()
    if winner["method"] in set(on_regions["method"]):
        return sentence
    verb = "falls" if held_out < winner["bss"] else "rises"
    return f"{sentence} {_label(winner)} itself {verb} to {held_out:.2f}."


def against_rival(differences: pd.DataFrame, target: str, protocol: str) -> str:
    """Flarebook's forecaster against a logit with the same inputs."""
    row = pick(differences, target=target, protocol=protocol, method="logit_history").iloc[0]
    verdict = "beats" if row["difference"] > 0 else "loses to"
    return (
        f"{target_label(target)}, {PROTOCOLS[protocol].label.lower()}: Flarebook "
        f"{'cannot be told apart from' if row['tied'] else verdict} the logit; the difference in "
        f"skill is {row['difference']:+.3f} ({row['difference_low']:+.3f} to "
        f"{row['difference_high']:+.3f})."
    )


def against_cut(comparison: pd.DataFrame) -> str:
    """The best classifier of one protocol against the simple cut."""
    cut = pick(comparison, variant="cut")
    learned = comparison.drop(cut.index).sort_values("average_precision").iloc[-1]
    if cut.empty:
        return (
            f"The best classifier has an average precision of {learned['average_precision']:.2f}."
        )
    return (
        f"The simple cut finds {cut['recall'].item():.0%} of the flares, and "
        f"{cut['precision'].item():.0%} of what it picks are flares. Finding as many, the best "
        f"classifier ({VARIANTS[learned['variant']].label}) reaches "
        f"a precision of {learned['precision_at_cut']:.0%}."
    )


def _best_of_each_family(scores: pd.DataFrame) -> pd.DataFrame:
    rows = scores.assign(family=[METHODS[name].family for name in scores["method"]])
    rivals = rows[rows["family"].isin(["ml", "statistics"])]
    return rivals.sort_values("bss", ascending=False).drop_duplicates("family")


def _duel(best: pd.DataFrame) -> str:
    words = {"ml": "machine learning", "statistics": "statistics"}
    first, second = (
        f"{words[row['family']]} ({_label(row)}, {row['bss']:.2f})" for _, row in best.iterrows()
    )
    return f"{first} leads {second}"


def _label(row: pd.Series) -> str:
    return METHODS[row["method"]].label
