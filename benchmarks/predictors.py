"""Predictors from a pair of magnetograms, against the same sums done directly."""

import tempfile
from pathlib import Path

import numpy as np
from astropy.io import fits
from benchmarks.harness import Row, timed
from scipy import ndimage
from tests.magnetogram_baseline import direct_horizontal_field, direct_ising

from flarebook.run.arrays import Floats
from flarebook.run.parallel import workers
from flarebook.solar.archive.measured import predictors
from flarebook.solar.magnetogram import ising
from flarebook.solar.magnetogram.declarations import HMI_PIXEL_MM
from flarebook.solar.magnetogram.potential import surfaces

SHAPE = (377, 744)
RECORDS = 20
SAMPLED_PIXELS = 300


def simulated_region(random: np.random.Generator) -> Floats:
    """Mottled field with about as many strong pixels and inversion lines as NOAA 11158."""
    y, x = np.ogrid[-1 : 1 : SHAPE[0] * 1j, -1 : 1 : SHAPE[1] * 1j]
    broad, fine = (ndimage.gaussian_filter(random.normal(size=SHAPE), sigma) for sigma in (18, 3))
    pattern = broad / broad.std() + 0.25 * fine / fine.std()
    return 900 * pattern * np.exp(-10 * (x**2 + y**2)) + random.normal(0, 15, SHAPE)


def write_pair(folder: Path, harpnum: int, field: Floats) -> None:
    for segment in ("magnetogram", "Br"):
        image = fits.CompImageHDU(field.astype(np.float32), quantize_level=-0.01)
        image.writeto(folder / f"simulated.{harpnum}.20110215_020000_TAI.{segment}.fits")


def whole_pair(field: Floats, records: int, sums: list[Row]) -> Row:
    """The baseline is those two sums for each of the two fields, with all else for free."""
    with tempfile.TemporaryDirectory() as name:
        for harpnum in range(records):
            write_pair(Path(name), harpnum, field)
        predictors(f"{name}/simulated.0.*")  # imports are paid once, not for each pair
        table, seconds = timed(lambda: predictors(name))
    each, baseline = seconds / len(table), 2 * sum(row.baseline or 0 for row in sums)
    work = "14 predictors of a simulated 377 × 744 pair, reading included"
    is_met = each <= 0.25 and baseline >= 100 * each
    return Row(work, each, "0.25 s and 100×", is_met, baseline, agreement="see the next two rows")


def ising_energy(field: Floats) -> Row:
    ising.ising_of_pixels(field)  # the spectrum of 1/d² serves all of a HARP's records
    ours, seconds = timed(lambda: ising.ising_of_pixels(field))
    direct, baseline = timed(lambda: direct_ising(field))
    error = abs(ours / direct - 1)
    is_met = baseline >= 10 * seconds and error < 1e-9
    work = "Ising energy of a HARP's next record, against the direct sum"
    return Row(work, seconds, "10×", is_met, baseline, agreement=f"within {error:.0e}")


def potential_field(field: Floats, pixels: int, random: np.random.Generator) -> Row:
    # A sum over point sources is accurate only for a field that is smooth from pixel to pixel.
    field = ndimage.gaussian_filter(field, 6)
    (surface,), seconds = timed(lambda: surfaces(field, HMI_PIXEL_MM, [0]))
    where = tuple(random.choice(np.argwhere(surface.horizontal > 100), pixels).T)
    y, x = np.multiply(where, HMI_PIXEL_MM)
    direct, sampled = timed(lambda: direct_horizontal_field(field, HMI_PIXEL_MM, y, x, [0.0]))
    baseline = sampled * field.size / pixels
    error = np.median(np.abs(surface.horizontal[where] / direct[:, 0] - 1))
    work = f"Potential field, against a real-space sum (scaled up from {pixels} pixels)"
    is_met = bool(baseline >= 10 * seconds and error < 0.05)
    return Row(work, seconds, "10×", is_met, baseline, agreement=f"median difference {error:.1%}")


def run(scale: float = 1.0) -> list[Row]:
    random = np.random.default_rng(0)
    field = simulated_region(random)
    pixels = max(round(SAMPLED_PIXELS * scale), 10)
    sums = [ising_energy(field), potential_field(field, pixels, random)]
    with workers(1):
        return [whole_pair(field, max(round(RECORDS * scale), 2), sums), *sums]


if __name__ == "__main__":
    for row in run():
        print(row.markdown())
