"""A table for a manuscript. Only one longer than a page needs a package."""

import io
import re
import unicodedata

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
# LaTeX cuts a floating table off at the foot of its page.
_ROWS_ON_A_PAGE = 45
_LONG_NOTE = r"% Needs \usepackage{longtable}."
_COLUMNS_IN_A_COLUMN = 4
FOR_SCRIPTS = {
    "escapes": _ESCAPES,
    "rowsOnAPage": _ROWS_ON_A_PAGE,
    "longNote": _LONG_NOTE,
    "columnsInAColumn": _COLUMNS_IN_A_COLUMN,
}
"""The pages save their tables by the same rules."""


def escaped(text: str) -> str:
    """Neighbouring symbols join into one formula, and neighbouring powers into one power."""
    return text.translate(_TRANSLATION).replace("$$", "").replace("}^{", "")


def to_latex(export: Export) -> bytes:
    rows = rounded(export, PRINTED).rows
    table = Table({escaped(name): [_cell(value) for value in rows[name].tolist()] for name in rows})
    layout = {
        "col_align": "".join("l" if is_text(rows[name]) else "r" for name in rows),
        "header_start": r"\hline\hline",
        "header_end": r"\hline",
        "data_end": r"\hline",
        "units": {
            escaped(column.name): f"({escaped(unit_text(column.unit))})"
            for column in export.columns
            if column.unit
        },
    }
    text = io.StringIO()
    text.writelines(f"% {column.name}: {_one_line(column.meaning)}\n" for column in export.columns)
    caption = escaped(export.summary)
    if len(rows) <= _ROWS_ON_A_PAGE:
        kind = "table*" if rows.shape[1] > _COLUMNS_IN_A_COLUMN else "table"
        floating = {"tabletype": kind, "caption": caption, "preamble": r"\centering"}
        table.write(text, format="ascii.latex", latexdict=layout | floating)
        return text.getvalue().encode()
    head = {
        "header_start": rf"\caption{{{caption}}} \\ \hline\hline",
        "header_end": r"\hline\endhead",
    }
    table.write(text, format="ascii.latex", latexdict=layout | head | {"tabletype": None})
    return f"{_LONG_NOTE}\n{text.getvalue().replace('{tabular}', '{longtable}')}".encode()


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
