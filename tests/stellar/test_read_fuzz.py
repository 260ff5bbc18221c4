"""Damaged files give curves that keep every promise of `Curves`, or a message."""

import numpy as np
import pandas as pd
import pytest

from flarebook.run.errors import InputError
from xray_files import (
    counts_table,
    fits_table,
    good_time_table,
    rate_columns,
    read_curves,
    write_fits,
)

TOKENS = [
    b"",
    b"-",
    b"0",
    b"NO",
    b"nan",
    b"inf",
    b"1e308",
    b"-1e99",
    b"\n",
    b",",
    b" ",
    b"'",
    b"\xff",
]


def rates(path):
    columns = rate_columns(np.arange(20.0), 100.0)
    table = fits_table("RATE", columns, TIMEDEL=100.0, TIMEZERO=5.0, MJDREF=50814.0, SRC_RA=1.0)
    write_fits(path, table, good_time_table([(0, 1900)]))


def events(path):
    columns = {"time": np.arange(0.0, 2000, 50), "energy": np.full(40, 1e3), "ccd_id": [3] * 40}
    table = fits_table("EVENTS", columns, TELESCOP="CHANDRA", DTCOR=0.98, TIMEUNIT="s")
    write_fits(path, table, good_time_table([(0, 900), (1000, 1900)], CCD_ID=3))


def cameras(path):
    parts = [counts_table([1, 0, 3], 250, curve_id=n, camera=c) for n in "ab" for c in "xy"]
    pd.concat(parts).to_csv(path, index=False)


def text(content):
    return lambda path: path.write_text(content)


SAMPLES = {
    "rates.fits": rates,
    "events.fits": events,
    "cameras.csv": cameras,
    "swift.qdp": text(
        "READ TERR 1 2\n!Time a b Rate c d FracExp\n5 5 -5 2 1 -1 1\n15 5 -5 3 1 -1 1"
    ),
    "bare.dat": text("100 50 1.5 0.2\n200 50 2.5 0.3\n300 50 2.5 0.3\n"),
    "photons.txt": text("time energy\n0 0.7\n100 3.4\n600 0.9\n"),
}


def damage(content, rng, keep_length):
    content = bytearray(content)
    telling = np.flatnonzero(~np.isin(content, list(b" \0")))
    for place in rng.choice(telling, rng.integers(1, 4)):
        token = TOKENS[rng.integers(len(TOKENS))] if rng.random() < 0.7 else rng.bytes(1)
        content[place : place + (len(token) if keep_length else rng.integers(4))] = token
    return content[: rng.integers(len(content))] if rng.random() < 0.1 else content


@pytest.mark.parametrize("name", SAMPLES)
def test_no_damage_gives_a_traceback(tmp_path, name, trials=60):
    path, rng = tmp_path / name, np.random.default_rng(0)
    SAMPLES[name](path)
    whole, survived = path.read_bytes(), 0
    for _ in range(trials):
        path.write_bytes(damage(whole, rng, keep_length=name.endswith(".fits")))
        try:
            curves = read_curves(path)
        except InputError as error:
            assert name in str(error)
            continue
        survived += 1
        assert np.isfinite([curves.time, curves.rate, curves.error, curves.exposure]).all()
        assert (curves.error > 0).all() and (curves.exposure > 0).all()
        assert (np.diff(curves.time)[np.diff(curves.owner) == 0] > 0).all()
        assert (curves.info["bin_seconds"] > 0).all()
    assert 0 < survived < trials
