"""Which objects of each real data set are kept out of training and design, for the final test."""

import hashlib
from collections.abc import Iterable

# These were inspected as examples of faults before the split was made, so they cannot be a test.
_INSPECTED = frozenset(
    {"TIC2470992", "TIC248223026", "TIC396862832", "AB_Dor", "01561", "14392", "15042", "26760"}
)


def held_out(objects: Iterable[str]) -> set[str]:
    """A third of the objects of one data set, chosen by the hashes of their names."""
    names = set(objects)
    ordered = sorted(names - _INSPECTED, key=lambda name: hashlib.sha256(name.encode()).digest())
    return set(ordered[: round(len(names) / 3)])
