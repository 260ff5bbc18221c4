"""The catalog: one row for every curve read."""

import numpy as np
import pandas as pd

from flarebook.io.flags import has_flag, with_flag
from flarebook.stellar.classifier import CANDIDATE_PROBABILITY
from flarebook.stellar.columns import CATALOG_COLUMNS
from flarebook.stellar.curves import DAY, Curves
from flarebook.stellar.read.sources import set_aside
from flarebook.stellar.study.archive import Archive
from flarebook.stellar.study.scoring import Scored

_FROM_INFO = ["curve_id", "obs_id", "src_num", "ra", "dec"]
_WORKING_COLUMNS = ["flags", "mjd_zero", "bin_seconds"]
_PASSED_ON = ("distance", "t0", "flux_factor", "mission", "camera")
_INHERITED_FROM_FLARES = ("background_rise", "field_rise")
# Two curves with less than this could be alike by chance.
_TELLING_BINS = 10


def describe(archive: Archive) -> pd.DataFrame:
    """What is known of each row before it is scored."""
    catalog = archive.info.reindex(columns=_FROM_INFO).astype({"obs_id": "str", "src_num": "str"})
    if archive.curves is None or archive.flares is None:
        return catalog.assign(mjd_start=archive.info.get("mjd_zero", np.nan))
    flares = archive.flares["curve_id"].value_counts().reindex(catalog["curve_id"], fill_value=0)
    return catalog.join(_summary(archive.curves)).assign(n_flares=flares.to_numpy())


def complete(described: pd.DataFrame, archive: Archive, scored: Scored) -> pd.DataFrame:
    """Add the scores, the flags, and the columns that pass through from the sources table."""
    rows = described.index
    probability = scored.rows["probability"].reindex(rows)
    catalog = described.assign(
        variable=archive.features["variable"].reindex(rows, fill_value=False),
        probability=probability,
        candidate=probability > CANDIDATE_PROBABILITY,
        flags=_flags(described, archive, scored),
    )
    if len(archive.labels):
        catalog["label"] = archive.labels.astype("boolean").reindex(rows)
    catalog = catalog.filter(list(CATALOG_COLUMNS))
    given = archive.info.drop(columns=[*_FROM_INFO, *_WORKING_COLUMNS], errors="ignore")
    return catalog.join(set_aside(given, CATALOG_COLUMNS.keys() - _PASSED_ON))


def _summary(curves: Curves) -> pd.DataFrame:
    owner, is_empty = curves.owner, curves.n_bins == 0
    exposure = np.bincount(owner, curves.exposure, len(curves))
    fluence = np.bincount(owner, curves.rate * curves.exposure, len(curves))
    time, width = np.append(curves.time, np.nan), curves.info["bin_seconds"]
    start = time[np.where(is_empty, -1, curves.offsets[:-1])] - width / 2
    stop = time[np.where(is_empty, -1, curves.offsets[1:] - 1)] + width / 2
    summary = {
        "n_bins": curves.n_bins,
        "bin_seconds": width,
        "duration": stop - start,
        "exposure": exposure,
        "total_counts": np.bincount(owner, curves.counts, len(curves)),
        "mean_rate": fluence / np.where(is_empty, np.nan, exposure),
        "mjd_start": curves.info.get("mjd_zero", np.nan) + start / DAY,
    }
    return pd.DataFrame(summary)


def _flags(described: pd.DataFrame, archive: Archive, scored: Scored) -> pd.Series:
    marks = scored.rows[["unfamiliar", "out_of_fold"]].reindex(described.index, fill_value=False)
    if "star" in described:
        marks["xray_binary"] = described["xray_binary"]
        is_undated = described["mjd_start"].isna()
        marks["undated"] = is_undated & described["star"].notna() & (archive.unmeasured == "")
    if archive.curves is not None and archive.flares is not None:
        twin = twins(archive.curves)
        marks["duplicate"] = twin.duplicated() & twin.notna()
        for name in _INHERITED_FROM_FLARES:
            flagged = archive.flares["curve_id"][has_flag(archive.flares, name)]
            marks[name] = described["curve_id"].isin(flagged)
    flags = with_flag(archive.unmeasured, archive.info["flags"])
    for name, is_marked in marks.items():
        flags = with_flag(flags, str(name), is_marked)
    return flags


def twins(curves: Curves) -> pd.Series:
    """A number shared by curves with exactly the same bins; missing where chance could do that."""
    owner = curves.owner
    moments = (curves.rate != 0, curves.rate, curves.rate * curves.time, curves.error)
    sums = pd.DataFrame(np.transpose([np.bincount(owner, m, len(curves)) for m in moments]))
    return sums.groupby([*sums]).ngroup().where(sums[0] >= _TELLING_BINS)
