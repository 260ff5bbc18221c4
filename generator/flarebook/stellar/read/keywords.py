"""What OGIP keywords say of a curve, in a FITS header or wherever they were copied to."""

import re
from collections.abc import Mapping
from typing import Any

from flarebook.stellar.read.sky import stated_position

# Energy in keV = offset + gain × PI.
PI_SCALE = {
    "XMM": (0.0, 1e-3),
    "EROSITA": (0.0, 1e-3),
    "SWIFT": (0.0, 0.01),
    "NICER": (0.0, 0.01),
    "NUSTAR": (1.6, 0.04),
}
_NAMES = {
    "OBS_ID": "obs_id",
    "SRCNUM": "src_num",
    "TELESCOP": "mission",
    "INSTRUME": "camera",
    "TIMEREF": "time_reference",
}


def band_text(low: float, high: float) -> str:
    return f"{low:g}-{high:g} keV"


def stated_facts(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """As columns of `Curves.info`."""
    facts: dict[str, Any] = {
        ours: str(keywords[key]).strip() for key, ours in _NAMES.items() if key in keywords
    }
    facts["channels"] = f"{keywords.get('CHANMIN')}:{keywords.get('CHANMAX')}"
    facts["live_fraction"] = float(keywords.get("DTCOR") or keywords.get("DEADC") or 1.0)
    if not 0 < facts["live_fraction"] <= 1.01:
        raise ValueError(f"its live fraction is {facts['live_fraction']:g}")
    if band := _band(keywords, facts.get("mission", "").upper()):
        facts["band"] = band_text(*band)
    return facts | stated_position(keywords)


def _band(keywords: Mapping[str, Any], mission: str) -> tuple[float, float] | None:
    if "E_MIN" in keywords and "E_MAX" in keywords:
        return float(keywords["E_MIN"]), float(keywords["E_MAX"])
    if keywords.get("CHANTYPE") == "PI" and mission in PI_SCALE and "CHANMAX" in keywords:
        offset, gain = PI_SCALE[mission]
        low, high = (offset + gain * float(keywords.get(key, 0)) for key in ("CHANMIN", "CHANMAX"))
        return low, high
    for key, value in keywords.items() if mission == "CHANDRA" else ():
        if key.startswith("DSTYP") and value == "energy":
            ev = re.fullmatch(r"(\d+):(\d{1,5})", str(keywords.get(f"DSVAL{key[5:]}")))
            return (int(ev[1]) / 1000, int(ev[2]) / 1000) if ev else None
    return None
