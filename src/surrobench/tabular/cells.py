"""Split a text file or a workbook into rows of cells."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

from surrobench.core.errors import InputError
from surrobench.tabular.numbers import is_number

MAX_CELLS = 10_000_000
SAMPLE = 100  # rows from which a table's layout is judged
_SPACES = " "
_COMMENT = re.compile(r"#(?:\s+(?!of )|$)")  # but "# of ribs" is a column's name


class Row(NamedTuple):
    line: int
    cells: list[str]
    comment: bool = False  # never data, but numpy writes its header so


def _clean(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running it."""
    cell = unicodedata.normalize("NFC", cell).strip()
    return cell[1:].strip() if cell[:1] == "'" and cell[1:2] in tuple("=+-@\t\r\n") else cell


def _collect(rows: Iterable[Row]) -> list[Row]:
    kept, count = [], 0
    for row in rows:
        if (count := count + len(row.cells)) > MAX_CELLS:
            raise InputError(f"more than {MAX_CELLS:,} cells; keep the rows and columns you need")
        if any(row.cells):
            kept.append(row)
    return kept


def _split(text: str, separator: str) -> Iterator[Row]:
    if separator == _SPACES:
        for line, content in enumerate(io.StringIO(text), 1):
            comment = content.lstrip().startswith("#")
            words = re.findall(r'"([^"]*)"|([^ \t\n]+)', content.lstrip("# " if comment else ""))
            yield Row(line, [_clean(quoted or bare) for quoted, bare in words], comment)
        return
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and text.count('"') % 2:
                raise csv.Error("a quotation mark is never closed")
            if marker := cells and _COMMENT.match(cells[0]):
                cells[0] = cells[0][marker.end() :]
            yield Row(line, list(map(_clean, cells)), bool(marker))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"row {line}: {error}; check its quotation marks") from None


def _separator(text: str) -> str:
    """Of the separators that split most rows, the one that leaves the most numbers whole."""
    lines = list(islice((s for s in io.StringIO(text) if s.strip(" \t\n,;")), SAMPLE))
    lines = [line for line in lines if line[0] != "#"] or lines
    lines = lines[len(lines) // 2 :]  # below any title

    def numbers(mark: str) -> int:
        return sum(is_number(cell.strip(' "\n')) for line in lines for cell in line.split(mark))

    found = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) >= len(lines)]
    words = [line.split() for line in lines]
    spaced = 2 * sum(len(each) > 1 for each in words) > len(lines)
    if spaced and found == [","] and all(is_number(w) for ws in words for w in ws if "," in w):
        return _SPACES  # with decimal commas
    return max(found, key=numbers, default=_SPACES if spaced else ",")


def text_rows(path: Path) -> tuple[list[Row], bool]:
    """The rows that are not empty, and whether spaces separate their cells."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save it as 'CSV UTF-8' or as .xlsx") from None
    separator = _separator(text)
    return _collect(_split(text, separator)), separator == _SPACES


def workbook_rows(path: Path, sheet: str | None) -> list[Row]:
    """The rows of the named sheet, or else of the only one that holds a table of numbers."""
    from openpyxl import load_workbook

    sheets = {}
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which we ignore
            for each in load_workbook(file, read_only=True, data_only=True).worksheets:
                if each.title == sheet or (sheet is None and each.sheet_state == "visible"):
                    each.reset_dimensions()  # some programs state them wrongly
                    sheets[each.title] = _collect(
                        Row(line, ["" if cell is None else _clean(str(cell)) for cell in cells])
                        for line, cells in enumerate(each.iter_rows(values_only=True), 1)
                    )
    except (BadZipFile, KeyError, SyntaxError):
        raise InputError("not a readable workbook; save it again as .xlsx or as CSV") from None
    for rows in sheets.values():  # a row stops at its last cell, and the header need not be longest
        width = max((len(row.cells) for row in rows), default=0)
        for row in rows:
            row.cells.extend([""] * (width - len(row.cells)))
    if sheet is not None and not sheets:
        raise InputError(f"there is no sheet {sheet!r}")
    tables = [
        title
        for title, rows in sheets.items()
        if sum(sum(map(is_number, row.cells)) > 1 for row in rows[:SAMPLE]) > 1
    ]
    if len(tables) > 1:
        raise InputError(
            f"sheets {tables[0]!r} and {tables[1]!r} both hold a table; "
            f"name one, as in '{path.name}#{tables[0]}'"
        )
    return sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])
