"""A trust region, replayed from the history so that the rules which use it keep no state."""

from dataclasses import dataclass

import numpy as np

from surrobench.core.archive import Archive
from surrobench.core.history import History
from surrobench.core.types import Array
from surrobench.strategies.model_based.loop import ModelBased


@dataclass(frozen=True, eq=False)
class Region:
    centre: Array | None  # the best design since the last restart; None until a design has begun it
    size: float

    def box(self, shape: Array | float = 1.0) -> tuple[Array, Array]:
        """The lowest and highest corners, for sides of `size * shape`."""
        assert self.centre is not None
        half = self.size * shape / 2
        return np.maximum(self.centre - half, 0), np.minimum(self.centre + half, 1)


def trust_region(
    history: History, first: float, least: float, most: float, max_failures: int, restart_size: int
) -> Region:
    """The region after these rounds, for one objective.

    Its size starts at `first`, doubles up to `most` after three rounds in a row that improve on
    the centre, and halves after `max_failures` calls in a row that do not. Below `least` it
    restarts from the best of the next `restart_size` designs.
    """
    if not len(history):
        return Region(None, first)
    f = np.nan_to_num(history.F[:, 0])
    merit = list(zip(history.violation.tolist(), f.tolist(), strict=True))
    ends = [*(np.flatnonzero(np.diff(history.round)) + 1).tolist(), len(history)]
    spread = np.ptp(f[: ends[0]])
    size, successes, failures, searching_from = first, 0, 0, ends[0]
    centre: int | None = None
    for start, end in zip([0, *ends], ends, strict=False):
        new = min(range(start, end), key=merit.__getitem__)
        if centre is not None and start >= searching_from:
            violation, value = merit[centre]
            improved = merit[new] < (0.999 * violation, value - 1e-3 * min(abs(value), spread))
            successes, failures = (successes + 1, 0) if improved else (0, failures + end - start)
        if centre is None or merit[new] < merit[centre]:
            centre = new
        if successes == 3:
            size, successes = min(2 * size, most), 0
        elif failures >= max_failures:
            size, failures = size / 2, 0
        if size < least:
            size, centre, searching_from = first, None, end + restart_size
    return Region(None if len(history) < searching_from else history.X[centre], size)


@dataclass(frozen=True, kw_only=True)
class Local(ModelBased):
    """A rule that searches round the best design, so for one objective."""

    def refuses(self, oracle: Archive) -> str | None:
        if oracle.n_objectives != 1:
            return "it takes one objective"
        return super().refuses(oracle)
