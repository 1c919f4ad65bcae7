"""A table's rows of cheaper fidelity levels. They are never scored, and only help `co-kriging`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from surrobench.core.errors import InputError
from surrobench.core.types import Array, Columns
from surrobench.tabular.records import column_named, labels
from surrobench.tabular.values import listed, match_choices, refuse_cells


def read_fidelity(frame: pd.DataFrame, fidelity: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The level column as the table spells it, and its levels, cheapest first."""
    (name, levels), *others = fidelity.items()
    listing = isinstance(levels, list | tuple)
    names = [f"{k:.15g}" if isinstance(k, float) else str(k) for k in levels] if listing else []
    if others or len(names) < 2 or len(set(names)) < len(names):
        raise InputError(
            "a fidelity is one column with two or more levels, cheapest first, as in "
            "--fidelity mesh=coarse,fine"
        )
    return column_named(frame, name), names


def level_ranks(cells: pd.Series, levels: list[str]) -> Array:
    """The position of each row's level in `levels`."""
    found = match_choices(pd.Series(labels(cells)), levels)
    refuse_cells(cells, pd.isna(found), f"is not one of the levels {listed(levels)}")
    ranks = np.array([levels.index(each) for each in found], dtype=int)
    if absent := [each for k, each in enumerate(levels) if k not in ranks]:
        raise InputError(f"no complete row has {cells.name} = {absent[0]}")
    return ranks


@dataclass(frozen=True, eq=False)
class Levels:
    """A whole table, with the rank of each row's level: 0 is the cheapest."""

    columns: Columns
    ranks: Array

    def cheaper(self, train: Array | None = None, keys: Sequence[Array] = ()) -> list[Columns]:
        """A table for each cheaper level, to go with the dearest level's rows `train`.

        A design that is predicted later has no cheap run of its own. So a row is held out with
        every held-out row of the dearest level that has its value in one of `keys`.
        """
        dearest = np.flatnonzero(self.ranks == self.ranks.max())
        held_out = dearest[:0] if train is None else np.delete(dearest, train)
        kept = np.ones(len(self.ranks), dtype=bool)
        for key in keys:
            kept &= ~np.isin(key, key[held_out])
        rows = (kept & (self.ranks == rank) for rank in range(self.ranks.max()))
        return [{name: values[each] for name, values in self.columns.items()} for each in rows]
