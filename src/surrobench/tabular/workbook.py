"""Split a sheet of a workbook into rows of cells."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from surrobench.core.errors import InputError
from surrobench.tabular.cells import SAMPLE, Row, clean, collect
from surrobench.tabular.grammar import EITHER, is_number


def workbook_rows(path: Path, sheet: str | None) -> list[Row]:
    """The rows of the named sheet, or else of the only one that holds a table of numbers."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which we ignore
            sheets, valueless = {}, dict[str, set[str]]()
            for each in load_workbook(file, read_only=True, data_only=True).worksheets:
                if each.title == sheet or (sheet is None and each.sheet_state == "visible"):
                    sheets[each.title] = collect(
                        _rows(each, valueless.setdefault(each.title, set()))
                    )
            if not sheets:
                raise InputError(f"there is no sheet {sheet!r}" if sheet else "no sheet is visible")
            title = _title_of_table(sheets, path.name)
            if valueless[title]:
                _refuse_uncached(load_workbook(file, read_only=True)[title], valueless[title])
    except (BadZipFile, KeyError, SyntaxError):
        raise InputError("not a readable workbook; save it again as .xlsx or as CSV") from None
    width = max((len(row.cells) for row in sheets[title]), default=0)
    for row in sheets[title]:  # a row stops at its last cell, and the header need not be longest
        row.cells.extend([""] * (width - len(row.cells)))
    return sheets[title]


def _rows(sheet: Any, valueless: set[str]) -> Iterator[Row]:
    """Adds to `valueless` the cells that are stored with no value: formatted, or formulas."""
    sheet.reset_dimensions()  # some programs state them wrongly
    for line, cells in enumerate(sheet.iter_rows(), 1):
        stored = (cell for cell in cells if cell.value is None and hasattr(cell, "coordinate"))
        valueless.update(cell.coordinate for cell in stored if cell.data_type == "n")
        yield Row(line, [_text(cell.value) for cell in cells])


def _text(value: Any) -> str:
    if isinstance(value, float) and EITHER.fullmatch(str(value)):
        return f"{value}0"  # a true number: its point is no thousands mark
    return "" if value is None else clean(str(value))


def _title_of_table(sheets: dict[str, list[Row]], file_name: str) -> str:
    tables = [
        title
        for title, rows in sheets.items()
        if sum(sum(map(is_number, row.cells)) > 1 for row in rows[:SAMPLE]) > 1
    ]
    if len(tables) > 1:
        raise InputError(
            f"sheets {tables[0]!r} and {tables[1]!r} both hold a table; "
            f"name one, as in '{file_name}#{tables[0]}'"
        )
    return tables[0] if tables else max(sheets, key=lambda title: len(sheets[title]))


def _refuse_uncached(formulas: Any, valueless: set[str]) -> None:
    formulas.reset_dimensions()
    for cells in formulas.iter_rows():
        for cell in cells:
            if cell.data_type == "f" and cell.coordinate in valueless:
                raise InputError(
                    f"cell {cell.coordinate} holds a formula that was never calculated; "
                    "open the workbook in Excel or LibreOffice and save it"
                )
