"""`--inputs rest`: the columns that are left, unless one would give the outputs away."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.errors import InputError
from surrobench.core.penalties import is_penalty
from surrobench.tabular.evaluations import VARIABLES, bookkeeping_columns
from surrobench.tabular.flags import FLAGS
from surrobench.tabular.values import label_key, listed, need_column

_COUNTER_NAME = re.compile(
    r"#|number|(?:(?:run|row|case|trial|sample|job|eval(?:uation)?|iter(?:ation)?)[ _.]?)?"
    r"(?:id|idx|index|no|nr|num(?:ber)?|#)?"
)


def other_columns(
    table: pd.DataFrame, taken: Iterable[Any], outputs: Iterable[Any] | None = None
) -> list[Any]:
    """Every column that is not `taken`, empty, a flag, a results folder's own or a row number.

    A column that only looks like a counter, or like a copy of one of the `outputs` (by default,
    of any that is taken), is an error. A counter would hide that two rows are repeats.
    """
    taken = list(taken)
    rest = [name for name, cells in table.items() if name not in taken and cells.notna().any()]
    if VARIABLES in table.attrs:
        return [name for name in rest if name in table.attrs[VARIABLES]]
    own = bookkeeping_columns(table)
    rest = [name for name in rest if label_key(name) not in FLAGS and name not in own]
    rest = [name for name in rest if not _is_row_number(table[need_column(table, name)])] or rest
    numeric = table[rest].select_dtypes("number")
    results = table[taken if outputs is None else list(outputs)].select_dtypes("number")
    for name, cells in numeric.items() if len(rest) > 1 else ():
        others = [each for each in rest if each != name]
        copied = [output for output, values in results.items() if _is_copy(cells, values)]
        if copied or _is_counter(cells, table[others]):
            what = f"a copy of the output {copied[0]!r}" if copied else "a counter of the runs"
            raise InputError(
                f"column {name!r} looks like {what}, which as an input would flatter every "
                f"model; name the inputs, as in --inputs '{listed(others, 50).replace(', ', ',')}'"
                ", and add it if it truly is an input"
            )
    return rest


def _is_row_number(cells: pd.Series) -> bool:
    return any(cells.tolist() == list(range(start, start + len(cells))) for start in (0, 1))


def _is_dense(cells: pd.Series) -> bool:
    """Whether they are different whole numbers with few gaps, as run numbers are in any order."""
    if not (pd.api.types.is_numeric_dtype(cells) and cells.is_unique and (cells % 1 == 0).all()):
        return False
    return bool(cells.max() - cells.min() < 1.5 * len(cells))


def _is_counter(cells: pd.Series, others: pd.DataFrame) -> bool:
    cells = cells.dropna()
    if len(cells) < 5 or cells.nunique() < len(cells) / 2:
        return False
    whole = bool((cells % 1 == 0).all())
    if whole and _COUNTER_NAME.fullmatch(label_key(cells.name)):
        return True
    if cells.is_unique and (cells.is_monotonic_increasing or cells.is_monotonic_decreasing):
        return whole or bool(others.duplicated().any())  # such as a time stamp
    # In a Latin hypercube of levels, every column is dense.
    return _is_dense(cells) and not any(_is_dense(each) for _, each in others.items())


def _is_copy(cells: pd.Series, output: pd.Series) -> bool:
    """Whether it is the output in other units, rounded, or in its very order, as decibels are."""
    pairs = np.column_stack([each.to_numpy(float, na_value=np.nan) for each in (cells, output)])
    both = pd.DataFrame(pairs[(np.isfinite(pairs) & ~is_penalty(pairs)).all(axis=1)])
    if (distinct := both.nunique().min()) < 5:
        return False
    linear, ranked = (abs(np.corrcoef(each.to_numpy().T)[0, 1]) for each in (both, both.rank()))
    return bool((linear > 0.9995 and ranked > 0.99) or (ranked > 0.9999 and distinct >= 12))
