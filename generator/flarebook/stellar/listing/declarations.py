"""The columns and flags that listing adds to those of the search, and those that LaTeX prints."""

import pandas as pd

from flarebook.io.columns import Column, Flag, by_name
from flarebook.stellar.search.declarations import FLAGS as SEARCH_FLAGS
from flarebook.stellar.search.declarations import FLARE_COLUMNS

LEAST_SIZED_SIGMA = 3.0
"""Below this significance the size of an excess is mostly noise, so it is not published."""

ORIGIN = Column(
    "origin",
    "Found or edited",
    "The flare was `found` by the search, `added` by an edit, or `shortened` because an added "
    "flare overlapped it. With `--all`, an excess may be `rejected`. An added flare has the "
    "probability 1, and a rejected excess 0.",
    ucd="meta.code",
)
LISTED_COLUMNS = FLARE_COLUMNS | by_name(ORIGIN)

_OF_A_WHOLE_FLARE = (
    *("net_counts", "peak_ratio", "duration", "n_peaks"),
    *("false_alarm_probability", "summary"),
)
PEAK_COLUMNS = by_name(
    FLARE_COLUMNS["flare_number"],
    Column("peak_number", "Peak", "Counts a flare's peaks in time, from 1.", ucd="meta.id.part"),
) | {name: column for name, column in LISTED_COLUMNS.items() if name not in _OF_A_WHOLE_FLARE}
"""Beside these, each peak has `curve_id` and `flags`. Its `probability` is that of its flare."""

DECIDING_COLUMNS = by_name(
    *(
        Column(
            f"deciding_{moment}",
            f"{moment.capitalize()} of the deciding excess",
            f"The {moment} of the curve's most probable excess, in the input's own time.",
            "s",
            FLARE_COLUMNS[f"t_{moment}"].ucd,
        )
        for moment in ("start", "peak", "end")
    )
)

FLAGS = SEARCH_FLAGS | {
    "low_significance": Flag(
        "low_significance",
        f"The excess is under {LEAST_SIZED_SIGMA:g} sigmas or sums to nothing, so it has no "
        "fluence or energy.",
    ),
}
INHERITED_FLAGS = ("background_rise", "field_rise")
"""The flags that a curve takes from its flares."""

_ALWAYS_PRINTED = (
    "curve_id",
    "flare_number",
    "peak_number",
    "probability",
    "rise",
    "decay",
    "flags",
)
_OF_A_WHOLE_TABLE = {
    *("t_peak", "mjd_peak", "fluence", "energy", "equivalent_duration", "unit", "origin"),
    *("plot_bin", "energy_missing"),
}
_OF_BANDS = ("band", "flare_hardness")


def unprinted(rows: pd.DataFrame) -> tuple[str, ...]:
    """The columns that a LaTeX table of flares leaves out, so that the others fit on a page.

    If the user has already selected some columns, none is left out.
    """
    if not set(rows) >= _OF_A_WHOLE_TABLE:
        return ()
    has_energy = rows["energy"].notna()
    printed = {
        *_ALWAYS_PRINTED,
        "mjd_peak" if len(rows) and rows["mjd_peak"].notna().all() else "t_peak",
    }
    if has_energy.any():
        printed |= {"luminosity", "energy"}
    if not has_energy.any() or (rows["fluence"].notna() & ~has_energy).any():
        printed |= {"amplitude", "fluence"}
        printed |= {"unit"} if rows["unit"].nunique() > 1 else set()
    if not has_energy.any() and rows["equivalent_duration"].notna().any():
        printed.add("equivalent_duration")
    if (rows["origin"] != "found").any():
        printed.add("origin")
    if "flare_hardness" in rows:
        printed |= set(_OF_BANDS)
    return tuple(name for name in rows if name.removesuffix("_err") not in printed)
