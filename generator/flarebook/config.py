"""A configuration file, validated."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from flarebook.io.argument_types import checks_types
from flarebook.io.settings import Gigabytes, Section
from flarebook.io.tables import read_text
from flarebook.run.errors import ConfigError
from flarebook.site.settings import SiteSettings
from flarebook.solar.scoreboard.settings import OutlookSettings
from flarebook.solar.service.settings import TodaySettings
from flarebook.solar.settings import SolarSettings
from flarebook.stellar.settings import StellarSettings


class Config(Section):
    """A checked configuration, which `build` takes in place of a file.

    Its attributes are the keys and sections of the [configuration](configuration.md), such as
    `title` and `stellar.curves`. A section that the file lacks is None. It cannot be changed in
    place: `config.model_copy(update={"seed": 1})` gives a changed copy.
    """

    title: str = Field("Flarebook", min_length=1, description="The site's title.")
    seed: int = Field(0, ge=0, lt=2**31, description="The seed of everything random.")
    cache_gb: Gigabytes = Field(2, gt=0, description="The size that the cache is trimmed to.")
    solar: SolarSettings | None = None
    outlook: OutlookSettings | None = None
    stellar: StellarSettings | None = None
    today: TodaySettings | None = None
    site: SiteSettings = SiteSettings()

    @model_validator(mode="after")
    def _has_a_study(self) -> Self:
        if not (self.solar or self.outlook or self.today or self.stellar):
            raise ValueError("there is no study; add [solar], [outlook], [today] or [stellar]")
        return self


SECTIONS: dict[str, type[Section]] = {
    "": Config,
    "solar": SolarSettings,
    "outlook": OutlookSettings,
    "stellar": StellarSettings,
    "today": TodaySettings,
    "site": SiteSettings,
}


@checks_types
def load_config(path: str | Path) -> Config:
    """Read and check a TOML configuration.

    Args:
        path: The file. The paths in it are relative to its folder.

    >>> import flarebook
    >>> flarebook.load_config(flarebook.init("my-site")[0]).stellar.bin_seconds
    500
    """
    path = Path(path)
    if not path.is_file():
        raise ConfigError(
            path, "no such file", "Check the path, or write one with `flarebook init`"
        )
    try:
        document = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        cure = "Correct that line; write paths in quotes, with forward slashes"
        raise ConfigError(path, f"not valid TOML: {error}", cure) from error
    try:
        return Config.model_validate(document, context={"folder": path.parent})
    except ValidationError as error:
        # A misspelt key also leaves the true one missing, so it is the fault to report.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise ConfigError(path, *_explain(fault)) from error


def _explain(fault: Any) -> tuple[str, str]:
    key = ".".join(part for part in map(str, fault["loc"]) if not part.startswith("["))
    see_manual = "The manual's Configuration page lists every setting"
    if fault["type"] == "extra_forbidden":
        nearest = _nearest_key(key)
        return f"unknown setting `{key}`", f"Did you mean `{nearest}`?" if nearest else see_manual
    message = fault["msg"].removeprefix("Value error, ")
    return f"`{key}`: {message[0].lower()}{message[1:]}" if key else message, see_manual


def _nearest_key(key: str) -> str | None:
    """The closest key of the same section, or else of any: it may be under the wrong heading."""
    own_section, _, name = key.rpartition(".")
    for section, cutoff in [(own_section, 0.6), *((other, 0.8) for other in SECTIONS)]:
        for match in difflib.get_close_matches(name, SECTIONS[section].model_fields, 1, cutoff):
            return f"{section}.{match}".lstrip(".")
    return None
