"""The catalog: one row for every curve read."""

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag, with_flag
from flarebook.stellar.columns import CATALOG_COLUMNS
from flarebook.stellar.curves import ADD, DAY, REJECT
from flarebook.stellar.listing.activity import duty_cycles
from flarebook.stellar.listing.declarations import INHERITED_FLAGS
from flarebook.stellar.listing.rows import with_edit_counts
from flarebook.stellar.model.label_training import WHOLE
from flarebook.stellar.read.sources import set_aside
from flarebook.stellar.settings import StellarSettings
from flarebook.stellar.study import review
from flarebook.stellar.study.archive import Archive
from flarebook.stellar.study.scoring import Scored

_FROM_INFO = ["curve_id", "obs_id", "src_num", "ra", "dec", "input"]
_WHERE_KNOWN = ["unit", "band", "time_scale"]
_WORKING_COLUMNS = ["flags", "mjd_zero", "bin_seconds", "time_reference"]
_PASSED_ON = (
    *("distance", "distance_error", "t0", "flux_factor"),
    *("mission", "camera", "simulated_kind"),
)


def describe(archive: Archive) -> pd.DataFrame:
    """The columns of the catalog that do not depend on the model."""
    catalog = archive.info.reindex(columns=_FROM_INFO).astype({"obs_id": "str", "src_num": "str"})
    mjd_start = archive.info.get("mjd_zero", np.nan) + archive.summary.get("start", 0.0) / DAY
    parts = [catalog, archive.info.filter(_WHERE_KNOWN), archive.summary]
    return pd.concat(parts, axis="columns").assign(mjd_start=mjd_start)


def complete(
    described: pd.DataFrame,
    archive: Archive,
    scored: Scored,
    flares: pd.DataFrame | None,
    settings: StellarSettings,
    seed: int,
) -> pd.DataFrame:
    """Add the verdicts, the flags, and the columns that pass through from the sources table."""
    rows = described.index
    probability = scored.rows["probability"].reindex(rows)
    labels = archive.labels.reindex(rows)
    catalog = described.assign(
        variable=archive.features["variable"].reindex(rows, fill_value=False),
        probability=probability,
        model_candidate=probability > settings.threshold,
        label=labels["flare"],
        verdicts=labels["verdicts"],
    )
    catalog = catalog.join(scored.rows.filter(["summary"]))
    edits = None if archive.curves is None else archive.curves.edits
    unlabelled = catalog["model_candidate"]
    if edits is not None and flares is not None:
        is_edited = rows.isin(edits.curves_with(ADD, REJECT))
        unlabelled = unlabelled.mask(is_edited, catalog["curve_id"].isin(flares["curve_id"]))
        catalog["summary"] = with_edit_counts(catalog["summary"], edits)
    catalog["candidate"] = catalog["label"].fillna(unlabelled).astype(bool)
    catalog["flags"] = _flags(catalog, archive, scored, flares)
    catalog = catalog.join(review.offers(catalog, settings.review_share, seed))
    if flares is not None:
        counts = flares["curve_id"].value_counts()
        catalog["n_flares"] = counts.reindex(catalog["curve_id"], fill_value=0).to_numpy()
        catalog["duty_cycle"] = duty_cycles(catalog["curve_id"], flares, probability.notna())
    if archive.labels.empty:
        unneeded = ["label", "verdicts", *(["model_candidate"] if edits is None else [])]
        catalog = catalog.drop(columns=unneeded)
    given = archive.info.drop(
        columns=[*_FROM_INFO, *_WHERE_KNOWN, *_WORKING_COLUMNS], errors="ignore"
    )
    given = set_aside(given, CATALOG_COLUMNS.keys() - _PASSED_ON)
    return catalog.filter(list(CATALOG_COLUMNS)).join(given)


def _flags(
    catalog: pd.DataFrame, archive: Archive, scored: Scored, flares: pd.DataFrame | None
) -> pd.Series:
    marks = scored.rows[["unfamiliar"]].assign(out_of_fold=scored.rows["fold"] != WHOLE)
    marks = marks.reindex(catalog.index, fill_value=False)
    marks["overruled"] = catalog["candidate"] != catalog["model_candidate"]
    marks["disputed"] = catalog["verdicts"].notna() & catalog["label"].isna()
    if "star" in catalog:
        marks["xray_binary"] = catalog["xray_binary"]
        is_undated = catalog["mjd_start"].isna()
        marks["undated"] = is_undated & catalog["star"].notna() & (catalog["unmeasured"] == "")
    if flares is not None:
        has_flare = catalog["curve_id"].isin(flares["curve_id"])
        marks["flare_not_found"] = catalog["candidate"] & ~has_flare
        marks["duplicate"] = catalog["checksum"].duplicated() & catalog["checksum"].notna()
        for name in INHERITED_FLAGS:
            marks[name] = catalog["curve_id"].isin(flares["curve_id"][has_flag(flares, name)])
    flags = with_flag(catalog["unmeasured"], archive.info["flags"])
    for name, is_marked in marks.items():
        flags = with_flag(flags, str(name), is_marked)
    return flags
