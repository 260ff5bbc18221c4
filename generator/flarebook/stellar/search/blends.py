"""Shapes that overlap. Each is fitted on top of the others, which the cells' `flaring` holds."""

from flarebook.stellar.numerics.compiled import Record, Records, inner
from flarebook.stellar.search.cells import quiescent_counts
from flarebook.stellar.search.shapes import add_shape, fit_shape
from flarebook.stellar.search.statistics import cstat


@inner
def add_shapes(cells: Records, shapes: Records) -> None:
    for shape in shapes:
        add_shape(cells, shape, 1.0)


@inner
def fit_among_others(cells: Records, first: int, last: int, shape: Record) -> None:
    """Fit again one of the shapes that make up the cells' `flaring`."""
    add_shape(cells, shape, -1.0)
    fit_shape(cells, first, last, shape)
    add_shape(cells, shape, 1.0)


@inner
def pop_deviance(cells: Records) -> float:
    """The C-stat of the cells against their level and `flaring`, which is then cleared."""
    total = 0.0
    for cell in cells:
        total += cstat(cell.counts, quiescent_counts(cell) + cell.flaring * cell.exposure)
        cell.flaring = 0.0
    return total
