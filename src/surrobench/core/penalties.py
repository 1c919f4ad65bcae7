"""Penalty values: numbers that a solver answers in place of failing."""

import re
from collections.abc import Sequence

import numpy as np

from surrobench.core.types import Array

# Measured quantities reach 1e29 (electrons in a cubic metre of metal), but are not round there.
ALWAYS_FROM, ROUND_FROM = 0.999e30, 0.999e20


def is_penalty(values: Array, failed_values: Sequence[float] = ()) -> Array:
    """Which values mark a failed call.

    They are the user's `failed_values`, any size from 1e30, and from 1e20 a power of ten or a row
    of nines such as 9.999e25. Smaller penalties cannot be told from results.
    """
    size = np.abs(values)
    found = size >= ROUND_FROM
    if found.any():
        large = np.minimum(size[found], 1e300)
        share = large / 10 ** np.rint(np.log10(large))
        found[found] = (large >= ALWAYS_FROM) | ((share >= 0.999) & (share <= 1 + 1e-7))
    return found | np.isin(values, failed_values) if len(failed_values) else found


def suspected_penalty(outputs: Array) -> tuple[int, float] | None:
    """(column, value) of a smaller number that may mark failed runs in a table, if there is one.

    `outputs` is (rows, outputs), with NaN where there is no result. A plateau that the other
    values run up to is not suspect, and nor is a level of an output that has only a few.
    """
    shared = set()  # values that several rows hold in every output
    if outputs.shape[1] > 1:
        alike, counts = np.unique(outputs[np.ptp(outputs, axis=1) == 0, 0], return_counts=True)
        # 0 in every output is often a symmetry. Rounded outputs agree by chance, but not mostly.
        shared = {
            value
            for value, rows in zip(alike[counts >= 3], counts[counts >= 3], strict=True)
            if value != 0 and rows >= 0.8 * np.sum(outputs == value, axis=0).max()
        }
    for j, column in enumerate(outputs.T):
        values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
        if len(values) < 4:
            continue
        for end, rest in ((-1, values[:-1]), (0, values[1:])):
            if _stands_apart(values[end], counts[end], rest, values[end] in shared):
                return j, float(values[end])
        inner = np.isin(values[1:-1], list(shared))
        inner &= counts[1:-1] >= 3 * np.maximum(counts[:-2], counts[2:])
        if len(values) > 5 and inner.any() and (values % 1).any():
            return j, float(values[1:-1][inner][0])
    return None


def _stands_apart(value: float, rows: int, rest: Array, in_every_output: bool) -> bool:
    """Whether a column's least or greatest value is far from `rest`, its other distinct values.

    The gap is measured in ranges of the rest. The more rows hold the value, and the more of the
    rest there is to judge by, the smaller the gap that counts.
    """
    gap = np.abs(rest - value).min() / np.ptp(rest)
    digits = f"{abs(value):.9e}".partition("e")[0].replace(".", "").rstrip("0")
    is_round = bool(re.fullmatch(r"\d?|9+", digits))  # such as 0, -1, 5000 or 999.9
    if len(rest) < 5:
        return is_round and gap > 1e4
    if rows == 1:
        return is_round and gap > (100 if len(rest) >= 8 else 1e4)
    if is_round and value < 0 < rest[0] and value % 1 == 0:  # the only negative value
        return rows > 2 or gap > 2
    if rows == 2:
        return is_round and gap > 10
    return gap > (0.5 if in_every_output and len(rest) >= 8 else 2 if is_round else 100)
