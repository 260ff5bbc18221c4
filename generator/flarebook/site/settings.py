"""The `[site]` section of a configuration."""

from pydantic import Field

from flarebook.io.settings import Gigabytes, Inputs, Section

_WEB_ADDRESS = r"^https?://[^\s<>\"]+$"


class SiteSettings(Section):
    url: str | None = Field(
        None,
        pattern=_WEB_ADDRESS,
        examples=['"https://example.org/flares/"'],
        description="The public address, for the citation and the sitemap.",
    )
    repo_url: str | None = Field(
        None,
        pattern=_WEB_ADDRESS,
        examples=['"https://example.org/source/"'],
        description="Where the site's source is. Every page links there.",
    )
    pages: Inputs = Field(
        (),
        examples=['"pages"'],
        description="Your own Markdown pages. `index.md` opens the overview.",
    )
    authors: tuple[str, ...] = Field((), description="Who made the site, for its citation.")
    year: int | None = Field(
        None, ge=1900, le=9999, examples=["2027"], description="The year of its citation."
    )
    credits: tuple[str, ...] = Field(
        (),
        description="Whom to credit for the data. Shown under “How to cite”.",
        examples=['["X-ray data: ESA XMM-Newton."]'],
    )
    downloads_url: str | None = Field(
        None,
        pattern=_WEB_ADDRESS,
        description="Where you host the catalog files. They are then written beside the site, "
        "to a folder ending in `-downloads`, and the pages link there.",
        examples=['"https://example.org/files/"'],
    )
    max_gb: Gigabytes = Field(
        0.95,
        gt=0,
        description="The site's size limit, met by leaving out curves of non-candidates.",
    )
