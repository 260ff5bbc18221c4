"""Reviewers' labels: reading their files, and combining them into one verdict a curve."""

import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.io import values
from flarebook.io.files import Paths, find_files
from flarebook.io.tables import TABLE_SUFFIXES, read_table
from flarebook.run.errors import InputError
from flarebook.run.provenance import LeftOut, rows_left_out

AGREED = "agreed"
"""The reviewer whose label settles a disagreement."""
OFFERS = ("candidate", "random", "chosen")
"""Why a curve was reviewed: it is a candidate, it was drawn at random, or the reviewer chose it."""

_MARK_COLUMNS = ["curve_id", "flare", "offered", "offer_chance", "reviewer", "file"]
_WORDS = {True: "flare", False: "no flare"}


def read_marks(
    paths: Paths, columns: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, LeftOut]:
    """Every label of every file, in order, and the rows left out.

    The columns are `curve_id`, `flare`, `offered`, `offer_chance`, `reviewer` and `file`.
    `reviewer` is empty for a file without that column, unless its name is `AGREED`.
    """
    tables, left_out = [], []
    entries = [paths] if isinstance(paths, str | Path) else paths
    found = [sorted(find_files(entry, TABLE_SUFFIXES), key=_as_saved) for entry in entries]
    files = find_files([*chain(*found)])
    stems = pd.Series([path.stem for path in files])
    for path, is_alike in zip(files, stems.duplicated(keep=False), strict=True):
        name = f"{path.absolute().parent.name}/{path.stem}" if is_alike else path.stem
        table, omitted = _read_file(path, name, columns)
        tables.append(table)
        left_out += omitted
    return pd.concat(tables, ignore_index=True), left_out


def as_marks(flare: pd.Series, file: str) -> pd.DataFrame:
    """Convert labels that are indexed by `curve_id` to the columns of `read_marks`."""
    known = {"curve_id": flare.index, "flare": flare.to_numpy(bool), "file": file}
    return pd.DataFrame(known).assign(offered="", offer_chance=np.nan, reviewer="")[_MARK_COLUMNS]


def combine(marks: pd.DataFrame) -> pd.DataFrame:
    """One row for each `curve_id`, which is the index.

    As in Pasquato et al. (2026), reviewers label independently and then discuss where they
    differ: `flare` is missing until `AGREED` settles it. A reviewer's later label replaces their
    earlier one, and files that name no reviewer count as one. `verdicts` lists every label,
    `differs` tells whether they do, and `offered` and `offer_chance` are the first recorded.
    """
    standing = marks.drop_duplicates(["curve_id", "reviewer"], keep="last")
    opinions = standing.groupby("curve_id")["flare"].agg(["min", "max"])
    agreed = standing[standing["reviewer"].str.lower() == AGREED].groupby("curve_id")["flare"]
    flare = opinions["max"].astype("boolean").where(opinions["min"] == opinions["max"])
    flare.update(agreed.last())

    who = marks["reviewer"].where(marks["reviewer"] != "", marks["file"])
    said = marks.assign(words=who + ": " + marks["flare"].map(_WORDS))
    by_curve = said.drop_duplicates(["curve_id", "words"]).groupby("curve_id")
    # A curve that one reviewer was offered is part of the offered sample, whoever else chose it.
    offers = marks.sort_values("offer_chance", key=pd.isna, kind="stable")
    offers = offers.drop_duplicates("curve_id").set_index("curve_id")[["offered", "offer_chance"]]
    verdicts = {
        "flare": flare,
        "verdicts": by_curve["words"].agg("; ".join),
        "differs": by_curve["flare"].nunique() > 1,
    }
    return pd.DataFrame(verdicts).join(offers)


def _as_saved(path: Path) -> tuple[Path, str]:
    """A sort key that gives the order in which a browser saves files: `labels`, `labels (2)`,
    `labels (10)`."""
    return path.parent, re.sub(r"\d+", lambda number: number[0].zfill(20), path.stem)


def _read_file(
    path: Path, name: str, columns: Mapping[str, str] | None
) -> tuple[pd.DataFrame, LeftOut]:
    table = read_table(
        path,
        required=["curve_id", "flare"],
        aliases={"flare": ("star_flare", "label")},
        columns=columns,
        text=["curve_id", "offered", "reviewer"],
    )
    text = table.reindex(columns=["offered", "reviewer"]).astype("str").fillna("")
    offered, reviewer = text["offered"].str.strip().str.lower(), text["reviewer"].str.strip()
    is_named = "reviewer" in table or path.stem.lower() == AGREED
    unnamed = AGREED if path.stem.lower() == AGREED else name
    marks = pd.DataFrame(
        {
            "curve_id": values.plain_ids(table["curve_id"]),
            "flare": values.truths(table["flare"], path),
            "offered": offered,
            "offer_chance": _chances(table, path).where(offered.isin(["candidate", "random"])),
            "reviewer": reviewer.replace("", unnamed) if is_named else "",
            "file": name,
        }
    )
    if len(unknown := offered[~offered.isin(["", *OFFERS])]):
        cause = f"a row's `offered` is {unknown.iloc[0]}"
        raise InputError(path, cause, f"Write {', '.join(OFFERS)}, or nothing")

    labelled = marks.dropna(subset=["curve_id", "flare"]).astype({"flare": bool})
    distinct = labelled.drop_duplicates(["curve_id", "reviewer", "flare"])
    if (twice := distinct.duplicated(["curve_id", "reviewer"])).any():
        cause = f"curve {distinct['curve_id'][twice].iloc[0]} has two rows that differ"
        raise InputError(path, cause, "Keep one row for each curve, or name each row's `reviewer`")
    return distinct, [
        *rows_left_out(path, "no curve_id or no label", len(marks) - len(labelled)),
        *rows_left_out(path, "repeats an earlier row", len(labelled) - len(distinct)),
    ]


def _chances(table: pd.DataFrame, path: Path) -> pd.Series:
    if "offer_chance" not in table:
        return pd.Series(np.nan, table.index)
    chance = values.numbers(table["offer_chance"], path)
    if len(wrong := chance[(chance <= 0) | (chance > 1)]):
        cause = f"a row's `offer_chance` is {wrong.iloc[0]:g}"
        raise InputError(path, cause, "Give a chance above 0 and up to 1, or leave it empty")
    return chance
