"""A table of past runs as variables and outputs, with a sentence for all that was assumed."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.errors import InputError
from surrobench.core.space import Variable
from surrobench.core.types import Array
from surrobench.tabular.failures import penalty_rows
from surrobench.tabular.flags import run_states
from surrobench.tabular.grammar import is_number
from surrobench.tabular.values import (
    label_key,
    left_out_note,
    listed,
    match_choices,
    need_column,
    numbers,
)

ROW = "(row)"  # a column of each row's line in the file
PENALISED = "with a penalty value, as failed runs"
MAX_CHOICES = 50
_QUANTITY = re.compile(r"[$€£(<>~]?\s*[-+−]?\d[\d.,' ]*\D*")  # such as 5 mm, 12% or (3)


@dataclass(frozen=True, eq=False)
class Records:
    """The rows that have every input and some output. A missing output is NaN."""

    variables: tuple[Variable, ...]
    columns: dict[str, Array]  # every variable and output, and `ROW`
    kept: Array  # which of the table's rows these are
    notes: tuple[str, ...]


def column_named(table: pd.DataFrame, name: str) -> Any:
    """The column with this name or, under a header of words, at this position from 1."""
    by_position = name.isdecimal() and not any(is_number(str(each)) for each in table.columns)
    if by_position and 1 <= int(name) <= table.shape[1]:
        name = str(table.columns[int(name) - 1])
    return need_column(table, name)


def labels(cells: pd.Series) -> Array:
    """A column of choices, each in its commonest spelling; None where empty."""
    texts = cells.map(lambda c: f"{c:.15g}" if isinstance(c, float) else str(c), "ignore")
    spelling = {label_key(text): text for text, _ in Counter(texts.dropna()).most_common()[::-1]}
    return match_choices(texts, list(spelling.values()))


def _is_text(cells: pd.Series) -> bool:
    """Whether most cells are words. Numbers with a unit or a sign are a fault, not choices."""
    if pd.api.types.is_numeric_dtype(cells):
        return False
    texts = list(map(str, cells.dropna()))
    return sum(not (is_number(t) or _QUANTITY.fullmatch(t)) for t in texts) > len(texts) / 2


def _input(cells: pd.Series, as_choices: bool) -> Array:
    if as_choices or _is_text(cells):
        return labels(cells)
    try:
        return numbers(cells)
    except InputError as error:
        raise InputError(f"{error}; mend it, or list the column under 'choices'") from None


def _present(values: Array) -> Array:
    return pd.notna(values) if values.dtype == object else np.isfinite(values)


def _wants_log(values: Array) -> bool:
    """Whether the values span decades, and their logarithms are the more evenly spread."""
    if values.min() <= 0 or values.max() < 30 * values.min():
        return False
    return bool(abs(pd.Series(np.log(values)).skew()) < abs(pd.Series(values).skew()) / 2)


def _variable(name: str, values: Array, given: Mapping[str, Any]) -> Variable:
    if values.dtype != object:
        scale = "log" if _wants_log(values) and given.get("low", 1) > 0 else "linear"
        low, high = float(values.min()), float(values.max())
        keys: dict[str, Any] = {"name": name, "low": low, "high": high, "scale": scale, **given}
        return Variable(**keys)
    choices = tuple(sorted(set(values)))
    if len(choices) > MAX_CHOICES or len(choices) == len(values):
        raise InputError(
            f"column {name!r} has {len(choices):,} different texts in {len(values):,} rows, but "
            f"choices must recur and be at most {MAX_CHOICES}; leave it out of the inputs"
        )
    words = {key: given[key] for key in ("unit", "description") if key in given}
    return Variable(name, choices=choices, **words)


def read_records(
    table: pd.DataFrame,
    inputs: Mapping[str, Mapping[str, Any]],
    outputs: Sequence[str],
    choices: Iterable[str] = (),
    failed_values: Sequence[float] = (),
) -> Records:
    """`inputs` gives each input what is known of its `Variable`; the rest comes from the table.

    A row is left out if it is flagged as failed or running, or an output holds a penalty value or
    one of `failed_values`.
    """
    names, choices = [*inputs, *outputs], set(choices)
    cells = {name: table[need_column(table, name, names)] for name in names}
    flagged, running = run_states(table, [cells[name] for name in outputs], names)
    if flagged.all() and len(table):
        raise InputError("a flag marks every row as failed; rename its column if that is not so")
    cells = {name: each.mask(flagged | running) for name, each in cells.items()}
    penalised = penalty_rows([cells[name] for name in outputs], failed_values, len(table))
    if (failed := flagged | running | penalised).all() and penalised.any():
        raise InputError("every finished row has a penalty value; from 1e30, use larger units")
    cells = {name: each.mask(penalised) for name, each in cells.items()}
    columns = {name: _input(cells[name], name in choices) for name in inputs}
    columns |= {name: numbers(cells[name]) for name in outputs}
    present = {name: _present(values) for name, values in columns.items()}
    for name in names:
        if not present[name].any():
            raise InputError(f"column {name!r} has no values")
    has_inputs = np.all([present[name] for name in inputs], axis=0)
    kept = has_inputs & (np.any([present[name] for name in outputs], axis=0) | (not outputs))
    if not kept.any():
        raise InputError("no row has all its inputs and an output")
    gappy = listed([name for name in inputs if not (present[name] | failed).all()])
    lost = {"marked as failed": flagged, "still running": running, PENALISED: penalised}
    lost |= {f"with a gap in the input {gappy}": ~failed & ~has_inputs}
    lost |= {f"without a finite {name}": has_inputs & ~present[name] for name in outputs}
    notes = [left_out_note(table, rows, why) for why, rows in lost.items() if rows.any()]
    columns |= {name: np.where(present[name], columns[name], math.nan) for name in outputs}
    lines = table.index if table.index.dtype.kind == "i" else np.arange(len(table))
    columns = {k: v[kept] for k, v in (columns | {ROW: np.asarray(lines)}).items()}
    variables = tuple(_variable(name, columns[name], given) for name, given in inputs.items())
    notes += [note for each in variables if (note := _assumed(each, inputs[each.name]))]
    return Records(variables, columns, kept, tuple(notes))


def _assumed(variable: Variable, given: Mapping[str, Any]) -> str:
    if variable.levels == 1:
        return f"{variable.name} never varies, so no model sees it."
    if variable.choices:
        return f"{variable.name} is a choice among {listed(variable.choices, 12)}."
    if variable.scale == "log" and "scale" not in given:
        return f"{variable.name} spans decades, so models see its logarithm."
    return ""
