"""Region files, read by the `regions` package: which part of the sky is a source's."""

import re
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from flarebook.io.tables import fits, read_bytes, reading
from flarebook.io.tables.content import decode
from flarebook.run.arrays import Bools, Floats
from flarebook.run.errors import InputError
from flarebook.stellar.read.sky import Projection

# The Chandra Source Catalog's names for a source's region, best first, and for its background's.
_SOURCE_TABLES = ("SRCREG", "ECF90REGB", "ECF90REGW")
_BACKGROUND_TABLE = "BKGREG"
_CATALOG_EVENTS = re.compile(r"(.+?)N\d+(_r\d+)[a-z]?_regevt3\.")
_FRAME = re.compile(r"(?im)^\s*(?:image|physical|fk[45]|icrs|j2000|b1950|galactic|ecliptic)\b")
_SIZES = {"circle": 1, "annulus": 2, "ellipse": 2, "box": 2, "rotbox": 2}
_AREA_SAMPLES = 300


@dataclass(frozen=True)
class Area:
    """Pixel regions of the `regions` package, less others."""

    shapes: list[Any]
    holes: list[Any] = field(default_factory=list)

    def contains(self, x: Floats, y: Floats) -> Bools:
        from regions import PixCoord

        left, right, bottom, top = self.extent
        near = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        points = PixCoord(x[near] - 1, y[near] - 1)  # the package counts pixels from 0
        inside = np.any([shape.contains(points) for shape in self.shapes], axis=0)
        for hole in self.holes:
            inside &= ~hole.contains(points)
        found = np.zeros(len(x), dtype=bool)
        found[near] = inside
        return found

    def size(self, bounds: tuple[float, float, float, float] | None = None) -> float:
        """In square pixels, of the whole or of the part within an `extent`."""
        left, right, bottom, top = bounds or self.extent
        steps = (np.arange(_AREA_SAMPLES) + 0.5) / _AREA_SAMPLES
        x, y = np.meshgrid(left + steps * (right - left), bottom + steps * (top - bottom))
        box = max(right - left, 0) * max(top - bottom, 0)
        return float(self.contains(x.ravel(), y.ravel()).mean() * box)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        left, right, bottom, top = np.array([s.bounding_box.extent for s in self.shapes]).T + 1
        return left.min(), right.max(), bottom.min(), top.max()

    @property
    def circle(self) -> tuple[float, float, float]:
        """The centre, and half the greater side of the box around it."""
        left, right, bottom, top = self.extent
        shape = self.shapes[0]
        radius = getattr(shape, "radius", max(right - left, top - bottom) / 2)
        if hasattr(shape, "center"):
            return shape.center.x + 1, shape.center.y + 1, radius
        return (left + right) / 2, (bottom + top) / 2, radius


@dataclass(frozen=True)
class Apertures:
    sources: list[tuple[str, Area]]
    """Each with its label, which may be empty."""
    background: Area | None = None


def circle(x: float, y: float, radius: float) -> Any:
    from regions import CirclePixelRegion, PixCoord

    return CirclePixelRegion(PixCoord(x - 1, y - 1), radius)


def catalog_partner(events: Path | str) -> Path | None:
    """The `reg3` file beside a `regevt3` file. Their version numbers may differ."""
    if not isinstance(events, Path) or not (name := _CATALOG_EVENTS.match(events.name)):
        return None
    return max(events.parent.glob(f"{name[1]}N*{name[2]}_reg3.fits*"), default=None)


def read_apertures(path: Path, projection: Projection | None) -> Apertures:
    """Each shape is a source, unless it is excluded or marked as background."""
    from regions import Regions  # slow to import

    content = read_bytes(path)
    text = _from_fits(content, path) if content.startswith(fits.SIGNATURE) else decode(content)
    found: dict[str, list[Any]] = defaultdict(list)
    with reading(path, "a region"), warnings.catch_warnings(action="ignore"):
        frame = ""
        for line in _as_ds9(text):
            if _FRAME.fullmatch(line):
                frame = line
                continue
            shapes = list(Regions.parse(f"{frame}\n{line}", format="ds9"))
            if not shapes or not _has_area(line):
                raise ValueError(f"{line[:60]!r} is no shape with an area")
            is_background = re.search(r"#(?:[^{}]|\{[^}]*\})*\bbackground\b", line)
            kind = ("background" if is_background else "source") + (" hole" * (line[0] == "-"))
            found[kind] += [_in_pixels(shape, projection, path) for shape in shapes]
    if not found["source"]:
        raise InputError(path, "it holds no source's region", "Draw a circle around the source")
    holes = found["source hole"]
    sources = [(shape.meta.get("text", ""), Area([shape], holes)) for shape in found["source"]]
    around = Area(found["background"], [*holes, *found["background hole"], *found["source"]])
    return Apertures(sources, around if around.shapes else None)


def _in_pixels(shape: Any, projection: Projection | None, path: Path) -> Any:
    if hasattr(shape, "to_pixel"):
        if projection is None:
            cause = "it is in sky coordinates, which the event list does not state"
            raise InputError(path, cause, "Give the region in physical pixels")
        shape = shape.to_pixel(projection.wcs)
    shape.meta["include"] = True  # `Area` does the excluding
    return shape


def _has_area(line: str) -> bool:
    return bool(re.match(r"(?i)[-+]?\s*(?:circle|ellipse|box|polygon|annulus)\b", line))


def _as_ds9(text: str) -> list[str]:
    """One frame or shape a line. CIAO states no frame, and an event list's pixels are physical."""
    lines = []
    for line in text.splitlines():
        shapes, mark, remark = line.partition("#")
        if shapes.strip() and not shapes.startswith("global"):
            split = re.split(r";|(?<=\))\s*[&*]?\s*(?=[-+!]\s*[A-Za-z])", shapes)
            lines += [part.strip().replace("!", "-") for part in split if part.strip()]
            lines[-1] += f" #{remark}" if mark else ""
    lines = [re.sub(r"(?i)^physical", "image", line.replace("rotbox", "box")) for line in lines]
    if any(map(_FRAME.fullmatch, lines)):
        return lines
    frames = [
        "fk5" if re.search(r"[:\"']|\dd\b", line.partition("#")[0]) else "image" for line in lines
    ]
    return [each for pair in zip(frames, lines, strict=True) for each in pair]


def _from_fits(content: bytes, path: Path) -> str:
    """As DS9 would write it. The package's own reader of FITS loses which shapes are excluded."""
    with fits.fits_tables(content, path) as (_, units):
        shaped = (unit for unit in units if "SHAPE" in map(str.upper, unit.column_names))
        if not (tables := {unit.name: unit.hdu.data for unit in shaped}):
            return ""
        name = next((name for name in _SOURCE_TABLES if name in tables), next(iter(tables)))
        lines = ["image", *map(_shape_of, tables[name])]
        lines += [f"{_shape_of(row)} # background" for row in tables.get(_BACKGROUND_TABLE, ())]
    return "\n".join(lines)


def _shape_of(row: Any) -> str:
    shape = row["SHAPE"].strip().lower()
    kind, columns = shape.lstrip("!"), [name.upper() for name in row.array.names]
    x, y = np.atleast_1d(row["X"]), np.atleast_1d(row["Y"])
    if kind == "polygon":
        numbers = np.column_stack([x, y]).ravel().tolist()
    else:
        numbers = [x[0], y[0], *np.atleast_1d(row["R"])[: _SIZES.get(kind, 0)]]
        if kind in ("ellipse", "box", "rotbox"):
            angles = np.atleast_1d(row["ROTANG"] if "ROTANG" in columns else 0)
            numbers.append(angles[0] if len(angles) else 0)
    return f"{shape.replace('!', '-')}({','.join(f'{number:.6f}' for number in numbers)})"
