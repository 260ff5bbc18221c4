"""lightkurve's `LightCurveCollection`. Its single curves are astropy tables."""

from collections.abc import Iterator
from typing import Any

from flarebook.stellar.read.formats import Format, Given, table
from flarebook.stellar.read.raw import Options, RawCurves


def recognises(given: Given) -> bool:
    return any(kind.__name__ == "LightCurveCollection" for kind in type(given.source).__mro__)


def read(given: Given, options: Options) -> Iterator[RawCurves]:
    collection: Any = given.source
    if not len(collection):
        raise ValueError("it is empty")
    for curve in collection:
        yield from table.read(Given(curve), options)


FORMAT = Format("a collection of light curves", recognises, read)
