"""Read a front that `search` has written."""

from pathlib import Path

import numpy as np

from surrobench.core.types import Array

FOLDER = Path(__file__).parent


def shipped_front(name: str, objectives: int) -> Array | None:
    """(points, objectives) in the user's signs; None while `fronts.search` has yet to write it."""
    file = FOLDER / f"{name}.csv"
    if not file.exists():
        return None
    return np.loadtxt(file, delimiter=",", skiprows=1)[:, -objectives:]
