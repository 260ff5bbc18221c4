"""Where the demo's objects lie, and a star catalog in Gaia's columns that holds some of them."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from flarebook.run.arrays import Floats

_EPOCH = 2016.0
_YEAR = 365.25 * 86400
_MISSION_YEAR = 1998.0
_FIELD_ARCSEC = 700.0
_BYSTANDERS_PER_OBJECT = 12


def draw_objects(rng: Generator, fields: int, per_field: int) -> pd.DataFrame:
    """Objects in fields all over the sky. Near the Galactic plane, most are stars."""
    from astropy.coordinates import SkyCoord  # slow to import

    latitude = np.arcsin(rng.uniform(-0.97, 0.97, fields) * rng.uniform(0.3, 1, fields))
    centres = SkyCoord(rng.uniform(0, 2 * np.pi, fields), latitude, unit="rad", frame="galactic")
    field, n = np.repeat(np.arange(fields), per_field), fields * per_field
    ra, dec = centres.icrs.ra.deg[field], centres.icrs.dec.deg[field]
    is_star = rng.random(n) < 0.1 + 0.7 * np.exp(-np.abs(latitude[field]) / 0.35)
    distance = np.where(is_star, rng.lognormal(np.log(90), 0.8, n).round(1), np.nan)
    # 25 km/s across the line of sight, in milliarcseconds a year.
    pmra, pmdec = np.nan_to_num(rng.normal(0, 25 / 4.74e-3, (2, n)) / distance)
    facts = {"is_star": is_star, "distance": distance, "pmra": pmra, "pmdec": pmdec}
    objects = pd.DataFrame({"field": field, "ra": ra, "dec": dec} | facts)
    return _moved(objects, *rng.uniform(-_FIELD_ARCSEC, _FIELD_ARCSEC, (2, n)))


def as_seen(rng: Generator, objects: pd.DataFrame, t0: float) -> pd.DataFrame:
    """The objects where an X-ray telescope finds them, at that mission time."""
    years = _MISSION_YEAR + t0 / _YEAR - _EPOCH
    motion = objects[["pmra", "pmdec"]].to_numpy().T * years / 1e3
    return _moved(objects, *(motion + rng.normal(0, 1.2, motion.shape)))


def star_table(rng: Generator, objects: pd.DataFrame) -> pd.DataFrame:
    """Most of the stars among the objects, and distant ones around them that match by chance."""
    counterparts = objects[objects["is_star"] & (rng.random(len(objects)) < 0.92)]
    others = objects.loc[objects.index.repeat(_BYSTANDERS_PER_OBJECT)]
    n = len(others)
    others = _moved(others, *rng.uniform(-120, 120, (2, n))).assign(
        distance=rng.lognormal(np.log(1500), 0.7, n),
        pmra=rng.normal(0, 4, n),
        pmdec=rng.normal(0, 4, n),
    )
    stars = pd.concat([counterparts, others], ignore_index=True)
    error = rng.lognormal(np.log(0.15), 0.7, len(stars)).round(3)
    return stars[["ra", "dec", "pmra", "pmdec"]].assign(
        designation=[f"Simulated star {number + 1}" for number in stars.index],
        parallax=1e3 / stars["distance"] + rng.normal(0, error),
        parallax_error=error,
        pmra_error=error,
        pmdec_error=error,
        ref_epoch=_EPOCH,
    )


def _moved(objects: pd.DataFrame, east: Floats, north: Floats) -> pd.DataFrame:
    """Shifted by these arcseconds."""
    ra = objects["ra"] + east / 3600 / np.cos(np.radians(objects["dec"]))
    dec = (objects["dec"] + north / 3600).clip(-90, 90)
    return objects.assign(ra=(ra % 360).round(6), dec=dec.round(6))
