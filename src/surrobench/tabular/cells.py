"""Split a text file or a workbook into rows of cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from surrobench.core.errors import InputError
from surrobench.tabular.grammar import is_number

MAX_CELLS = 10_000_000
SAMPLE = 100  # rows from which a table's layout is judged
_SPACES = " "
_COMMENT = re.compile(r"#+(?:\s+(?!of )|$)")  # but "# of ribs" is a column's name
_PERCENT_COMMENT = re.compile(r"%+\s*")
_WORD = re.compile(r'"([^"]*)"|([^ \t\n]+)')
_BRACKETED_WORD = re.compile(r'"([^"]*)"|((?:\((?:[^()]|\([^()]*\))*\)|[^ \t\n])+)')
_OTHER_FORMATS = {
    ".mat": "a MATLAB file; in MATLAB, save the runs as CSV with writetable or writematrix",
    ".npy": "a NumPy array; save it as CSV with numpy.savetxt",
    ".npz": "a NumPy archive; save its table as CSV with numpy.savetxt",
    **dict.fromkeys((".xls", ".xlsb", ".ods"), "another kind of workbook; save it as .xlsx"),
    **dict.fromkeys((".h5", ".hdf5", ".parquet", ".pkl"), "a binary file; export it as CSV"),
}  # fmt: skip


class Row(NamedTuple):
    line: int
    cells: list[str]
    comment: bool = False  # never data, but numpy, COMSOL and OpenFOAM write their header so
    text: str = ""  # of the first lines: a header may be split otherwise than the data


def components(cell: str) -> list[str]:
    """The numbers of a vector such as (1 2 3), [1, 2] or ((1 2) (3 4)); none for other cells."""
    if cell[:1] + cell[-1:] not in ("()", "[]"):
        return []
    parts = re.findall(r"[^\s()\[\],;]+", cell)
    numeric = all(is_number(part) or part.lstrip("-") == "nan" for part in parts)
    return parts if len(parts) > 1 and numeric else []


def words(text: str) -> list[str]:
    """Split at spaces and tabs, but not within quotation marks or brackets."""
    found = (_BRACKETED_WORD if "(" in text else _WORD).findall(text)
    return [clean(quoted or bare) for quoted, bare in found]


def clean(cell: str) -> str:
    """Without padding, or the apostrophe that keeps a spreadsheet from running it."""
    cell = unicodedata.normalize("NFC", cell).strip()
    return cell[1:].strip() if cell[:1] == "'" and cell[1:2] in tuple("=+-@\t\r\n") else cell


def collect(rows: Iterable[Row]) -> list[Row]:
    kept, count = [], 0
    for row in rows:
        if (count := count + len(row.cells)) > MAX_CELLS:
            raise InputError(f"more than {MAX_CELLS:,} cells; keep the rows and columns you need")
        if any(row.cells) and not row.cells[0].startswith("```"):  # a code fence, pasted along
            kept.append(row)
    return kept


def split_rows(text: str, separator: str) -> Iterator[Row]:
    if separator == _SPACES:
        for line, content in enumerate(io.StringIO(text), 1):
            comment = content.lstrip().startswith(("#", "%"))
            content = content.lstrip("#% " if comment else "")
            yield Row(line, words(content), comment, content if line <= SAMPLE else "")
        return
    # A lone line that begins with % may be the header, with a name such as "% carbon".
    percent = len(list(islice(re.finditer(r"^%", text, re.MULTILINE), 2))) > 1
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and text.count('"') % 2:
                raise csv.Error("a quotation mark is never closed")
            marker = cells and _COMMENT.match(cells[0])
            if cells and not marker and (percent or len(cells) == 1):
                marker = _PERCENT_COMMENT.match(cells[0])
            if marker:
                cells[0] = cells[0][marker.end() :]
            whole = (
                separator.join(cells) if line <= SAMPLE and (marker or separator == "\t") else ""
            )
            yield Row(line, list(map(clean, cells)), bool(marker), whole)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"row {line}: {error}; check its quotation marks") from None


def _separator(text: str) -> str:
    """Of the separators that split most rows, the one that leaves the most numbers whole."""
    lines = list(islice((s for s in io.StringIO(text) if s.strip(" \t\n,;")), SAMPLE))
    lines = [line for line in lines if line.lstrip()[:1] not in "#%"] or lines
    lines = lines[len(lines) // 2 :]  # below any title

    def numbers(mark: str) -> int:
        return sum(is_number(cell.strip(' "\n')) for line in lines for cell in line.split(mark))

    found = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) >= len(lines)]
    split = [line.split() for line in lines]
    spaced = 2 * sum(len(each) > 1 for each in split) > len(lines)
    if spaced and found == [","] and all(is_number(w) for ws in split for w in ws if "," in w):
        return _SPACES  # with decimal commas
    if found == ["\t"] and 2 * sum(map(_has_spaced_numbers, lines)) > len(lines):
        return _SPACES
    return max(found, key=numbers, default=_SPACES if spaced else ",")


def _has_spaced_numbers(line: str) -> bool:
    """Whether spaces as well as tabs separate this line's numbers and vectors."""
    cells = (words(cell) for cell in line.split("\t") if not is_number(cell.strip()))
    return any(len(ws) > 1 and all(is_number(w) or components(w) for w in ws) for ws in cells)


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        other = _OTHER_FORMATS.get(path.suffix.lower())
        raise InputError(other or "not UTF-8 text; save it as 'CSV UTF-8' or as .xlsx")
    return text


def text_rows(path: Path) -> tuple[list[Row], bool]:
    """The rows that are not empty, and whether spaces separate their cells."""
    text = read_text(path)
    separator = _separator(text)
    return collect(split_rows(text, separator)), separator == _SPACES
