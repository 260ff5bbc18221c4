"""Flarebook: a static site generator for flare science.

Each name is imported when it is first used, so that small commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from flarebook.run.errors import (
    ArgumentTypeError,
    ConfigError,
    FlarebookError,
    InputError,
    ModelError,
)

if TYPE_CHECKING:
    from flarebook.config import Config, load_config
    from flarebook.learn.verify import verify
    from flarebook.lightcurve import LightCurve, read
    from flarebook.plotting.plot import plot
    from flarebook.run.parallel import workers
    from flarebook.run.provenance import Omission
    from flarebook.site.build import build
    from flarebook.site.init import init
    from flarebook.site.report import Report
    from flarebook.site.serve import serve
    from flarebook.solar.archive.measured import predictors
    from flarebook.solar.fetch.jsoc import fetch_keywords, fetch_patches, fetch_regions
    from flarebook.solar.fetch.noaa import (
        fetch_flares,
        fetch_forecasts,
        fetch_summaries,
    )
    from flarebook.solar.fetch.today import fetch_today
    from flarebook.solar.forecast.outlook import outlook
    from flarebook.solar.forecast.regions import forecast
    from flarebook.solar.forecast.training import train_forecaster
    from flarebook.solar.service.now import now
    from flarebook.solar.study.dataset import Dataset
    from flarebook.stellar.fetch.stars import fetch_stars
    from flarebook.stellar.fetch.xmm import fetch_xmm
    from flarebook.stellar.ffd.table import ffd
    from flarebook.stellar.model.classifier import FlareModel
    from flarebook.stellar.model.training import train, train_on_simulations
    from flarebook.stellar.score import features, flares, score
    from flarebook.stellar.spectra.gti import gti
    from flarebook.table_files import to_table, write_table
    from flarebook.training_data import dataset

__version__ = "0.3.0"
__all__ = [
    "ArgumentTypeError",
    "Config",
    "ConfigError",
    "Dataset",
    "FlareModel",
    "FlarebookError",
    "InputError",
    "LightCurve",
    "ModelError",
    "Omission",
    "Report",
    "build",
    "dataset",
    "features",
    "fetch_flares",
    "fetch_forecasts",
    "fetch_keywords",
    "fetch_patches",
    "fetch_regions",
    "fetch_stars",
    "fetch_summaries",
    "fetch_today",
    "fetch_xmm",
    "ffd",
    "flares",
    "forecast",
    "gti",
    "init",
    "load_config",
    "now",
    "outlook",
    "plot",
    "predictors",
    "read",
    "score",
    "serve",
    "to_table",
    "train",
    "train_forecaster",
    "train_on_simulations",
    "verify",
    "workers",
    "write_table",
]

_HOMES = {
    "train_forecaster": "solar.forecast.training",
    "now": "solar.service.now",
    "outlook": "solar.forecast.outlook",
    "ffd": "stellar.ffd.table",
    "LightCurve": "lightcurve",
    "read": "lightcurve",
    "fetch_today": "solar.fetch.today",
    "fetch_forecasts": "solar.fetch.noaa",
    "fetch_summaries": "solar.fetch.noaa",
    "to_table": "table_files",
    "build": "site.build",
    "serve": "site.serve",
    "init": "site.init",
    "features": "stellar.score",
    "score": "stellar.score",
    "flares": "stellar.score",
    "gti": "stellar.spectra.gti",
    "predictors": "solar.archive.measured",
    "forecast": "solar.forecast.regions",
    "dataset": "training_data",
    "Dataset": "solar.study.dataset",
    "verify": "learn.verify",
    "train": "stellar.model.training",
    "train_on_simulations": "stellar.model.training",
    "fetch_keywords": "solar.fetch.jsoc",
    "fetch_patches": "solar.fetch.jsoc",
    "fetch_regions": "solar.fetch.jsoc",
    "fetch_flares": "solar.fetch.noaa",
    "fetch_xmm": "stellar.fetch.xmm",
    "fetch_stars": "stellar.fetch.stars",
    "load_config": "config",
    "Config": "config",
    "FlareModel": "stellar.model.classifier",
    "Omission": "run.provenance",
    "Report": "site.report",
    "write_table": "table_files",
    "plot": "plotting.plot",
    "workers": "run.parallel",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'flarebook' has no attribute {name!r}")
    return getattr(import_module(f"flarebook.{_HOMES[name]}"), name)
