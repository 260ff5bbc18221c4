"""Places of the pages that do not yet declare their own."""

_PAGES = {
    "pages/solar/today": ("Today", 10, "today"),
    "pages/solar/ranking": ("Solar forecasts / Ranking", 20, "solar"),
    "pages/solar/skill": ("Solar forecasts / Thresholds and reliability", 22, "solar"),
    "pages/solar/predictors": ("Solar forecasts / Predictors", 24, "solar"),
    "pages/solar/forecaster": ("Solar forecasts / Flarebook's forecast", 26, "solar"),
    "pages/solar/magnetograms": ("Solar forecasts / Magnetograms", 28, "solar and solar.showcase"),
    "catalog/regions": ("Active regions", 30, "solar and solar.regions is not none"),
    "pages/stellar/archive": ("X-ray flares / The archive", 40, "stellar"),
    "pages/stellar/performance": ("X-ray flares / Performance", 44, "stellar"),
    "pages/stellar/reasons": ("X-ray flares / Reasons", 46, "stellar"),
    "catalog/stellar": ("X-ray catalog", 50, "stellar"),
}
_MANUAL = {
    "start": ("Start", 0),
    "catalog": ("Using the catalogs", 10),
    "fetch": ("Fetching data", 12),
    "solar-data": ("The Sun / Your solar data", 20),
    "predictors": ("The Sun / Predictors", 22),
    "solar-methods": ("The Sun / Methods", 24),
    "stellar-data": ("X-rays / Your X-ray data", 30),
    "features": ("X-rays / Features and flares", 32),
    "stellar-model": ("X-rays / The flare model", 34),
    "stellar-methods": ("X-rays / Methods", 36),
    "validation": ("X-rays / Validation", 38),
    "configuration": ("Reference / Configuration", 40),
    "commands": ("Reference / Commands", 41),
    "api": ("Reference / Python API", 42),
    "columns": ("Reference / Columns", 43),
    "performance": ("Reference / Performance", 45),
    "architecture": ("Reference / Architecture", 46),
}
PLACES = {
    f"{name}.md.j2": dict(zip(("nav", "order", "when"), place, strict=True))
    for name, place in _PAGES.items()
} | {name: {"nav": nav, "order": order} for name, (nav, order) in _MANUAL.items()}
PLACES["catalog/regions.md.j2"]["path"] = "solar/regions.md"
PLACES["catalog/stellar.md.j2"]["path"] = "stellar/catalog.md"
