"""Where a table lies. It imports no pandas, so that a finished study can hash the file at once."""

import os
from pathlib import Path
from typing import NamedTuple

EVALUATIONS = "evaluations.csv"
WORKBOOKS = (".xlsx", ".xlsm")


class TableLocation(NamedTuple):
    file: Path  # that holds the rows
    folder: Path | None  # if it is a results folder
    part: str | None  # a workbook's sheet, or a results folder's problem


def locate_table(path: str | os.PathLike[str]) -> TableLocation:
    """`runs.xlsx#March` names a sheet, and `results/study#beam` a problem. Any other # is text."""
    whole, _, part = os.fspath(path).rpartition("#")
    has_parts = whole.lower().endswith(WORKBOOKS) or (whole and Path(whole).is_dir())
    source, named = (
        (Path(whole), part) if has_parts and not Path(path).exists() else (Path(path), None)
    )
    if source.is_dir():
        return TableLocation(source / EVALUATIONS, source, named)
    return TableLocation(source, None, named)
