"""Write users' text so that it stays text: in a spreadsheet and in a file name."""

import re
from typing import Any

import pandas as pd

from surrobench.core.hashing import digest


def _inert(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{cell}"
    return cell


def to_csv(frame: pd.DataFrame) -> str:
    safe = frame.copy()
    for j, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(j, safe.iloc[:, j].map(_inert))
    return safe.to_csv(index=False, header=list(map(_inert, safe.columns)), lineterminator="\n")


def file_name(text: str) -> str:
    """A plain file name, different for different texts even where letter case is ignored."""
    plain = re.sub(r"[^a-z0-9+_]+", "-", text.lower()).strip("-")[:80]
    return plain if plain == text and plain else f"{plain}-{digest(text)[:6]}".lstrip("-")
