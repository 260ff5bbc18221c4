"""The listed flares, measured again in each of several energy bands."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from flarebook.io.arguments import energy_band
from flarebook.io.flags import has_flag
from flarebook.run.errors import ConfigError, InputError
from flarebook.run.provenance import LeftOut, rows_left_out
from flarebook.stellar.curves import Curves
from flarebook.stellar.listing import rows
from flarebook.stellar.listing.declarations import INHERITED_FLAGS
from flarebook.stellar.listing.energetics import band_facts, hardness_ratio, with_energetics
from flarebook.stellar.read.keywords import band_text
from flarebook.stellar.read.raw import Band
from flarebook.stellar.search.find import search
from flarebook.stellar.search.given import measure_given

_KEYS = ["curve_id", "flare_number"]
_OF_THE_FLARE = ["probability", "origin", "t_start", "t_end", "mjd_start", "mjd_end", "duration"]
_OF_THE_BAND = [
    *(
        f"{name}{ending}"
        for name in ("t_peak", "amplitude", "rise", "decay", "fluence", "baseline")
        for ending in ("", "_err")
    ),
    *("net_counts", "peak_ratio", "n_peaks", "mjd_peak", "significance"),
    *("equivalent_duration", "equivalent_duration_err", "unit"),
]
_FLAGS_OF_THE_FLARE = ("not_candidate", *INHERITED_FLAGS)
_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*"
_BAND = re.compile(rf"(?i){_NUMBER}[-–:]{_NUMBER}(?:kev\s*)?")


def parsed_bands(bands: str | Sequence[Band]) -> list[Band]:
    """From `0.5-2,2-8`, or from pairs of energies in keV."""
    cure = "Write them in keV with the lower energy first, as 0.5-2,2-8"
    try:
        pairs: Sequence = bands
        if isinstance(bands, str):
            matches = [_BAND.fullmatch(text) for text in bands.split(",")]
            pairs = [list(map(float, match.groups())) if match else () for match in matches]
        parsed = [energy_band(pair, "bands") for pair in pairs]
    except (TypeError, ValueError) as error:
        raise ConfigError("bands", f"{bands!r} is no list of bands", cure) from error
    if not parsed or not all(0 <= low < high < np.inf for low, high in parsed):
        raise ConfigError("bands", f"{bands!r} is no list of bands", cure)
    return list(dict.fromkeys(parsed))


def in_bands(
    flares: pd.DataFrame, bands: list[Band], read: Callable[[Band], Curves]
) -> tuple[pd.DataFrame, LeftOut]:
    """One row for each of the listed `flares` in each band. `read` gives the curves in a band."""
    tables, measured, left_out = [], {}, []
    for band in bands:
        curves, name = read(band), band_text(*band)
        # Only event lists and eROSITA's curves can be read in another band.
        has_band = curves.has_events | curves.info.reindex(columns=["band"])["band"].isin([name])
        if not has_band.any():
            cause = f"no curve can be measured in {name}"
            raise InputError("bands", cause, "Give event lists whose photons have energies")
        is_known = flares["curve_id"].isin(curves.info["curve_id"][has_band])
        left_out += rows_left_out("flares", f"its curve has no band {name}", (~is_known).sum())
        measured[band] = _measured(curves, flares[is_known])
        tables.append(_rows(curves, flares[is_known], measured[band]).assign(band=name))
    hardness = _flare_hardness(measured).reindex(flares.index).where(flares["fluence"].notna())
    table = pd.concat(tables).sort_index(kind="stable")
    table = table.join(hardness).join(flares[["time_scale"]])
    order = [*_KEYS, "band", *_OF_THE_FLARE, *_OF_THE_BAND, *hardness, "time_scale", "flags"]
    table = table[order].reset_index(drop=True)
    table.attrs["facts"] = band_facts(table)
    return table, left_out


def _measured(curves: Curves, flares: pd.DataFrame) -> pd.DataFrame:
    """Measure each flare between its listed start and end, in the curves of one band."""
    owners = pd.Index(curves.info["curve_id"]).get_indexer(flares["curve_id"])
    tables = [search(curves.take([])).excesses]  # it has the columns, even if no flare has a row
    for index, own in flares.groupby(owners):
        spans = own[["t_start", "t_end"]].to_numpy(float)
        if found := measure_given(curves.take([index]), spans, np.ones(len(own), bool)):
            tables.append(found[0].assign(curve=index).set_axis(own.index[found[0].index]))
    return pd.concat(tables)


def _rows(curves: Curves, flares: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    """The published rows of one band. If a curve has no photon in it, its rows have no values."""
    marks = {name: has_flag(flares, name) for name in _FLAGS_OF_THE_FLARE}
    known = measured.join(flares[[*_KEYS, "probability", "origin"]].assign(**marks))
    table = with_energetics(curves, rows.flare_rows(curves, known, "")).set_axis(measured.index)
    table = flares[[*_KEYS, *_OF_THE_FLARE]].join(table[[*_OF_THE_BAND, "flags"]])
    return table.fillna({"flags": "no_counts"}).astype({"n_peaks": "Int64"})


def _flare_hardness(measured: dict[Band, pd.DataFrame]) -> pd.DataFrame:
    """(H − S) / (H + S), from the fluences in the hardest and the softest band.

    A fluence under 3σ is not published, but is used here. Bands that overlap give no ratio.
    """
    soft_band = min(measured, key=lambda band: band[1])
    hard_band = max(measured, key=lambda band: band[0])
    soft, hard = measured[soft_band].align(measured[hard_band], join="inner")
    ratio, error = hardness_ratio(
        *(each["fluence"].to_numpy() for each in (soft, hard)),
        *(each["fluence_err"].to_numpy() ** 2 for each in (soft, hard)),
    )
    table = pd.DataFrame({"flare_hardness": ratio, "flare_hardness_err": error}, soft.index)
    return table if soft_band[1] <= hard_band[0] else table * np.nan
