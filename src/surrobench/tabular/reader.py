"""The one reader of users' tables: CSV, TSV, columns of spaces and xlsx."""

import re
from pathlib import Path
from statistics import median_low, mode

import numpy as np
import pandas as pd

from surrobench.core.errors import InputError
from surrobench.tabular.cells import SAMPLE, Row, text_rows, workbook_rows
from surrobench.tabular.numbers import is_number, is_word, typed

MAX_BYTES = 200_000_000
_WORKBOOKS = (".xlsx", ".xlsm")


def read_table(path: str | Path) -> pd.DataFrame:
    """The table in a file, indexed by the file's line numbers.

    Columns have the header's names, or else `1`, `2`, ... Titles above the header, units below
    it, comments and empty rows are passed over. An empty cell is NaN.
    `runs.xlsx#March` names a sheet.
    """
    book, _, sheet = str(path).rpartition("#")
    named = book.lower().endswith(_WORKBOOKS)
    file = Path(book if named else path)
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"larger than {MAX_BYTES // 10**6} MB; keep the rows you need")
        if file.suffix.lower() in _WORKBOOKS:
            return _frame(workbook_rows(file, sheet if named else None), spaced=False)
        return _frame(*text_rows(file))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _named(row: Row) -> int:
    """How many columns it would name. A saved frame leaves the corner above its index empty."""
    return _filled(row) + (not row.cells[0])


def _header(rows: list[Row], spaced: bool) -> Row | None:
    """The row with the most names above the first row of plain data, unless it is a mere title."""
    data = [row for row in rows if not row.comment][:SAMPLE] or rows
    body = data[len(data) // 2 :]
    filled = median_low(map(_filled, body))
    numeric = {j for row in body for j, cell in enumerate(row.cells) if is_number(cell)}
    numeric = {j for j in numeric if 2 * sum(_word_at(row, j) for row in body) < len(body)}
    plain = (
        row
        for row in data
        if 2 * _filled(row) > filled
        and any(map(is_number, row.cells))
        and not any(_word_at(row, j) for j in numeric)
    )
    first = next(plain, None)
    above = [
        row
        for row in rows[:SAMPLE]
        if (first is None or row.line < first.line)
        and (_filled(row) == filled if spaced or row.comment else 2 * _named(row) > filled)
    ]
    if above := [row for row in above if not _is_spoilt(row)]:
        return max(above, key=lambda r: (not r.comment, len(set(filter(is_word, r.cells)))))
    if first and filled > 2:  # a frame saved without names has its columns' numbers for a header
        counts = [[str(start + j) for j in range(_filled(first))] for start in (0, 1)]
        whole = all(cell.lstrip("-").isdigit() for row in body for cell in row.cells if cell)
        if list(filter(None, first.cells)) in counts and not whole:
            return first
    return None


def _is_spoilt(row: Row) -> bool:
    """Whether it is data with one stray word. Numbers in a header, such as times, increase."""
    values = [float(cell) for cell in row.cells if re.fullmatch(r"-?\d+(\.\d*)?", cell)]
    return sum(map(is_word, row.cells)) == 1 and values != sorted(values)


def _word_at(row: Row, j: int) -> bool:
    return j < len(row.cells) and is_word(row.cells[j])


def _holds_units(row: Row, below: Row) -> bool:
    """Whether a row has no number, but some text above each of two or more."""
    above = [a for a, b in zip(row.cells, below.cells, strict=False) if a and is_number(b)]
    return len(above) > 1 and not any(map(is_number, row.cells))


def _frame(rows: list[Row], spaced: bool) -> pd.DataFrame:
    if not rows:
        raise InputError("the file is empty")
    header = _header(rows, spaced)
    rows = [row for row in rows if not row.comment]
    if header:
        names = header.cells
        rows = [row for row in rows if row.line > header.line and row.cells != names]
        rows = rows[1:] if len(rows) > 1 and _holds_units(rows[0], rows[1]) else rows
    else:
        start = next((i for i, row in enumerate(rows) if any(map(is_number, row.cells))), 0)
        rows = rows[start:]
        names = [""] * mode([len(row.cells) for row in rows] or [0])
    for row in rows:
        if any(row.cells[len(names) :]) or (spaced and len(row.cells) < len(names)):
            fix = "write NaN for a missing value" if spaced else "quote a cell that holds a comma"
            raise InputError(f"row {row.line} has {len(row.cells)} cells, not {len(names)}; {fix}")
    columns = [[r.cells[j] if j < len(r.cells) else "" for r in rows] for j in range(len(names))]
    kept = [(name, cells) for name, cells in zip(names, columns, strict=True) if name or any(cells)]
    if not kept:
        raise InputError("the file holds only comments")
    frame = typed(
        [name or str(j) for j, (name, _) in enumerate(kept, 1)],
        [cells for _, cells in kept],
        [row.line for row in rows],
    )
    if _ends_in_totals(frame):
        raise InputError(f"row {frame.index[-1]} holds the totals of the rows above; delete it")
    return frame


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Whether the last row's numbers are all sums, to four digits: it would pass for a run."""
    if len(frame) < 5:  # 1, 2, 3 is no sum
        return False
    values = frame.select_dtypes("number").to_numpy(dtype=float)
    values = values[:, np.isfinite(values[-1]) & ~np.isinf(values).any(axis=0)]
    sums = np.nansum(values[:-1], axis=0)
    several = np.count_nonzero(np.nan_to_num(values[:-1]), axis=0) > 2  # not one factor at a time
    if np.count_nonzero(sums[several]) < 2:
        return False
    return np.allclose(values[-1], sums, rtol=5e-4, atol=0)
