"""The `[stellar]` section of a configuration."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from flarebook.io.settings import Inputs, Section, measured_in
from flarebook.learn.choice import Methods
from flarebook.stellar.match import MATCH_ARCSEC

_Energy = Annotated[float, measured_in("keV")]


class StellarSettings(Section):
    curves: Inputs = Field((), description="Light curves: tables, FITS curves or event lists.")
    input_names: tuple[str, ...] = Field(
        (),
        description="What the site calls each entry of `curves`, in order. Default: its path.",
        examples=['["Orion survey"]'],
    )
    sources: Inputs = Field(
        (),
        description="Positions and other facts, joined on `curve_id`.",
        examples=['"data/sources.csv"'],
    )
    region: Inputs = Field(
        (),
        description="A DS9, CIAO or FITS region that cuts event lists to sources.",
        examples=['"data/sources.reg"'],
    )
    features: Inputs = Field(
        (),
        description="A ready feature table, in place of curves.",
        examples=['"data/features.fits"'],
    )
    labels: Inputs = Field(
        (),
        description="Each reviewer's table of `curve_id` and `flare`, as the catalog saves it.",
        examples=['"data/labels.csv"'],
    )
    edits: Inputs = Field(
        (),
        description="Tables of flares to add or reject, and of time to ignore.",
        examples=['"data/edits.csv"'],
    )
    stars: Inputs = Field(
        (), description="Gaia or SIMBAD tables to match against.", examples=['"data/gaia.vot"']
    )
    columns: dict[str, str] = Field(
        {},
        description="Flarebook's name for a column = its name in your tables.",
        examples=['{ rate = "net_rate" }'],
    )
    bin_seconds: Annotated[float, measured_in("s")] = Field(
        500, gt=0, description="The bin width of the paper's features and of the catalog's curves."
    )
    band_kev: tuple[_Energy, _Energy] | None = Field(
        None,
        description="Energy band for event lists. Default: the instrument's usual one.",
        examples=["[0.5, 7.0]"],
    )
    threshold: float = Field(
        0.5, gt=0, lt=1, description="The probability above which an excess is a flare."
    )
    review_share: float = Field(
        0.5, ge=0, description="How many random non-candidates to review, for each candidate."
    )
    methods: Methods = Field(
        (), description='Methods to rank: built-in names, or "module:name". Default: all built in.'
    )
    match_arcsec: Annotated[float, measured_in("arcsec")] = Field(
        MATCH_ARCSEC, gt=0, le=60, description="Radius for matching to stars."
    )
    umap_neighbors: int = Field(30, ge=2, description="Neighbours of each point on the UMAP map.")
    umap_min_dist: float = Field(0.3, ge=0, le=1, description="Least spacing on the UMAP map.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.input_names and len(self.input_names) != len(self.curves):
            raise ValueError("`input_names` must have one name for each entry of `curves`")
        if bool(self.curves) == bool(self.features):
            raise ValueError("give either `curves` or `features`")
        if self.edits and self.features:
            raise ValueError("`edits` needs `curves`, since a feature table has no flares to edit")
        return self
