"""The `[solar]` section of a configuration."""

from datetime import date
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from flarebook.io.settings import Hours, Inputs, Section
from flarebook.learn.choice import Methods
from flarebook.solar.split_settings import SplitSettings

Target = Annotated[str, StringConstraints(pattern=r"^[bcmxBCMX][1-9]$", to_lower=True)]


class SolarSettings(Section):
    sharp: Inputs = Field((), description="Tables of SHARP keywords or of predictors.")
    magnetograms: Inputs = Field(
        (),
        description="SHARP FITS patches to compute predictors from.",
        examples=['"data/magnetograms"'],
    )
    flares: Inputs = Field((), description="GOES event lists.")
    regions: Inputs = Field((), description="JSOC's map from HARP to NOAA regions.")
    summaries: Inputs = Field(
        (),
        description="Solar Region Summaries, for regions' positions.",
        examples=['"data/*SRS.txt"'],
    )
    columns: dict[str, str] = Field(
        {},
        description="Flarebook's name for a column = its name in your tables.",
        examples=['{ harpnum = "patch" }'],
    )
    predictors: tuple[str, ...] = Field(
        (),
        description="The columns to forecast from. Default: every known predictor present.",
        examples=['["usflux", "r_value"]'],
    )
    candidates: tuple[str, ...] = Field(
        (),
        description="Columns to try: each method is fitted with and without each of them.",
        examples=['["my_predictor"]'],
    )
    labels: dict[Target, str] = Field(
        {},
        description="For a ready table with no flare list: target = its label column.",
        examples=['{ m1 = "flared" }'],
    )
    targets: tuple[Target, ...] = Field(
        ("m1", "c1"), min_length=1, description="The lowest flare class of each forecast."
    )
    start: date | None = Field(
        None, description="First day of the comparison sample.", examples=["2012-10-01"]
    )
    end: date | None = Field(
        None, description="Last day of the comparison sample, included.", examples=["2016-01-13"]
    )
    cadence_hours: Hours = Field(3, ge=0.2, le=24, description="Step of the comparison sample.")
    window_hours: Hours = Field(24, gt=0, le=240, description="How far ahead a forecast looks.")
    repeats: int = Field(20, ge=1, description="Splits under each protocol. The paper has 200.")
    split: SplitSettings | None = Field(
        None,
        description="A fixed split to rank on too: the first test day, periods for `train`, "
        "`validation` and `test`, or a table of sides.",
        examples=["2015-01-01"],
    )
    history_hours: Hours = Field(
        24, ge=0, le=720, description="How far back a model looks, for `split` and `dataset`."
    )
    elimination_runs: int = Field(
        2, ge=0, description="Runs of backward elimination. The paper has 30."
    )
    tune: bool = Field(
        False, description="Set `mlp` and `svm` from the paper's grids, instead of to its values."
    )
    methods: Methods = Field(
        (),
        description='The methods to rank: built-in names, or "module:name" for your own function '
        "that returns a scikit-learn classifier. Default: all but `additive`.",
        examples=['["logit", "rf", "svm_tuned"]'],
    )
    forecasts: Inputs = Field(
        (), description="Tables of your own forecasts for the archive's rows, to rank with them."
    )

    @model_validator(mode="before")
    @classmethod
    def _targets_follow_labels(cls, given: Any) -> Any:
        """A ready table with no flare list can only be forecast for the labels that it has."""
        if isinstance(given, dict) and isinstance(given.get("labels"), dict):
            has_choice = given.get("flares") or not given["labels"]
            return given if has_choice else {"targets": tuple(given["labels"])} | given
        return given

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.sharp or self.magnetograms):
            raise ValueError("give `sharp`, `magnetograms` or both")
        if not (self.flares or self.labels):
            raise ValueError("give `flares`, or `labels` for a table that has its own")
        if self.start and self.end and self.end < self.start:
            raise ValueError("`end` is before `start`")
        return self
