"""Find a frame's column by name, and read its cells as numbers or choices.

Errors name a row by the frame's index, which the table reader sets to the file's line numbers.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.errors import InputError, unknown
from surrobench.core.types import Array
from surrobench.tabular.grammar import is_number

LEFT_OUT = "Left out"  # how a note about lost rows begins


def _plain(name: object) -> str:
    return " ".join(str(name).split()).casefold()


def _plain_name(name: object) -> str:
    """Without the mark of a comment too, which a header may begin with."""
    return _plain(name).lstrip("#% ") or _plain(name)


def listed(rows: Sequence[Any], most: int = 5) -> str:
    return ", ".join(map(str, rows[:most])) + (", ..." if len(rows) > most else "")


def find_column(frame: pd.DataFrame, name: str, others: Iterable[str] = ()) -> Any | None:
    """The column called `name`: exactly, or else but for letter case and spacing.

    A column that is exactly one of `others` belongs to that name (`t` and `T` may both exist).
    """
    found = [column for column in frame.columns if str(column) == name] or [
        column
        for column in frame.columns
        if _plain_name(column) == _plain_name(name) and str(column) not in others
    ]
    if len(found) > 1:
        raise InputError(f"columns {found[0]!r} and {found[1]!r} could both be {name!r}")
    return found[0] if found else None


def need_column(frame: pd.DataFrame, name: str, others: Iterable[str] = ()) -> Any:
    if (column := find_column(frame, name, others)) is None:
        raise unknown("column", name, frame.columns)
    return column


def numbers(cells: pd.Series) -> Array:
    """A column as floats, NaN where empty; text is an error that names the cell."""
    values = pd.to_numeric(cells, errors="coerce")
    if (bad := (values.isna() & cells.notna()).to_numpy()).any():
        marked = is_number(str(cells[bad].iloc[0]))
        mixed = "is text with another decimal mark than its column's; type it as the others are"
        refuse_cells(cells, bad, mixed if marked else "is not a number")
    return values.to_numpy(dtype=float, na_value=math.nan, copy=True)


def refuse_cells(cells: pd.Series, bad: Array, reason: str) -> None:
    if bad.any():
        i = int(np.argmax(bad))
        cell = "an empty cell" if pd.isna(cells.iloc[i]) else repr(cells.tolist()[i])
        raise InputError(f"row {cells.index[i]}, column {cells.name!r}: {cell} {reason}")


def label_key(cell: Any) -> str:
    """What two spellings of one choice have in common."""
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return _plain(unicodedata.normalize("NFKC", text)).rstrip(".")


def match_choices(cells: pd.Series, choices: Sequence[Any]) -> Array:
    """The choice that each cell stands for, or None. A table holds the name "1.10" as 1.1."""
    spelt = defaultdict(list)
    for each in choices:
        spelt[label_key(each)].append(each)
    numeric = pd.to_numeric(pd.Series(choices, dtype=object), errors="coerce").to_numpy()
    exact, meant = {each: each for each in choices}, {}
    for cell in cells.dropna().unique().tolist():
        found = {exact[cell]} if cell in exact else set(spelt[label_key(cell)])
        if cell not in exact and not isinstance(cell, str):
            found |= {choices[j] for j in np.flatnonzero(numeric == cell).tolist()}
        if len(found) > 1:
            reason = f"could be more than one of {listed(choices, 12)}; rename those choices"
            refuse_cells(cells, (cells == cell).to_numpy(), reason)
        meant[cell] = found.pop() if found else None
    return np.array([meant.get(cell) for cell in cells], dtype=object)


def left_out_note(table: pd.DataFrame, rows: Array, why: str) -> str:
    where = listed(table.index[rows].tolist())
    return f"{LEFT_OUT} {rows.sum():,} of {len(table):,} rows {why} (row {where})."
