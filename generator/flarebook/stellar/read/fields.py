"""Telling an event list of a whole field from one of a source, and cutting it to its sources."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from flarebook.run.arrays import Bools, Floats
from flarebook.run.errors import InputError
from flarebook.stellar.read import sky
from flarebook.stellar.read.apertures import (
    Apertures,
    Area,
    circle,
    rotated_background,
    without_neighbours,
)
from flarebook.stellar.read.raw import Options, RawCurves
from flarebook.stellar.read.region_files import catalog_partner, read_apertures

# Arcseconds that hold about nine tenths of a point source's photons, by camera or by mission.
_SOURCE_RADIUS = {"XMM": 30.0, "SWIFT": 47.0, "EROSITA": 60.0, "NUSTAR": 60.0, "WXT": 540.0}
_OTHER_RADIUS = 60.0
# For Chandra the radius is a + b (θ / 10′)², at the angle θ off axis.
_CHANDRA_RADIUS = (2.0, 12.0)
# A list is a whole field if its photons reach beyond this many source radii. The limit is larger
# if its header records a spatial filter.
_FIELD_RADII, _FIELD_RADII_IF_CUT, _LEAST_FIELD_ARCSEC = 4, 10, 30.0
# Without a stated scale: a field is wide, and its photons do not crowd to the middle.
_FIELD_PIXELS, _EVEN_SPREAD = 150, 0.55
# The background's ring, in source radii. It clears the source's wings and has 12 times its area.
_RING = (2.0, 4.0)
_ENOUGH_TO_SHOW_EDGES = 1000


@dataclass(frozen=True)
class Cut:
    """The photons of one curve."""

    source: Bools
    facts: dict[str, Any] = field(default_factory=dict)
    background: Bools | None = None
    area_ratio: float = np.nan
    overlaps_another: bool = False


class Field:
    """The positions of the photons of an event list. `is_whole` says that it is not one source."""

    def __init__(self, raw: RawCurves) -> None:
        table, self.raw = raw.table, raw
        self.projection = sky.Projection.stated(table.keywords)
        self.x, self.y = table.numbers("x"), table.numbers("y")
        if self.projection is None and "ra" in table and "dec" in table:
            ra, dec = table.numbers("ra", "deg"), table.numbers("dec", "deg")
            if len(known := np.flatnonzero(np.isfinite(ra + dec))) and np.ptp(dec[known]) > 0:
                centre = (ra[known[0]], dec[known[0]])
                self.projection = sky.Projection(centre, (0, 0), (-sky.ARCSEC, sky.ARCSEC))
                self.x, self.y = self.projection.pixels(ra, dec)
        is_placed = np.isfinite(self.x + self.y)
        self.is_imaged = bool(is_placed.any())
        if self.is_imaged:
            self.placed = self.x[is_placed], self.y[is_placed]
            self.middle = float(np.median(self.placed[0])), float(np.median(self.placed[1]))
        self.is_whole = self.is_imaged and self._is_wide()

    def position(self) -> dict[str, float]:
        """The position of the source, for a list that was already cut to it."""
        is_known = self.is_imaged and self.projection is not None and "tg_m" not in self.raw.table
        return self.projection.position(*self.middle) if is_known and self.projection else {}

    def cuts(self, options: Options, name: str) -> list[Cut] | None:
        """The photons of each source, or None if the list is not to be cut.

        The user's region comes first, then the Chandra Source Catalog's, then the user's positions.
        """
        region = options.region or catalog_partner(self.raw.source)
        if region is not None:
            if not self.is_imaged:
                cause = "its photons have no `x` and `y`, so a region cannot cut it"
                raise InputError(self.raw.source, cause, "Leave the region out")
            apertures = read_apertures(region, self.projection)
            is_one = len(apertures.sources) == 1
            ids = [
                {"curve_id": name if is_one else f"{name}/{label or number}"}
                for number, (label, _) in enumerate(apertures.sources, 1)
            ]
            # One file may hold the regions of several fields.
            here = [row for row, (_, area) in enumerate(apertures.sources) if self._holds(area)]
            if not here:
                cause = "no photon falls in or around the region"
                raise InputError(self.raw.source, cause, "Check the region's coordinates")
            self.raw.leave_out("a shape of the region lies outside the field", len(ids) - len(here))
            return self._cut(apertures, ids, here)
        if self.is_whole and self.projection is not None and options.positions is not None:
            return self._at_positions(options.positions, self.projection, name) or None
        return None

    def _holds(self, area: Area) -> bool:
        """Whether the area, or the ring around it, reaches the rectangle that the photons fill."""
        x, y, radius = area.circle
        lowest, highest = np.min(self.placed, axis=1), np.max(self.placed, axis=1)
        outside = np.maximum(lowest - (x, y), (x, y) - highest)
        return bool(np.all(outside <= _RING[1] * radius))

    def _is_wide(self) -> bool:
        """Whether the photons spread much further than those of a point source."""
        keywords = self.raw.table.keywords
        if str(keywords.get("CONTENT", "")).strip() == "REGEVT3":
            return True
        reach = np.hypot(self.placed[0] - self.middle[0], self.placed[1] - self.middle[1])
        half, most, nearly_all = np.percentile(reach, [50, 95, 99])
        if self.projection is None:
            return bool(nearly_all > _FIELD_PIXELS and half > _EVEN_SPREAD * most)
        is_cut = any(shape != "MASK" for shape in sky.spatial_selections(keywords))
        if is_cut and "tg_m" in self.raw.table:  # a grating spreads one source over the field
            return False
        radii = _FIELD_RADII_IF_CUT if is_cut else _FIELD_RADII
        widest = max(radii * self._radius(*self.middle, self.projection), _LEAST_FIELD_ARCSEC)
        return bool(nearly_all * self.projection.arcsec > widest)

    def _radius(self, x: float, y: float, projection: sky.Projection) -> float:
        """The radius in arcseconds within which a point source at this position is extracted."""
        mission, camera = (self.raw.facts.get(name, "").upper() for name in ("mission", "camera"))
        if mission != "CHANDRA":
            return _SOURCE_RADIUS.get(camera) or _SOURCE_RADIUS.get(mission, _OTHER_RADIUS)
        keywords, axis = self.raw.table.keywords, projection.pixel
        if "RA_PNT" in keywords and "DEC_PNT" in keywords:
            axis = projection.pixels(keywords["RA_PNT"], keywords["DEC_PNT"])  # type: ignore[assignment]
        off_axis = np.hypot(x - axis[0], y - axis[1]) * projection.arcsec
        return float(_CHANDRA_RADIUS[0] + _CHANDRA_RADIUS[1] * (off_axis / 600) ** 2)

    def _at_positions(
        self, sources: pd.DataFrame, projection: sky.Projection, name: str
    ) -> list[Cut]:
        """A circle around each of the `sources` that lies in the field."""
        if "obs_id" in sources and (ours := self.raw.facts.get("obs_id")):
            theirs = sources["obs_id"].str.lstrip("0")
            sources = sources[theirs.isna() | (theirs == ours.lstrip("0"))]
        x, y = projection.pixels(sources["ra"].to_numpy(float), sources["dec"].to_numpy(float))
        (left, bottom), (right, top) = np.min(self.placed, axis=1), np.max(self.placed, axis=1)
        given = sources.reindex(columns=["extraction_radius"]).to_numpy(float)[:, 0]
        areas = []
        for row in np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top)):
            arcsec = given[row] if given[row] > 0 else self._radius(x[row], y[row], projection)
            areas.append(
                (sources.index[row], Area([circle(x[row], y[row], arcsec / projection.arcsec)]))
            )
        ids = [{"curve_id": label, "cut_from": name} for label, _ in areas]
        # If a row has the file's name, it is the only source. The others are its neighbours.
        chosen = [row for row, (label, _) in enumerate(areas) if label == name] or range(len(areas))
        cuts = self._cut(Apertures(areas), ids, chosen, is_drawn=False)
        # A position without photons even in its background was not on the detector.
        return [cut for cut in cuts if cut.source.any() or cut.background is not None]

    def _cut(
        self,
        apertures: Apertures,
        ids: list[dict[str, Any]],
        chosen: Iterable[int],
        *,
        is_drawn: bool = True,
    ) -> list[Cut]:
        """The photons of each chosen source, and of its background.

        Overlapping circles around positions are separated. Regions that the user drew are not.
        """
        areas = [area for _, area in apertures.sources]
        circles = np.array([area.circle for area in areas]).reshape(-1, 3)
        cuts = []
        for row in chosen:
            area, (x, y, radius) = areas[row], circles[row]
            distance = np.hypot(*(circles[:, :2] - (x, y)).T)
            is_near = distance < _RING[1] * radius + _RING[0] * circles[:, 2]
            wings = [circle(a, b, _RING[0] * r) for a, b, r in circles[is_near]]
            around = apertures.background or Area(
                [circle(x, y, _RING[1] * radius)], wings + area.holes
            )
            source = area.contains(self.x, self.y)
            shared = [
                int(other)
                for other in np.flatnonzero(distance < radius + circles[:, 2])
                if other != row and areas[other].contains(self.x[source], self.y[source]).any()
            ]
            if shared and not is_drawn:
                area, rotated = self._apart(circles, row, shared)
                source, around = area.contains(self.x, self.y), rotated or around
            facts = ids[row] | (self.projection.position(x, y) if self.projection else {})
            cut = Cut(source, facts, overlaps_another=bool(shared))
            background = around.contains(self.x, self.y)
            # A list that was already cut to one source lacks most of the background's ring.
            has_background = self.is_whole or apertures.background is not None
            if has_background and background.any() and (size := self._size(around)):
                cut = replace(cut, background=background, area_ratio=self._size(area) / size)
            cuts.append(cut)
        return cuts

    def _apart(self, circles: Floats, row: int, others: list[int]) -> tuple[Area, Area | None]:
        """The source's area less its neighbours, and a background that shows their flares."""

        def brightness(which: int) -> tuple[int, int]:
            return int(Area([circle(*circles[which])]).contains(self.x, self.y).sum()), which

        ranked = sorted([row, *others], key=brightness)
        area = without_neighbours(circles[row], circles[ranked[ranked.index(row) + 1 :]])
        brightest = next(other for other in reversed(ranked) if other != row)
        # Other sources must stay out of the background.
        holes = area.holes + [circle(*each) for each in np.delete(circles, brightest, axis=0)]
        rotated = rotated_background(circles[brightest], circles[row], holes)
        return area, rotated if rotated and rotated.contains(self.x, self.y).any() else None

    def _size(self, area: Area) -> float:
        """The area in square pixels of the part that lies within the bounds of the photons."""
        left, right, bottom, top = area.extent
        if len(self.placed[0]) >= _ENOUGH_TO_SHOW_EDGES:
            left, bottom = np.maximum((left, bottom), np.min(self.placed, axis=1))
            right, top = np.minimum((right, top), np.max(self.placed, axis=1))
        return area.size((left, right, bottom, top))
