"""The `[outlook]` section of a configuration."""

from datetime import date
from typing import Self

from pydantic import Field, model_validator

from flarebook.io.settings import Inputs, Section


class OutlookSettings(Section):
    flares: Inputs = Field(
        (),
        min_length=1,
        validate_default=True,
        description="GOES event lists of two years or more.",
        examples=['"data/flares.csv"'],
    )
    summaries: Inputs = Field(
        (),
        description="Solar Region Summaries, as text or as a table.",
        examples=['"data/summaries"'],
    )
    rivals: Inputs = Field(
        (),
        description="Issued forecasts to score beside ours: NOAA's, Leka et al.'s, or your own.",
        examples=['"data/forecasts"'],
    )
    sharp: Inputs = Field(
        (), description="SHARP records, for the years that have any.", examples=['"data/sharp.csv"']
    )
    regions: Inputs = Field(
        (),
        description="JSOC's map from HARP to NOAA regions, for `sharp`.",
        examples=['"data/all_harps_with_noaa_ars.txt"'],
    )
    columns: dict[str, str] = Field(
        {},
        description="Flarebook's name for a column = its name in your tables.",
        examples=['{ harpnum = "patch" }'],
    )
    start: date | None = Field(
        None, description="First day scored. Training uses earlier ones.", examples=["2015-01-01"]
    )
    end: date | None = Field(
        None, description="Last day scored or learned from.", examples=["2023-12-31"]
    )

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.start and self.end and self.end < self.start:
            raise ValueError("`end` is before `start`")
        return self
