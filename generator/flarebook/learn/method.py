"""The declaration of a method. Each file in `learn/methods` lists its own in `DECLARED`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Settings = Mapping[str, float]


@dataclass(frozen=True)
class Family:
    name: str
    label: str


FAMILIES = {
    family.name: family
    for family in (
        Family("ml", "Machine learning"),
        Family("statistics", "Statistics"),
        Family("baseline", "Baseline"),
        Family("flarebook", "Flarebook"),
        Family("contributed", "Contributed"),
    )
}


@dataclass(frozen=True)
class Method:
    name: str
    """As in tables and in a configuration."""
    label: str
    family: str
    meaning: str
    make: Callable[..., Any] | None = None
    """Takes the method's settings and returns an unfitted scikit-learn classifier, which will see
    standardised features with none missing. None for a forecast that a study makes itself."""
    settings: Settings = field(default_factory=dict)
    """The defaults, which a study may override."""
    grid: tuple[Settings, ...] = ()
    """Settings to try. If there are any, a second method, `<name>_tuned`, chooses among them."""
    is_tuned: bool = False
