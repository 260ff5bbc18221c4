"""The `[today]` section of a configuration."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from flarebook.io.settings import Hours, Inputs, Section

Target = Literal["c1", "m1", "m5", "x1"]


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
    log: Path | None = Field(
        None,
        description="A folder to which each build adds its forecast. Keep it in version control.",
        examples=['"log"'],
    )
    thresholds: dict[Target, Annotated[float, Field(gt=0, lt=1)]] = Field(
        {"m1": 0.5, "m5": 0.25, "x1": 0.1},
        description="By class, the disk's chance in 24 hours at which the feed gets an entry.",
        examples=["{ m1 = 0.5, m5 = 0.25, x1 = 0.1 }"],
    )
    shipped_models: bool = Field(
        False, description="Use the models that ship, even if this site trains its own."
    )
    stale_hours: Hours = Field(
        12, gt=0, le=240, description="The age at which the page calls its forecast stale."
    )

    @field_validator("log")
    @classmethod
    def _beside_the_configuration(cls, log: Path | None, info: ValidationInfo) -> Path | None:
        return log and (info.context or {}).get("folder", Path()) / log

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not (self.flares or self.sharp or self.summaries):
            raise ValueError("give `flares`, `summaries`, `sharp` or several of them")
        return self
