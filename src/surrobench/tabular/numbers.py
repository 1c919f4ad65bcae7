"""Read a table's cells as numbers, written with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from surrobench.core.errors import InputError

MISSING = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "null", "-"})


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    """Numbers with the decimal mark `mark`. `other` groups thousands only where that is certain:
    before a decimal mark, or twice."""
    lead = r"[1-9]\d{0,2}"
    grouped = rf"{lead}(?:[{other}]\d{{3}})+(?=[{mark}])|{lead}(?:[{other}]\d{{3}}){{2,}}"
    whole = rf"\d+|{grouped}|{lead}(?:\s\d{{3}})+"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+−]?(?:(?:{digits})(?:e[-+−]?\d+|d[-+]\d+)?|inf|infinity)", re.I)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    mark: str.maketrans({other: "", mark: ".", "−": "-", "d": "e", "D": "e"})
    for mark, other in (".,", ",.")
}
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: about one, or about a thousand?


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def is_word(cell: str) -> bool:
    return cell.casefold() not in MISSING and not is_number(cell)


def _marked(cells: Sequence[str], mark: str) -> list[str]:
    """The cells that are numbers only if `mark` is the decimal mark."""
    return [cell for cell in cells if mark in cell and _NUMBER[mark].fullmatch(cell)]


def _ungrouped(cells: Sequence[str]) -> Sequence[str]:
    """Beside 1,234.5 or 1,234,567, the cell 1,234 has a thousands mark. Take them all out."""
    for mark, other in (".,", ",."):
        if grouped := {cell for cell in cells if other in cell and _NUMBER[mark].fullmatch(cell)}:
            grouped |= set(filter(_EITHER.fullmatch, cells))
            return [cell.replace(other, "") if cell in grouped else cell for cell in cells]
    return cells


def _value(cell: str, mark: str) -> Any:
    if not _NUMBER[mark].fullmatch(cell):
        return math.nan if cell.casefold() in MISSING else cell
    plain = "".join(cell.translate(_PLAIN[mark]).split())
    return int(plain) if len(plain) < 19 and plain.lstrip("+-").isdigit() else float(plain)


def typed(names: Sequence[str], columns: Sequence[Sequence[str]], lines: list[int]) -> pd.DataFrame:
    """The frame of these cells. A word among numbers stays, for whoever uses the column to name."""
    columns = list(map(_ungrouped, columns))
    commas = [_marked(cells, ",") for cells in columns]
    continental = any(not _EITHER.fullmatch(cell) for cells in commas for cell in cells)
    series = []
    for name, cells, with_comma in zip(names, columns, commas, strict=True):
        with_point = _marked(cells, ".") if with_comma or continental else []
        mark = "," if len(with_comma) > len(with_point) else "."
        marked = with_comma if mark == "," else with_point
        if marked and (mark == ",") != continental and all(map(_EITHER.fullmatch, marked)):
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
