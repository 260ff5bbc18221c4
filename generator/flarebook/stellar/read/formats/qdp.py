"""QDP files, as Swift's products, `lcurve` and `flc2ascii` write them.

astropy's reader takes neither continued lines nor the text that Swift puts after the numbers.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io.tables import Table, plain_name
from flarebook.io.tables.content import decode
from flarebook.run.errors import InputError
from flarebook.stellar.read.formats import Format, Given
from flarebook.stellar.read.raw import Options, RawCurves

_COMMAND = re.compile(rb"(?im)^[#!\s\xef\xbb\xbf]{0,20}READ[ \t]+[ST]E")
_ERRORS = re.compile(r"(?i)\b([ST])ER?R?\w*((?:\s+\d{1,3}\b)+)")
_ROW = re.compile(r"(?i)[-+]?\.?\d|NO\b")
_CONTINUED = re.compile(r"(?<=[\d.Oo])[ \t]*-[ \t]*\r?\n")
_CARD = re.compile(r"(?m)^!([A-Z][-\w]*) *= *(?:'([^']*)'|([-+.\dE]+) )")
# Swift's titles: `! PC -- hardness ratio`, after `! PC -- hard data` and `! PC -- soft data`.
_RATIO = re.compile(r"(?i)^\s*!\s*(?:\w+\s*[-:]*\s*)?hardness[ _]ratios?\s*$")
_Row = list[str]


def read(given: Given, options: Options) -> Iterator[RawCurves]:
    """The first two vectors are time and rate. Unequal errors are averaged."""
    text, path = decode(given.content), given.source
    errors, header, data_sets, ratios = _parse(text)
    rate_at = 1 + errors.get(1, 0)
    needed = rate_at + 1 + errors.get(2, 0)
    if 2 not in errors or not data_sets or min(len(r) for rows in data_sets for r in rows) < needed:
        cause = "it lacks rows of time, rate and error, or the command that declares the errors"
        raise InputError(path, cause, "Begin it with READ SERR 1 2, or READ TERR 1 2")
    cards = {key: word.strip() if word else number for key, word, number in _CARD.findall(text)}
    cards = {key: value for key, value in cards.items() if value}
    for rows in _series(data_sets):
        table = _table(rows, header, rate_at, needed, path)
        # The copied header's TIMEZERO and TIMEPIXR have been applied to the rows already.
        applied = ("TIMEZER", "TIMEPIXR")
        table.keywords = {key: value for key, value in cards.items() if not key.startswith(applied)}
        for key in (key for key, value in cards.items() if value == "RATE" and "TTYPE" in key):
            table.units["rate"] = cards.get(key.replace("TTYPE", "TUNIT"), "")
        raw = RawCurves(table.named(options.wanted))
        raw.leave_out("a hardness ratio, which is not a light curve", ratios)
        ratios = 0
        yield raw


def _parse(text: str) -> tuple[dict[int, int], list[str], list[list[_Row]], int]:
    """The number of error columns of each vector, the names of the columns, and the data sets.

    A data set that a comment calls a hardness ratio is left out. The last value counts its rows.
    """
    errors: dict[int, int] = {}
    header: list[str] = []
    data_sets: list[list[_Row]] = [[]]
    ratios: set[int] = set()
    for line in _CONTINUED.sub(" ", text).splitlines():
        if _ROW.match(line.strip()):
            row = re.split(r"[\s,]+", line.partition("!")[0].strip())
            if row[0].upper() == "NO":
                data_sets.append([])
            else:
                data_sets[-1].append(row)
        elif (words := line.strip("#! \t").lower().split())[:1] == ["read"]:
            for kind, vectors in _ERRORS.findall(line):
                errors |= dict.fromkeys(map(int, vectors.split()), "ST".index(kind.upper()) + 1)
        elif words[:1] in (["time"], ["mjd"]):
            header = [plain_name(word) for word in words]
        elif _RATIO.search(line) and not data_sets[-1]:
            ratios.add(len(data_sets) - 1)
    rates = [rows for number, rows in enumerate(data_sets) if rows and number not in ratios]
    if ratios and not rates:
        raise ValueError("it holds only a hardness ratio, which is not a light curve")
    return errors, header, rates, sum(len(data_sets[number]) for number in ratios)


def _series(data_sets: list[list[_Row]]) -> list[list[_Row]]:
    """Data sets continue one curve, as Swift's modes do, unless they repeat its times."""
    curves: list[tuple[set[str], list[_Row]]] = []
    for rows in data_sets:
        times = {row[0] for row in rows}
        if (curve := next((each for each in curves if each[0].isdisjoint(times)), None)) is None:
            curves.append(curve := (set(), []))
        curve[0].update(times)
        curve[1].extend(rows)
    return [rows for _, rows in curves]


def _table(rows: list[_Row], header: list[str], rate_at: int, needed: int, path: Path) -> Table:
    width = max(needed, min(len(header), *map(len, rows)))
    cells = pd.DataFrame([row[:width] for row in rows], dtype="str").replace(["NO", "no"], None)
    vectors = Table(path, {str(index + 1): cells[index] for index in range(width)})

    def column(index: int) -> np.ndarray:
        return vectors.numbers(str(index + 1))

    def mean_error(first: int, last: int) -> np.ndarray:
        return (np.abs(column(first)) + np.abs(column(last))) / 2

    table = Table(path)
    table.add("mjd" if header[:1] == ["mjd"] else "time", column(0))
    table.add("rate", column(rate_at))
    table.add("error", mean_error(rate_at + 1, needed - 1))
    if rate_at > 1:
        table.add("timedel", 2 * mean_error(1, rate_at - 1))
    for name in ("fracexp", "bgrate"):
        if name in header[:width]:
            table.add(name, column(header.index(name)))
    return table


FORMAT = Format(
    "QDP", lambda given: bool(_COMMAND.search(given.head[:20_000])), read, generality=20
)
