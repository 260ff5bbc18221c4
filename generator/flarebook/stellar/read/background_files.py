"""Telling the files of backgrounds from those of their sources, by their names."""

import re
from collections.abc import Sequence
from pathlib import Path

from flarebook.io.files import TableSource
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out

_WORD = r"(?<![a-z])(?:{})(?![a-z])"
# `sr` and `bk` are the endings that Swift's and NuSTAR's tools write.
_SOURCE = re.compile(_WORD.format("src|source|sr"))
_BACKGROUND = re.compile(_WORD.format("bkg|bgd|background|back|bg|bk"))
_SURELY_BACKGROUND = re.compile(_WORD.format("bkg|bgd"))
# As in `lc_bkg_subtracted.fits`, which is a source's curve.
_NET = re.compile(_WORD.format("sub[a-z]*|corr[a-z]*|net|no|minus|with|without|removed|src|source"))


def sources_and_backgrounds(
    files: list[Path], left_out: LeftOut
) -> tuple[list[Path], dict[Path, TableSource]]:
    """The files of sources, and the backgrounds of those that have one.

    If only backgrounds are given, their own curves are what is wanted.
    """
    pairs = _pairs(files)
    paired = set(pairs.values())
    others = [file for file in files if file not in paired]
    sources = [file for file in others if file in pairs or not _is_background(file)] or others
    reason = "its name says that it is a background, and no source's file goes with it"
    left_out += rows_left_out("curves", reason, len(others) - len(sources))
    return sources, pairs


def with_named_background(
    files: list[Path], n_tables: int, background: TableSource
) -> tuple[list[Path], TableSource]:
    """The files without the background's, which must leave one source; and that background."""
    if isinstance(background, str | Path):
        background = Path(background)
        if not background.is_file():
            raise InputError(background, "no such file", "Check the path of the background")
        files = [file for file in files if not file.samefile(background)]
    if (count := len(files) + n_tables) != 1:
        cause = f"one background cannot serve {count:,} sources"
        cure = "Give one source, or name each pair of files as a_src.lc and a_bkg.lc"
        raise InputError("background", cause, cure)
    return files, background


def _pairs(files: Sequence[Path]) -> dict[Path, Path]:
    """For each source, the file in its folder whose name differs only in the word for source."""

    def keys(word: re.Pattern[str], file: Path) -> list[tuple[Path, str, str]]:
        name = file.name.lower().removesuffix(".gz")
        return [(file.parent, name[: at.start()], name[at.end() :]) for at in word.finditer(name)]

    backgrounds = {key: file for file in files for key in keys(_BACKGROUND, file)}
    return {
        file: backgrounds[key]
        for file in (files if backgrounds else ())
        for key in keys(_SOURCE, file)
        if key in backgrounds
    }


def _is_background(file: Path) -> bool:
    """Whether the name says so even without a source's file beside it."""
    name = file.name.lower()
    return bool(_SURELY_BACKGROUND.search(name)) and not _NET.search(name)
