"""The layout of LaTeX tables that fit the page. `latex.js` does the same for the site.

If a table is too wide, three things are tried in order. Its heads are broken into several lines.
Columns with one value move into the caption. Then it is split into parts, each of which repeats the
columns that identify the rows.

Widths are measured in the width of a digit, and heights in lines.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from flarebook.io.export import latex_text
from flarebook.io.export.latex_text import cell, escaped, width

# The widths of a journal's column, and of a page of the class `article` in normal and small type.
_COLUMN, _PAGE, _SMALL_PAGE = 47, 64, 84
_BETWEEN_COLUMNS = 1.6
_WIDEST_CELL, _LONGEST_WORD, _MOST_KEYS = 38, 16, 3
# Long tables are split here: LaTeX cuts a table off at the foot of a page, and longtable does not
# work in two columns.
_LINES_ON_A_PAGE, _LINES_OF_A_HEAD = 40, 4
# Wrapped text fills about this share of each line.
_FILLED = 0.75
_EMPTY = ("", "–", latex_text.MISSING)
_SMALL = r"\ifdim\linewidth<465pt\scriptsize\else\small\fi"
_SPACING = r"\setlength{\tabcolsep}{0.4em}\renewcommand{\arraystretch}{1.1}"
_CONTINUED = r"\addtocounter{table}{-1}\caption{Continued.}"
FOR_SCRIPTS = latex_text.RULES | {
    **{"column": _COLUMN, "page": _PAGE, "smallPage": _SMALL_PAGE, "between": _BETWEEN_COLUMNS},
    **{"widestCell": _WIDEST_CELL, "longestWord": _LONGEST_WORD, "mostKeys": _MOST_KEYS},
    **{"linesOnAPage": _LINES_ON_A_PAGE, "linesOfAHead": _LINES_OF_A_HEAD, "filled": _FILLED},
    **{"empty": _EMPTY, "small": _SMALL, "spacing": _SPACING, "continued": _CONTINUED},
}
"""The pages save their tables by the same rules."""


@dataclass(frozen=True)
class Printed:
    """One column of a table, as text."""

    head: tuple[str, ...]
    """The lines of its head."""
    unit: str
    cells: Sequence[str]
    is_number: bool

    @cached_property
    def body_width(self) -> float:
        return min(max(map(width, [f"({self.unit})", *self.cells])), _WIDEST_CELL)

    @property
    def width(self) -> float:
        return max(self.body_width, *(min(width(line), _WIDEST_CELL) for line in self.head))


def laid_out(columns: Sequence[Printed], caption: str) -> str:
    """The LaTeX source of the table."""
    count, note = len(columns[0].cells) if columns else 0, ""
    if _width(columns) > _PAGE:
        columns = [_with_narrow_head(column) for column in columns]
    if _width(columns) > _SMALL_PAGE and count:
        columns, note = _without_constants(columns)
    caption = f"{caption} {note}".strip()
    parts = _parts(columns)
    widest = max(map(_width, parts))
    kind = "table*" if widest > _COLUMN else "table"
    style = [r"\centering", *[_SMALL] * (widest > _PAGE), _SPACING]
    room = _LINES_ON_A_PAGE - min(_lines(caption, _PAGE), _LINES_ON_A_PAGE // 2)
    lines, left = [rf"\begin{{{kind}}}", rf"\caption{{{escaped(caption)}}}", *style], room
    for number, (part, rows, height) in enumerate(_pieces(parts, count, room)):
        opening = _opening(part)
        if number:
            between = [r"\par\medskip"]
            if height > left:
                between = [rf"\end{{{kind}}}\clearpage\begin{{{kind}}}", _CONTINUED, *style]
                left = room
            # astropy's LaTeX reader skips a line that begins with \hline, so it reads only the
            # rows.
            opening = [" ".join([r"\hline\end{tabular}", *between, *opening])]
        left -= height
        lines += [*opening, *(_row([_boxed(each.cells[row]) for each in part]) for row in rows)]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", rf"\end{{{kind}}}", ""])


def _width(columns: Sequence[Printed]) -> float:
    return sum(column.width + _BETWEEN_COLUMNS for column in columns)


def _lines(text: str, room: float = _WIDEST_CELL) -> int:
    return 1 if width(text) <= room else math.ceil(width(text) / room / _FILLED)


def _with_narrow_head(column: Printed) -> Printed:
    first, *words = " ".join(column.head).split(" ")
    lines, room = [first], max(column.body_width, *map(width, [first, *words]))
    for word in words:
        joined = f"{lines[-1]} {word}"
        lines[-1:] = [joined] if width(joined) <= room else [lines[-1], word]
    return replace(column, head=tuple(lines))


def _without_constants(columns: Sequence[Printed]) -> tuple[list[Printed], str]:
    """Empty columns are left out, and those with one value in several rows become a sentence."""
    filled = [each for each in columns if any(text not in _EMPTY for text in each.cells)]
    varying = [each for each in filled if len(set(each.cells)) > 1]
    if not varying:
        return filled or list(columns), ""
    facts = [
        f"{' '.join(each.head)}: {each.cells[0]} {each.unit}".strip()
        for each in filled
        if len(set(each.cells)) == 1
    ]
    return varying, f"These are the same in every row. {'. '.join(facts)}." if facts else ""


def _parts(columns: Sequence[Printed]) -> list[list[Printed]]:
    """Split the columns into parts that fit the page. Each begins with the identifying columns."""
    keys = list(columns[:1])
    for column in columns[1:_MOST_KEYS]:
        are_named = len(set(zip(*(key.cells for key in keys), strict=True))) == len(column.cells)
        if are_named or _width([*keys, column]) > _SMALL_PAGE / 2:
            break
        keys.append(column)
    parts = [keys.copy()]
    for column in columns[len(keys) :]:
        if _width([*parts[-1], column]) > _SMALL_PAGE:
            parts.append(keys.copy())
        parts[-1].append(column)
    return parts


def _pieces(
    parts: list[list[Printed]], count: int, room: int
) -> Iterator[tuple[list[Printed], range, int]]:
    """Split each part into runs of rows that fit on a page. Yields the part, the rows and the
    height."""
    for part in parts:
        head = _LINES_OF_A_HEAD + max((len(column.head) for column in part), default=1) - 1
        first, height = 0, head
        for row in range(count):
            own = max(_lines(column.cells[row]) for column in part)
            if height + own > room and row > first:
                yield part, range(first, row), height
                first, height = row, head
            height += own
        yield part, range(first, count), height


def _opening(part: Sequence[Printed]) -> list[str]:
    sides = ["r" if column.is_number else "l" for column in part]
    heads = [_head(column.head, side) for column, side in zip(part, sides, strict=True)]
    units = [f"({escaped(column.unit)})" if column.unit else "" for column in part]
    # astropy's reader also skips a line that begins with \vspace.
    unit_row = [r"\vspace{1pt}" + _row(units)] * any(units)
    begin = rf"\begin{{tabular}}{{{''.join(sides) or 'l'}}}"
    return [begin, r"\hline\hline", _row(heads), *unit_row, r"\hline"]


def _head(lines: tuple[str, ...], side: str) -> str:
    if len(lines) == 1:
        return _boxed(lines[0])
    stacked = r"\\".join(rf"\strut {_boxed(line)}" for line in lines)
    return rf"\shortstack[{side}]{{{stacked}}}"


def _boxed(text: str) -> str:
    """A cell. Long text is wrapped in a box, and a long word may be broken."""
    if width(text) <= _WIDEST_CELL:
        return cell(text)
    words = (
        r"\allowbreak{}".join(
            escaped(word[start : start + _LONGEST_WORD])
            for start in range(0, len(word), _LONGEST_WORD)
        )
        for word in text.split()
    )
    return rf"\parbox[t]{{{_WIDEST_CELL // 2}em}}{{\raggedright {' '.join(words)}\strut}}"


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
