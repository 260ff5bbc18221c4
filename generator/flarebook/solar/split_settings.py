"""The setting `solar.split`: a fixed split, by dates or from a table."""

from datetime import date, timedelta
from itertools import combinations
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from flarebook.io.settings import Inputs, Section

SIDES = ("train", "validation", "test")
_FORMS = (
    "give the first day of the test side, as 2015-01-01; a table's path in quotes; or periods, as "
    "{ train = [2010-05-01, 2014-12-31], test = [2015-01-01, 2017-12-31] }"
)

Period = tuple[date, date]
"""The first day and the last, both included."""


class SplitSettings(Section):
    train: Period | None = None
    validation: Period | None = None
    test: Period | None = None
    table: Inputs = ()

    @property
    def periods(self) -> dict[str, Period]:
        return {side: period for side in SIDES if (period := getattr(self, side))}

    @model_validator(mode="before")
    @classmethod
    def _spelled_out(cls, given: Any) -> Any:
        """A date alone is the first day of the test side, and a path alone is the table."""
        if isinstance(given, str) and given[:1].isdigit() and not Path(given).suffix:
            given = date.fromisoformat(given)
        if isinstance(given, date):
            return {"train": (date.min, given - timedelta(days=1)), "test": (given, date.max)}
        if isinstance(given, str | Path) or (isinstance(given, dict) and "url" in given):
            return {"table": given}
        if not isinstance(given, cls) and not (
            isinstance(given, dict) and given.keys() <= cls.model_fields.keys()
        ):
            raise ValueError(_FORMS)
        return given

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        has_both_sides = bool(self.train and self.test)
        if bool(self.periods) if self.table else not has_both_sides:
            raise ValueError(_FORMS)
        for side, (first, last) in self.periods.items():
            if last < first:
                raise ValueError(f"the period `{side}` ends before it begins")
        for (one, own), (other, theirs) in combinations(self.periods.items(), 2):
            if own[0] <= theirs[1] and theirs[0] <= own[1]:
                raise ValueError(f"`{one}` and `{other}` overlap; a period includes its last day")
        return self
