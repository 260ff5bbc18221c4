"""Stated units, converted by astropy."""

import re
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from flarebook.run.errors import InputError

# What people write, in any letter case, for what astropy spells one way.
_SPELLINGS = {
    "count": "c|cts?|cnts?|counts?",
    "count/s": "cps",
    "A": "amps?|amperes?",
    "s": "s|secs?|seconds?",
    "ks": "ks|ksecs?|kiloseconds?",
    "ms": "(?-i:MS)|msecs?|milliseconds?",
    "min": "mins?|minutes?",
    "h": "hrs?|h|hours?",
    "d": "d|days?",
    "yr": "yrs?|years?",
    "deg": "degs?|degrees?",
    "rad": "rad|radians?",
    "arcsec": "arcsecs?|arcseconds?",
    "pc": "pc|parsecs?",
    "kpc": "kpc",
    "lyr": "ly",
    "eV": "ev",
    "keV": "kev",
    "erg": "ergs?",
    "W": "watts?",
    "cm": "cm",
    "photon": "ph|photons?",
    "electron": "electrons?",
    "0.001": "ppt",
    "1e-6": "ppm",
    "mag": "mags?|magnitudes?",
    "G": "gauss",
    "T": "tesla",
    "Mx": "mx|maxwells?",
    "%": "percent|pct",
    "/": "per",
    "": "fraction|ratio|none|unitless|dimensionless",
}
_WORD = re.compile(r"(?<![A-Za-z])[A-Za-z]+")
_ELECTRONS = re.compile(r"^e-?\s*(?=/|s\b)")
_TIMES_TEN = re.compile(r"^[x×*]\s*(?=1)")


@cache
def respelled(stated: str) -> str:
    """A unit in astropy's spelling: `Counts / sec` becomes `count/s`. A dash means no unit."""

    def usual(word: re.Match[str]) -> str:
        found = (ours for ours, words in _SPELLINGS.items() if re.fullmatch(words, word[0], re.I))
        return next(found, word[0])

    text = _TIMES_TEN.sub(
        "", stated.replace("−", "-").replace("°", "deg").replace("_", " ").strip()
    )
    text = _ELECTRONS.sub("electron ", text)
    text = re.sub(r"\s*/\s*", "/", _WORD.sub(usual, text)).replace("{", "(").replace("}", ")")
    return "" if not text.strip("- ") else text.replace("$", "").replace("·", " ").strip()


@cache
def parse(stated: str) -> Any:
    """The astropy unit, or None if the text is none."""
    from astropy import units  # slow to import, and most tables state the unit that is wanted

    with warnings.catch_warnings(action="ignore"):
        for style in ("generic", "cds", "ogip"):
            try:
                return units.Unit(respelled(stated), format=style)
            except (ValueError, TypeError, ArithmeticError):
                continue
    return None


@cache
def ratio(stated: str, wanted: str) -> float | None:
    """How many of `wanted` make one of `stated`, or None if they measure different things."""
    if respelled(stated) == respelled(wanted):
        return 1.0
    from astropy import units

    given, goal = parse(stated), parse(wanted)
    if not isinstance(given, units.UnitBase) or goal is None:
        return None
    # A count is a pure number.
    given, goal = (_without_counts(unit) for unit in (given, goal))
    return float(given.to(goal)) if given.is_equivalent(goal) else None


def factor(stated: str, wanted: str, what: str, source: Path | str) -> float:
    """The factor that converts values from `stated` to `wanted`. It is 1 if no unit is stated."""
    found = ratio(stated, wanted) if respelled(stated) else 1.0
    if found is None:
        cause = f"the unit {stated!r} of `{what}` cannot be converted to {wanted or 'a number'}"
        raise InputError(source, cause, "Correct the unit, or convert the values")
    return found


def _without_counts(unit: Any) -> Any:
    powers = dict(zip(map(str, unit.bases), unit.powers, strict=True))
    return unit / parse("count") ** powers.get("ct", 0)
