"""Tables of delimited text, as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from flarebook.io import units, values
from flarebook.io.tables.content import decode, opened
from flarebook.io.tables.table import Table, Wanted, plain_name
from flarebook.run.batch_sizes import batch_sizes
from flarebook.run.errors import InputError

_SEPARATORS = ",;\t| "
_HEAD_LINES = 500
_UNIT = r"\([^()]*(?:\([^()]*\)[^()]*)*\)|\[[^][]*\]"
_NUMBER = r"[-+]?[.,\d]*\d(?:[eE][-+]?\d+)?"
_NOT_A_NAME = r"(?:[-+.]*\d[-+.,:/_ \deET]*)?|(?i:nan)"
# `#12` could be an id, so a comment begins with a # that no letter or digit follows. Three
# backticks are the fence around a table that was copied from Markdown.
_COMMENT_LINE = re.compile(r"\n(?:#(?!\w)|```)[^\r\n]*")
_RULE_LINE = re.compile(r"[-=:+|,;\s]*(?:---|===)[-=:+|,;\s]*")
_ID_NAME = re.compile(r"(?:.*_)?(?:id|name|source|target|object)")


@dataclass(frozen=True)
class _Layout:
    separator: str
    headers: list[str]
    """Empty texts, if the table has no header."""
    units: list[str]
    skipped_lines: int


def text_blocks(path: Path) -> Iterator[str]:
    """A file's text in blocks of whole rows, so that a large one need not be held."""
    size = batch_sizes().text_bytes
    with opened(path) as file:
        while block := file.read(size):
            if b"\0" in block[:4]:  # UTF-16, whose lines do not end at a byte
                block += file.read()
            block += file.readline()
            if block.count(b'"') % 2:  # it may end inside a quoted cell
                for line in file:
                    block += line
                    if line.count(b'"') % 2 or len(block) > size + 2**16:
                        break
            yield decode(block)


def text_tables(
    blocks: Iterable[str],
    wanted: Wanted,
    source: Path,
    *,
    separators: str = _SEPARATORS,
    as_text: bool = False,
) -> Iterator[Table]:
    """A table of named columns for each block, numeric where a whole column is."""
    blocks = iter(blocks)
    first = next(blocks, "")
    head = io.StringIO(first[: 2**20], newline="").readlines()[:_HEAD_LINES]
    if first[:1000].count("\0") > 1:
        raise ValueError("it is neither text nor a known kind of binary table")
    layout = _layout([line.rstrip("\r\n") for line in head], wanted, separators)
    rows_before = 0
    for block in chain([first[sum(map(len, head[: layout.skipped_lines])) :]], blocks):
        table = _table(block, layout, source, rows_before).named(wanted)
        rows_before += len(table)
        yield table if as_text else _with_numbers(table, wanted, layout.separator)


def _layout(lines: list[str], wanted: Wanted, separators: str) -> _Layout:
    """Find the separator, the header, and the row of units if there is one."""
    filled = {number: line for number, line in enumerate(lines) if line.strip(' \t,;|"#')}
    if not filled:
        raise ValueError("it is empty")
    found = {separator: _find_header(filled, separator, wanted) for separator in separators}
    best = max(score for score, _ in found.values())
    separator = _sniff(filled, [mark for mark, (score, _) in found.items() if score == best])
    start = found[separator][1]
    headers = _split(lines[start], separator)
    if all(re.fullmatch(_NOT_A_NAME, header) for header in headers):
        return _Layout(separator, [""] * len(headers), [], start)
    after = [*lines[start + 1 : start + 3], "", ""]
    cells = _split(after[0], separator)
    if _RULE_LINE.fullmatch(after[0]):
        return _Layout(separator, headers, [], start + 2)
    if _RULE_LINE.fullmatch(after[1]):  # as VizieR writes its units
        if not any(re.fullmatch(_NUMBER, cell) for cell in cells):
            return _Layout(separator, headers, cells, start + 3)
    elif len(cells) == len(headers) and _are_units(cells, _split(after[1], separator)):
        return _Layout(separator, headers, [cell.strip("()[]") for cell in cells], start + 2)
    return _Layout(separator, headers, [], start + 1)


def _find_header(
    lines: dict[int, str], separator: str, wanted: Wanted
) -> tuple[tuple[int, bool], int]:
    """A score for this separator, and the number of the header's line.

    The header is the line that names the most wanted columns, or else the table's first full row.
    """
    if separator != "," and not any(separator in line for line in lines.values()):
        return (-1, False), 0
    fields = {number: _split(line, separator) for number, line in lines.items()}
    rows = [number for number, line in lines.items() if not line.startswith("#")]
    widths = Counter(len(fields[number]) for number in rows[-50:])
    width = max(widths, key=widths.__getitem__, default=0)
    scores = {}
    for number, cells in fields.items():
        is_row = not lines[number].startswith("#")
        fits = len(cells) == width or (is_row and len(cells) == width - 1 and width > 3)
        # A spreadsheet pads a title with empty cells to the width of the table.
        is_full = sum(map(bool, cells)) > max(1, len(cells) // 2)
        named = wanted.count_in(cell for cell in cells if not cell[:1].isdigit())
        if named == 1 and not is_row and any(re.fullmatch(_NUMBER, cell) for cell in cells):
            named = 0  # a remark that happens to hold a column's name
        scores[number] = (named * (fits or (named > 1 and is_row)), fits and is_full and is_row)
    best = max(scores, key=scores.__getitem__)
    return scores[best], best


def _sniff(lines: dict[int, str], candidates: list[str]) -> str:
    """CleverCSV's choice among separators that fit the wanted columns equally well."""
    if len(candidates) == 1:
        return candidates[0]
    from clevercsv import Detector  # slow to import

    rows = [re.sub(" +", " ", line).strip(" ") for line in lines.values() if line[0] != "#"]
    sample = "\n".join(row[:2000] for row in rows[:10] + rows[10:][-20:])
    dialect = Detector().detect(sample, delimiters=candidates) if sample else None
    return dialect.delimiter if dialect and dialect.delimiter in candidates else candidates[0]


def _split(line: str, separator: str) -> list[str]:
    line = line.lstrip("#")
    if separator == " ":
        line = " ".join(line.split())
        if "(" in line or "[" in line:  # a unit stays with its name
            line = re.sub(rf" ?({_UNIT})", lambda unit: unit[1].replace(" ", "\u00a0"), line)
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [field.replace("\u00a0", " ").strip() for field in fields]


def _are_units(cells: list[str], next_cells: list[str]) -> bool:
    """Whether a row holds units: words above what are numbers in the next row."""
    above = [
        cell.strip("()[]")
        for cell, below in zip(cells, next_cells, strict=False)
        if re.fullmatch(_NUMBER, below)
    ]
    words = [cell for cell in above if cell.lower() not in values.MISSING and cell]
    if not words or any(re.fullmatch(_NOT_A_NAME, cell) for cell in words):
        return False
    has_data = any(re.fullmatch(r"[-+.]*\d[-+.,:/ \deET]*", cell) for cell in cells)
    return not has_data and any(units.parse(word) is not None for word in words)


def _table(block: str, layout: _Layout, source: Path, rows_before: int) -> Table:
    headers = layout.headers
    cells = _cells(_without_comments("\n" + block, layout), layout)
    cells = cells.apply(values.clean_text).dropna(how="all")
    # Files that were joined end to end repeat their header.
    if len(alike := cells[cells[len(headers) - 1] == headers[-1]]):
        is_header = (alike.iloc[:, : len(headers)].fillna("") == headers).all(axis=1)
        cells = cells.drop(alike.index[is_header])
    cells = cells.reset_index(drop=True)
    stated = [*layout.units, *[""] * (len(headers) + 1)]
    if cells.shape[1] > len(headers) and (is_wide := cells.iloc[:, -1].notna()).any():
        if not (cells[0].str.fullmatch(r"[\d.]+").all() and cells[0].is_unique) or (
            is_wide.mean() <= 0.5
        ):
            row = rows_before + is_wide.argmax() + 1
            cause = f"row {row} has more cells than the {len(headers)} of the header"
            cure = "Name every column, and quote text that holds the separator"
            raise InputError(source, cause, cure)
        headers, stated = ["", *headers], ["", *stated]  # R does not name its row numbers
    table = Table(source)
    for number, header in enumerate(headers):
        if header or cells[number].notna().any():
            column = values.unguard_formulas(cells[number])
            table.add(header or f"col{number + 1}", column, stated[number])
    return table


def _without_comments(block: str, layout: _Layout) -> str:
    """Remove the comment lines.

    A line such as `# 13,250,0.1` is kept as a row if its first cell is an id that no other row has.
    """
    has_ids = layout.separator != " " and _ID_NAME.fullmatch(plain_name(layout.headers[0]))

    def kept(line: re.Match[str]) -> str:
        cells = _split(line[0][1:], layout.separator)
        is_row = len(cells) == len(layout.headers) > 1 and cells[0] != ""
        is_row = is_row and any(re.fullmatch(_NUMBER, cell) for cell in cells[1:])
        if is_row and cells[0] not in is_commented_out:
            is_commented_out[cells[0]] = f"\n{cells[0]}{layout.separator}" in block
        return line[0] if is_row and not is_commented_out[cells[0]] else ""

    is_commented_out: dict[str, bool] = {}
    if "#" not in block and "`" not in block:
        return block
    return _COMMENT_LINE.sub(kept if has_ids else "", block)


def _cells(block: str, layout: _Layout) -> pd.DataFrame:
    """Every cell as text, in columns numbered from 0."""
    width, separator = len(layout.headers), layout.separator
    if separator != " " and ' "' not in block:
        names = list(map(str, range(width)))
        try:  # Arrow is ten times faster, but takes only rows of one width
            cells = pyarrow.csv.read_csv(
                pa.BufferReader(block.encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
            return cells.to_pandas(use_threads=False).set_axis(range(width), axis=1)
        except pa.ArrowInvalid:
            pass
    # pandas takes the width from the first row. So a dummy row is put first, with a spare column.
    return pd.read_csv(
        io.StringIO(separator.join("x" * (width + 1)) + block),
        sep=r"\s+" if separator == " " else separator,
        dtype="str",
        keep_default_na=False,
        skipinitialspace=True,
        header=None,
    )[1:]


def _with_numbers(table: Table, wanted: Wanted, separator: str) -> Table:
    """Convert each column whose cells are all numbers."""
    names = [name for name in table.columns if name not in wanted.text]
    step = len(table) // 1000 + 1
    samples = {name: table.series(name)[::step] for name in names}
    mark = _decimal_mark(samples, wanted, separator, table.source)
    for name in names:
        # In a comma-separated file a point is always decimal, even if quoted cells have commas.
        is_pointed = mark == "," == separator and samples[name].str.contains(r"\.").any()
        table.columns[name] = values.numbers_if_all(table.series(name), "." if is_pointed else mark)
    return table


def _decimal_mark(
    samples: dict[str, pd.Series], wanted: Wanted, separator: str, source: Path | str
) -> str | None:
    """The decimal mark of the whole file, since a single column may not show it."""
    if not samples:
        return None
    cells = pd.concat(samples.values(), ignore_index=True)
    if not cells.str.contains(",", regex=False).any():
        return "."
    mark = values.decimal_mark(cells)
    used = [column for name, column in samples.items() if name in {*wanted.known, *wanted.theirs}]
    if not used or len(used) == len(samples):
        return mark
    cells = pd.concat(used, ignore_index=True)
    if own := values.decimal_mark(cells):
        return own
    # An unused column may hold lists such as 3,4. That does not prove that 22.296 means 22296.
    if mark == "," != separator and (in_doubt := cells.str.fullmatch(values.grouped("."))).any():
        cause = f"the point in {cells[in_doubt].iloc[0]!r} could be decimal or not"
        raise InputError(source, cause, "Save numbers with a decimal point and no thousands mark")
    return mark
