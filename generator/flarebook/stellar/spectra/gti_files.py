"""FITS files of good-time intervals (GTIs), with the OGIP extension `GTI`."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from astropy.io import fits

from flarebook.run.arrays import Floats

CREATOR = "Flarebook"

_BLOCK_BYTES, _CARD_BYTES = 2880, 80
_OF_THE_OBSERVATION = {"TELESCOP": "mission", "INSTRUME": "camera", "OBS_ID": "obs_id"}
_OF_THE_CLOCK = {"TIMESYS": "time_scale", "TIMEREF": "time_reference"}


def curve_keywords(info: Mapping[Any, Any], mjd_zero: float) -> dict[str, Any]:
    """The header keywords of all files of one curve. `info` must hold no missing values."""
    keywords: dict[str, Any] = {"CREATOR": CREATOR, "TIMEUNIT": "s", "TIMEZERO": 0.0}
    for key, name in (_OF_THE_OBSERVATION | _OF_THE_CLOCK).items():
        text = str(info.get(name, ""))
        # A name such as EPN+EMOS1 is not an instrument. A FITS card holds only short ASCII text.
        if text.isascii() and text.isprintable() and 0 < len(text) < 60 and "+" not in text:
            keywords[key] = text
    if np.isfinite(mjd_zero):
        days, fraction = divmod(mjd_zero, 1)
        keywords |= {"MJDREF": mjd_zero, "MJDREFI": int(days), "MJDREFF": fraction}
    return keywords


class GtiWriter:
    """Makes the files of one curve.

    SAS and HEASoft read the first table, `GTI`. CIAO applies the data subspace of a file, so an
    empty second table points to the first, as in the files that `dmgti` writes.

    The files differ only in four cards and in their rows. So astropy formats the headers once, and
    only those cards are replaced. That is ten times as fast as writing each file with astropy.
    """

    def __init__(self, keywords: Mapping[str, Any]) -> None:
        primary, times, subspace = _headers()
        primary, times = primary.copy(), times.copy()
        for header in (primary, times):
            header.update(keywords)
        times.update(TSTART=0.0, TSTOP=0.0, ONTIME=0.0)
        self._places = {key: _CARD_BYTES * place for place, key in enumerate(times)}
        self._before, self._times, self._after = (
            header.tostring().encode() for header in (primary, times, subspace)
        )

    def content(self, intervals: Floats) -> bytes:
        start, stop = (intervals[0, 0], intervals[-1, 1]) if len(intervals) else (0.0, 0.0)
        seconds = np.diff(intervals).sum()
        cards = {"NAXIS2": len(intervals), "TSTART": start, "TSTOP": stop, "ONTIME": seconds}
        header, rows = bytearray(self._times), intervals.astype(">f8").tobytes()
        for key, value in cards.items():
            place = self._places[key]
            header[place : place + _CARD_BYTES] = fits.Card(key, value).image.encode()
        return self._before + header + rows + bytes(-len(rows) % _BLOCK_BYTES) + self._after


@cache
def _headers() -> tuple[fits.Header, fits.Header, fits.Header]:
    def table(name: str, *columns: str, **keywords: str) -> fits.Header:
        declared = [fits.Column(column, "D", "s") for column in columns]
        header = fits.BinTableHDU.from_columns(declared, name=name).header
        header.update(keywords)
        return header

    return (
        fits.PrimaryHDU().header,
        table("GTI", "START", "STOP", HDUCLASS="OGIP", HDUCLAS1="GTI", HDUCLAS2="STANDARD"),
        table("FILTER", "TIME", DSTYP1="TIME", DSVAL1="TABLE", DSREF1=":GTI", DSFORM1="D"),
    )
