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

    def provenance(self) -> dict[str, str]:
        """What every exported file says of its origin."""
        return {
            "software": f"Flarebook {__version__}",
            "title": self.title,
            "data": "simulated" if self.simulated else "observed",
            "seed": str(self.seed),
            "inputs": fingerprint(sorted(self.inputs.values())),
        }
