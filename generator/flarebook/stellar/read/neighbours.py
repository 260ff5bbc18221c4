"""Sources in one event list whose circles overlap, so that each gets light from the other."""

from typing import Any

import numpy as np

from flarebook.run.arrays import Floats
from flarebook.stellar.read.apertures import Area, circle


def without_neighbours(own: Floats, brighter: Floats) -> Area:
    """A source's circle less those of its brighter neighbours, so that no photon counts twice.

    Circles are rows of x, y and radius. One that covers the source's centre is not cut out, since
    little of the source would be left.
    """
    is_apart = np.hypot(*(brighter[:, :2] - own[:2]).T) > brighter[:, 2]
    return Area([circle(*own)], [circle(*other) for other in brighter[is_apart]])


def turned_about(neighbour: Floats, own: Floats, holes: list[Any]) -> Area | None:
    """A background that gets as much of the neighbour's light, for its area, as the source does.

    It is the source's circle turned about the neighbour, to wherever it clears the source. A flare
    of the neighbour then shows as a flare of the background.
    """
    offset = complex(*(own[:2] - neighbour[:2]))
    for degrees in ([120, 240], [180]):
        turned = offset * np.exp(1j * np.radians(degrees))
        if abs(turned[0] - offset) >= 2 * own[2]:
            centres = complex(*neighbour[:2]) + turned
            return Area([circle(centre.real, centre.imag, own[2]) for centre in centres], holes)
    return None
