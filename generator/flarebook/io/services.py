"""Where the services are, and the libraries that speak to them."""

import logging
import os
from importlib import import_module
from types import ModuleType

from flarebook.run.errors import ConfigError

_NCEI = "https://www.ngdc.noaa.gov/stp/space-weather/swpc-products/daily_reports"
ADDRESSES = {
    # As in drms: JSOC's queries are public, and are served without TLS.
    "JSOC": "http://jsoc.stanford.edu",
    "NCEI": f"{_NCEI}/solar_event_reports",
    "NCEI_SRS": f"{_NCEI}/solar_region_summaries",
    "NCEI_RSGA": f"{_NCEI}/reports_solar_geophysical_activity",
    "SWPC": "ftp://ftp.swpc.noaa.gov/pub/indices/events",
    "SWPC_FORECASTS": "ftp://ftp.swpc.noaa.gov/pub/forecasts",
    "SWPC_TEXT": "https://services.swpc.noaa.gov/text",
    "SWPC_JSON": "https://services.swpc.noaa.gov/json",
    "XSA": "https://nxsa.esac.esa.int/nxsa-sl/servlet/data-action-aio",
    "GAIA": "https://gea.esac.esa.int/tap-server/tap",
    "SIMBAD": "https://simbad.cds.unistra.fr/simbad/sim-tap",
}


def address(service: str) -> str:
    """The service's own address, unless `FLAREBOOK_<SERVICE>_URL` names a mirror."""
    variable = f"FLAREBOOK_{service}_URL"
    url = os.environ.get(variable) or ADDRESSES[service]
    if not url.startswith(("https://", "http://", "ftp://")):
        raise ConfigError(variable, f"{url!r} is no address", "Begin it with https://, or unset it")
    return url.rstrip("/")


def client_library(name: str) -> ModuleType:
    # Importing drms sets up the root logger if it has no handler, which prints each message twice.
    root, placeholder = logging.getLogger(), logging.NullHandler()
    root.addHandler(placeholder)
    try:
        return import_module(name)
    except ImportError as error:
        cure = f"Install Flarebook with its `fetch` extra, or run: pip install {name}"
        raise ConfigError("fetch", f"this needs the {name} library", cure) from error
    finally:
        root.removeHandler(placeholder)
