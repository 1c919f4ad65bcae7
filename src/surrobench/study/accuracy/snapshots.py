"""Read a user's own snapshots and their parameters: .npy files or tables, a row a run."""

from pathlib import Path

import numpy as np
import pandas as pd

from surrobench.core.errors import InputError
from surrobench.core.types import Array
from surrobench.tabular.reader import read_table

FIELD_SURROGATES = ("pod", "linear", "gp")


def read_parameters(path: str | Path) -> pd.DataFrame:
    """A table; the columns of a .npy file are named p1, p2, ... and its rows numbered from 1."""
    if Path(path).suffix.lower() != ".npy":
        return read_table(path)
    values = _read_npy(path)
    names = [f"p{j + 1}" for j in range(values.shape[1])]
    return pd.DataFrame(np.array(values), index=range(1, len(values) + 1), columns=names)


def read_snapshots(path: str | Path, runs: int) -> Array:
    """(runs, values). A .npy file is mapped, not loaded, and any further axes are flattened."""
    values = _read_npy(path) if Path(path).suffix.lower() == ".npy" else _read_columns(path)
    if len(values) != runs:
        fix = "a row is a run"
        if values.shape[1] == runs:
            fix += ", so transpose it"
        elif len(values) == runs + 1:
            fix += ", so delete a header of numbers, such as places or times"
        raise InputError(f"{path} has {len(values):,} rows, but the parameters {runs:,}; {fix}")
    for i, row in enumerate(values):
        if not (finite := np.isfinite(row)).all():
            raise InputError(
                f"{path}: value {finite.argmin() + 1} of run {i + 1} is missing or not finite; "
                "remove that run from both files, or that value from every run"
            )
    return values


def _read_npy(path: str | Path) -> Array:
    try:
        values = np.lib.format.open_memmap(path, mode="r")  # never unpickles
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: not a plain array of numbers from numpy.save: {error}") from None
    if values.dtype.kind not in "fiub" or not values.ndim or not values.size:
        raise InputError(f"{path} holds {values.dtype} of shape {values.shape}, not rows of reals")
    exact = values.dtype in (np.float32, np.float64)
    return np.asarray(values, dtype=None if exact else float).reshape(len(values), -1)


def _read_columns(path: str | Path) -> Array:
    table = read_table(path)
    for name, dtype in table.dtypes.items():
        if dtype.kind not in "fiu":
            raise InputError(f"{path}: column {name!r} holds text; snapshots are numbers only")
    values = table.to_numpy(dtype=float)
    counts = any(np.array_equal(values[:, 0], np.arange(len(values)) + k) for k in (0, 1))
    return values[:, 1:] if counts and values.shape[1] > 1 else values  # row numbers are no field
