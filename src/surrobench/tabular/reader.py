"""The one reader of users' tables: CSV, TSV, columns of spaces, xlsx and results folders."""

import os
import re
from collections import Counter

import numpy as np
import pandas as pd

from surrobench.core.errors import InputError
from surrobench.tabular.cells import Row, components, text_rows
from surrobench.tabular.evaluations import read_evaluations
from surrobench.tabular.header import blocks
from surrobench.tabular.location import EVALUATIONS, WORKBOOKS, locate_table
from surrobench.tabular.numbers import is_word, typed
from surrobench.tabular.workbook import workbook_rows

MAX_BYTES = 200_000_000


def read_table(path: str | os.PathLike[str], shared_calls_once: bool = True) -> pd.DataFrame:
    """The table in a file or a results folder, indexed by the file's line numbers.

    Columns have the header's names, or else `1`, `2`, ... Titles above the header, units below
    it, comments and empty rows are passed over. An empty cell is NaN.
    `runs.xlsx#March` names a sheet, and `results/study#beam` a problem. A call that several runs
    of a study share is one row, unless `shared_calls_once` is false.
    """
    file, folder, part = locate_table(path)
    try:
        if folder and not file.exists():
            raise InputError(
                f"this folder has no {EVALUATIONS}; if it holds a study's results, "
                "`surrobench report` writes that file"
            )
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"larger than {MAX_BYTES // 10**6} MB; keep the rows you need")
        if folder:
            return read_evaluations(folder, part, shared_calls_once)
        if file.suffix.lower() in WORKBOOKS:
            return _frame(workbook_rows(file, part), spaced=False)
        return _frame(*text_rows(file))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _frame(rows: list[Row], spaced: bool) -> pd.DataFrame:
    if not rows:
        raise InputError("the file is empty")
    columns: dict[tuple[str, int], list[str]] = {}  # by name and occurrence, as names may repeat
    lines: list[int] = []
    for names, block in blocks(rows, spaced):
        _check_widths(block, len(names), spaced)
        seen: Counter[str] = Counter()
        for j, name in enumerate(names):
            seen[name] += 1
            cells = columns.setdefault((name, seen[name]), [""] * len(lines))
            cells += [row.cells[j] if j < len(row.cells) else "" for row in block]
        lines += [row.line for row in block]
        for cells in columns.values():
            cells += [""] * (len(lines) - len(cells))
    used = [(name, cells) for (name, _), cells in columns.items() if name or any(cells)]
    kept = [each for name, cells in used for each in _by_component(name, cells, spaced)]
    if not kept:
        raise InputError("the file holds only comments")
    names = [name or str(j) for j, (name, _) in enumerate(kept, 1)]
    frame = typed(names, [cells for _, cells in kept], lines)
    if _ends_in_totals(frame):
        raise InputError(f"row {frame.index[-1]} holds the totals of the rows above; delete it")
    return frame


def _check_widths(rows: list[Row], width: int, spaced: bool) -> None:
    for row in rows:
        if any(row.cells[width:]) or (spaced and len(row.cells) < width):
            fix = "write NaN for a missing value" if spaced else "quote a cell that holds a comma"
            raise InputError(f"row {row.line} has {len(row.cells)} cells, not {width}; {fix}")


def _by_component(name: str, cells: list[str], spaced: bool) -> list[tuple[str, list[str]]]:
    """A column for each component if the cells are vectors of one length, else the column itself.

    In a delimited file, vectors of whole numbers are labels, such as the ply angles (0 90 0).
    """
    first = next(filter(is_word, cells[:100]), "")
    if not (size := len(components(first))) or not (spaced or any("." in each for each in cells)):
        return [(name, cells)]
    vectors = [components(cell) if is_word(cell) else [cell] * size for cell in cells]
    if any(len(each) != size for each in vectors):
        return [(name, cells)]
    return list(
        zip(_component_names(name, size), map(list, zip(*vectors, strict=True)), strict=True)
    )


def _component_names(name: str, size: int) -> list[str]:
    """`U` gives U_x, U_y and U_z; `forces(pressure viscous)` gives forces_pressure_x and so on."""
    if not name:
        return [""] * size
    stems = [name]
    if found := re.fullmatch(r"([^()]*)\((\w+(?:[ ,]+\w+)+)\)", name):
        parts = [f"{found[1].strip()}_{part}".lstrip("_") for part in re.findall(r"\w+", found[2])]
        stems = stems if size % len(parts) else parts
    each = size // len(stems)
    suffixes = "xyz" if each == 3 else range(1, each + 1)
    return stems if each == 1 else [f"{stem}_{suffix}" for stem in stems for suffix in suffixes]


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
