"""Positions on the sky: which curves lie on a star, and which are of one object.

Everything works on unit vectors, so nothing is special at 0° of right ascension or at the poles.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from flarebook.run.arrays import Floats, Ints

ARCSEC = np.pi / 180 / 3600
MATCH_ARCSEC = 5
"""By default, positions this close are those of one object."""
_GALACTIC_POLE = (192.85948, 27.12825)
# Far outside any match radius, yet near enough that the stars are as dense.
_SHIFT_ARCSEC = 60.0
_SHIFTS = 8
_MJD_OF_2000 = 51544.5
_DAYS_A_YEAR = 365.25


def nearest_stars(catalog: pd.DataFrame, stars: pd.DataFrame, radius: float) -> pd.DataFrame:
    """`star`, `star_name`, `star_separation` and `xray_binary` for each row of the catalog.

    Stars move to the catalog's `mjd_start` where that is known. A curve with an X-ray binary
    within the radius has no star, and one without a position has `star` missing.
    """
    placed = catalog.dropna(subset=["ra", "dec"])
    found = _nearest(unit_vectors(placed), _years(placed), stars, radius)
    found = found.set_axis(placed.index[found.index]).reindex(catalog.index)
    is_binary = found["is_binary"].eq(True)
    is_star = found["name"].notna() & ~is_binary
    columns = {
        "star": is_star.astype("boolean").where(catalog.index.isin(placed.index)),
        "star_name": found["name"].where(is_star).astype("str"),
        "star_separation": found["separation"].where(is_star).astype(float),
        "xray_binary": is_binary,
    }
    return pd.DataFrame(columns)


def matching_check(catalog: pd.DataFrame, stars: pd.DataFrame, radius: float) -> pd.DataFrame:
    """Matches within the radius and half of it, beside those of positions shifted by 1′.

    The chance rate is missing if the star table does not reach that far from the sources.
    """
    placed = catalog.dropna(subset=["ra", "dec", "star"])
    (position, east, north), years = _axes(placed), _years(placed)
    by_chance = []
    for angle in 2 * np.pi * np.arange(_SHIFTS) / _SHIFTS:
        shift = _SHIFT_ARCSEC * ARCSEC * (np.cos(angle) * east + np.sin(angle) * north)
        found = _nearest(position + shift, years, stars, max(radius, _SHIFT_ARCSEC / 4))
        by_chance.append(found["separation"].to_numpy(float))
    separations = np.concatenate(by_chance)
    rows = []
    for within in (radius, radius / 2):
        is_matched = placed["star_separation"] <= within
        chance = np.sum(separations <= within) / _SHIFTS if len(separations) else np.nan
        rows.append(
            {
                "radius": within,
                "positions": len(placed),
                "matched": is_matched.sum(),
                "matched_candidates": (is_matched & placed["candidate"]).sum(),
                "chance": chance,
                "chance_rate": chance / len(placed),
            }
        )
    return pd.DataFrame(rows)


def objects(catalog: pd.DataFrame, radius: float) -> Ints:
    """A number for each row, shared by rows that a chain of close positions or of names links.

    The names are a counterpart's, the user's `object`, a detection's and a `checksum` of bins.
    """
    rows = np.arange(len(catalog))
    placed = rows[catalog[["ra", "dec"]].notna().all(axis=1)]
    spots, first, spot = np.unique(
        unit_vectors(catalog.iloc[placed]), axis=0, return_index=True, return_inverse=True
    )
    close = KDTree(spots).query_pairs(radius * ARCSEC, output_type="ndarray")
    links = [placed[first[close]], np.column_stack([placed, placed[first[spot]]])]
    for names in (["star_name"], ["object"], ["obs_id", "src_num"], ["checksum"]):
        named = catalog.reindex(columns=names).assign(row=rows).dropna()
        leader = named.groupby(names)["row"].transform("first")
        links.append(np.column_stack([named["row"], leader]))
    ends = np.concatenate(links).T
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(rows),) * 2)
    return connected_components(graph, directed=False)[1]


def object_names(catalog: pd.DataFrame, numbers: Ints | pd.Series) -> pd.Series:
    """By the `numbers` of the curves' objects: the user's name for each, or else its counterpart's,
    or else its position as in `J174540.0-290028`. It is missing if none of these is known."""
    columns = ["object", "star_name", "ra", "dec"]
    known = catalog.reindex(columns=columns).groupby(np.asarray(numbers)).first()
    names = known["object"].astype("str").fillna(known["star_name"].astype("str"))
    unnamed = known.loc[names.isna(), ["ra", "dec"]].dropna()
    places = {number: _position_name(ra, dec) for number, ra, dec in unnamed.itertuples()}
    return names.fillna(pd.Series(places, dtype="str"))


def _position_name(ra: float, dec: float) -> str:
    """The digits are cut and not rounded, as the IAU asks of designations."""
    minutes, tenths = divmod(int(ra % 360 * 2400), 600)
    arcminutes, arcseconds = divmod(int(abs(dec) * 3600), 60)
    east = f"{minutes // 60:02}{minutes % 60:02}{tenths / 10:04.1f}"
    return (
        f"J{east}{'-' if dec < 0 else '+'}{arcminutes // 60:02}{arcminutes % 60:02}{arcseconds:02}"
    )


def galactic_latitude(positions: pd.DataFrame) -> Floats:
    """In degrees."""
    pole = unit_vectors(pd.DataFrame([_GALACTIC_POLE], columns=["ra", "dec"]))[0]
    return np.degrees(np.arcsin(np.clip(unit_vectors(positions) @ pole, -1, 1)))


def unit_vectors(table: pd.DataFrame) -> Floats:
    """A row for each `ra` and `dec`; NaN where either is missing."""
    ra, dec = np.radians(table[["ra", "dec"]].to_numpy(float, na_value=np.nan)).T
    vectors = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    return np.where(np.isnan(ra + dec)[:, None], np.nan, vectors)


def _axes(table: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
    """Unit vectors to each position, and to the east and the north of it."""
    position, ra = unit_vectors(table), np.radians(table["ra"].to_numpy(float))
    east = np.column_stack([-np.sin(ra), np.cos(ra), np.zeros(len(ra))])
    return position, east, np.cross(position, east)


def _years(catalog: pd.DataFrame) -> Floats:
    mjd = catalog.reindex(columns=["mjd_start"])["mjd_start"].to_numpy(float)
    return 2000 + (mjd - _MJD_OF_2000) / _DAYS_A_YEAR


def _nearest(position: Floats, years: Floats, stars: pd.DataFrame, radius: float) -> pd.DataFrame:
    """The nearest star of each position that has one, indexed by the position's number."""
    start, east, north = _axes(stars)
    motion = (
        (stars[["pmra"]].to_numpy() * east + stars[["pmdec"]].to_numpy() * north) * ARCSEC / 1e3
    )
    epoch = stars["epoch"].to_numpy()
    dated = years[np.isfinite(years)]
    longest = np.maximum(epoch - dated.min(), dated.max() - epoch) if len(dated) else 0.0
    reach = 1.001 * radius * ARCSEC + np.linalg.norm(motion, axis=1) * longest

    tree = KDTree(position)
    counts = tree.query_ball_point(start, reach, return_length=True)
    near = np.flatnonzero(counts)
    star = np.repeat(near, counts[near])
    row = np.concatenate([[], *tree.query_ball_point(start[near], reach[near])]).astype(int)
    moved = start[star] + motion[star] * np.nan_to_num(years[row] - epoch[star])[:, None]
    separation = np.linalg.norm(np.cross(moved, position[row]), axis=1) / ARCSEC

    pairs = stars[["name", "is_binary"]].iloc[star].assign(separation=separation).set_axis(row)
    pairs = pairs[separation <= radius].sort_values(["separation", "name"])
    pairs["is_binary"] = pairs.groupby(level=0)["is_binary"].transform("any")
    return pairs[~pairs.index.duplicated()]
