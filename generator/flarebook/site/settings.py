"""The `[site]` section of a configuration."""

from pydantic import Field

from flarebook.io.settings import Section

_WEB_ADDRESS = r"^https?://[^\s<>\"]+$"


class SiteSettings(Section):
    url: str | None = Field(
        None, pattern=_WEB_ADDRESS, description="The public address, for the sitemap and 404 page."
    )
    credits: tuple[str, ...] = Field(
        (), description="Whom to credit for the data. Shown under “How to cite”."
    )
    downloads_url: str | None = Field(
        None,
        pattern=_WEB_ADDRESS,
        description="Where you host the catalog files. They are then written beside the site, "
        "to a folder ending in `-downloads`, and the pages link there.",
    )
    max_gb: float = Field(
        0.95,
        gt=0,
        description="The site's size limit, met by leaving out curves of non-candidates.",
    )
