"""`latest.json`: today's forecast for other programs. These classes are its schema."""

from datetime import datetime
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BaseModel, Field

from flarebook.solar.forecast.issue import DISK
from flarebook.solar.goes import radio_blackout
from flarebook.solar.service.health import INPUTS, STATES
from flarebook.solar.service.today import Today

Chance = Annotated[float, Field(ge=0, le=1)] | None
_DIGITS = 6


class Input(BaseModel):
    health: str = Field(
        description="; ".join(f"{state}: {meaning}" for state, meaning in STATES.items()),
        json_schema_extra={"enum": [*STATES]},
    )
    age_hours: float | None = Field(description="The age of its newest data at the time of issue.")


class Forecast(BaseModel):
    scope: str = Field(description="`disk`, or a region's NOAA number, or `HARP` and a number.")
    window_hours: int = Field(description="The forecast is for this long after `issued`.")
    p_c1: Chance = Field(description="The chance that a flare of C1 or above starts.")
    p_m1: Chance = Field(description="The same for M1, where radio blackout R1 begins.")
    p_m5: Chance = Field(description="The same for M5, where R2 begins.")
    p_x1: Chance = Field(description="The same for X1, where R3 begins.")
    rests_on: list[str] = Field(description="The sources that the forecast used.")
    flags: list[str] = Field(description="What to beware of. The manual's Columns page has each.")
    lat: float | None = Field(description="A region's latitude in degrees, north positive.")
    lon: float | None = Field(description="Its longitude at the time of issue, west positive.")


class Limb(BaseModel):
    share: Chance = Field(
        description="The chance that the disk's next M1+ flare, if one comes in 24 hours, is from "
        "beyond 70° of longitude or from no listed region."
    )
    just_set: list[str] = Field(description="The regions that set in the last three days.")
    due_to_return: list[str] = Field(description="Those due at the east limb within three days.")


class Flare(BaseModel):
    start: datetime
    peak: datetime
    goes_class: str
    region: str | None = Field(description="Its region's NOAA number, if the list gives one.")
    radio_blackout: str | None = Field(description="NOAA's level, R1 to R5; null below M1.")


class Latest(BaseModel):
    """The current flare forecast. Fields may be added; any other change raises `version`."""

    format: Literal["flarebook-latest"]
    version: Literal[1]
    issued: datetime = Field(description="The time of issue, at which every window starts.")
    stale_after: datetime = Field(description="Do not use this forecast after that time.")
    degraded: bool = Field(
        description="True if an input is stale or broken, or if the forecast was already stale "
        "when it was written. A low chance is then no all-clear."
    )
    warnings: list[str] = Field(description="What is wrong, in words.")
    inputs: dict[str, Input] = Field(description="For `flares`, `summaries` and `sharp`.")
    model: str = Field(description="The checksum of the models.")
    forecasts: list[Forecast] = Field(description="One for each scope and window; the disk first.")
    limb: Limb
    flares: list[Flare] = Field(description="Those of the last 24 hours, the largest first.")


def latest_of(today: Today) -> Latest:
    disk = _plain(today.forecasts[today.forecasts["scope"] == DISK])[-1]
    warnings = today.faults + ["This forecast is stale."] * today.is_stale
    return Latest(
        format="flarebook-latest",
        version=1,
        issued=_utc(today.issued),
        stale_after=_utc(today.stale_after),
        degraded=bool(warnings),
        warnings=warnings,
        inputs={
            name: Input(health=disk[f"{name}_health"], age_hours=disk[f"{name}_age_hours"])
            for name in INPUTS
        },
        model=disk["model"],
        forecasts=[
            Forecast(**row | {name: _names(row[name]) for name in ("rests_on", "flags")})
            for row in _plain(today.forecasts)
        ],
        limb=Limb(
            share=disk["limb_share"],
            just_set=_names(disk["just_set"]),
            due_to_return=_names(disk["due_to_return"]),
        ),
        flares=[
            Flare(
                start=_utc(flare["start"]),
                peak=_utc(flare["peak"]),
                goes_class=flare["goes_class"],
                region=flare["noaa_ar"] and str(flare["noaa_ar"]),
                radio_blackout=radio_blackout(flare["flux"]),
            )
            for flare in _plain(today.flares)
        ],
    )


def _plain(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    """Each row, with None for what is missing."""
    rounded = {name: rows[name].round(_DIGITS) for name in rows.filter(regex="^(p_|l[aoi])")}
    return rows.assign(**rounded).astype(object).where(rows.notna(), None).to_dict("records")


def _names(cell: str) -> list[str]:
    return cell.split(",") if cell else []


def _utc(time: pd.Timestamp) -> datetime:
    return time.tz_localize("UTC").to_pydatetime()
