"""Find the rows of a table whose outputs are penalty values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from surrobench.core.errors import InputError
from surrobench.core.penalties import ALWAYS_FROM, is_penalty, suspected_penalty
from surrobench.core.types import Array
from surrobench.tabular.values import listed, numbers


def penalty_rows(outputs: Sequence[pd.Series], failed_values: Sequence[float], rows: int) -> Array:
    """Which rows hold a penalty value or one of `failed_values` in any output.

    A value that may be a smaller penalty is an error. Listing 1e30, which fails in any case, says
    that there is no other.
    """
    if not outputs:
        return np.zeros(rows, dtype=bool)
    values = np.column_stack([numbers(cells) for cells in outputs])
    values[np.isinf(values)] = np.nan  # no result for that output
    failed: Array = np.asarray(is_penalty(values, failed_values).any(axis=1))
    values[failed] = np.nan
    if all(abs(v) < ALWAYS_FROM for v in failed_values) and (found := suspected_penalty(values)):
        cells, value = outputs[found[0]], f"{found[1]!r}".removesuffix(".0")
        where = cells.index[values[:, found[0]] == found[1]].tolist()
        raise InputError(
            f"column {cells.name!r} holds {value}, unlike its other values, in {len(where):,} of "
            f"{rows:,} rows (row {listed(where)}). If that marks a failed run, give --failed-value "
            f"{value}. If it is a real result, give --failed-value 1e30, which says that no "
            f"smaller value is a penalty. In a problem file or Python: failed_values = [{value}]"
        )
    return failed
