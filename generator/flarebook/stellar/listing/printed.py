"""The columns of a whole table of flares or peaks that a manuscript prints."""

import pandas as pd

_ALWAYS = ("curve_id", "flare_number", "peak_number", "probability", "rise", "decay", "flags")
_OF_A_WHOLE_TABLE = {
    *("t_peak", "mjd_peak", "fluence", "energy", "equivalent_duration", "unit", "origin"),
    *("plot_bin", "energy_missing"),
}
_OF_BANDS = ("band", "flare_hardness")


def unprinted(rows: pd.DataFrame) -> tuple[str, ...]:
    """The columns to leave out, so that the rest fit side by side. Chosen columns all stay."""
    if not set(rows) >= _OF_A_WHOLE_TABLE:
        return ()
    has_energy = rows["energy"].notna()
    printed = {*_ALWAYS, "mjd_peak" if len(rows) and rows["mjd_peak"].notna().all() else "t_peak"}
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
