"""Region files of DS9, CIAO and FITS, read with the `regions` package."""

import re
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from flarebook.io.tables import fits, read_bytes, reading
from flarebook.io.tables.content import decode
from flarebook.run.errors import InputError
from flarebook.stellar.read.apertures import Apertures, Area, circle
from flarebook.stellar.read.sky import Projection

# The Chandra Source Catalog's names for a source's region, best first, and for its background's.
_SOURCE_TABLES = ("SRCREG", "ECF90REGB", "ECF90REGW")
_BACKGROUND_TABLE = "BKGREG"
_CATALOG_EVENTS = re.compile(r"(.+?)N\d+(_r\d+)[a-z]?_regevt3\.")
_FRAME = re.compile(r"(?im)^\s*(?:image|physical|fk[45]|icrs|j2000|b1950|galactic|ecliptic)\b")
# The number of radii or sides of each shape.
_SIZES = {"circle": 1, "annulus": 2, "ellipse": 2, "box": 2, "rotbox": 2}
_SHAPE = re.compile(r"[-+]?\s*(?P<kind>[A-Za-z]+)[\s(]+(?P<numbers>[^#)]*)\)?\s*(?P<remark>.*)")
_ARCSECONDS = {'"': 1, "'": 60, "d": 3600}
_FAR_AWAY = -1e9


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
        for line in _lines(text):
            if _FRAME.fullmatch(line):
                frame = line
                continue
            shapes = list(Regions.parse(_as_ds9(line, frame, projection), format="ds9"))
            if not shapes:
                raise ValueError(f"the numbers in {line[:60]!r} do not fit its shape")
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
        centre = shape.center if hasattr(shape, "center") else shape.vertices[0]
        if np.isfinite(projection.pixels(centre.icrs.ra.deg, centre.icrs.dec.deg)).all():
            shape = shape.to_pixel(projection.wcs)
        else:  # The other half of the sky has no place on the tangent plane.
            shape = circle(_FAR_AWAY, _FAR_AWAY, 1)
    shape.meta["include"] = True  # `Area` does the excluding.
    return shape


def _lines(text: str) -> list[str]:
    """One coordinate system or one shape in each line. An excluded shape begins with `-`."""
    lines = []
    for line in text.splitlines():
        shapes, mark, remark = line.partition("#")
        if shapes.strip() and not shapes.startswith("global"):
            split = re.split(r";|(?<=\))\s*[&*]?\s*(?=[-+!]\s*[A-Za-z])", shapes)
            lines += [part.strip().replace("!", "-") for part in split if part.strip()]
            lines[-1] += f" #{remark}" if mark else ""
    return lines


def _as_ds9(line: str, frame: str, projection: Projection | None) -> str:
    """One shape in the part of DS9's syntax that the `regions` package reads.

    CIAO's files name no coordinate system, so `frame` is empty. There, a size without a unit is
    in pixels, even around a position on the sky. Both programs allow angles and pixels to be mixed.
    """
    shape = _SHAPE.fullmatch(line)
    kind = shape["kind"].lower() if shape else ""
    if not shape or kind not in (*_SIZES, "polygon", "rectangle"):
        cause = f"{line[:60]!r} is no shape with an area that Flarebook knows"
        raise ValueError(f"{cause}: use circle, annulus, ellipse, box, rectangle or polygon")
    numbers = shape["numbers"].replace(",", " ").split()
    in_pixels = frame.lower() in ("image", "physical") if frame else _is_in_pixels(numbers)
    if kind == "rectangle" and len(numbers) == 4:
        left, bottom, right, top = numbers
        kind, numbers = "polygon", [left, bottom, right, bottom, right, top, left, top]
    has_angle = kind in ("ellipse", "box", "rotbox")
    if has_angle and len(numbers) % 2 == 0:
        numbers.append("0")
    if kind in _SIZES:
        sizes, bare = slice(2, -1 if has_angle else None), "p" if in_pixels or not frame else "d"
        numbers[sizes] = [_size(size, bare, in_pixels, projection) for size in numbers[sizes]]
    # An event list's X and Y are physical pixels, which the package knows only as `image`.
    frame = "image" if in_pixels else frame or "icrs"
    return f"{frame}\n{kind.replace('rotbox', 'box')}({','.join(numbers)}) {shape['remark']}"


def _is_in_pixels(numbers: list[str]) -> bool:
    """Whether a shape without a coordinate system has its position in pixels."""
    if any(re.search("[:hd]", number) for number in numbers[:2]):
        return False
    # Decimal degrees are not CIAO's syntax, but people write them with a radius in arcseconds.
    is_angular = any(number.endswith(("'", '"')) for number in numbers[2:])
    return not (is_angular and 0 <= float(numbers[0]) <= 360 and abs(float(numbers[1])) <= 90)


def _size(text: str, bare_unit: str, in_pixels: bool, projection: Projection | None) -> str:
    """A radius or a side, in pixels or else in arcseconds."""
    number = text.rstrip("\"'dpi")
    unit = text.removeprefix(number).replace("''", '"') or bare_unit
    size = float(number) * _ARCSECONDS.get(unit, 1)
    if (unit in _ARCSECONDS) == in_pixels:
        if projection is None:
            raise ValueError(f"it mixes pixels and angles in {text}, and the events state no scale")
        size = size / projection.arcsec if in_pixels else size * projection.arcsec
    return f"{size:.8f}" + ("" if in_pixels else '"')


def _from_fits(content: bytes, path: Path) -> str:
    """As DS9 would write it. The package's own reader of FITS loses which shapes are excluded."""
    with fits.fits_tables(content, path) as (_, hdus):
        shaped = (hdu for hdu in hdus if "SHAPE" in map(str.upper, fits.column_names(hdu)))
        if not (tables := {hdu.name: hdu.data for hdu in shaped}):
            return ""
        name = next((name for name in _SOURCE_TABLES if name in tables), next(iter(tables)))
        lines = ["image", *map(_shape_of, tables[name])]
        lines += [f"{_shape_of(row)} # background" for row in tables.get(_BACKGROUND_TABLE, ())]
    return "\n".join(lines)


def _shape_of(row: Any) -> str:
    shape = row["SHAPE"].strip().lower()
    kind, columns = shape.lstrip("!"), [name.upper() for name in row.array.names]
    x, y = np.atleast_1d(row["X"]), np.atleast_1d(row["Y"])
    if kind in ("polygon", "rectangle"):
        numbers = np.column_stack([x, y])[: 2 if kind == "rectangle" else None].ravel().tolist()
    else:
        numbers = [x[0], y[0], *np.atleast_1d(row["R"])[: _SIZES.get(kind, 0)]]
        if kind in ("ellipse", "box", "rotbox"):
            angles = np.atleast_1d(row["ROTANG"] if "ROTANG" in columns else 0)
            numbers.append(angles[0] if len(angles) else 0)
    return f"{shape.replace('!', '-')}({','.join(f'{number:.6f}' for number in numbers)})"
