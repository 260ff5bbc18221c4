"""Reading and scoring a folder of simulated XMM-Newton pipeline files, beside astropy's opening.

One source in 20 flares, and one in 10 wanders: more than in the real archive, since a steady curve
is the quickest to score.

python -m benchmarks reading [SOURCES]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.table import Table
from benchmarks.harness import Row, timed

import flarebook
from flarebook.stellar.read.load import load_curves

BINS, WIDTH = 1300, 20.0
CAMERAS = {"PN": "EPN", "M1": "EMOS1", "M2": "EMOS2"}
CARDS = 80  # that a pipeline header holds beside those that are read


def variation(source: int, rng: np.random.Generator) -> np.ndarray:
    """The factor by which each bin differs from the source's level."""
    if source % 20 == 0:
        folds = (np.arange(BINS) - rng.uniform(0, BINS)) / rng.uniform(30, 200)
        return 1 + rng.uniform(1, 10) * np.exp(np.minimum(4 * folds, -folds))
    return np.exp((source % 10 == 1) * rng.normal(0, 0.03, BINS).cumsum())


def write_files(folder: Path, sources: int) -> list[Path]:
    rng = np.random.default_rng(0)
    time = 6e8 + WIDTH * np.arange(BINS)
    unread = {f"KEY{number}": number for number in range(CARDS)}
    gti = fits.table_to_hdu(Table({"START": time[:1], "STOP": time[-1:]}))
    gti.name = "SRC_GTIS"
    for source in range(sources):
        observation, number = f"{source // 20:010d}", source % 20 + 1
        level = 10 ** rng.uniform(-1, 1) * variation(source, rng)
        for code, camera in CAMERAS.items():
            counts = rng.poisson(level)
            columns = {
                "RATE": counts / WIDTH,
                "ERROR": counts**0.5 / WIDTH,
                "FRACEXP": np.ones(BINS),
            }
            rates = fits.table_to_hdu(Table({"TIME": time} | columns))
            rates.header.update(unread, EXTNAME="RATE", TIMEDEL=WIDTH, INSTRUME=camera)
            rates.header.update(OBS_ID=observation, SRCNUM=number, SRC_RA=10.0, SRC_DEC=20.0)
            primary = fits.PrimaryHDU(header=fits.Header(unread))
            name = f"P{observation}{code}S001SRCTSR8{number:03X}.FIT.gz"
            fits.HDUList([primary, rates, gti]).writeto(folder / name)
    return sorted(folder.iterdir())


def open_each(files: list[Path]) -> None:
    for file in files:
        with fits.open(file) as hdus:
            hdus[1].data["RATE"].sum()


def rows(sources: int = 1000) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        files = write_files(Path(folder), sources)
        flarebook.score(files[:3])  # compiles
        with flarebook.workers(jobs=1):  # or the workers' time would go uncounted
            opening, reading, scoring = (
                1000 * timed(lambda work=work: work(files))[1] / len(files)
                for work in (open_each, load_curves, flarebook.score)
            )
    return [
        Row(
            f"{work}, for each of {len(files):,} files",
            ms,
            f"{most} × astropy",
            ms <= most * opening,
            opening,
            "ms",
        )
        for work, ms, most in (("Reading", reading, 5), ("`score`", scoring, 5))
    ]


if __name__ == "__main__":
    print(*(row.markdown() for row in rows(*map(int, sys.argv[1:]))), sep="\n")
