"""The parts of the sky from which a source and its background are extracted, in pixels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from flarebook.run.arrays import Bools, Floats

_AREA_SAMPLES = 300


@dataclass(frozen=True)
class Area:
    """A union of pixel regions of the `regions` package, with the `holes` cut out."""

    shapes: list[Any]
    holes: list[Any] = field(default_factory=list)

    def contains(self, x: Floats, y: Floats) -> Bools:
        from regions import PixCoord

        left, right, bottom, top = self.extent
        near = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        points = PixCoord(x[near] - 1, y[near] - 1)  # the package counts pixels from 0
        inside = np.any([shape.contains(points) for shape in self.shapes], axis=0)
        for hole in self.holes:
            inside &= ~hole.contains(points)
        found = np.zeros(len(x), dtype=bool)
        found[near] = inside
        return found

    def size(self, bounds: tuple[float, float, float, float] | None = None) -> float:
        """The area in square pixels, by sampling on a grid. `bounds` limits it to a rectangle."""
        left, right, bottom, top = bounds or self.extent
        steps = (np.arange(_AREA_SAMPLES) + 0.5) / _AREA_SAMPLES
        x, y = np.meshgrid(left + steps * (right - left), bottom + steps * (top - bottom))
        box = max(right - left, 0) * max(top - bottom, 0)
        return float(self.contains(x.ravel(), y.ravel()).mean() * box)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The left, right, bottom and top of the rectangle around it."""
        left, right, bottom, top = np.array([s.bounding_box.extent for s in self.shapes]).T + 1
        return left.min(), right.max(), bottom.min(), top.max()

    @property
    def circle(self) -> tuple[float, float, float]:
        """The centre, and half the greater side of the box around it."""
        left, right, bottom, top = self.extent
        shape = self.shapes[0]
        radius = getattr(shape, "radius", max(right - left, top - bottom) / 2)
        if hasattr(shape, "center"):
            return shape.center.x + 1, shape.center.y + 1, radius
        return (left + right) / 2, (bottom + top) / 2, radius


@dataclass(frozen=True)
class Apertures:
    sources: list[tuple[str, Area]]
    """Each with its label, which may be empty."""
    background: Area | None = None


def circle(x: float, y: float, radius: float) -> Any:
    from regions import CirclePixelRegion, PixCoord

    return CirclePixelRegion(PixCoord(x - 1, y - 1), radius)


def without_neighbours(own: Floats, brighter: Floats) -> Area:
    """A source's circle less those of its brighter neighbours, so that no photon counts twice.

    Circles are rows of x, y and radius. One that covers the source's centre is not cut out, since
    little of the source would be left.
    """
    is_apart = np.hypot(*(brighter[:, :2] - own[:2]).T) > brighter[:, 2]
    return Area([circle(*own)], [circle(*other) for other in brighter[is_apart]])


def rotated_background(neighbour: Floats, own: Floats, holes: list[Any]) -> Area | None:
    """A background region that gets as much of a neighbour's light as the source does.

    It is the source's circle, rotated about the neighbour until it no longer overlaps the source. A
    flare of the neighbour then also shows in the background. It is None if there is no room.
    """
    offset = complex(*(own[:2] - neighbour[:2]))
    for degrees in ([120, 240], [180]):
        rotated = offset * np.exp(1j * np.radians(degrees))
        if abs(rotated[0] - offset) >= 2 * own[2]:
            centres = complex(*neighbour[:2]) + rotated
            return Area([circle(centre.real, centre.imag, own[2]) for centre in centres], holes)
    return None
