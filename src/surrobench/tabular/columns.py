"""Match a user's table to a problem's variables and outputs.

Errors name a row by the frame's index, which the table reader sets to the file's line numbers.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Definition
from surrobench.core.errors import InputError, unknown
from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns


def _plain(name: object) -> str:
    return " ".join(str(name).split()).casefold()


def listed(rows: Sequence[Any], most: int = 5) -> str:
    return ", ".join(map(str, rows[:most])) + (", ..." if len(rows) > most else "")


def find_column(frame: pd.DataFrame, name: str, others: Iterable[str] = ()) -> Any | None:
    """The column called `name`: exactly, or else but for letter case and spacing.

    A column that is exactly one of `others` belongs to that name (`t` and `T` may both exist).
    """
    found = [column for column in frame.columns if str(column) == name] or [
        column
        for column in frame.columns
        if _plain(column) == _plain(name) and str(column) not in others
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
    _refuse(cells, (values.isna() & cells.notna()).to_numpy(), "is not a number")
    return values.to_numpy(dtype=float, na_value=math.nan, copy=True)


def _refuse(cells: pd.Series, bad: Array, reason: str) -> None:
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
            _refuse(cells, (cells == cell).to_numpy(), reason)
        meant[cell] = found.pop() if found else None
    return np.array([meant.get(cell) for cell in cells], dtype=object)


def _values(variable: Variable, cells: pd.Series, bounded: bool, gaps: bool) -> Array:
    values = match_choices(cells, variable.choices) if variable.choices else numbers(cells)
    if gaps:
        return values
    if variable.choices:
        _refuse(cells, pd.isna(values), f"is not one of {listed(variable.choices, 50)}")
        return values if variable.unordered else np.array(values.tolist())
    _refuse(cells, ~np.isfinite(values), "is not a number")
    if bounded or variable.levels == 1:
        slack = 1e-6 * (variable.high - variable.low or abs(variable.high))
        outside = (values < variable.low - slack) | (values > variable.high + slack)
        _refuse(cells, outside, f"is outside {variable.low:g} to {variable.high:g}")
    if variable.scale == "log":
        _refuse(cells, values <= 0, "is not above 0, as a log scale needs")
    if variable.type == "integer":
        _refuse(cells, values % 1 != 0, "is not a whole number")
        return values.astype(int)
    return values


def _names(problem: Definition) -> list[str]:
    return [each.name for each in problem.variables] + [each.name for each in problem.outputs]


def read_designs(
    problem: Definition, frame: pd.DataFrame, bounded: bool = True, gaps: bool = False
) -> dict[str, Array]:
    """Every variable's values. Fixed variables and conditions may be left out of the table.

    With `gaps`, any number passes, and an empty cell or an unknown choice is NaN or None.
    """
    designs, names = {}, _names(problem)
    for each in problem.variables:
        if each.name in problem.constants and find_column(frame, each.name, names) is None:
            designs[each.name] = np.full(len(frame), problem.constants[each.name])
        else:
            cells = frame[need_column(frame, each.name, names)]
            designs[each.name] = _values(each, cells, bounded, gaps)
    return designs


def failed_rows(frame: pd.DataFrame, others: Iterable[str] = ()) -> Array:
    """Which rows a column `failure` marks as failed."""
    if (column := find_column(frame, "failure", others)) is None:
        return np.zeros(len(frame), dtype=bool)
    no = ("", "0", "0.0", "no", "false", "ok", "none", "-")
    return np.array([pd.notna(cell) and _plain(cell) not in no for cell in frame[column]], bool)


def read_runs(
    problem: Definition, frame: pd.DataFrame
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Past runs: (the finished ones with their outputs, the designs still running).

    A row with a `failure` has failed, and its outputs become NaN. Any other row with empty
    outputs is still running. Designs beyond the bounds are kept: a model can learn from them.
    """
    designs, names = read_designs(problem, frame, bounded=False), _names(problem)
    failed = failed_rows(frame)
    used = [o for o in problem.outputs if o.goal or o.low is not None or o.high is not None]
    cells = {o.name: frame[need_column(frame, o.name, names)].mask(failed) for o in used}
    outputs = {o.name: np.full(len(frame), math.nan) for o in problem.outputs}
    outputs |= {name: numbers(each) for name, each in cells.items()}
    running = ~failed & np.all([np.isnan(outputs[name]) for name in cells], axis=0)
    for name, each in cells.items():
        bad = ~np.isfinite(outputs[name]) & ~running & ~failed
        _refuse(each, bad, "is not a finite number; mark a failed run in a column 'failure'")
    finished = {name: values[~running] for name, values in (designs | outputs).items()}
    return finished, {name: values[running] for name, values in designs.items()}


def evaluate_frame(
    problem: Definition, frame: pd.DataFrame, simulate: Callable[[Columns], Mapping[str, Any]]
) -> pd.DataFrame:
    """`frame` with every variable under its own name, and the columns that `simulate` returns."""
    frame = pd.DataFrame(frame)
    designs, names = read_designs(problem, frame), _names(problem)
    if frame.empty:
        raise InputError("there are no designs to evaluate")
    added = simulate(designs)
    frame = frame.rename(columns={find_column(frame, name, names): name for name in designs})
    for name, values in designs.items():
        frame[name] = values
    return beside(frame, added)


def beside(frame: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """`frame` with more columns. One of its own that has such a name is kept, renamed."""
    renamed = {name: f"{name} (given)" for name in added}
    for name in added:
        while renamed[name] in frame.columns:
            renamed[name] += "'"
    result = frame.rename(columns=renamed)
    for name, values in added.items():
        result[name] = values
    return result
