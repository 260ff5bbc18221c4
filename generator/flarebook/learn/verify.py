"""Scores and a ranking for anyone's probability forecasts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flarebook.io.argument_types import checks_types
from flarebook.io.arguments import Quantity, whole_days
from flarebook.io.files import Tables, TableSource, find_tables
from flarebook.io.tables import TABLE_SUFFIXES, plain_name
from flarebook.learn import bootstrap, ranking
from flarebook.learn.forecast_columns import quoted
from flarebook.learn.forecast_table import method_name
from flarebook.learn.split_forecasts import (
    ANY_PROTOCOL,
    ANY_REPEAT,
    SPLIT_UNKNOWN,
    SplitForecasts,
    is_split_unknown,
)
from flarebook.learn.splits import stream
from flarebook.learn.submissions import SCOPES, Request, Submissions, read_submissions
from flarebook.learn.trial import Trial
from flarebook.run.arrays import Ints
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.provenance import LeftOut, file_skipped, reported, rows_left_out, summed

_FEWEST_BLOCKS = 10  # with fewer, resamples differ too little to give an interval


@checks_types
def verify(
    paths: Tables | Mapping[str, Tables],
    observed: str | None = None,
    *,
    column: str | Sequence[str] | None = None,
    events: Tables | None = None,
    against: str | None = None,
    group: str | None = None,
    common: bool = True,
    percent: bool = False,
    threshold: float = 0.5,
    block_days: int | Quantity = 27,
    seed: int = 0,
    strict: bool = False,
) -> pd.DataFrame:
    """Score probability forecasts of a yes-or-no event, one row a method, best BSS first.

    An empty cell, or a code such as −1, is no forecast. Each `protocol` and each `lead_days` of a
    table is scored apart, and scores are means over its `repeat`s.

    Args:
        paths: Tables with a column for each method, or with a column `method`; or, with `events`,
            a table for each method. Files, data frames or astropy tables; or a dictionary of them
            by the methods' names.
        observed: The column of outcomes.
        column: The columns to compare. With several tables, each one's name for its forecasts.
        events: A table of dates and outcomes, to which the forecasts are joined.
        against: A method, from which every method's paired difference is given.
        group: A column, such as of regions, whose groups of rows are resampled whole. Default:
            runs of days; or, for a table with splits or without dates, its `region` or `harpnum`.
        common: Whether to score on the dates that all methods have, or each on its own. Only
            the second gives a score that does not depend on which rivals are present.
        percent: Whether values run from 0 to 100. A column with `%` needs no telling.
        threshold: The probability from which a forecast counts as a yes.
        block_days: The length of the blocks that are resampled; in rows, without dates.
        seed: Of the resampling.
        strict: Whether a file or a column that is skipped is an error.

    Returns:
        `method`, `n`, `events`, `auc`, `bs`, `bss`; `acc`, `tss` and `hss` at `threshold`; `rank`;
        and the 95% intervals of `bss` and of `behind`, its gap to the first. `tied` marks a gap
        that may be chance. With `too_few_events` there are no ranks and no intervals. With
        `against`, also `bss_difference`, `tss_difference` and `auc_difference`, each with `_low`
        and `_high`. They are above 0 where the row's method is the better.

    >>> import flarebook
    >>> import pandas as pd
    >>> days = pd.DataFrame({"flare": [1, 0] * 10, "keen": [0.8, 0.2] * 10, "vague": 0.5})
    >>> scores = flarebook.verify(days, "flare", against="vague")
    >>> scores[["method", "bss", "tied", "auc_difference"]].round(2)
      method   bss   tied  auc_difference
    0   keen  0.84   True             0.5
    1  vague  0.00  False             0.0
    """
    if not 0 <= threshold <= 1:
        raise ConfigError("--threshold", f"{threshold} is no probability", "Give one from 0 to 1")
    block_days = whole_days(block_days, "--block-days")
    if events is None and not observed:
        cure = "Name their column with --observed, or their file with --events"
        raise ConfigError("--observed", "nothing tells the outcomes", cure)
    columns = list(map(plain_name, [column] if isinstance(column, str) else column or ()))
    request = Request(
        observed and plain_name(observed), columns, group and plain_name(group), percent
    )
    outcomes = _one_table(events)
    given = _scorable(read_submissions(_named(paths, outcomes), outcomes, request))
    options = _Options(against and _method(against, given), bool(group), common, threshold)
    tables, left_out = [], []
    for scope, trials in _comparisons(given):
        trials, unscored = _comparable(trials, given.source, common)
        resamples = _resamples(given, trials, options, block_days, seed)
        table = _ranking(trials, resamples, options)
        tables.append(table.assign(**scope)[[*scope, *table]])
        left_out += unscored
    table = pd.concat(tables, ignore_index=True)
    return reported(table, given.left_out + summed(left_out), strict=strict)


@dataclass(frozen=True)
class _Options:
    against: str | None
    has_group: bool
    common: bool
    threshold: float


def _one_table(events: Tables | None) -> TableSource | None:
    tables = [] if events is None else find_tables(events, TABLE_SUFFIXES)
    if len(tables) > 1:
        raise ConfigError("--events", "it names several files", "Give one table of outcomes")
    return tables[0] if tables else None


def _named(paths: Tables, outcomes: TableSource | None) -> Mapping[str, TableSource]:
    """Each method's table by its file's name. A folder may hold the outcomes' file too."""
    if isinstance(paths, Mapping):
        return paths
    sources = find_tables(paths, TABLE_SUFFIXES)
    if not sources:
        raise ConfigError("verify", "no table was given", "Give files or tables of forecasts")
    if isinstance(outcomes, Path) and len(sources) > 1:
        sources = [s for s in sources if not (isinstance(s, Path) and s.samefile(outcomes))]
    names = [
        method_name(source) if isinstance(source, Path) else f"table {number}"
        for number, source in enumerate(sources, 1)
    ]
    return {
        name if names.count(name) == 1 else str(source): source
        for name, source in zip(names, sources, strict=True)
    }


def _method(name: str, given: Submissions) -> str:
    """The method that the user means, however they spell its case and its spaces."""
    methods = list(given.forecasts["method"].unique())
    wanted = plain_name(name.removesuffix(SPLIT_UNKNOWN))
    alike = [name] if name in methods else [each for each in methods if plain_name(each) == wanted]
    if len(alike) != 1:
        cure = f"Give one of {quoted(methods[:25])}"
        raise ConfigError("--against", f"there is no method `{name}`", cure)
    return str(alike[0])


def _scorable(given: Submissions) -> Submissions:
    """The forecasts that were issued and have an outcome."""
    has_outcome = given.cases["observed"].notna().to_numpy()
    forecasts = given.forecasts[has_outcome[given.forecasts["case"]]]
    issued = forecasts.dropna(subset="probability")
    if issued.empty:
        cure = "Check the column's name, and that forecasts and outcomes are of the same dates"
        raise InputError(given.source, "no forecast has an outcome", cure)
    unforecast = forecasts["case"].nunique() - issued["case"].nunique()
    left_out = [
        *given.left_out,
        *rows_left_out(given.source, "the outcome is missing", (~has_outcome).sum()),
        *rows_left_out(given.source, "no method forecast it", unforecast),
    ]
    for method in sorted({*given.forecasts["method"].unique()} - {*issued["method"].unique()}):
        left_out += file_skipped(method, "It issued no forecast")
    return replace(given, forecasts=issued, left_out=left_out)


def _comparisons(given: Submissions) -> Iterator[tuple[dict[str, Any], list[Trial]]]:
    """For each scope and protocol, a trial for each repeat, in which forecasts may be missing."""
    scopes = [name for name in SCOPES if name in given.cases]
    outcomes = given.cases["observed"].fillna(False).to_numpy(bool)
    forecasts = given.forecasts.join(given.cases[scopes], on="case")
    if "lead_days" in scopes and (forecasts["lead_days"] % 1 == 0).all():
        forecasts = forecasts.astype({"lead_days": int})
    for values, rows in forecasts.groupby(scopes) if scopes else [((), forecasts)]:
        by_method = rows.groupby("method", sort=False, observed=True)
        methods = [SplitForecasts.of(str(name), own) for name, own in by_method]
        stated = [name for name in rows["protocol"].unique() if name != ANY_PROTOCOL]
        for protocol in stated or [ANY_PROTOCOL]:
            tests = _test_rows(rows[rows["protocol"] == protocol])
            found = dict(each.on(protocol, tests) for each in methods if each.takes_part(protocol))
            trials = [
                Trial(cases, outcomes[cases], {name: own[at] for name, own in found.items()})
                for at, cases in enumerate(tests.values())
            ]
            scope = dict(zip(scopes, values, strict=True))
            yield ({"protocol": protocol} if stated else {}) | scope, trials


def _test_rows(forecasts: pd.DataFrame) -> dict[int, Ints]:
    """The cases of each repeat: those that any method forecast in it."""
    cases = {int(at): np.unique(own) for at, own in forecasts.groupby("repeat")["case"]}
    return {at: own for at, own in cases.items() if at != ANY_REPEAT} or cases


def _comparable(
    trials: list[Trial], source: Path | str, common: bool
) -> tuple[list[Trial], LeftOut]:
    """With `common`, only the rows that every method forecast."""
    kept = _shared(trials, list(trials[0].probabilities)) if common else trials
    rows = sum(len(trial.rows) for trial in kept)
    if not any(trial.outcomes.any() and not trial.outcomes.all() for trial in kept):
        cause = f"the {rows:,} row(s) left to score do not hold both an event and a non-event"
        issued = pd.concat([pd.DataFrame(trial.probabilities) for trial in trials]).count()
        if issued.min() < issued.max():
            cause += f". `{issued.idxmin()}` has the fewest forecasts: {issued.min():,}"
        raise InputError(source, cause, "Give a longer period, fewer methods, or --no-common")
    unshared = sum(len(trial.rows) for trial in trials) - rows
    return kept, rows_left_out(source, "not every method forecast it", unshared)


def _shared(trials: list[Trial], methods: list[str]) -> list[Trial]:
    """These methods' forecasts, on the rows that all of them have."""
    shared = (trial.only(methods).complete() for trial in trials)
    return [trial for trial in shared if len(trial.rows)]


def _resamples(
    given: Submissions, trials: list[Trial], options: _Options, block_days: int, seed: int
) -> bootstrap.Resamples:
    """Whole groups; or runs of whole days, shortened where the period would hold too few."""
    scored = np.unique(np.concatenate([trial.rows for trial in trials]))
    cases, rng = given.cases.iloc[scored], stream(seed, "verify")
    has_splits = given.forecasts["protocol"].ne(ANY_PROTOCOL).any()
    by_group = options.has_group or has_splits or "time" not in cases
    if by_group and (name := next((n for n in ("group", "harpnum") if n in cases), None)):
        if missing := cases[name].isna().sum():
            cause = f"{missing:,} of the rows that are scored belong to no group"
            raise InputError(given.source, cause, "Fill in that column, or give another as --group")
        found = bootstrap.resample_groups(pd.factorize(cases[name], sort=True)[0], rng)
    else:
        days = cases["time"].dt.normalize() if "time" in cases else cases.index
        day_of, distinct = pd.factorize(days, sort=True)
        length = max(1, min(block_days, len(distinct) // _FEWEST_BLOCKS))
        found = bootstrap.resample_blocks(len(distinct), length, rng)
        found = replace(found, units=found.units[day_of])
    units = np.zeros(len(given.cases), int)
    units[scored] = found.units
    return replace(found, units=units)


def _ranking(
    trials: list[Trial], resamples: bootstrap.Resamples, options: _Options
) -> pd.DataFrame:
    def evaluate(methods: list[str]) -> ranking.Evaluation:
        resampled = ranking.PAIRED_SCORES if options.against else ["bss"]
        return ranking.evaluate(_shared(trials, methods), resamples, options.threshold, resampled)

    methods = [name for name in trials[0].probabilities if _shared(trials, [name])]
    if options.common:
        whole = evaluate(methods)
    else:
        whole = ranking.side_by_side([evaluate([name]) for name in methods])
    table = whole.ranking(unranked=list(filter(is_split_unknown, methods)))
    table = table.drop(
        columns=[f"{name}_std" for name in ("auc", "bs", "bss", "acc", "tss", "hss")]
    )
    own = [_shared(trials, [name]) for name in table["method"]]
    table.insert(1, "n", [round(np.mean([len(t.rows) for t in each])) for each in own])
    table.insert(2, "events", [round(np.mean([t.outcomes.sum() for t in each])) for each in own])
    if len(trials) > 1:
        table.insert(1, "repeats", list(map(len, own)))
    if not options.against:
        return table
    found = pd.DataFrame(columns=ranking.DIFFERENCE_COLUMNS, dtype=float)
    for against in (m for m in methods if m.removesuffix(SPLIT_UNKNOWN) == options.against):
        if options.common:
            found = whole.differences(against)
        else:  # a difference is paired only on the rows that both methods forecast
            rivals = [name for name in methods if _shared(trials, [name, against])]
            pairs = (evaluate([name, against]).differences(against).loc[[name]] for name in rivals)
            found = pd.concat(pairs)
    return table.join(found, on="method")
