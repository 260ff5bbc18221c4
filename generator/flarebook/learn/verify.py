"""Scores and a ranking for anyone's probability forecasts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.files import PathLike, Paths, find_files
from flarebook.io.tables import TABLE_SUFFIXES, plain_name, read_table, spelled_names
from flarebook.learn import bootstrap, scores
from flarebook.learn.splits import stream
from flarebook.learn.submissions import DATE_ALIASES, Submissions, from_files, from_table
from flarebook.run import provenance
from flarebook.run.errors import ConfigError, InputError

_FEWEST_BLOCKS = 10


def verify(
    paths: Paths | pd.DataFrame,
    observed: str | None = None,
    *,
    column: str | Sequence[str] | None = None,
    events: PathLike | None = None,
    common: bool = True,
    percent: bool = False,
    threshold: float = 0.5,
    block_days: int = 27,
    seed: int = 0,
) -> pd.DataFrame:
    """Score probability forecasts of a yes-or-no event, one row a method, best BSS first.

    Give one table with the `observed` column and a column for each method (`column` picks some),
    or a file for each method with its forecasts in `column`, and the outcomes in `events`, joined
    on date. An empty or negative value is no forecast. Methods are scored on the dates that all
    have, unless `common` is false. `percent` says that values run from 0 to 100.

    Returns `method`, `n`, `events`, `auc`, `bs`, `bss`; `acc`, `tss` and `hss` at `threshold`;
    `rank`; and the 95% intervals of `bss` and of `behind`, its gap to the first, from resampling
    blocks of `block_days` days (rows, without dates). `tied` marks a gap that may be chance.
    """
    if not 0 <= threshold <= 1 or block_days < 1:
        cure = "Give a threshold from 0 to 1, and blocks of a day or more"
        raise ConfigError("verify", "an option is out of range", cure)
    columns = [column] if isinstance(column, str) else list(column or ())
    source, given = _read(paths, observed and plain_name(observed), columns, events, percent)
    probabilities, outcomes = _comparable(given, common, source)
    resamples = _resamples(probabilities.index, block_days, seed)
    records, draws = {}, {}
    for method, forecasts in probabilities.items():
        rows = np.flatnonzero(forecasts.notna())
        chances, truth = forecasts.to_numpy()[rows], outcomes[rows]
        counts = scores.contingency(scores.says_yes(chances, threshold), truth).sum(axis=1)
        categorical = {name: float(x) for name, x in scores.categorical_scores(*counts).items()}
        sizes = {"n": len(rows), "events": truth.sum()}
        records[method] = sizes | scores.probability_scores(chances, truth) | categorical
        draws[method] = resamples.brier_skill(rows, chances[None], truth)[0]
    return bootstrap.ranked(pd.DataFrame.from_dict(records, orient="index"), pd.DataFrame(draws))


def _read(
    paths: Paths | pd.DataFrame,
    observed: str | None,
    columns: list[str],
    events: PathLike | None,
    percent: bool,
) -> tuple[Path | str, Submissions]:
    """What to blame for faults, and the forecasts."""
    if events is not None:
        if len(columns) != 1 or isinstance(paths, pd.DataFrame):
            cure = "Give a file for each method, and the name of their forecasts as --column"
            raise ConfigError("--events", "it needs files and one column of them", cure)
        outcomes, files = find_files(events)[0], find_files(paths, TABLE_SUFFIXES)
        return outcomes, from_files(files, columns[0], outcomes, observed, percent)
    if not observed:
        cure = "Name their column with --observed, or their file with --events"
        raise ConfigError("--observed", "nothing tells the outcomes", cure)
    source: Path | str = "table"
    if isinstance(paths, pd.DataFrame):
        table = paths.rename(columns=plain_name)
        spelled = dict(zip(table, map(str, paths), strict=True))
        dates = [name for name in ("date", *DATE_ALIASES["date"]) if name in table]
        table = table.rename(columns=dict.fromkeys(dates[:1], "date"))
    else:
        files = find_files(paths, TABLE_SUFFIXES)
        tables = [read_table(file, required=[observed], aliases=DATE_ALIASES) for file in files]
        source, table = files[0], pd.concat(tables, ignore_index=True)
        spelled = spelled_names(files[0], [observed, "date", *DATE_ALIASES["date"]])
        if len(files) > 1 and "date" in table and _overlap(tables):
            cure = "For a file a method, give --column and --events"
            raise InputError(source, "the files have dates in common", cure)
    given = from_table(table, observed, list(map(plain_name, columns)), percent, source)
    return source, replace(given, probabilities=given.probabilities.rename(columns=spelled))


def _overlap(tables: list[pd.DataFrame]) -> bool:
    dates = [table["date"].drop_duplicates() for table in tables if "date" in table]
    return bool(pd.concat(dates).duplicated().any())


def _comparable(
    given: Submissions, common: bool, source: Path | str
) -> tuple[pd.DataFrame, np.ndarray]:
    """The methods that issued anything, on the rows that can be scored."""
    is_known = given.outcomes.notna().to_numpy() & given.outcomes.index.notna()
    provenance.dropped(source, "the outcome or the date is missing", (~is_known).sum())
    probabilities, outcomes = given.probabilities[is_known], given.outcomes[is_known].to_numpy(bool)
    counts = probabilities.count()
    if not counts.any():
        cure = "Check the column's name, and that forecasts and outcomes are of the same dates"
        raise InputError(source, "no forecast has an outcome", cure)
    for method in counts.index[counts == 0]:
        provenance.skipped(method, "It issued no forecast")
    probabilities = probabilities.loc[:, counts > 0]
    issued = probabilities.notna()
    kept = (issued.all(axis="columns") if common else issued.any(axis="columns")).to_numpy()
    provenance.dropped(
        source, f"{'not every' if common else 'no'} method forecast it", (~kept).sum()
    )
    if len(set(outcomes[kept])) < 2:
        cause = f"the {kept.sum():,} row(s) left to score do not hold both an event and a non-event"
        raise InputError(source, cause, "Give a longer period, fewer methods, or --no-common")
    return probabilities[kept], outcomes[kept]


def _resamples(index: pd.Index, block_days: int, seed: int) -> bootstrap.Resamples:
    """Runs of whole days, shortened where the period would hold too few of them."""
    is_dated = isinstance(index, pd.DatetimeIndex)
    day_of, days = pd.factorize(index.normalize() if is_dated else np.arange(len(index)), sort=True)
    length = max(1, min(block_days, len(days) // _FEWEST_BLOCKS))
    of_days = bootstrap.resample_blocks(len(days), length, stream(seed, "verify"))
    return replace(of_days, units=of_days.units[day_of])
