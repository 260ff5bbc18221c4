"""The downloads of the X-ray study."""

from functools import partial

from flarebook.site.downloads import CATALOG, WIDE, Download
from flarebook.site.glossary import describe_stellar
from flarebook.site.report import Report


def downloads(report: Report) -> list[Download]:
    if not (stellar := report.stellar):
        return []
    table = partial(Download, describe=describe_stellar)
    source = stellar.model.description
    return [
        table(
            "stellar-catalog",
            f"Every X-ray light curve read, with its probability of holding a flare. {source}",
            stellar.catalog,
            suffixes=CATALOG,
        ),
        table(
            "stellar-flares",
            "Every single flare found in the curves.",
            stellar.flares,
            suffixes=CATALOG,
        ),
        table(
            "stellar-features",
            "The features of every scored curve.",
            stellar.features,
            suffixes=WIDE,
        ),
        table(
            "stellar-shap",
            f"Each feature's share of every scored curve's log-odds. {source}",
            stellar.shap,
            suffixes=WIDE,
        ),
    ]
