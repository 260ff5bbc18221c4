"""Scores and a ranking for anyone's probability forecasts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import Tables, TableSource, find_tables
from flarebook.io.tables import TABLE_SUFFIXES, plain_name
from flarebook.learn import bootstrap, scores
from flarebook.learn.splits import stream
from flarebook.learn.submissions import Submissions, from_each, from_table, method_name
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.provenance import file_skipped, reported, rows_left_out

_FEWEST_BLOCKS = 10  # with fewer, resamples differ too little to give an interval


def verify(
    paths: Tables,
    observed: str | None = None,
    *,
    column: str | Sequence[str] | None = None,
    events: Tables | None = None,
    common: bool = True,
    percent: bool = False,
    threshold: float = 0.5,
    block_days: int = 27,
    seed: int = 0,
    strict: bool = False,
) -> pd.DataFrame:
    """Score probability forecasts of a yes-or-no event, one row a method, best BSS first.

    An empty or negative value is no forecast.

    Args:
        paths: One table with a column for each method; or, with `events`, a table for each
            method. Files, data frames or astropy tables; with `events`, also a dictionary of them
            by the methods' names.
        observed: The column of outcomes.
        column: The columns to compare. With `events`, each table's name for its forecasts.
        events: A table of dates and outcomes, to which the forecasts are joined.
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
        that may be chance. With `too_few_events` there are no intervals, and all are tied.

    >>> import flarebook
    >>> import pandas as pd
    >>> days = pd.DataFrame({"flare": [1, 0] * 10, "keen": [0.8, 0.2] * 10, "vague": 0.5})
    >>> flarebook.verify(days, "flare")[["method", "bss", "tied"]].round(2)
      method   bss   tied
    0   keen  0.84   True
    1  vague  0.00  False
    """
    if not 0 <= threshold <= 1 or block_days < 1:
        cure = "Give a threshold from 0 to 1, and blocks of a day or more"
        raise ConfigError("verify", "an option is out of range", cure)
    columns = list(map(plain_name, [column] if isinstance(column, str) else column or ()))
    given = _read(paths, observed and plain_name(observed), columns, events, percent)
    given = _comparable(given, common)
    outcomes = given.outcomes.to_numpy(bool)
    resamples = _resamples(given.probabilities.index, block_days, seed)
    records, draws = {}, {}
    for method, forecasts in given.probabilities.items():
        rows = np.flatnonzero(forecasts.notna())
        chances, truth = forecasts.to_numpy()[rows], outcomes[rows]
        counts = scores.contingency(scores.says_yes(chances, threshold), truth).sum(axis=1)
        categorical = {name: float(x) for name, x in scores.categorical_scores(*counts).items()}
        sizes = {"n": len(rows), "events": truth.sum()}
        records[method] = sizes | scores.probability_scores(chances, truth) | categorical
        draws[method] = resamples.brier_skill(rows, chances[None], truth)[0]
    table = pd.DataFrame.from_dict(records, orient="index")
    table = bootstrap.ranked(table, pd.DataFrame(draws), len(np.unique(resamples.units[outcomes])))
    return reported(table.assign(rank=table.index + 1), given.left_out, strict=strict)


def _read(
    paths: Tables, observed: str | None, columns: list[str], events: Tables | None, percent: bool
) -> Submissions:
    if events is None:
        if not observed:
            cure = "Name their column with --observed, or their file with --events"
            raise ConfigError("--observed", "nothing tells the outcomes", cure)
        return from_table(find_tables(paths, TABLE_SUFFIXES), observed, columns, percent)
    if not columns:
        cure = "Give the name of the forecasts in each file as --column"
        raise ConfigError("--events", "nothing tells which column holds the forecasts", cure)
    outcomes, *more = find_tables(events, TABLE_SUFFIXES)
    if more:
        raise ConfigError("--events", "it names several files", "Give one table of outcomes")
    sources = paths if isinstance(paths, Mapping) else _named(paths, outcomes)
    return from_each(sources, columns, outcomes, observed, percent)


def _named(paths: Tables, outcomes: TableSource) -> dict[str, TableSource]:
    """Each method's table by its file's name. A folder may hold the outcomes' file too."""
    sources = find_tables(paths, TABLE_SUFFIXES)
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


def _comparable(given: Submissions, common: bool) -> Submissions:
    """The methods that issued anything, on the rows that can be scored."""
    is_known = given.outcomes.notna().to_numpy() & given.outcomes.index.notna()
    probabilities, outcomes = given.probabilities[is_known], given.outcomes[is_known]
    counts = probabilities.count()
    if not counts.any():
        cure = "Check the column's name, and that forecasts and outcomes are of the same dates"
        raise InputError(given.source, "no forecast has an outcome", cure)
    probabilities = probabilities.loc[:, counts > 0]
    issued = probabilities.notna()
    kept = (issued.all(axis="columns") if common else issued.any(axis="columns")).to_numpy()
    if outcomes[kept].nunique() < 2:
        cause = f"the {kept.sum():,} row(s) left to score do not hold both an event and a non-event"
        raise InputError(given.source, cause, "Give a longer period, fewer methods, or --no-common")
    unforecast = f"{'not every' if common else 'no'} method forecast it"
    left_out = [
        *given.left_out,
        *rows_left_out(given.source, "the outcome or the date is missing", (~is_known).sum()),
        *rows_left_out(given.source, unforecast, (~kept).sum()),
    ]
    for method in counts.index[counts == 0]:
        left_out += file_skipped(method, "It issued no forecast")
    return Submissions(probabilities[kept], outcomes[kept], given.source, left_out)


def _resamples(index: pd.Index, block_days: int, seed: int) -> bootstrap.Resamples:
    """Runs of whole days, shortened where the period would hold too few of them."""
    is_dated = isinstance(index, pd.DatetimeIndex)
    day_of, days = pd.factorize(index.normalize() if is_dated else np.arange(len(index)), sort=True)
    length = max(1, min(block_days, len(days) // _FEWEST_BLOCKS))
    of_days = bootstrap.resample_blocks(len(days), length, stream(seed, "verify"))
    return replace(of_days, units=of_days.units[day_of])
