"""Tables held as one array a column, and their rows as designs."""

from collections.abc import Iterable, Sequence

import numpy as np

from surrobench.core.space import Variable
from surrobench.core.types import Array, Columns, Design


def row_count(table: Columns | None) -> int:
    return len(next(iter(table.values()))) if table else 0


def joined(tables: Sequence[Columns]) -> dict[str, Array]:
    """The tables as one, with the columns that all have, and in the same shape."""
    shapes = [{name: values.shape[1:] for name, values in each.items()} for each in tables]
    names = [k for k, shape in shapes[0].items() if all(each.get(k) == shape for each in shapes)]
    return {name: np.concatenate([each[name] for each in tables]) for name in names}


def rows_of(designs: Columns) -> list[Design]:
    values = zip(*(column.tolist() for column in designs.values()), strict=True)
    return [dict(zip(designs, row, strict=True)) for row in values]


def columns_of(variables: Iterable[Variable], designs: Sequence[Design]) -> dict[str, Array]:
    return {
        v.name: np.array([each[v.name] for each in designs], object if v.unordered else None)
        for v in variables
    }
