"""Stingray's `Lightcurve` and `EventList`, read by their attributes without importing Stingray."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from flarebook.io.tables import Table
from flarebook.stellar.read.formats import Format, Given
from flarebook.stellar.read.raw import Options, RawCurves

_KEYWORDS = {"mjdref": "MJDREF", "timesys": "TIMESYS", "mission": "TELESCOP", "instr": "INSTRUME"}


def recognises(given: Given) -> bool:
    return any(kind.__module__.startswith("stingray.") for kind in type(given.source).__mro__)


def read(given: Given, options: Options) -> Iterator[RawCurves]:
    series: Any = given.source
    stated = {key: getattr(series, name, None) for name, key in _KEYWORDS.items()}
    table = Table("table", keywords={key: value for key, value in stated.items() if value})

    def add(name: str, attribute: str, unit: str = "") -> None:
        if (cells := getattr(series, attribute, None)) is not None:
            table.add(
                name, np.broadcast_to(np.asarray(cells, dtype=float), np.shape(series.time)), unit
            )

    add("time", "time", "s")
    if getattr(series, "counts", None) is None:
        table.keywords["HDUCLAS1"] = "EVENTS"
        add("energy", "energy", "keV")
        for name in ("pi", "x", "y"):
            add(name, name)
    else:
        add("timedel", "dt", "s")
        add("fracexp", "frac_exp")
        counts = np.asarray(series.counts, dtype=float)
        if getattr(series, "err_dist", "") == "poisson" and np.allclose(counts, np.rint(counts)):
            table.add("counts", np.rint(counts))
        else:
            add("rate", "countrate", "count/s")
            add("error", "countrate_err", "count/s")
    intervals = (
        {} if series.gti is None else {-1: np.asarray(series.gti, dtype=float).reshape(-1, 2)}
    )
    yield RawCurves(table, good_times=intervals)


FORMAT = Format("a Stingray object", recognises, read)
