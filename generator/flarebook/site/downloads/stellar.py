"""The downloads of the stellar study."""

from functools import partial

import pandas as pd

from flarebook.site.downloads import CATALOG, SUMMARY, WIDE, Download
from flarebook.site.glossary import describe_stellar
from flarebook.site.report import Report
from flarebook.stellar.listing.energetics import band_facts
from flarebook.stellar.results import StellarResults

_FOR_CDS = (*CATALOG, ".dat")


def downloads(report: Report) -> list[Download]:
    if not (stellar := report.stellar):
        return []
    threshold = f"a candidate has a probability above {stellar.settings.threshold:g}"
    facts = band_facts(stellar.catalog) | {"threshold": threshold}
    table = partial(Download, describe=describe_stellar, facts=facts)
    source = stellar.model.description
    return [
        table(
            "stellar-catalog",
            f"Every light curve read, with its probability of holding a flare. {source}",
            stellar.catalog,
            suffixes=_FOR_CDS,
        ),
        table(
            "stellar-flares",
            "Every listed flare, from its start to its end, however many peaks it has.",
            stellar.flares,
            suffixes=_FOR_CDS,
        ),
        table(
            "stellar-features",
            "The paper's features of each scored curve, and its deciding excess's quantities.",
            _features_with_units(stellar),
            suffixes=WIDE,
        ),
        table(
            "stellar-shap",
            f"Each feature's share of every scored curve's log-odds. {source}",
            stellar.shap,
            suffixes=WIDE,
        ),
        table(
            "stellar-ffd",
            "The rate of flares above each size, corrected for those missed, with a power law.",
            _frequencies(stellar),
            suffixes=SUMMARY,
        ),
        table(
            "stellar-disagreements",
            "The curves whose labels differ, with the verdict where there is one.",
            stellar.disagreements,
            suffixes=SUMMARY,
        ),
    ]


def _features_with_units(stellar: StellarResults) -> pd.DataFrame:
    units = stellar.catalog.set_index("curve_id").filter(["unit"])
    return stellar.features.assign(**stellar.features[["curve_id"]].join(units, on="curve_id"))


def _frequencies(stellar: StellarResults) -> pd.DataFrame | None:
    if stellar.frequencies is None:
        return None
    tables = {each.sample: each.table.assign(band=each.band) for each in stellar.frequencies}
    rows = pd.concat(tables, names=["sample"]).reset_index("sample").reset_index(drop=True)
    first = rows.filter(["sample", "energy", "fluence", "unit", "band"])
    return first.join(rows.drop(columns=first.columns))
