"""Converting between an X-ray file's sky pixels and right ascension and declination."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from flarebook.run.arrays import Floats

ARCSEC = 1 / 3600
# Chandra's sky pixels are centred on RA_NOM and DEC_NOM: the central pixel, and its size.
_ACIS_PIXELS = (4096.5, 0.492 * ARCSEC)
_SHAPE_CENTRE = re.compile(r"(?i)(?:circle|ellipse)[ (]+(\d+\.?\d*)[ ,]+([-+]?\d+\.?\d*)")


@dataclass(frozen=True)
class Projection:
    """A tangent plane. Pixels count from 1, as in FITS."""

    centre: tuple[float, float]
    pixel: tuple[float, float]
    step: tuple[float, float]

    @classmethod
    def stated(cls, keywords: Mapping[str, Any]) -> Self | None:
        """From the keywords of an event list's columns, or those that a light curve inherits."""
        axes = {
            str(value).strip(): key[5:]
            for key, value in keywords.items()
            if key.startswith("TCTYP")
        }
        if "RA---TAN" in axes and "DEC--TAN" in axes:
            x, y = axes["RA---TAN"], axes["DEC--TAN"]
            names = [(f"{kind}{x}", f"{kind}{y}") for kind in ("TCRVL", "TCRPX", "TCDLT")]
        elif "REFXCRVL" in keywords:
            names = [(f"REFX{kind}", f"REFY{kind}") for kind in ("CRVL", "CRPX", "CDLT")]
        elif str(keywords.get("INSTRUME")).strip() == "ACIS" and "DEC_NOM" in keywords:
            middle, size = _ACIS_PIXELS
            nominal = float(keywords["RA_NOM"]), float(keywords["DEC_NOM"])
            return cls(nominal, (middle, middle), (-size, size))
        else:
            return None
        if not all(key in keywords for pair in names for key in pair):
            return None
        return cls(*((float(keywords[x]), float(keywords[y])) for x, y in names))

    @cached_property
    def wcs(self) -> Any:
        from astropy.wcs import WCS  # slow to import

        wcs = WCS(naxis=2)
        wcs.wcs.ctype = ["RA---TAN", "DEC--TAN"]
        wcs.wcs.crval, wcs.wcs.crpix, wcs.wcs.cdelt = self.centre, self.pixel, self.step
        return wcs

    @property
    def arcsec(self) -> float:
        """The size of a pixel."""
        return abs(self.step[1]) / ARCSEC

    def pixels(self, ra: Floats, dec: Floats) -> tuple[Floats, Floats]:
        x, y = self.wcs.wcs_world2pix(ra, dec, 1)
        return x, y

    def position(self, x: float, y: float) -> dict[str, float]:
        ra, dec = map(float, self.wcs.wcs_pix2world(x, y, 1))
        return {"ra": ra, "dec": dec} if np.isfinite([ra, dec]).all() else {}


def stated_position(keywords: Mapping[str, Any]) -> dict[str, float]:
    """Where the source was extracted. OBJECT, RA_OBJ and RA_PNT name the pointing instead."""
    if "SRC_RA" in keywords and "SRC_DEC" in keywords:
        return {"ra": float(keywords["SRC_RA"]), "dec": float(keywords["SRC_DEC"])}
    frame, _, shapes = str(keywords.get("SRC_REG", "")).partition(";")
    if frame.upper() in ("ICRS", "FK5") and (centre := _SHAPE_CENTRE.match(shapes.strip())):
        return {"ra": float(centre[1]), "dec": float(centre[2])}
    selections = [value for value in spatial_selections(keywords) if value != "TABLE"]
    selections += re.findall(r"(?i)\(X, ?Y\)\s*in\s*([^)]*)", str(keywords.get("SLCTEXPR", "")))
    selections += [str(keywords.get("SKY_REGION", ""))]
    centre = next(filter(None, map(_SHAPE_CENTRE.match, selections)), None)
    if centre and (projection := Projection.stated(keywords)):
        return projection.position(float(centre[1]), float(centre[2]))
    return {}


def spatial_selections(keywords: Mapping[str, Any]) -> list[str]:
    """The filters on sky position that the file's data subspace records."""
    return [
        str(keywords.get(f"DSVAL{key[5:]}", "")).strip()
        for key, value in keywords.items()
        if key.startswith("DSTYP") and re.match(r"(?i)sky|pos\(x,y", str(value))
    ]
