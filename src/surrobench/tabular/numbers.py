"""Read a table's cells as numbers, written with a decimal point or a decimal comma."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from surrobench.core.errors import InputError
from surrobench.tabular.grammar import EITHER, NUMBER, is_number, parse_number

MISSING = frozenset({"", "nan", "-nan", "nan(ind)", "-nan(ind)", "na", "n/a", "#n/a", "null", "-"})


def is_word(cell: str) -> bool:
    return cell.casefold() not in MISSING and not is_number(cell)


def _marked(cells: Sequence[str], mark: str) -> list[str]:
    """The cells that are numbers only if `mark` is the decimal mark."""
    return [cell for cell in cells if mark in cell and NUMBER[mark].fullmatch(cell)]


def _ungrouped(cells: Sequence[str]) -> Sequence[str]:
    """Beside 1,234.5 or 1,234,567, the cell 1,234 has a thousands mark. Take them all out."""
    for mark, other in (".,", ",."):
        if grouped := {cell for cell in cells if other in cell and NUMBER[mark].fullmatch(cell)}:
            grouped |= set(filter(EITHER.fullmatch, cells))
            return [cell.replace(other, "") if cell in grouped else cell for cell in cells]
    return cells


def _value(cell: str, mark: str) -> Any:
    if (value := parse_number(cell, mark)) is not None:
        return value
    return math.nan if cell.casefold() in MISSING else cell


def typed(names: Sequence[str], columns: Sequence[Sequence[str]], lines: list[int]) -> pd.DataFrame:
    """The frame of these cells. A word among numbers stays, for whoever uses the column to name."""
    columns = list(map(_ungrouped, columns))
    commas = [_marked(cells, ",") for cells in columns]
    decimal_commas = any(  # one stray 1,5 among decimal points says nothing of the other columns
        not all(map(EITHER.fullmatch, with_comma)) and len(with_comma) > len(_marked(cells, "."))
        for cells, with_comma in zip(columns, commas, strict=True)
    )
    series = []
    for name, cells, with_comma in zip(names, columns, commas, strict=True):
        with_point = _marked(cells, ".") if with_comma or decimal_commas else []
        mark = "," if len(with_comma) > len(with_point) else "."
        marked = with_comma if mark == "," else with_point
        if marked and (mark == ",") != decimal_commas and all(map(EITHER.fullmatch, marked)):
            cell = marked[0]
            raise InputError(
                f"row {lines[cells.index(cell)]}, column {name!r}: {cell!r} could have a decimal "
                "mark or a thousands mark; save it with decimal points and no thousands marks"
            )
        values = [_value(cell, mark) for cell in cells]
        words = sum(isinstance(value, str) for value in values)
        if words > sum(cell.casefold() not in MISSING for cell in cells) / 2:
            values = [cell or math.nan for cell in cells]  # text: "NA" and "007" are labels
        series.append(pd.Series(values, index=lines, name=name, dtype=None if cells else float))
    return pd.concat(series, axis=1)
