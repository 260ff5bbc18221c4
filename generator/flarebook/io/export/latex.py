"""A table for a manuscript. It needs no package beyond LaTeX's own."""

import io
import re
import unicodedata
from collections.abc import Iterator
from typing import BinaryIO

import pandas as pd
from astropy.table import Table

from flarebook.io.export.rounding import PRINTED, rounded
from flarebook.io.export.table import Export, is_text
from flarebook.io.export.units import unit_text

_GREEK = {
    letter: "\\" + (name.title() if letter.isupper() else name)
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    if (name := unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"))
}
_POWERS = {
    raised: f"^{{{plain}}}" for raised, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+", strict=True)
}
_MATH = {
    **{"<": "<", ">": ">", "|": "|", "−": "-", "±": r"\pm", "×": r"\times", "÷": r"\div"},
    **{"≥": r"\geq", "≤": r"\leq", "≈": r"\approx", "√": r"\surd", "∞": r"\infty", "→": r"\to"},
    **{"°": r"^{\circ}", "′": r"^{\prime}", "″": r"^{\prime\prime}", "∇": r"\nabla", "µ": r"\mu"},
}
_ESCAPES = (
    {character: "\\" + character for character in "&%#_{}"}
    # Brackets and a star would be read as options of the \\ that ends the row before.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"$": r"\textdollar{}", "–": "--", "—": "---", "’": "'", "“": "``", "”": "''"}
    | {character: f"${code}$" for character, code in (_GREEK | _POWERS | _MATH).items()}
)
_TRANSLATION = str.maketrans(_ESCAPES)
# LaTeX cuts a table off at the foot of its page, and longtable fails in two columns.
_ROWS_ON_A_PAGE = 45
_COLUMNS_IN_A_COLUMN = 4
_CONTINUED = r"\addtocounter{table}{-1}\caption{Continued.}"
_CLOSING_LINES = 3
FOR_SCRIPTS = {
    "continued": _CONTINUED,
    "escapes": _ESCAPES,
    "rowsOnAPage": _ROWS_ON_A_PAGE,
    "columnsInAColumn": _COLUMNS_IN_A_COLUMN,
}
"""The pages save their tables by the same rules."""


def escaped(text: str) -> str:
    """Neighbouring symbols join into one formula, and neighbouring powers into one power."""
    return text.translate(_TRANSLATION).replace("$$", "").replace("}^{", "")


def write_latex(export: Export, file: BinaryIO) -> None:
    rows = rounded(export, PRINTED).rows
    table = Table({escaped(name): [_cell(value) for value in rows[name].tolist()] for name in rows})
    units = [f"({escaped(unit_text(one.unit))})" if one.unit else "" for one in export.columns]
    # astropy's reader passes over lines that begin with \vspace or \hline, and so finds only rows.
    unit_row = [rf"\vspace{{1pt}}{' & '.join(units)} \\"] if any(units) else []
    layout = {
        "tabletype": "table*" if rows.shape[1] > _COLUMNS_IN_A_COLUMN else "table",
        "caption": escaped(_one_line(export.summary)),
        "preamble": r"\centering",
        "col_align": "".join("l" if is_text(rows[name]) else "r" for name in rows),
        "header_start": r"\hline\hline",
        "header_end": [*unit_row, r"\hline"],
        "data_end": r"\hline",
    }
    text = io.StringIO()
    table.write(text, format="ascii.latex", latexdict=layout)
    meanings = [f"% {column.name}: {_one_line(column.meaning)}" for column in export.columns]
    lines = [*meanings, *_paged(text.getvalue().splitlines(), len(rows)), ""]
    file.write("\n".join(lines).encode())


def _paged(lines: list[str], count: int) -> Iterator[str]:
    """The lines of one table of `count` rows, as a table that is continued from page to page."""
    end = len(lines) - _CLOSING_LINES
    opening, rows, closing = lines[: end - count], lines[end - count : end], lines[end:]
    continued = [_CONTINUED if line.startswith(r"\caption") else line for line in opening]
    yield from opening
    for number, row in enumerate(rows):
        if number and number % _ROWS_ON_A_PAGE == 0:
            yield " ".join([*closing, r"\clearpage", *continued])
        yield row
    yield from closing


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _cell(value: object) -> str:
    if isinstance(value, str):
        return escaped(value)
    if pd.isna(value):
        return r"\ldots"
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = str(value).removesuffix(".0").replace("inf", r"\infty")
    text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", text)
    return text if re.fullmatch(r"[\d.]+", text) else f"${text}$"
