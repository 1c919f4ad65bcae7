"""Match a user's table to a problem's variables and outputs."""

import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.definition import Definition
from surrobench.core.errors import InputError
from surrobench.core.match import Match
from surrobench.core.rules.parse import SIX_DIGITS
from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns
from surrobench.tabular.evaluations import without_cheaper_levels
from surrobench.tabular.failures import penalty_rows
from surrobench.tabular.flags import run_states
from surrobench.tabular.values import (
    find_column,
    left_out_note,
    listed,
    match_choices,
    need_column,
    numbers,
    refuse_cells,
)

ROUNDING = 0.05  # of the distance to the next legal value


def _values(variable: Variable, cells: pd.Series, bounded: bool, gaps: bool) -> Array:
    values = match_choices(cells, variable.choices) if variable.choices else numbers(cells)
    if gaps:
        return values
    if variable.choices:
        refuse_cells(cells, pd.isna(values), f"is not one of {listed(variable.choices, 50)}")
        return values if variable.unordered else np.array(values.tolist())
    refuse_cells(cells, ~np.isfinite(values), "is not a number")
    if bounded or variable.levels == 1:
        slack = 1e-6 * (variable.high - variable.low or abs(variable.high))
        outside = (values < variable.low - slack) | (values > variable.high + slack)
        refuse_cells(cells, outside, f"is outside {variable.low:g} to {variable.high:g}")
    if variable.scale == "log":
        refuse_cells(cells, values <= 0, "is not above 0, as a log scale needs")
    if variable.step:
        on_step = variable.is_on_step(values)
        if bounded and variable.is_free:
            grid = f"{variable.low:g} plus a whole number of steps of {variable.step:g}"
            refuse_cells(cells, ~on_step, f"is not {grid}")
        values = np.where(on_step, variable.nearest_step(values), values)
    if variable.type == "integer":
        refuse_cells(cells, values % 1 != 0, "is not a whole number")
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


def _to_stderr(note: str) -> None:
    print(note, file=sys.stderr)


def read_runs(
    problem: Definition, frame: pd.DataFrame, tell: Callable[[str], None] = _to_stderr
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Past runs: (the finished ones with their outputs, the designs still running).

    A failed row, by a flag or a penalty value, has NaN in every output. Any other row with no
    outputs is still running, and one that lacks some has NaN in those alone. Designs beyond the
    bounds are kept: a model can learn from them. `tell` gets a sentence for what was assumed.
    """
    frame, notes = without_cheaper_levels(frame, _names(problem))
    frame, changes = legal_rows(problem, frame)
    frame, notes = _with_misfits(problem, frame), notes + changes
    designs, names = read_designs(problem, frame, bounded=False), _names(problem)
    if (level := problem.fidelity) and len(frame) and find_column(frame, level.name, names) is None:
        notes.append(f"With no column {level.name!r}, every row is taken as {level.constant!r}.")
    used = [o for o in problem.outputs if o.goal or o.low is not None or o.high is not None]
    cells = {o.name: frame[need_column(frame, o.name, names)] for o in used}
    failed, running = run_states(frame, list(cells.values()), names)
    cells = {name: each.mask(failed | running) for name, each in cells.items()}
    # As in a call, a penalty in any output fails the row: a misfit may be computed from it.
    others = [find_column(frame, o.name, names) for o in problem.outputs if o not in used]
    also = frame[[k for k in others if k is not None]].select_dtypes("number")
    checked = [*cells.values(), *(each.mask(failed | running) for _, each in also.items())]
    penalised = penalty_rows(checked, problem.failed_values, len(frame))
    penalised |= np.any([np.isinf(numbers(each)) for each in cells.values()], axis=0)
    if penalised.any():
        where = listed(frame.index[penalised].tolist())
        notes.append(f"Rows with a penalty value count as failed runs (row {where}).")
    outputs = {o.name: np.full(len(frame), math.nan) for o in problem.outputs}
    outputs |= {name: numbers(each.mask(penalised)) for name, each in cells.items()}
    for name, target in (each for m in _matches(problem).values() for each in m.targets.items()):
        if not np.ndim(target) and (column := find_column(frame, name, names)) is not None:
            outputs[name] = numbers(frame[column].mask(failed | running | penalised))
    running = ~(failed | penalised) & np.all([np.isnan(outputs[name]) for name in cells], axis=0)
    broken = (problem.broken_rules(designs, SIX_DIGITS) != "") & ~running
    for each in problem.space.variables:
        if each.step:
            values = designs[each.name]
            broken |= (
                ~each.is_on_step(values) & (values > each.low) & (values < each.high) & ~running
            )
    if broken.any():
        notes.append(
            "Rows that break a rule or lie between steps train the models, but are not scored or "
            f"recommended (row {listed(frame.index[broken].tolist())})."
        )
    for note in notes:
        tell(note)
    finished = {name: values[~running] for name, values in (designs | outputs).items()}
    return finished, {name: values[running] for name, values in designs.items()}


def _matches(problem: Definition) -> dict[str, Match]:
    return {name: each for name, each in problem.derived.items() if isinstance(each, Match)}


def _with_misfits(problem: Definition, frame: pd.DataFrame) -> pd.DataFrame:
    """With each match worked out where the table lacks it, but has the numbers that are matched."""
    names = _names(problem)
    for name, match in _matches(problem).items():
        columns = {k: find_column(frame, k, names) for k in match.targets}
        if None in columns.values() or any(map(np.ndim, match.targets.values())):
            continue
        matched = {k: numbers(pd.to_numeric(frame[c], errors="coerce")) for k, c in columns.items()}
        frame, misfits = frame.copy(), match(matched)
        if (column := find_column(frame, name, names)) is None:
            frame[name] = misfits
        else:
            frame[column] = np.where(frame[column].isna(), misfits, frame[column])
    return frame


def legal_rows(problem: Definition, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows whose choices and integers are legal values, and a sentence for each change.

    A number that is a legal value but for rounding is read as that. A model has no place for any
    other number or name, and to move it to the nearest would train on a run that was never made.
    """
    notes, names, kept = [], _names(problem), np.ones(len(frame), dtype=bool)
    for each in problem.variables:
        column = find_column(frame, each.name, names)
        if column is None or not (each.choices or each.type == "integer"):
            continue
        cells, legal = frame[column], _legal_values(each, frame[column])
        off = pd.isna(legal) & cells.notna().to_numpy()
        moved = pd.notna(legal) & (not each.unordered) & (legal != cells.to_numpy())
        if moved.any():
            first, where = moved.argmax(), listed(frame.index[moved].tolist())
            notes.append(
                f"Read {each.name} = {cells.iloc[first]} as {legal[first]:g} (row {where})."
            )
            frame = frame.copy()
            frame[column] = cells.mask(moved, pd.Series(legal, cells.index, dtype=float))
        if off.any():
            allowed = f"one of {listed(each.choices, 12)}" if each.choices else "a whole number"
            why = f"whose {each.name}, such as {cells[off].tolist()[0]!r}, is not {allowed}"
            notes.append(left_out_note(frame, off, why))
            kept &= ~off
    if len(frame) and not kept.any():
        raise InputError(" ".join(["no row is a design of this problem.", *notes]))
    return frame[kept], notes


def _legal_values(variable: Variable, cells: pd.Series) -> Array:
    """The value that each cell stands for, or None or NaN."""
    if variable.unordered or len(variable.choices) == 1:
        return match_choices(cells, variable.choices)
    values = numbers(cells)
    if not variable.choices:
        return np.where(np.isclose(values, np.rint(values), 0, ROUNDING), np.rint(values), math.nan)
    levels = np.sort(np.array(variable.choices, dtype=float))
    spacing = np.minimum(np.diff(levels, prepend=-math.inf), np.diff(levels, append=math.inf))
    nearest = np.abs(values[:, None] - levels).argmin(axis=1)
    near = np.abs(values - levels[nearest]) <= ROUNDING * spacing[nearest]
    return np.where(near, levels[nearest], math.nan)


def designs_to_run(problem: Definition, frame: pd.DataFrame) -> dict[str, Array]:
    designs = read_designs(problem, frame)
    if frame.empty:
        raise InputError("there are no designs to evaluate")
    problem.refuse_broken_rules(designs, frame.index)
    return designs


def with_outputs(
    problem: Definition, frame: pd.DataFrame, designs: Columns, outputs: Mapping[str, Any]
) -> pd.DataFrame:
    """`frame` with every variable of its `designs` under its own name, and then `outputs`."""
    names = _names(problem)
    frame = frame.rename(columns={find_column(frame, name, names): name for name in designs})
    for name, values in designs.items():
        frame[name] = values
    return beside(frame, outputs)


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
