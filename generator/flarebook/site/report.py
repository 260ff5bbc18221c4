"""All that one build found, and where it came from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from flarebook import __version__
from flarebook.run.fingerprint import fingerprint

if TYPE_CHECKING:
    from flarebook.run.provenance import Omission
    from flarebook.site.settings import SiteSettings
    from flarebook.solar.scoreboard.run import OutlookResults
    from flarebook.solar.service.today import Today
    from flarebook.solar.study.results import SolarResults
    from flarebook.stellar.results import StellarResults


@dataclass(frozen=True)
class Report:
    """What `build` returns: every table behind the site.

    `solar`, `outlook`, `today` and `stellar` hold the results of those sections of the
    configuration, mostly as data frames, such as `report.stellar.catalog` and
    `report.solar.scores`. Each is None if its section is absent. `settings` is the configuration,
    `inputs` has the SHA-256 of each file read, and `omissions` lists each `Omission`.
    """

    title: str
    seed: int
    simulated: bool
    site: SiteSettings
    solar: SolarResults | None
    stellar: StellarResults | None
    today: Today | None
    settings: dict[str, Any]
    """The configuration, with each path cut to its last part."""
    inputs: dict[str, str]
    """Each file read, by its path within the folder that holds them all, to its SHA-256."""
    omissions: list[Omission]
    outlook: OutlookResults | None = None

    @property
    def is_today_alone(self) -> bool:
        """Whether the site has only today's page. It then has no downloads and no manual."""
        return self.today is not None and not (self.solar or self.outlook or self.stellar)

    def provenance(self) -> dict[str, str]:
        """What every exported file says of its origin."""
        return {
            "software": f"Flarebook {__version__}",
            "title": self.title,
            "data": "simulated" if self.simulated else "observed",
            "seed": str(self.seed),
            "inputs": fingerprint(sorted(self.inputs.values())),
        }
