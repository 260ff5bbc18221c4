"""The `[today]` section of a configuration."""

from typing import Self

from pydantic import Field, model_validator

from flarebook.io.settings import Inputs, Section


class TodaySettings(Section):
    sharp: Inputs = Field(
        (),
        description="The last days' SHARP records, usually near-real-time, with `NOAA_ARS`.",
        examples=['"data/sharp-nrt"'],
    )
    flares: Inputs = Field(
        (), description="GOES event lists that reach the present.", examples=['"data/flares"']
    )
    summaries: Inputs = Field(
        (), description="The last weeks' Solar Region Summaries.", examples=['"data/summaries"']
    )
    forecasts: Inputs = Field(
        (), description="NOAA's issued forecasts, to show beside.", examples=['"data/forecasts"']
    )
    shipped_models: bool = Field(
        False, description="Use the models that ship, even if this site trains its own."
    )
    stale_hours: float = Field(
        12, gt=0, le=240, description="The age at which the page calls its data stale."
    )

    @model_validator(mode="after")
    def _has_regions(self) -> Self:
        if not (self.sharp or self.summaries):
            raise ValueError("give `sharp`, `summaries` or both")
        return self
